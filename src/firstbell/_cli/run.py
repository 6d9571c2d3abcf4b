import os
import shlex
import sys

import click

from .._config import Config
from .._model.calls import Bash, Tool
from .._model.text import bare_url
from .._model.timers import Action
from .._runtime.detached import detach
from .._runtime.detached.order import Order
from . import options, outcome, servers


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option("--server", metavar="NAME", help="The MCP server to call, in place of a command.")
@click.option(
    "--tool",
    metavar="NAME",
    help="The tool to call: on --server, on --url, or on the server after --.",
)
@click.option("--arguments", metavar="JSON", help="The tool's arguments, as an object.")
@servers.remote_options
@click.option(
    "--trust",
    multiple=True,
    metavar="NAME",
    help="Allow a server that the project's files define. Repeatable.",
)
@options.duration("--timeout", "The call's own timeout, such as 90s or 5m.")
@options.duration("--idle", "Stop after this long with no output or progress.")
@click.option("--background", is_flag=True, help="Start in the background.")
@click.option(
    "--on-timeout",
    type=click.Choice(["stop", "background"]),
    help="What a command's timeout does, whatever the command.",
)
@click.option("--stdin", "passes_stdin", is_flag=True, help="Pass this input on to the command.")
@click.option(
    "--tty", is_flag=True, help="Give the command a terminal. `tasks write` types into it."
)
@options.as_json
@click.argument("words", nargs=-1, metavar="[-- COMMAND...]")
@options.where("firstbell", predicts=False)
def command(
    config: Config,
    server: str | None,
    tool: str | None,
    arguments: str | None,
    url: str | None,
    headers: tuple[str, ...],
    transport: str | None,
    trust: tuple[str, ...],
    timeout: float | None,
    idle: float | None,
    background: bool,
    on_timeout: Action | None,
    passes_stdin: bool,
    tty: bool,
    as_json: bool,
    words: tuple[str, ...],
) -> None:
    """Run one call under the stack of timers.

    One argument after -- is a shell line; several are an argument list. The exit status is the
    command's own, 124 if a timer or cap stopped it, 75 if it moved to the background (see
    `firstbell tasks`), and 125 if firstbell could not run it.

    \b
      firstbell run --timeout 5m -- pytest -q
      firstbell run --server docs --tool search --arguments '{"q": "timer"}'
      firstbell run --host codex --tool search -- npx -y some-mcp-server
    """
    call: Bash | Tool
    given = {}
    if words and not (server or tool or arguments or url):
        line = words[0] if len(words) == 1 else shlex.join(words)
        call = Bash(
            line, timeout=timeout, idle=idle, background=background, on_timeout=on_timeout, tty=tty
        )
    elif tool and bool(server) != bool(words or url):
        if on_timeout:
            raise click.UsageError(
                "--on-timeout is for commands: a tool's --timeout always stops it."
            )
        if passes_stdin or tty:
            raise click.UsageError("--stdin and --tty are for commands: a tool takes --arguments.")
        if not server:
            server = _name_of(words, url)
            given[server] = servers.endpoint(words, url, headers, transport)
        parsed = servers.tool_arguments(arguments)
        call = Tool(server, tool, parsed, timeout=timeout, idle=idle, background=background)
    else:
        raise click.UsageError(
            "Give a command after --; or --tool with --server, --url or a server's command "
            "after --."
        )
    order = Order(config, call, trust, given, passes_stdin)
    if sys.stderr.isatty():
        from .live import Display

        with Display() as display:
            result = detach.run(order, display.draw)
    else:
        result = detach.run(order, None)
    if isinstance(call, Bash) and not passes_stdin and _input_is_waiting():
        result["warnings"].append(
            "The command got none of the input piped here. --stdin passes it on."
        )
    outcome.report(result, as_json)
    sys.exit(outcome.status(result, ours=isinstance(call, Bash)))


def _input_is_waiting() -> bool:
    """Programs often leave an empty pipe there, which is no reason to warn."""
    import fcntl
    import termios

    try:
        return not os.isatty(0) and any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    except OSError:
        return False


def _name_of(words: tuple[str, ...], url: str | None) -> str:
    """What a message calls a server that has no name: its program, or its URL's host."""
    if words:
        return os.path.basename(words[0])
    return bare_url(url or "").partition("//")[2].partition("/")[0] or "server"
