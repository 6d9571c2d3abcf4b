"""What hosts with a stack of configuration files share.

Such a host reads several files of one format, and a higher file's value beats a lower one's. Each
value is kept with the place where it is written, so that a timer can name every setting that bore
on it. A subclass says which files there are, how their servers merge, and what a call meets.
"""

import os
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

from .._files import disk
from .._files.jsondoc import Fault, scalar, table
from .._model.calls import Bash, Tool
from .._model.errors import FirstbellError, place
from .._model.findings import Change, Finding, Spot
from .._model.plan import Plan
from .._model.servers import Server
from .._model.timers import Effect, Origin
from . import installed
from .host import FileRead, Host, Launch, Where
from .reading import Reading
from .rules import Rule, Table

T = TypeVar("T")
Path = tuple[str, ...]  # keys, from the top of a file
MANAGED = "managed"
# Names that people bring along from other hosts, or make up.
_LIKE_A_LIMIT = re.compile(
    r"(?i)(?:mcp|bash|tool|shell|request|inactivity|idle|startup|connect(?:ion)?|call|read|default"
    r"|command|max|[-_])*time_?out[-_]?(?:ms|secs?|seconds)?|(?:tool_|max_mcp_)?output_token\w*"
)
_OTHER_HOSTS_VARIABLES = ("MCP_TOOL_TIMEOUT", "MCP_TIMEOUT", "MAX_MCP_OUTPUT_TOKENS")


class Document(Protocol):
    path: str
    data: dict[str, Any]
    fault: Fault | None

    def line(self, *keys: str | int) -> int | None: ...


class Place(NamedTuple):
    """Where a file may be."""

    path: str
    role: str
    text: str | None = None  # if it is given, and not read from the path


class File(NamedTuple):
    doc: Document
    role: str
    ignored: str = ""  # why the host does not use it


class Written(NamedTuple):
    """A value, where it is written."""

    file: File
    keys: Path
    value: Any

    @property
    def spot(self) -> Spot:
        return Spot(self.keys[-1], self.file.doc.path or None, self.file.doc.line(*self.keys))

    @property
    def shown(self) -> str:
        value = scalar(self.value)
        return (
            f"{self.keys[-1][:80]} = {value!r}"
            if isinstance(value, str)
            else f"{self.keys[-1][:80]} = {value}"
        )

    def origin(self, effect: Effect, note: str = "") -> Origin:
        _, path, line = self.spot
        return Origin(self.keys[-1], scalar(self.value), path, line, effect, note)

    def child(self, key: str) -> "Written | None":
        inside = table(self.value)
        return Written(self.file, (*self.keys, key), inside[key]) if key in inside else None

    def children(self) -> "list[Written]":
        return [Written(self.file, (*self.keys, k), v) for k, v in table(self.value).items()]


