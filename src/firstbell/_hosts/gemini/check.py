"""What is wrong in Gemini CLI's files. It takes nearly any value, and a bad one rings at once."""

import math
from collections.abc import Iterator
from functools import partial

from ..._files import jsonedit, rewrite
from ..._files.jsondoc import JsonDoc, table
from ..._model import durations
from ..._model.findings import Finding, Fix
from ..layered import Layered, Written, meant_as_milliseconds
from ..timing import LONGEST_JS_MS
from . import rules, values
from .values import SERVERS

_SET_IT = 'Set "timeout", in milliseconds, in the server\'s own entry: there is no global one.'
_SET_IDLE = f"A command's only limit is {'.'.join(values.IDLE)}, in seconds."
_TRUST = "Trust the folder when Gemini CLI asks, or set GEMINI_CLI_TRUST_WORKSPACE=true."


def doubts(host: Layered) -> Iterator[Finding]:
    entries = [each for held in host.everywhere(SERVERS) for each in held.children()]
    limits = [
        each
        for keys in (values.IDLE, values.THRESHOLD, values.REQUEST)
        for each in host.everywhere(*keys)
    ]
    for each in (*limits, *filter(None, (entry.child("timeout") for entry in entries))):
        yield from _of_value(host, each)
        if each.file.ignored:
            message = f"{each.keys[-1]} has no effect while {each.file.ignored}."
            yield each.spot.finding("file-not-read", message, _TRUST)
    for entry in entries:
        yield from host.strays(entry, ("timeout",), lambda _: _SET_IT)
        yield from host.variables_in_entry(entry.child("env"), _SET_IT)
        if not entry.file.ignored:
            yield from _of_entry(host, entry)
    for holder in (*host.everywhere(), *host.everywhere("mcp")):
        yield from host.strays(holder, (), lambda _: _SET_IT)
    for holder in host.everywhere("tools"):
        yield from host.strays(holder, (), lambda _: _SET_IDLE)
    for holder in host.everywhere(*values.IDLE[:-1]):
        yield from host.strays(holder, values.IDLE[-1:], lambda _: _SET_IDLE)


def fix(host: Layered, managed: str) -> Iterator[Fix]:
    for doc, role, _ in host.stack:
        if doc.fault and role != "managed" and rewrite.may_edit(doc.path, managed):
            yield from rewrite.rewrite(doc.path, partial(_without_commas, doc.path))


def _without_commas(path: str, text: str) -> tuple[str, list[Fix]]:
    text, lines = jsonedit.without_trailing_commas(JsonDoc(path, text))
    return text, [Fix(path, line, "removed a trailing comma") for line in lines]


def _of_entry(host: Layered, entry: Written) -> Iterator[Finding]:
    name, winner = entry.keys[-1][:60], host.first(*entry.keys)
    assert winner
    if entry == winner and host.servers()[entry.keys[-1]].fault:
        message = (
            f"Server {name!r} is not loaded: an entry replaces any other whole, and this has no "
            "command or URL."
        )
        spot = (entry.child("timeout") or entry).spot
        yield spot.finding("server-dropped", message, "Repeat the whole entry here.")
    elif (
        entry != winner
        and (timeout := entry.child("timeout"))
        and "timeout" not in table(winner.value)
    ):
        message = (
            f"Server {name!r}: this timeout is lost, as the entry in {winner.file.doc.path} "
            "replaces this one whole and has none."
        )
        yield timeout.spot.finding("shadowed", message, "Repeat it there.")


def _of_value(host: Layered, at: Written) -> Iterator[Finding]:
    number = values.number(at.value, host.environ)
    in_seconds = at.keys == values.IDLE
    if values.is_unknown(at.value, host.environ):
        message = f"{at.keys[-1]} names a variable that is not set here, so its value is not known."
        yield at.spot.finding("incomplete", message, "Give it a default, as in ${VAR:-60000}.")
    elif number is None:
        yield at.spot.finding(
            "bad-value",
            f"{at.keys[-1]} is null, which gives a warning and the default.",
            "Remove it.",
        )
    elif math.isnan(number):
        meant = durations.read(str(at.value))
        suggestion = (
            f"Write {meant if in_seconds else meant * 1000:.0f}." if meant else "Write a number."
        )
        effect = "" if at.keys == values.THRESHOLD else ", so its timer rings at once"
        yield at.spot.finding(
            "wrong-unit" if meant else "bad-value",
            f"{at.shown} is not a number{effect}.",
            suggestion,
        )
    elif at.keys == values.THRESHOLD:
        if (most := host.rule(rules.BYTES)) and number > most:
            message = (
                f"{at.shown} lets no more than {most:,} bytes through: a fixed limit follows, "
                "which keeps only the head."
            )
            yield at.spot.finding(
                "clamped", message, f"Write {most - 536} or less, so that the tail is kept."
            )
    else:
        yield from _of_time(at, number * 1000 if in_seconds else number, in_seconds=in_seconds)


def _of_time(at: Written, milliseconds: float, *, in_seconds: bool) -> Iterator[Finding]:
    if milliseconds > LONGEST_JS_MS:
        most = LONGEST_JS_MS // 1000 if in_seconds else LONGEST_JS_MS
        unit = "It is in seconds: write" if in_seconds else "Write"
        yield at.spot.finding(
            "bad-value", f"{at.shown} is too large, so it rings at once.", f"{unit} {most} or less."
        )
    elif in_seconds and meant_as_milliseconds(milliseconds / 1000):
        message = f"{at.shown} is in seconds, so it is {durations.show(milliseconds / 1000)}."
        yield at.spot.finding(
            "wrong-unit", message, f"If you meant milliseconds, write {milliseconds / 1e6:g}."
        )
    elif milliseconds <= 0 and at.keys[-1] == "timeout":
        message = f"{at.shown} does not turn the limit off: the server never connects."
        yield at.spot.finding("bad-value", message, "Write a long time, in milliseconds.")
    elif milliseconds > 0 and not in_seconds and durations.looks_like_seconds(milliseconds):
        message = f"{at.shown} is in milliseconds, so it is {durations.show(milliseconds / 1000)}."
        if at.keys[-1] == "timeout":
            message += " That is also all the time that the server has to start."
        yield at.spot.finding(
            "wrong-unit", message, f"If you meant seconds, write {milliseconds * 1000:.0f}."
        )
