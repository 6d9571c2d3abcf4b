"""What an event says has happened, and what the session's record adds.

Codex fires nothing when a timer rings, nor when it cuts what a script prints. Those are found in
the record at the next event, which is the end of the turn at the latest.
"""

import json
import os
from collections.abc import Iterator
from typing import Any

from ..._files.jsondoc import items, table
from ..._model.calls import Tool
from ..._model.hooks import Happening
from ..._model.past import Scan
from ..._model.plan import ANY_COMMAND
from ..._model.symptoms import FATES, Sighting, Size
from ..engine import causes
from ..engine.reader import Reader
from ..host import Launch
from . import sessions

Json = dict[str, Any]


def with_its_model(event: Json, launch: Launch) -> Launch:
    """The user may have chosen it in the session, and it decides the limits."""
    if not (launch.where and isinstance(event.get("model"), str)):
        return launch
    flag = json.dumps({"model": event["model"]})
    return launch._replace(where=launch.where._replace(settings=flag))


def happenings(reader: Reader, event: Json) -> Iterator[Happening]:
    yield from _in_record(reader, str(event.get("transcript_path")), str(event.get("turn_id")))
    # A script gets the result, and may print little of it.
    is_direct = event.get("model") not in reader.rule("script_models")
    if event.get("hook_event_name") == "PostToolUse" and is_direct:
        yield from _in_event(reader, event)


def _in_event(reader: Reader, event: Json) -> Iterator[Happening]:
    tool, response = str(event.get("tool_name")), event.get("tool_response")
    key = f"the output of {event.get('tool_use_id')}"
    if tool == "Bash" and (warning := sessions.TRUNCATED.match(str(response))):
        size = Size("tokens", int(warning[1]), None)
        cut = Sighting((causes.cause(reader.spec, "output"),), size=size)
        yield Happening(ANY_COMMAND, [cut], key=key)
    elif tool.startswith("mcp__") and not table(response).get("structuredContent"):
        blocks = [table(block) for block in items(table(response).get("content"))]
        if len(blocks) == 1 and (whole := str(blocks[0].get("text", ""))):
            yield Happening(Tool(tool.split("__")[1], ""), whole=whole, key=key)


def _in_record(reader: Reader, path: str, turn: str) -> Iterator[Happening]:
    if not os.path.isfile(path):
        return
    for past in sessions.calls_of_turn(reader, path, Scan(causes.recogniser(reader.spec)), turn):
        for seen in past.seen:
            fate = seen.causes[0].fate
            if fate == "moved":  # this is Codex's everyday way, and loses nothing
                key = f"the first yield by {seen.causes[0].name_in_plans}"
            else:
                key = f"the {'timer' if FATES[fate].timed else 'output'} of {past.id}"
            yield Happening.of_past(past)._replace(seen=[seen], key=key)