class _InCode:
    """Servers that a `Config` was given, as one more file."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.path = ""
        self.data = data
        self.fault: Fault | None = None

    def line(self, *keys: str | int) -> int | None:
        return None


class Layered(Host):
    rules: ClassVar[Table]
    program: ClassVar[str]
    package: ClassVar[str]  # on npm
    real_keys: ClassVar[tuple[str, ...]]  # of its limits, wherever they belong

    def __init__(self, launch: Launch) -> None:
        where = launch.where
        places = list(self.places(where)) if where else []
        places += [Place(path, "named") for path in launch.named]
        super().__init__(launch, [each.path for each in places if each.text is None])
        signs = installed.on_path(self.program, self.package, where.environ) if where else ()
        self.release = installed.choose(self.rules, launch.version, signs)
        self.name = self.release.name
        # One file can be reached twice, as when the project is the home folder.
        unique: dict[str, Place] = {}
        for each in places:
            unique.setdefault(each.path, each)
        files = [file for each in unique.values() if (file := self._read(each))]
        if launch.servers:
            files.append(File(_InCode(self.in_own_format(launch.servers)), "given in code"))
        self.stack = self.trusted(files)[::-1]  # highest first

    @abstractmethod
    def places(self, where: Where) -> Iterable[Place]:
        """Every file that could count, lowest first."""

    @abstractmethod
    def parse(self, path: str, text: str) -> Document: ...

    @abstractmethod
    def in_own_format(self, servers: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        """`.mcp.json` entries as a file of this host's."""

    @abstractmethod
    def refusals(self) -> Iterator[Finding]:
        """What keeps the host from starting, apart from a file that does not parse."""

    @abstractmethod
    def doubts(self) -> Iterator[Finding]:
        """Every other finding."""

    @abstractmethod
    def command_plan(self, call: Bash) -> Plan: ...

    @abstractmethod
    def tool_plan(self, call: Tool, transport: str, *, is_configured: bool) -> Plan: ...

    def trusted(self, files: list[File]) -> list[File]:
        """The files, with those that the host passes over marked so."""
        return files

    def rule(self, rule: Rule[T]) -> T:
        return self.release.rule(rule)

    def assumptions(self) -> list[str]:
        return self.release.assumptions()

    def files(self) -> list[FileRead]:
        return [
            FileRead(doc.path, "not used", f"{doc.path} is not used: {ignored}.")
            if ignored
            else FileRead(doc.path, role)
            for doc, role, ignored in self.stack
            if doc.path
        ]

    def server(self, name: str) -> Server:
        if self._refusals and name not in self.servers():  # its file may be the one that is broken
            return Server(name, "stdio")
        return super().server(name)

    def plan_command(self, call: Bash) -> Plan:
        return self._refused() or self.command_plan(call)

    def plan_tool(self, call: Tool, transport: str | None = None) -> Plan:
        known = transport or self.server(call.server).transport
        return self._refused() or self.tool_plan(call, known, is_configured=transport is None)

    def findings(self) -> Iterator[Finding]:
        yield from self._refusals
        fatal = {(each.path, each.line, each.setting) for each in self._refusals}
        yield from (
            each for each in self.doubts() if (each.path, each.line, each.setting) not in fatal
        )

    def written(self, *keys: str, used: bool = True) -> list[Written]:
        """Each value at these keys, highest first: in the files that count, or in the others."""
        found = []
        for file in self.stack:
            value: Written | None = Written(file, (), file.doc.data)
            for key in keys:
                value = value and value.child(key)
            if value and bool(file.ignored) != used:
                found.append(value)
        return found

    def everywhere(self, *keys: str) -> list[Written]:
        return self.written(*keys) + self.written(*keys, used=False)

    def first(self, *keys: str) -> Written | None:
        return next(iter(self.written(*keys)), None)

    def read(self, keys: Path, number: Callable[[Any], float | None]) -> Reading:
        """A key that is merged through the stack. `number` gives None for a value that is void."""
        unused = [
            each.origin("ignored", each.file.ignored) for each in self.written(*keys, used=False)
        ]
        found = reading_of(self.written(*keys), number)
        return Reading(found.number, (*found.origins, *unused))

    def change(self, timer: str, at: Written | None, setting: str, snippet: str) -> Change:
        """An edit in the file of `at`, which is the value in force or the entry that should hold
        it.
        """
        where = self.launch.where or Where("", {"HOME": "~", "USERPROFILE": "~"})
        path = at.file.doc.path if at else self.user_file(where)
        verb = "Raise" if at and at.keys[-1] == setting else "Set"
        if at and at.file.role == MANAGED:
            verb = f"Ask your administrator to {verb.lower()}"
        return Change(
            timer, path or None, f"{verb} {setting}{f' in {path}' if path else ''}", snippet
        )

    @abstractmethod
    def user_file(self, where: Where) -> str:
        """Where a setting goes that no file has yet."""

    def refusal(self, at: Spot, reason: str, suggestion: str) -> Finding:
        return at.finding(
            "config-rejected", f"{self.title} refuses to start: {reason}.", suggestion
        )

    def strays(
        self, holder: Written, real: Sequence[str], suggestion: Callable[[Written], str]
    ) -> Iterator[Finding]:
        """Keys that look like limits, and that nothing reads there."""
        for each in holder.children():
            key = each.keys[-1]
            if key not in real and _LIKE_A_LIMIT.fullmatch(key[:80]) and not table(each.value):
                where = (
                    f"under {'.'.join(holder.keys)[:80]}"
                    if holder.keys
                    else "at the top of the file"
                )
                message = f"{key[:80]} has no effect: {self.title} does not read it {where}."
                code = "wrong-place" if key in self.real_keys else "unknown-name"
                yield each.spot.finding(code, message, suggestion(each))

    def variables_in_entry(self, env: Written | None, suggestion: str) -> Iterator[Finding]:
        """Limits in a server's environment, which reach the server and not the host."""
        for each in env.children() if env else ():
            # A plain `timeout` may well be the server's own variable.
            if (
                each.keys[-1] in (*_OTHER_HOSTS_VARIABLES, *self.real_keys)
                and each.keys[-1] != "timeout"
            ):
                message = (
                    f"{each.keys[-1]} in a server's {each.keys[-2]} reaches the server, not "
                    f"{self.title}, so it sets no limit."
                )
                yield each.spot.finding("wrong-place", message, suggestion)

    @cached_property
    def _refusals(self) -> list[Finding]:
        broken = [
            self.refusal(
                Spot(None, doc.path, doc.fault.line),
                f"the file has {doc.fault.message}",
                "Remove the comma; --fix does."
                if "trailing comma" in doc.fault.message
                else "Mend that line.",
            )
            for doc, _, ignored in self.stack
            if doc.fault and not ignored
        ]
        return broken + list(self.refusals())

    def _refused(self) -> Plan | None:
        if not self._refusals:
            return None
        first = self._refusals[0]
        said = (
            f"{first.message.removesuffix('.')} ({place(first.path, first.line)}). "
            f"{first.suggestion}"
        )
        return Plan(unavailable=said, assumptions=tuple(self.assumptions()))

    def _read(self, at: Place) -> File | None:
        if at.text is not None:
            return File(self.parse(at.path, at.text), at.role)
        if not os.path.exists(at.path):
            if at.role in ("flag", "named"):
                raise FirstbellError("does not exist", path=at.path)
            return None
        return File(self.parse(at.path, disk.decode(disk.read(at.path))), at.role)


def flags(where: Where) -> list[Place]:
    """`--settings` and `--mcp-config` are more files, in the host's own format."""
    given = filter(None, (where.settings, *where.mcp_config))
    return [
        Place("--settings", "flag", each)
        if each.lstrip().startswith("{")
        else Place(os.path.abspath(each), "flag")
        for each in given
    ]


def reading_of(values: Sequence[Written], number: Callable[[Any], float | None]) -> Reading:
    """The first value decides."""
    if not values:
        return Reading(None)
    first, *rest = values
    decided = number(first.value)
    origin = (
        first.origin("ignored", "it gives no number")
        if decided is None
        else first.origin("applied")
    )
    return Reading(
        decided, (origin, *(each.origin("shadowed", "a higher file sets it") for each in rest))
    )


def meant_as_milliseconds(seconds: float) -> bool:
    """Round thousands do, unless they are a whole number of hours within a day."""
    is_hours = seconds <= 86400 and seconds % 3600 == 0
    return seconds >= 5000 and seconds % 1000 == 0 and not is_hours
