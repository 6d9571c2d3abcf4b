"""What is wrong in OpenCode's files. One value of the wrong type keeps it from starting."""

from collections.abc import Iterator
from functools import partial

from ..._files import jsonedit, rewrite
from ..._files.jsondoc import JsonDoc, Keys, is_number, table
from ..._files.variables import VariableFile, origins
from ..._model import durations
from ..._model.findings import Finding, Fix, Spot
from ..layered import MANAGED, Layered, Written
from ..timing import LONGEST_JS_MS
from . import entries
from .entries import BASH_VARIABLE, UNKNOWN

_SET_IT = 'Set "timeout", in milliseconds, in the server\'s own entry.'
_SET_GLOBAL = "The limit for all servers is experimental.mcp_timeout, in milliseconds."
_NUMBERS = (entries.GLOBAL, entries.MAX_BYTES, entries.MAX_LINES)


def refusals(host: Layered) -> Iterator[Finding]:
    for each in (each for keys in _NUMBERS for each in host.written(*keys)):
        if not entries.is_positive(each.value) and each.value != UNKNOWN:
            yield host.refusal(
                each.spot, f"{each.shown} is not a positive whole number", _instead(each)
            )
    for each in host.written("mcp", "timeout"):
        if not isinstance(each.value, dict):
            yield host.refusal(each.spot, "timeout stands where a server should", _SET_GLOBAL)
    for entry in entries.every(host):
        if (flaw := entries.flaw(entry)) and not entries.is_a_switch(entry):
            reason = f"in the server {entry.keys[-1][:60]!r}, {flaw.reason}"
            yield host.refusal(flaw.at.spot, reason, _mended(entry, flaw))


def doubts(host: Layered) -> Iterator[Finding]:
    for entry in entries.every(host):
        flaw = entries.flaw(entry)
        if flaw and entries.is_a_switch(entry) and len(table(entry.value)) > 1:
            yield _only_a_switch(host, entry, flaw)
        elif not flaw and (timeout := entry.child("timeout")):
            yield from _of_time(timeout)
        yield from host.strays(entry, ("timeout",), lambda _: _SET_IT)
        yield from host.variables_in_entry(entry.child("environment"), _SET_IT)
    for each in (*host.written(*entries.GLOBAL), *host.written("mcp", "timeout")):
        yield from _of_time(each)
    for holder in (*host.written(), *host.written("experimental")):
        yield from host.strays(
            holder, entries.GLOBAL[1:] if holder.keys else (), lambda _: _SET_GLOBAL
        )
    for each in host.written("mcpServers"):
        message = "No server is loaded from mcpServers."
        yield each.spot.finding(
            "wrong-place", message, 'Servers go under "mcp", each with a type "local" or "remote".'
        )
    if BASH_VARIABLE in host.launch.variables:
        text, where = str(host.launch.variables[BASH_VARIABLE])[:80], host.launch.where
        written = origins({BASH_VARIABLE: text}, where and where.home).get(BASH_VARIABLE)
        yield from _of_variable(written.spot if written else Spot(BASH_VARIABLE, None), text)


def of_variables(file: VariableFile) -> Iterator[Finding]:
    for each in file.assignments:
        if each.name == BASH_VARIABLE and not each.exported:
            message = f"{BASH_VARIABLE} is set but not exported, so it does not reach OpenCode."
            yield each.spot.finding("no-effect", message, f"Write `{each.rewritten(each.value)}`.")
        elif each.name == BASH_VARIABLE:
            yield from _of_variable(each.spot, each.value)


def fix(host: Layered, managed: str) -> Iterator[Fix]:
    """Unquote numbers, unless the number is itself in doubt."""
    timeouts = filter(None, (entry.child("timeout") for entry in entries.every(host)))
    quoted: dict[str, dict[Keys, object]] = {}
    for each in (*timeouts, *(each for keys in _NUMBERS for each in host.written(*keys))):
        if jsonedit.is_quoted_number(each.value) and each.file.role != MANAGED:
            number = int(each.value)
            is_time = "timeout" in each.keys[-1]
            if number and not (is_time and any(_of_time(each._replace(value=number)))):
                quoted.setdefault(each.file.doc.path, {})[each.keys] = number
    for path, numbers in quoted.items():
        if rewrite.may_edit(path, managed):
            yield from rewrite.rewrite(path, partial(_unquoted, path, numbers))


