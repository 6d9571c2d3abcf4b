"""Codex's session files as plain calls.

One cut can stand in a file twice, as an event and as the result that the model got, and inside a
script the two have different ids. So each kind of cut is taken from one place only: an MCP timeout
from its event, and a yield or a cut of output from the result. A poll that yields again is no new
cut.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from ..._files import disk, rows
from ..._files.jsondoc import as_seconds, items, table
from ..._model.errors import FirstbellError
from ..._model.past import LAST_OUTPUT, PastCall, Scan
from ..._model.symptoms import Sighting, Size
from ..engine import causes
from ..engine.reader import Reader
from ..host import Where

Json = dict[str, Any]
_MOST_OPEN = 10_000
_FIRST_ROW = 1 << 20  # it holds the model's instructions too
_COMMANDS = ("exec_command", "shell", "shell_command", "local_shell")
_POLLS = ("write_stdin", "wait")
_RUNNING = re.compile(
    r"Wall time: ([0-9.]{1,20}) seconds\nProcess running with session ID ([0-9]+)"
)
_RUNNING_IN_SCRIPT = re.compile(
    r'\{"chunk_id":"\w+","wall_time_seconds":([0-9.]{1,20}),"session_id":([0-9]+)'
)
TRUNCATED = re.compile(r"Warning: truncated output \(original token count: ([0-9]{1,15})\)")
_GAP = re.compile(r"…[0-9]+ (?:tokens|chars) truncated…|\[\.\.\. omitted [0-9]+ of [0-9]+ lines")
_KILLED = re.compile(r"command timed out after ([0-9]{1,12}) milliseconds")
_IN_SCRIPT = re.compile(r"""\bcmd["']?\s*:\s*["'`]([^"'`\n]{1,400})""")


def home_of(where: Where) -> str:
    return where.environ.get("CODEX_HOME") or os.path.join(where.home, ".codex")


def is_one(head: bytes) -> bool:
    return bool(re.search(rb'"type": ?"session_meta"', rows.first_row(head)))


def files_of(where: Where, everywhere: bool) -> list[str]:
    """They are kept by date, so each one's first row has to say whose it is."""
    paths = rows.files_under(os.path.join(home_of(where), "sessions"))
    # One that cannot be read may be this project's, and is to be named.
    return [
        path
        for path in paths
        if everywhere or not os.access(path, os.R_OK) or _folder_of(path) == where.project
    ]


def calls(reader: Reader, path: str, scan: Scan) -> Iterator[PastCall]:
    session = _Session(reader, scan)
    yield from rows.read(path, scan, _is_wanted, session.hear)
    yield from session.running.values()


def calls_of_turn(reader: Reader, path: str, scan: Scan, turn: str) -> Iterator[PastCall]:
    """From the first row that names the turn."""
    session, has_begun = _Session(reader, scan), False

    def is_wanted(line: bytes) -> bool:
        nonlocal has_begun
        has_begun = has_begun or turn.encode() in line
        return has_begun and _is_wanted(line)

    yield from rows.read(path, scan, is_wanted, session.hear)
    yield from session.running.values()


def _folder_of(path: str) -> str | None:
    with suppress(FirstbellError, *rows.MISSHAPEN), disk.open_regular(path) as file:
        return str(json.loads(rows.first_row(file.readline(_FIRST_ROW)))["payload"]["cwd"])
    return None


def _is_wanted(line: bytes) -> bool:
    return b'"call_id"' in line or b'"item_completed"' in line or b'"session_meta"' in line


class _Session:
    def __init__(self, reader: Reader, scan: Scan) -> None:
        self._cause = partial(causes.cause, reader.spec)
        self.running: dict[str, PastCall] = {}  # commands that have yielded, by their process
        self._scan = scan
        self._release = ""
        self._open: dict[str, PastCall] = {}

    def hear(self, row: Json, line: int) -> Iterator[PastCall]:
        payload = row["payload"]
        kind = payload.get("type")
        if row["type"] == "session_meta":
            self._release = str(payload.get("cli_version", ""))
        elif kind in ("function_call", "custom_tool_call"):
            self._asked(payload, rows.time_of(row), line)
        elif kind == "item_completed":
            yield from self._completed(payload["item"], rows.time_of(row), line)
        elif kind in ("function_call_output", "custom_tool_call_output") and (
            call := self._open.pop(payload["call_id"], None)
        ):
            yield from self._answered(call, row)

    def _asked(self, payload: Json, at: float, line: int) -> None:
        name, namespace = str(payload["name"]), str(payload.get("namespace") or "")
        call = PastCall(str(payload["call_id"]), at, name, release=self._release, line=line)
        if (namespace or name).startswith("mcp__"):
            call.server = (namespace or name).split("__")[1]
            call.tool = f"{namespace}__{name}" if namespace else name
        elif name in _COMMANDS:
            arguments = table(json.loads(payload["arguments"]))
            command = arguments.get("cmd") or arguments.get("command", "")
            call.command = str(command[-1] if isinstance(command, list) else command)
            call.asked = as_seconds(
                arguments.get("yield_time_ms" if "cmd" in arguments else "timeout_ms")
            )
        elif name == "exec":
            found = _IN_SCRIPT.search(str(payload.get("input", "")))
            call.command = found[1] if found else ""
        elif name not in _POLLS:
            return
        self._open[call.id] = call
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]

    def _completed(self, item: Json, at: float, line: int) -> Iterator[PastCall]:
        if item["type"] not in ("McpToolCall", "CommandExecution"):
            return
        duration = table(item.get("duration"))
        took = float(duration.get("secs", 0) + duration.get("nanos", 0) / 1e9)
        if yielded := self.running.pop(str(item.get("process_id")), None):
            yielded.ended_after = took
            if item.get("exit_code") != -1:  # which is for one that was killed when Codex ended
                yielded.took = took
            yielded.last_output = str(item.get("aggregated_output", ""))[-LAST_OUTPUT:]
            yield yielded
            return
        call = self._open.get(str(item["id"]))
        is_in_a_script = call is None
        if call is None:
            call = PastCall(
                str(item["id"]), at - took, "exec_command", release=self._release, line=line
            )
            call.command = str((items(item.get("command")) or [""])[-1])
            if item["type"] == "McpToolCall":
                call.server, call.tool = (
                    str(item["server"]),
                    f"mcp__{item['server']}__{item['tool']}",
                )
        call.waited = call.rang_after = took
        if error := table(item.get("error")).get("message"):
            found = self._scan.recognise(str(error)[:1000])
            call.seen = [seen for seen in found if not seen.causes[0].is_about_a_command]
        call.took = None if call.seen else took
        if is_in_a_script:
            yield call

    def _answered(self, call: PastCall, row: Json) -> Iterator[PastCall]:
        output = row["payload"]["output"]
        text = output if isinstance(output, str) else "\n".join(p.get("text", "") for p in output)
        heading, _, body = text.partition("Output:\n")
        call.waited = call.waited or max(0, rows.time_of(row) - call.at)
        call.rang_after = call.rang_after or call.waited
        process = None
        if call.tool == "exec" and heading.startswith("Script running with cell ID"):
            call.seen.append(Sighting((self._cause("mcp.background"),)))
        elif call.tool not in _POLLS and call.server is None:
            running = (
                _RUNNING_IN_SCRIPT.search(body) if call.tool == "exec" else _RUNNING.search(heading)
            )
            if running:
                call.seen.append(
                    Sighting((self._cause("bash.timeout"),), round(float(running[1]), 1))
                )
                process, call.last_output = running[2], body[-LAST_OUTPUT:]
            elif (killed := _KILLED.search(text[:300])) and re.search(r'xit.code"?: ?124', text):
                call.seen.append(Sighting((self._cause("killed"),), int(killed[1]) / 1000))
                call.last_output = body[-LAST_OUTPUT:]
        if call.server and text.startswith("unsupported call: mcp__"):
            call.seen, call.rang_after = [Sighting((self._cause("not_there"),))], 0
        metadata = table(row.get("metadata"))
        if cut := _cut(text, body.lstrip("\n"), metadata, is_script=call.tool == "exec"):
            call.seen.append(cut._replace(causes=(self._cause("output"),)))
        if process and len(self.running) < _MOST_OPEN:
            self.running[process] = call
        elif call.seen or call.tool not in ("exec", *_POLLS):  # a script's calls have their events
            yield call


def _cut(text: str, body: str, metadata: Json, *, is_script: bool) -> Sighting | None:
    """Output may quote a marker, so each counts only where Codex puts it."""
    warning = TRUNCATED.match(body)
    if is_script and not warning:  # a command's own warning, inside the JSON that a script printed
        warning = re.search(rf'"output":"{TRUNCATED.pattern}', body)
    if warning:
        return Sighting((), size=Size("tokens", int(warning[1]), None))
    middle = len(body) // 2
    if len(body) > 200 and _GAP.search(body, max(0, middle - 100), middle + 100):
        return Sighting(())
    # This cut is made on sending, so the file holds the whole text and only the limit.
    most = metadata.get("fallback_token_limit_override")
    tokens = len(text.encode(errors="replace")) // 4
    if isinstance(most, int) and tokens > most > 0:
        return Sighting((), size=Size("tokens", tokens, most))
    return None
