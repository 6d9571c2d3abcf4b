"""Gemini CLI's session files as plain calls.

A message is written again each time that it changes, and a result is repeated in the next one. So
a call is read from its own message only, once, when it first has a result. Calls that were made
together all end when the last does, so a duration is only an upper bound.
"""

import glob
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..._files import disk, rows
from ..._files.jsondoc import items, table
from ..._model.errors import FirstbellError
from ..._model.past import LAST_OUTPUT, PastCall, Recognise, Scan
from ..._model.symptoms import Sighting
from ..engine.reader import Reader
from ..host import Where

SHELL = "run_shell_command"
_SERVER = re.compile(r"\((.{1,100}) MCP Server\)$")
_OWN_WORDS = 600  # the host's stand within this many characters of a result's start or end
_MOST_OPEN = 10_000
_SPOKE = re.compile(rb'"timestamp":"([^"]{1,40})","type":"gemini"')
_NEAR_THE_END = 1 << 20


def home_of(where: Where) -> str:
    return os.path.join(where.environ.get("GEMINI_CLI_HOME") or where.home, ".gemini")


def is_one(head: bytes) -> bool:
    return b'"projectHash"' in rows.first_row(head)


def files_of(where: Where, everywhere: bool) -> list[str]:
    home = home_of(where)
    folders = sorted(glob.glob(os.path.join(glob.escape(home), "tmp", "*")))
    listed = None
    with suppress(FirstbellError, *rows.MISSHAPEN):
        projects = json.loads(disk.read(os.path.join(home, "projects.json")))
        listed = projects.get("projects", projects)[where.project]
    own = [
        folder
        for folder in folders
        if everywhere or os.path.basename(folder) == listed or _root_of(folder) == where.project
    ]
    return [path for folder in own for path in rows.files_under(os.path.join(folder, "chats"))]


def calls(_: Reader, path: str, scan: Scan) -> Iterator[PastCall]:
    # For each call, when it began and on which line; None once it has been told.
    begun: dict[tuple[str, str], tuple[float, int] | None] = {}

    def hear(row: dict[str, Any], line: int) -> Iterator[PastCall]:
        batch = items(row.get("toolCalls"))
        for each in batch:
            key, at = (str(row.get("id")), str(each["id"])), rows.time_of(each)
            start = begun.setdefault(
                key, (at if not each.get("result") else rows.time_of(row), line)
            )
            if len(begun) > _MOST_OPEN:
                del begun[next(iter(begun))]
            if start and each.get("result"):
                begun[key] = None
                if call := _call(each, *start, at, scan.recognise):
                    call.took = call.waited if len(batch) == 1 and not call.timed else None
                    yield call

    return rows.read(path, scan, lambda line: b'"toolCalls"' in line, hear)


def last_spoke(path: str) -> float:
    """When the model's newest message began. It raises LookupError if none is near the end."""
    with disk.open_regular(path) as file:
        file.seek(max(0, os.path.getsize(path) - _NEAR_THE_END))
        return rows.time_of({"timestamp": _SPOKE.findall(file.read())[-1].decode()})


def _root_of(folder: str) -> str | None:
    with suppress(FirstbellError):
        return disk.decode(disk.read(os.path.join(folder, ".project_root"))).strip()
    return None


def _call(
    record: dict[str, Any], start: float, line: int, end: float, recognise: Recognise
) -> PastCall | None:
    name = str(record["name"])
    call = PastCall(str(record["id"]), start, name, line=line)
    if name == SHELL:
        call.command = str(table(record.get("args")).get("command", ""))
        call.background = bool(table(record.get("args")).get("is_background"))
    elif server := _SERVER.search(str(record.get("displayName", ""))):
        call.server = server[1]
    elif name.startswith("mcp_"):
        call.server = name.split("_")[1]
    else:
        return None
    call.waited = call.rang_after = max(0, end - start)
    response = table(table(record["result"][0].get("functionResponse")).get("response"))
    if error := response.get("error"):
        call.seen = in_error(str(error), recognise) if call.server else []
    else:
        output = str(response.get("output", ""))
        call.seen = in_output(output, recognise, is_command=name == SHELL)
        call.last_output = output[-LAST_OUTPUT:].removesuffix("</untrusted_context>")
    return call


def in_error(error: str, recognise: Recognise) -> list[Sighting]:
    """Of an MCP call. Its arguments, and the tool's own error, are quoted and may say anything."""
    said = error.rpartition(" with response: ")[2]
    if '"isError":true' in said and '"content":[' in said:
        return []
    found = recognise(f"reported tool error for function call {said[-_OWN_WORDS:]}")
    return [seen for seen in found if not seen.causes[0].is_about_a_command]


def in_output(output: str, recognise: Recognise, *, is_command: bool) -> list[Sighting]:
    """Output may quote a message, so each counts only where Gemini CLI puts it."""
    start, found = output[:_OWN_WORDS], []
    if start.startswith("Output too large. Showing first"):
        heading, _, start = start.partition("\n")
        found += recognise(heading)
    start = start.removeprefix("<untrusted_context>\n")
    if is_command and start.startswith("Command was automatically cancelled"):
        found = recognise(start.partition("\n")[0]) + found
    last_line = output[-_OWN_WORDS:].rpartition("\n")[2]
    if last_line.startswith("... [Tool output truncated"):
        found += [seen for seen in recognise(last_line) if seen.causes[0].role == "output.bytes"]
    return found
