"""Codex as a `Host`: which files it reads, and its servers. Tables merge key by key."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from ..._files.jsondoc import items, table
from ..._files.tomldoc import TomlDoc
from ..._model.calls import Bash, Tool
from ..._model.findings import Finding, Fix
from ..._model.past import PastCall, Scan
from ..._model.plan import Plan
from ..._model.servers import Endpoint, Server
from ..host import Claim, Where
from ..layered import MANAGED, Document, File, Layered, Place, flags
from . import check, plans, rules, sessions
from .names import SERVERS

_SYSTEM = r"C:\ProgramData\OpenAI\Codex" if sys.platform == "win32" else "/etc/codex"
_ONLY_ITS_OWN = re.compile(
    r"(?m)^[ \t]*(?:\[mcp_servers\b|(?:tool|startup)_timeout_sec\b|model_reasoning_effort\b)"
)


class Codex(Layered):
    title = "Codex"
    rules = rules.TABLE
    program, package = "codex", "@openai/codex"
    real_keys = check.REAL_KEYS
    unread_sources = "Plugins' servers are not read; --settings takes a profile's file."

    def places(self, where: Where) -> Iterator[Place]:
        system = where.managed or _SYSTEM
        yield Place(os.path.join(system, "requirements.toml"), plans.REQUIREMENTS)
        yield Place(os.path.join(system, "config.toml"), "system")
        yield Place(self.user_file(where), "user")
        yield from flags(where)
        root = where.git_root or where.project
        folders = [each for each in where.upwards() if len(each) >= len(root)]
        for folder in reversed(folders):
            if folder != where.home:
                yield Place(os.path.join(folder, ".codex", "config.toml"), "project")
        yield Place(os.path.join(system, "managed_config.toml"), MANAGED)

    def user_file(self, where: Where) -> str:
        return os.path.join(sessions.home_of(where), "config.toml")

    def parse(self, path: str, text: str) -> Document:
        return TomlDoc(path, text)

    def in_own_format(self, servers: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        return {SERVERS: {name: dict(entry) for name, entry in servers.items()}}

    def trusted(self, files: list[File]) -> list[File]:
        """Only the user's own file can trust a project, by its very path."""
        where = self.launch.where
        # requirements.toml has other keys of the same names, so it is kept apart from the stack.
        self.requirements = next((each for each in files if each.role == plans.REQUIREMENTS), None)
        files = [each for each in files if each is not self.requirements]
        if where is None:
            return files
        user = next((each.doc.data for each in files if each.role == "user"), {})
        projects = table(user.get("projects"))
        if any(
            table(projects.get(folder)).get("trust_level") == "trusted"
            for folder in (where.git_root, where.project)
            if folder
        ):
            return files
        reason = f"{self.user_file(where)} does not trust the project"
        return [each._replace(ignored=reason) if each.role == "project" else each for each in files]

    def entry(self, name: str) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for each in reversed(self.written(SERVERS, name)):
            for key, value in table(each.value).items():
                merged[key] = table(merged.get(key)) | value if isinstance(value, dict) else value
        return merged

    def servers(self) -> Mapping[str, Server]:
        found: dict[str, Server] = {}
        for written in (each for held in self.everywhere(SERVERS) for each in held.children()):
            name = written.keys[-1]
            if name in found:
                continue
            entry, fault = self.entry(name), written.file.ignored
            if entry.get("enabled") is False:
                fault = "it has enabled = false"
            found[name] = Server(
                name,
                "http" if "url" in entry else "stdio",
                *written.spot[1:],
                from_project=any(e.file.role == "project" for e in self.written(SERVERS, name)),
                fault=fault,
                words=tuple(map(str, (entry.get("command", ""), *items(entry.get("args"))))),
                url=str(entry.get("url", "")),
            )
        return found

    def endpoint(self, name: str, environ: Mapping[str, str]) -> Endpoint:
        server, entry = self.servers()[name], self.entry(name)
        if server.transport == "stdio":
            return Endpoint("stdio", server.words, {**environ, **table(entry.get("env"))})
        headers = {key: str(value) for key, value in table(entry.get("http_headers")).items()}
        for header, variable in table(entry.get("env_http_headers")).items():
            if value := environ.get(str(variable)):
                headers[header] = value
        if token := environ.get(str(entry.get("bearer_token_env_var"))):
            headers["Authorization"] = f"Bearer {token}"
        return Endpoint("http", url=server.url, headers=headers)

    def command_plan(self, call: Bash) -> Plan:
        return plans.of_command(self, self.requirements, call)

    def tool_plan(self, call: Tool, transport: str, *, is_configured: bool) -> Plan:
        return plans.of_tool(self, call, transport, is_configured=is_configured)

    def refusals(self) -> Iterator[Finding]:
        return check.refusals(self)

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
        if re.search(r"/(\.codex/([^/]*\.)?|codex/(managed_)?)config\.toml$", path):
            return Claim.BY_PLACE
        return Claim.BY_CONTENT if text and ".toml" in path and _ONLY_ITS_OWN.search(text) else None


HOST = Codex
