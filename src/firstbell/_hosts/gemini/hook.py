"""What an AfterTool event says has happened. It comes before any limit on output applies."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..._files import rows
from ..._files.jsondoc import items, table
from ..._model.calls import Tool
from ..._model.errors import FirstbellError
from ..._model.hooks import Happening
from ..._model.plan import ANY_COMMAND
from ..engine import causes
from ..engine.reader import Reader
from . import sessions

Json = dict[str, Any]
_OPENING, _CLOSING = "<untrusted_context>\n", "\n</untrusted_context>"
_AFTER_THE_OUTPUT = re.compile(r"(?:\nExit Code: ([0-9]{1,3}))?(?:\nProcess Group PGID: [0-9]+)?\Z")
_ROUNDING = 3.0  # a command's time is given in tenths of a minute


def happenings(reader: Reader, event: Json) -> Iterator[Happening]:
    response = table(event.get("tool_response"))
    if server := table(event.get("mcp_context")).get("server_name"):
        yield _of_tool(reader, Tool(str(server), ""), response, event)
    elif event.get("tool_name") == sessions.SHELL:
        yield _of_command(reader, str(response.get("llmContent", "")), event)


def _of_command(reader: Reader, text: str, event: Json) -> Happening:
    if seen := sessions.in_output(text, causes.recogniser(reader.spec), is_command=True):
        return Happening(
            ANY_COMMAND, seen, _lasted(event), may_have_waited=True, rounding=_ROUNDING
        )
    text = _bare(text).removeprefix("Output: ")
    after = _AFTER_THE_OUTPUT.search(text, max(0, len(text) - 100))
    assert after  # it may be empty
    return Happening(ANY_COMMAND, whole=text[: after.start()], exit_code=int(after[1] or 0))


def _of_tool(reader: Reader, call: Tool, response: Json, event: Json) -> Happening:
    if error := table(response.get("error")).get("message"):
        seen = sessions.in_error(str(error), causes.recogniser(reader.spec))
        return Happening(call, seen, _lasted(event), may_have_waited=True)
    blocks = [table(block) for block in items(response.get("llmContent"))]
    whole = "\n".join(_bare(str(block["text"])) for block in blocks if "text" in block)
    # Words for the model would be one more block, and a result of two escapes the limit.
    return Happening(call, whole=whole, blocks=len(blocks), tells_the_model=False)


def _bare(text: str) -> str:
    return text.removeprefix(_OPENING).removesuffix(_CLOSING)


def _lasted(event: Json) -> float:
    """At most this. The event has no duration, but the record has when the model last spoke."""
    with suppress(FirstbellError, OSError, *rows.MISSHAPEN):
        return rows.time_of(event) - sessions.last_spoke(event["transcript_path"])
    return math.inf
