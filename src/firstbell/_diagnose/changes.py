"""The edits that let a call finish. `explain`, `why` and `compare` all advise from here."""

import math

from .._model import durations, path
from .._model.findings import Change
from .._model.path import AS_ASSUMED, Hop
from .._model.timeline import Behaviour
from .._model.timers import Binding, Timer
from .subject import Subject

_LEAST_CONNECT = 30  # what hosts allow by default; to advise less would invite the next failure


def to_finish(subject: Subject, call: Behaviour) -> list[Change]:
    """Take away each timer that cuts the call, in turn, until none does."""
    if call.takes == math.inf:
        return []
    hops = subject.hops(AS_ASSUMED)
    changes: dict[tuple[str | None, str], Change] = {}
    while timer := _first_to_cut(subject, hops, call):
        if unbuffer := _if_buffering_is_the_cause(subject, hops, call):
            return [*changes.values(), *unbuffer]
        if timer.binding is Binding.CONNECT:
            needed = max(durations.with_margin(call.connect_takes), _LEAST_CONNECT)
        elif timer._quirks.covers_connect:
            needed = durations.with_margin(max(call.takes, call.connect_takes))
        else:
            needed = durations.with_margin(call.takes)
        owner = next(hop for hop in hops if any(each is timer for each in hop.timers))
        for change in for_timer(owner, timer, needed):
            changes.setdefault((change.path, change.snippet or change.advice), change)
        hops = [hop._replace(timers=tuple(t for t in hop.timers if t is not timer)) for hop in hops]
    return list(changes.values())


def for_timer(owner: Hop, timer: Timer, seconds: int) -> list[Change]:
    """A timer that was made in code has no origin, and no setting that its owner knows."""
    found = owner.remedy(timer.name, seconds) if owner.remedy and timer.origins else []
    return found or [Change(timer.name, None, f"Raise {timer.name} to {durations.show(seconds)}")]


def _first_to_cut(subject: Subject, hops: list[Hop], call: Behaviour) -> Timer | None:
    """A command that moves is cut too: its caller wanted the result."""
    bells = path.race(hops, call, AS_ASSUMED, background=subject.plan.background)
    return next((t for _, t in bells if t.action == "stop" or t.name == "bash.timeout"), None)


def _if_buffering_is_the_cause(subject: Subject, hops: list[Hop], call: Behaviour) -> list[Change]:
    unbuffer = [hop.unbuffer for hop in hops if hop.unbuffer]
    opened = [hop._replace(relay=None) if hop.unbuffer else hop for hop in hops]
    return [] if not unbuffer or _first_to_cut(subject, opened, call) else unbuffer
