"""Everything that a host has read for one project."""

import os
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

from ..._files.jsondoc import table
from ..._model.errors import FirstbellError
from . import rules, servers, sources
from .host import Host
from .servers import Server
from .settings import Settings
from .sources import Where

Mode = Literal["interactive", "print", "stream-json"]
MODES = ("interactive", "print", "stream-json")
# File times are coarse: a file this young could change again and look the same.
_SETTLED_NS = 20_000_000


class Setup:
    def __init__(
        self,
        host: Host,
        mode: Mode,
        where: Where | None,
        env: Mapping[str, object],
        given: Mapping[str, Mapping[str, Any]],
        named: Sequence[sources.Source] = (),
    ) -> None:
        if mode not in MODES:
            raise FirstbellError(f"the mode is one of {', '.join(MODES)}")
        self.host = host
        self.mode = mode
        self.where = where
        self.variables = env
        self._given = given
        places = where.places() if where else []
        paths = [p.path for p in places if p.text is None and p.scope != "unread"]
        paths += [where.drop_ins] if where else []
        # Every call looks at these, so a folder that does not exist stands for all its files.
        self._watched = {
            path if os.path.isdir(folder := os.path.dirname(path)) else folder for path in paths
        }
        self._stamp = self._stat()
        if any(0 <= time.time_ns() - stamp[1] < _SETTLED_NS for stamp in self._stamp):
            self._stamp = [("", 0, 0, 0)]
        self.sources = [source for place in places if (source := sources.read(place, host))]
        self.sources += named
        self.settings = Settings(host, self.sources, env)

    def refreshed(self) -> "Setup":
        """This setup, or a new one if a file has changed."""
        return self if self._stat() == self._stamp else self.reread(self.host).validated()

    def reread(self, host: Host) -> "Setup":
        return Setup(host, self.mode, self.where, self.variables, self._given)

    def validated(self) -> "Setup":
        """Raise what a host that forgives nothing would raise."""
        self.refuse_broken("settings", "state")
        self.settings.read_all()
        return self

    @property
    def environ(self) -> Mapping[str, str]:
        return self.where.environ if self.where else os.environ

    @property
    def projects(self) -> list[str]:
        """The keys under which ~/.claude.json may hold this project."""
        folders = (self.where.project, self.where.git_root) if self.where else ()
        return list(dict.fromkeys(folder.replace(os.sep, "/") for folder in folders))

    @cached_property
    def servers(self) -> dict[str, Server]:
        found = servers.collect(self.sources, self.host, self.projects)
        for name, entry in self._given.items():
            entry = dict(entry) if isinstance(entry, Mapping) else table(entry)
            found[name] = servers.judged(Server(name, entry, "flag"), self.host)
        return found

    def server(self, name: str) -> Server:
        """The named server. It has a `fault` if a forgiving host would not load it."""
        self.refuse_broken("servers")
        server = self.servers.get(name) or self._lost(name)
        if server is None:
            known = ", ".join(sorted(self.servers)) or "none"
            raise FirstbellError(
                f"no MCP server is named {name!r} (configured: {known}). "
                "Plugins and claude.ai connectors are not read; pass their file as --mcp-config"
            )
        if server.fault and not self.host.rule(rules.FORGIVING):
            raise unusable(server)
        return server

    def _lost(self, name: str) -> Server | None:
        for source in self.sources:
            if source.kind != "settings" and source.fault and f'"{name}"' in source.doc.text:
                reason = f"its file is dropped for {source.fault.message}"
                fault = source.fault._replace(message=reason)
                return Server(name, {"command": ""}, source.scope, source.doc, fault=fault)
        return None

    def refuse_broken(self, *kinds: sources.Kind) -> None:
        for source in () if self.host.rule(rules.FORGIVING) else self.sources:
            if source.fault and source.kind in kinds and source.scope != "unread":
                message, line, _ = source.fault
                raise FirstbellError(f"the file has {message}", path=source.doc.path, line=line)

    def _stat(self) -> list[tuple[str, int, int, int]]:
        stamps = []
        for path in self._watched:
            # Most of these files do not exist, and `access` says so without an exception.
            if os.access(path, os.F_OK):
                try:
                    status = os.stat(path)
                except OSError:
                    continue
                stamps.append((path, status.st_ctime_ns, status.st_mtime_ns, status.st_size))
        return stamps


def unusable(server: Server) -> FirstbellError:
    assert server.fault
    return FirstbellError(
        f"the server {server.name!r} is not loaded: {server.fault.message}",
        path=server.path,
        line=server.fault.line,
    )
