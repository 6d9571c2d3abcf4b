"""Read from these programs' source, documentation and bug reports. None of them was run."""

from ..._model import wordings
from ..._model.symptoms import TIME, WRAP, Cause, Symptom

_RAISE = "Raise it, or put the server behind `firstbell wrap`."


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
        "Node's fetch, as in Cursor and mcp-remote",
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
    )._replace(hint="a client built on that SDK, at 60s"),
    _desktop("local_call", 60)._replace(hint="Claude Desktop's Code tab or Cowork, at about 60s"),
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
        "read_timeout (seconds) of the MCP server object",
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
_NODE_HEADERS = _node("headersTimeout", "--headers-timeout")
_JAVA = Cause(
    "java-sdk.request-timeout",
    "the MCP Java SDK, as in Spring AI",
    "spring.ai.mcp.client.request-timeout (a duration, as 60s) in application.yml or .properties",
    "unknown",
    _RAISE,
    (20,),
    "documented",
)
_CLINE = Cause(
    "cline.timeout",
    "Cline",
    "mcpServers.NAME.timeout (seconds, from 1 to 3,600) in cline_mcp_settings.json",
    "unknown",
    _RAISE,
    (60,),
    "source",
)
_CLINE_HANDSHAKE = _CLINE._replace(
    name="cline.handshake",
    fate="unsent",
    remedy="Set the server's timeout. Release 3.0.33 does not read it: update Cline.",
    usual=(3, 1.5),
)
_CLINE_LIST = _CLINE._replace(
    name="cline.list_tools",
    setting="none",
    fate="unsent",
    remedy="Update Cline: releases from about August 2026 wait longer.",
    usual=(5,),
    evidence="reports only",
)
_CLINE_SHELL = _CLINE._replace(
    name="cline.bashTimeoutMs",
    owner="Cline's command line, or another program that gives the time in ms",
    setting="Cline's SDK option bashTimeoutMs (milliseconds)",
    fate="killed",
    remedy="Raise it, or start the command in the background.",
    usual=(30,),
    role="bash.timeout",
)
_SOME_SHELL = _CLINE_SHELL._replace(
    name="shell.timeout",
    owner="a program that firstbell does not know",
    setting="that program's own",
    remedy="Look for a timeout in that program's settings, or among the tool's arguments.",
    usual=(),
    evidence="inferred",
)
_PYDANTIC_START = Cause(
    "pydantic-ai.init_timeout",
    "pydantic-ai",
    "init_timeout (seconds) of the MCPToolset",
    "unsent",
    "Raise it. A server that fails to start reads the same.",
    (5,),
    "reports only",
)
_SERVER = r'"(?P<server>[^"]{1,100})"'

SYMPTOMS = (
    Symptom(
        "Did not observe any item or terminal signal",
        rf"Did not observe any item or terminal signal within {TIME}",
        (_JAVA,),
        needs=r"modelcontextprotocol|mcp",  # any code that is built on Reactor says it
    ),
    Symptom(
        "MCP request ... (initialize) timed out",
        rf"MCP request (?:to |timed out for ){_SERVER} \(initialize\)(?: timed out after {TIME})?",
        (_CLINE_HANDSHAKE,),
        needs=r"timed out",
    ),
    Symptom(
        'MCP request to "..." timed out after',
        rf"MCP request (?:to |timed out for ){_SERVER} \([\w/]+\)(?: timed out after {TIME})?",
        (_CLINE,),
        needs=r"timed out",
    ),
    Symptom(
        "Failed to fetch tools for ... -32001",
        r"Failed to fetch tools for (?P<server>[^\s:]{1,100}).{0,200}?-32001"
        r"(?:.{0,30}Request timed out)?(?:.{0,2000}?timeout\W{1,4}[0-9]+)?",
        (_CLINE_LIST,),
    ),
    Symptom(
        "Command timed out after Nms",
        rf"Command timed out after (?=[0-9]+ ?ms){TIME}",
        (_CLINE_SHELL,),
    ),
    Symptom("... command timed out after", rf"command timed out after {TIME}", (_SOME_SHELL,)),
    Symptom(
        "Failed to initialize server session",
        r"Failed to initialize server session",
        (_PYDANTIC_START,),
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
        rf"Timed out while waiting for response(?: to \w+\. Waited (?:0:00:)?{TIME})?"
        r"|Request '[\w/]+' "
        r"timed out",
        _FRAMEWORKS,
    ),
    *wordings.request_timed_out(*_REQUEST),
    wordings.body_timeout(_node("bodyTimeout", "--body-timeout")),
    wordings.headers_timeout(_NODE_HEADERS),
    wordings.fetch_failed(_NODE_HEADERS),
    Symptom(
        "SSE stream ended without a response",
        r"SSE stream ended without a response|httpx2?\.ReadTimeout",
        (_HTTP_READ,),
    ),
)

BY_OWNER = {"Other hosts and SDKs": SYMPTOMS}
