import json
import os
import sys
from contextlib import suppress
from typing import Any

import click

from .. import _config
from .._diagnose import hook
from .._files import disk
from .._hosts import registry
from .._hosts.host import Launch, Where
from .._report import hook as report
from .._runtime import notes

_MOST_BYTES = 64 << 20


@click.command("hook", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.option(
    "--host",
    metavar="NAME",
    is_flag=False,
    flag_value=registry.DEFAULT,
    default=registry.DEFAULT,
    help="Whose event it is: claude-code (the default), gemini, opencode or codex.",
)
@click.option(
    "--managed-dir",
    metavar="DIR",
    is_flag=False,
    flag_value="",
    help="Read managed settings from here, not from the system's folder.",
)
@click.option("--notes", "folder", is_flag=False, flag_value="", hidden=True)
def command(host: str, managed_dir: str | None, folder: str | None) -> None:
    """Answer one of a host's hook events from stdin. The plugins run this.

    It prints which timer or limit has just cut a call, or nothing. It always exits 0. With
    FIRSTBELL_DEBUG=1, an error's traceback goes to stderr.

    \b
      echo '{"hook_event_name": "SessionStart"}' | firstbell hook
    """
    # Any other status shows the user an error after each call, and 2 blocks their prompt.
    try:
        event = json.loads(disk.read_stream(sys.stdin.buffer, "the event", _MOST_BYTES))
        project = os.path.realpath(event.get("cwd") or ".")
        name, version = registry.parse(host)
        launch = Launch(name, version, where=Where(project, dict(os.environ), managed_dir or None))
        session = notes.Notes(folder or notes.usual_folder(), str(event.get("session_id")))
        if answer := _answer(event, launch, session):
            click.echo(json.dumps(answer))
    except Exception:
        if os.environ.get("FIRSTBELL_DEBUG"):
            import traceback

            traceback.print_exc()


def _answer(event: dict[str, Any], launch: Launch, session: notes.Notes) -> dict[str, Any] | None:
    host = registry.kind(launch.name).for_hook(event, launch)
    config, name = _config.only(host), str(event.get("hook_event_name"))
    if (plugin := host.plugin()) and plugin.hooks_file:
        with suppress(OSError):  # the filter then goes by a size of its own
            session.keep_safe_size(hook.safe_size(config))
    if name == "SessionStart":
        session.forget_old_sessions()
        is_the_same_session = event.get("source") in ("clear", "compact")
        return None if is_the_same_session else report.at_the_start(config)
    calls = []
    for happening in host.happenings(event):
        if happening.key and session.has_said(happening.key):
            continue
        rung = hook.rung(config, happening)
        if rung and (not happening.key or session.may_say(happening.key)):
            calls.append((happening, rung))
    return report.of_calls(config, name, calls)
