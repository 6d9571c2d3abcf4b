"""How `compare` shows its answer: the count, one row a host, then the remedies."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .._diagnose.compare import LOST, Row, says_more_as_text
from .._model import output, wrapping
from .._model.calls import Bash
from .._model.durations import roughly, show
from .._model.observed import Observed
from .._model.path import AS_ASSUMED
from .._model.text import Line, counted, wrapped
from .._model.timers import set_by_user
from . import changes, chart, explanation, recording, verdict
from .findings import workflow_command
from .style import Style

_WRAP_SAVES_PAST = 25_000  # estimated tokens, at its default
_CURES = {
    "first turn": "Start within {}, or the first turn has none of the tools.",
    "start": "Start within {}: leave slow work until the first call.",
    "print": "Print something at least every {}.",
    "progress": "Send progress every {} or so.",
    "headers": "Send the HTTP headers at once, and progress every {} or so.",
    "stream": "Reply with an event stream, not with JSON, and send progress every {} or so.",
    "unbuffer": (
        "Send the header X-Accel-Buffering: no, as both official SDKs do, and progress every {} "
        "or so."
    ),
    "structure": "Put all that the model needs in structuredContent, or leave that out.",
    "split": "Split the work into steps of under {}.",
    "answer early": (
        "Progress does not help there. Answer within {} with a handle to poll, as "
        "`firstbell wrap{}` does."
    ),
}
_OUTPUT = {"inline": "whole", "saved": "in a file", "cut": "part lost"}
_UNSEEN = "The model gets only structuredContent, so the text is never seen."
_FEW = 4
_INDENT = " " * 10


class Comparison(NamedTuple):
    rows: list[Row]
    transport: str  # "" for a command
    observed: Observed | None = None
    expects_error: bool = False

    @property
    def failure(self) -> str:
        if self.observed is None:
            return ""
        return recording.failure(self.observed, expects_error=self.expects_error)

    @property
    def passes(self) -> bool:
        return not (self.failure or any(row.is_stopped or row.loses_output for row in self.rows))


def lines(comparison: Comparison) -> list[Line]:
    """For a few hosts, what a user of each can change too."""
    rows, observed = _telling(comparison), comparison.observed
    is_few = len(rows) <= _FEW
    said = wrapped(comparison.failure, style="error") or _verdict(rows)
    for warning in _warnings(comparison):
        said += wrapped(warning, style="warning")
    if observed:
        said += wrapped(" ".join([recording.summary(observed), *recording.notes(observed)]))
    if not rows:
        return said
    said.append(Line())
    if observed and observed.loss:
        said.append(Line("These would stop it even sooner", "title"))
    said += _table(rows) if is_few else _grouped(rows)
    notes = []
    if any(_evidence(row) != "measured" for row in rows):
        notes.append("* was read about, not run.")
    if comparison.transport and not observed:
        notes.append(
            f"The server is taken to be on {comparison.transport}; --transport changes that."
        )
    if not is_few:
        notes.append("--host NAME gives what its user can change.")
        said += _to_change(rows) + _on_the_path(rows)
    said += wrapped(" ".join(notes), style="faint")
    for row in rows if is_few else ():
        said += _remedies(row)
    return said


def annotations(comparison: Comparison) -> Iterator[str]:
    """For GitHub's workflows: one for each thing that is wrong, at its file where it has one."""
    title = "firstbell compare"
    if comparison.failure:
        yield workflow_command("error", title, comparison.failure)
    groups: dict[tuple[str, str | None, int | None], list[Row]] = {}
    for row in _telling(comparison):
        if row.is_stopped_on_the_way:
            origin = set_by_user(row.prediction.bells[-1].timer.origins)
            place = (origin.path, origin.line) if origin else (None, None)
            groups.setdefault((_fate(row)[2], *place), []).append(row)
        elif row.is_stopped or row.loses_output:
            groups.setdefault((_fate(row)[2], None, None), []).append(row)
    for (fate, path, line), rows in groups.items():
        cures = dict.fromkeys(cure for row in rows for cure in _for_author(row))
        by = f" by {rows[0].prediction.bells[-1].timer.name}" if path else ""
        said = f"On {', '.join(map(_name, rows))}: {fate}{by}. {' '.join(cures)}"
        yield workflow_command("error", title, said.strip(), path, line)
    for warning in _warnings(comparison):
        yield workflow_command("warning", title, warning)


def as_json(comparison: Comparison) -> dict[str, Any]:
    observed = comparison.observed
    notes = [
        comparison.failure,
        *_warnings(comparison),
        *(recording.notes(observed) if observed else ()),
    ]
    return {
        "observed": observed and observed.as_json(),
        "hosts": list(map(_row_as_json, comparison.rows)),
        "notes": list(filter(None, notes)),
    }


