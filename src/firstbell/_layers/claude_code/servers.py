"""The MCP servers of every scope, and which entry of a name wins."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..._files.jsondoc import Fault, JsonDoc, Keys, is_whole, items, scalar, table
from ..._model.errors import FirstbellError
from ..._model.timers import Effect, Origin
from . import numbers, rules
from .host import Host
from .sources import Scope, Source

TRANSPORTS = {"stdio": "stdio", "http": "http", "streamable-http": "http", "sse": "sse", "ws": "ws"}
_ORDER = ("managed", "flag", "local", "project", "user")


class Server(NamedTuple):
    name: str
    entry: dict[str, Any]
    scope: Scope
    doc: JsonDoc | None = None
    keys: Keys = ()
    fault: Fault | None = None  # why the host would not load it
    shadows: tuple["Server", ...] = ()

    @property
    def path(self) -> str | None:
        return self.doc.path if self.doc else None

    @property
    def transport(self) -> str:
        given = self.entry.get("type")
        if given is None and "command" not in self.entry:
            return "ws" if str(self.entry.get("url")).startswith("ws") else "http"
        return TRANSPORTS.get(str(given), "stdio")

    def line(self, *keys: str) -> int | None:
        return self.doc.line(*self.keys, *keys) if self.doc else None

    def origin(self, key: str, effect: Effect, note: str = "") -> Origin:
        return Origin(key, scalar(self.entry[key]), self.path, self.line(key), effect, note)


class Endpoint(NamedTuple):
    """How to reach a server, with variables expanded. It may hold secrets: never show it."""

    transport: str
    argv: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    url: str = ""
    headers: Mapping[str, str] = {}


def judged(server: Server, host: Host) -> Server:
    """The server, with the reason if the host would drop it."""
    entry, lenient = server.entry, not host.rule(rules.FORGIVING)
    needed = "command" if server.transport == "stdio" else "url"

    def drop(key: str, reason: str) -> Server:
        line = server.line(key) if key in entry else server.line()
        return server._replace(fault=Fault(reason, line, key))

    if "type" in entry and str(entry["type"]) not in TRANSPORTS:
        return drop("type", "its type is not stdio, http, sse or ws")
    if "type" not in entry and "url" in entry and needed == "url" and not lenient:
        return drop("type", "it has a url but no type")
    if not isinstance(entry.get(needed), str) or not entry[needed]:
        return drop(
            needed, f"it has no {needed}" if "type" in entry else "it has no command or url"
        )
    for key, shape in (
        (("args", list), ("env", dict)) if needed == "command" else (("headers", dict),)
    ):
        given = entry.get(key, shape())
        values = given.values() if isinstance(given, dict) else items(given)
        if not isinstance(given, shape) or not (lenient or all(isinstance(v, str) for v in values)):
            return drop(
                key, f"its {key} is not {'a list' if shape is list else 'an object'} of strings"
            )
    if "timeout" in entry:
        value = entry["timeout"]
        if lenient:
            number = numbers.exact(numbers.spelled(scalar(value)), "time")
            if value is not None and (number is None or number < 0):
                return drop("timeout", "its timeout is not milliseconds or a duration such as 5m")
        elif not (is_whole(value) and value > 0):
            return drop("timeout", "its timeout is not a positive whole number")
    return server


def projects_of(state: Source) -> list[str]:
    return list(table(state.doc.data.get("projects")))


def is_entry(value: object) -> bool:
    return bool({"command", "url"} & set(table(value)))


def servers_of(source: Source, host: Host, projects: Sequence[str] = ()) -> Iterator[Server]:
    doc = source.doc
    holders: list[tuple[Keys, Scope, object]] = [
        (("mcpServers",), source.scope, doc.data.get("mcpServers"))
    ]
    if source.kind == "servers" and "mcpServers" not in doc.data and source.scope == "flag":
        # A plugin's .mcp.json may list its servers at the top level.
        bare = {name: e for name, e in doc.data.items() if is_entry(e)}
        holders = [((), source.scope, bare)]
    for project in projects if source.kind == "state" else ():
        local = table(table(doc.data.get("projects")).get(project)).get("mcpServers")
        holders.append((("projects", project, "mcpServers"), "local", local))
    for keys, scope, holder in holders:
        for name, entry in table(holder).items():
            yield judged(Server(name, table(entry), scope, doc, (*keys, name)), host)


def collect(sources: Sequence[Source], host: Host, projects: Sequence[str]) -> dict[str, Server]:
    read = [source for source in sources if source.kind != "settings" and source.scope != "unread"]
    managed = any(source.scope == "managed" for source in read)
    disabled = [
        n
        for s in sources
        if s.scope != "unread" and not s.fault
        for n in items(s.doc.data.get("disabledMcpjsonServers"))
    ]
    rivals: dict[str, list[Server]] = {}
    loaded = (source for source in read if not source.fault)
    for server in (each for source in loaded for each in servers_of(source, host, projects)):
        if managed and server.scope != "managed":
            server = server._replace(fault=Fault("managed-mcp.json replaces every other", None))
        elif server.scope == "project" and server.name in disabled:
            server = server._replace(fault=Fault("disabledMcpjsonServers lists it", None))
        rivals.setdefault(server.name, []).append(server)
    chosen = {}
    for name, found in rivals.items():
        skip = host.rule(rules.FORGIVING)
        found.sort(key=lambda server: (bool(skip and server.fault), _ORDER.index(server.scope)))
        chosen[name] = found[0]._replace(shadows=tuple(found[1:]))
    return chosen


def expand(text: str, environ: Mapping[str, str], missing: list[str]) -> str:
    """Expand `${VAR}` and `${VAR:-default}`, and list the variables that have no value."""

    def value(found: re.Match[str]) -> str:
        name, fallback = found[1], found[2]
        if name not in environ and fallback is None:
            missing.append(name)
            return found[0]
        return environ.get(name) or fallback or ""

    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", value, text)


def endpoint(server: Server, environ: Mapping[str, str] = os.environ) -> Endpoint:
    entry = server.entry
    missing: list[str] = []

    def each(key: str) -> dict[str, str]:
        return {k: expand(str(v), environ, missing) for k, v in table(entry.get(key)).items()}

    if server.transport == "stdio":
        words = (entry["command"], *items(entry.get("args")))
        argv = tuple(expand(str(word), environ, missing) for word in words)
        found = Endpoint("stdio", argv, {**environ, **each("env")})
    else:
        url = expand(entry["url"], environ, missing)
        found = Endpoint(server.transport, url=url, headers=each("headers"))
    if missing:
        raise FirstbellError(
            f"the server {server.name!r} needs ${{{missing[0]}}}, which is not set",
            path=server.path,
            line=server.line(),
        )
    return found
