"""Timers that one layer's settings make moot in another."""

from collections.abc import Iterator

from .._config import Config
from .._layers.claude_code import rules
from .._model import durations, path
from .._model.findings import Finding
from .._model.path import Hop
from .._model.timeline import Behaviour
from .._model.timers import Binding, Origin, Timer, describe, in_force
from . import subject as subjects
from .subject import Subject

# Judge the layers' limits, not their buffering, which has a finding of its own.
_UNBUFFERED = frozenset({path.UNBUFFERED})


def find(config: Config) -> Iterator[Finding]:
    if not config._layers:
        return
    for subject in subjects.every(config):
        hops = [] if subject.unavailable else subject.hops(_UNBUFFERED)
        for at, hop in enumerate(hops):
            hosts = bool(subject.call) and at == 0
            others = hops[1:] if hosts else hops[:at]
            bells = path.race(others, Behaviour(), _UNBUFFERED)
            if not bells or (first := bells[-1]).timer.action != "stop":
                continue
            owner = next(each for each in others if first.timer in each.timers)
            for timer, origin in _raised(hop):
                if first.at < timer.seconds:
                    yield Finding(
                        "outrun" if hosts else "inversion",
                        "note" if _is_meant(first.timer, owner) else "warning",
                        origin.setting,
                        origin.path,
                        origin.line,
                        f"{timer.name} allows {durations.show(timer.seconds)}, but "
                        f"{describe(first.timer)} ends a silent call first, on the path of "
                        f"{subject.title}.",
                        _remedy(subject, owner, first.timer, round(timer.seconds)),
                    )


def _is_meant(first: Timer, owner: Hop) -> bool:
    """A database may give up before its caller, and an agent told to wait long before its proxy."""
    origin = in_force(first.origins)
    chosen = origin is not None and origin.effect != "default"
    patient = first.name.startswith("mcp.") and first.seconds > (rules.IDLE_REMOTE.ours or 0)
    return owner.database or (chosen and patient)


def _remedy(subject: Subject, owner: Hop, first: Timer, seconds: int) -> str:
    if owner.remedy:
        change = owner.remedy(first, durations.with_margin(seconds))
    elif subject.remedy and first.name.startswith("mcp."):
        change = subject.remedy(first.name, seconds)[0]
    else:
        return f"Raise {first.name}, or lower this."
    return str(change)


def _raised(hop: Hop) -> Iterator[tuple[Timer, Origin]]:
    for timer in hop.timers:
        origin = in_force(timer.origins)
        counts = timer.binding in (Binding.WALL, Binding.IDLE) and timer.action == "stop"
        raised = timer.seconds > hop.defaults.get(timer.name, 0) and timer.name not in hop.dormant
        if origin and origin.effect != "default" and counts and raised:
            yield timer, origin
