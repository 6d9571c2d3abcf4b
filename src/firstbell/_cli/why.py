import os
import re
import sys
import time
from datetime import datetime
from typing import Any

import click

from .._config import Config
from .._diagnose import why
from .._diagnose.history import History
from .._files import disk
from .._model import durations
from .._model.errors import FirstbellError
from .._model.text import wrapped
from . import options, out
from .incidents import listed, summarised

_LONG_SCAN_BYTES = 50 << 20


@click.command("why")
@options.duration("--after", "How long the call lasted. It tells causes with one wording apart.")
@click.option("--all", "everywhere", is_flag=True, help="Read every project's transcripts.")
@click.option("--since", metavar="D|DATE", help="Only calls since then: 7d, 12h or 2026-12-01.")
@options.as_json
@click.argument("words", nargs=-1, metavar="[MESSAGE|FILE|FOLDER]")
@options.where("claude-code")
def command(
    config: Config,
    after: float | None,
    everywhere: bool,
    since: str | None,
    as_json: bool,
    words: tuple[str, ...],
) -> None:
    """Say what cut a call, from its message, a log or the transcripts.

    A message can also come on stdin. With neither, this project's transcripts are read. Commands
    are shown shortened, and their output never.

    \b
      firstbell why 'The operation timed out.' --after 60s
      firstbell why --since 7d
    """
    given, start = " ".join(words), _start(since)
    path = given if os.path.exists(given) else None
    if not path and re.fullmatch(r"\S+\.(jsonl|log|txt)|[.~]{0,2}/\S*", given):
        raise FirstbellError("does not exist", path=given)
    text = None if path else given
    if given == "-" or not (given or everywhere or since or sys.stdin.isatty()):
        piped = disk.read_stream(sys.stdin.buffer, "stdin", why.MOST_TEXT_BYTES)
        if why.looks_like_rows(piped[:4096]):
            raise FirstbellError("stdin holds a transcript: give its path, so that it is streamed")
        text = disk.decode(piped).strip()
    elif path and not why.is_transcript(path):
        text = why.read_log(path) or " "

    assumptions = config._setup.host.assumptions()[:1]
    if text or given == "-":
        incidents, note = why.from_text(config, text or "", after)
        answer: dict[str, Any] = {"note": note or None, "assumptions": assumptions}
        ending = wrapped(note) if note else wrapped(" ".join(assumptions), style="faint")
    else:
        history = _scan(
            config, why.transcript_files(config, path, start, everywhere=everywhere), start
        )
        incidents, answer = history.incidents, {"summary": history.summary()}
        ending = summarised(config, answer["summary"])
    if as_json:
        out.json({"incidents": [vars(incident) for incident in incidents], **answer})
    else:
        out.lines([*listed(config, incidents), *ending])


def _start(since: str | None) -> float:
    if not since:
        return 0
    try:
        return datetime.fromisoformat(since).timestamp()
    except ValueError:
        return time.time() - durations.parse(since)


def _scan(config: Config, paths: list[str], start: float) -> History:
    size = sum(map(os.path.getsize, paths))
    quiet = size < _LONG_SCAN_BYTES or not sys.stderr.isatty()
    with click.progressbar(length=size, label="Reading", file=sys.stderr, hidden=quiet) as bar:
        history = History(config, start, bar.update)
        history.read(paths)
    return history
