"""Findings about settings files, and the variables in them."""

from collections.abc import Iterator
from typing import Any

from ..._files.jsondoc import JsonDoc, Keys, is_number, scalar
from ..._model import durations
from ..._model.findings import Finding, Severity
from ..._model.timers import cite, in_force
from . import bash, names, numbers, rules, schema
from .host import Host
from .settings import Entry, Settings
from .sources import Source

_READ_FROM: dict[str, rules.Rule[Any]] = {
    names.IDLE: rules.IDLE_REMOTE,
    names.BACKGROUND: rules.BACKGROUND_MS,
    names.MAX_CHARS: rules.MAX_CHARS_KEY,
}


_DEFAULTS = {
    names.BASH_DEFAULT: rules.BASH_DEFAULT_MS,
    names.BASH_MAX: rules.BASH_MAX_MS,
    names.CONNECT: rules.CONNECT_MS,
}


def is_sound(host: Host, name: str, value: object) -> bool:
    """Whether a variable with this value would do what it seems to."""
    settings = Settings(host, (), {name: value})
    return not _value(settings, settings.entries[0])


def about(entry: Entry, code: str, severity: Severity, message: str, suggestion: str) -> Finding:
    return Finding(code, severity, entry.written, entry.path, entry.line, message, suggestion)


def applies(settings: Settings, name: str) -> str:
    """The value that really applies, as a sentence."""
    origin = in_force(settings.read(name).origins) if settings.readable() else None
    if origin is None:
        rule = _DEFAULTS.get(name)
        usual = f", {durations.show(settings.host.rule(rule) / 1000)}," if rule else ""
        return f"The default{usual} applies."
    return f"What applies is {cite(origin)}."


def dropped(source: Source, settings: Settings) -> Iterator[Finding]:
    if source.fault and source.scope != "unread":
        lost = [e for e in settings.entries if e.path == source.doc.path and e.trap == "dropped"]
        told = "".join(
            f" {e.name}={e.value} is lost. {applies(settings, e.name)}" for e in lost[:20]
        )
        told = " Every server in it is lost." if source.kind == "servers" else told
        if (
            source.scope == "managed"
            and source.kind == "settings"
            and settings.host.rule(rules.MANAGED_FATAL)
        ):
            told += " As it is a managed file, the host refuses to start."
        fixable = "trailing comma" in source.fault.message
        yield Finding(
            "file-dropped",
            "error",
            source.fault.setting,
            source.doc.path,
            source.fault.line,
            f"The file has {source.fault.message}, so all of it is dropped.{told}",
            "Remove the comma; --fix does." if fixable else "Mend that line.",
        )


def entries(settings: Settings) -> Iterator[Finding]:
    for entry in settings.entries:
        winner = settings.winner(entry.name)
        if entry.trap == "dropped":
            continue
        if entry.trap:
            yield _misplaced(settings, entry)
        elif (rule := _READ_FROM.get(entry.name)) and not settings.host.rule(rule):
            message = (
                f"{entry.name} is read from Claude Code {rule.changed_in}, and this is "
                f"{settings.host.name}."
            )
            yield about(entry, "too-new", "warning", message, "Update Claude Code.")
        elif problem := _value(settings, entry):
            yield problem
        elif (
            winner
            and winner is not entry
            and numbers.spelled(winner.value) != numbers.spelled(entry.value)
        ):
            message = f"{entry.name}={entry.value} is shadowed. {applies(settings, entry.name)}"
            yield about(
                entry, "shadowed", "note", message, "Change it there, or remove one of the two."
            )
    yield from _no_effect(settings)


def _misplaced(settings: Settings, entry: Entry) -> Finding:
    code, suggestion = {
        "unread": (
            "file-not-read",
            "Move it to ~/.claude/settings.json, or to .claude/settings.json in the folder where "
            "Claude Code starts.",
        ),
        "outside env": (
            "wrong-place",
            'Move it into "env"; --fix does, if its value is sound and it is not there already.',
        ),
        "inside env": ("wrong-place", 'Move it out of "env", and write it as a number.'),
    }.get(str(entry.trap), ("wrong-case", f"Write it as {entry.name}."))
    message = f"{entry.written} has no effect: {entry.note}. {applies(settings, entry.name)}"
    return about(entry, code, "warning", message, suggestion)


