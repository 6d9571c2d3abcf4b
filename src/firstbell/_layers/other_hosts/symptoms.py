"""Read from these programs' source, documentation and bug reports. None of them was run."""

from ..._model.symptoms import TIME, WRAP, Cause, Fate, Symptom

_RAISE = "Raise it, or put the server behind `firstbell wrap`."


def _codex(key: str, setting: str, fate: Fate, *usual: float) -> Cause:
    return Cause(
        f"codex.{key}",
        "Codex CLI",
        f"{setting} in ~/.codex/config.toml",
        fate,
        "Raise it.",
        usual,
        "source",
    )


def _gemini(key: str, unit: str, fate: Fate, *usual: float) -> Cause:
    setting = f"{key} ({unit}) in ~/.gemini/settings.json"
    return Cause(
        f"gemini.{key.rpartition('.')[2]}",
        "Gemini CLI",
        setting,
        fate,
        "Raise it.",
        usual,
        "source",
    )


def _opencode(key: str, setting: str, fate: Fate, *usual: float) -> Cause:
    return Cause(f"opencode.{key}", "OpenCode", setting, fate, "Raise it.", usual, "source")


def _desktop(key: str, *usual: float) -> Cause:
    return Cause(
        f"claude-desktop.{key}", "Claude Desktop", "none", "unknown", WRAP, usual, "reports only"
    )


def _typescript(key: str, setting: str, *usual: float) -> Cause:
    return Cause(
        f"typescript-sdk.{key}",
        "the MCP TypeScript SDK",
        setting,
        "unknown",
        _RAISE,
        usual,
        "source",
    )


def _node(key: str, flag: str) -> Cause:
    setting = (
        f"{key} (milliseconds, default 300 s) of an undici Agent; for mcp-remote, {flag} (seconds)"
    )
    remedy = "Have the server send keep-alives, raise it, or use `firstbell wrap --url`."
    return Cause(
        f"node.{key}",
        "Node's fetch, as in Cursor, Gemini CLI and mcp-remote",
        setting,
        "unknown",
        remedy,
        (300,),
        "reports only",
    )


_REQUEST = (
    _typescript(
        "timeout",
        "the request option timeout (milliseconds); progress resets it only with "
        "resetTimeoutOnProgress",
        60,
    )._replace(tell="a client built on that SDK, at 60s"),
    _desktop("local_call", 60)._replace(tell="Claude Desktop's Code tab or Cowork, at about 60s"),
    _opencode(
        "timeout",
        "mcp.NAME.timeout (milliseconds) in opencode.json; progress resets it",
        "unknown",
        60,
    )._replace(tell="OpenCode, 60s after the last progress"),
    _gemini("mcpServers.NAME.timeout", "milliseconds", "unknown", 600)._replace(
        tell="Gemini CLI, at 600s"
    ),
    Cause(
        "cursor.call",
        "Cursor",
        "none found",
        "unknown",
        f"{WRAP} Reports of its limit disagree; `firstbell probe` measures it.",
        (300,),
        "reports only",
        "Cursor, from 60s to 300s",
    ),
)
_PYTHON = Cause(
    "python-sdk.read_timeout_seconds",
    "the MCP Python SDK",
    "read_timeout_seconds (seconds; no limit by default)",
    "unknown",
    _RAISE,
    (),
    "source",
    "your own client passes it",
)
_FRAMEWORKS = (
    _PYTHON,
    Cause(
        "openai-agents.client_session_timeout_seconds",
        "the OpenAI Agents SDK",
        "client_session_timeout_seconds (seconds) of the MCP server object",
        "unknown",
        _RAISE,
        (5,),
        "reports only",
        "that SDK, at 5s",
    ),
    Cause(
        "pydantic-ai.read_timeout",
        "pydantic-ai",
        "read_timeout (seconds) of the MCP server object; init_timeout (5s) for the handshake",
        "unknown",
        _RAISE,
        (300,),
        "reports only",
        "pydantic-ai, at 300s",
    ),
)
_HTTP_READ = Cause(
    "python-sdk.sse_read_timeout",
    "the MCP Python SDK",
    "sse_read_timeout, or the httpx client's read timeout (seconds; 5s on a bare client)",
    "unknown",
    "Raise it, or have the server send keep-alives. A server that crashed reads the same.",
    (300, 5),
    "source",
)
_GEMINI_FETCH = Cause(
    "gemini.headers_timeout",
    "Gemini CLI",
    "none",
    "unknown",
    WRAP,
    (60,),
    "inferred",
    "Gemini CLI, at 60s",
)

