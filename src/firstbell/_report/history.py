"""How `why` shows incidents: each as a few labelled lines, and for session records, by cause."""

import os
from collections import Counter
from typing import Any

from .._diagnose.why.history import CutCall, name_of
from .._diagnose.why.investigate import FromRecords
from .._model.durations import roughly, show
from .._model.errors import place
from .._model.text import BAR, Line, counted, wrapped
from . import account as accounts
from . import changes
from .account import Words
from .incidents import Incident
from .style import Style

_LABEL_COLUMNS = 14
_BAR_COLUMNS = 30
_MOST_NAMES = 6
_MOST_GROUPS = 8


def listed(incidents: list[Incident], style: Style) -> list[Line]:
    """A log repeats itself, so equal incidents are told once."""
    lines = []
    for incident, count in Counter(incidents).items():
        title = incident._words.rang + (f" That is there {count} times." if count > 1 else "")
        lines += wrapped(title, style="bell")
        if incident.call:
            lines += _labelled("Command", incident.call, style)
        if incident.path:
            where = place(os.path.basename(incident.path), incident.line)
            lines += _labelled("When", f"{incident.at}, {where}", style)
        lines += [*_account(incident._words, style), Line()]
    return lines


def summarised(summary: dict[str, Any], answer: FromRecords, style: Style) -> list[Line]:
    groups, sessions = answer.groups, counted(answer.history.files, "session")
    if not (summary["calls"] or groups):
        found = (
            f"No tool calls were found in {sessions}"
            if answer.history.files
            else "No session record was found"
        )
        return wrapped(f"{found}. Give a message, a file or a folder. --all reads every project's.")
    failed = sum(len(group) for group in groups if group[0].call.failed_start is not None)
    cut, calls = sum(summary["by_cause"].values()) - failed, counted(summary["calls"], "call")
    said = []
    if summary["calls"]:
        said.append(
            f"{cut or 'None'} of {calls} {'was' if cut < 2 else 'were'} cut, in {sessions}."
        )
    if summary["time_lost_s"]:
        said.append(f"{roughly(summary['time_lost_s'])} of work was lost.")
    if failed:
        said.append(f"{counted(failed, 'server')} did not start.")
    lines = wrapped(" ".join(said), style="title" if groups else "good")
    fixed = [group for group in groups if group[0].account.already_fixed]
    groups = groups[: len(groups) - len(fixed)]
    shown = groups if style.verbose else groups[:_MOST_GROUPS]
    for group in shown:
        lines += [Line(), *_group(group, style)]
    if len(shown) < len(groups):
        lines += [Line(), Line(f"And {counted(len(groups) - len(shown), 'rarer cause')}.")]
    for kind, title in (("bash", "commands"), ("mcp", "tool calls")):
        if style.verbose:
            lines += _histogram(title, summary["histogram"][kind], summary["histogram"]["up_to_s"])
    if fixed:
        lines += [Line(), *wrapped(_already_fixed(fixed), style="good")]
    notes = []
    if skipped := summary["skipped_rows"]:
        notes.append(f"Skipped: {counted(skipped, 'torn or unknown row')}.")
    if cut and not style.verbose:
        notes.append("--verbose lists each incident.")
    return [*lines, Line(), *wrapped(" ".join(notes), style="faint")] if notes else lines


def _labelled(label: str, text: str, style: Style) -> list[Line]:
    return style.paragraph(text, f"  {label}".ljust(_LABEL_COLUMNS))


def _account(account: Words, style: Style, calls: list[Line] | None = None) -> list[Line]:
    lines = [
        *_labelled("Set by", account.set_by, style),
        *(calls or ()),
        *_labelled("The work", account.work, style),
        *_labelled("How sure", account.doubt, style),
    ]
    to_do = _labelled("", account.advice, style)
    to_do += changes.lines(account.changes, style, " " * _LABEL_COLUMNS)
    to_do += changes.how_to_fix(account.changes, " " * _LABEL_COLUMNS)
    if to_do:
        to_do[0] = Line("  What to do".ljust(_LABEL_COLUMNS) + to_do[0].text.lstrip())
    return lines + to_do


