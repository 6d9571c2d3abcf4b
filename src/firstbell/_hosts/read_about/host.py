"""A row of the table as a `Host`. Its answers say that it was read about and not run."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

from ..._files import disk
from ..._files.jsondoc import JsonDoc, is_number, items, table
from ..._model import durations
from ..._model.calls import Bash, Tool
from ..._model.errors import FirstbellError
from ..._model.findings import Change, Finding, Spot
from ..._model.output import OutputRules
from ..._model.plan import Plan
from ..._model.servers import Endpoint, Server
from ..._model.timers import Origin, Timer, asked_for, default
from ..host import Claim, FileRead, Host, Launch
from ..reading import message_limit, no_setting
from .table import ROWS, STDIO_MESSAGE, Row, TimerRow

_HOW_KNOWN = {
    "source": "from its source",
    "documented": "from its documentation",
    "reported": "from users' reports",
}


class ReadAbout(Host):
    row: ClassVar[Row]
    runs_commands = False

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.name = launch.name
        paths = [*launch.named]
        if (where := launch.where) and self.row.files:
            usual = (os.path.join(where.home, path) for path in self.row.files.usual)
            paths += [*filter(os.path.isfile, usual), *map(os.path.abspath, where.mcp_config)]
        self._docs = [
            JsonDoc(path, disk.decode(disk.read(path)), ("comment", "comma")) for path in paths
        ]

    def assumptions(self) -> list[str]:
        how = _HOW_KNOWN[self.evidence]
        return [f"The rules of {self.title} were read about, {how}. It was not run."]

    def files(self) -> list[FileRead]:
        return [FileRead(doc.path, "servers") for doc in self._docs]

    def servers(self) -> Mapping[str, Server]:
        found = {}
        for name, (doc, entry) in self._entries.items():
            words = (entry.get("command", ""), *items(entry.get("args")))
            found[name] = Server(
                name,
                "stdio" if "command" in entry else "http",
                doc.path if doc else None,
                doc.line(self._holder, name) if doc else None,
                words=tuple(map(str, words)),
                url=str(entry.get("url", "")),
            )
        return found

    def server(self, name: str) -> Server:
        """Most of these hosts are given their servers in code, so any name will do."""
        return self.servers().get(name) or Server(name, "stdio")

    def endpoint(self, name: str, environ: Mapping[str, str]) -> Endpoint:
        server = self.server(name)
        if name not in self._entries:
            raise FirstbellError(f"no file of {self.title} has {name!r}: give its command after --")
        entry = self._entries[name][1]
        if server.transport == "stdio":
            added = {key: str(value) for key, value in table(entry.get("env")).items()}
            return Endpoint("stdio", server.words, {**environ, **added})
        return Endpoint("http", url=server.url, headers=table(entry.get("headers")))

    def plan_command(self, call: Bash) -> Plan:
        raise FirstbellError(f"firstbell knows only the MCP calls of {self.title}, and no shell")

    def plan_tool(self, call: Tool, transport: str | None = None) -> Plan:
        if not self.row.timers:
            raise FirstbellError(
                f"the limits of {self.title} are not established; `firstbell probe` measures them"
            )
        transport = transport or self.server(call.server).transport
        rows = {row.name: row for row in self.row.timers if transport in row.transports}
        cuts = self.row.cuts
        if transport == "stdio" and self.name in STDIO_MESSAGE:
            cuts += (message_limit(STDIO_MESSAGE[self.name]),)
        return Plan(
            tuple(self._timer(row, call) for row in rows.values()),
            OutputRules(cuts),
            remedy=lambda name, seconds: [self._change(rows[name], call.server, seconds)],
            defaults={name: row.seconds for name, row in rows.items()},
            assumptions=(*self.assumptions(), *self.row.notes),
        )

    def findings(self) -> Iterator[Finding]:
        for doc in self._docs:
            if doc.fault:
                message = f"The file has {doc.fault.message}, so {self.title} cannot read it."
                yield Spot(None, doc.path, doc.fault.line).finding(
                    "file-dropped", message, "Mend that line."
                )
        for name, (held_in, entry) in self._entries.items():
            if held_in and "timeout" in entry:
                yield from self._judged(
                    held_in.spot(self._holder, name, "timeout"), entry["timeout"]
                )

    @classmethod
    def claims(cls, path: str, text: str | None) -> Claim | None:
        files = cls.row.files
        if files and re.search(rf"(?i)(^|/)({files.place})$", path.replace("\\", "/")):
            return Claim.BY_PLACE
        is_json = text and text.lstrip().startswith(("{", "//"))
        if files and files.marks and text and is_json and re.search(files.marks, text):
            return Claim.BY_CONTENT
        return None

    @property
    def _holder(self) -> str:
        return self.row.files.servers if self.row.files else ""

    @cached_property
    def _entries(self) -> dict[str, tuple[JsonDoc | None, dict[str, Any]]]:
        found: dict[str, tuple[JsonDoc | None, dict[str, Any]]] = {
            name: (doc, table(entry))
            for doc in self._docs
            for name, entry in table(doc.data.get(self._holder)).items()
        }
        return found | {name: (None, dict(entry)) for name, entry in self.launch.servers.items()}

    def _timer(self, row: TimerRow, call: Tool) -> Timer:
        seconds, origin = row.seconds, default(row.setting, row.seconds)
        doc, entry = self._entries.get(call.server, (None, {}))
        key = self.row.files and self.row.files.timeout
        if row.name == "mcp.wall" and call.timeout:
            seconds, origin = call.timeout, asked_for("timeout", call.timeout)
        elif row.name == "mcp.wall" and key and is_number(entry.get("timeout")):
            value = entry["timeout"]
            seconds = min(max(value * key.unit, key.least), key.most)
            line = doc.line(self._holder, call.server, "timeout") if doc else None
            origin = Origin("timeout", value, doc.path if doc else None, line, "applied")
        return Timer(row.name, row.binding, seconds, "stop", (origin,), activity="byte")

    def _change(self, row: TimerRow, server: str, seconds: int) -> Change:
        key = self.row.files and self.row.files.timeout
        if not row.setting or (key and seconds > key.most):
            return no_setting(row.name)
        snippet = row.snippet.format(s=seconds, ms=seconds * 1000, server=json.dumps(server))
        doc = self._entries.get(server, (None, {}))[0]
        return Change(row.name, doc.path if doc else None, f"Raise {row.setting}", snippet)

    def _judged(self, spot: Spot, value: object) -> Iterator[Finding]:
        """Only what the program's source shows is more than a note."""
        key = self.row.files and self.row.files.timeout
        if not key:
            message = f"{self.title} is not known to read a server's timeout."
            suggestion = (
                "`firstbell probe` measures its limit, and `firstbell wrap` gets a call past it."
            )
            yield spot.finding("incomplete", message, suggestion)
        elif isinstance(value, int | float) and value * key.unit > key.most:
            message = f"{self.title} reads timeout in seconds, and clamps it to {key.most:.0f}."
            suggestion = f"If you meant milliseconds, write {min(value / 1000, key.most):.0f}."
            yield spot.finding("clamped", message, suggestion)
        elif (
            isinstance(value, int | float) and key.unit < 1 and durations.looks_like_seconds(value)
        ):
            message = f"{self.title} is reported to read timeout in milliseconds."
            yield spot.finding(
                "wrong-unit", message, f"If you meant seconds, write {value * 1000:.0f}.", "note"
            )


def _host(row: Row) -> type[Host]:
    facts = {
        "row": row,
        "title": row.title,
        "evidence": row.evidence,
        "is_established": bool(row.timers),
    }
    return type("ReadAbout", (ReadAbout,), facts)


HOSTS = {name: _host(row) for name, row in ROWS.items()}
