"""The hosts by name. Only this module loads one, and only when it is asked for."""

import json
import os
import re
from functools import cache
from importlib import import_module
from typing import Any

from .._files import disk
from .._model.errors import FirstbellError
from .._model.rules import VERSION
from .host import Host, Launch

DEFAULT = "claude-code"
OWN = "firstbell"  # one more column of Claude Code's table
_DATA = os.path.join(os.path.dirname(__file__), "data")
_ENDING = ".toml"


@cache
def names() -> tuple[str, ...]:
    """Every built-in host, with no file read."""
    files = sorted(name for name in os.listdir(_DATA) if name.endswith(_ENDING))
    return (DEFAULT, *(name.removesuffix(_ENDING) for name in files))


def parse(host: str) -> tuple[str, str | None]:
    """The name and the version in `NAME[@VERSION]`. A user's own file is named by its path."""
    if is_a_file(host):
        return os.path.abspath(os.path.expanduser(host)), None
    found = re.fullmatch(rf"([a-z-]+)(?:@v?({VERSION}))?", host.strip().lower())
    if not found or not (found[1] in names() or found[0] == OWN):
        raise FirstbellError(
            f"the host {host[:40]!r} is not one of {', '.join([OWN, *names()])}, with an optional "
            "@VERSION such as claude-code@2.1.358; nor is it a FILE.toml that describes one"
        )
    return found[1], found[2]


def is_a_file(name: str) -> bool:
    return name.lower().endswith(_ENDING)


def family(name: str) -> str:
    """Hosts of one family read the same files."""
    return DEFAULT if name == OWN else name


def start(launch: Launch) -> Host:
    return kind(launch.name)(launch)


def kind(name: str) -> type[Host]:
    if not is_a_file(name):
        return _built_in(family(name))
    from .engine import own_file
    from .engine.host import Declared

    return Declared.of(own_file.read(name))


def kinds() -> list[tuple[str, type[Host]]]:
    """Every built-in host, the best known first."""
    found = [(name, kind(name)) for name in names()]
    return sorted(
        found, key=lambda named: (not named[1].knows_releases, named[1].evidence != "measured")
    )


def with_a_plugin() -> list[str]:
    return [DEFAULT, *(name for name in names()[1:] if _data(name).get("plugin"))]


@cache
def _built_in(name: str) -> type[Host]:
    if name == DEFAULT:
        found: type[Host] = import_module(f"{__package__}.claude_code.host").ClaudeCode
        return found
    from .engine import spec
    from .engine.host import Declared

    return Declared.of(spec.build(name, _data(name)))


@cache
def _data(name: str) -> dict[str, Any]:
    """A fork has its origin's keys, settings and causes, but for those that it gives itself."""
    import tomli

    data = tomli.loads(disk.read(os.path.join(_DATA, name + _ENDING)).decode())
    if "based_on" not in data:
        return data
    origin = _data(data["based_on"])
    causes = json.dumps(origin["causes"]).replace(origin["title"], data["title"])
    own = {
        "causes": json.loads(causes.replace(origin["program"], data["program"])),
        "settings": origin["settings"] | data.get("settings", {}),
    }
    # The origin's plugin would be installed into the origin's folder.
    return origin | {"plugin": {}} | data | own
