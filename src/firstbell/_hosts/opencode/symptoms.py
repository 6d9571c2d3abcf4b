"""OpenCode's messages."""

from ..._model import wordings
from ..._model.symptoms import TIME, Cause, Fate, Symptom
from .entries import BASH_VARIABLE


def _cause(key: str, setting: str, fate: Fate, remedy: str, role: str, *usual: float) -> Cause:
    return Cause(
        f"opencode.{key}", "OpenCode", setting, fate, remedy, usual, host="opencode", role=role
    )


TIMEOUT = _cause(
    "timeout",
    "mcp.NAME.timeout, else experimental.mcp_timeout (milliseconds), in opencode.json",
    "unknown",
    "Raise the server's timeout, or have it send progress, which resets the timer.",
    "mcp.idle",
    60,
)._replace(hint="OpenCode, 60s after the last progress")
NOT_THERE = TIMEOUT._replace(
    setting=(
        "mcp.NAME.timeout (milliseconds) in opencode.json, which gives no more than 60s to start"
    ),
    fate="unsent",
    remedy="If the server is slow to start, or its timeout is written in seconds, raise that. Any "
    "other failure to connect reads the same; `opencode mcp list` shows which.",
    usual=(30,),
    evidence="inferred",
    hint="",
    role="mcp.connect",
)
SOCKET = _cause(
    "socket",
    "none",
    "unknown",
    "Have the server send its headers at once and then keep-alives, or use `firstbell wrap --url`.",
    "mcp.socket",
    300,
    330,
    360,
)._replace(hint="OpenCode, after five to six minutes")
SHELL = _cause(
    BASH_VARIABLE,
    f"the variable {BASH_VARIABLE} (milliseconds), or the call's own timeout",
    "killed",
    "Raise the variable, or tell the model to give a longer timeout: there is no ceiling.",
    "bash.timeout",
    120,
)
OUTPUT = _cause(
    "tool_output",
    "tool_output.max_lines (2,000) and tool_output.max_bytes (51,200) in opencode.json",
    "saved",
    "Read the file, or raise tool_output.max_lines and tool_output.max_bytes.",
    "",
)

SYMPTOMS = (
    Symptom(
        "terminated command after exceeding timeout",
        (
            r"(?:terminated command after exceeding timeout|Command exceeded timeout of(?= "
            rf"\w+ ms))(?: {TIME})?"
        ),
        (SHELL,),
    ),
    Symptom(
        "the output was truncated",
        r"(?:succeeded but the output was truncated|\.\.\.output truncated\.\.\.(?= Full output))"
        r"(?:.{0,30}saved to: (?P<path>\S+))?",
        (OUTPUT,),
    ),
    Symptom(
        "server unavailable ... key=",
        r"server unavailable.{0,60}?\bkey=(?P<server>\S{1,100})|call unavailable tool '\w+_",
        (NOT_THERE,),
    ),
    *wordings.request_timed_out(TIMEOUT),
    wordings.operation_timed_out(SOCKET),
)
BY_OWNER = {"OpenCode": SYMPTOMS}
