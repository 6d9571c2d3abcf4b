"""OpenCode's plans.

A command is stopped at a wall limit. A tool call has no wall limit: its `timeout` is an idle timer
that progress resets, so a server that reports progress can take as long as it likes.
"""

import json

from ..._files import variables
from ..._model.calls import Bash, Tool
from ..._model.errors import place
from ..._model.findings import Change
from ..._model.output import Cut, Limit, OutputRules
from ..._model.plan import Plan
from ..._model.servers import HTTP_TRANSPORTS
from ..._model.timers import Binding, Origin, Timer, recast
from .. import timing
from ..layered import Layered, Written, reading_of
from ..reading import Reading, ask_for_longer, no_setting, raise_idle
from . import entries, rules
from .entries import BASH_VARIABLE


def of_command(host: Layered, call: Bash) -> Plan:
    variable, written = _variable(host)
    reading = timing.or_the_calls(call.timeout, "timeout", variable, unit=0.001)
    number, origins = reading.otherwise(BASH_VARIABLE, host.rule(rules.BASH_MS))

    def remedy(name: str, seconds: int) -> list[Change]:
        if name == "bash.idle":
            return [raise_idle(name, seconds)]
        if call.timeout:
            return [ask_for_longer(name, "timeout", seconds)]
        if written:
            advice = (
                f"Raise the variable at {place(written.path, written.line)}, then start a new shell"
            )
            return [Change(name, written.path, advice, written.rewritten(seconds * 1000))]
        advice = "Set the variable in the shell that starts OpenCode"
        return [Change(name, None, advice, f"export {BASH_VARIABLE}={seconds * 1000}")]

    warnings = ("OpenCode has no background, so the command runs in the foreground.",)
    return Plan(
        timing.with_options(
            [timing.timer("bash.timeout", Binding.WALL, number / 1000, origins)], call
        ),
        _output(host, keeps_head=False),
        remedy=remedy,
        why_stopped="OpenCode moves no command",
        warnings=warnings if call.background else (),
        assumptions=tuple(host.release.assumptions("bash")),
    )


def of_tool(host: Layered, call: Tool, transport: str, *, is_configured: bool) -> Plan:
    written = entries.of_server(host, call.server) if is_configured else []
    own, shared = _own_timeout(written), _shared_timeout(host)
    if own.number is None:
        reading = Reading(shared.number, shared.origins + own.origins)
    else:
        lost = recast(shared.origins, "shadowed", "the server has its own timeout")
        reading = Reading(own.number, own.origins + lost)
    reading = timing.or_the_calls(call.idle or call.timeout, "timeout", reading, unit=0.001)
    number, origins = reading.otherwise("timeout", host.rule(rules.IDLE_MS))
    timers = [_connect(host, own), timing.timer("mcp.idle", Binding.IDLE, number / 1000, origins)]
    assumptions = host.release.assumptions("mcp")
    if transport in HTTP_TRANSPORTS:
        timers.append(timing.socket(host.rule(rules.SOCKET)))
        assumptions.append(
            "mcp.socket is modelled as 300s; it rings at some time from 300s to 360s."
        )

    def remedy(name: str, seconds: int) -> list[Change]:
        if name == "mcp.socket":
            return [no_setting(name, "send progress or keep-alives")]
        if name == "mcp.connect" and seconds > (most := host.rule(rules.CONNECT_MOST)):
            advice = f"No timeout gives a server more than {most}s to start. Make it start sooner"
            return [Change(name, None, advice)]
        if name == "mcp.idle" and (call.idle or call.timeout):
            return [raise_idle(name, seconds)]
        # One value feeds both timers, so it must not take from the other what that has now.
        if name == "mcp.connect" and number >= 1000:
            seconds = max(seconds, round(number / 1000))
        sound = [entry for entry in written if not entries.flaw(entry)]
        at = next(
            filter(None, (entry.child("timeout") for entry in sound)), sound[0] if sound else None
        )
        snippet = json.dumps({"mcp": {call.server: {"timeout": seconds * 1000}}})
        change = host.change(name, at, "timeout", snippet)
        return [change._replace(advice=f"{change.advice}, within the server's entry")]

    return Plan(
        tuple(timers),
        _output(host, keeps_head=True),
        remedy=remedy,
        background=call.background,
        defaults={"mcp.idle": host.rule(rules.IDLE_MS) / 1000},
        assumptions=tuple(assumptions),
    )


def _variable(host: Layered) -> tuple[Reading, variables.Assignment | None]:
    """Its value, and the line of a start-up file that gives it that."""
    if BASH_VARIABLE not in host.launch.variables:
        return Reading(None), None
    text, where = str(host.launch.variables[BASH_VARIABLE])[:80], host.launch.where
    written = variables.origins({BASH_VARIABLE: text}, where and where.home).get(BASH_VARIABLE)
    path, line = (written.path, written.line) if written else (None, None)
    if number := entries.of_variable(text):
        return Reading(number, (Origin(BASH_VARIABLE, text, path, line, "applied"),)), written
    origin = Origin(BASH_VARIABLE, text, path, line, "ignored", "it takes a positive whole number")
    return Reading(None, (origin,)), written


def _own_timeout(written: list[Written]) -> Reading:
    usable, lost = [], []
    for entry in written:
        if not (timeout := entry.child("timeout")):
            continue
        if flaw := entries.flaw(entry):
            lost.append(
                timeout.origin("ignored", f"only enabled is read of that entry, as {flaw.reason}")
            )
        elif entries.number(timeout.value) is None:
            lost.append(timeout.origin("ignored", "it gives no number"))
        else:
            usable.append(timeout)
    reading = timing.as_javascript(reading_of(usable, entries.number))
    return Reading(reading.number, (*reading.origins, *lost))


def _shared_timeout(host: Layered) -> Reading:
    written = host.written(*entries.GLOBAL) + host.written("mcp", "timeout")
    usable = [each for each in written if entries.number(each.value)]
    return timing.as_javascript(reading_of(usable, entries.number))


def _connect(host: Layered, own: Reading) -> Timer:
    number, origins = own.otherwise("timeout", host.rule(rules.CONNECT_MS))
    most = host.rule(rules.CONNECT_MOST)
    if number / 1000 > most:
        origins = recast(origins, "adjusted", f"a server never gets more than {most}s to start")
    return timing.timer("mcp.connect", Binding.CONNECT, min(number / 1000, most), origins)


def _output(host: Layered, *, keeps_head: bool) -> OutputRules:
    """A command keeps its tail. A tool keeps whole lines of its head, and its error all."""
    cuts = []
    for keys, rule, unit in (
        (entries.MAX_BYTES, rules.BYTES, "bytes"),
        (entries.MAX_LINES, rules.LINES, "lines"),
    ):
        number, origins = host.read(keys, entries.number).otherwise(".".join(keys), host.rule(rule))
        size, raises = int(number), f"{'.'.join(keys)} raises the limit."
        limit = Limit(f"output.{unit}", size, unit, origins)
        if keeps_head:
            effect = (
                "The model sees a file's path and the first whole lines: of one long line, such "
                f"as compact JSON, nothing. {raises}"
            )
            cuts.append(
                Cut(limit, "saved", head=size, only="valid", whole_lines=True, effect=effect)
            )
        else:
            effect = f"The model sees a file's path and the tail. {raises}"
            cuts.append(Cut(limit, "saved", tail=size, effect=effect))
    return OutputRules(tuple(cuts), between_blocks="\n\n")
