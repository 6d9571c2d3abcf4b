"""What is wrong in Codex's files. A value of the wrong type keeps it from starting at all."""

import json
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..._files import jsonedit, rewrite
from ..._files.jsondoc import Keys, is_number, table
from ..._files.tomldoc import TomlDoc
from ..._model import durations
from ..._model.findings import Finding, Fix
from ..layered import Layered, Written, meant_as_milliseconds
from . import names, rules
from .names import SERVERS

REAL_KEYS = (names.TOOL_TOKENS, names.TOOL, names.STARTUP, names.STARTUP_MS, names.TOKENS)
_IN_SECONDS = (names.TOOL, names.STARTUP)
_IN_A_SERVER = (*_IN_SECONDS, names.STARTUP_MS)
_AT_THE_TOP = (names.TOKENS, names.GRACE, names.POLL)
_SET_IT = f"Set {names.TOOL}, in seconds, in the server's own table."


def refusals(host: Layered) -> Iterator[Finding]:
    if profile := host.first("profile"):
        suggestion = "Remove it. A profile is now a file, NAME.config.toml, chosen with -p NAME."
        yield host.refusal(profile.spot, "the key profile is no longer taken", suggestion)
    for each in _numbers(host):
        if each == host.first(*each.keys) and (wanted := _wanted(host, each)):
            yield host.refusal(each.spot, f"{each.shown}, but it takes {wanted}", _instead(each))
    for name in dict.fromkeys(
        each.keys[-1] for held in host.written(SERVERS) for each in held.children()
    ):
        yield from _of_entry(host, host.written(SERVERS, name))


def doubts(host: Layered) -> Iterator[Finding]:
    for each in _numbers(host):
        if each.file.ignored:
            yield _not_trusted(host, each)
        elif not _wanted(host, each):
            yield from _of_value(host, each)
    for top in host.everywhere():
        yield from host.strays(top, _AT_THE_TOP, _where_it_belongs)
        for key in ("mcpServers", "mcp-servers"):
            if misnamed := top.child(key):
                message = f"No server is loaded from {key}."
                yield misnamed.spot.finding("wrong-case", message, f"Write [{SERVERS}.NAME].")
    for server in (each for held in host.everywhere(SERVERS) for each in held.children()):
        yield from host.strays(server, _IN_A_SERVER, _where_it_belongs)
        yield from host.variables_in_entry(server.child("env"), _SET_IT)
        tools = server.child("tools")
        for tool in tools.children() if tools else ():
            yield from host.strays(tool, (names.TOOL_TOKENS,), _where_it_belongs)
        has_limit = any(map(server.child, _IN_A_SERVER))
        if server.file.ignored and not has_limit:
            yield _not_trusted(host, server)
    yield from _in_old_profiles(host)


def fix(host: Layered, managed: str) -> Iterator[Fix]:
    """Unquote numbers, unless the number is itself in doubt."""
    quoted: dict[str, list[Written]] = {}
    for each in _numbers(host):
        if jsonedit.is_quoted_number(each.value) and not any(
            _of_value(host, each._replace(value=int(each.value)))
        ):
            quoted.setdefault(each.file.doc.path, []).append(each)
    for path, values in quoted.items():
        if rewrite.may_edit(path, managed):
            yield from rewrite.rewrite(path, partial(_unquoted, path, values))


def _unquoted(path: str, values: list[Written], text: str) -> tuple[str, list[Fix]]:
    doc = TomlDoc(path, text)
    numbers: dict[Keys, object] = {e.keys: int(e.value) for e in values if doc.has_pair(e.keys)}
    done = [
        Fix(path, doc.line(*keys), f"wrote {keys[-1]} as the number {n}")
        for keys, n in numbers.items()
    ]
    return doc.with_values(numbers), done


def _numbers(host: Layered) -> Iterator[Written]:
    """Every limit that stands where Codex reads it."""
    for key in _AT_THE_TOP:
        yield from host.everywhere(key)
    yield from host.everywhere(*names.SCRIPT_YIELD)
    for server in (each for held in host.everywhere(SERVERS) for each in held.children()):
        yield from filter(None, map(server.child, _IN_A_SERVER))
        tools = server.child("tools")
        yield from filter(
            None, (t.child(names.TOOL_TOKENS) for t in (tools.children() if tools else ()))
        )


def _wanted(host: Layered, at: Written) -> str:
    """What the key takes, if its value is not that."""
    value = at.value
    if at.keys[-1] in _IN_SECONDS:
        fits = is_number(value) and 0 <= value <= host.rule(rules.MOST_SECONDS)
        return "" if fits else "a number of seconds"
    return "" if is_number(value) and isinstance(value, int) and value >= 0 else "a whole number"


