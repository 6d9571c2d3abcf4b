"""From these programs' source, their documentation and bug reports. None of them was run.

A host with no timers here has limits that nobody has established. It is listed so that its files
are known for its own.
"""

from typing import NamedTuple

from ..._model.output import Cut, Limit
from ..._model.servers import HTTP_TRANSPORTS
from ..._model.timers import Binding
from ..rules import Evidence

_ANY = ("stdio", *HTTP_TRANSPORTS, "ws")


class TimerRow(NamedTuple):
    name: str
    binding: Binding
    seconds: float
    setting: str = ""  # empty if nothing changes it
    snippet: str = ""  # with {s} or {ms} for the value, and {server}
    transports: tuple[str, ...] = _ANY


class TimeoutKey(NamedTuple):
    """What `timeout` in a server's entry means."""

    unit: float  # in seconds
    least: float = 0
    most: float = float("inf")


class Files(NamedTuple):
    place: str  # a pattern for the end of the path
    marks: str = ""  # a pattern for what only its files hold
    servers: str = "mcpServers"
    timeout: TimeoutKey | None = None
    usual: tuple[str, ...] = ()  # below the home folder


class Row(NamedTuple):
    title: str
    evidence: Evidence
    timers: tuple[TimerRow, ...] = ()
    cuts: tuple[Cut, ...] = ()
    files: Files | None = None
    notes: tuple[str, ...] = ()


def _both(seconds: float, setting: str, snippet: str) -> tuple[TimerRow, ...]:
    """One limit on every request, the handshake included."""
    return (
        TimerRow("mcp.connect", Binding.CONNECT, seconds, setting, snippet),
        TimerRow("mcp.wall", Binding.WALL, seconds, setting, snippet),
    )


def _on_http(name: str, binding: Binding, seconds: float, setting: str, snippet: str) -> TimerRow:
    return TimerRow(name, binding, seconds, setting, snippet, HTTP_TRANSPORTS)


_HTTPX_READ = _on_http(
    "mcp.socket", Binding.IDLE, 300, "the HTTP client's read timeout", "Timeout(30, read={s})"
)

ROWS = {
    "claude-desktop": Row(
        "Claude Desktop",
        "reported",
        (TimerRow("mcp.wall", Binding.WALL, 60),),
        (
            Cut(
                Limit("mcp.chars", 150_000, "characters"),
                "cut",
                head=150_000,
                effect="The size is approximate, and what becomes of a larger result is not known.",
            ),
        ),
        Files(
            r"claude_desktop_config[^/]*\.json",
            usual=tuple(
                f"{folder}/Claude/claude_desktop_config.json"
                for folder in ("Library/Application Support", "AppData/Roaming", ".config")
            ),
        ),
        ("60s is what is reported for the Code tab and Cowork. A chat is reported to wait 240s.",),
    ),
    "typescript-sdk": Row(
        "the MCP TypeScript SDK",
        "source",
        (
            *_both(60, "the request option timeout", "{{ timeout: {ms} }}"),
            _on_http(
                "mcp.first_byte",
                Binding.FIRST_BYTE,
                300,
                "headersTimeout of Node's fetch",
                "new Agent({{ headersTimeout: {ms} }})",
            ),
            _on_http(
                "mcp.socket",
                Binding.IDLE,
                300,
                "bodyTimeout of Node's fetch",
                "new Agent({{ bodyTimeout: {ms} }})",
            ),
        ),
        notes=("Progress resets the limit only if the client passes resetTimeoutOnProgress.",),
    ),
    "python-sdk": Row(
        "the MCP Python SDK",
        "source",
        (_HTTPX_READ,),
        notes=("A call has no limit unless the client passes read_timeout_seconds.",),
    ),
    "java-sdk": Row(
        "the MCP Java SDK, as in Spring AI",
        "documented",
        _both(20, "request-timeout", "spring.ai.mcp.client.request-timeout={s}s"),
    ),
    "openai-agents": Row(
        "the OpenAI Agents SDK",
        "reported",
        (
            *_both(5, "client_session_timeout_seconds", "client_session_timeout_seconds={s}"),
            _HTTPX_READ,
        ),
    ),
    "pydantic-ai": Row(
        "pydantic-ai",
        "reported",
        (
            TimerRow("mcp.connect", Binding.CONNECT, 5, "init_timeout", "init_timeout={s}"),
            TimerRow("mcp.wall", Binding.WALL, 300, "read_timeout", "read_timeout={s}"),
        ),
    ),
    "cline": Row(
        "Cline",
        "source",
        (
            TimerRow(
                "mcp.wall",
                Binding.WALL,
                60,
                "timeout",
                '{{"mcpServers": {{{server}: {{"timeout": {s}}}}}}}',
            ),
        ),
        files=Files(
            r"cline_mcp_settings[^/]*\.json|\.cline/.*mcp[^/]*\.json",
            r'"streamableHttp"|"autoApprove"\s*:\s*\[',
            timeout=TimeoutKey(1, least=1, most=3600),
        ),
        notes=("Cline's command line also gives a server only 3s for its handshake.",),
    ),
    "cursor": Row("Cursor", "reported", files=Files(r"\.cursor/mcp\.json")),
    "vscode": Row(
        "VS Code",
        "reported",
        files=Files(
            r"(\.vscode|code/user)/(mcp|settings)\.json",
            r'"inputs"\s*:\s*\[|\$\{input:',
            servers="servers",
        ),
    ),
    "copilot": Row(
        "Copilot CLI",
        "reported",
        files=Files(
            r"\.copilot/mcp-config\.json",
            r'(?s)"mcpServers".*"type"\s*:\s*"local"',
            timeout=TimeoutKey(0.001),
        ),
    ),
}
STDIO_MESSAGE = {  # the largest message that a host takes from a server on stdio, in bytes
    "typescript-sdk": 10 << 20,
}
