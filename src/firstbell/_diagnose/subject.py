"""A call as `explain` and `check` see it: the host's hop, then the route behind it."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from .._config import Config, stack
from .._files.jsondoc import items
from .._layers.claude_code import bash, mcp, names, remedy, rules
from .._layers.claude_code.servers import Server, expand
from .._model import durations
from .._model.calls import Bash, Tool
from .._model.errors import FirstbellError, place
from .._model.findings import Change
from .._model.output import BashLimits, McpLimits
from .._model.path import Flipped, Hop, Route, through
from .._model.text import bare_url, one_line
from .._model.timers import Timer

_URL = re.compile(r"(?:--[\w-]+=)?((?:https?|wss?)://\S+)")


class Subject(NamedTuple):
    title: str
    route: Route
    call: Bash | Tool | None = None
    timers: tuple[Timer, ...] = ()  # the host's own
    limits: BashLimits | McpLimits | None = None
    remedy: Callable[[str, int], list[Change]] | None = None
    background: bool = False
    over_http: bool = True
    unavailable: str = ""
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def hops(self, flipped: Flipped) -> list[Hop]:
        return [*([Hop(self.timers)] if self.call else []), *self.route(flipped)]


def of(config: Config, call: Bash | Tool | str) -> Subject:
    if isinstance(call, Bash):
        return _command(config, call)
    if isinstance(call, Tool):
        return _tool(config, config._setup.server(call.server), call)
    if not isinstance(call, str) or not re.match(r"(?i)(https?|wss?)://[^/]", call):
        raise FirstbellError(
            "a URL starts with http:// or https://, such as https://example.com/mcp"
        )
    warnings = () if config._layers else ("No layer is given, so no timer applies: add --via.",)
    return Subject(bare_url(call), through(config._layers, call), warnings=warnings)


def every(config: Config) -> list[Subject]:
    """Bash, each server, and each route through the outermost layer."""
    setup = config._setup
    setup.refuse_broken("servers")
    found = [_command(config, bash.ANY_COMMAND)._replace(title="Bash")]
    found += [_tool(config, server, Tool(name, "")) for name, server in setup.servers.items()]
    return found + routes(config)


def routes(config: Config) -> list[Subject]:
    def joined(route: Route, depth: int, flipped: Flipped) -> list[Hop]:
        hops = route(flipped)
        return hops + through(config._layers[depth + 1 :], hops[-1].next_url if hops else None)(
            flipped
        )

    return [
        Subject(title, partial(joined, route, depth))
        for depth, layer in enumerate(config._layers)
        for title, route in layer.survey()
    ]


def _command(config: Config, call: Bash) -> Subject:
    setup = config._setup
    plan = bash.plan(setup, call)
    said = setup.host.assumptions("bash")
    if plan.why_stopped:
        said.append(f"At its timeout the command is stopped, not moved: {plan.why_stopped}.")
    if not call.timeout:
        most = durations.show(bash.ceiling(setup.settings)[0])
        said.append(f"A Bash call can ask for its own timeout, up to {most} ({names.BASH_MAX}).")
    return Subject(
        f"Bash: {one_line(call.command, 70)}",
        through((), None),
        call,
        stack(config, "bash", plan.timers),
        plan.limits,
        partial(remedy.for_bash, setup, call),
        plan.background,
        over_http=False,
        assumptions=tuple(said),
        warnings=plan.warnings,
    )


def _tool(config: Config, server: Server, call: Tool) -> Subject:
    setup = config._setup
    title = f"MCP server {one_line(server.name, 40)}"
    said = setup.host.assumptions("mcp")
    if server.fault:
        where = f" ({place(server.path, server.fault.line)})" if server.path else ""
        why = f"The server is not loaded: {server.fault.message}{where}."
        return Subject(title, through((), None), call, unavailable=why, assumptions=tuple(said))
    plan = mcp.plan(setup, server, call)
    if setup.host.rule(rules.BACKGROUND_NEEDS_TERMINAL) and any(
        t.action == "background" for t in plan.timers
    ):
        said.append("mcp.background does not ring in a subagent, or while the user is being asked.")
    if any(timer.name == "mcp.socket" for timer in plan.timers):
        said.append("mcp.socket is modelled as 300s; it was seen to ring from 248s to 400s.")
    url, doubts = _url(config, server)
    return Subject(
        f"{title} ({server.transport})",
        through(config._layers, url),
        call,
        stack(config, "mcp", plan.timers),
        plan.limits,
        partial(remedy.for_tool, setup, server, call),
        plan.background,
        over_http=server.transport in ("http", "sse"),
        assumptions=tuple(said),
        warnings=tuple(doubts),
    )


def _url(config: Config, server: Server) -> tuple[str | None, list[str]]:
    """Where the layers are asked about a server, and any doubt about that."""
    if not config._layers:
        return None, []
    name, url, doubts = one_line(server.name, 40), server.entry.get("url"), []
    if server.transport == "stdio":
        # A bridge such as mcp-remote has its URL among its arguments.
        words = map(str, items(server.entry.get("args")))
        url = next((found[1] for word in words if (found := _URL.fullmatch(word))), None)
        if url is None:
            return None, [f"{name} is on stdio, so no proxy is taken to be on its path."]
        doubts.append(
            f"{name} is taken to relay to the URL in its arguments, with no timer of its own."
        )
    missing: list[str] = []
    url = expand(str(url), config._setup.environ, missing)
    doubts += [
        f"${{{each}}} in {name}'s URL is not set here, so the route is a guess." for each in missing
    ]
    return url, doubts