def _instead(at: Written) -> str:
    key, text = at.keys[-1], str(at.value)
    if key in _IN_SECONDS and (seconds := durations.read(text)):
        return f"Write {key} = {seconds:g}"
    if jsonedit.is_quoted_number(at.value):
        number = (
            int(text) // 1000
            if key in _IN_SECONDS and meant_as_milliseconds(int(text))
            else int(text)
        )
        return f"Write {key} = {number}, with no quotes."
    return "Write a number with no unit and no quotes. No value turns a limit off."


def _of_entry(host: Layered, written: list[Written]) -> Iterator[Finding]:
    first, name = written[0], written[0].keys[-1][:60]
    if not isinstance(first.value, dict):
        suggestion = f"A limit goes in a server's own table, [{SERVERS}.NAME]."
        yield host.refusal(first.spot, f"{name} stands where a server should", suggestion)
        return
    keys = {key for each in written for key in table(each.value)}
    # A file that is judged alone may only add to a server of another file.
    if not keys & {"command", "url"} and first.file.role != "named":
        reason = f"the server {name!r} has no command or url"
        yield host.refusal(first.spot, reason, "Give it one, or remove its table.")
    env = host.first(*first.keys, "env")
    for each in env.children() if env else ():
        if not isinstance(each.value, str):
            suggestion = _SET_IT if each.keys[-1] in REAL_KEYS else "Put it in quotes."
            yield host.refusal(
                each.spot, f"{each.keys[-1][:80]} in a server's env is not a string", suggestion
            )


def _of_value(host: Layered, at: Written) -> Iterator[Finding]:
    key, number = at.keys[-1], at.value
    if key in _IN_A_SERVER and number == 0:
        message = f"{at.shown} does not turn the limit off: it rings at once."
        yield at.spot.finding("bad-value", message, "Write a long time.")
    elif key in _IN_SECONDS and number > host.rule(rules.MOST_USABLE_SECONDS):
        yield at.spot.finding(
            "bad-value", f"{at.shown} is so large that it aborts.", "Write 86400 for a day."
        )
    elif key in _IN_SECONDS and meant_as_milliseconds(number) and number < durations.LONGEST:
        message = f"{at.shown} is in seconds, so it is {durations.show(number)}."
        yield at.spot.finding(
            "wrong-unit", message, f"If you meant milliseconds, write {number / 1000:g}."
        )
    elif key == names.STARTUP_MS and (winner := host.first(*at.keys[:-1], names.STARTUP)):
        message = f"{at.shown} has no effect: {winner.shown} wins, from any file."
        yield at.spot.finding("shadowed", message, "Remove one of the two.")
    elif key in (names.STARTUP_MS, names.POLL) and durations.looks_like_seconds(number):
        message = f"{at.shown} is in milliseconds, so it is {durations.show(number / 1000)}."
        yield at.spot.finding(
            "wrong-unit", message, f"If you meant seconds, write {number * 1000}."
        )


def _where_it_belongs(at: Written) -> str:
    key = at.keys[-1].lower()
    if "token" in key:
        return (
            f"Set {names.TOKENS} at the top of the file, or {names.TOOL_TOKENS} in a tool's table."
        )
    real = names.STARTUP if "start" in key or "connect" in key else names.TOOL
    return f"Write {real} = {_in_seconds(key, at.value)} in the server's own table."


def _in_seconds(key: str, value: Any) -> str:
    if not is_number(value) or not 0 < value < math.inf:
        return "SECONDS"
    is_ms = (
        key.endswith("ms")
        or ("sec" not in key and value >= 1000 and value % 500 == 0 and value % 3600 != 0)
        or meant_as_milliseconds(value)
    )
    return f"{value / 1000 if is_ms else value:g}"


def _not_trusted(host: Layered, at: Written) -> Finding:
    where = host.launch.where
    assert where
    folder = json.dumps(where.git_root or where.project, ensure_ascii=False)
    return at.spot.finding(
        "file-not-read",
        f"{at.keys[-1][:80]} has no effect: {at.file.ignored}.",
        f'Trust it when Codex asks, or add there: [projects.{folder}] with trust_level = "trusted"',
    )


def _in_old_profiles(host: Layered) -> Iterator[Finding]:
    profiles = (each for held in host.everywhere("profiles") for each in held.children())
    held_servers = filter(None, (profile.child(SERVERS) for profile in profiles))
    for server in (each for held in held_servers for each in held.children()):
        for each in filter(None, map(server.child, _IN_A_SERVER)):
            message = f"{each.keys[-1]} has no effect: servers under [profiles] are ignored."
            yield each.spot.finding("wrong-place", message, f"Move it to [{SERVERS}.NAME].")
