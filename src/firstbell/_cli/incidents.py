"""How `why` shows incidents and their summary."""

import os
from collections import Counter
from collections.abc import Callable
from typing import Any

from .._config import Config
from .._diagnose.incident import Incident
from .._diagnose.report import BAR, shortener
from .._layers.claude_code import bash, rules
from .._model import durations
from .._model.errors import place
from .._model.text import Line, wrapped

_BAR_COLUMNS = 30


def listed(config: Config, incidents: list[Incident]) -> list[Line]:
    """A log repeats itself, so equal incidents are told once."""
    shorten = shortener(config)
    return [line for each, n in Counter(incidents).items() for line in _incident(each, n, shorten)]


def _incident(incident: Incident, count: int, shorten: Callable[[str], str]) -> list[Line]:
    what = ": ".join(filter(None, (incident.tool, incident.call)))
    title = (incident.causes[0], what and f"in {what}", f"{count} times" * (count > 1))
    lines = wrapped("  ".join(filter(None, title)), style="bell")
    if incident.path:
        where = place(os.path.basename(incident.path), incident.line)
        lines += wrapped(f"{incident.at}, {where}", "  ", "faint")
    lines += wrapped(shorten(incident.message), "  ") + wrapped(
        shorten(incident.suggestion), "  -> "
    )
    return [*lines, Line()]


def summarised(config: Config, summary: dict[str, Any]) -> list[Line]:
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
    marks: dict[str, list[tuple[float, str]]] = {
        "Bash": [(bash.usual_timeout(config._setup.settings), "bash.timeout")],
        "MCP": [
            (rules.FIRST_BYTE.ours, "mcp.first_byte's default"),
            (rules.IDLE_REMOTE.ours or 0, "remote mcp.idle's default"),
        ],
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
    counts, bounds = histogram[kind.lower()], histogram["up_to_s"]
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
