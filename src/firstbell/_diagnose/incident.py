"""One call that a timer or limit cut, and what to tell its user."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._config import Config
from .._layers.claude_code import bash, mcp, names
from .._layers.claude_code.servers import Server
from .._model import durations
from .._model.calls import Tool
from .._model.output import Limit
from .._model.symptoms import FATES, Cause
from .._model.timers import Origin, Timer, cite, in_force
from . import subject

_EXAMPLES = ({"type": "http", "url": "http://example"}, {"command": "example"})
_NO_DEFAULT = 0.5  # how badly a timer that could be set to anything fits a time
_FITS = 0.12
_MEND = "First mend the ignored setting; `firstbell check` says how. If that is not enough: "


@dataclass(frozen=True, kw_only=True)
class Incident:
    """`causes` are names, likeliest first. `still_running` is None where nobody can know."""

    causes: tuple[str, ...]
    after_s: float | None
    tool: str | None
    still_running: bool | None
    message: str
    suggestion: str
    call: str | None = None  # the command, shortened
    at: str | None = None
    path: str | None = None
    line: int | None = None


class Sighting(NamedTuple):
    """What a message says."""

    causes: tuple[Cause, ...]
    seconds: float | None = None
    server: str | None = None
    tool: str | None = None
    path: str | None = None
    needs_time: bool = False


class Judge:
    """Weighs sightings against a configuration."""

    def __init__(self, config: Config, *, past: bool = False) -> None:
        self._past = past  # the settings may well have changed since
        self._config = config
        setup = config._setup
        found = [each for each in subject.every(config) if not each.unavailable]
        self._timers = [
            (each.call, t) for each in found for hop in each.hops(frozenset()) for t in hop.timers
        ]
        self._examples = [
            timer
            for entry in _EXAMPLES
            for timer in mcp.plan(setup, Server("", dict(entry), "flag"), Tool("", "")).timers
        ]
        limits = (*bash.limits(setup.settings), *mcp.limits(setup.settings))
        self._limits = {limit.name: limit for limit in limits if isinstance(limit, Limit)}

    def configured(self, name: str, server: str | None) -> list[Timer]:
        """The timers of that name that could have applied."""
        known = server in self._config._setup.servers
        found = [
            timer
            for call, timer in self._timers
            if timer.name == name
            and not (known and isinstance(call, Tool) and call.server != server)
        ]
        if known or (found and not server):
            return found
        return [timer for timer in self._examples if timer.name == name] or found

    def rank(self, seen: Sighting, after: float | None) -> list[Cause]:
        time = after if seen.seconds is None else seen.seconds

        def misfit(cause: Cause) -> float:
            set_to = [timer.seconds for timer in self.configured(cause.name, seen.server)]
            if not time:
                return min(set_to, default=math.inf)  # the shorter timer rings first
            changed = set_to and not any(each in cause.usual for each in set_to)
            fits = [_misfit(time, each) for each in set_to]
            fits += [_misfit(time, each) + (0.3 if changed else 0.01) for each in cause.usual]
            return min(fits, default=_NO_DEFAULT)

        if seen.needs_time:
            return sorted((c for c in seen.causes if time and misfit(c) < _FITS), key=misfit)
        return sorted(seen.causes, key=misfit)

    def tell(self, seen: Sighting, causes: Sequence[Cause], after: float | None) -> Incident:
        first, *others = causes
        running, fate = FATES[first.fate]
        time = after if seen.seconds is None else seen.seconds
        said = [
            f"{first.name}, owned by {first.owner}"
            + (f", rang after {durations.show(round(time, 2))}." if time else ".")
        ]
        said.append(
            "No setting controls it."
            if first.setting == "none"
            else f"It is controlled by {first.setting}."
        )
        if first.usual and not self.configured(first.name, seen.server):
            said.append(f"Its default is {durations.show(first.usual[0])}.")
        said += (compared := self._compare(first.name, seen, time))
        mend = _MEND if any(", which is ignored: " in each for each in compared) else ""
        said.append(fate + (f" See {seen.path}" if seen.path else ""))
        if first.evidence in ("reports only", "inferred"):
            said.append(
                f"This rests on {'reports only' if first.evidence != 'inferred' else 'inference'}."
            )
        if others:
            said.append(_rivals(causes, time))
        tool = "/".join(filter(None, (seen.server, seen.tool)))
        return Incident(
            causes=tuple(cause.name for cause in causes),
            after_s=time,
            tool=tool or ("Bash" if first.name.startswith("bash.") else None),
            still_running=running,
            message=" ".join(said),
            suggestion=mend + first.remedy,
        )

    def _compare(self, name: str, seen: Sighting, time: float | None) -> list[str]:
        if name in self._limits:
            origins = self._limits[name].origins
            return [
                f"You set {cite(o)}." for o in origins if o.effect in ("applied", "adjusted")
            ] + _lost(origins, "")
        server = self._config._setup.servers.get(seen.server or "")
        if server and server.fault:
            return [f"As configured now, that server is not loaded: {server.fault.message}."]
        timers = self.configured(name, seen.server)
        if not timers:
            return []
        timer = min(timers, key=lambda each: abs(each.seconds - (time or 0)))
        origin = in_force(timer.origins)
        source = (
            f"{durations.show(timer.seconds)}, from {cite(origin)}"
            if origin
            else durations.show(timer.seconds)
        )
        source += f" ({origin.note})" if origin and origin.note else ""
        if time is None:
            return [f"Here it is {source}.", *_lost(timer.origins, "")]
        applied = f"{durations.show(round(time, 2))} applied, but "
        if _same(time, timer, exact=seen.seconds is not None):
            lost = _lost(timer.origins, applied)
            lead = "What is in force is" if lost else "That matches your configuration:"
            return [*lost, f"{lead} {source}."]
        if name == "bash.timeout":
            ceiling, origins = bash.ceiling(self._config._setup.settings)
            if abs(ceiling - time) < 1:
                return [
                    f"That is the ceiling on what a call can ask for; {names.BASH_MAX} raises it.",
                    *_lost(origins, applied),
                ]
        if self._past:
            return [f"Today it is {source}.", *_lost(timer.origins, "")]
        own = "The call gave its own timeout, or the" if name.startswith("bash.") else "The"
        return [
            f"{applied}your configuration gives {source}. {own} session ran with other settings: "
            "a change in the shell needs a restart.",
            *_lost(timer.origins, ""),
        ]


def _misfit(time: float, limit: float) -> float:
    ratio = math.log(time / max(limit, 1e-3))
    return ratio if ratio >= 0 else -ratio * (1 if ratio > -0.05 else 10)  # no timer rings early


def _same(time: float, timer: Timer, *, exact: bool) -> bool:
    # Messages round to a second, and a polled timer reports when it was looked at.
    slack = (
        0.51 if exact else max(1.0, timer.seconds * (0.35 if timer.name == "mcp.socket" else 0.05))
    )
    shortened = 5 if timer.name == "mcp.connect" else 0
    return -slack <= time - timer.seconds <= slack + timer._quirks.poll + shortened


def _lost(origins: Sequence[Origin], lead: str) -> list[str]:
    return [
        f"{lead + 'you' if lead else 'You'} set {cite(origin)}, which is {origin.effect}: "
        f"{origin.note}."
        for origin in origins
        if origin.effect in ("ignored", "shadowed") and origin.path
    ]


def _rivals(causes: Sequence[Cause], time: float | None) -> str:
    told = []
    for cause in causes:
        facts = [
            cause.tell,
            f"setting: {cause.setting}"
            if cause is not causes[0] and cause.setting != "none"
            else "",
        ]
        facts.append("reports only" if cause.evidence == "reports only" else "")
        told.append(
            f"{cause.name} ({'; '.join(filter(None, facts))})" if any(facts) else cause.name
        )
    hint = (
        " --after, the time that the call lasted, ranks them."
        if not time and any(c.usual for c in causes)
        else ""
    )
    return f"The wording has several causes, likeliest first: {', '.join(told)}.{hint}"