def _telling(comparison: Comparison) -> list[Row]:
    """Of a call that was cut, the hosts that would have stopped it first."""
    return [
        row
        for row in comparison.rows
        if not (row.prediction.is_stopped and row.prediction.bells[-1].timer.name == LOST)
    ]


def _warnings(comparison: Comparison) -> Iterator[str]:
    """What belongs in the verdict, though the table has no place for it."""
    rows, observed = _telling(comparison), comparison.observed
    for timer in dict.fromkeys(
        row.prediction.bells[-1].timer for row in rows if row.is_stopped_on_the_way
    ):
        yield (
            f"On the way, {timer.name} stops it ({show(timer.seconds)}, "
            f"{verdict.who_set(timer.origins)})."
        )
    if unseen := [_name(row) for row in rows if row.text_unseen]:
        yield f"On {', '.join(unseen)}: {_UNSEEN}"
    for row in rows:
        prediction, plan = row.prediction, row.prediction.subject.plan
        if observed and plan.output.structured_wins_with and says_more_as_text(observed):
            yield f"On {_name(row)}, with {plan.output.structured_wins_with}: {_UNSEEN}"
        if plan.slow_start and prediction.misses_first_turn:
            yield (
                f"On {_name(row)}, the first turn starts without its tools: it waits only "
                f"{show(plan.slow_start.after)} for a server."
            )
    hops = [hop for row in rows for hop in row.prediction.subject.route(AS_ASSUMED)]
    yield from dict.fromkeys(said for hop in hops for said in hop.warnings)
    of_hosts = {row.prediction.subject.plan.unknown for row in rows}
    unmodelled = (said for row in rows for hop in row.prediction.hops for said in hop.unmodelled)
    yield from dict.fromkeys(said for said in unmodelled if said not in of_hosts)
    for other in rows[0].prediction.variations if rows and rows[0].is_stopped_on_the_way else ():
        if other.kind == "keep-alives":
            yield (
                f"It is taken to be silent. Both official SDKs send a keep-alive every "
                f"{show(other.every)}: --keepalive-every {show(other.every)} describes that."
            )
    if observed:
        yield from recording.warnings(observed, expects_error=comparison.expects_error)


def _on_the_path(rows: list[Row]) -> list[Line]:
    steps = []
    for row in rows:
        own = {timer.name for timer in row.prediction.subject.plan.timers}
        if row.is_stopped_on_the_way:
            steps += [
                step for step in row.prediction.steps if not step.limit.startswith(("mcp.", *own))
            ]
    found = changes.lines(changes.of(steps), Style())
    return [Line(), Line("What can be changed on the path", "title"), *found] if found else []


def _name(row: Row) -> str:
    name = row.prediction.config._host.launch.name
    return name if _evidence(row) == "measured" else f"{name}*"


def _grouped(rows: list[Row]) -> list[Line]:
    """Hosts that agree share a line. The worst come first."""
    groups: dict[tuple[int, float, str], list[str]] = {}
    for row in rows:
        groups.setdefault(_fate(row), []).append(_name(row))
    table = []
    for (rank, _, fate), names in sorted(groups.items()):
        colour = ("error", "warning", "warning", "", "good")[rank]
        table += wrapped(", ".join(names), f"{fate:20} ", colour)
    return table


def _fate(row: Row) -> tuple[int, float, str]:
    shown, bells = row.prediction.shown, row.prediction.bells
    if row.is_stopped:
        at = round(bells[-1].at) if bells and bells[-1].at >= 2 else bells[-1].at if bells else 0
        return 0, at, f"stopped at {roughly(at)}"
    if row.text_unseen:
        return 1, 0, "text never seen"
    if row.loses_output:
        return 1, 0, "loses some output"
    if row.is_unknown:
        return 2, 0, "not known"
    if shown and shown.form == "saved":
        return 3, 0, "survives, in a file"
    return 4, 0, "survives"


def _to_change(rows: list[Row]) -> list[Line]:
    """One list for the author. Of one kind of change, the strictest form wins every host."""
    cures: dict[str, list[tuple[float, Row]]] = {}
    for row in rows:
        for cure in row.cures:
            cures.setdefault(cure.kind, []).append((cure.seconds, row))
        if row.text_unseen:
            cures.setdefault("structure", []).append((0, row))
        if limit := _limit_passed(row):
            cures.setdefault("size", []).append(
                (limit.size * (4 if limit.unit == output.TOKENS else 1), row)
            )
    found = []
    for kind, needs in sorted(cures.items(), key=lambda cure: -len(cure[1])):
        seconds, strictest = min(needs, key=lambda need: need[0])
        limit = _limit_passed(strictest)
        said = _smaller(limit) if kind == "size" and limit else _cure(kind, seconds)
        names = [_name(row) for _, row in needs]
        stopped = sum(row.is_stopped for row in rows)
        wins = (
            f"all {stopped} that stop it"
            if kind != "size" and len(names) == stopped > _FEW
            else ", ".join(names)
        )
        found += wrapped(f"{said} That wins {wins}.", "  - ")
    return [Line(), Line("What the author can change", "title"), *found] if found else []


