"""Codex's rule table."""

import math

from ..rules import Rule, Step, Table, always, fixed

MEASURED = ["0.144.5", "0.177.3"]

DEFAULT_MODEL = fixed("settings", "The default model", "gpt-6.3-astra")
SCRIPT_MODELS = fixed(
    "settings",
    "These models call tools from a script; only the default was run",
    tuple(
        """
        gpt-6.3-astra gpt-6.2-sol gpt-6.2-astra gpt-6-astra gpt-6.1-sol gpt-6.1-terra gpt-6-sol
        gpt-6-luna gpt-5.6-sol gpt-5.6-terra gpt-5.6-luna gpt-daybreak-blue-latest
        gpt-daybreak-red-latest codex-auto-review
        """.split()
    ),
)
DIRECT_MODELS = fixed("settings", "These call tools directly, as an unknown one does", ("gpt-5.5",))
MOST_SECONDS = fixed("settings", "A time over this keeps Codex from starting (s)", 1.8e19)
MOST_USABLE_SECONDS = fixed("settings", "One over this loads, and aborts every call (s)", 9.2e18)

YIELD = fixed("bash.timeout", "A command yields, and runs on, after (s)", 10)
YIELD_RANGE = fixed("bash.timeout", "The model's `yield_time_ms` is clamped to (s)", (0.25, 30))
ONE_SHOT = fixed(
    "bash.timeout", "With `unified_exec = false` in requirements.toml, it is killed after (s)", 10
)

STARTUP = fixed("mcp.connect", "The default, for the handshake and again for `tools/list` (s)", 30)
GRACE_MS = fixed("mcp.connect", "A turn waits for a server that is not `required` (ms)", 1000)
TOOL = fixed("mcp.wall", "The default; progress does not extend it (s)", 300)
SCRIPT_YIELD_MS = Rule(
    "mcp.background",
    "A script yields, and runs on, after (ms)",
    always(10_000),
    Step("0.177.3", 30_000, "measured", after="0.144.5"),
)
LATE_FROM = Rule[float](
    "mcp.background",
    "A wait of at least this lasts one second longer (s)",
    always(math.inf),
    Step("0.177.3", 10, "measured", after="0.144.5"),
)

TOKENS = fixed("output.tokens", "The default `tool_output_token_limit`, at 4 bytes each", 10_000)
UNKNOWN_MODEL_TOKENS = fixed(
    "output.tokens", "The same for a model that Codex does not know", 2_500
)
CALL_TOKENS = fixed("output.tokens", "A command's or script's own `max_output_tokens`", 10_000)
SLACK_PERCENT = fixed("output.tokens", "A script's or MCP tool's result gets more, by (%)", 20)
SCRIPT_HEADING = fixed("output.tokens", "A script's heading takes (bytes)", 48)
TOOL_HEADING = fixed("output.tokens", "A direct MCP result's heading takes (bytes)", 36)

TABLE = Table("codex", "Codex", MEASURED, list(globals().values()))
