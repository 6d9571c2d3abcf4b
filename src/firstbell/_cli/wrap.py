import os
import re

import click

from .. import _config
from .._config import Config
from .._model import wrapping
from .._model.calls import Tool
from .._model.durations import show
from .._runtime import require_posix
from . import options, servers


@click.command("wrap", context_settings={"allow_interspersed_args": False})
@click.option(
    "--install", metavar="NAME", help="Put this configured server behind wrap, in its file."
)
@click.option("--uninstall", metavar="NAME", help="Undo that.")
@click.option("--diff", is_flag=True, help="Print what either would change, and write nothing.")
@servers.remote_options
@click.option("--url-env", metavar="VARIABLE", help="Take the URL from this variable.")
@click.option(
    "--header-env",
    "header_variables",
    multiple=True,
    metavar="NAME=VARIABLE",
    help="Send this header with the variable's value, if it has one. Repeatable.",
)
@click.option("--was", hidden=True, expose_value=False)  # what --uninstall needs to know
@options.answer_within
@options.duration("--timeout", "Stop a call after this long (mcp.wall).")
@options.duration("--idle", "Stop a call after this long without progress (mcp.idle). 0s is off.")
@click.option(
    "--max-tokens",
    type=click.IntRange(1),
    metavar="N",
    help="Save a result that is larger than this, at 4 bytes a token (mcp.tokens).",
)
@click.option("--prefix", default="", metavar="P", help="Put this before the task tools' names.")
@click.option(
    "--leave", multiple=True, metavar="TOOL", help="Relay this tool untouched. Repeatable."
)
@click.option(
    "--detach",
    is_flag=True,
    help="Let a call that got a task id outlive the client, for a later wrap of the same server.",
)
@options.as_json
@click.argument("words", nargs=-1, metavar="[-- SERVER...]")
@options.where("firstbell", if_broken="defaults", predicts=False, edits=("install", "uninstall"))
def command(
    config: Config,
    install: str | None,
    uninstall: str | None,
    diff: bool,
    url: str | None,
    url_env: str | None,
    header_variables: tuple[str, ...],
    headers: tuple[str, ...],
    transport: str | None,
    answer_within: float,
    timeout: float | None,
    idle: float | None,
    max_tokens: int | None,
    prefix: str,
    leave: tuple[str, ...],
    detach: bool,
    as_json: bool,
    words: tuple[str, ...],
) -> None:
    """Let a slow or wordy MCP server outlast a client's limits.

    A slow call is answered early with a receipt, and runs on; task_wait gives its result. An
    oversized result is saved; task_read pages and searches it. The rest is relayed as it is.

    \b
      firstbell wrap --install reports
      firstbell wrap -- npx -y some-mcp-server
      firstbell wrap --url https://example.com/mcp --header 'X-Key: ${KEY}'
    """
    if not re.fullmatch(r"[\w.-]{0,50}", prefix, re.ASCII):
        raise click.UsageError(
            "--prefix is up to 50 letters, digits, dots, dashes and underscores."
        )
    if name := install or uninstall:
        if (install and uninstall) or words or url or headers or prefix:
            raise click.UsageError(
                "--install and --uninstall take a configured server's name alone."
            )
        from . import install as installing

        limits = {"--timeout": timeout, "--idle": idle}
        more = [
            word
            for flag, limit in limits.items()
            if limit is not None
            for word in (flag, show(limit))
        ]
        more += [word for tool in leave for word in ("--leave", tool)]
        more += ["--max-tokens", str(max_tokens)] if max_tokens else []
        more += ["--detach"] if detach else []
        within = answer_within if options.is_given("answer_within") else None
        installing.run(config, name, within, more if install else None, diff=diff, as_json=as_json)
        return
    if diff or as_json:
        raise click.UsageError("--diff and --json go with --install or --uninstall.")
    # A reference is filled in once, so a value with ${...} in it stays as it is.
    url = f"${{{url_env}}}" if url_env else url
    for header, _, variable in (given.partition("=") for given in header_variables):
        if os.environ.get(variable):
            headers += (f"{header}: ${{{variable}}}",)
    endpoint = servers.endpoint(words, url, headers, transport)
    plan = _config.plan(config, Tool("wrapped", "", timeout=timeout, idle=idle), wrapping.TRANSPORT)
    plan = wrapping.with_most_tokens(plan, max_tokens)

    stand_in = None
    if detach:
        require_posix("--detach needs")
        from .._server import parting

        stand_in = parting.part()

    import asyncio

    from .._server.wrap import Relay

    early = wrapping.answer_early(answer_within)
    asyncio.run(Relay(endpoint, plan, early, prefix, leave, stand_in).run())
