"""An MCP server: as a host's files describe it, and as the runtime reaches it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

HTTP_TRANSPORTS = ("http", "sse")


class Server(NamedTuple):
    """What every host can say of a server. Its words and URL may hold secrets: never show them."""

    name: str
    transport: str
    path: str | None = None
    line: int | None = None
    from_project: bool = False  # a repository defines it, so it runs only if the user trusts it
    fault: str = ""  # why the host does not load it
    words: tuple[str, ...] = ()  # its command and arguments, as written
    url: str = ""  # as written


class Endpoint(NamedTuple):
    """How to reach a server, with variables expanded. It may hold secrets: never show it."""

    transport: str
    argv: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    url: str = ""
    headers: Mapping[str, str] = {}
    written_url: str = ""  # before any variable was expanded
    headers_helper: str = ""  # a shell command that prints more headers. It runs in `env`.


def expand(text: str, environ: Mapping[str, str], missing: list[str]) -> str:
    """Expand `${VAR}` and `${VAR:-default}`, and list the variables that have no value."""

    def value(found: re.Match[str]) -> str:
        name, fallback = found[1], found[2]
        if name not in environ and fallback is None:
            missing.append(name)
            return found[0]
        return environ.get(name) or fallback or ""

    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", value, text)
