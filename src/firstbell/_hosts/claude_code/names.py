"""The names that Claude Code reads, used to read, or never did."""

from typing import Literal

Kind = Literal["time", "size", "switch", "word"]

BASH_DEFAULT = "BASH_DEFAULT_TIMEOUT_MS"
BASH_MAX = "BASH_MAX_TIMEOUT_MS"
BASH_OUTPUT = "BASH_MAX_OUTPUT_LENGTH"
CONNECT = "MCP_TIMEOUT"
WALL = "MCP_TOOL_TIMEOUT"
IDLE = "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"
BACKGROUND = "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"
TOKENS = "MAX_MCP_OUTPUT_TOKENS"
NO_BACKGROUND = "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"
AUTO_BACKGROUND = "CLAUDE_AUTO_BACKGROUND_TASKS"
NEGOTIATION = "MCP_PROTOCOL_NEGOTIATION"
MAX_CHARS = "bashOutputMaxChars"  # a settings key, not a variable

VARIABLES: dict[str, tuple[Kind, str]] = {
    BASH_DEFAULT: ("time", "`bash.timeout` for a call that asks for none"),
    BASH_MAX: ("time", "The most that a call can ask for"),
    BASH_OUTPUT: ("size", "The read-back window; it can only lower the inline limits"),
    CONNECT: ("time", "`mcp.connect`"),
    WALL: ("time", "`mcp.wall` for a server with no `timeout`; it also raises `mcp.first_byte`"),
    IDLE: ("time", "`mcp.idle`; 0 is off"),
    BACKGROUND: ("time", "`mcp.background`; 0 is off"),
    TOKENS: ("size", "`mcp.tokens`"),
    NO_BACKGROUND: ("switch", "No call moves to the background"),
    AUTO_BACKGROUND: ("switch", "Turns on Claude Code's `mcp.background` without a terminal"),
    NEGOTIATION: ("word", "`legacy` skips the probe for the 2026 protocol"),
}
READ = (*VARIABLES, MAX_CHARS)
BY_UPPER = {name.upper(): name for name in READ}
ZERO_IS_OFF = (IDLE, BACKGROUND)

# With the release that removed each, and what there is in its place.
REMOVED = {
    "CLAUDE_CODE_CONNECT_TIMEOUT_MS": ("2.1.186", f"{CONNECT} limits connecting to an MCP server."),
    "CLAUDE_SUBAGENT_BG_SHELL_MAX_MS": ("2.1.260", "Subagents have no such limit of their own."),
}

# Documented limits that can end a call's work, but that no plan holds: each with its default.
NOT_MODELLED = {
    "CLAUDE_SUBAGENT_BG_SHELL_MAX_MS": (
        "60 min; removed in 2.1.260",
        "A subagent's background command",
    ),
    "CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS": ("10 min", "A subagent that makes no progress"),
    "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": (
        "10 min; 0 is off",
        "The wait for background subagents after the last turn, under `-p`",
    ),
    "CLAUDE_CODE_TOOL_MEMORY_LIMIT": (
        "off; a size such as `4G`",
        "Commands' memory, on Linux, from 2.1.233",
    ),
}

# Real variables that limit something other than a tool call.
UNRELATED = frozenset(
    {
        "API_FORCE_IDLE_TIMEOUT",
        "API_TIMEOUT_MS",
        "CLAUDE_AFK_TIMEOUT_MS",
        *NOT_MODELLED,
        "CLAUDE_BYTE_STREAM_IDLE_TIMEOUT_MS",
        "CLAUDE_CODE_AWS_CHAIN_RESOLVE_TIMEOUT_MS",
        "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS",
        "CLAUDE_CODE_GLOB_TIMEOUT_SECONDS",
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
        "CLAUDE_CODE_OTEL_FLUSH_TIMEOUT_MS",
        "CLAUDE_CODE_OTEL_SHUTDOWN_TIMEOUT_MS",
        "CLAUDE_CODE_PLUGIN_GIT_TIMEOUT_MS",
        "CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS",
        "CLAUDE_CODE_SYNC_PLUGIN_INSTALL_TIMEOUT_MS",
        "CLAUDE_CODE_SYNC_SKILLS_INSTALL_TIMEOUT_MS",
        "CLAUDE_CODE_SYNC_SKILLS_WAIT_TIMEOUT_MS",
        "CLAUDE_CODE_TEAM_TEARDOWN_PARK_TIMEOUT_MS",
        "CLAUDE_CODE_USER_DIALOG_TIMEOUT_MS",
        "CLAUDE_STREAM_IDLE_TIMEOUT_MS",
        "MCP_CONNECT_TIMEOUT_MS",
    }
)


def kind_of(name: str) -> Kind:
    return "size" if name == MAX_CHARS else VARIABLES[name][0]
