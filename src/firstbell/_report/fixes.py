"""What `--fix` and `wrap --install` have changed, and what it takes for that to hold."""

from collections.abc import Iterable, Sequence

from .._diagnose.advice import Step
from .._diagnose.install.rewrite import Rewrite
from .._files import disk, documents
from .._files.snapshot import MOST_EDITED_BYTES, Snapshot
from .._hosts.host import Host
from .._model.durations import show
from .._model.edits import Edit, Fix, Keys, Syntax
from .._model.text import Line
from . import changes, findings
from .style import Style

NOT_ALL = "That does not mend everything. What is left to do by hand is below."


def of_steps(snapshot: Snapshot, steps: Iterable[Step]) -> list[Fix]:
    """`snapshot` has the edits, so a line is where the setting now stands."""
    fixes = []
    for step in steps:
        assert step.lever and step.edit
        path, lever = step.edit.path, step.lever
        verb = "set" if lever.written is None else "changed"
        message = f"{verb} {changes.from_to(step)}"
        if lever.setting.is_time and step.value:
            message += f" ({show(step.value * lever.setting.scale)})"
        if step.keeps:
            message += f", which keeps {step.keeps} where it was"
        elif step.is_guess and lever.fixed is None:
            message += "; that is a guess, and --takes says how long the call needs"
        fixes.append(Fix(path, _line(snapshot, path, lever.key, lever.syntax), message))
    return list(dict.fromkeys(fixes))


def at(snapshot: Snapshot, edit: Edit, syntax: Syntax, message: str) -> Fix:
    return Fix(edit.path, _line(snapshot, edit.path, edit.key, syntax), message)


def plain_words(steps: Iterable[Step]) -> set[str]:
    """What a diff of these steps may show."""
    words = set()
    for step in steps:
        assert step.lever
        words |= {*map(str, step.lever.key), str(step.value), changes.old_value(step)}
    return words


def of_rewrite(rewrite: Rewrite, *, is_install: bool) -> list[Fix]:
    name, entry = rewrite.server.name[:60], rewrite.entry
    message = f"took {name} out from behind firstbell wrap"
    if is_install:
        message = (
            f"put {name} behind firstbell wrap, which answers within {show(rewrite.answer_within)}"
        )
        message += f", and stops a call after {rewrite.stops_after}" if rewrite.stops_after else ""
    line = _line(rewrite.snapshot, entry.path, entry.keys, entry.syntax)
    return [Fix(entry.path, line, message)] if rewrite.snapshot.drafts else []


def after_install(rewrite: Rewrite) -> list[str]:
    notes = [rewrite.misses_first_turn] if rewrite.misses_first_turn else []
    if rewrite.server.transport != "stdio":
        notes.append(
            f"If you had signed in to that server through {rewrite.config._host.title}, sign in "
            "again with `firstbell login` and its URL."
        )
    return notes


def nothing_changed(by_hand: Sequence[Step]) -> str:
    if not by_hand:
        return "Nothing was changed: no edit is advised."
    if any(step.edit for step in by_hand):
        return (
            "Nothing was changed: the edits alone would not save the call. Do the rest by hand, "
            "as below, and then run this again."
        )
    return "Nothing was changed: the remedy is not one that firstbell can write. It is below."


def restart(host: Host) -> str:
    return host.after_an_edit or f"Restart {host.title} for that to take effect."


def lines(fixes: Sequence[Fix], notes: Iterable[str], style: Style) -> list[Line]:
    found = [
        line for fix in fixes for line in style.paragraph(findings.fixed(fix), style="good", hang=2)
    ]
    return found + [line for note in notes for line in style.paragraph(note, style="warning")]


def _line(snapshot: Snapshot, path: str, keys: Keys, syntax: Syntax) -> int | None:
    text = disk.decode(snapshot.read(path, MOST_EDITED_BYTES))
    return documents.parse(path, text, syntax, documents.EVERY_SLIP).line(*keys)
