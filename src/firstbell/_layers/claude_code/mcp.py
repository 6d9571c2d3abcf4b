"""The timers and output limits of an MCP tool call."""

from typing import NamedTuple

from ..._files.jsondoc import is_number, scalar, table
from ..._model import durations
from ..._model.calls import Tool
from ..._model.output import Limit, McpLimits
from ..._model.timers import THE_CALL, Binding, Origin, Quirks, Timer, default
from . import names, numbers, rules
from .host import Host
from .servers import Server
from .settings import Reading, Settings, recast
from .setup import Setup

_HTTP = ("http", "sse")
_LEAST_MS = 1000
_MOST_REQUEST_MS = 300_000


class McpPlan(NamedTuple):
    timers: tuple[Timer, ...]
    limits: McpLimits
    background: bool  # it starts there


def plan(setup: Setup, server: Server, call: Tool) -> McpPlan:
    settings = setup.settings
    own = _own_timeout(settings, server, call)
    wall = _wall(settings, server, own)
    number, origins = wall.otherwise(names.WALL, setup.host.rule(rules.WALL_MS))
    timers = (
        _connect(settings, server),
        _first_byte(settings, server, wall),
        _idle(settings, server, call, own),
        Timer("mcp.wall", Binding.WALL, number / 1000, "stop", origins),
        _background(setup),
        _socket(settings, server, wall),
    )
    background = call.background and not settings.read(names.NO_BACKGROUND).number
    return McpPlan(tuple(timer for timer in timers if timer), limits(settings), background)


def limits(settings: Settings) -> McpLimits:
    rule = settings.host.rule
    tokens, origins = settings.read(names.TOKENS).otherwise(names.TOKENS, rule(rules.TOKENS))
    chars, unit = rule(rules.CHARS), rule(rules.UNIT)
    return McpLimits(
        Limit("mcp.tokens", max(1, int(tokens)), "estimated tokens", origins),
        Limit("mcp.chars", chars, unit) if chars else None,
        Limit("mcp.error_excerpt", rule(rules.FAILURE_INLINE), unit),
        rule(rules.TOKENS_FROM_BYTES),
        rule(rules.TOKENS_ROUND_UP),
    )


def _within(settings: Settings, reading: Reading, least: float = 0) -> Reading:
    number, most = reading.number, settings.host.rule(rules.LONGEST_MS)
    if not number or least <= number <= most:
        return reading
    number = least if number < least else most
    note = f"{'raised' if number == least else 'clamped'} to {durations.show(number / 1000)}"
    return Reading(number, recast(reading.origins, "adjusted", note))


def _own_timeout(settings: Settings, server: Server, call: Tool) -> Reading:
    """The call's or the server's own limit, which feeds the wall, first-byte and idle timers."""
    rule, entry = settings.host.rule, server.entry
    key = next((key for key in ("timeout", "request_timeout_ms") if key in entry), None)
    beaten = tuple(
        other.origin("timeout", "shadowed", f"the {server.scope} entry is taken whole")
        for other in server.shadows
        if "timeout" in other.entry
    )
    if call.timeout:
        asked = Origin("timeout", durations.show(call.timeout), THE_CALL, None, "applied")
        lost = (server.origin(key, "shadowed", "the call gives its own"),) if key else ()
        return Reading(call.timeout * 1000, (asked, *lost))
    if key is None:
        return Reading(None, beaten)
    number = numbers.exact(numbers.spelled(scalar(entry[key])), "time") or 0
    origin = server.origin(key, "applied")
    if key == "request_timeout_ms":
        granted, origin = request_timeout(settings.host, server)
        return Reading(granted, (origin, *beaten))
    if number < _LEAST_MS and (rule(rules.IGNORES_SHORT_TIMEOUT) or number <= 0):
        return Reading(None, (server.origin(key, "ignored", "it is under 1000 ms"), *beaten))
    return _within(settings, Reading(number, (origin, *beaten)), _LEAST_MS)


def request_timeout(host: Host, server: Server) -> tuple[float | None, Origin]:
    key = "request_timeout_ms"
    value = server.entry[key]
    for ignored, why in (
        (not host.rule(rules.REQUEST_TIMEOUT_KEY), f"{host.name} does not read it"),
        (server.transport not in _HTTP, "it is read only for HTTP and SSE"),
        ("timeout" in server.entry, "timeout is set"),
        (not is_number(value) or value < _LEAST_MS, "it is not a number of 1000 ms or more"),
    ):
        if ignored:
            return None, server.origin(key, "ignored", why)
    if value > _MOST_REQUEST_MS:
        return _MOST_REQUEST_MS, server.origin(key, "adjusted", "it is capped at 300s")
    return value, server.origin(key, "applied")


def _misplaced(server: Server, name: str) -> tuple[Origin, ...]:
    env = table(server.entry.get("env"))
    if name not in env:
        return ()
    note = "a server's env reaches the server, not the client"
    return (
        Origin(name, scalar(env[name]), server.path, server.line("env", name), "ignored", note),
    )


