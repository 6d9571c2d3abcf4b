"""The smallest edit that gets a call past one of the host's timers, in the layer that wins."""

import json
import os

from ..._model.calls import Bash, Tool
from ..._model.findings import Change
from . import bash, names, rules
from .servers import Server
from .setup import Setup

_NEGOTIATION_S = 5


def variable(setup: Setup, timer: str, name: str, value: int) -> Change:
    winner = setup.settings.winner(name)
    snippet = json.dumps({"env": {name: str(value)}})
    if setup.where is None:
        return Change(timer, None, f"Give {name} to Config", f'env={{"{name}": "{value}"}}')
    if winner and winner.path is None:
        return Change(
            timer, None, f"Raise {name} in the shell, then restart", f"export {name}={value}"
        )
    if winner:
        who = "Ask your administrator to raise" if winner.scope == "managed" else "Raise"
        return Change(timer, winner.path, f"{who} {name} in {winner.path}", snippet)
    path = os.path.join(setup.where.project, ".claude", "settings.json")
    fault = next((s.fault for s in setup.sources if s.doc.path == path), None)
    first = f", once line {fault.line} is mended ({fault.message})" if fault else ""
    return Change(timer, path, f"Set {name} in {path}{first}", snippet)


def for_bash(setup: Setup, call: Bash, timer: str, seconds: int) -> list[Change]:
    if timer == "bash.idle":
        return [Change(timer, None, "Raise the call's idle limit", f"--idle {seconds}s")]
    if not call.timeout:
        return [variable(setup, timer, names.BASH_DEFAULT, seconds * 1000)]
    changes = []
    if seconds > bash.ceiling(setup.settings)[0]:
        changes.append(variable(setup, timer, names.BASH_MAX, seconds * 1000))
    if seconds > call.timeout * 1.1 or not changes:
        advice = "Have the call ask for longer: its own timeout replaces the default"
        changes.append(Change(timer, None, advice, json.dumps({"timeout": seconds * 1000})))
    return changes


def for_tool(setup: Setup, server: Server, call: Tool, timer: str, seconds: int) -> list[Change]:
    rule = setup.host.rule
    if timer == "mcp.connect":
        extra = _NEGOTIATION_S if rule(rules.CONNECT_SHORTENED) else 0
        return [variable(setup, timer, names.CONNECT, (seconds + extra) * 1000)]
    if timer == "mcp.idle" and call.idle:
        return [Change(timer, None, "Raise the call's idle limit", f"--idle {seconds}s")]
    if timer == "mcp.idle" and not rule(rules.IDLE_FLOOR):
        return [variable(setup, timer, names.IDLE, seconds * 1000)]
    if (
        timer == "mcp.socket" and not (rule(rules.WALL_LIFTS_SOCKET) and server.transport == "http")
    ) or (timer == "mcp.first_byte" and not rule(rules.WALL_RAISES_FIRST_BYTE)):
        return [Change(timer, None, no_setting(timer))]
    if call.timeout:
        return [Change(timer, None, "Raise the call's timeout", f"--timeout {seconds}s")]
    snippet = json.dumps({"mcpServers": {server.name: {"timeout": seconds * 1000}}})
    where = f" in {server.path}" if server.path else ""
    return [Change(timer, server.path, f"Set the server's timeout{where}", snippet)]


def no_setting(timer: str) -> str:
    rule = rules.WALL_LIFTS_SOCKET if timer == "mcp.socket" else rules.WALL_RAISES_FIRST_BYTE
    return (
        f"No setting lifts {timer} here (from Claude Code {rule.changed_in}, a longer server "
        "timeout does on streamable HTTP). Have the server send progress, or put it behind "
        "`firstbell wrap`"
    )
