"""The calls that can be run or explained."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol, runtime_checkable

from . import durations
from .errors import FirstbellError
from .timers import Action


@runtime_checkable
class PathLike(Protocol):
    def __fspath__(self) -> str: ...


@dataclass(frozen=True)
class Bash:
    """A shell command. `idle` stops it after that many seconds without output.

    `cwd` is relative to the project. `env` is added to the session's, and None removes a name.
    `tty` gives it a terminal to type into. With `detach` it outlives the session and the program.
    `env` and `stdin` may hold secrets, so they are not shown when the call is printed.
    """

    command: str
    _: KW_ONLY
    timeout: float | None = None
    idle: float | None = None
    background: bool = False
    on_timeout: Action | None = None
    cwd: str | PathLike | None = None
    env: Mapping[str, str | None] | None = field(default=None, repr=False, hash=False)
    stdin: str | bytes | None = field(default=None, repr=False)
    tty: bool = False
    detach: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.command, str) or "\0" in self.command:
            raise FirstbellError("a command is a string with no NUL character")
        require_folder(self.cwd)
        if not isinstance(self.stdin, str | bytes | None):
            raise FirstbellError("stdin is text or bytes")
        require_environment(self.env, may_remove=True)
        require_action(self.on_timeout)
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


def require_folder(cwd: object) -> None:
    if cwd is not None and not _is_a_c_string(
        cwd.__fspath__() if isinstance(cwd, PathLike) else cwd
    ):
        raise FirstbellError("cwd is the path of a folder")


def require_action(on_timeout: object) -> None:
    if on_timeout not in (None, "stop", "background"):
        raise FirstbellError("on_timeout is 'stop' or 'background'")


def require_environment(env: object, *, may_remove: bool) -> None:
    if env is None:
        return
    if not isinstance(env, Mapping):
        raise FirstbellError("env maps names to strings")
    for name, value in env.items():
        if not _is_a_c_string(name) or not name or "=" in name:
            raise FirstbellError("a name in env is a string with no = and no NUL character")
        if not (_is_a_c_string(value) or (may_remove and value is None)):
            raise FirstbellError(f"the value of {name[:60]} in env is not a string, or holds a NUL")


def _is_a_c_string(text: object) -> bool:
    """Whether the system can take it as a path, a name or a value."""
    if not isinstance(text, str) or "\0" in text:
        return False
    try:
        text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return False
    return True
