"""Codex's plans. The configured model decides much of them.

Most models write a script that calls the tools. The script yields after a while and runs on, and
the output limits apply to what it prints. Other models call each tool directly. On neither is a
command killed: it yields, and the model polls it.
"""

import json
import re
from typing import Any, NamedTuple

from ..._files.jsondoc import is_number, table
from ..._model import durations
from ..._model.calls import Bash, Tool
from ..._model.findings import Change
from ..._model.output import Cut, Limit, OutputRules
from ..._model.plan import Ceiling, Plan, SlowStart
from ..._model.timers import Binding, Origin, Quirks, Timer, asked_for, default, recast
from .. import timing
from ..layered import File, Layered
from ..reading import Reading, ask_for_longer, raise_idle
from . import names, rules
from .names import SERVERS

REQUIREMENTS = "requirements"
_BYTES_PER_TOKEN = 4


class Model(NamedTuple):
    writes_scripts: bool
    tokens: int  # its default limit on output
    assumption: str


def of_command(host: Layered, requirements: File | None, call: Bash) -> Plan:
    model = _model(host)
    features = table(requirements.doc.data.get("features")) if requirements else {}
    kills = features.get("unified_exec") is False
    least, most = host.rule(rules.YIELD_RANGE)
    argument = "timeout_ms" if kills else "yield_time_ms"
    seconds: float = host.rule(rules.ONE_SHOT if kills else rules.YIELD)
    origin = default(f"the model's {argument}", seconds * 1000)
    if call.timeout:
        seconds = call.timeout if kills else min(max(call.timeout, least), most)
        origin = asked_for(argument, call.timeout)
        if seconds != call.timeout:
            origin = asked_for(
                argument, call.timeout, "adjusted", f"clamped to {durations.show(seconds)}"
            )
    timer = timing.timer(
        "bash.timeout", Binding.WALL, seconds, (origin,), "stop" if kills else "background"
    )
    if model.writes_scripts and not kills and (script := _script_yield(host)).seconds < seconds:
        timer = timing.timer(
            "bash.timeout", Binding.WALL, script.seconds, script.origins, "background"
        )

    def remedy(name: str, needed: int) -> list[Change]:
        if name == "bash.idle":
            return [raise_idle(name, needed)]
        if kills or (needed <= most and timer.origins == (origin,)):
            return [ask_for_longer(name, argument, needed)]
        advice = (
            f"No setting keeps a command in the foreground past {most}s, and none is needed: it "
            "runs on, and the model polls it"
        )
        return [Change(name, None, advice)]

    assumptions = [*host.release.assumptions("bash"), model.assumption]
    if not kills and host.launch.mode != "interactive":
        assumptions.append("A command that has yielded is killed when `codex exec` ends.")
    return Plan(
        timing.with_options([] if call.background else [timer], call),
        _output(host, model, _tokens(host, model), direct_tool=False),
        remedy=remedy,
        background=call.background,
        why_stopped="requirements.toml turns unified_exec off" if kills else "",
        ceiling=None if kills else Ceiling(most),
        assumptions=tuple(assumptions),
    )


def of_tool(host: Layered, call: Tool, transport: str, *, is_configured: bool) -> Plan:
    model = _model(host)
    entry = (SERVERS, call.server) if is_configured else (SERVERS, "")
    wall = timing.or_the_calls(call.timeout, "timeout", host.read((*entry, names.TOOL), _number))
    seconds, origins = wall.otherwise(names.TOOL, host.rule(rules.TOOL))
    timers = [_connect(host, entry), timing.timer("mcp.wall", Binding.WALL, seconds, origins)]
    if model.writes_scripts:
        timers.append(_script_yield(host))
    if call.idle:
        timers.append(
            timing.timer("mcp.idle", Binding.IDLE, call.idle, (asked_for("idle", call.idle),))
        )
    assumptions = [*host.release.assumptions("mcp"), model.assumption]
    if transport == "stdio":
        assumptions.append(
            "A server that misses mcp.connect is started once more, with the same limit."
        )
    tokens = _tokens(host, model)
    if not model.writes_scripts:
        tokens = _of_the_tool(host, entry, call.name, assumptions) or tokens
    slow_start = _slow_start(host, entry)

    def remedy(name: str, needed: int) -> list[Change]:
        if name == "mcp.idle":
            return [raise_idle(name, needed)]
        if name == "mcp.wall" and call.timeout:
            return [Change(name, None, "Raise the call's timeout", f"--timeout {needed}s")]
        key = names.STARTUP if name == "mcp.connect" else names.TOOL
        snippet = f"[{SERVERS}.{_as_key(call.server)}]\n{key} = {needed}"
        changes = [host.change(name, host.first(*entry, key) or host.first(*entry), key, snippet)]
        if name == "mcp.connect" and slow_start:
            grace = host.change(name, host.first(names.GRACE), names.GRACE, f"{names.GRACE} = 0")
            changes.append(
                grace._replace(
                    advice=(
                        f"{grace.advice}, above its first table, so that a turn waits for "
                        "the server"
                    )
                )
            )
        return changes

    aborts = seconds > host.rule(rules.MOST_USABLE_SECONDS)
    return Plan(
        tuple(timers),
        _output(host, model, tokens, direct_tool=not model.writes_scripts),
        remedy=remedy,
        background=call.background,
        defaults={"mcp.wall": host.rule(rules.TOOL)},
        slow_start=slow_start,
        unavailable=f"{names.TOOL} is so large that Codex aborts every call." if aborts else "",
        assumptions=tuple(assumptions),
    )


