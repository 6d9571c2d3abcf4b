import ipaddress
import os

import click

from .._model.measured import TOKEN_VARIABLE
from . import options


@click.command("probe")
@click.option(
    "--http",
    "port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Serve streamable HTTP, not stdio. 0 picks a free port.",
)
@click.option(
    "--bind",
    metavar="ADDRESS",
    help=f"Listen there, not on 127.0.0.1. Beyond loopback, {TOKEN_VARIABLE} must be set.",
)
@options.duration("--connect-takes", "Hold the handshake this long.", "0s")
@click.option(
    "--max-result-chars",
    type=click.IntRange(1),
    metavar="N",
    help="Declare anthropic/maxResultSizeChars on the tool.",
)
@click.option("--legacy", is_flag=True, help="Speak only the protocol from before 2026.")
@options.ignored_managed_dir
def command(
    port: int | None,
    bind: str | None,
    connect_takes: float,
    max_result_chars: int | None,
    legacy: bool,
) -> None:
    """Be a slow MCP server, to find a client's real limits.

    Point a client at it and call the tool `work`, for example with {"takes": "5m"}. It reports on
    stderr, and through the tool `report`, when and how the client gave up, and whether it asked
    for progress. Behind a proxy, it is also what `measure` talks to.

    \b
      firstbell probe --http 8000
    """
    import asyncio

    from .._server import probe, probe_http

    if port is None:
        if bind:
            raise click.UsageError("--bind goes with --http PORT.")
        server = probe.Probe(connect_takes, max_result_chars, legacy, probe.ON_STDIO)
        asyncio.run(probe.on_stdio(server))
        return
    address, token = _address(bind), os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (address.is_loopback or token):
        raise click.UsageError(
            f"Anyone who can reach {address} could keep the probe busy. Set {TOKEN_VARIABLE} to a "
            "secret, here and for `firstbell measure`."
        )
    caps = probe.IN_THE_OPEN if token else probe.ON_LOOPBACK
    server = probe.Probe(connect_takes, max_result_chars, legacy, caps)
    asyncio.run(probe_http.serve(server, str(address), port, token))


def _address(bind: str | None) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address(
            "127.0.0.1" if bind in (None, "localhost") else str(bind).strip("[]")
        )
    except ValueError:
        raise click.UsageError("--bind takes an IP address, such as 0.0.0.0.") from None
