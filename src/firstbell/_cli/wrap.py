import os
import re
import shutil

import click

from .. import _config
from .._config import Config
from .._model import wrapping
from .._model.calls import Tool
from .._model.errors import FirstbellError
from .._model.servers import Endpoint, expand
from . import options


@click.command("wrap", context_settings={"allow_interspersed_args": False})
@click.option(
    "--url", metavar="URL", help="A remote server, in place of a command. OAuth is not supported."
)
@click.option(
    "--header",
    "headers",
    multiple=True,
    metavar="H",
    help="'Name: value'. ${VAR} is expanded, which keeps a token out of the process list.",
)
@click.option(
    "--transport",
    type=click.Choice(["http", "sse", "ws"]),
    help=(
        "For --url. By default ws:// is ws, a path that ends in /sse is sse, and the rest is http."
    ),
)
@options.answer_within
@options.duration("--timeout", "Stop a call after this long (mcp.wall).")
@options.duration("--idle", "Stop a call after this long without progress (mcp.idle). 0s is off.")
@click.argument("words", nargs=-1, metavar="[-- SERVER...]")
@options.where("firstbell", predicts=False)
def command(
    config: Config,
    url: str | None,
    headers: tuple[str, ...],
    transport: str | None,
    answer_within: float,
    timeout: float | None,
    idle: float | None,
    words: tuple[str, ...],
) -> None:
    """Make one MCP server survive any client's limits.

    A slow call is answered early with a receipt, and runs on; task_wait gives its result. An
    oversized result is saved; task_read pages and searches it. The rest is relayed as it is.

    \b
      firstbell wrap -- npx -y some-mcp-server
      firstbell wrap --url https://example.com/mcp --header 'X-Key: ${KEY}'
    """
    if bool(words) == bool(url) or (words and (headers or transport)):
        raise click.UsageError(
            "Give either a server's command after --, or --url with its headers."
        )
    if words and not shutil.which(words[0]):
        raise FirstbellError(f"the server's command {words[0]!r} was not found on PATH")
    endpoint = (
        _remote(url, headers, transport) if url else Endpoint("stdio", words, dict(os.environ))
    )
    plan = _config.plan(config, Tool("wrapped", "", timeout=timeout, idle=idle), endpoint.transport)

    import asyncio

    from .._server.wrap import Relay

    asyncio.run(Relay(endpoint, plan, wrapping.answer_early(answer_within)).run())


def _remote(url: str, headers: tuple[str, ...], transport: str | None) -> Endpoint:
    missing: list[str] = []
    url = expand(url, os.environ, missing)
    pairs = [expand(header, os.environ, missing).partition(":") for header in headers]
    if missing:
        raise FirstbellError(f"${{{missing[0]}}} is not set in the environment")
    if not re.match(r"(https?|wss?)://", url):
        raise FirstbellError("--url starts with http://, https://, ws:// or wss://")
    # The header is not repeated in the error, as it may hold a token.
    if not all(
        colon
        and re.fullmatch(r"[\w-]+", name.strip(), re.ASCII)
        and value.strip().isascii()
        and value.strip().isprintable()
        for name, colon, value in pairs
    ):
        raise FirstbellError("a --header is 'Name: value', on one line, in ASCII")
    guessed = "ws" if url.startswith("ws") else "sse" if re.search(r"/sse/?(\?|$)", url) else "http"
    return Endpoint(
        transport or guessed,
        url=url,
        headers={name.strip(): value.strip() for name, _, value in pairs},
    )
