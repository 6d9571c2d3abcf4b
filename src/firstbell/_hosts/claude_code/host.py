"""Claude Code as a `Host`. What only a diagnosis needs is imported when it is asked for."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..._files.variables import VariableFile
from ..._model.calls import Bash, Tool
from ..._model.errors import FirstbellError, place
from ..._model.findings import Finding
from ..._model.plan import Plan
from ..._model.servers import Endpoint, Entry, Server
from ..._model.starts import ServerLaunch, StartRules
from ..host import Claim, FileRead, Host, Launch, Mend
from . import names, rules
from .config import installed, own_files, sources, starting
from .config.servers import ServerEntry
from .config.setup import Setup
from .plans import bash, mcp

if TYPE_CHECKING:
    from ..._model.hooks import Happening
    from ..._model.past import PastCall, Scan
    from ..._model.symptoms import Cause, LogFormat, Symptom


class ClaudeCode(Host):
    after_an_edit = (
        "A running Claude Code takes up a changed settings file by itself. "
        "For a change to a server or its start, restart it."
    )
    title = "Claude Code"
    instructions = "CLAUDE.md"
    limit_variables = names.READ
    odd_commands: ClassVar[Mapping[str, str]] = {
        "starts with sleep": "sleep 1",
        "runs git or cannot be split": "git gc",
    }
    program = "claude"
    api_setting = 'API_TIMEOUT_MS (milliseconds, under "env" in settings.json)'
    marks = r"Claude Code|\.claude/"
    start_failures: ClassVar[Mapping[str, str]] = {
        "sign-in": r"Dynamic Client Registration rejected|rejected the configured Authorization",
        "wrong-url": r"MCP endpoint not found at",
        "not-loaded": r'has a "url" but no "type"',
        "": r"Failed to connect \W |tools fetch failed|Failed to fetch tools:",
    }
    own_commands: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "install": (
            "claude plugin marketplace add SOURCE",
            "claude plugin install firstbell@firstbell",
        ),
        "uninstall": ("claude plugin uninstall firstbell@firstbell",),
        "list": ("claude plugin list",),
    }
    unread_sources = "claude.ai connectors are not read."
    entry_format = starting.FORMAT

    def __init__(self, launch: Launch) -> None:
        where = launch.where
        if where:  # this one is a key of a settings file, so the shell cannot set it
            variables = {k: v for k, v in launch.variables.items() if k != names.MAX_CHARS}
            launch = launch._replace(variables=variables)
        release = installed.release(launch)
        places = sources.places(where, release) if where else []
        watched = [each.path for each in places if each.text is None and each.scope != "unread"]
        if where:
            watched.append(sources.drop_in_folder(where))
        super().__init__(launch, watched)
        self.setup = Setup(release, launch, places, self.snapshot)
        self.system_folder = (where and where.managed) or sources.MANAGED
        if self.setup.release.number is None:
            self.title = self.name

    @property
    def name(self) -> str:
        return self.setup.release.name

    def validated(self) -> Self:
        self.setup.refuse_broken("settings", "state")
        self.setup.settings.read_all()
        return self

    def assumptions(self) -> list[str]:
        return self.setup.release.assumptions()

    def files(self) -> list[FileRead]:
        found = []
        for source in self.setup.sources:
            path, fault = source.doc.path, source.fault
            if source.scope == "unread":
                found.append(FileRead(path, "never read by the host"))
            elif fault:
                where = place(path, fault.line)
                problem = f"{where} has {fault.message}, so the whole file is dropped."
                found.append(FileRead(path, "dropped", problem))
            else:
                found.append(FileRead(path, source.scope))
        return found

    def servers(self) -> Mapping[str, Server]:
        self.setup.refuse_broken("servers")
        return self._servers

    def server(self, name: str) -> Server:
        if name not in self.servers() and (lost := self.setup.lost(name)):
            return lost.summary()
        server = super().server(name)
        if server.fault and not self.setup.release.rule(rules.FORGIVING):
            raise FirstbellError(
                f"the server {name!r} is not loaded: {server.fault}",
                path=server.path,
                line=server.line,
            )
        return server

    def entries(self, name: str) -> list[Entry]:
        server = self.setup.servers.get(name)
        # An edit of a plugin's file would be lost at its next update.
        if server is None or server.path is None or server.scope == "plugin":
            return []
        return [Entry(server.path, server.keys, server.syntax, server.entry)]

    @property
    def start_rules(self) -> StartRules:
        return starting.start_rules(self.setup)

    def server_launch(self, name: str, environ: Mapping[str, str]) -> ServerLaunch:
        return starting.launch(self.setup, self.setup.servers[name], environ, self.launch.where)

    def endpoint(self, name: str, environ: Mapping[str, str]) -> Endpoint:
        made, server = self.server_launch(name, environ), self.servers()[name]
        unset = [each.variable for each in made.references if each.fate == "kept"]
        if unset and self.setup.release.number is None:  # Claude Code would pass on the reference
            message = f"the server {name!r} needs ${{{unset[0]}}}, which is not set"
            raise FirstbellError(message, path=server.path, line=server.line)
        return made.endpoint

    def plan_command(self, call: Bash) -> Plan:
        return bash.plan(self.setup, call)

    def plan_tool(self, call: Tool, transport: str | None = None) -> Plan:
        if transport:
            return mcp.plan(self.setup, ServerEntry(call.server, {"type": transport}, "flag"), call)
        return mcp.plan(self.setup, self.setup.servers[call.server], call)

    def findings(self) -> Iterator[Finding]:
        from .check import findings as check

        return check.findings(self.setup, self.launch.variables)

    def variable_findings(self, file: VariableFile) -> Iterator[Finding]:
        from .check import findings as check

        return check.of_variables(self.setup.release, file)

    def mends(self) -> Iterator[Mend]:
        from .check import fix

        return fix.mends(self.setup)

    def record_files(self, *, everywhere: bool = False) -> list[str]:
        from .records import transcripts

        where = self.launch.where
        return transcripts.files_of(where, everywhere=everywhere) if where else []

    @classmethod
    def symptoms(cls, name: str) -> "dict[str, tuple[Symptom, ...]]":
        from . import symptoms

        return symptoms.BY_OWNER

    @classmethod
    def cause_of(cls, name: str, role: str) -> "Cause | None":
        from . import symptoms

        known = (*symptoms.TIMERS, symptoms.CHARS, symptoms.EXCERPT)
        return next((cause for cause in known if cause.name == role), None)

    def start_logs(self, *, everywhere: bool = False) -> list[str]:
        from .records import starts

        where = self.launch.where
        return starts.files_of(where, everywhere=everywhere) if where else []

    @classmethod
    def is_start_log(cls, path: str, head: bytes) -> bool:
        from .records import starts

        return starts.is_one(head)

    def failed_starts(self, path: str, scan: "Scan") -> "Iterator[PastCall]":
        from .records import starts

        return self._with_real_names(starts.failed(path, scan))

    @classmethod
    def log_format(cls) -> "LogFormat":
        from . import symptoms

        return symptoms.DEBUG_LOG

    @classmethod
    def claims(cls, path: str, text: str | None) -> Claim | None:
        return own_files.claim(path, text)

    @classmethod
    def judged_with(cls, path: str) -> str:
        folder, name = os.path.split(path)
        if name == ".mcp.json":
            return folder
        if name in own_files.SETTINGS and os.path.basename(folder) == ".claude":
            return os.path.dirname(folder)
        return path

    @classmethod
    def wrote(cls, path: str, head: bytes) -> bool:
        from .records import transcripts

        return transcripts.is_one(head)

    @classmethod
    def companions(cls, path: str) -> list[str]:
        from ..._files import rows

        # A session's subagents have files of their own, in a folder named after it.
        return rows.files_under(os.path.join(os.path.splitext(path)[0], "subagents"))

    def past_calls(self, path: str, scan: "Scan") -> "Iterator[PastCall]":
        from .records import history

        return self._with_real_names(history.calls(path, scan))

    def _with_real_names(self, calls: "Iterator[PastCall]") -> "Iterator[PastCall]":
        # A tool's name holds its server's with each other character as an underscore, and a log's
        # folder with each as a dash.
        named = {re.sub(r"[^\w-]", "_", name): name for name in self.setup.servers}
        named |= {re.sub(r"[^A-Za-z0-9]", "-", name): name for name in self.setup.servers}
        named |= {name: name for name in self.setup.servers}
        for call in calls:
            call.server = call.server and named.get(call.server, call.server)
            yield call

    @classmethod
    def for_hook(cls, event: dict[str, Any], launch: Launch) -> Self:
        from . import hook

        return cls(hook.as_launched(launch))

    def happenings(self, event: dict[str, Any]) -> "list[Happening]":
        from . import hook

        happening = hook.read(event)
        return [happening] if happening else []

    @cached_property
    def _servers(self) -> dict[str, Server]:
        return {name: entry.summary() for name, entry in self.setup.servers.items()}
