"""A data file as a `Host`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..._files import jsonedit
from ..._files.jsondoc import table
from ..._files.variables import VariableFile
from ..._model.calls import Bash, Tool
from ..._model.edits import Edit
from ..._model.errors import FirstbellError, place
from ..._model.findings import Finding
from ..._model.plan import Plan
from ..._model.servers import Entry, Server
from ..._model.starts import ServerLaunch, StartRules
from ..host import Claim, FileRead, Host, Launch, Mend
from . import servers, stack
from .reader import Reader
from .spec import Spec
from .stack import Place

if TYPE_CHECKING:
    from ..._model.hooks import Happening, Plugin
    from ..._model.past import PastCall, Scan
    from ..._model.symptoms import Cause, Symptom

_HOW_KNOWN = {
    "source": "from its source",
    "documented": "from its documentation",
    "reported": "from users' reports",
}


class Declared(Host):
    """What only some verbs need is imported when it is asked for, to keep their start quick."""

    spec: ClassVar[Spec]

    def __init__(self, launch: Launch) -> None:
        places = stack.places(self.spec, launch.where) if launch.where else []
        places += [Place(path, "named") for path in launch.named]
        super().__init__(launch, [each.path for each in places if each.text is None])
        self.reader = Reader(self.spec, launch, places, self.snapshot)
        self.system_folder = stack.system_folder(self.spec, launch.where)

    @classmethod
    def of(cls, spec: Spec) -> "type[Declared]":
        """The class of one host. Like any host's, it answers what needs no project."""
        facts = {
            "spec": spec,
            "title": spec.title,
            "evidence": "described" if spec.is_users else spec.evidence,
            "instructions": spec.instructions,
            "unread_sources": spec.unread_sources,
            "after_an_edit": spec.after_an_edit,
            "marks": spec.marks,
            "api_setting": spec.api_setting,
            "start_failures": spec.start_failures,
            "has_files": bool(spec.files),
            "entry_format": spec.entry,
            "is_established": not spec.unknown,
            "knows_releases": bool(spec.table.measured),
            "program": spec.program,
            "is_bridge": spec.is_bridge,
            "runs_commands": any(name.startswith("bash.") for name in spec.timers),
            "limit_variables": tuple(
                s.name for s in spec.settings.values() if s.is_variable and not s.argument
            ),
        }
        return type(cls.__name__, (cls,), facts)

    @property
    def name(self) -> str:
        return self.reader.release.name if self.spec.table.measured else self.spec.name

    def assumptions(self, about: str = "") -> list[str]:
        if self.spec.is_users:
            return [f"The rules of {self.title} are those of {self.launch.name}."]
        if self.spec.measured_on:
            return [f"The rules of {self.title} were measured on {self.spec.measured_on}."]
        if self.spec.evidence in _HOW_KNOWN:
            how = _HOW_KNOWN[self.spec.evidence]
            return [f"The rules of {self.title} were read about, {how}. It was not run."]
        return self.reader.release.assumptions(about)

    def files(self) -> list[FileRead]:
        found = []
        for doc, role, ignored, _, is_shared in self.reader.stack.files:
            if ignored:
                problem = f"{doc.path} is not used: {ignored}."
                found.append(FileRead(doc.path, "not used", problem, is_shared))
            elif doc.fault and self.spec.broken_file == "dropped":
                where = place(doc.path, doc.fault.line)
                problem = f"{where} has {doc.fault.message}, so the whole file is dropped."
                found.append(FileRead(doc.path, "dropped", problem, is_shared))
            elif doc.path:
                found.append(FileRead(doc.path, role, "", is_shared))
        return found

    def servers(self) -> Mapping[str, Server]:
        return self._servers

    def server(self, name: str) -> Server:
        # Its file may be the one that is broken. And where a host was not measured, its servers
        # may be given in code, or in a file that firstbell does not know.
        if name not in self.servers() and (self._refusals or not self.knows_releases):
            return Server(name, "stdio")
        return super().server(name)

    def entries(self, name: str) -> list[Entry]:
        found = []
        for entry in servers.in_force(self.spec.entry, self.reader.entries.get(name, [])):
            path = entry.file.doc.path
            if isinstance(table(entry.value).get(self.spec.entry.command), dict):
                return []  # an older form, which firstbell reads and does not write
            found.append(Entry(path, entry.keys, self.reader.syntax(path), table(entry.value)))
        return found

    @property
    def start_rules(self) -> StartRules:
        return self.spec.start

    def server_launch(self, name: str, environ: Mapping[str, str]) -> ServerLaunch:
        from .. import launching

        if name not in self.servers():
            raise FirstbellError(f"no file of {self.title} has {name!r}: give its command after --")
        spec, where = self.spec, self.launch.where
        fields = servers.merged(spec.entry, self.reader.entries[name])
        around = launching.Surroundings({**self.reader.loaded_variables, **environ})
        if where:
            around = around._replace(project=where.project, home=where.home)
        made = launching.launch(spec.start, spec.entry, self.servers()[name], fields, around)
        return made._replace(env_file=self.reader.env_file)

    def starts_no_server(self) -> tuple[str, str] | None:
        reason = self.spec.function("starts_no_server")
        return reason(self.reader) if reason else None

    def plan_command(self, call: Bash) -> Plan:
        from . import plans

        if not self.runs_commands:
            raise FirstbellError(
                f"firstbell knows only the MCP calls of {self.title}, and no shell"
            )
        return self._finished(plans.of_command(self.reader, call), call, "")

    def plan_tool(self, call: Tool, transport: str | None = None) -> Plan:
        from . import plans

        name = call.server
        if transport and name in self.servers():  # another server of that name, which sets nothing
            name += " (not configured)"
        known = transport or self.server(name).transport
        plan = plans.of_tool(self.reader, call, known, name)
        if not transport and name not in self.servers() and self.servers():
            doubt = (
                f"No file of {self.title} has the server {name[:60]!r}, so the defaults are taken."
            )
            plan = replace(plan, warnings=(*plan.warnings, doubt))
        if self.spec.unknown:
            plan = replace(plan, unknown=f"{self.spec.unknown} `firstbell probe` measures it.")
        return self._finished(plan, call, name)

    def findings(self) -> Iterator[Finding]:
        from . import findings

        yield from self._refusals
        fatal = {(each.path, each.line, each.setting) for each in self._refusals}
        for finding in findings.doubts(self.reader):
            if (finding.path, finding.line, finding.setting) not in fatal:
                yield finding

    def variable_findings(self, file: VariableFile) -> Iterator[Finding]:
        if self.limit_variables:
            from . import findings

            yield from findings.of_variables(self.reader, file)

    def mends(self) -> Iterator[Mend]:
        """Trailing commas, and quotes around a number that is not itself in doubt."""
        from .value_findings import of_value

        reader = self.reader
        for file in reader.stack.files:
            if file.doc.fault and file.doc.fault.is_comma:
                yield Mend(file.doc.path)
        for setting in self.spec.settings.values():
            if setting.quoted or setting.evidence == "reported":
                continue
            for written in reader.values(setting):
                if not jsonedit.is_quoted_number(written.value):
                    continue
                bare = written._replace(value=int(written.value))
                if not (reader.judge(setting, bare).flaw or any(of_value(reader, setting, bare))):
                    path, message = (
                        bare.file.doc.path,
                        f"wrote {bare.name} as the number {bare.value}",
                    )
                    edit = Edit(path, bare.keys, bare.value)
                    yield Mend(path, bare.spot.line, message, (edit,), reader.syntax(path))

    def record_files(self, *, everywhere: bool = False) -> list[str]:
        find = self.spec.function("record_files")
        return list(find(self.launch.where, everywhere)) if find and self.launch.where else []

    def past_calls(self, path: str, scan: "Scan") -> "Iterator[PastCall]":
        if read := self.spec.function("past_calls"):
            yield from read(self.reader, path, scan)

    def start_logs(self, *, everywhere: bool = False) -> list[str]:
        find = self.spec.function("start_logs")
        return list(find(self.launch.where)) if find and self.launch.where else []

    @classmethod
    def is_start_log(cls, path: str, head: bytes) -> bool:
        is_one = cls.spec.function("is_start_log")
        return bool(is_one and is_one(head))

    def failed_starts(self, path: str, scan: "Scan") -> "Iterator[PastCall]":
        if read := self.spec.function("failed_starts"):
            yield from read(self.reader, path, scan)

    def plugin(self) -> "Plugin | None":
        from ..._model.hooks import Plugin

        if not (self.spec.plugin and self.launch.where):
            return None
        given = dict(self.spec.plugin)
        for key in given.keys() & {"folder", "hooks_file"}:
            given[key] = stack.filled_in(given[key], self.spec, self.launch.where)
        return Plugin(**given)

    @classmethod
    def for_hook(cls, event: dict[str, Any], launch: Launch) -> Self:
        adjust = cls.spec.function("hook_launch")
        return cls(adjust(event, launch) if adjust else launch)

    def happenings(self, event: dict[str, Any]) -> "Iterable[Happening]":
        if read := self.spec.function("happenings"):
            yield from read(self.reader, event)

    @classmethod
    def cause_of(cls, name: str, role: str) -> "Cause | None":
        from . import causes

        for key, given in cls.spec.causes.items():
            if given.get("role") == role:
                return causes.cause(cls.spec, key, name)
        is_known = role in cls.spec.timers or role in cls.spec.causes
        return causes.cause(cls.spec, role, name) if is_known else None

    @classmethod
    def wrote(cls, path: str, head: bytes) -> bool:
        is_one = cls.spec.function("wrote")
        return bool(is_one and is_one(head))

    @classmethod
    def symptoms(cls, name: str) -> "dict[str, tuple[Symptom, ...]]":
        from . import causes

        return (
            {cls.title: causes.symptoms(cls.spec, name)}
            if cls.spec.causes or cls.spec.messages
            else {}
        )

    @classmethod
    def claims(cls, path: str, text: str | None) -> Claim | None:
        spec, path = cls.spec, path.replace("\\", "/")
        patterns = spec.claims
        if spec.is_users:
            ends = [re.escape(location.paths[0].lstrip("~/")) for location in spec.files]
            patterns = {"place": "|".join(ends), "content": re.escape(spec.servers[-1])}
        if patterns.get("place") and re.search(rf"(?i)(^|/)({patterns['place']})$", path):
            return Claim.BY_PLACE
        if not (text and "content" in patterns) or re.search(
            patterns.get("not_in", "$^"), path.lower()
        ):
            return None
        is_its_syntax = (
            ".toml" in path.lower()
            if spec.syntax == "toml"
            else text.lstrip().startswith(("{", "//", "/*"))
        )
        return Claim.BY_CONTENT if is_its_syntax and re.search(patterns["content"], text) else None

    @cached_property
    def _servers(self) -> dict[str, Server]:
        found, switched_off = {}, self.spec.function("switched_off")
        for name, entries in self.reader.entries.items():
            server = servers.summary(self.spec.entry, entries)
            if switched_off and not server.fault and (reason := switched_off(self.reader, server)):
                server = server._replace(fault=reason, switched_off="elsewhere")
            if not server.fault and (bad := self.reader.fatal_for_server(name)):
                server = server._replace(fault=f"{bad.shown} is not a value that it takes")
            found[name] = server
        return found

    @cached_property
    def _refusals(self) -> list[Finding]:
        if not self.reader.stack.files:
            return []
        from . import findings

        return list(findings.refusals(self.reader))

    def _finished(self, plan: Plan, call: Bash | Tool, server: str) -> Plan:
        assumed = self.assumptions("bash" if isinstance(call, Bash) else "mcp")
        if self._refusals:
            first = self._refusals[0]
            where = place(first.path, first.line)
            reason = f"{first.message.removesuffix('.')} ({where}). {first.suggestion}"
            return Plan(unavailable=reason, assumptions=tuple(assumed))
        plan = replace(plan, assumptions=(*assumed, *plan.assumptions))
        adjust = self.spec.function("plan")
        return adjust(self.reader, plan, call, server) if adjust else plan
