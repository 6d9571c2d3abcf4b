"""A call as the diagnoses see it: the host's hop, then the route behind it."""

import re
from functools import partial
from typing import Literal, NamedTuple

from .. import _config
from .._config import Config
from .._model.calls import Bash, Tool
from .._model.errors import FirstbellError
from .._model.output import OutputRules
from .._model.path import Flipped, Hop, Route, through
from .._model.plan import ANY_COMMAND, Plan
from .._model.servers import Server, expand
from .._model.text import bare_url, one_line
from . import bridged, wrapped

_URL = re.compile(r"(?:--[\w-]+=)?((?:https?|wss?)://\S+)")
_NO_ROUTE = through((), None)


class Doubt(NamedTuple):
    """Why the route behind a call may not be the real one."""

    kind: Literal["no layer", "on stdio", "taken to relay", "unset variable"]
    server: str = ""
    variable: str = ""


class Subject(NamedTuple):
    title: str
    route: Route
    call: Bash | Tool | None = None  # None for plain HTTP, which no host makes
    plan: Plan = Plan()
    transport: str = "http"
    wrapper: wrapped.Wrapper | None = None  # `firstbell wrap`, between the host and the server
    doubts: tuple[Doubt, ...] = ()
    is_configured: bool = True
    bridge: Hop | None = None  # a program that passes its stdio on to a URL

    @property
    def output(self) -> list[OutputRules]:
        """The rules that the output meets, in turn."""
        if self.call is None:
            return []
        return [self.wrapper.output, self.plan.output] if self.wrapper else [self.plan.output]

    def hops(self, flipped: Flipped) -> list[Hop]:
        hops = []
        if self.call:
            hops.append(Hop(self.plan.timers, self.plan.remedies, self.plan.defaults))
            # Behind wrap, a call is answered before any limit that a client is known to have.
            if self.plan.unknown and not self.wrapper:
                hops[0] = hops[0]._replace(unmodelled=(self.plan.unknown,))
        if self.wrapper:
            hops.append(self.wrapper.hop)
        if self.bridge:
            hops.append(self.bridge)
        return hops + self.route(flipped)


def of(config: Config, call: Bash | Tool | str) -> Subject:
    if isinstance(call, Bash):
        title = f"Bash: {one_line(call.command, 70)}"
        return Subject(title, _NO_ROUTE, call, _config.plan(config, call), transport="")
    if isinstance(call, Tool):
        return _tool(config, config._host.server(call.server), call)
    if not isinstance(call, str) or not re.match(r"(?i)(https?|wss?)://[^/]", call):
        raise FirstbellError(
            "a URL starts with http:// or https://, such as https://example.com/mcp"
        )
    doubts = () if config._layers else (Doubt("no layer"),)
    return Subject(bare_url(call), through(config._layers, call), doubts=doubts)


def unconfigured(config: Config, call: Tool, transport: str) -> Subject:
    """A call to a server that is in no file, and so sets nothing of its own."""
    plan = _config.plan(config, call, transport)
    return Subject(
        f"An MCP server ({transport})", _NO_ROUTE, call, plan, transport, is_configured=False
    )


def again(config: Config, subject: Subject) -> Subject:
    """The same call under another configuration."""
    if isinstance(subject.call, Tool) and not subject.is_configured:
        return unconfigured(config, subject.call, subject.transport)._replace(route=subject.route)
    return of(config, subject.call) if subject.call else subject


def every(config: Config) -> list[Subject]:
    """Bash, each server, and each route through the layers."""
    host, found = config._host, []
    if host.runs_commands:
        found.append(of(config, ANY_COMMAND)._replace(title="Bash"))
    found += [_tool(config, server, Tool(name, "")) for name, server in host.servers().items()]
    if not found:
        found = [unconfigured(config, Tool("NAME", ""), each) for each in ("stdio", "http")]
    return found + routes(config)


def routes(config: Config) -> list[Subject]:
    def joined(route: Route, depth: int, flipped: Flipped) -> list[Hop]:
        hops = route(flipped)
        onward = through(config._layers[depth + 1 :], hops[-1].next_url if hops else None)
        return hops + onward(flipped)

    return [
        Subject(title, partial(joined, route, depth))
        for depth, layer in enumerate(config._layers)
        for title, route in layer.survey()
    ]


def _tool(config: Config, server: Server, call: Tool) -> Subject:
    title = f"MCP server {one_line(server.name, 40)}"
    if server.fault:
        return Subject(title, _NO_ROUTE, call, config._host.plan_unloaded(server))
    wrapper = wrapped.wrapper_of(config, server, call)
    bridge = bridged.hop_of(server) if any(map(_URL.fullmatch, server.words)) else None
    url, doubts = _url(config, server, is_known=bool(wrapper or bridge))
    return Subject(
        f"{title} ({server.transport}{', behind firstbell wrap' if wrapper else ''})",
        through(config._layers, url),
        call,
        _config.plan(config, call),
        server.transport,
        wrapper,
        tuple(doubts),
        bridge=bridge,
    )


def _url(config: Config, server: Server, *, is_known: bool) -> tuple[str | None, list[Doubt]]:
    """Where the layers are asked about a server, and any doubt about that."""
    if not config._layers:
        return None, []
    name, url, doubts = one_line(server.name, 40), server.url, []
    if server.transport == "stdio":
        # A bridge such as mcp-remote has its URL among its arguments.
        url = next((found[1] for word in server.words if (found := _URL.fullmatch(word))), "")
        if not url:
            return None, [Doubt("on stdio", name)]
        if not is_known:
            doubts.append(Doubt("taken to relay", name))
    missing: list[str] = []
    url = expand(url, config._host.environ, missing)
    doubts += [Doubt("unset variable", name, variable) for variable in missing]
    return url, doubts