def _cure(kind: str, seconds: float) -> str:
    is_short = seconds <= wrapping.ANSWER_WITHIN
    sooner = f" --answer-within {show(round(seconds * 0.8, 1))}" if is_short else ""
    return _CURES[kind].format(roughly(seconds), sooner)


def _limit_passed(row: Row) -> output.Limit | None:
    shown, limits = row.prediction.shown, row.prediction.subject.plan.output.limits
    return next((limit for limit in limits if shown and limit.name == shown.limit), None)


def _smaller(limit: output.Limit) -> str:
    return f"Keep the output under {verdict.size(limit)}, and offer the rest in pages."


def _row_as_json(row: Row) -> dict[str, Any]:
    call = explanation.as_json(explanation.worded(row.prediction))
    keys = ("outcome", "rings", "output", "changes", "warnings", "assumptions")
    told = {key: call[key] for key in keys}
    if row.text_unseen:
        told["warnings"].append(_UNSEEN)
    return {
        "host": call["host"],
        "evidence": _evidence(row),
        **told,
        "for_author": _for_author(row),
    }


def _evidence(row: Row) -> str:
    return row.prediction.config._host.evidence


def _for_author(row: Row) -> list[str]:
    """What the server, or the command, could do instead."""
    sentences = [_cure(kind, seconds) for kind, seconds in row.cures]
    if row.text_unseen:
        sentences.append(_CURES["structure"])
    shown, subject, limit = row.prediction.shown, row.prediction.subject, _limit_passed(row)
    if shown is None or limit is None:
        return sentences
    sentences.append(_smaller(limit))
    tokens = limit.size if limit.unit == output.TOKENS else limit.size // 4
    if shown.form == "cut" and tokens < _WRAP_SAVES_PAST and not isinstance(subject.call, Bash):
        sentences.append(
            f"`firstbell wrap` does that, with {wrapping.TOKENS_VARIABLE}={tokens * 9 // 10} in "
            "its environment."
        )
    return sentences


def _verdict(rows: list[Row]) -> list[Line]:
    stopped, lossy = sum(row.is_stopped for row in rows), sum(row.loses_output for row in rows)
    hosts = counted(len(rows), "host")
    unknown = sum(row.is_unknown for row in rows)
    if unknown == len(rows):
        return wrapped("Whether the call survives is not known.", style="warning")
    if len(rows) == 1:
        fate = "is stopped" if stopped else "loses part of its output" if lossy else "survives"
        style = "error" if stopped or lossy else "good"
        return wrapped(f"The call {fate} on that host, at its defaults.", style=style)
    if not (stopped or lossy):
        where = "both hosts" if len(rows) == 2 else f"all {hosts}"
        where = f"{len(rows) - unknown} of {hosts}" if unknown else where
        others = f" Of {unknown}, the limits are not known." if unknown else ""
        return wrapped(f"The call survives on {where}, at their defaults.{others}", style="good")
    parts = []
    if stopped:
        parts.append(f"is stopped on {stopped}")
    if lossy:
        parts.append(f"loses part of its output on {lossy}")
    return wrapped(f"The call {' and '.join(parts)} of {hosts}, at their defaults.", style="error")


def _table(rows: list[Row]) -> list[Line]:
    def line(host: str, survives: str, bell: str, output: str) -> str:
        return f"{host:21} {survives:9} {bell:35} {output}".rstrip()

    table = [Line(line("HOST", "SURVIVES", "WHAT RINGS", "OUTPUT"), "faint")]
    for row in rows:
        call = explanation.worded(row.prediction)
        host = call.host if _evidence(row) == "measured" else f"{call.host} *"
        output = _OUTPUT[call.output.form] if call.output and not row.is_stopped else "-"
        output = "text unseen" if row.text_unseen and not row.is_stopped else output
        colour = "error" if row.is_stopped else "warning" if row.loses_output else ""
        table.append(
            Line(
                line(
                    host,
                    "no" if row.is_stopped else "not known" if row.is_unknown else "yes",
                    chart.bells(call.rings[-1:]),
                    output,
                ),
                colour,
            )
        )
    return table


def _remedies(row: Row) -> list[Line]:
    call, style = explanation.worded(row.prediction), Style()
    for_user = changes.lines(call.changes if row.is_stopped else (), style, _INDENT)
    for_user += [line for warning in call.warnings for line in wrapped(warning, _INDENT)]
    if call.output and call.output.form != "inline" and not row.is_stopped:
        for_user += wrapped(call._detail.seen, _INDENT)
    for_author = wrapped(" ".join(_for_author(row)), "  Author  ")
    if for_user:
        for_user[0] = Line(f"  User    {for_user[0].text.lstrip()}")
    return (
        [Line(), Line(call.host, "title"), *for_user, *for_author] if for_user or for_author else []
    )
