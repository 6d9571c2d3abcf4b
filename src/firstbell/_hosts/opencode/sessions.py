"""OpenCode's database as plain calls. It holds credentials too, which are never read."""

import json
import os
from collections.abc import Iterator
from typing import Any

from ..._files import database, rows
from ..._files.jsondoc import as_seconds, table
from ..._model.past import LAST_OUTPUT, PastCall, Recognise, Scan
from ..._model.symptoms import Sighting
from ..engine import causes
from ..engine.reader import Reader
from ..host import Where

_TABLES = ("session", "message", "part")
_QUERY = """
    SELECT part.id, part.data, session.version
    FROM part JOIN session ON session.id = part.session_id
    WHERE part.time_created >= :since AND (:project IS NULL OR session.directory = :project)
      AND part.data LIKE '%"tool"%' AND length(part.data) <= :most
"""
_OWN_TOOLS = ("apply_patch", "plan_enter", "plan_exit", "lsp_diagnostics", "lsp_hover")
_OWN_WORDS = 600


def is_one(head: bytes) -> bool:
    return head.startswith(database.MARK)


def files_of(where: Where, everywhere: bool) -> list[str]:
    data = where.environ.get("XDG_DATA_HOME") or os.path.join(where.home, ".local", "share")
    path = os.path.join(data, "opencode", "opencode.db")
    return [path] if os.path.isfile(path) else []


def calls(reader: Reader, path: str, scan: Scan) -> Iterator[PastCall]:
    wanted = {"since": scan.since * 1000, "project": scan.project, "most": rows.MOST_ROW_BYTES}
    for part_id, data, version in database.query(
        path, _TABLES, _QUERY, wanted, "OpenCode's database"
    ):
        scan.rows += 1
        try:
            call = call_of(str(part_id), json.loads(data), reader, scan.recognise)
        except rows.MISSHAPEN:
            scan.skipped += 1
            continue
        if call:
            call.release = str(version)
            yield call
    scan.advance(os.path.getsize(path))


def call_of(
    part_id: str, part: dict[str, Any], reader: Reader, recognise: Recognise
) -> PastCall | None:
    tool, state = str(part.get("tool", "")), table(part.get("state"))
    is_wanted = tool == "bash" or ("_" in tool and tool not in _OWN_TOOLS)
    if part.get("type") != "tool" or not is_wanted or state["status"] not in ("completed", "error"):
        return None
    start, end = (float(state["time"][key]) / 1000 for key in ("start", "end"))
    given, metadata = table(state.get("input")), table(state.get("metadata"))
    call = PastCall(
        part_id, start, tool, waited=max(0, end - start), rang_after=max(0, end - start)
    )
    if tool == "bash":
        call.command, call.asked = str(given.get("command", "")), as_seconds(given.get("timeout"))
        # The host's note is the last thing in the output, and a stopped command has no exit code.
        output, marker, note = str(state.get("output", "")).rpartition("_metadata>\n")
        if marker and metadata.get("exit") is None:
            shell = causes.cause(reader.spec, "bash.timeout")
            call.seen = [seen for seen in recognise(note[:_OWN_WORDS]) if seen.causes[0] == shell]
            call.last_output = output.rpartition("<")[0][-LAST_OUTPUT:]
    else:
        # Both names may hold underscores, so only the servers tell where the first ends.
        named = [name for name in reader.entries if tool.startswith(f"{name}_")]
        call.server = max(named, key=len, default=tool.partition("_")[0])
        found = recognise(str(state.get("error", ""))[:_OWN_WORDS])
        call.seen = [seen for seen in found if not seen.causes[0].is_about_a_command]
    if not call.seen:
        call.took = call.waited
    if metadata.get("truncated") is True:
        saved = str(metadata.get("outputPath", ""))[:500]
        call.seen.append(Sighting((causes.cause(reader.spec, "output"),), path=saved))
    return call
