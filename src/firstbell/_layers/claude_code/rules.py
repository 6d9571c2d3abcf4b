"""The rule table. A host is one column of it: `firstbell`, or a release of Claude Code."""

from typing import Any, Generic, Literal, NamedTuple, TypeVar

T = TypeVar("T")
Version = tuple[int, int, int]
Evidence = Literal["measured", "documented", "reported"]

OLDEST_MEASURED: Version = (2, 1, 233)
NEWEST_MEASURED: Version = (2, 1, 358)


def version(text: str) -> Version:
    major, minor, patch = map(int, text.split("."))
    return major, minor, patch


def dotted(release: Version) -> str:
    return ".".join(map(str, release))


class Step(NamedTuple, Generic[T]):
    """A value that holds from release `since`. With `after`, it arrived somewhere in between."""

    since: str
    value: T
    evidence: Evidence
    after: str | None = None


TABLE: list["Rule[Any]"] = []


class Rule(Generic[T]):
    """`ours` is firstbell's value. `steps` are Claude Code's, oldest first."""

    def __init__(self, about: str, text: str, ours: T, *steps: Step[T]) -> None:
        self.about = about
        self.text = text
        self.ours = ours
        self.steps = steps
        self._newest_first = [(version(step.since), step.value) for step in reversed(steps)]
        TABLE.append(self)

    def at(self, release: Version | None) -> T:
        if release is None:
            return self.ours
        return next(value for since, value in self._newest_first if since <= release)

    @property
    def changed_in(self) -> str:
        return self.steps[-1].since


def always(value: T, evidence: Evidence = "measured") -> Step[T]:
    return Step("0.0.0", value, evidence)


def shared(about: str, text: str, value: T, evidence: Evidence = "measured") -> Rule[T]:
    return Rule(about, text, value, always(value, evidence))


def added(
    about: str, text: str, since: str, evidence: Evidence, *, ours: bool = True
) -> Rule[bool]:
    return Rule(about, text, ours, always(False, evidence), Step(since, True, evidence))


# fmt: off
EXACT_NUMBERS = Rule(
    "settings", "A number is read whole with its unit, not by its leading digits", True,
    always(False),
)
NUMBER_FORMS = added("settings", "`2e3` and `3_000` are read", "2.1.211", "documented")
NUMBER_SUFFIXES = Rule(
    "settings", "A time with a unit, such as `5m`, is void; `3k` is 3000", False,
    always(False), Step("2.1.341", True, "measured", "2.1.337"),
)
FORGIVING = Rule(
    "settings", "A broken file, value or server is dropped, with no error", False, always(True),
)
ENCODINGS = Rule[tuple[str, ...] | None](
    "settings", "A limit on a settings file's encoding (`.mcp.json` takes just the first)", None,
    always(("UTF-8", "UTF-16 LE with a byte-order mark")),
)
STRICT_HOOKS = Rule(
    "settings", "A hook's `timeout` that is not a number drops the file", False,
    always(True), Step("2.1.259", False, "measured", "2.1.250"),
)
STRICT_LISTS = Rule(
    "settings", "An `enabledMcpjsonServers` that is not a list drops the file", False,
    always(True), Step("2.1.306", False, "measured", "2.1.296"),
)
MANAGED_FATAL = Rule(
    "settings", "A managed file that does not parse keeps the host from starting", True,
    always(False), Step("2.1.259", True, "measured", "2.1.250"),
)
LONGEST_MS = shared("settings", "The longest MCP limit (ms)", 2**31 - 1)

BASH_DEFAULT_MS = shared("bash.timeout", "The default (ms)", 120_000)
BASH_MAX_MS = shared("bash.timeout", "The ceiling, unless the default is larger (ms)", 600_000)
MOVES = added("bash.timeout", "A command moves to the background at it", "2.0.19", "documented")
EARLIEST_MOVE = Rule("bash.timeout", "No move happens before (s)", 0.0, always(2.0))
STOPS_COMPOUND = Rule(
    "bash.timeout", "`git` and compounds that cannot be split are stopped, not moved", True,
    always(True), Step("2.1.261", False, "measured", "2.1.259"),
)
STOPS_SLEEP = Rule(
    "bash.timeout", "A command that starts with `sleep` is stopped, not moved", True,
    always(True), Step("2.1.349", False, "measured", "2.1.347"),
)
LIFE_INTERACTIVE = Rule[int | None](
    "bash.background_limit", "With a terminal, unless the default timeout is longer (s)", 1800,
    always(None, "documented"),
    Step("2.1.285", 1800, "documented"), Step("2.1.288", None, "documented"),
)
LIFE_PRINT = Rule[int | None](
    "bash.background_limit", "In `print` mode, likewise (s)", 1800,
    always(None), Step("2.1.285", 1800, "documented"), Step("2.1.292", 600, "measured", "2.1.289"),
)
LIFE_STREAM = Rule[int | None](
    "bash.background_limit", "In `stream-json` mode, likewise (s)", 1800,
    always(None), Step("2.1.285", 1800, "documented"),
)
LIFE_MOST = shared(
    "bash.background_limit", "The most that a call can ask for, or the ceiling (s)", 7200,
)
LIFE_KEEPS_REST = Rule(
    "bash.background_limit", "A clamped request keeps its remainder if that is longer", False,
    always(True),
)
EXIT_ONE_VALID = shared(
    "bash.failure_excerpt", "Exit 1 is a valid result of",
    ("grep", "rg", "egrep", "fgrep", "find", "diff", "test", "[", "git diff", "git grep"),
)
SKIPS_ASSIGNMENT = Rule(
    "bash.failure_excerpt", "`VAR=x grep` counts as `grep`", True,
    always(False), Step("2.1.337", True, "measured", "2.1.332"),
)
FAILURE_INLINE = Rule(
    "bash.failure_excerpt", "A failure, or an MCP error, is inline up to", 10_000,
    always(10_000), Step("2.1.250", 11_024, "measured", "2.1.243"),
)
BYTE_WINDOW = Rule(
    "bash.failure_excerpt", "Only the first bytes are read back, so a long failure loses its end",
    False, always(True),
)
INLINE = shared("bash.inline", "A valid result is inline up to", 30_000)
WINDOW_MOST = shared("bash.inline", "The largest read-back window", 150_000)
UNIT = Rule("bash.inline", "Inline limits count", "characters", always("UTF-16 units"))
MAX_CHARS_KEY = added("bash.inline", "`bashOutputMaxChars` is read", "2.1.261", "documented")
MAX_CHARS_RANGE = shared("bash.inline", "`bashOutputMaxChars` is clamped to", (4_000, 128_000))
KEY_BEATS_VARIABLE = Rule(
    "bash.inline", "`bashOutputMaxChars` beats `BASH_MAX_OUTPUT_LENGTH`", False, always(True),
)
OUTPUT_CAP = Rule(
    "bash.output_cap", "The command is killed past (bytes)", 5 * 1024**3,
    always(2**62, "documented"), Step("2.1.77", 5 * 1024**3, "documented"),
)
SAVED_MOST = Rule[int | None](
    "bash.output_cap", "A saved file is cut at (bytes)", None, always(64 << 20),
)