def _number(value: Any) -> float | None:
    return value if is_number(value) and value >= 0 else None


def _as_key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name, ensure_ascii=False)


def _model(host: Layered) -> Model:
    written = host.first("model")
    name = str(written.value)[:60] if written else host.rule(rules.DEFAULT_MODEL)
    which = f"The model is taken to be {name}{'' if written else ', the default'}"
    if name in host.rule(rules.SCRIPT_MODELS):
        return Model(True, host.rule(rules.TOKENS), f"{which}, which calls tools from a script.")
    if name in host.rule(rules.DIRECT_MODELS):
        return Model(False, host.rule(rules.TOKENS), f"{which}, which calls tools directly.")
    said = f"{which}. This release does not list it, so it calls tools directly, with less output."
    return Model(False, host.rule(rules.UNKNOWN_MODEL_TOKENS), said)


def _connect(host: Layered, entry: tuple[str, str]) -> Timer:
    in_seconds = host.read((*entry, names.STARTUP), _number)
    in_ms = host.read((*entry, names.STARTUP_MS), _number)
    if in_seconds.number is None and in_ms.number is not None:
        reading = Reading(in_ms.number / 1000, in_ms.origins + in_seconds.origins)
    else:
        lost = recast(in_ms.origins, "shadowed", f"{names.STARTUP} wins, from any file")
        reading = Reading(in_seconds.number, in_seconds.origins + lost)
    seconds, origins = reading.otherwise(names.STARTUP, host.rule(rules.STARTUP))
    return timing.timer("mcp.connect", Binding.CONNECT, seconds, origins)


def _slow_start(host: Layered, entry: tuple[str, str]) -> SlowStart | None:
    required = host.first(*entry, "required")
    grace, _ = host.read((names.GRACE,), _number).otherwise(names.GRACE, host.rule(rules.GRACE_MS))
    if not grace or (required and required.value is True):
        return None
    return SlowStart(
        grace / 1000,
        f"A turn waits only {durations.show(min(grace / 1000, durations.LONGEST))} for this "
        "server, "
        f"and then starts without its tools. Set {names.GRACE} = 0 at the top of config.toml, or "
        f"required = true for the server; {names.STARTUP} does not lengthen that wait.",
    )


def _script_yield(host: Layered) -> Timer:
    reading = host.read(names.SCRIPT_YIELD, _number)
    number, origins = reading.otherwise(
        ".".join(names.SCRIPT_YIELD), host.rule(rules.SCRIPT_YIELD_MS)
    )
    seconds = number / 1000
    quirks = Quirks(earliest=seconds + 1 if seconds >= host.rule(rules.LATE_FROM) else 0)
    return timing.timer("mcp.background", Binding.WALL, seconds, origins, "background", quirks)


def _tokens(host: Layered, model: Model) -> tuple[float, tuple[Origin, ...]]:
    return host.read((names.TOKENS,), _number).otherwise(names.TOKENS, model.tokens)


def _of_the_tool(
    host: Layered, entry: tuple[str, str], tool: str, assumptions: list[str]
) -> tuple[float, tuple[Origin, ...]] | None:
    """A tool's own limit. If no tool is named and just one has a limit, it is taken to be that."""
    tools = {each.keys[-1] for held in host.written(*entry, "tools") for each in held.children()}
    limited = sorted(name for name in tools if host.first(*entry, "tools", name, names.TOOL_TOKENS))
    if not tool and len(limited) == 1:
        tool = limited[0]
        assumptions.append(
            f"The tool is taken to be {tool[:60]}, which has an output limit of its own."
        )
    elif not tool and limited:
        assumptions.append(f"The tool is taken to have no {names.TOOL_TOKENS} of its own.")
    reading = host.read((*entry, "tools", tool, names.TOOL_TOKENS), _number)
    return None if reading.number is None else (reading.number, reading.origins)


def _output(
    host: Layered, model: Model, tokens: tuple[float, tuple[Origin, ...]], *, direct_tool: bool
) -> OutputRules:
    number, origins = tokens
    budget = int(number) * _BYTES_PER_TOKEN
    with_slack = budget * (100 + host.rule(rules.SLACK_PERCENT)) // 100
    asked = host.rule(rules.CALL_TOKENS) * _BYTES_PER_TOKEN
    if direct_tool:
        size, raises = (
            with_slack - host.rule(rules.TOOL_HEADING),
            f"{names.TOKENS} raises the limit.",
        )
    else:
        allowed = with_slack - host.rule(rules.SCRIPT_HEADING) if model.writes_scripts else budget
        size, raises = min(allowed, asked), f"{names.TOKENS} raises the limit, up to {asked} bytes."
        if allowed >= asked:
            raises = (
                f"For more, raise {names.TOKENS} and have the model give a larger "
                "max_output_tokens."
            )
        if budget > asked:
            origins = recast(origins, "adjusted", "the model's max_output_tokens is smaller")
    size = max(0, size)
    effect = f"The model sees the head and the tail, and no file is kept. {raises}"
    cut = Cut(
        Limit("output.tokens", size, "bytes", origins),
        "cut",
        head=size // 2,
        tail=size // 2,
        effect=effect,
    )
    return OutputRules((cut,), structured_wins=direct_tool)
