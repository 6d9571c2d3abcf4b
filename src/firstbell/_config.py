"""A configuration: one host with what it has read, and the layers behind it."""

import os
import warnings
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ._files.snapshot import Snapshot
from ._hosts import registry
from ._hosts.host import MODES, Host, Launch, Mode, Where
from ._model.calls import Bash, Tool
from ._model.errors import FirstbellError
from ._model.plan import Plan
from ._model.timers import Quirks, Timer

if TYPE_CHECKING:
    from ._model.path import Layer

PathLike = str | os.PathLike[str]


class Config:
    """Limits and servers given in code. It reads no file; `load` does that.

    `env` holds limit variables, `servers` holds `.mcp.json` entries, and `timers` are added to the
    host's. A timer named `bash.*` or `mcp.*` applies to that kind of call, any other to both.
    """

    __slots__ = ("_every_host", "_host", "_layers", "_timers")

    def __init__(
        self,
        *,
        env: Mapping[str, str | float] | None = None,
        servers: Mapping[str, Mapping[str, Any]] | None = None,
        timers: Iterable[Timer] = (),
        host: str = "firstbell",
        mode: Mode = "interactive",
    ) -> None:
        launch = _launch(host, mode)._replace(
            variables=dict(env or {}), servers=dict(servers or {}), in_code=True
        )
        self._host = registry.start(launch).validated()
        if unread := [name for name in env or () if name not in self._host.limit_variables]:
            warnings.warn(
                "Config(env=...) takes limit variables only, and ignores "
                f"{', '.join(map(str, unread))}. "
                "To set what commands and servers inherit, use Session(env=...).",
                stacklevel=2,
            )
        self._layers: tuple[Layer, ...] = ()
        self._timers = _checked(timers)
        self._every_host = False  # no host was named, so a diagnosis looks at all that are here

    @property
    def host(self) -> str:
        """`firstbell`, or a host with its release, such as `claude-code@2.1.358`."""
        return self._host.name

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
    strict_mcp_config: bool = False,
) -> Config:
    """Read the settings and servers that apply in a project. Nothing is executed.

    `via` names the files, folders or JDBC URLs of the layers behind the host, outermost first.
    """
    config = read(project, host, mode, settings, mcp_config, managed_dir, via, strict_mcp_config)
    config._host.validated()
    config._timers = _checked(timers)
    return config


def read(
    project: PathLike,
    host: str | None,
    mode: Mode,
    settings: PathLike | None,
    mcp_config: PathLike | Iterable[PathLike],
    managed_dir: PathLike | None,
    via: PathLike | Iterable[PathLike] = (),
    strict_mcp_config: bool = False,
    *,
    each_layer: bool = False,
) -> Config:
    """`load`, without refusing what is broken: a diagnosis wants to see that too."""
    try:
        folder = os.path.realpath(project)
    except FileNotFoundError:
        raise FirstbellError("the working folder no longer exists") from None
    if not os.path.isdir(folder):
        raise FirstbellError("is not a folder", path=os.fspath(project))
    where = Where(
        folder,
        dict(os.environ),
        os.path.abspath(managed_dir) if managed_dir else None,
        os.fspath(settings) if settings else None,
        several(mcp_config),
        strict_mcp_config,
    )
    launch = _launch(host or registry.DEFAULT, mode)._replace(where=where, variables=where.environ)
    config = only(registry.start(launch))
    config._every_host = host is None
    config._layers = layers(via, each=each_layer)
    return config


def layers(via: PathLike | Iterable[PathLike], *, each: bool = False) -> "tuple[Layer, ...]":
    if not (given := several(via)):
        return ()
    from ._layers import registry as known

    return tuple(map(known.read_each if each else known.read, given))


def plan(config: Config, call: Bash | Tool, transport: str | None = None) -> Plan:
    """The host's plan for a call, joined by the user's timers. One replaces its namesake.

    `transport` is for a server that is in none of the host's files.
    """
    if isinstance(call, Bash):
        found, other_kind = config._host.plan_command(call), "mcp."
    else:
        found, other_kind = config._host.plan_tool(call, transport), "bash."
    if not config._timers:
        return found
    timers = {timer.name: timer for timer in found.timers}
    for timer in config._timers:
        if not timer.name.startswith(other_kind):
            timers[timer.name] = replace(timer, _quirks=Quirks())
    return replace(found, timers=tuple(timers.values()))


def with_host(config: Config, host: Host) -> Config:
    changed = copy(config)
    changed._host = host
    return changed


def reading(config: Config, snapshot: Snapshot | None) -> Config:
    """The same configuration, read again: through a snapshot, or else from the disk."""
    return with_host(config, config._host.relaunched(snapshot))


def only(host: Host) -> Config:
    """A configuration with no layers and no timers of the user's."""
    config = Config.__new__(Config)
    config._host, config._timers, config._layers, config._every_host = host, (), (), False
    return config


def for_host(config: Config, name: str) -> Config:
    """The same project as another host sees it. A host that shares this one's files is this one."""
    is_same = registry.family(name) == registry.family(config._host.launch.name)
    return config if is_same else as_host(config, name)


def as_host(config: Config, host: str) -> Config:
    launch = config._host.launch
    # Flags and servers that were given in code are written for the host that they were given to.
    where = launch.where and launch.where._replace(
        settings=None, mcp_config=(), strict_mcp_config=False
    )
    other = _launch(host, launch.mode)._replace(where=where, variables=launch.variables)
    return with_host(config, registry.start(other._replace(snapshot=config._host.snapshot)))


def for_release(config: Config, version: str | None) -> Config:
    """The same files under the release that wrote a record. That host is then the only one."""
    host = config._host
    if version:
        host = host.relaunched(
            host.snapshot, name=registry.family(host.launch.name), version=version
        )
    changed = with_host(config, host)
    changed._every_host = False
    return changed


def hosts_here(config: Config, unread: list[FirstbellError] | None = None) -> list[Config]:
    """The configuration, and if no host was named, every other host's.

    A host with a file that cannot be read is left out, and its error added to `unread`.
    """
    if not config._every_host:
        return [config]
    found = []
    for name, _ in registry.kinds():
        try:
            found.append(for_host(config, name))
        except FirstbellError as error:
            if unread is not None:
                unread.append(error)
    return found


def for_every_host(config: Config) -> Config:
    """As if no host had been named."""
    changed = copy(config)
    changed._every_host = True
    return changed


def hosts_in_use(config: Config, unread: list[FirstbellError] | None = None) -> list[Config]:
    """Of `hosts_here`, the one that was asked for and those that have something set.

    The default host is left out if it is not installed, and another here reads all of its files.
    """
    others = [
        each for each in hosts_here(config, unread) if each is not config and each._host.is_here
    ]
    own = {file.path for file in config._host.files()}
    theirs = {file.path for each in others for file in each._host.files()}
    is_unused = own and own <= theirs and not config._host.is_installed
    return others if is_unused else [config, *others]


def several(given: PathLike | Iterable[PathLike]) -> tuple[str, ...]:
    paths = [given] if isinstance(given, str | os.PathLike) else given
    return tuple(os.fspath(path) for path in paths)


def _launch(host: str, mode: Mode) -> Launch:
    if mode not in MODES:
        raise FirstbellError(f"the mode is one of {', '.join(MODES)}")
    name, version = registry.parse(host)
    return Launch(name, version, mode)


def _checked(timers: Iterable[Timer]) -> tuple[Timer, ...]:
    if isinstance(timers, Iterable):
        given = tuple(timers)
        if all(isinstance(timer, Timer) for timer in given):
            return given
    raise FirstbellError("timers takes a list of Timer objects")
