"""Sees through `firstbell wrap` in a server's entry.

The wrapper is one more hop. Towards the server it has timers of its own. Towards the host it turns
a slow call into a quick one, since it answers with a receipt and then each wait in good time.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .. import _config
from .._config import Config
from .._model import durations, wrapping
from .._model.calls import Tool
from .._model.edits import Remedy, by_hand
from .._model.errors import FirstbellError, place
from .._model.output import OutputRules
from .._model.path import Hop, Stream
from .._model.plan import Plan
from .._model.servers import Server
from .._model.timers import THE_CALL, Origin, Timer

_PROGRAM = re.compile(r"(?i)firstbell(\.exe|\.cmd|@\S*)?")
_FLAGS = {"mcp.wall": "--timeout", "mcp.idle": "--idle"}
_OWNER = "firstbell wrap"
_REMOTE_START = 0.5  # seconds until it lists the tools, with a login: see `benchmarks/run remote`


class Wrapper(NamedTuple):
    hop: Hop
    output: OutputRules
    starts_in: float = 0  # seconds


class Invocation(NamedTuple):
    options: list[tuple[str, str]]
    server: list[str]  # its command, unless it is remote


def wrapper_of(config: Config, server: Server, call: Tool) -> Wrapper | None:
    if (given := invocation(server.words)) is None:
        return None
    options = dict(given.options)
    timeout, idle, within = (
        durations.read(options.get(flag, "")) for flag in (*_FLAGS.values(), "--answer-within")
    )
    within = wrapping.ANSWER_WITHIN if within is None else within
    plan = own_plan(config, options, Tool(server.name, call.name, timeout=timeout, idle=idle))
    if re.fullmatch("[0-9]{1,15}", most := options.get("--max-tokens", "")):
        plan = wrapping.with_most_tokens(plan, int(most))
    early = wrapping.answer_early(within)
    if "--answer-within" not in options:
        early = replace(early, origins=(Origin("--answer-within", "50s", None, None, "default"),))
    timers = tuple(_as_written(timer, server) for timer in (early, *wrapping.enforced(plan)))
    entry = (
        f"the server's entry at {place(server.path, server.line)}" if server.path else "its entry"
    )

    def remedy(name: str) -> Remedy:
        if name not in _FLAGS:
            return plan.remedy(name)
        # A timeout is also the floor of the idle limit, unless that is given too.
        flag = _FLAGS[name] if "--idle" in options else "--timeout"
        where = "in place of the one" if flag in options else 'right after "wrap"'
        instruction = f"Give `firstbell wrap` a longer limit, {where} in {entry}"
        form, is_floor = f'"{flag}", "{{value}}s"', name != "mcp.wall"
        return Remedy((by_hand(instruction, form, path=server.path, is_floor=is_floor),))

    def relay(stream: Stream) -> Stream:
        takes = min(stream.behaviour.takes, within)
        return Stream(stream.behaviour._replace(takes=takes, first_byte=0))

    note = "The model is taken to call task_wait after each receipt from firstbell wrap."
    hop = Hop(timers, remedy, plan.defaults, relay=relay, notes=(note,))
    return Wrapper(hop, plan.output, 0 if given.server else _REMOTE_START)


def invocation(words: Sequence[str]) -> Invocation | None:
    """wrap's arguments, if these words run it: directly, or through uvx, pipx or `python -m`."""
    for at, word in enumerate(words[:-1]):
        program = os.path.basename(word.replace("\\", "/"))
        if _PROGRAM.fullmatch(program) and words[at + 1] == "wrap":
            break
    else:
        return None
    options, rest = [], list(words[at + 2 :])
    while rest and rest[0].startswith("--"):
        flag, equals, value = rest.pop(0).partition("=")
        if flag == "--":
            break
        takes_a_value = flag not in ("--strict-mcp-config", "--detach")
        if takes_a_value and not equals and rest:
            value = rest.pop(0)
        options.append((flag, value))
    return Invocation(options, rest)


def own_plan(config: Config, options: dict[str, str], call: Tool) -> Plan:
    try:
        own = _config.as_host(config, options.get("--host", "firstbell"))
        return own._host.plan_tool(call, wrapping.TRANSPORT)
    except FirstbellError:
        return Config()._host.plan_tool(call, wrapping.TRANSPORT)


def _as_written(timer: Timer, server: Server) -> Timer:
    """What wrap takes for the call's own arguments stands in the server's entry."""
    origins = tuple(
        replace(
            origin, setting=f"--{origin.setting.lstrip('-')}", path=server.path, line=server.line
        )
        if origin.path in (THE_CALL, wrapping.COMMAND_LINE)
        else origin
        for origin in timer.origins
    )
    return replace(timer, origins=origins, _quirks=timer._quirks._replace(owner=_OWNER))
