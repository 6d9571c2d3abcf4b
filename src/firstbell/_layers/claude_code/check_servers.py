"""Findings about MCP servers' entries."""

import re
from collections.abc import Iterator

from ..._files.jsondoc import scalar, table
from ..._model import durations
from ..._model.calls import Tool
from ..._model.findings import Finding, Severity
from ..._model.timeline import Behaviour, play
from ..._model.timers import Timer, describe, in_force
from . import mcp, names, numbers, remedy, rules
from .host import Host
from .servers import Server, is_entry
from .setup import Setup
from .sources import Source

_LIMIT_KEY = re.compile(r"(?i)timeout")
_SET_IT = 'Set "timeout", in milliseconds, in the server\'s own entry.'


def _about(
    server: Server,
    keys: tuple[str, ...],
    code: str,
    severity: Severity,
    message: str,
    suggestion: str,
) -> Finding:
    message = f"Server {server.name[:60]!r}: {message}"
    return Finding(
        code, severity, keys[-1][:80], server.path, server.line(*keys), message, suggestion
    )


def file(source: Source) -> Iterator[Finding]:
    """Limits and servers that stand where nothing reads them."""
    doc = source.doc

    def stray(keys: tuple[str, ...], code: str, message: str, suggestion: str) -> Finding:
        return Finding(
            code, "warning", keys[-1][:80], doc.path, doc.line(*keys), message, suggestion
        )

    if table(doc.data.get("mcpServers")) and (
        source.kind == "settings" or source.scope == "unread"
    ):
        message = "Servers in this file are never loaded, so their timeouts do nothing."
        yield stray(
            ("mcpServers",), "file-not-read", message, "Move them to .mcp.json or ~/.claude.json."
        )
    elif source.kind == "servers":
        for key, value in doc.data.items():
            # A file that was named may be a plugin's, which can list its servers at the top.
            bare = is_entry(value) and (source.scope != "flag" or "mcpServers" in doc.data)
            if key != "mcpServers" and (bare or any(map(is_entry, table(value).values()))):
                code = "wrong-case" if key.lower() == "mcpservers" else "wrong-place"
                message = f"No server is loaded from {key[:80]!r}."
                yield stray((key,), code, message, 'Servers go under "mcpServers".')
            elif _LIMIT_KEY.search(key) or key in names.VARIABLES:
                yield stray(
                    (key,), "wrong-place", f"{key[:80]} has no effect beside mcpServers.", _SET_IT
                )
        for key in table(doc.data.get("env")):
            if key in names.VARIABLES:
                message = f"{key} has no effect in a file of servers."
                yield stray(
                    ("env", key),
                    "wrong-place",
                    message,
                    'Move it to "env" in .claude/settings.json.',
                )


def entry(server: Server, host: Host) -> Iterator[Finding]:
    if fault := server.fault:
        value = scalar(server.entry.get("timeout"))
        meant = (
            numbers.exact(numbers.spelled(value), "time") if fault.setting == "timeout" else None
        )
        suggestion = (
            f"Write {meant:.0f}, with no quotes."
            if meant and meant >= 1000
            else 'Write "type": "http", or "sse" or "ws".'
            if fault.setting == "type" and "url" in server.entry
            else "Mend or remove that key."
        )
        yield Finding(
            "server-dropped",
            "error" if fault.setting else "note",
            fault.setting,
            server.path,
            fault.line or server.line(),
            f"Server {server.name[:60]!r} is not loaded: {fault.message}.",
            suggestion if fault.setting else "Remove the entry if that is meant.",
        )
        return
    for key, value in server.entry.items():
        if key == "timeout":
            yield from _timeout(
                server, host, numbers.exact(numbers.spelled(scalar(value)), "time") or 0
            )
        elif key == "request_timeout_ms":
            yield from _request_timeout(server, host)
        elif _LIMIT_KEY.search(key) or key in names.VARIABLES:
            code = "wrong-case" if key.lower() == "timeout" else "unknown-name"
            yield _about(server, (key,), code, "warning", f"{key[:80]} is not read.", _SET_IT)
    for key in table(server.entry.get("env")):
        if key in names.VARIABLES:
            message = (
                f"{key} in a server's env reaches the server, not Claude Code, so it sets no limit."
            )
            suggestion = (
                _SET_IT
                if key in (names.WALL, names.IDLE)
                else 'Move it to "env" in .claude/settings.json.'
            )
            yield _about(server, ("env", key), "wrong-place", "warning", message, suggestion)
    for other in server.shadows:
        if (
            "timeout" in other.entry
            and not other.fault
            and other.entry["timeout"] != server.entry.get("timeout")
        ):
            message = f"its timeout is shadowed, because the entry in {server.path} is taken whole."
            yield _about(other, ("timeout",), "shadowed", "warning", message, "Set it there.")


def _timeout(server: Server, host: Host, number: float) -> Iterator[Finding]:
    if numbers.looks_like_seconds(number):
        fate = (
            "is ignored"
            if number < 1000 and host.rule(rules.IGNORES_SHORT_TIMEOUT)
            else f"is {durations.show(max(1, number / 1000))}"
        )
        message = f"its timeout is in milliseconds, so {number:g} {fate}."
        yield _about(
            server,
            ("timeout",),
            "wrong-unit",
            "warning",
            message,
            f"If you meant seconds, write {number * 1000:.0f}.",
        )
    elif number > (most := host.rule(rules.LONGEST_MS)):
        yield _about(
            server,
            ("timeout",),
            "clamped",
            "warning",
            f"its timeout is clamped to {most} ms.",
            f"Write {most} or less.",
        )


def _request_timeout(server: Server, host: Host) -> Iterator[Finding]:
    origin = mcp.request_timeout(host, server)[1]
    if origin.effect != "applied":
        code = "clamped" if origin.effect == "adjusted" else "no-effect"
        yield _about(
            server,
            (origin.setting,),
            code,
            "warning",
            f"{origin.setting} is {origin.effect}: {origin.note}.",
            _SET_IT,
        )


def outrun(setup: Setup, server: Server) -> Iterator[Finding]:
    """A wall or idle limit that the user raised, and that a silent call never reaches."""
    call = Tool(server.name, "")
    timers = mcp.plan(setup, server, call).timers
    first = play(timers, Behaviour())[-1]
    for timer in timers:
        origin = in_force(timer.origins)
        if (
            origin
            and origin.effect != "default"
            and _raised(timer, server)
            and first.at < timer.seconds
        ):
            seconds = round(timer.seconds)
            change = remedy.for_tool(setup, server, call, first.timer.name, seconds)[0]
            yield Finding(
                "outrun",
                "warning",
                origin.setting,
                origin.path,
                origin.line,
                f"{origin.setting} allows {durations.show(timer.seconds)}, but a silent call to "
                f"{server.name[:60]!r} is stopped at {durations.show(first.at)} by "
                f"{describe(first.timer)}.",
                str(change),
            )
            return


def _raised(timer: Timer, server: Server) -> bool:
    usual = (rules.IDLE_STDIO if server.transport == "stdio" else rules.IDLE_REMOTE).ours or 0
    return timer.name == "mcp.wall" or (timer.name == "mcp.idle" and timer.seconds > usual)
