"""How `compare` shows its answer: the count, one row a host, then the remedies."""

from .._diagnose import report
from .._diagnose.compare import Row
from .._diagnose.report import Style
from .._model.durations import show
from .._model.observed import Observed
from .._model.text import Line, counted, one_line, wrapped

_OUTPUT = {"inline": "whole", "saved": "in a file", "cut": "part lost"}
_INDENT = " " * 10


def lines(rows: list[Row], observed: Observed | None, transport: str) -> list[Line]:
    said = [*_verdict(rows), *_recorded(observed), Line(), *_table(rows)]
    notes = []
    if any(row.evidence != "measured" for row in rows):
        notes.append("* was read about, not run.")
    if transport and not observed:
        notes.append(f"The server is taken to be on {transport}; --transport changes that.")
    said += wrapped(" ".join(notes), style="faint")
    for row in rows:
        said += _remedies(row)
    return said


def _verdict(rows: list[Row]) -> list[Line]:
    stopped, lossy = sum(row.is_stopped for row in rows), sum(row.loses_output for row in rows)
    hosts = counted(len(rows), "host")
    if len(rows) == 1:
        fate = "is stopped" if stopped else "loses part of its output" if lossy else "survives"
        style = "error" if stopped or lossy else "good"
        return wrapped(f"The call {fate} on that host, at its defaults.", style=style)
    if not (stopped or lossy):
        return wrapped(f"The call survives on all {hosts}, at their defaults.", style="good")
    parts = []
    if stopped:
        parts.append(f"is stopped on {stopped}")
    if lossy:
        parts.append(f"loses part of its output on {lossy}")
    return wrapped(f"The call {' and '.join(parts)} of {hosts}, at their defaults.", style="error")


def _recorded(observed: Observed | None) -> list[Line]:
    if observed is None:
        return []
    facts = observed.as_json()
    connect, takes, silence = (
        show(round(facts[key], 2)) for key in ("connect_s", "takes_s", "longest_silence_s")
    )
    said = wrapped(
        f"It connected in {connect} and took {takes}, with {counted(observed.progress, 'report')} "
        f"of progress and a longest silence of {silence}. It gave {facts['chars']:,} characters. "
        "The times in the table include connecting."
    )
    if observed.error:
        said += wrapped(
            "The result was an error, so this may not be the call you meant: "
            + one_line(" ".join(observed.texts), 300),
            style="warning",
        )
    return said


def _table(rows: list[Row]) -> list[Line]:
    def line(host: str, survives: str, bell: str, output: str) -> str:
        return f"{host:21} {survives:9} {bell:35} {output}".rstrip()

    table = [Line(line("HOST", "SURVIVES", "WHAT RINGS", "OUTPUT"), "faint")]
    for row in rows:
        call = row.prediction
        host = call.host if row.evidence == "measured" else f"{call.host} *"
        output = _OUTPUT[call.output.form] if call.output and not row.is_stopped else "-"
        colour = "error" if row.is_stopped else "warning" if row.loses_output else ""
        table.append(
            Line(
                line(
                    host, "no" if row.is_stopped else "yes", report.bells(call.rings[-1:]), output
                ),
                colour,
            )
        )
    return table


def _remedies(row: Row) -> list[Line]:
    call, style = row.prediction, Style()
    for_user = report.changes(call.changes if row.is_stopped else (), style, _INDENT)
    for_user += [line for warning in call.warnings for line in wrapped(warning, _INDENT)]
    if call.output and call.output.form != "inline" and not row.is_stopped:
        for_user += wrapped(call._detail.seen, _INDENT)
    for_author = wrapped(" ".join(row.for_author), "  Author  ")
    if for_user:
        for_user[0] = Line(f"  User    {for_user[0].text.lstrip()}")
    return (
        [Line(), Line(call.host, "title"), *for_user, *for_author] if for_user or for_author else []
    )
