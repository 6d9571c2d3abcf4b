"""Gemini CLI's plans.

A command has only an idle timer. A tool call has only a wall limit, from the server's `timeout`;
but over HTTP it also meets the two timers of the process's own HTTP client, which were made for
calls to the model. So only a model setting moves those.
"""

import json
import math
from functools import partial
from typing import Any

from ..._model.calls import Bash, Tool
from ..._model.findings import Change
from ..._model.output import Cut, Limit, OutputRules, Verdict
from ..._model.plan import Plan
from ..._model.servers import HTTP_TRANSPORTS
from ..._model.timers import Binding, Quirks, Timer, asked_for, recast
from .. import timing
from ..layered import Layered, Path, reading_of
from ..reading import Reading, message_limit, raise_idle
from . import rules, values
from .values import SERVERS


def of_command(host: Layered, call: Bash) -> Plan:
    reading = _read(host, values.IDLE)
    timers, warnings = [], _if_untrusted(host)
    is_off = reading.number is not None and reading.number <= 0
    if not (is_off or call.background):
        in_ms = timing.as_javascript(
            reading._replace(number=reading.number and reading.number * 1000)
        )
        number, origins = in_ms.otherwise(".".join(values.IDLE), host.rule(rules.IDLE) * 1000)
        timers.append(timing.timer("bash.idle", Binding.IDLE, number / 1000, origins))
    if call.timeout:
        warnings.append("Gemini CLI's shell tool takes no timeout, so the call's is ignored.")

    def remedy(name: str, seconds: int) -> list[Change]:
        return [raise_idle(name, seconds) if call.idle else _set(host, name, values.IDLE, seconds)]

    wrapper = host.rule(rules.SHELL_WRAPPER)
    buffer = Cut(
        Limit("output.buffer", host.rule(rules.SHELL_BUFFER), "bytes"),
        "cut",
        tail=host.rule(rules.SHELL_BUFFER),
        effect="Its start is lost, in the saved file too.",
    )
    return Plan(
        timing.with_options(timers, call),
        OutputRules((*_cuts(host, wrapper, None, "Exit Code: {}\n"), buffer)),
        remedy=remedy,
        background=call.background,
        defaults={"bash.idle": host.rule(rules.IDLE)},
        warnings=tuple(warnings),
        assumptions=tuple(host.release.assumptions("bash")),
    )


def of_tool(host: Layered, call: Tool, transport: str, *, is_configured: bool) -> Plan:
    entry, *replaced = host.written(SERVERS, call.server) if is_configured else [None]
    own = reading_of(list(filter(None, [entry and entry.child("timeout")])), partial(_number, host))
    lost = [
        timeout.origin("shadowed", "a higher file's entry replaces this one whole")
        for other in replaced
        if other and (timeout := other.child("timeout"))
    ]
    own = timing.as_javascript(Reading(own.number, (*own.origins, *lost)))
    connect, connect_from = own.otherwise("timeout", host.rule(rules.TIMEOUT_MS))
    wall = timing.or_the_calls(call.timeout, "timeout", own, unit=0.001)
    number, origins = wall.otherwise("timeout", host.rule(rules.TIMEOUT_MS))
    timers = [
        timing.timer("mcp.connect", Binding.CONNECT, connect / 1000, connect_from),
        timing.timer("mcp.wall", Binding.WALL, number / 1000, origins),
    ]
    cuts = _cuts(host, host.rule(rules.TOOL_WRAPPER), "valid")
    if transport in HTTP_TRANSPORTS:
        timers += _of_http(host)
    else:
        cuts.append(message_limit(host.rule(rules.STDIO_MESSAGE)))
    if call.idle:
        timers.append(
            timing.timer("mcp.idle", Binding.IDLE, call.idle, (asked_for("idle", call.idle),))
        )

    def remedy(name: str, seconds: int) -> list[Change]:
        if name == "mcp.idle":
            return [raise_idle(name, seconds)]
        if name in ("mcp.first_byte", "mcp.socket") and not host.rule(rules.REQUEST_KEY):
            advice = (
                f"No setting is known to lift {name} in this release. Update Gemini CLI to "
                f"{rules.REQUEST_KEY.changed_in} and set {'.'.join(values.REQUEST)}, or put the "
                "server behind `firstbell wrap`"
            )
            return [Change(name, None, advice)]
        if name in ("mcp.first_byte", "mcp.socket"):
            change = _set(host, name, values.REQUEST, seconds * 1000)
            return [
                change._replace(
                    advice=f"{change.advice} (it is also the limit on a request to the model)"
                )
            ]
        if name == "mcp.wall" and call.timeout:
            return [Change(name, None, "Raise the call's timeout", f"--timeout {seconds}s")]
        snippet = json.dumps({SERVERS: {call.server: {"timeout": seconds * 1000}}})
        change = host.change(name, entry and (entry.child("timeout") or entry), "timeout", snippet)
        return [change._replace(advice=f"{change.advice}, within the server's entry")]

    return Plan(
        tuple(timers),
        OutputRules(tuple(cuts)),
        remedy=remedy,
        background=call.background,
        defaults={
            "mcp.wall": host.rule(rules.TIMEOUT_MS) / 1000,
            "mcp.socket": math.inf,  # whoever raises it means the model's requests
        },
        warnings=tuple(_if_untrusted(host)),
        assumptions=tuple(host.release.assumptions("mcp")),
    )


