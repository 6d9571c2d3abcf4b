import math
import os
import sys
from typing import Any

import click

from .. import _config
from .._config import Config
from .._diagnose import compare
from .._diagnose.described import Ending
from .._hosts import registry
from .._hosts.host import Mode
from .._model import durations
from .._model.calls import Bash, Tool
from .._model.errors import FirstbellError
from .._model.observed import Observed
from .._model.servers import Endpoint, expand
from .._model.text import counted
from .._model.timeline import Behaviour
from .._report import comparison
from .._report.comparison import Comparison
from . import described, options, out, servers
from .meter import Meter

_USUAL_URL = "http://localhost/mcp"  # for a layer, where the call names none


@click.command("compare", context_settings={"allow_interspersed_args": False})
@click.option("--tool", metavar="NAME", help="Really call this tool, once, and judge what it did.")
@click.option("--arguments", metavar="JSON", help="The tool's arguments, as an object.")
@click.option(
    "--server", metavar="NAME", help="A configured server, in place of --url or a command."
)
@click.option(
    "--trust", multiple=True, metavar="NAME", help="Allow a server of the project's files."
)
@servers.remote_options
@options.duration("--timeout", "Give up on the real call after this long; or what --bash asks for.")
@click.option("--bash", metavar="COMMAND", help="The described call is this shell command.")
@described.call_options
@click.option(
    "--host",
    "hosts",
    multiple=True,
    metavar="NAME[@VERSION]|FILE",
    help="Compare only these. Repeatable.",
)
@options.via
@options.output_format
@options.as_json
@options.mode
@options.project
@options.managed_dir
@click.argument("words", nargs=-1, metavar="[-- SERVER...]")
def command(
    tool: str | None,
    arguments: str | None,
    bash: str | None,
    timeout: float | None,
    behaviour: Behaviour,
    ending: Ending,
    hosts: tuple[str, ...],
    mode: Mode,
    via: tuple[str, ...],
    style: str,
    as_json: bool,
    **where: Any,
) -> None:
    """Say on which hosts a call survives, each at its defaults.

    Describe the call, or have it made once with --tool. Only then is anything executed or
    contacted. With --via, the call is replayed as if it came through those layers. The exit status
    is 1 if the real call fails or is cut, or a host or layer stops it or loses some of its output.

    \b
      firstbell compare --takes 4m --progress-every 10s
      firstbell compare --tool export --arguments '{"year": 2026}' -- npx -y my-server
      firstbell compare --tool export --url http://127.0.0.1:8000/mcp --via nginx.conf
    """
    configs = compare.at_defaults(hosts, mode, for_commands=bash is not None)
    server, layers = _Server(hosts, mode, **where), _config.layers(via)
    if bash is not None and (via or server.name):
        raise click.UsageError("--via and --server are for a tool's call, not for --bash.")
    if tool:
        if bash is not None or (behaviour, ending._replace(error=False)) != (Behaviour(), Ending()):
            raise click.UsageError(
                "With --tool the call is measured, so it cannot be described too."
            )
        endpoint = server.endpoint()
        call = Tool(
            server.name or "server", tool, servers.tool_arguments(arguments), timeout=timeout
        )
        observed = _observe(endpoint, call, server.project)
        is_local = observed.transport == "stdio"
        if layers and is_local:
            out.error(
                "the server is on stdio. For --via, its call is taken to be served over HTTP."
            )
        way = compare.Way(
            "http" if layers and is_local else observed.transport,
            layers,
            endpoint.url or _USUAL_URL,
        )
        answer = Comparison(
            compare.of_real_call(configs, way, observed), way.transport, observed, ending.error
        )
    elif server.words or arguments:
        raise click.UsageError("A server is called only with --tool NAME.")
    else:
        if behaviour.takes == math.inf and (ending != Ending() or behaviour.connect_takes):
            behaviour = behaviour._replace(takes=behaviour.first_byte)  # its length is not asked
        is_remote = bool(layers or behaviour.first_byte or behaviour.keepalive_every != math.inf)
        transport, url = server.as_described("http" if is_remote else "stdio")
        way = compare.Way(transport, layers, url or _USUAL_URL)
        what = Tool(compare.SERVER, "") if bash is None else Bash(bash, timeout=timeout)
        rows = compare.compare(configs, what, way, behaviour, ending)
        answer = Comparison(rows, transport if bash is None else "")
    if as_json:
        out.json(comparison.as_json(answer))
    elif style == "github":
        out.text("\n".join(comparison.annotations(answer)))
    else:
        out.lines(comparison.lines(answer))
    sys.exit(0 if answer.passes else 1)


class _Server:
    """The server that the options name, in any of three ways."""

    def __init__(self, hosts: tuple[str, ...], mode: Mode, **given: Any) -> None:
        self.name: str | None = given["server"]
        self.words: tuple[str, ...] = given["words"]
        self.project: str = given["project"]
        self._hosts, self._mode, self._given = hosts, mode, given
        if self.name and (self.words or given["url"] or given["headers"]):
            raise click.UsageError("Give --server, --url or a server's command: only one.")

    def endpoint(self) -> Endpoint:
        given = self._given
        if not self.name:
            return servers.endpoint(self.words, given["url"], given["headers"], given["transport"])
        from .._runtime.mcp.servers import trusted_endpoint

        return trusted_endpoint(self._owner(self.name), self.name, os.environ, given["trust"])

    def as_described(self, usual: str) -> tuple[str, str]:
        """Its transport and its URL."""
        transport, url = self._given["transport"], self._given["url"] or ""
        if self.name:
            entry = self._owner(self.name)._host.server(self.name)
            return transport or entry.transport, expand(entry.url, os.environ, [])
        return transport or (servers.transport_of(url) if url else usual), url

    def _owner(self, name: str) -> Config:
        """The first host that has the server. Those that are compared come first."""
        managed = self._given["managed_dir"]
        config = _config.read(self.project, None, self._mode, None, (), managed)
        owners = [_config.for_host(config, registry.parse(host)[0]) for host in self._hosts]
        owners += _config.hosts_in_use(config)
        for owner in owners:
            if name in owner._host.servers():
                return owner
        known = ", ".join(sorted({name for owner in owners for name in owner._host.servers()}))
        raise FirstbellError(
            f"no host here has a server {name[:60]!r} (they have: {known or 'none'})"
        )


def _observe(endpoint: Endpoint, call: Tool, folder: str) -> Observed:
    import asyncio

    from .._runtime.mcp.observe import observe

    def report(elapsed: float, progress: int) -> None:
        so_far = f"{durations.show(int(elapsed))}, {counted(progress, 'report')} of progress"
        meter.show(f"Calling the tool: {so_far}")

    with Meter() as meter:
        return asyncio.run(observe(endpoint, call, os.path.abspath(folder), report))
