"""OpenCode's rule table."""

from ..rules import Table, fixed

MEASURED = ["1.17.11", "1.19.5"]

BASH_MS = fixed(
    "bash.timeout", "The default; the command is stopped, and there is no ceiling (ms)", 120_000
)
CONNECT_MS = fixed(
    "mcp.connect", "The default; only the server's own `timeout` sets it (ms)", 30_000
)
CONNECT_MOST = fixed("mcp.connect", "It is never more than (s)", 60)
IDLE_MS = fixed(
    "mcp.idle", "The default; progress resets it, and there is no wall limit (ms)", 60_000
)
SOCKET = fixed("mcp.socket", "Over HTTP, whatever is set; it rings up to a minute later (s)", 300)
BYTES = fixed("output.bytes", "The default `tool_output.max_bytes`", 51_200)
LINES = fixed("output.lines", "The default `tool_output.max_lines`", 2_000)

TABLE = Table("opencode", "OpenCode", MEASURED, list(globals().values()))
