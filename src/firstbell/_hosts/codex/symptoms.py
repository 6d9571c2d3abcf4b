"""Codex's messages."""

from ..._model.symptoms import TIME, Cause, Fate, Symptom
from . import names

_FILE = "in ~/.codex/config.toml"


def _cause(key: str, setting: str, fate: Fate, remedy: str, role: str, *usual: float) -> Cause:
    return Cause(f"codex.{key}", "Codex CLI", setting, fate, remedy, usual, host="codex", role=role)


STARTUP = _cause(
    names.STARTUP,
    f"mcp_servers.NAME.{names.STARTUP} (seconds) {_FILE}",
    "unsent",
    f"Raise {names.STARTUP}, or make the server start sooner.",
    "mcp.connect",
    30,
    10,
)
NOT_THERE = STARTUP._replace(
    setting=f"{names.GRACE} (milliseconds; a turn waits 1s) and then {STARTUP.setting}",
    remedy=f"If the server is slow to start, set {names.GRACE} = 0 at the top of the file, and "
    f"raise {names.STARTUP}. A server that failed, or a tool that does not exist, reads the same.",
    usual=(),
    evidence="inferred",
    role="",
)
TOOL = _cause(
    names.TOOL,
    f"mcp_servers.NAME.{names.TOOL} (seconds) {_FILE}",
    "unknown",
    f"Raise {names.TOOL}, or put the server behind `firstbell wrap`. Progress does not extend it.",
    "mcp.wall",
    300,
    120,
    60,
)
YIELD = _cause(
    "yield_time_ms",
    "the call's yield_time_ms (milliseconds, at most 30s), which the model chooses",
    "moved",
    f"Nothing is lost: the model polls for the rest. {names.POLL} (milliseconds) caps one poll.",
    "bash.timeout",
    10,
    30,
)
SCRIPT_YIELD = YIELD._replace(
    setting=(
        f"{'.'.join(names.SCRIPT_YIELD)} (milliseconds) {_FILE}, or yield_time_ms in the script"
    ),
    remedy="Nothing is lost: the model waits for the rest. A call's own limit keeps counting.",
    usual=(30,),
    role="",
)
KILLED = _cause(
    "timeout_ms",
    "the call's timeout_ms (milliseconds), which the model chooses",
    "killed",
    "Tell the model, in AGENTS.md, to give long commands a larger timeout_ms; or update Codex, "
    "whose newer releases let a command run on.",
    "bash.one_shot",
    10,
)._replace(evidence="source")
OUTPUT = _cause(
    names.TOKENS,
    f"{names.TOKENS} (tokens) at the top of ~/.codex/config.toml, and the call's max_output_tokens",
    "lost",
    f"Have the output written to a file and read in parts, or raise {names.TOKENS}. A command or "
    "script also stops at the model's own max_output_tokens, 10,000 unless it asks for more.",
    "output.tokens",
)
OLD_OUTPUT = OUTPUT._replace(
    setting="none",
    remedy=f"That release kept 256 lines or 10 KiB. Update Codex, and then set {names.TOKENS}.",
    evidence="reports only",
    role="",
)
BUFFER = OUTPUT._replace(
    setting="none",
    remedy="Codex keeps 1 MiB of a command's or script's output. Have it written to a file.",
    role="",
)
_SERVER = r"`?(?P<server>[^` ]{1,100})`?"

SYMPTOMS = (
    Symptom(
        "MCP client for ... timed out",
        rf"MCP client for {_SERVER} (?:timed out after {TIME}|failed to start: request timed out)"
        r"|Add or adjust `?startup_timeout_sec(?!.*\])$",
        (STARTUP,),
    ),
    Symptom(
        "timed out handshaking with MCP server",
        r"(?:failed to initialize: (?P<server>[^: ]{1,100}): "
        r")?(?:timed out (?:handshaking with MCP "
        rf"server|awaiting tools/list)|tools/list pagination timed out)(?: after {TIME})?",
        (STARTUP,),
    ),
    Symptom(
        "required MCP servers ... connection closed",
        r"required MCP servers failed to initialize.{0,300}connection closed: initialize response",
        (STARTUP,),
        needs_time=True,
    ),
    Symptom(
        "unsupported call: mcp__",
        r"unsupported call: mcp__|tools\.mcp__\w+ is not a function",
        (NOT_THERE,),
    ),
    Symptom(
        "timed out awaiting tools/call",
        r"(?:failed for `(?P<server>[^`/]{1,100})/(?P<tool>[^`]{1,100})`.{0,30}?)?"
        rf"timed out awaiting tools/call(?: after {TIME})?",
        (TOOL,),
    ),
    Symptom(
        "command timed out after N milliseconds",
        rf"(?-i:c)ommand timed out after (?=[0-9]+ milli){TIME}",
        (KILLED,),
    ),
    Symptom(
        "Process running with session ID",
        rf"(?:Wall time: {TIME})?Process running with session ID [0-9]",
        (YIELD,),
    ),
    Symptom(
        '"session_id" with no "exit_code"',
        r'"wall_time_seconds": ?(?P<time>[0-9.]{1,12})[0-9]*, ?"session_id": ?[0-9]',
        (YIELD,),
        time_unit="s",
    ),
    Symptom(
        "Script running with cell ID",
        rf"Script running with cell ID \w+(?: Wall time {TIME})?",
        (SCRIPT_YIELD,),
    ),
    Symptom(
        "truncated output (original token count",
        r"truncated output \(original token count: ?(?P<size>[0-9]*)",
        (OUTPUT,),
        size_unit="tokens",
    ),
    Symptom(
        "tokens truncated",
        r"[0-9]+ tokens truncated|…[0-9]+ chars truncated…|\[omitted [0-9]+ text items",
        (OUTPUT,),
    ),
    Symptom(
        "bytes omitted",
        r"\.\.\. [0-9]+ bytes omitted \.\.\.|Code Mode session output limit reached",
        (BUFFER,),
    ),
    Symptom(
        "[... omitted N of M lines ...]",
        r"omitted [0-9]+ of [0-9]+ lines|output truncated to fit [0-9]+ bytes",
        (OLD_OUTPUT,),
    ),
)
BY_OWNER = {"Codex": SYMPTOMS}
