import os
import re
import select
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import click

from .._config import Config
from .._diagnose.why import investigate as why
from .._files import disk
from .._model import durations
from .._model.errors import FirstbellError
from .._model.text import Line, wrapped
from .._report import evidence, history, incidents
from .._report.style import Style
from . import fixing, options, out

_WAIT_FOR_A_PIPE_S = 1.0
_LONG_SCAN_BYTES = 50 << 20


@click.command("why")
@options.duration("--after", "How long the call lasted. It tells causes with one wording apart.")
@options.duration(
    "--takes", "How long the call needs. Without it, the advised value may be a guess."
)
@fixing.options
@click.option("--all", "everywhere", is_flag=True, help="Read every project's session records.")
@click.option("--since", metavar="D|DATE", help="Only calls since then: 7d, 12h or 2026-12-01.")
@options.verbose("List each incident in the session records.")
@options.as_json
@click.argument("words", nargs=-1, metavar="[MESSAGE|FILE|FOLDER]")
@options.where("claude-code", every_host=True)
def command(
    config: Config,
    after: float | None,
    takes: float | None,
    fix: bool,
    diff: bool,
    everywhere: bool,
    since: str | None,
    verbose: bool,
    as_json: bool,
    words: tuple[str, ...],
) -> None:
    """Say what cut a call, from its message, a log or the hosts' session records.

    A message can also come on stdin; give - if it is slow to come. With only --after, the timers
    that fit that time are listed. With nothing, this project's records are read: every host's,
    unless --host names one. Commands are shown shortened, and their output never.

    \b
      firstbell why 'The operation timed out.' --after 60s
      firstbell why --since 7d
      firstbell why --fix
    """
    source = _source(" ".join(words), wants_records=bool(everywhere or since))
    start = _start(since)

    def diagnose(config: Config) -> why.FromText | why.FromRecords:
        with ExitStack() as stack:

            def progress(size: int) -> Callable[[int], None]:
                quiet = size < _LONG_SCAN_BYTES or not sys.stderr.isatty()
                bar = click.progressbar(length=size, label="Reading", file=sys.stderr, hidden=quiet)
                return stack.enter_context(bar).update

            return why.investigate(
                config, source, after, start, takes=takes, everywhere=everywhere, progress=progress
            )

    outcome = fixing.run(config, diagnose, _advised, fix=fix, diff=diff)
    answer, style = outcome.answer, Style.of(config, verbose=verbose)
    found = incidents.of(answer)
    as_data: dict[str, object] = {"incidents": list(map(incidents.as_json, found))}
    if isinstance(answer, why.FromRecords):
        as_data["summary"] = summary = incidents.summary(answer, found)
        for problem in answer.unread:
            out.error(f"{problem}; it is left out")
        lines = history.summarised(summary, answer, style)
        lines += [Line(), *history.listed(found, style)] if verbose else []
    else:
        note, assumptions = evidence.note(answer), incidents.assumptions(answer)
        as_data |= {"note": note, "assumptions": assumptions}
        assumed = style.paragraph(" ".join(assumptions), style="faint")
        lines = history.listed(found, style)
        lines = lines + assumed if assumed else lines[:-1]
        lines = wrapped(note or "") + ([Line()] if note and lines else []) + lines
        if outcome.fixes and all(account.already_fixed for account in answer.accounts):
            lines = wrapped("With that change, the settings no longer cut this call.")
    outcome.show(as_data if as_json else None, lambda: lines)


def _advised(answer: why.FromText | why.FromRecords) -> fixing.Advised:
    if isinstance(answer, why.FromRecords):
        return [(cuts[0].config, cuts[0].account.steps) for cuts in answer.groups]
    return [(account.config, account.steps) for account in answer.accounts if account.config]


def _source(given: str, *, wants_records: bool) -> why.Source:
    """A path, a message, or None for the project's records."""
    if os.path.exists(given):
        return Path(given)
    if re.fullmatch(r"\S+\.(jsonl|log|txt|db|sqlite)|[.~]{0,2}/\S*", given):
        raise FirstbellError("does not exist", path=given)
    if given != "-" and (given or wants_records or sys.stdin.isatty()):
        return given or None
    if given != "-" and not _has_input():
        return None
    piped = disk.read_stream(sys.stdin.buffer, "stdin", why.MOST_TEXT_BYTES)
    if why.writer_of("stdin", piped[:4096]):
        raise FirstbellError("stdin holds a transcript: give its path, so that it is streamed")
    text = disk.decode(piped).strip()
    return text if text or given == "-" else None


def _has_input() -> bool:
    """An agent's shell may leave a pipe open that never says anything. `-` waits for one."""
    try:
        return bool(select.select([sys.stdin], [], [], _WAIT_FOR_A_PIPE_S)[0])
    except (OSError, ValueError):  # it cannot be watched, as on Windows
        return True


def _start(since: str | None) -> float:
    if not since:
        return 0
    try:
        return datetime.fromisoformat(since).timestamp()
    except ValueError:
        return time.time() - durations.parse(since)
