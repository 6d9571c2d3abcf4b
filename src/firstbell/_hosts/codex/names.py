"""The keys of config.toml that bear on a call."""

SERVERS = "mcp_servers"
TOOL = "tool_timeout_sec"
STARTUP = "startup_timeout_sec"
STARTUP_MS = "startup_timeout_ms"
GRACE = "mcp_optional_startup_grace_ms"
TOKENS = "tool_output_token_limit"
TOOL_TOKENS = "output_token_limit"
POLL = "background_terminal_max_timeout"
SCRIPT_YIELD = ("features", "code_mode", "default_exec_yield_time_ms")
