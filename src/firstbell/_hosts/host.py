"""What every host answers. It is all that the rest of firstbell knows of one.

An instance is a host that has been started somewhere: it has read its files, and turns calls into
plans. The class answers what needs no project: which files and records are its own.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from .._files import disk
from .._files.snapshot import Snapshot
from .._files.stamp import Stamp
from .._files.variables import VariableFile
from .._model.calls import Bash, Tool
from .._model.edits import Edit, Syntax
from .._model.errors import FirstbellError, place
from .._model.findings import Finding
from .._model.plan import Plan
from .._model.rules import is_version
from .._model.servers import Endpoint, Entry, EntryFormat, Server
from .._model.starts import ServerLaunch, StartRules

if TYPE_CHECKING:
    from .._model.hooks import Happening, Plugin
    from .._model.past import PastCall, Scan
    from .._model.symptoms import Cause, LogFormat, Symptom

Mode = Literal["interactive", "print", "stream-json"]
MODES = ("interactive", "print", "stream-json")


class Where(NamedTuple):
    """Where a host is started, and with which flags."""

    project: str
    environ: Mapping[str, str]
    managed: str | None = None  # in place of the host's own folder under /etc
    settings: str | None = None
    mcp_config: tuple[str, ...] = ()
    strict_mcp_config: bool = False

    @property
    def home(self) -> str:
        variable = "USERPROFILE" if os.name == "nt" else "HOME"
        return self.environ.get(variable) or os.path.expanduser("~")

    def upwards(self) -> Iterator[str]:
        folder = self.project
        while (parent := os.path.dirname(folder)) != folder:
            yield folder
            folder = parent
        yield folder

    @property
    def git_root(self) -> str | None:
        roots = (each for each in self.upwards() if os.path.exists(os.path.join(each, ".git")))
        return next(roots, None)

    @property
    def main_checkout(self) -> str | None:
        """In a linked worktree, `.git` is a file that leads to the repository's own folder."""

        def line_of(*path: str) -> str:
            return os.fsdecode(disk.read(os.path.join(*path))).strip()

        if not (root := self.git_root):
            return None
        with suppress(FirstbellError):
            own = os.path.join(root, line_of(root, ".git").removeprefix("gitdir:").strip())
            common = os.path.realpath(os.path.join(own, line_of(own, "commondir")))
            main, name = os.path.split(common)
            return main if name == ".git" else root
        return root


class Launch(NamedTuple):
    """Everything that decides what a host reads."""

    name: str
    version: str | None = None
    mode: Mode = "interactive"
    where: Where | None = None  # None reads no file but those that are `named`
    variables: Mapping[str, object] = {}
    servers: Mapping[str, Mapping[str, Any]] = {}  # given in code
    in_code: bool = False  # it stands for a `Config`, so advice must not name a file
    named: tuple[str, ...] = ()  # files that are judged apart from any project
    snapshot: Snapshot | None = None  # to read through, if not a new one


class FileRead(NamedTuple):
    path: str
    role: str  # such as user or project, or why it does not count
    problem: str = ""  # a sentence, if the host drops it or does not start because of it
    is_shared: bool = False  # it is another host's, which this one reads too


class Mend(NamedTuple):
    """Edits whose intent is certain. With none, it is the file's trailing commas that must go."""

    path: str
    line: int | None = None
    message: str = ""
    edits: tuple[Edit, ...] = ()
    syntax: Syntax = "json"


class Claim(Enum):
    """How sure a host is that a file is its own."""

    BY_PLACE = "by its name and folder"
    BY_CONTENT = "by what only this host's files hold"
    POSSIBLY = "other programs' files look the same"