CONNECT_MS = shared("mcp.connect", "The default (ms)", 30_000)
CONNECT_SHORTENED = Rule[tuple[str, ...]](
    "mcp.connect", "A server that refuses the 2026 protocol gets less time, on", (),
    always(()),
    Step("2.1.274", ("http",), "measured", "2.1.270"),
    Step("2.1.292", ("http", "stdio"), "measured", "2.1.289"),
)
WALL_MS = shared("mcp.wall", "The default (ms)", 100_000_000, "documented")
IGNORES_SHORT_TIMEOUT = added(
    "mcp.wall", "A server's `timeout` under 1000 is ignored, not raised to 1 s", "2.1.162",
    "documented",
)
REQUEST_TIMEOUT_KEY = added(
    "mcp.wall", "`request_timeout_ms` stands in for `timeout`, up to 300 s, on HTTP and SSE",
    "2.1.206", "documented", ours=False,
)
FIRST_BYTE = shared("mcp.first_byte", "The least, on HTTP and SSE (s)", 60)
WALL_RAISES_FIRST_BYTE = added(
    "mcp.first_byte", "A wall limit that the user set raises it", "2.1.142", "documented",
)
CONNECT_RAISES_FIRST_BYTE = Rule("mcp.first_byte", "`MCP_TIMEOUT` raises it", False, always(True))
IDLE_REMOTE = Rule[int | None](
    "mcp.idle", "The default for remote servers (s)", 300,
    always(None, "documented"), Step("2.1.187", 300, "measured"),
)
IDLE_STDIO = Rule[int | None](
    "mcp.idle", "The default for stdio servers (s)", 1800,
    always(None, "documented"), Step("2.1.203", 1800, "measured"),
)
IDLE_FLOOR = added("mcp.idle", "A server's `timeout` is its floor", "2.1.203", "documented")
IDLE_POLL = Rule("mcp.idle", "It is looked at only every (s)", 0, always(30))
SOCKET = Rule[int | None](
    "mcp.socket", "An HTTP or SSE response is lost after this long with no byte (s)", None,
    always(300),
)
WALL_LIFTS_SOCKET = added(
    "mcp.socket", "A longer wall limit lifts it, on HTTP", "2.1.274", "reported", ours=False,
)
BACKGROUND_MS = Rule[int | None](
    "mcp.background", "The default (ms)", 120_000,
    always(None, "documented"), Step("2.1.212", 120_000, "measured"),
)
BACKGROUND_NEEDS_TERMINAL = Rule(
    "mcp.background", "Without a terminal it needs `CLAUDE_AUTO_BACKGROUND_TASKS=1`", False,
    always(True),
)
TOKENS = shared("mcp.tokens", "The default", 25_000)
TOKENS_FROM_BYTES = Rule(
    "mcp.tokens", "The estimate is UTF-8 bytes / 4, not UTF-16 units / 4", True, always(False),
)
TOKENS_ROUND_UP = Rule(
    "mcp.tokens", "The estimate is rounded up, not to the nearest", True,
    always(True), Step("2.1.341", False, "measured", "2.1.337"),
)
CHARS = Rule[int | None](
    "mcp.chars", "Text is saved to a file past this, whatever the token limit", None,
    always(None, "documented"), Step("2.1.51", 50_000, "measured"),
)
DECLARED_CHARS = added(
    "mcp.chars", "A tool's `anthropic/maxResultSizeChars` replaces both limits", "2.1.91",
    "documented",
)
STRUCTURED_WINS = Rule("mcp.chars", "`structuredContent` replaces the text", False, always(True))
# fmt: on
