"""One call that a timer or limit cut, and what to tell its user."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .._config import Config
from .._layers.claude_code import bash, mcp, names
from .._layers.claude_code.servers import Server
from .._model import durations
from .._model.calls import Tool
from .._model.errors import place
from .._model.findings import Finding
from .._model.output import Limit
from .._model.symptoms import FATES, Cause
from .._model.timers import Origin, Timer, cite, in_force
from . import subject
from .check import check

_EXAMPLES = ({"type": "http", "url": "http://example"}, {"command": "example"})
_NO_DEFAULT = 0.5  # how badly a timer that could be set to anything fits a time
_FITS = 0.12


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


class Comparison(NamedTuple):
    """A sighting beside the configuration."""

    said: list[str]
    origins: Sequence[Origin] = ()
    remedy: str = ""  # in place of the cause's own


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
        if known or (self._config._setup.servers and not server):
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

        here = {timer.name for _, timer in self._timers}
        causes = [
            c._replace(name=c.twin, usual=()) if c.twin in here and c.name not in here else c
            for c in seen.causes
        ]
        if seen.needs_time:
            return sorted((c for c in causes if time and misfit(c) < _FITS), key=misfit)
        return sorted(causes, key=misfit)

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
        compared = self._compare(first.name, seen, time)
        said += compared.said
        remedy = compared.remedy or first.remedy
        if mistake := self._mistake_in(compared.origins):
            said += [mistake.message] * (mistake.code == "unknown-name")
            where = place(mistake.path, mistake.line)
            remedy = f"First mend {where}. {mistake.suggestion} If that is not enough: {remedy}"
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
            suggestion=remedy,
        )

    def _compare(self, name: str, seen: Sighting, time: float | None) -> Comparison:
        setup = self._config._setup
        if name in self._limits:
            origins = self._limits[name].origins
            said = [f"You set {cite(o)}." for o in origins if o.effect in ("applied", "adjusted")]
            return Comparison([*said, *_lost(origins, "")], origins)
        server = setup.servers.get(seen.server or "")
        if server and server.fault:
            return Comparison(
                [f"As set up now, that server is not loaded: {server.fault.message}."]
            )
        timers = self.configured(name, seen.server)
        if not timers:
            return Comparison([])
        timer = min(timers, key=lambda each: abs(each.seconds - (time or 0)))
        source, lost = _source(timer), _lost(timer.origins, "")
        if time is None:
            sources = list(dict.fromkeys(map(_source, timers)))[:4]
            lead = "Here it is" if len(sources) == 1 else "Depending on the call, here it is"
            return Comparison([f"{lead} {'; or '.join(sources)}.", *lost], timer.origins)
        applied = f"{durations.show(round(time, 2))} applied, but "
        if _same(time, timer, exact=seen.seconds is not None):
            lead = "What is in force is" if lost else "That matches your configuration:"
            return Comparison([*_lost(timer.origins, applied), f"{lead} {source}."], timer.origins)
        ceiling, origins = bash.ceiling(setup.settings)
        if name == "bash.timeout" and abs(ceiling - time) < 1:
            said = ["That is the ceiling on what a call can ask for.", *_lost(origins, applied)]
            return Comparison(said, origins, f"Raise {names.BASH_MAX}.")
        if seen.server and not server:
            return Comparison(["That server is in no file that was read. Is it a plugin's?"])
        if self._past:
            return Comparison([f"Today it is {source}.", *lost], timer.origins)
        own = "The call gave its own timeout, or the" if name.startswith("bash.") else "The"
        said = [
            f"{applied}your configuration gives {source}. {own} session ran with other settings."
        ]
        restart = "Start a new session, in this project and from a shell that has your change."
        stale = timer.seconds > time and name.startswith("mcp.")
        return Comparison([*said, *lost], timer.origins, restart if stale else "")

    @cached_property
    def _mistakes(self) -> list[Finding]:
        return [finding for finding in check(self._config) if finding.severity != "note"]

    def _mistake_in(self, origins: Sequence[Origin]) -> Finding | None:
        """What `check` finds wrong with a setting that was meant for this timer."""
        for finding in self._mistakes if origins else ():
            for origin in origins:
                here = origin.effect in ("ignored", "adjusted") and origin.path == finding.path
                misspelt = finding.code == "unknown-name" and origin.setting.isupper()
                if (here and (origin.line == finding.line or finding.code == "file-dropped")) or (
                    misspelt and origin.setting in finding.suggestion
                ):
                    return finding
        return None


def _source(timer: Timer) -> str:
    limit = durations.show(timer.seconds)
    if not (origin := in_force(timer.origins)):
        return limit
    return f"{limit}, from {cite(origin)}" + (f" ({origin.note})" if origin.note else "")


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
