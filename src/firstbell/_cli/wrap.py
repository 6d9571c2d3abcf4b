import re

import click

from .. import _config
from .._config import Config
from .._model import wrapping
from .._model.calls import Tool
from . import options, servers


@click.command("wrap", context_settings={"allow_interspersed_args": False})
@servers.remote_options
@options.answer_within
@options.duration("--timeout", "Stop a call after this long (mcp.wall).")
@options.duration("--idle", "Stop a call after this long without progress (mcp.idle). 0s is off.")
@click.option("--prefix", default="", metavar="P", help="Put this before the task tools' names.")
@click.option(
    "--leave", multiple=True, metavar="TOOL", help="Relay this tool untouched. Repeatable."
)
@click.argument("words", nargs=-1, metavar="[-- SERVER...]")
@options.where("firstbell", if_broken="defaults", predicts=False)
def command(
    config: Config,
    url: str | None,
    headers: tuple[str, ...],
    transport: str | None,
    answer_within: float,
    timeout: float | None,
    idle: float | None,
    prefix: str,
    leave: tuple[str, ...],
    words: tuple[str, ...],
) -> None:
    """Make one MCP server survive any client's limits.

    A slow call is answered early with a receipt, and runs on; task_wait gives its result. An
    oversized result is saved; task_read pages and searches it. The rest is relayed as it is.

    \b
      firstbell wrap -- npx -y some-mcp-server
      firstbell wrap --url https://example.com/mcp --header 'X-Key: ${KEY}'
    """
    if not re.fullmatch(r"[\w.-]{0,50}", prefix, re.ASCII):
        raise click.UsageError(
            "--prefix is up to 50 letters, digits, dots, dashes and underscores."
        )
    endpoint = servers.endpoint(words, url, headers, transport)
    plan = _config.plan(config, Tool("wrapped", "", timeout=timeout, idle=idle), wrapping.TRANSPORT)

    import asyncio

    from .._server.wrap import Relay

    asyncio.run(Relay(endpoint, plan, wrapping.answer_early(answer_within), prefix, leave).run())
