"""Findings about names: invented, removed, or real but written where nothing looks."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from ..._files.jsondoc import JsonDoc, Keys, table
from ..._model.findings import Finding
from . import names, rules
from .check_settings import applies, at_key
from .settings import Settings
from .sources import Source

_OURS = re.compile(r"(?i)(CLAUDE_(CODE_)?|BASH_|MCP_|MAX_MCP_|(DEFAULT|MAX)_(BASH|MCP)_)\w*")
_LIMIT = re.compile(r"(?i)TIMEOUT|OUTPUT_(LENGTH|TOKENS?|CHARS|LIMIT|SIZE)|MAX_OUTPUT")
_TOOL_WORDS = frozenset(
    """
    CLAUDE CODE BASH SHELL COMMAND CMD MCP TOOL TOOLS CALL SERVER DEFAULT MAX MAXIMUM TIMEOUT MS
    SECONDS SEC SECS IDLE REQUEST CONNECT CONNECTION STARTUP INIT EXECUTION EXEC RESPONSE OUTPUT
    LENGTH TOKEN TOKENS CHARS LIMIT SIZE HTTP SSE READ
    """.split()
)
_REAL_KEYS = ("askUserQuestionTimeout", "dialogExpiry")
_INVENTED_KEY = re.compile(
    r"(?i)(llm|api|bash|mcp|tool|command|shell|request|default|max)*timeout(ms|seconds)?"
)
_KNOWN = {name.upper() for name in (*names.READ, *names.UNRELATED, *_REAL_KEYS)}


def in_file(source: Source, settings: Settings) -> Iterator[Finding]:
    doc = source.doc
    places: list[Keys] = [("env", name) for name in table(doc.data.get("env"))]
    places += [(key,) for key in doc.data if source.kind == "settings"]
    for keys in places:
        name = str(keys[-1])
        since = names.REMOVED.get(name)
        if since and (settings.host.release or rules.NEWEST_MEASURED) >= rules.version(since):
            message = f"{name} has done nothing since Claude Code {since}."
            suggestion = f"Remove it. {names.CONNECT} limits connecting to an MCP server."
            yield at_key(doc, keys, "removed", message, suggestion)
        elif nearest := _meant(name, top_level=len(keys) == 1):
            where = "" if nearest == names.MAX_CHARS else ', in "env"'
            yield at_key(doc, keys, "unknown-name", *_unknown(name, nearest + where))
    if source.kind == "settings" and not source.fault:
        yield from _buried(doc, settings)


def in_environment(variables: Iterable[str]) -> Iterator[Finding]:
    for name in variables:
        if _LIMIT.search(name) and (nearest := _meant(name, top_level=False)):
            yield Finding(
                "unknown-name", "warning", name[:80], None, None, *_unknown(name, nearest)
            )


def _unknown(name: str, nearest: str) -> tuple[str, str]:
    return (
        f"{name[:80]} is not a name that Claude Code documents.",
        f"The nearest real one is {nearest}.",
    )


def _buried(doc: JsonDoc, settings: Settings) -> Iterator[Finding]:
    """Real names under the wrong key, or under a key that a later duplicate replaces."""
    if not any(name in doc.text for name in names.READ):
        return
    for keys, line, counts in doc.walk():
        *parents, name = keys
        if name not in names.READ or "mcpServers" in parents:
            continue
        if parents not in ([], ["env"]):
            code, reason = "wrong-place", f'it stands under "{".".join(parents)[:80]}"'
            home = "the top" if name == names.MAX_CHARS else '"env", at the top'
            suggestion = f"Move it to {home} of the file."
        elif not counts:
            code, reason = (
                "shadowed",
                'it, or its "env", is written twice, and only the last counts',
            )
            suggestion = "Merge the two."
        else:
            continue
        message = f"{name} has no effect: {reason}. {applies(settings, name)}"
        yield Finding(code, "warning", name, doc.path, line, message, suggestion)


def _meant(name: str, top_level: bool) -> str | None:
    known = name.strip().upper() in _KNOWN or name in names.REMOVED
    return None if known else _nearest(name, top_level)


def _nearest(name: str, top_level: bool) -> str | None:
    """The real name that was probably meant, or None if this is another program's business."""
    words = set(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper().split("_"))
    misspelt = get_close_matches(name[:80].upper(), names.BY_UPPER, 1, 0.92)
    invented = _OURS.fullmatch(name) and _LIMIT.search(name) and words <= _TOOL_WORDS
    if misspelt or not (invented or (top_level and _INVENTED_KEY.fullmatch(name[:80]))):
        return names.BY_UPPER[misspelt[0]] if misspelt else None
    if words & {"LLM", "API"} or (
        words <= {"CLAUDE", "CODE", "REQUEST", "TIMEOUT", "MS"} and "REQUEST" in words
    ):
        return "API_TIMEOUT_MS"
    if ("MCP" not in words and "TOOL" not in words) or "BASH" in words:
        return (
            names.BASH_OUTPUT
            if "OUTPUT" in words
            else names.BASH_MAX
            if "MAX" in words
            else names.BASH_DEFAULT
        )
    if words & {"CONNECT", "CONNECTION", "STARTUP", "INIT"}:
        return names.CONNECT
    return names.TOKENS if "OUTPUT" in words else names.IDLE if "IDLE" in words else names.WALL