def _number(host: Layered, value: Any) -> float | None:
    return values.number(value, host.environ)


def _read(host: Layered, keys: Path) -> Reading:
    return host.read(keys, partial(_number, host))


def _set(host: Layered, timer: str, keys: Path, number: int) -> Change:
    nested: object = number
    for key in reversed(keys):
        nested = {key: nested}
    return host.change(timer, host.first(*keys), keys[-1], json.dumps(nested))


def _if_untrusted(host: Layered) -> list[str]:
    if host.launch.mode == "interactive" or not any(file.ignored for file in host.stack):
        return []
    return ["In a folder that is not trusted, `gemini -p` runs only with --skip-trust."]


def _of_http(host: Layered) -> list[Timer]:
    reading = _read(host, values.REQUEST)
    if not host.rule(rules.REQUEST_KEY):
        note = "this release does not apply it to MCP calls"
        reading = Reading(None, recast(reading.origins, "ignored", note))
    elif not (reading.number and reading.number > 0):
        reading = Reading(None, recast(reading.origins, "ignored", "it is not a positive number"))
    number, origins = reading.otherwise(".".join(values.REQUEST), host.rule(rules.FIRST_BYTE_MS))
    seconds, least = number / 1000, host.rule(rules.SOCKET)
    quirks = Quirks(covers_connect=True)
    return [
        timing.timer("mcp.first_byte", Binding.FIRST_BYTE, seconds, origins, quirks=quirks),
        timing.socket(seconds, origins) if seconds > least else timing.socket(least),
    ]


def _cuts(host: Layered, wrapper: int, only: Verdict | None, exit_line: str = "") -> list[Cut]:
    reading = _read(host, values.THRESHOLD)
    number, origins = reading.otherwise(".".join(values.THRESHOLD), host.rule(rules.THRESHOLD))
    most = host.rule(rules.BYTES)
    cut = partial(Cut, form="saved", only=only, wrapper=wrapper, exit_line=exit_line)
    cuts = []
    if 0 < number < math.inf:
        size = int(number)
        head = size * host.rule(rules.HEAD_PERCENT) // 100
        effect = (
            f"The model sees a file's path, the head and the tail. {values.THRESHOLD[-1]} raises "
            "the limit"
        )
        effect += f", up to {most:,} bytes." if most else "."
        limit = Limit("output.chars", size, "UTF-16 units", origins)
        cuts.append(cut(limit, head=head, tail=size - head, one_block_only=True, effect=effect))
    if most is None:
        return cuts
    effect = "The model sees a file's path and the head. No setting raises the limit."
    return [*cuts, cut(Limit("output.bytes", most, "bytes"), head=most, effect=effect)]
