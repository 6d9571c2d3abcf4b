"""The settings that would have let past calls finish."""

from collections.abc import Mapping
from typing import NamedTuple

from .._layers.claude_code import bash, mcp, names, remedy
from .._layers.claude_code.servers import Server
from .._layers.claude_code.setup import Setup
from .._model import durations
from .._model.calls import Tool
from .._model.findings import Change
from .._model.timeline import Behaviour, play

_ASK_FOR_LONGER = (
    "Tell the model, in CLAUDE.md, to ask for longer timeouts: its own cut these calls"
)
_A_GUESS = " (twice what the call got; it never finished)"


class Kind(NamedTuple):
    cause: str
    server: str | None
    own_timeout: bool  # the model gave one
    asked_enough: bool  # and it was longer than the call took


class Time(NamedTuple):
    seconds: float
    finished: bool


def changes(setup: Setup, longest: Mapping[Kind, Time]) -> list[Change]:
    found: dict[object, Change] = {}
    for kind, time in sorted(longest.items(), key=lambda need: need[1]):
        # A stopped call's real length is unknown, so twice what it got is a starting point.
        needed = durations.with_margin(time.seconds * (1 if time.finished else 2))
        for change in (_for_tool if kind.server else _for_command)(setup, kind, needed):
            doubt = _A_GUESS if change.snippet and not time.finished else ""
            found[kind.server, change.advice] = change._replace(advice=change.advice + doubt)
    return list(found.values())


def _for_command(setup: Setup, kind: Kind, needed: int) -> list[Change]:
    if not kind.own_timeout:
        short = needed > bash.usual_timeout(setup.settings)
        return remedy.for_bash(setup, bash.ANY_COMMAND, kind.cause, needed) if short else []
    found = [] if kind.asked_enough else [Change(kind.cause, None, _ASK_FOR_LONGER)]
    if needed > bash.ceiling(setup.settings)[0]:
        found.append(remedy.variable(setup, kind.cause, names.BASH_MAX, needed * 1000))
    return found


def _for_tool(setup: Setup, kind: Kind, needed: int) -> list[Change]:
    if not kind.cause.startswith("mcp.") or kind.cause == "mcp.background":
        return []
    call = Tool(str(kind.server), "")
    if server := setup.servers.get(call.server):
        bells = play(mcp.plan(setup, server, call).timers, Behaviour(needed, first_byte=needed))
        if all(bell.timer.action != "stop" for bell in bells):
            return []  # it has been raised since
    return remedy.for_tool(
        setup, server or Server(call.server, {}, "user"), call, kind.cause, needed
    )