SYMPTOMS = (
    Symptom(
        "startup_timeout_sec",
        rf"MCP client for `?(?P<server>[^` ]+)`? timed out after {TIME}|Add or adjust "
        r"`?startup_timeout_sec(?!.*\])$",
        (
            _codex(
                "startup_timeout_sec",
                "mcp_servers.NAME.startup_timeout_sec (seconds)",
                "unsent",
                30,
                10,
            ),
        ),
    ),
    Symptom(
        "timed out awaiting tools/call",
        rf"timed out awaiting tools/call(?: after {TIME})?",
        (
            _codex(
                "tool_timeout_sec",
                "mcp_servers.NAME.tool_timeout_sec (seconds)",
                "unknown",
                300,
                120,
                60,
            )._replace(remedy=_RAISE),
        ),
    ),
    Symptom(
        "truncated output (original token count",
        r"truncated output \(original token count|[0-9]+ tokens truncated",
        (_codex("tool_output_token_limit", "tool_output_token_limit (tokens)", "lost"),),
    ),
    Symptom(
        "exceeded the timeout of ... without output",
        rf"exceeded the timeout of {TIME}without output",
        (_gemini("tools.shell.inactivityTimeout", "seconds", "killed", 300),),
    ),
    Symptom(
        "Output too large. Showing first",
        r"Output too large\. Showing first(?:.{0,90}output see: (?P<path>\S+))?",
        (_gemini("tools.truncateToolOutputThreshold", "characters", "saved"),),
    ),
    Symptom(
        "terminated command after exceeding timeout",
        rf"terminated command after exceeding timeout(?: {TIME})?",
        (
            _opencode(
                "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS",
                "the variable OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS (milliseconds), or "
                "the call's own timeout",
                "killed",
                120,
            ),
        ),
    ),
    Symptom(
        "succeeded but the output was truncated",
        r"succeeded but the output was truncated(?:.{0,30}saved to: (?P<path>\S+))?",
        (
            _opencode(
                "tool_output",
                "tool_output.max_lines and tool_output.max_bytes in opencode.json",
                "saved",
            ),
        ),
    ),
    Symptom(
        "No result received from",
        r"No result received from (?:the Claude Desktop app(?: after waiting "
        rf"{TIME})?|client-side tool)",
        (_desktop("chat_call", 240),),
    ),
    Symptom(
        "Maximum total timeout exceeded",
        r"Maximum total timeout exceeded",
        (_typescript("maxTotalTimeout", "the request option maxTotalTimeout (milliseconds)"),),
    ),
    Symptom(
        "ReadBuffer exceeded maximum size",
        r"ReadBuffer exceeded maximum size",
        (
            _typescript(
                "read_buffer", "the stdio transport's buffer option (bytes; 10 MiB)"
            )._replace(fate="lost"),
        ),
    ),
    Symptom(
        "Timed out while waiting for response",
        rf"Timed out while waiting for response(?: to \w+\. Waited {TIME})?|Request '[\w/]+' "
        r"timed out",
        _FRAMEWORKS,
    ),
    Symptom(
        "-32001: Request timed out",
        r"-32001\b.{0,30}Request timed out|\bREQUEST_TIMEOUT\b|(?:^|(?:Mcp|Sdk)Error: |^Error: "
        r")Request timed out\.?$",
        _REQUEST,
    ),
    Symptom(
        "Body Timeout Error",
        r"Body ?Timeout ?Error|UND_ERR_BODY_TIMEOUT",
        (_node("bodyTimeout", "--body-timeout"),),
    ),
    Symptom(
        "Headers Timeout Error",
        r"Headers ?Timeout ?Error|UND_ERR_HEADERS_TIMEOUT",
        (_node("headersTimeout", "--headers-timeout"), _GEMINI_FETCH),
    ),
    Symptom(
        "fetch failed",
        r"fetch failed",
        (_node("headersTimeout", "--headers-timeout"), _GEMINI_FETCH),
        needs_time=True,
    ),
    Symptom(
        "SSE stream ended without a response",
        r"SSE stream ended without a response|httpx2?\.ReadTimeout",
        (_HTTP_READ,),
    ),
)
