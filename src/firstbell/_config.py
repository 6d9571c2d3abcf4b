"""A configuration: one host's settings and servers, and the layers behind them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from ._layers.claude_code import host as hosts
from ._layers.claude_code import names
from ._layers.claude_code.setup import Mode, Setup
from ._layers.claude_code.sources import MANAGED, Where
from ._model.errors import FirstbellError
from ._model.timers import Quirks, Timer

if TYPE_CHECKING:
    from ._model.path import Layer

PathLike = str | os.PathLike[str]


class Config:
    """Limits and servers given in code. It reads no file; `load` does that.

    `env` holds limit variables, `servers` holds `.mcp.json` entries, and `timers` are added to the
    host's. A timer named `bash.*` or `mcp.*` applies to that kind of call, any other to both.
    """

    __slots__ = ("_layers", "_setup", "_timers")

    def __init__(
        self,
        *,
        env: Mapping[str, str | float] | None = None,
        servers: Mapping[str, Mapping[str, Any]] | None = None,
        timers: Iterable[Timer] = (),
        host: str = "firstbell",
        mode: Mode = "interactive",
    ) -> None:
        chosen = hosts.choose(host, None)
        self._setup = Setup(chosen, mode, None, dict(env or {}), dict(servers or {})).validated()
        self._layers: tuple[Layer, ...] = ()
        self._timers = _checked(timers)

    @property
    def host(self) -> str:
        """`firstbell` or `claude-code@VERSION`."""
        return self._setup.host.name

    def __repr__(self) -> str:
        return f"<Config for {self.host}>"


def load(
    project: PathLike = ".",
    *,
    host: str = "firstbell",
    mode: Mode = "interactive",
    settings: PathLike | None = None,
    mcp_config: PathLike | Iterable[PathLike] = (),
    managed_dir: PathLike | None = None,
    via: PathLike | Iterable[PathLike] = (),
    timers: Iterable[Timer] = (),
) -> Config:
    """Read the settings and servers that apply in a project. Nothing is executed.

    `via` names the files, folders or JDBC URLs of the layers behind the host, outermost first.
    """
    config = read(project, host, mode, settings, mcp_config, managed_dir, via)
    config._setup.validated()
    config._timers = _checked(timers)
    return config


def _checked(timers: Iterable[Timer]) -> tuple[Timer, ...]:
    if isinstance(timers, Iterable):
        given = tuple(timers)
        if all(isinstance(timer, Timer) for timer in given):
            return given
    raise FirstbellError("timers takes a list of Timer objects")


def read(
    project: PathLike,
    host: str,
    mode: Mode,
    settings: PathLike | None,
    mcp_config: PathLike | Iterable[PathLike],
    managed_dir: PathLike | None,
    via: PathLike | Iterable[PathLike] = (),
) -> Config:
    """`load`, without refusing what is broken: a diagnosis wants to see that too."""
    if not os.path.isdir(project):
        raise FirstbellError("is not a folder", path=os.fspath(project))
    where = Where(
        os.path.realpath(project),
        dict(os.environ),
        os.path.abspath(managed_dir or MANAGED),
        os.fspath(settings) if settings else None,
        several(mcp_config),
    )
    config = Config(mode=mode)
    chosen = hosts.choose(host, where.environ, where.user_folder)
    variables = {name: value for name, value in where.environ.items() if name != names.MAX_CHARS}
    config._setup = Setup(chosen, mode, where, variables, {})
    if given := several(via):
        from ._layers import registry

        config._layers = tuple(map(registry.read, given))
    return config


def several(given: PathLike | Iterable[PathLike]) -> tuple[str, ...]:
    paths = [given] if isinstance(given, str | os.PathLike) else given
    return tuple(os.fspath(path) for path in paths)


def reread(config: Config, release: str = "") -> Config:
    """The same files read again, under another release of Claude Code if one is given."""
    again = Config(timers=config._timers)
    host = hosts.of_release(release) or config._setup.host
    again._setup, again._layers = config._setup.reread(host), config._layers
    return again


def stack(
    config: Config, kind: Literal["bash", "mcp"], timers: tuple[Timer, ...]
) -> tuple[Timer, ...]:
    """The host's timers for a call, joined by the user's. A user's timer replaces its namesake."""
    if not config._timers:
        return timers
    other = "mcp." if kind == "bash" else "bash."
    extra = (
        replace(timer, _quirks=Quirks(from_move=timer.name == "bash.background_limit"))
        for timer in config._timers
        if not timer.name.startswith(other)
    )
    return tuple({timer.name: timer for timer in (*timers, *extra)}.values())
