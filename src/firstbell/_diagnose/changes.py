"""The edits that let a call finish. `explain`, `why` and `compare` all advise from here."""

import math

from .._model import durations, path
from .._model.findings import Change
from .._model.path import AS_ASSUMED, Hop
from .._model.timeline import Behaviour
from .._model.timers import Binding, Timer
from .subject import Subject

_LEAST_CONNECT = 30  # what hosts allow by default; to advise less would invite the next failure
_ANY_SECONDS = 30  # one that every setting can take


def to_finish(subject: Subject, call: Behaviour) -> list[Change]:
    """Take away each timer that cuts the call, in turn, until none does."""
    if call.takes == math.inf:
        return []
    hops = subject.hops(AS_ASSUMED)
    changes: dict[tuple[str | None, str], Change] = {}
    owners = {id(timer): hop for hop in hops for timer in hop.timers}
    while timer := _first_to_cut(subject, hops, call):
        if unbuffer := _if_buffering_is_the_cause(subject, hops, call):
            return [*changes.values(), *unbuffer]
        for change in _past(owners[id(timer)], timer, call):
            changes.setdefault(_identity(change), change)
        hops = [hop._replace(timers=tuple(t for t in hop.timers if t is not timer)) for hop in hops]
    return list(changes.values())


def _past(owner: Hop, timer: Timer, call: Behaviour) -> list[Change]:
    """One key may feed several timers, so it gets the largest value that any of them needs."""
    own = for_timer(owner, timer, _needed(owner, timer, call))
    if not any(change.snippet for change in own):
        return own
    needs = [(_needed(owner, each, call), each) for each in _set_by_the_same_key(owner, timer)]
    for seconds, each in sorted(needs, key=lambda need: (-need[0], need[1] is not timer)):
        found = for_timer(owner, each, seconds)
        if any(change.snippet for change in found):
            return [change._replace(timer=timer.name) for change in found]
    return own


def _needed(owner: Hop, timer: Timer, call: Behaviour) -> int:
    if timer.binding is Binding.CONNECT:
        roomy = max(durations.with_margin(call.connect_takes), _LEAST_CONNECT)
        # A margin may pass the most that the host allows, though the need itself does not.
        can_be_set = any(change.snippet for change in for_timer(owner, timer, roomy))
        return roomy if can_be_set else math.floor(call.connect_takes) + 1
    if timer._quirks.covers_connect:
        return durations.with_margin(max(call.takes, call.connect_takes))
    return durations.with_margin(call.takes)


def _set_by_the_same_key(owner: Hop, timer: Timer) -> list[Timer]:
    def edits(of: Timer) -> set[tuple[str | None, str]]:
        # With the same number in each, two edits of one key read the same.
        return {_identity(change) for change in for_timer(owner, of, _ANY_SECONDS)}

    return [other for other in owner.timers if edits(other) & edits(timer)]


def _identity(change: Change) -> tuple[str | None, str]:
    return change.path, change.snippet or change.advice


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
