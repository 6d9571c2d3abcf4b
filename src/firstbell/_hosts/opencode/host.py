"""OpenCode as a `Host`: which files it reads, and its servers. It asks for no trust."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from ..._files.jsondoc import JsonDoc, items, table
from ..._files.variables import VariableFile
from ..._model.calls import Bash, Tool
from ..._model.findings import Finding, Fix
from ..._model.past import PastCall, Scan
from ..._model.plan import Plan
from ..._model.servers import Endpoint, Server
from ..host import Claim, Where
from ..layered import MANAGED, Document, Layered, Place, Written, flags
from . import check, entries, plans, rules, sessions

_SYSTEM = {
    "darwin": "/Library/Application Support/opencode",
    "win32": r"C:\ProgramData\opencode",
}.get(sys.platform, "/etc/opencode")
_NAMES = ("opencode.json", "opencode.jsonc")


class OpenCode(Layered):
    title = "OpenCode"
    limit_variables = (entries.BASH_VARIABLE,)
    rules = rules.TABLE
    program, package = "opencode", "opencode-ai"
    real_keys = ("timeout", entries.GLOBAL[-1], entries.BASH_VARIABLE)

    def places(self, where: Where) -> Iterator[Place]:
        def both(folder: str, role: str) -> list[Place]:
            return [Place(os.path.join(folder, name), role) for name in _NAMES]

        environ, user = where.environ, os.path.dirname(self.user_file(where))
        folders = [each for each in where.upwards() if len(each) >= len(where.git_root or "")]
        if environ.get("OPENCODE_DISABLE_PROJECT_CONFIG", "").lower() in ("1", "true"):
            folders = []
        yield Place(os.path.join(user, "config.json"), "user")
        yield from both(user, "user")
        if path := environ.get("OPENCODE_CONFIG"):
            yield Place(os.path.abspath(path), "OPENCODE_CONFIG")
        for folder in reversed(folders):
            yield from both(folder, "project")
        for folder in folders:  # of these, the farther one wins
            if folder != where.home:
                yield from both(os.path.join(folder, ".opencode"), "project")
        yield from both(os.path.join(where.home, ".opencode"), "user")
        if path := environ.get("OPENCODE_CONFIG_DIR"):
            yield from both(os.path.abspath(path), "OPENCODE_CONFIG_DIR")
        if text := environ.get("OPENCODE_CONFIG_CONTENT"):
            yield Place("OPENCODE_CONFIG_CONTENT", "environment", text)
        yield from flags(where)
        yield from both(where.managed or _SYSTEM, MANAGED)

    def user_file(self, where: Where) -> str:
        folder = where.environ.get("XDG_CONFIG_HOME") or os.path.join(where.home, ".config")
        return os.path.join(folder, "opencode", "opencode.json")

    def parse(self, path: str, text: str) -> Document:
        return JsonDoc(path, entries.with_bare_variables(text, self.environ), ("comment", "comma"))

    def in_own_format(self, servers: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        def converted(entry: Mapping[str, Any]) -> dict[str, Any]:
            if "url" in entry:
                return {**entry, "type": "remote"}
            if isinstance(entry.get("command"), str):
                command = [entry["command"], *items(entry.get("args"))]
                return {
                    **entry,
                    "type": "local",
                    "command": command,
                    "environment": entry.get("env", {}),
                }
            return dict(entry)

        return {"mcp": {name: converted(entry) for name, entry in servers.items()}}

    def servers(self) -> Mapping[str, Server]:
        by_name: dict[str, list[Written]] = {}
        for entry in entries.every(self):
            by_name.setdefault(entry.keys[-1], []).append(entry)
        return {name: _server(name, written) for name, written in by_name.items()}

    def endpoint(self, name: str, environ: Mapping[str, str]) -> Endpoint:
        server, fields = self.servers()[name], entries.merged(entries.of_server(self, name))

        def filled(text: object) -> str:
            return re.sub(r"\{env:(\w+)\}", lambda found: environ.get(found[1], ""), str(text))

        def each(key: str) -> dict[str, str]:
            return {name: filled(value) for name, value in table(fields.get(key)).items()}

        if server.transport == "stdio":
            return Endpoint(
                "stdio", tuple(map(filled, server.words)), {**environ, **each("environment")}
            )
        return Endpoint(server.transport, url=filled(server.url), headers=each("headers"))

    def command_plan(self, call: Bash) -> Plan:
        return plans.of_command(self, call)

    def tool_plan(self, call: Tool, transport: str, *, is_configured: bool) -> Plan:
        return plans.of_tool(self, call, transport, is_configured=is_configured)

    def refusals(self) -> Iterator[Finding]:
        return check.refusals(self)

    def doubts(self) -> Iterator[Finding]:
        return check.doubts(self)

    def variable_findings(self, file: VariableFile) -> Iterator[Finding]:
        return check.of_variables(file)

    def fix(self, managed: str | None) -> Iterator[Fix]:
        return check.fix(self, managed or _SYSTEM)

    def record_files(self, *, everywhere: bool = False) -> list[str]:
        return sessions.files_of(self.launch.where) if self.launch.where else []

    def past_calls(self, path: str, scan: Scan) -> Iterator[PastCall]:
        return sessions.calls(path, scan, list(self.servers()))

    @classmethod
    def wrote(cls, path: str, head: bytes) -> bool:
        return head.startswith(b"SQLite format 3\0")

    @classmethod
    def claims(cls, path: str, text: str | None) -> Claim | None:
        if re.search(
            r"/(opencode\.jsonc?|opencode/config\.json)$", path.replace("\\", "/").lower()
        ):
            return Claim.BY_PLACE
        is_json = text and text.lstrip().startswith(("{", "//", "/*"))
        return Claim.BY_CONTENT if text and is_json and "opencode.ai/config.json" in text else None


def _server(name: str, written: list[Written]) -> Server:
    fields = entries.merged(written)
    url, fault = str(fields.get("url", "")), ""
    if fields.get("enabled") is False:
        fault = 'it has "enabled": false'
    elif "type" not in fields and (flaw := entries.flaw(written[0])):
        fault = flaw.reason
    transport = "stdio"
    if fields.get("type") == "remote":  # it tries streamable HTTP first, and then SSE
        transport = "sse" if re.search(r"/sse/?(\?|$)", url) else "http"
    return Server(
        name,
        transport,
        *written[0].spot[1:],
        from_project=any(each.file.role == "project" for each in written),
        fault=fault,
        words=tuple(map(str, items(fields.get("command")))),
        url=url,
    )


HOST = OpenCode
