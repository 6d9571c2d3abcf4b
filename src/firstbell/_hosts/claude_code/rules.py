"""Claude Code's rule table. The host `firstbell` is one more column of it, given as `ours`."""

from ..._model.rules import Rule, Step, Table, added, always, fixed

MEASURED = [
    f"2.1.{patch}"
    for patch in (233, 243, 250, 259, 267, 270, 274, 289, 292, 296, 306, 337, 341, 347, 358)
]

EXACT_NUMBERS = Rule(
    "settings",
    "A limit variable is read whole with its unit, not by its leading digits",
    always(False),
    ours=True,
)
NUMBER_FORMS = added(
    "settings", "A limit variable may be written `2e3` or `3_000`", "2.1.211", "documented"
)
NUMBER_SUFFIXES = Rule(
    "settings",
    "A time with a unit, such as `5m`, is void; `3k` is 3000",
    always(False),
    Step("2.1.341", True, "measured", "2.1.337"),
    ours=False,
)
FORGIVING = Rule(
    "settings",
    "A broken file, value or server is dropped, with no error",
    always(True),
    ours=False,
)
ENCODINGS = Rule[tuple[str, ...] | None](
    "settings",
    "The only encodings of a settings file; `.mcp.json` takes just the first",
    always(("UTF-8", "UTF-16 LE with a byte-order mark")),
    ours=None,
)
WORKTREES = fixed("settings", "In a git worktree, the main checkout's local settings apply", True)
PROJECT_ONLY_LENGTHENS = Rule(
    "settings",
    "A project's `MCP_TIMEOUT` can only lengthen",
    always(False),
    Step("2.1.337", True, "measured", "2.1.306"),
    ours=False,
)
PRINT_GRACE = Rule[int | None](
    "bash.background_limit",
    "In `print` mode, a moved command is ended this long after the last turn (s)",
    always(5),
    Step("2.1.358", None, "measured", "2.1.233"),
    ours=None,
)
STRICT_HOOKS = Rule(
    "settings",
    "A hook's `timeout` that is not a number drops the file",
    always(True),
    Step("2.1.259", False, "measured", "2.1.250"),
    ours=False,
)
STRICT_LISTS = Rule(
    "settings",
    "An `enabledMcpjsonServers` that is not a list drops the file",
    always(True),
    Step("2.1.306", False, "measured", "2.1.296"),
    ours=False,
)
MANAGED_FATAL = Rule(
    "settings",
    "A managed file that does not parse keeps the host from starting",
    always(False),
    Step("2.1.259", True, "measured", "2.1.250"),
    ours=True,
)

