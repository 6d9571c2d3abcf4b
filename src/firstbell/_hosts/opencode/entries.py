"""The keys of opencode.json that bear on a call, and which servers' entries OpenCode takes.

Each file is checked alone, and only then merged key by key. An entry is either a whole server or
just `{"enabled": …}`. One that is not a sound server but has `enabled` passes as the second kind,
and so loses every other key in silence; without `enabled`, it keeps OpenCode from starting.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..._files.jsondoc import is_whole, table
from ..layered import Layered, Written

GLOBAL = ("experimental", "mcp_timeout")
MAX_BYTES, MAX_LINES = ("tool_output", "max_bytes"), ("tool_output", "max_lines")
BASH_VARIABLE = "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS"
UNKNOWN = "(not set here)"  # stands for a bare {env:NAME} that has no number

_BARE_VARIABLE = re.compile(r'"(?:[^"\\\n]|\\.)*+"|//.*|\{env:(\w+)\}')
_NUMBER = re.compile(r"\s*(?:[0-9]{1,30}(?:\.[0-9]*)?)(?:[eE]\+?[0-9]{1,2})?\s*")


class Flaw(NamedTuple):
    at: Written
    reason: str


def with_bare_variables(text: str, environ: Mapping[str, str]) -> str:
    """Those inside strings stay as they are, since they may be secrets."""

    def value(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        given = environ.get(found[1], "")
        return (
            given.strip()
            if re.fullmatch(r"-?[0-9.]{1,30}|true|false", given.strip())
            else f'"{UNKNOWN}"'
        )

    return _BARE_VARIABLE.sub(value, text)


def is_positive(value: Any) -> bool:
    return is_whole(value) and value > 0


def number(value: Any) -> float | None:
    """A positive whole number, or an object whose `catalog` and `execution` are the same one."""
    if isinstance(value, dict):
        is_simple = (
            set(value) == {"catalog", "execution"} and value["catalog"] == value["execution"]
        )
        value = value["catalog"] if is_simple else None
    return value if is_positive(value) else None


def of_variable(text: str) -> float | None:
    return number(float(text)) if _NUMBER.fullmatch(text) else None


def every(host: Layered) -> Iterator[Written]:
    """Each server's entry in each file, highest first."""
    for each in (each for held in host.written("mcp") for each in held.children()):
        if each.keys[-1] == "servers" and "type" not in table(each.value):
            yield from each.children()
        elif each.keys[-1] != "timeout":
            yield each


def flaw(entry: Written) -> Flaw | None:
    """Why an entry is not a whole server."""
    fields, timeout = table(entry.value), entry.child("timeout")
    kind = fields.get("type")
    if kind not in ("local", "remote"):
        return Flaw(entry.child("type") or timeout or entry, 'it has no type "local" or "remote"')
    if kind == "local" and not isinstance(fields.get("command"), list):
        return Flaw(entry.child("command") or entry, "its command is not a list")
    if kind == "remote" and not isinstance(fields.get("url"), str):
        return Flaw(entry.child("url") or entry, "it has no url")
    if timeout and not (
        is_positive(timeout.value) or isinstance(timeout.value, dict) or timeout.value == UNKNOWN
    ):
        return Flaw(timeout, f"{timeout.shown} is not a positive whole number")
    return None


def is_a_switch(entry: Written) -> bool:
    return isinstance(table(entry.value).get("enabled"), bool)


def of_server(host: Layered, name: str) -> list[Written]:
    return [entry for entry in every(host) if entry.keys[-1] == name]


def merged(written: list[Written]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for entry in reversed(written):
        given = table(entry.value)
        for key, value in given.items():
            if key == "enabled" or not flaw(entry):
                fields[key] = table(fields.get(key)) | value if isinstance(value, dict) else value
    return fields