def _unquoted(path: str, numbers: dict[Keys, object], text: str) -> tuple[str, list[Fix]]:
    doc = JsonDoc(path, text, ("comment", "comma"))
    if doc.fault:  # a bare {env:NAME} makes the file's own text something other than JSON
        return text, []
    done = [
        Fix(path, doc.line(*keys), f"wrote {keys[-1]} as the number {n}")
        for keys, n in numbers.items()
    ]
    return jsonedit.with_values(doc, numbers), done


def _instead(at: Written) -> str:
    is_time = "timeout" in at.keys[-1]
    number = entries.of_variable(str(at.value))
    if is_time and (seconds := durations.read(str(at.value))):
        number = seconds * 1000
    elif is_time and number and durations.looks_like_seconds(number):
        number *= 1000
    if number:
        return f"Write {number:.0f}, with no quotes."
    return (
        f"Write a whole number{' of milliseconds' if is_time else ''}. No value turns the "
        "limit off."
    )


def _mended(entry: Written, flaw: entries.Flaw) -> str:
    if flaw.at.keys[-1] == "timeout" and "type" in table(entry.value):
        return _instead(flaw.at)
    return 'Write the whole entry: "type": "local" with a "command" list, or "remote" with a "url".'


def _only_a_switch(host: Layered, entry: Written, flaw: entries.Flaw) -> Finding:
    name = entry.keys[-1]
    said = f'Server {name[:60]!r}: only "enabled" is read of this entry, as {flaw.reason}.'
    if table(entry.value)["enabled"] is False:
        return flaw.at.spot.finding("no-effect", said, _mended(entry, flaw), "note")
    if host.servers()[name].fault and "type" in table(entry.value):
        return flaw.at.spot.finding(
            "server-dropped", f"{said} So the server is not loaded.", _mended(entry, flaw)
        )
    return flaw.at.spot.finding("no-effect", said, _mended(entry, flaw))


def _of_time(at: Written) -> Iterator[Finding]:
    number = entries.number(at.value)
    if at.value == UNKNOWN:
        message = (
            f"{at.keys[-1]} comes from a variable that has no number here, so it is not known."
        )
        yield at.spot.finding(
            "incomplete", message, "Without a number there, OpenCode does not start."
        )
    elif number is None and not is_number(at.value):
        message = (
            "This timeout is dropped: an object counts only if it has just catalog and execution, "
            "and they are equal."
        )
        yield at.spot.finding("bad-value", message, "Write one number of milliseconds.")
    elif number and number > LONGEST_JS_MS:
        yield at.spot.finding(
            "bad-value",
            f"{at.shown} is too large, so it rings at once.",
            f"Write {LONGEST_JS_MS} or less.",
        )
    elif number and durations.looks_like_seconds(number):
        message = f"{at.shown} is in milliseconds, so it is {durations.show(number / 1000)}."
        yield at.spot.finding(
            "wrong-unit", message, f"If you meant seconds, write {number * 1000:.0f}."
        )


def _of_variable(spot: Spot, text: str) -> Iterator[Finding]:
    number = entries.of_variable(text)
    if number is None and text:
        seconds = durations.read(text)
        message = f"{BASH_VARIABLE}={text!r} is ignored: it takes a positive whole number."
        suggestion = (
            f"Write {seconds * 1000:.0f}."
            if seconds
            else "Write milliseconds. No value turns the limit off."
        )
        yield spot.finding("wrong-unit" if seconds else "bad-value", message, suggestion)
    elif number and durations.looks_like_seconds(number):
        message = (
            f"{BASH_VARIABLE}={text!r} is {durations.show(number / 1000)}: the unit is "
            "milliseconds."
        )
        yield spot.finding(
            "wrong-unit", message, f"If you meant seconds, write {number * 1000:.0f}."
        )