BASH_DEFAULT_MS = fixed("bash.timeout", "A command's default timeout (ms)", 120_000)
BASH_MAX_MS = fixed(
    "bash.timeout",
    "The longest timeout that a command can ask for, unless the default is longer (ms)",
    600_000,
)
MOVES = added(
    "bash.timeout", "A command moves to the background at its timeout", "2.0.19", "documented"
)
EARLIEST_MOVE = Rule(
    "bash.timeout", "No command moves to the background sooner than this (s)", always(2.0), ours=0.0
)
STOPS_COMPOUND = Rule(
    "bash.timeout",
    "`git` and compounds that cannot be split are stopped, not moved",
    always(True),
    Step("2.1.261", False, "measured", "2.1.259"),
    ours=True,
)
STOPS_SLEEP = Rule(
    "bash.timeout",
    "A command that starts with `sleep` is stopped, not moved",
    always(True),
    Step("2.1.349", False, "measured", "2.1.347"),
    ours=True,
)
LIFE_INTERACTIVE = Rule[int | None](
    "bash.background_limit",
    "With a terminal, a moved command may run on for this long, or for the default timeout if "
    "that is longer (s)",
    always(None, "documented"),
    Step("2.1.285", 1800, "documented"),
    Step("2.1.288", None, "documented"),
    ours=1800,
)
LIFE_PRINT = Rule[int | None](
    "bash.background_limit",
    "In `print` mode, a moved command may run on for this long, or for the default timeout if "
    "that is longer (s)",
    always(None),
    Step("2.1.285", 1800, "documented"),
    Step("2.1.292", 600, "measured", "2.1.289"),
    ours=1800,
)
LIFE_STREAM = Rule[int | None](
    "bash.background_limit",
    "In `stream-json` mode, a moved command may run on for this long, or for the default timeout "
    "if that is longer (s)",
    always(None),
    Step("2.1.285", 1800, "documented"),
    ours=1800,
)
LIFE_MOST = fixed(
    "bash.background_limit",
    "The longest timeout of a background command, unless `BASH_MAX_TIMEOUT_MS` is longer (s)",
    7200,
)
LIFE_KEEPS_REST = Rule(
    "bash.background_limit",
    "A command that asked for more than the ceiling may use the rest in the background",
    always(True),
    ours=False,
)
EXIT_ONE_VALID = fixed(
    "bash.failure_excerpt",
    "The commands whose exit status 1 is a valid result",
    ("grep", "rg", "egrep", "fgrep", "find", "diff", "test", "[", "git diff", "git grep"),
)
SKIPS_ASSIGNMENT = Rule(
    "bash.failure_excerpt",
    "`VAR=x grep` counts as `grep`, so its exit status 1 is valid",
    always(False),
    Step("2.1.337", True, "measured", "2.1.332"),
    ours=True,
)
FAILURE_INLINE = Rule(
    "bash.failure_excerpt",
    "A failure's output, or an MCP error, is shown whole up to this length",
    always(10_000),
    Step("2.1.250", 11_024, "measured", "2.1.243"),
    ours=10_000,
)
BYTE_WINDOW = Rule(
    "bash.failure_excerpt",
    "Only the first bytes are read back, so a long failure loses its end",
    always(True),
    ours=False,
)
EXCERPT = fixed(
    "bash.failure_excerpt", "A long failure is cut to this length, taken from both ends", 10_000
)
INLINE = fixed("bash.inline", "A command's valid result is shown whole up to this length", 30_000)
UNIT = Rule(
    "bash.inline",
    "The unit of the limits on a command's output",
    always("UTF-16 units"),
    ours="characters",
)
SAVED_END = Rule(
    "bash.inline", "A saved output's preview has its end too", always(False), ours=True
)
MAX_CHARS_KEY = added("bash.inline", "`bashOutputMaxChars` is read", "2.1.261", "documented")
KEY_BEATS_VARIABLE = Rule(
    "bash.inline",
    "`bashOutputMaxChars` beats `BASH_MAX_OUTPUT_LENGTH`",
    always(True),
    ours=False,
)
OUTPUT_CAP = Rule(
    "bash.output_cap",
    "A command is killed once it has printed this much (bytes)",
    always(2**62, "documented"),
    Step("2.1.77", 5 * 1024**3, "documented"),
    ours=5 * 1024**3,
)
SAVED_MOST = Rule[int | None](
    "bash.output_cap",
    "The most that is kept of a saved output (bytes)",
    always(64 << 20),
    ours=None,
)