class Host(ABC):
    title: str
    evidence = "measured"
    is_established = True  # its limits are known well enough to predict a call
    runs_commands = True
    instructions = "AGENTS.md"  # where a user tells its model how to work
    limit_variables: ClassVar[tuple[str, ...]] = ()
    # Commands that it may treat unlike others, by what they do.
    odd_commands: ClassVar[Mapping[str, str]] = {}
    unread_sources = ""  # a sentence on places that define servers, which firstbell does not read
    after_an_edit = ""  # what makes a change take effect, if not a restart
    # If it manages the plugin itself, its commands to install, uninstall and list that.
    own_commands: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    has_files = True
    program = ""
    knows_releases = True  # several were measured, and all of its wordings are known
    is_bridge = False  # it stands in a server's entry, and passes calls on to a URL
    marks = ""  # a pattern for its name or its paths in a message, if its title is not enough
    api_setting = ""  # what sets its limit on a request to the model
    start_failures: ClassVar[Mapping[str, str]] = {}  # patterns, by the problem that each means
    entry_format: ClassVar[EntryFormat]
    system_folder: str  # the administrator's

    def __init__(self, launch: Launch, watched: Iterable[str] = ()) -> None:
        self.launch = launch
        self._stamp = Stamp(watched)
        self.snapshot = launch.snapshot or Snapshot()

    @property
    @abstractmethod
    def name(self) -> str:
        """With its release."""

    @property
    def is_here(self) -> bool:
        """Whether anything here is set for it."""
        if any(name in self.environ for name in self.limit_variables):
            return True
        # A file that several hosts read says nothing of this one.
        return any(not file.is_shared for file in self.files()) or bool(
            self.files() and self.is_installed
        )

    @property
    def is_installed(self) -> bool:
        import shutil

        return bool(self.program and shutil.which(self.program, path=self.environ.get("PATH", "")))

    @property
    def environ(self) -> Mapping[str, str]:
        return self.launch.where.environ if self.launch.where else os.environ

    def relaunched(self, snapshot: Snapshot | None = None, **changes: Any) -> Self:
        """The same host with these fields of `Launch` changed. With no snapshot it reads afresh."""
        return type(self)(self.launch._replace(snapshot=snapshot, **changes))

    def with_only(self, paths: tuple[str, ...]) -> Self:
        """The same release, having read these files and nothing else."""
        release = self.name.rpartition("@")[2]
        version = release if is_version(release) else None
        return type(self)(Launch(self.launch.name, version, self.launch.mode, named=paths))

    def refreshed(self) -> Self:
        """This host, or a new one if a file has changed."""
        return self.relaunched().validated() if self._stamp.has_changed() else self

    def validated(self) -> Self:
        """Raise if the files are so broken that firstbell itself would not go on."""
        return self

    def is_managed(self, path: str) -> bool:
        """Whether a file is an administrator's, which firstbell never edits."""
        real, folder = os.path.realpath(path), self.system_folder
        if folder and real.startswith(os.path.realpath(folder) + os.sep):
            return True
        kept = (file.path for file in self.files() if file.role in ("managed", "system"))
        return real in map(os.path.realpath, kept)

    def server(self, name: str) -> Server:
        if name not in self.servers():
            known = ", ".join(sorted(self.servers())) or "none"
            raise FirstbellError(
                f"no MCP server is named {name!r} for {self.title} (configured: {known}). "
                f"{self.unread_sources}".strip()
            )
        return self.servers()[name]

    def plan_unloaded(self, server: Server) -> Plan:
        where = f" ({place(server.path, server.line)})" if server.path else ""
        reason = f"The server is not loaded: {server.fault}{where}."
        return Plan(unavailable=reason, assumptions=tuple(self.assumptions()))

    @abstractmethod
    def assumptions(self) -> list[str]:
        """Which release is assumed, and how well it is known."""

    @abstractmethod
    def files(self) -> list[FileRead]: ...

    @abstractmethod
    def servers(self) -> Mapping[str, Server]: ...

    @abstractmethod
    def entries(self, name: str) -> list[Entry]:
        """What a server is built from, highest first. One that is not the user's is left out."""

    @property
    @abstractmethod
    def start_rules(self) -> StartRules: ...

    @abstractmethod
    def server_launch(self, name: str, environ: Mapping[str, str]) -> ServerLaunch:
        """`environ` is the host's own."""

    def endpoint(self, name: str, environ: Mapping[str, str]) -> Endpoint:
        return self.server_launch(name, environ).endpoint

    def starts_no_server(self) -> tuple[str, str] | None:
        """Why it starts none here, and the cure, if a flag of its own could change that."""
        return None

    @abstractmethod
    def plan_command(self, call: Bash) -> Plan: ...

    @abstractmethod
    def plan_tool(self, call: Tool, transport: str | None = None) -> Plan:
        """With a `transport`, the server is not one from the files, and sets nothing of its own."""

    @abstractmethod
    def findings(self) -> Iterator[Finding]: ...

    def variable_findings(self, file: VariableFile) -> Iterator[Finding]:
        """Judge the variables that a workflow, Dockerfile or shell file sets."""
        return iter(())

    @abstractmethod
    def mends(self) -> Iterator[Mend]:
        """What `check --fix` should do. Once those are made, there may be more."""

    def record_files(self, *, everywhere: bool = False) -> list[str]:
        """The files that hold this project's sessions, or every project's."""
        return []

    @classmethod
    @abstractmethod
    def symptoms(cls, name: str) -> "dict[str, tuple[Symptom, ...]]":
        """Its messages, by their owner. `name` is what the registry knows it by."""

    @classmethod
    @abstractmethod
    def cause_of(cls, name: str, role: str) -> "Cause | None":
        """What its timer or limit of that role is called, and how it is changed."""

    def start_logs(self, *, everywhere: bool = False) -> list[str]:
        return []

    @classmethod
    def is_start_log(cls, path: str, head: bytes) -> bool:
        return False

    def failed_starts(self, path: str, scan: "Scan") -> "Iterator[PastCall]":
        """Of its latest session only: no log says that a fault has been mended."""
        return iter(())

    @classmethod
    def log_format(cls) -> "LogFormat | None":
        return None

    @classmethod
    def claims(cls, path: str, text: str | None) -> Claim | None:
        """Whether a file is this host's. Without `text`, only its place can say so."""
        return None

    @classmethod
    def judged_with(cls, path: str) -> str:
        """Named files for which this is equal are judged together, as one project's."""
        return path

    @classmethod
    def wrote(cls, path: str, head: bytes) -> bool:
        """Whether a file that begins so holds this host's session records."""
        return False

    @classmethod
    def companions(cls, path: str) -> list[str]:
        """More files that belong to the session in this one."""
        return []

    def plugin(self) -> "Plugin | None":
        """With its real paths. None if firstbell has none to install into this host."""
        return None

    @classmethod
    def for_hook(cls, event: dict[str, Any], launch: Launch) -> Self:
        """Started as the one that sent this hook event was, as far as that shows."""
        return cls(launch)

    def happenings(self, event: dict[str, Any]) -> "Iterable[Happening]":
        """The calls that a hook event tells of."""
        return ()

    def past_calls(self, path: str, scan: "Scan") -> "Iterator[PastCall]":
        return iter(())
