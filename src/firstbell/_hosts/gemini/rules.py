"""Gemini CLI's rule table."""

from ..rules import Rule, Step, Table, always, fixed

MEASURED = ["0.51.0", "0.72.0"]

IDLE = fixed("bash.idle", "The default; 0 or less is off, and there is no wall limit (s)", 300)
TIMEOUT_MS = fixed(
    "mcp.wall", "The default, for `mcp.connect` too; progress does not extend it (ms)", 600_000
)
FIRST_BYTE_MS = fixed(
    "mcp.first_byte",
    "The default, for any POST; only `model.requestTimeoutMs` sets it (ms)",
    60_000,
)
REQUEST_KEY = Rule[bool](
    "mcp.first_byte",
    "`model.requestTimeoutMs` bears on MCP calls",
    always(False),
    Step("0.72.0", True, "measured", after="0.51.0"),
)
SOCKET = fixed("mcp.socket", "The least; a longer `model.requestTimeoutMs` raises it (s)", 300)

THRESHOLD = fixed("output.chars", "The default; 0 or less is off (UTF-16 units)", 40_000)
HEAD_PERCENT = fixed("output.chars", "The head's share of what is shown (%)", 20)
TOOL_WRAPPER = fixed("output.chars", "The host's text around each block of a result counts", 41)
SHELL_WRAPPER = fixed("output.chars", "And around a command's output, about", 72)
BYTES = Rule[int | None](
    "output.bytes",
    "Then only the head is shown past this, whatever is set",
    always(None),
    Step("0.72.0", 65_536, "measured", after="0.51.0"),
)
SHELL_BUFFER = fixed("output.buffer", "A command's output loses its start past (bytes)", 16 << 20)
STDIO_MESSAGE = fixed(
    "mcp.message", "9 MB passed on stdio and 11 MB did not; taken as (bytes)", 10 << 20
)

TABLE = Table("gemini", "Gemini CLI", MEASURED, list(globals().values()))
