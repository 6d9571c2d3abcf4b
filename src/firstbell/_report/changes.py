"""Advice in words. The snippet that a person is shown is made from the edit itself."""

import re
import shlex
from collections.abc import Iterable
from typing import Any

from .._diagnose.advice import Step
from .._model import durations
from .._model.edits import Change, Lever
from .._model.errors import place
from .._model.text import Line
from .._model.timers import MEANINGS
from .style import Style

_A_GUESS = "That is a guess: how long the call needs is not known, so it gets twice what it had"


def of(steps: Iterable[Step]) -> tuple[Change, ...]:
    """Each change once, though several calls need it."""
    return tuple(dict.fromkeys(map(_change, steps)))


def as_json(change: Change) -> dict[str, Any]:
    edits = [edit._asdict() for edit in change.edits]
    return change._asdict() | {"edits": edits, "verified": change.verified}


def lines(changes: Iterable[Change], style: Style, indent: str = "  ") -> list[Line]:
    found = []
    for change in changes:
        found += style.paragraph(change.advice + (":" if change.snippet else "."), indent)
        found += [Line(f"{indent}  {row}", "good") for row in change.snippet.splitlines()]
    return found


def how_to_fix(changes: Iterable[Change], indent: str) -> list[Line]:
    if not any(change.verified for change in changes):
        return []
    return [Line(f"{indent}Add --fix to make that change, or --diff to see it first.")]


def install_command(step: Step) -> str:
    server, host = step.install
    return shlex.join(["firstbell", "wrap", "--install", server, "--host", host])


def from_to(step: Step) -> str:
    """`timeout from 4000 to 9000`."""
    assert step.lever
    old = old_value(step)
    return f"{step.lever.setting.name}{f' from {old}' if old else ''} to {step.value}"


def old_value(step: Step) -> str:
    """What stood there, if that is plainly a number or a duration, and so no secret."""
    old = str(step.lever and step.lever.written)
    return old if re.fullmatch(r"-?[0-9][0-9._,]{0,15} ?[a-z]{0,7}", old) else ""


def _change(step: Step) -> Change:
    lever = step.lever
    if lever is None:
        return Change(step.limit, None, _without_a_setting(step))
    if lever.by_hand:
        instruction, snippet = lever.by_hand, lever.form.replace("{value}", str(step.value))
    else:
        from .._files import editor

        instruction = _in_a_file(step, lever)
        snippet = editor.snippet(lever.key, step.setting_as_written, lever.syntax)
    notes = [lever.setting.side_effect]
    if step.keeps:
        notes.append(f"it also sets {MEANINGS.get(step.keeps, step.keeps)}, which must not fall")
    advice = instruction + "".join(f" ({note})" for note in notes if note)
    if step.is_guess and not step.keeps and lever.fixed is None:
        advice += f". {_A_GUESS}"
    if not lever.by_hand and len(lever.key) > 1 and lever.path:
        advice += ". By hand, merge this with what is there"
    change = Change(step.limit, lever.path, advice, snippet)
    return change._with_edits((step.edit,) if step.edit else (), verified=step.verified)


def _in_a_file(step: Step, lever: Lever) -> str:
    verb = "raise" if lever.fixed is None else "set"
    where = f"in {place(lever.path, lever.line)}" if lever.path else "in the server's entry"
    what = f"{verb} {from_to(step)} {where}"
    if step.obstacle == "managed":
        return f"Ask your administrator to {what}"
    if step.obstacle == "read-only":
        what += ", which is read-only"
    elif step.error:
        line = f" at line {step.error.line}" if step.error.line else ""
        what += f", once the file is mended{line} (it {step.error.message})"
    return what[0].upper() + what[1:]


def _without_a_setting(step: Step) -> str:
    remedy, name = step.remedy, step.limit
    if step.is_in_code:
        return f"Raise {name} to {durations.show(step.value)}"
    if remedy.is_paged:
        return "Nothing is lost: `firstbell wrap` saves the result, and task_read gives the rest"
    if remedy.wrap_within:
        option = f'"--max-tokens", "{remedy.wrap_within}"'
        return f"Have `firstbell wrap` save and page it: give it {option} in the server's entry"
    if remedy.otherwise:
        return remedy.otherwise
    said = f"No setting lifts {name}{' that far' if remedy.levers else ''}"
    if remedy.reason:
        said += f" here ({remedy.reason})"
    if name == "mcp.connect":
        return f"{said}. Make the server start sooner"
    if step.is_command:
        return f"{said}. Have the command work in smaller steps, or write to a file"
    if not name.startswith(("mcp.", "output.")):
        return said
    either = f"Have the server {remedy.instead}, or put it" if remedy.instead else "Put the server"
    command = f": `{install_command(step)}`" if step.install else ""
    return f"{said}. {either} behind `firstbell wrap`{command}"
