"""Gemini CLI's messages."""

from ..._model import wordings
from ..._model.symptoms import TIME, Cause, Fate, Symptom

_FILE = "in ~/.gemini/settings.json"
_REQUEST = f"model.requestTimeoutMs (milliseconds) {_FILE}; the server's timeout does not change it"


def _cause(key: str, setting: str, fate: Fate, remedy: str, role: str, *usual: float) -> Cause:
    return Cause(
        f"gemini.{key}", "Gemini CLI", setting, fate, remedy, usual, host="gemini", role=role
    )


TIMEOUT = _cause(
    "timeout",
    f"mcpServers.NAME.timeout (milliseconds) {_FILE}",
    "unknown",
    "Raise the server's timeout; progress does not extend it. Over HTTP, an answer that is lost "
    "after 300s of silence ends the same way, and then the server must send keep-alives.",
    "mcp.wall",
    600,
)._replace(hint="Gemini CLI, at 600s")
NOT_THERE = TIMEOUT._replace(
    fate="unsent",
    remedy="If the server's timeout is short, or written in seconds, raise it: it is also the time "
    "to start. Any other failure to connect reads the same; /mcp list shows which.",
    evidence="inferred",
    hint="",
    role="mcp.connect",
)
PROMPTS = NOT_THERE._replace(
    setting="none",
    remedy="That release gave the listing of prompts 60s, whatever the server's timeout. Have the "
    "server answer prompts/list, or not offer prompts; or update Gemini CLI.",
    usual=(60,),
    evidence="reports only",
    role="",
)
HEADERS = _cause(
    "headers_timeout",
    _REQUEST,
    "unknown",
    "Raise model.requestTimeoutMs, or have the server send its headers at once.",
    "mcp.first_byte",
    60,
)._replace(hint="Gemini CLI, at 60s")
BODY = _cause(
    "body_timeout",
    _REQUEST,
    "unknown",
    "Have the server send keep-alives, or raise model.requestTimeoutMs above 300s.",
    "mcp.socket",
    300,
)._replace(hint="Gemini CLI, at 300s")
IDLE = _cause(
    "inactivityTimeout",
    f"tools.shell.inactivityTimeout (seconds; 0 is off) {_FILE}",
    "killed",
    "Raise tools.shell.inactivityTimeout, or have the command print as it goes: a pipe into tail "
    "is silent.",
    "bash.idle",
    300,
)
THRESHOLD = _cause(
    "truncateToolOutputThreshold",
    f"tools.truncateToolOutputThreshold (characters) {_FILE}",
    "saved",
    "Read the file, or raise tools.truncateToolOutputThreshold. Past 65,536 bytes no value helps.",
    "output.chars",
)
BYTES = _cause(
    "output_bytes", "none", "saved", "Read the file: only the first 65,536 bytes are shown.", ""
)
BUFFER = BYTES._replace(
    fate="lost", remedy="Only the last 16 MiB are kept. Have the command write to a file."
)
OLDER = BYTES._replace(
    fate="lost", remedy="An older result was shortened to save room. Have the model fetch it again."
)
_FAILED = r"(?:MCP tool '(?P<tool>[^']{1,100})' )?reported tool error for function call.{0,4000}?"
_SAID = r'"message": ?"(?:TypeError: )?'

SYMPTOMS = (
    Symptom("reported tool error ... -32001", rf"{_FAILED}-32001: Request timed out", (TIMEOUT,)),
    Symptom(
        "reported tool error ... fetch failed",
        rf"{_FAILED}{_SAID}fetch failed",
        (HEADERS,),
        needs_time=True,
    ),
    Symptom(
        "reported tool error ... terminated",
        rf'{_FAILED}{_SAID}terminated"',
        (BODY,),
        needs_time=True,
    ),
    Symptom(
        "Error discovering prompts from ... -32001",
        r"Error discovering prompts from (?P<server>[^\s:]{1,100}).{0,200}?-32001"
        r"(?:.{0,30}Request timed out)?(?:.{0,2000}?timeout\W{1,4}[0-9]+)?",
        (PROMPTS,),
    ),
    Symptom("MCP issues detected", r"MCP issues detected", (NOT_THERE,), unless=r"-32001"),
    Symptom(
        "exceeded the timeout of ... without output",
        rf"exceeded the timeout of (?:{TIME}|NaN minutes )without output",
        (IDLE,),
    ),
    Symptom(
        "Output too large. Showing first",
        r"Output too large\. Showing first(?:.{0,90}output see: (?P<path>\S+))?",
        (THRESHOLD,),
    ),
    Symptom(
        "truncated to conserve memory",
        r"Tool output truncated to conserve memory(?:.{0,30}output see: (?P<path>\S+))?",
        (BYTES,),
    ),
    Symptom("The buffer is limited to", r"The buffer is limited to [0-9]+ ?MB", (BUFFER,)),
    Symptom(
        "collapsed from previous turn",
        r"collapsed from previous turn|<tool_output_masked>",
        (OLDER,),
    ),
    *wordings.request_timed_out(TIMEOUT),
    wordings.headers_timeout(HEADERS),
    wordings.body_timeout(BODY),
    wordings.fetch_failed(HEADERS),
)
BY_OWNER = {"Gemini CLI": SYMPTOMS}
