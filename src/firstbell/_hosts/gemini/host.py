"""Gemini CLI as a `Host`: which files it reads, and its servers. An entry is taken whole."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..._files import disk
from ..._files.jsondoc import JsonDoc, items, table
from ..._model.calls import Bash, Tool
from ..._model.errors import FirstbellError
from ..._model.findings import Finding, Fix
from ..._model.past import PastCall, Scan
from ..._model.plan import Plan
from ..._model.servers import Endpoint, Server
from ..host import Claim, Where
from ..layered import MANAGED, Document, File, Layered, Place, flags
from . import check, plans, rules, sessions, values
from .values import SERVERS

_SYSTEM = {
    "darwin": "/Library/Application Support/GeminiCli",
    "win32": r"C:\ProgramData\gemini-cli",
}.get(sys.platform, "/etc/gemini-cli")
_ONLY_ITS_OWN = re.compile(
    r'gemini-cli|"(?:httpUrl|selectedAuthType|selectedType|inactivityTimeout|folderTrust'
    r'|truncateToolOutputThreshold|contextFileName)"'
)


class Gemini(Layered):
    title = "Gemini CLI"
    instructions = "GEMINI.md"
    rules = rules.TABLE
    program, package = "gemini", "@google/gemini-cli"
    real_keys = ("timeout", values.IDLE[-1], values.REQUEST[-1])
    unread_sources = "Extensions' servers are not read."

    def places(self, where: Where) -> Iterator[Place]:
        def system(name: str, variable: str) -> str:
            return where.environ.get(variable) or os.path.join(where.managed or _SYSTEM, name)

        yield Place(system("system-defaults.json", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), "system")
        yield Place(self.user_file(where), "user")
        yield Place(os.path.join(where.project, ".gemini", "settings.json"), "project")
        yield from flags(where)
        yield Place(system("settings.json", "GEMINI_CLI_SYSTEM_SETTINGS_PATH"), MANAGED)

    def user_file(self, where: Where) -> str:
        return os.path.join(sessions.home_of(where), "settings.json")

    def parse(self, path: str, text: str) -> Document:
        return JsonDoc(path, text, ("comment",))

    def in_own_format(self, servers: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        return {SERVERS: {name: dict(entry) for name, entry in servers.items()}}

    def trusted(self, files: list[File]) -> list[File]:
        where = self.launch.where
        if where is None or _is_trusted(where, [each for each in files if each.role != "project"]):
            return files
        reason = "the folder is not trusted"
        return [each._replace(ignored=reason) if each.role == "project" else each for each in files]

    def servers(self) -> Mapping[str, Server]:
        found: dict[str, Server] = {}
        for written in (each for held in self.everywhere(SERVERS) for each in held.children()):
            name, entry = written.keys[-1], table(written.value)
            url = entry.get("httpUrl") or entry.get("url")
            is_sse = entry.get("type") == "sse" and "httpUrl" not in entry
            fault = written.file.ignored
            if not (url or entry.get("command") or entry.get("tcp")):
                fault = fault or "its entry, which replaces any other whole, has no command or URL"
            words = (entry.get("command", ""), *items(entry.get("args")))
            server = Server(
                name,
                "stdio" if not url else "sse" if is_sse else "http",
                *written.spot[1:],
                from_project=written.file.role == "project",
                fault=fault,
                words=tuple(map(str, words)),
                url=str(url or ""),
            )
            found.setdefault(name, server)
        return found

    def endpoint(self, name: str, environ: Mapping[str, str]) -> Endpoint:
        server, entry = self.servers()[name], table(self.written(SERVERS, name)[0].value)

        def filled(key: str) -> dict[str, str]:
            return {k: values.expanded(str(v), environ) for k, v in table(entry.get(key)).items()}

        if server.transport == "stdio":
            argv = tuple(values.expanded(word, environ) for word in server.words)
            return Endpoint("stdio", argv, {**environ, **filled("env")})
        url = values.expanded(server.url, environ)
        return Endpoint(server.transport, url=url, headers=filled("headers"))

    def command_plan(self, call: Bash) -> Plan:
        return plans.of_command(self, call)

    def tool_plan(self, call: Tool, transport: str, *, is_configured: bool) -> Plan:
        return plans.of_tool(self, call, transport, is_configured=is_configured)

    def refusals(self) -> Iterator[Finding]:
        """Only a file that does not parse stops it. A bad value gets a warning."""
        return iter(())

    def doubts(self) -> Iterator[Finding]:
        return check.doubts(self)

    def fix(self, managed: str | None) -> Iterator[Fix]:
        return check.fix(self, managed or _SYSTEM)

    def record_files(self, *, everywhere: bool = False) -> list[str]:
        where = self.launch.where
        return sessions.files_of(where, everywhere=everywhere) if where else []

    def past_calls(self, path: str, scan: Scan) -> Iterator[PastCall]:
        return sessions.calls(path, scan)

    @classmethod
    def wrote(cls, path: str, head: bytes) -> bool:
        return sessions.is_one(head)

    @classmethod
    def claims(cls, path: str, text: str | None) -> Claim | None:
        path = path.replace("\\", "/").lower()
        if re.search(r"/(\.gemini/settings|gemini-?cli/(settings|system-defaults))\.json$", path):
            return Claim.BY_PLACE
        # Programs that were forked from it keep its keys, in dot folders of their own.
        is_elsewhere = re.search(r"/\.(?!gemini/)[^/]+/[^/]+$", path)
        is_json = text and text.lstrip().startswith(("{", "//", "/*"))
        return (
            Claim.BY_CONTENT
            if text and is_json and not is_elsewhere and _ONLY_ITS_OWN.search(text)
            else None
        )


def _is_trusted(where: Where, own_files: list[File]) -> bool:
    if where.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return True
    switches = (
        table(table(each.doc.data.get("security")).get("folderTrust")) for each in own_files[::-1]
    )
    if next((each["enabled"] for each in switches if "enabled" in each), True) is False:
        return True
    listed: dict[str, Any] = {}
    with suppress(FirstbellError, ValueError, RecursionError):
        listed = table(
            json.loads(disk.read(os.path.join(sessions.home_of(where), "trustedFolders.json")))
        )
    levels = {
        os.path.dirname(folder) if level == "TRUST_PARENT" else os.path.normpath(folder): level
        for folder, level in listed.items()
    }
    nearest = next((levels[folder] for folder in where.upwards() if folder in levels), None)
    return nearest in ("TRUST_FOLDER", "TRUST_PARENT")


HOST = Gemini