def _already_fixed(groups: list[list[CutCall]]) -> str:
    causes = [f"{accounts.name_of(c[0].account.cause)} ({_counted_calls(c)})" for c in groups]
    return f"Already fixed by today's settings: {', '.join(causes)}."


def _counted_calls(cuts: list[CutCall]) -> str:
    server = cuts[0].call.server
    if cuts[0].call.failed_start is not None:
        return f"the start of {server}"
    return (
        counted(len(cuts), "command")
        if server is None
        else f"{counted(len(cuts), 'call')} to {server}"
    )


def _group(cuts: list[CutCall], style: Style) -> list[Line]:
    latest = cuts[-1].account
    verbs = dict.fromkeys(accounts.VERBS.get(cut.account.cause.fate, "stopped") for cut in cuts)
    what = _counted_calls(cuts)
    times = {round(cut.account.time or 0) for cut in cuts}
    timed = latest._replace(time=latest.time if len(times) == 1 else None)
    asked = {cut.call.asked for cut in cuts}
    if len(asked) == 1 and abs(cuts[0].call.asked - (latest.time or -9)) < 1:
        timed = timed._replace(time=None)
        what += f" at the {roughly(cuts[0].call.asked)} that the model asked for"
    title = wrapped(accounts.headline(timed, what, " or ".join(verbs)), style="bell")

    def kind(cut: CutCall) -> object:
        return cut.account.comparison.fit, cut.call.asked

    # The latest account of the kind that most of them are.
    usual = Counter(map(kind, cuts)).most_common(1)[0][0]
    account = accounts.of_record(next(cut for cut in reversed(cuts) if kind(cut) == usual))
    if cuts[0].call.failed_start is not None:
        return title + _account(account, style)
    if any(change.snippet for change in account.changes):
        account = account._replace(advice="")
    finished = [cut.call.took for cut in cuts if cut.call.took and cut.call.timed]
    if len(cuts) > 1 and finished and not latest.leftover:
        work = f"{len(finished)} of {len(cuts)} finished in the background"
        account = account._replace(work=f"{work}; the longest took {show(round(max(finished)))}.")
    return title + _account(account, style, _calls(cuts, style))


def _calls(cuts: list[CutCall], style: Style) -> list[Line]:
    by_name: dict[str, list[CutCall]] = {}
    for cut in cuts:
        by_name.setdefault(name_of(cut.call), []).append(cut)
    names = sorted(by_name, key=lambda name: len(by_name[name]), reverse=True)
    lines: list[Line] = []
    for name in names[:_MOST_NAMES]:
        times = sorted(round(c.call.took) for c in by_name[name] if c.call.took and c.call.timed)
        took = " to ".join(map(show, dict.fromkeys(times[:1] + times[-1:])))
        text = f"{len(by_name[name])} x {name}" + (f" (took {took})" if took else "")
        lines += _labelled("" if lines else "Which", text, style)
    if names[_MOST_NAMES:]:
        lines += _labelled("", f"and {counted(len(names) - _MOST_NAMES, 'other')}", style)
    return lines


def _histogram(title: str, counts: list[int], bounds: list[float | None]) -> list[Line]:
    used = [index for index, count in enumerate(counts) if count]
    if not used:
        return []
    lines = [Line(), Line(f"How long {title} took, with any wait for permission", "title")]
    for index in range(used[0], used[-1] + 1):
        bound, count = bounds[index], counts[index]
        bar = BAR * -(-count * _BAR_COLUMNS // max(counts))
        label = f"to {show(bound)}" if bound else "longer"
        lines.append(Line(f"  {label:>8} {count:7}  {bar}".rstrip()))
    return lines
