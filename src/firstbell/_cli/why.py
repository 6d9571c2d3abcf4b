import os
import re
import sys
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any

import click

from .._config import Config
from .._diagnose import why
from .._diagnose.history import History
from .._diagnose.incident import Incident
from .._diagnose.report import BAR, shortener
from .._files import disk
from .._layers.claude_code import bash
from .._model import durations
from .._model.calls import Bash
from .._model.errors import FirstbellError, place
from .._model.text import Line, wrapped
from . import options, out

_LONG_SCAN_BYTES = 50 << 20
_BAR_COLUMNS = 30


@click.command("why")
@options.where("claude-code")
@options.duration("--after", "How long the call lasted. It tells causes with one wording apart.")
@click.option("--all", "everywhere", is_flag=True, help="Read every project's transcripts.")
@click.option("--since", metavar="D|DATE", help="Only calls since then: 7d, 12h or 2026-12-01.")
@options.as_json
@click.argument("words", nargs=-1, metavar="[MESSAGE|FILE|FOLDER]")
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
    given = " ".join(words)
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

    shorten = shortener(config)
    assumptions = config._setup.host.assumptions()[:1]
    if text or given == "-":
        incidents, note = why.from_text(config, text or "", after)
        answer: dict[str, Any] = {"note": note or None, "assumptions": assumptions}
        ending = wrapped(note) if note else wrapped(" ".join(assumptions), style="faint")
    else:
        start = _start(since)
        history = _scan(
            config, why.transcript_files(config, path, start, everywhere=everywhere), start
        )
        incidents, answer = history.incidents, {"summary": history.summary()}
        ending = _summary(config, answer["summary"])
    if as_json:
        out.json({"incidents": [vars(incident) for incident in incidents], **answer})
    else:
        out.lines([*(line for each in incidents for line in _incident(each, shorten)), *ending])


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


def _incident(incident: Incident, shorten: Callable[[str], str]) -> list[Line]:
    what = ": ".join(filter(None, (incident.tool, incident.call)))
    lines = wrapped(
        "  ".join(filter(None, (incident.causes[0], what and f"in {what}"))), style="bell"
    )
    if incident.path:
        where = place(os.path.basename(incident.path), incident.line)
        lines += wrapped(f"{incident.at}, {where}", "  ", "faint")
    lines += wrapped(shorten(incident.message), "  ") + wrapped(incident.suggestion, "  -> ")
    return [*lines, Line()]


def _summary(config: Config, summary: dict[str, Any]) -> list[Line]:
    if not summary["files"]:
        return wrapped("No transcript was found. Give a message, a file or a folder, or try --all.")
    lines = wrapped(
        f"Incidents: {sum(summary['by_cause'].values())}. Calls: {summary['calls']}. "
        f"Files: {summary['files']}. Time lost in stopped calls: "
        f"{durations.show(summary['time_lost_s'])}. Torn or unknown rows skipped: "
        f"{summary['skipped_rows']}.",
        style="title",
    )
    lines += [Line(f"  {count:5}  {cause}") for cause, count in summary["by_cause"].items()]
    if summary["repeats"]:
        lines += [Line(), Line("Cut more than once", "title")]
        lines += [Line(f"  {each['count']:5}  {each['call'][:70]}") for each in summary["repeats"]]
    limit = bash.plan(config._setup, Bash("make")).timers[0].seconds
    marks: dict[str, list[tuple[float, str]]] = {
        "Bash": [(limit, "bash.timeout")],
        "MCP": [(60, "mcp.first_byte's default"), (300, "remote mcp.idle's default")],
    }
    for kind, limits in marks.items():
        lines += _histogram(kind, summary["histogram"], limits)
    if summary["changes"]:
        lines += [Line(), Line("To let them finish", "title")]
    for change in summary["changes"]:
        lines += wrapped(shortener(config)(change["advice"]), "  ")
        lines += [Line(f"    {change['snippet']}", "good")] if change["snippet"] else []
    return lines


def _histogram(kind: str, histogram: dict[str, list[Any]], limits: list[Any]) -> list[Line]:
    counts, bounds = histogram[kind], histogram["up_to_s"]
    if not any(counts):
        return []
    lines = [Line(), Line(f"Time to an answer, {kind} (waits for permission included)", "title")]
    last = max(index for index, count in enumerate(counts) if count)
    for index, (bound, count) in enumerate(zip(bounds, counts, strict=True)):
        bar = BAR * -(-count * _BAR_COLUMNS // max(counts))
        label = f"to {durations.show(bound)}" if bound else "longer"
        lines += [Line(f"  {label:>8} {count:7}  {bar}".rstrip())] if index <= last else []
        for seconds, name in limits:
            if (bounds[index - 1] if index else 0) < seconds <= (bound or durations.LONGEST):
                lines.append(Line(f"  {'-' * 16}  {name}, {durations.show(seconds)}", "bell"))
    return lines
