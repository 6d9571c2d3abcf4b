"""The calls that can be run or explained."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from . import durations
from .errors import FirstbellError
from .timers import Action


@dataclass(frozen=True)
class Bash:
    """A shell command. `idle` stops it after that many seconds without output."""

    command: str
    _: KW_ONLY
    timeout: float | None = None
    idle: float | None = None
    background: bool = False
    on_timeout: Action | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.command, str) or "\0" in self.command:
            raise FirstbellError("a command is a string with no NUL character")
        if self.on_timeout not in (None, "stop", "background"):
            raise FirstbellError("on_timeout is 'stop' or 'background'")
        durations.require("timeout", self.timeout)
        durations.require("idle", self.idle)


@dataclass(frozen=True)
class Tool:
    """An MCP tool call. `timeout` replaces the server's own, and `idle` replaces `mcp.idle`."""

    server: str
    name: str
    arguments: Mapping[str, Any] | None = None
    _: KW_ONLY
    timeout: float | None = None
    idle: float | None = None
    background: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.server, str) and isinstance(self.name, str)):
            raise FirstbellError("a tool's server and name are strings")
        if not isinstance(self.arguments, Mapping | None):
            raise FirstbellError("a tool's arguments are a JSON object")
        durations.require("timeout", self.timeout)
        durations.require("idle", self.idle)
