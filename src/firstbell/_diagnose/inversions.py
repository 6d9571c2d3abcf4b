"""Timers that one layer's settings make moot in another."""

from collections.abc import Iterator

from .._config import Config
from .._model import durations, path
from .._model.findings import Finding
from .._model.path import Hop
from .._model.timeline import Behaviour
from .._model.timers import Binding, Origin, Timer, describe, in_force
from . import subject as subjects

# Judge the layers' limits, not their buffering, which has a finding of its own.
_UNBUFFERED = frozenset({path.UNBUFFERED})


def find(config: Config) -> Iterator[Finding]:
    if not config._layers:
        return
    for subject in subjects.every(config):
        hops = [] if subject.unavailable else subject.hops(_UNBUFFERED)
        for at, hop in enumerate(hops):
            for timer, origin in _raised(hop):
                hosts = bool(subject.call) and at == 0
                others = hops[1:] if hosts else hops[:at]
                stops = [
                    b
                    for b in path.race(others, Behaviour(), _UNBUFFERED)
                    if b.timer.action == "stop"
                ]
                if stops and stops[0].at < timer.seconds:
                    first = stops[0].timer
                    # A database that gives up before its caller is how it should be.
                    meant = any(first in other.timers and other.database for other in others)
                    yield Finding(
                        "outrun" if hosts else "inversion",
                        "note" if meant else "warning",
                        origin.setting,
                        origin.path,
                        origin.line,
                        f"{timer.name} allows {durations.show(timer.seconds)}, but "
                        f"{describe(first)} "
                        f"ends a silent call first, on the path of {subject.title}.",
                        f"Raise {first.name} to "
                        f"{durations.show(durations.with_margin(timer.seconds))}, or lower this.",
                    )


def _raised(hop: Hop) -> Iterator[tuple[Timer, Origin]]:
    for timer in hop.timers:
        origin = in_force(timer.origins)
        counts = timer.binding in (Binding.WALL, Binding.IDLE) and timer.action == "stop"
        raised = timer.seconds > hop.defaults.get(timer.name, 0) and timer.name not in hop.dormant
        if origin and origin.effect != "default" and counts and raised:
            yield timer, origin
