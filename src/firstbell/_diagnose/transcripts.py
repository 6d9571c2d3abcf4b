"""Stream Claude Code's transcripts as calls with their results."""

import json
import os
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from .._files import disk
from .._files.jsondoc import items, table

MOST_ROW_BYTES = 64 << 20
_MOST_OPEN = 10_000
_REPORT_EVERY = 4 << 20
_NOTICE = re.compile(r"<(task-id|status|summary|result)>(.{0,2000}?)</\1>", re.DOTALL)
_decode = json.JSONDecoder().raw_decode


class Use(NamedTuple):
    id: str
    tool: str
    command: str
    timeout_ms: object
    background: bool
    at: float
    version: str
    line: int


class Answer(NamedTuple):
    use: Use
    at: float
    error: bool
    text: str
    record: object  # the row's toolUseResult


class Notice(NamedTuple):
    """The end of a background task."""

    task: str
    status: str
    text: str
    at: float


class Reader:
    """Memory is bounded by the longest row and the calls that are open at once."""

    def __init__(self, advance: Callable[[int], None]) -> None:
        self.rows = 0
        self.skipped = 0
        self._advance = advance

    def events(self, path: str) -> Iterator[Answer | Notice]:
        uses: dict[str, Use] = {}
        for number, line in self._lines(path):
            # Most rows hold none of this, and looking is far cheaper than parsing.
            wanted = b'"tool_use' in line or b"<task-notification>" in line
            try:
                if wanted:
                    yield from _events(_decode(line.decode(errors="replace"))[0], number, uses)
                elif not (line.endswith(b"}") and line.startswith(b"{") and b'"type"' in line):
                    self.skipped += 1
            except (
                ValueError,
                LookupError,
                TypeError,
                AttributeError,
                RecursionError,
                OverflowError,
            ):
                self.skipped += 1

    def _lines(self, path: str) -> Iterator[tuple[int, bytes]]:
        number = told = 0
        with disk.open_regular(path, buffering=1 << 20) as file:
            while line := file.readline(MOST_ROW_BYTES):
                number += 1
                if len(line) == MOST_ROW_BYTES:
                    while line and not line.endswith(b"\n"):
                        line = file.readline(MOST_ROW_BYTES)
                    line = b"too long"
                if line := line.strip(b" \t\r\n\xef\xbb\xbf"):
                    self.rows += 1
                    yield number, line
                if not number % 64 and file.tell() - told > _REPORT_EVERY:
                    self._advance(file.tell() - told)
                    told = file.tell()
            self._advance(file.tell() - told)


def _events(row: dict[str, Any], number: int, uses: dict[str, Use]) -> Iterator[Answer | Notice]:
    kind = row["type"]
    content = (
        row.get("content")
        if kind == "queue-operation"
        else table(row.get("message")).get("content")
    )
    if isinstance(content, str):
        if content.startswith("<task-notification>"):
            fields = dict(reversed(_NOTICE.findall(content[:8000])))
            text = fields.get("result", "").strip() or fields.get("summary", "")
            yield Notice(fields["task-id"], fields.get("status", ""), text, _time(row))
        return
    for block in items(content):
        if block["type"] == "tool_use" and kind == "assistant":
            name, given = str(block["name"]), table(block.get("input"))
            if name == "Bash" or name.startswith("mcp__"):
                command = str(given.get("command", "")) if name == "Bash" else ""
                background = name == "Bash" and bool(given.get("run_in_background"))
                version = str(row.get("version", ""))
                uses[block["id"]] = Use(
                    str(block["id"]),
                    name,
                    command,
                    given.get("timeout"),
                    background,
                    _time(row),
                    version,
                    number,
                )
                if len(uses) > _MOST_OPEN:
                    del uses[next(iter(uses))]
        elif block["type"] == "tool_result" and (use := uses.pop(block["tool_use_id"], None)):
            body = block.get("content", "")
            text = body if isinstance(body, str) else "".join(part.get("text", "") for part in body)
            yield Answer(
                use, _time(row), bool(block.get("is_error")), text, row.get("toolUseResult")
            )


def _time(row: dict[str, Any]) -> float:
    return datetime.fromisoformat(row["timestamp"]).timestamp()


def files_under(folder: str) -> list[str]:
    """Subagents' transcripts are in subfolders."""
    paths = (os.path.join(top, name) for top, _, names in os.walk(folder) for name in names)
    return sorted(path for path in paths if path.endswith(".jsonl") and os.path.isfile(path))


def project_folder(user_folder: str, project: str) -> str:
    return os.path.join(user_folder, "projects", re.sub(r"[^A-Za-z0-9]", "-", project))
