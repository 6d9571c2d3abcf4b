"""The command line. Each verb's module loads only when it is used."""

import atexit
import gc
import os
import re
import signal
import sys
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from typing import Any

import click

from .._model import VERSION
from .._model.errors import FirstbellError, MachineError
from .._model.text import escape
from . import out

# By who uses them, each with its line in --help. No verb is loaded for that.
_GROUPS = {
    "If you use a coding agent": {
        "why": "Say what cut a call, and mend it.",
        "doctor": "Say why an MCP server does not start, and mend it.",
        "explain": "Say what will happen to a call.",
        "check": "Find settings that do nothing.",
        "plugin": "Have your agent name each cut as it happens.",
        "wrap": "Let a slow MCP server outlast any client's timeout.",
        "login": "Sign in to a remote server, for wrap and run.",
        "logout": "Forget that sign-in.",
    },
    "If you write MCP servers": {
        "compare": "Say on which clients a call survives.",
        "measure": "Find the timeouts of proxies that you cannot read.",
        "probe": "Be a slow server, to find a client's limits.",
    },
    "If you build agents": {
        "run": "Run one call under timeouts, and lose nothing.",
        "tasks": "List, wait for or stop calls in the background.",
        "serve": "Offer a shell tool to any MCP client.",
        "hook": "Answer a host's hook event, for the plugin.",
    },
}
VERBS = tuple(verb for group in _GROUPS.values() for verb in group)
_COMMON = ("mode", "project", "settings", "mcp_config", "strict_mcp_config", "managed_dir")
_OWN_OPTIONS = ("-h", "--help", "--version")


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, verbs in _GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{verb:7}", said) for verb, said in verbs.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in VERBS:
            return None
        command: click.Command = import_module(f".{cmd_name}", __name__).command
        options_last(command)
        if not gc.isenabled():  # see `main`
            gc.freeze()
            gc.enable()
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_bare = not args and not ctx.resilient_parsing  # the shell is completing a verb
        if is_bare or (args and args[0].startswith("-") and args[0] not in _OWN_OPTIONS):
            args = ["explain", *args]
        if args[:1] == ["why"]:  # a message may begin with its error's number, which is no option
            args = [f" {arg}" if re.match(r"-[0-9]{3}", arg) else arg for arg in args]
        ctx.meta["json"] = "--json" in takewhile(lambda arg: arg != "--", args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            ctx.exit(130)
        except click.UsageError as error:
            if ctx.meta["json"]:
                out.json({"error": {"message": error.format_message(), "path": None, "line": None}})
            raise click.UsageError(escape(error.format_message()), error.ctx) from None
        except (FirstbellError, OSError) as error:
            _report(error, as_json=ctx.meta["json"])
            ours = isinstance(error, MachineError | OSError) and ctx.invoked_subcommand == "run"
            ctx.exit(125 if ours else 2)


def options_last(command: click.Command) -> None:
    """In --help, a verb's own options come before those that every verb has."""
    command.params.sort(key=lambda parameter: parameter.name in _COMMON)


def _report(error: FirstbellError | OSError, *, as_json: bool) -> None:
    with suppress(OSError):
        out.error(str(error))
    try:
        if as_json:
            where = {key: getattr(error, key, None) for key in ("path", "line")}
            out.json({"error": {"message": getattr(error, "message", str(error)), **where}})
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and change the status
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="firstbell")
def cli() -> None:
    """Find out why an agent's command or MCP call timed out, and mend it.

    With no command, firstbell shows the timeouts that apply in this project.
    """


def main() -> None:
    gc.disable()  # until the verb is loaded: that makes many objects, and no garbage
    atexit.register(gc.freeze)  # or the exit would search all those objects for garbage
    _undo_inherited_oddities()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # On Windows a pipe would get the local code page, which lacks most characters.
            encoding = "utf-8" if sys.platform == "win32" else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    cli(prog_name="firstbell", windows_expand_args=False)


def _undo_inherited_oddities() -> None:
    """A caller may leave a stream closed or non-blocking, or children's ends ignored."""
    for fd, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w" if fd else "r"))  # noqa: SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)
        elif sys.platform != "win32":
            os.set_blocking(fd, True)
    if sys.platform != "win32":
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
