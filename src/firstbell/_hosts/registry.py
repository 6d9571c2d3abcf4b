"""The hosts by name. Only this module imports one, and only when it is asked for."""

import re
from collections.abc import Iterator
from importlib import import_module

from .._model.errors import FirstbellError
from .._model.symptoms import Symptom
from .host import Host, Launch
from .rules import VERSION

DEFAULT = "claude-code"
OWN = "firstbell"  # one more column of Claude Code's table

# Each folder has a module `host` with `HOST`, and a module `symptoms` with `BY_OWNER`.
FOLDERS = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini": "gemini",
    "opencode": "opencode",
}
_READ_ABOUT = "read_about"  # one table, for the hosts that were not run


def parse(host: str) -> tuple[str, str | None]:
    """The name and the version in `NAME[@VERSION]`."""
    found = re.fullmatch(rf"([a-z-]+)(?:@v?({VERSION}))?", host.strip().lower())
    known = found and (found[1] in FOLDERS or found[0] == OWN or found[1] in read_about())
    if not found or not known:
        raise FirstbellError(
            f"the host {host[:40]!r} is not one of {', '.join([OWN, *FOLDERS, *read_about()])}, "
            "with an optional @VERSION such as claude-code@2.1.358"
        )
    return found[1], found[2]


def start(launch: Launch) -> Host:
    return kind(launch.name)(launch)


def kind(name: str) -> type[Host]:
    folder = FOLDERS.get(DEFAULT if name == OWN else name)
    if folder is None:
        return _read_about_hosts()[name]
    found: type[Host] = import_module(f"{__package__}.{folder}.host").HOST
    return found


def read_about() -> list[str]:
    return list(_read_about_hosts())


def kinds() -> Iterator[tuple[str, type[Host]]]:
    """Every host, those that were measured first."""
    yield from ((name, kind(name)) for name in FOLDERS)
    yield from _read_about_hosts().items()


def symptoms() -> dict[str, tuple[Symptom, ...]]:
    """Every host's messages, by their owner."""
    found: dict[str, tuple[Symptom, ...]] = {}
    for folder in (*FOLDERS.values(), _READ_ABOUT):
        found |= import_module(f"{__package__}.{folder}.symptoms").BY_OWNER
    return found


def _read_about_hosts() -> dict[str, type[Host]]:
    found: dict[str, type[Host]] = import_module(f"{__package__}.{_READ_ABOUT}.host").HOSTS
    return found