def _value(settings: Settings, entry: Entry) -> Finding | None:
    kind = names.VARIABLES.get(entry.name, ("size", ""))[0]
    text, written = numbers.spelled(entry.value), f"{entry.name}={entry.value!r}"
    if kind in ("switch", "word"):
        if kind == "word" or numbers.is_on(text) or text in ("", "0", "false", "no", "off"):
            return None
        return about(
            entry, "bad-value", "warning", f"{written} leaves the switch off.", 'Write "1".'
        )
    read, meant = numbers.read(settings.host, text, kind), numbers.exact(text, kind)
    if (
        entry.name == names.MAX_CHARS
        and not is_number(entry.value)
        and settings.host.rule(rules.FORGIVING)
    ):
        return about(
            entry,
            "bad-value",
            "warning",
            f"{written} is skipped: it is not a JSON number.",
            "Write it without quotes; --fix does.",
        )
    if read == 0 and entry.name in names.ZERO_IS_OFF:
        return None
    unit = " ms" if kind == "time" else ""
    result = (
        f"is read as {read:.15g}{unit}"
        if read and read > 0
        else f"gives the default and hides any lower layer: {numbers.why_void(text, kind)}"
    )
    if meant and meant > 0 and (not read or abs(read - meant) >= 1):
        return about(
            entry, "wrong-unit", "warning", f"{written} {result}.", f'Write "{meant:.0f}".'
        )
    if not read or read < 0 or meant is None:
        severity: Severity = (
            "warning" if settings.host.rule(rules.FORGIVING) or read == 0 else "error"
        )
        return about(
            entry,
            "bad-value",
            severity,
            f"{written} {result}.",
            f"Write a whole number{' of milliseconds' if unit else ''}.",
        )
    if kind == "time" and numbers.looks_like_seconds(read) and text.isdigit():
        message = f"{written} is {durations.show(read / 1000)}: the unit is milliseconds."
        return about(
            entry,
            "wrong-unit",
            "warning",
            message,
            f'If you meant seconds, write "{read * 1000:.0f}".',
        )
    low, high = (
        settings.host.rule(rules.MAX_CHARS_RANGE)
        if entry.name == names.MAX_CHARS
        else (0, _most(settings, entry.name))
    )
    if not low <= read <= high:
        message = f"{written} is clamped to {min(max(read, low), high):.0f}."
        if entry.name == names.BASH_OUTPUT:
            message += " It does not raise what arrives inline."
        return about(entry, "clamped", "warning", message, "Write the value that applies.")
    return None


def _most(settings: Settings, name: str) -> float:
    if name == names.BASH_OUTPUT:
        return settings.host.rule(rules.WINDOW_MOST)
    mcp_time = name in (names.CONNECT, names.WALL, names.IDLE, names.BACKGROUND)
    return settings.host.rule(rules.LONGEST_MS) if mcp_time else float("inf")


def _no_effect(settings: Settings) -> Iterator[Finding]:
    def number(name: str) -> float:
        entry = settings.winner(name)
        return (settings.read(name).number or 0) if entry and not _value(settings, entry) else 0

    if not settings.readable():
        return
    ceiling = bash.ceiling(settings)[0]
    if (entry := settings.winner(names.BASH_MAX)) and 0 < number(entry.name) < ceiling * 1000:
        message = (
            f"{entry.name}={entry.value} has no effect: the ceiling is the larger of it and the "
            f"default timeout, {durations.show(ceiling)}."
        )
        yield about(
            entry,
            "no-effect",
            "warning",
            message,
            f"Lower {names.BASH_DEFAULT} too, or raise this.",
        )
    limits = bash.limits(settings)
    if (entry := settings.winner(names.BASH_OUTPUT)) and number(entry.name) > min(
        limits.inline.size, limits.window
    ):
        message = (
            f"{entry.name}={entry.value} does not raise what arrives inline, which stays at "
            f"{limits.inline.size} {limits.inline.unit}."
        )
        suggestion = (
            f'Set the key "{names.MAX_CHARS}" (from Claude Code {rules.MAX_CHARS_KEY.changed_in}).'
        )
        yield about(entry, "no-effect", "warning", message, suggestion)
    chars = settings.host.rule(rules.CHARS)
    if (
        (entry := settings.winner(names.TOKENS))
        and chars
        and number(entry.name) > settings.host.rule(rules.TOKENS)
    ):
        message = (
            f"{entry.name}={entry.value} does not raise the text that arrives inline: past "
            f"{chars} characters (mcp.chars) it is saved to a file."
        )
        yield about(
            entry,
            "no-effect",
            "warning",
            message,
            "Have the tool declare _meta anthropic/maxResultSizeChars.",
        )


def hooks(doc: JsonDoc) -> Iterator[Finding]:
    for keys, value in schema.hook_timeouts(doc):
        seconds = scalar(value)
        if (
            isinstance(seconds, int | float)
            and seconds >= 1000
            and _smells_of_milliseconds(seconds)
        ):
            shown = durations.show(min(seconds, durations.LONGEST))
            message = f"A hook's timeout is in seconds, so {seconds} is {shown}."
            yield at_key(
                doc,
                keys,
                "wrong-unit",
                message,
                f"If you meant milliseconds, write {seconds / 1000:g}.",
            )


def _smells_of_milliseconds(seconds: float) -> bool:
    """Round thousands and more than a day do; 1200 or 3600 is a plausible number of seconds."""
    return seconds % 1000 == 0 or seconds > 86400 or (seconds % 500 == 0 and seconds % 60 != 0)


def at_key(doc: JsonDoc, keys: Keys, code: str, message: str, suggestion: str) -> Finding:
    return Finding(
        code, "warning", str(keys[-1])[:80], doc.path, doc.line(*keys), message, suggestion
    )