def _wall(settings: Settings, server: Server, own: Reading) -> Reading:
    shared = _within(settings, settings.read(names.WALL), _LEAST_MS)
    stray = _misplaced(server, names.WALL)
    if own.number is None:
        return Reading(shared.number, shared.origins + own.origins + stray)
    lost = recast(shared.origins, "shadowed", "the server has its own timeout")
    return Reading(own.number, own.origins + lost + stray)


def _connect(settings: Settings, server: Server) -> Timer:
    rule = settings.host.rule
    reading = _within(settings, settings.read(names.CONNECT))
    number, origins = reading.otherwise(names.CONNECT, rule(rules.CONNECT_MS))
    seconds = full = number / 1000
    negotiates = settings.word(names.NEGOTIATION) != "legacy"
    if negotiates and server.transport in rule(rules.CONNECT_SHORTENED):
        # Fitted to measurements. The probe for the newer protocol has a share of the limit, and
        # an older server that refuses the probe at once does not get that share back.
        shortened = {"http": max(full - 5, full / 3), "stdio": full - min(3, full / 3)}
        seconds = round(shortened[server.transport], 3)
    if seconds != full:
        note = f"{durations.show(full)} less the protocol probe's share"
        first = origins[0]
        effect = first.effect if first.effect == "default" else "adjusted"
        origins = (
            Origin(first.setting, first.value, first.path, first.line, effect, note),
            *origins[1:],
        )
    origins += _misplaced(server, names.CONNECT)
    return Timer("mcp.connect", Binding.CONNECT, seconds, "stop", origins)


def _first_byte(settings: Settings, server: Server, wall: Reading) -> Timer | None:
    if server.transport not in _HTTP:
        return None
    rule = settings.host.rule
    feeds = [wall] if rule(rules.WALL_RAISES_FIRST_BYTE) else []
    if rule(rules.CONNECT_RAISES_FIRST_BYTE):
        feeds.append(_within(settings, settings.read(names.CONNECT)))
    least = rule(rules.FIRST_BYTE) * 1000
    best = max(feeds, key=lambda feed: feed.number or 0, default=wall._replace(number=None))
    if best.number and best.number > least:
        return Timer("mcp.first_byte", Binding.FIRST_BYTE, best.number / 1000, "stop", best.origins)
    origins = (
        default(names.WALL, least),
        *recast(wall.origins, "ignored", "it can only raise this"),
    )
    return Timer("mcp.first_byte", Binding.FIRST_BYTE, least / 1000, "stop", origins)


def _idle(settings: Settings, server: Server, call: Tool, own: Reading) -> Timer | None:
    rule = settings.host.rule
    usual = rule(rules.IDLE_STDIO if server.transport == "stdio" else rules.IDLE_REMOTE)
    reading = _within(settings, settings.read(names.IDLE), _LEAST_MS)
    if call.idle:
        asked = Origin("idle", durations.show(call.idle), THE_CALL, None, "applied")
        lost = recast(reading.origins, "shadowed", "the call gives its own")
        return Timer("mcp.idle", Binding.IDLE, call.idle, "stop", (asked, *lost))
    if usual is None or reading.number == 0 or call.idle == 0:
        return None
    number, origins = reading.otherwise(names.IDLE, usual * 1000)
    if own.number and own.number > number and rule(rules.IDLE_FLOOR):
        number = own.number
        origins = own.origins + recast(origins, "shadowed", "the server's timeout is its floor")
    origins += _misplaced(server, names.IDLE)
    quirks = Quirks(poll=rule(rules.IDLE_POLL))
    return Timer("mcp.idle", Binding.IDLE, number / 1000, "stop", origins, _quirks=quirks)


def _background(setup: Setup) -> Timer | None:
    rule, settings = setup.host.rule, setup.settings
    usual = rule(rules.BACKGROUND_MS)
    reading = _within(settings, settings.read(names.BACKGROUND))
    if usual is None or reading.number == 0 or settings.read(names.NO_BACKGROUND).number:
        return None
    unattended = setup.mode != "interactive" and rule(rules.BACKGROUND_NEEDS_TERMINAL)
    if unattended and not settings.read(names.AUTO_BACKGROUND).number:
        return None
    number, origins = reading.otherwise(names.BACKGROUND, usual)
    return Timer("mcp.background", Binding.WALL, number / 1000, "background", origins)


def _socket(settings: Settings, server: Server, wall: Reading) -> Timer | None:
    rule = settings.host.rule
    seconds = rule(rules.SOCKET)
    if seconds is None or server.transport not in _HTTP:
        return None
    lifts = rule(rules.WALL_LIFTS_SOCKET) and server.transport == "http"
    if lifts and (wall.number or 0) > seconds * 1000:
        return None
    return Timer("mcp.socket", Binding.IDLE, seconds, "stop", (default("", None),), activity="byte")