CONNECT_MS = fixed("mcp.connect", "The default time for a server to start (ms)", 30_000)
CONNECT_SHORTENED = Rule[tuple[str, ...]](
    "mcp.connect",
    "The transports on which a server that refuses the 2026 protocol gets less time to start",
    always(()),
    Step("2.1.274", ("http",), "measured", "2.1.270"),
    Step("2.1.292", ("http", "stdio"), "measured", "2.1.289"),
    ours=(),
)
CONNECT_MOST = Rule[int | None](
    "mcp.connect",
    "The MCP SDK's own limit on a start, which `MCP_TIMEOUT` does not lift (s)",
    always(60),
    Step("2.1.233", None, "measured", "2.1.91"),
)
PROBE_SHARE = fixed(
    "mcp.connect",
    "The time lost by a server that refuses the 2026 protocol, on HTTP; on stdio (s, fitted)",
    (5, 3),
)
LEAST_MS = fixed(
    "mcp.wall", "The least that the variables for `mcp.wall` and `mcp.idle` can set (ms)", 1000
)
REQUEST_TIMEOUT_MOST = fixed("mcp.wall", "The most for `request_timeout_ms` (ms)", 300_000)
WALL_MS = fixed("mcp.wall", "The default limit on a whole MCP call (ms)", 100_000_000, "documented")
IGNORES_SHORT_TIMEOUT = added(
    "mcp.wall",
    "A server's `timeout` under 1000 is ignored, not raised to 1 s",
    "2.1.162",
    "documented",
)
REQUEST_TIMEOUT_KEY = added(
    "mcp.wall",
    "`request_timeout_ms` stands in for `timeout`, up to 300 s, on HTTP and SSE",
    "2.1.206",
    "documented",
    ours=False,
)
FIRST_BYTE = fixed(
    "mcp.first_byte", "The shortest wait for a response's headers, on HTTP and SSE (s)", 60
)
WALL_RAISES_FIRST_BYTE = added(
    "mcp.first_byte",
    "A wall limit that the user set also lengthens the wait for headers",
    "2.1.142",
    "documented",
)
CONNECT_RAISES_FIRST_BYTE = Rule(
    "mcp.first_byte", "`MCP_TIMEOUT` also lengthens the wait for headers", always(True), ours=False
)
IDLE_REMOTE = Rule[int | None](
    "mcp.idle",
    "The default wait for a remote server's progress (s)",
    always(None, "documented"),
    Step("2.1.187", 300, "measured"),
    ours=300,
)
IDLE_STDIO = Rule[int | None](
    "mcp.idle",
    "The default wait for a stdio server's progress (s)",
    always(None, "documented"),
    Step("2.1.203", 1800, "measured"),
    ours=1800,
)
IDLE_FLOOR = added(
    "mcp.idle",
    "The wait for progress is never shorter than the server's `timeout`",
    "2.1.203",
    "documented",
)
IDLE_POLL = Rule(
    "mcp.idle", "The wait for progress is checked only at this interval (s)", always(30), ours=0
)
SOCKET = Rule[int | None](
    "mcp.socket",
    "An HTTP or SSE response is lost after this long with no byte (s)",
    always(300),
    ours=None,
)
WALL_LIFTS_SOCKET = added(
    "mcp.socket",
    "On HTTP, a longer wall limit also lengthens the wait for a byte",
    "2.1.274",
    "reported",
    ours=False,
)
BACKGROUND_MS = Rule[int | None](
    "mcp.background",
    "The default time after which an MCP call moves to the background (ms)",
    always(None, "documented"),
    Step("2.1.212", 120_000, "measured"),
    ours=120_000,
)
BACKGROUND_NEEDS_TERMINAL = Rule(
    "mcp.background",
    "Without a terminal, an MCP call moves only with `CLAUDE_AUTO_BACKGROUND_TASKS=1`",
    always(True),
    ours=False,
)
TOKENS = fixed("mcp.tokens", "The default limit on a tool's result (tokens)", 25_000)
TOKENS_FROM_BYTES = Rule(
    "mcp.tokens",
    "Tokens are estimated as UTF-8 bytes / 4, not UTF-16 units / 4",
    always(False),
    ours=True,
)
TOKENS_ROUND_UP = Rule(
    "mcp.tokens",
    "The estimate of tokens is rounded up, not to the nearest",
    always(True),
    Step("2.1.341", False, "measured", "2.1.337"),
    ours=True,
)
CHARS = Rule[int | None](
    "mcp.chars",
    "A tool's text is saved to a file past this length, whatever the token limit",
    always(None, "documented"),
    Step("2.1.51", 50_000, "measured"),
    ours=None,
)
DECLARED_CHARS = added(
    "mcp.chars",
    "A tool's `anthropic/maxResultSizeChars` replaces `mcp.chars` and `mcp.tokens`",
    "2.1.91",
    "documented",
)
DECLARED_MOST = fixed(
    "mcp.chars", "The largest result that a tool can declare (characters)", 500_000, "documented"
)
STRUCTURED_WINS = Rule(
    "mcp.chars",
    "The model gets a result's `structuredContent` in place of its text",
    always(True),
    ours=False,
)

TABLE = Table("claude-code", "Claude Code", MEASURED, list(globals().values()))
