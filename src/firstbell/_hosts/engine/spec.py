"""A host's data file as records. docs/contributing.md describes each key."""

import math
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, Literal, NamedTuple

from ..._model.edits import Syntax
from ..._model.output import Verdict
from ..._model.rules import Evidence, Rule, Step, Table
from ..._model.servers import EntryFormat
from ..._model.settings import ANY_NAME, Setting
from ..._model.starts import StartRules
from ..._model.timers import Action

Data = dict[str, Any]
_HOSTS = __name__.rsplit(".", 2)[0]


class Location(NamedTuple):
    """Where files may be. A relative path is the project's."""

    role: str
    paths: tuple[str, ...] = ()
    search: Literal["", "down", "up"] = ""  # each folder from the repository's root, or up to it
    skips_home: bool = False  # where the same folder is the user's
    is_legacy: bool = False  # it is read, but advice never makes it
    is_shared: bool = False  # it is another host's, which this one reads too
    text_in: str = ""  # a variable that holds a file's text
    unless: str = ""  # a variable that turns these off
    beside: str = ""  # a variable that names another file, into whose folder this one then moves

    @property
    def is_usual(self) -> bool:
        """Whether a person is sent here to write a setting."""
        return self.role in ("user", "project") and not (self.is_legacy or self.is_shared)


class TimerSpec(NamedTuple):
    """Of its `settings`, the first that is set decides. `seconds` is for when none is."""

    name: str
    settings: tuple[Setting, ...] = ()
    seconds: Rule[float | None] | None = None
    on: tuple[str, ...] = ()  # these transports only
    least: float = 0  # a setting can only raise it above this
    most: float = math.inf
    plus: float = 0  # seconds that the host adds
    capped_by: tuple[Setting, ...] = ()  # another setting that must allow as much
    cap: float = math.inf  # where that is not set
    action: Action = "stop"
    argument: str = ""  # of the shell tool, which replaces the settings
    argument_unit: str = "ms"
    argument_range: tuple[float, float] = (0, math.inf)  # in seconds
    covers_connect: bool = False
    unnoticed: bool = False
    instead: str = ""  # what a server can do where no setting helps
    otherwise: str = ""  # or all that there is to say then
    assumption: str = ""
    evidence: Evidence = "measured"


class CutSpec(NamedTuple):
    """An output limit, for one kind of call. `head` and `tail` are shares of its size."""

    name: str
    kind: Literal["command", "tool"]
    unit: str
    settings: tuple[Setting, ...] = ()  # one at most
    size: Rule[float | None] | None = None
    form: Literal["saved", "cut"] = "cut"
    plus: int = 0  # that the host adds to the setting
    head: float = 0
    tail: float = 0
    on: tuple[str, ...] = ()
    only: Verdict | None = None
    wrapper: int = 0
    exit_line: str = ""
    whole_lines: bool = False
    one_block_only: bool = False
    effect: str = ""  # what the model sees
    evidence: Evidence = "measured"


class Spec(NamedTuple):
    name: str
    title: str
    table: Table  # the rules that changed, or that its Python reads
    evidence: Evidence = "measured"
    is_users: bool = False
    measured_on: str = ""  # the one release, where `measured` lists none to tell apart
    unknown: str = ""  # why its limit on a call is not established
    is_bridge: bool = False
    program: str = ""
    package: str = ""  # on npm
    instructions: str = "AGENTS.md"
    unread_sources: str = ""
    after_an_edit: str = ""  # what makes a change take effect, if not a restart
    marks: str = ""
    api_setting: str = ""
    start_failures: Mapping[str, str] = {}
    notes: tuple[str, ...] = ()  # assumed of every tool call

    files: tuple[Location, ...] = ()
    searches_past_project: bool = False
    shares_only_servers: bool = False  # it reads no other setting from another host's file
    managed: Mapping[str, str] = {}  # the system's folder, by platform
    syntax: Syntax | None = None  # None goes by each file's ending
    slips: tuple[str, ...] = ("comment", "comma")
    broken_file: Literal["dropped", "fatal"] = "dropped"
    merges_before_checking: bool = False  # so a bad value that a higher file hides is harmless
    claims: Mapping[str, str] = {}  # patterns for `place`, `content` and `not_in`
    checked: tuple[str, ...] = ()  # tables in which a key that looks like a limit must be one

    servers: tuple[str, ...] = ("mcpServers",)
    entry: EntryFormat = EntryFormat()
    start: StartRules = StartRules()
    settings: Mapping[str, Setting] = {}
    timers: Mapping[str, TimerSpec] = {}
    output: tuple[CutSpec, ...] = ()
    between_blocks: str = "\n"
    has_background: bool = True
    rules: Mapping[str, Rule[Any]] = {}
    causes: Mapping[str, Data] = {}  # `causes.py` reads these three, and only `why` needs them
    messages: tuple[Data, ...] = ()
    shares: Mapping[str, list[str]] = {}  # its causes for each wording that several programs have
    plugin: Mapping[str, Any] = {}  # the fields of a `Plugin`
    python: Mapping[str, str] = {}

    def function(self, name: str) -> Callable[..., Any] | None:
        """What the file names under [python] for a job. It is imported only now."""
        if name not in self.python:
            return None
        module, _, function = self.python[name].rpartition(".")
        found: Callable[..., Any] = getattr(import_module(f"{_HOSTS}.{module}"), function)
        return found

    def is_per_server(self, setting: Setting) -> bool:
        return setting.key[: len(self.servers) + 1] == (*self.servers, ANY_NAME)


def build(name: str, data: Data) -> Spec:
    """`data` is taken to be sound: a test reads the built-in files, and `own_file` the others."""
    return _Builder(data.get("evidence", "measured")).spec(name, data)


class _Builder:
    """Each record's keys are its table's, so only those that need work are named here."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._rules: list[Rule[Any]] = []
        self._settings: dict[str, Setting] = {}

    def spec(self, name: str, data: Data) -> Spec:
        given = _frozen(data)
        del given["format"]
        given.pop("based_on", None)
        shared = given.pop("every_setting", {})
        for key, table in given.get("settings", {}).items():
            self._settings[key] = self._setting(key, shared | table)
        given["settings"] = self._settings
        given["files"] = tuple(map(_location, given.get("files", ())))
        given["servers"] = tuple(given.get("servers", "mcpServers").split("."))
        given["entry"] = EntryFormat(**_frozen(given.get("entry", {})))
        given["start"] = StartRules(**_frozen(given.get("start", {})))
        timers, cuts, rules = (given.get(key, {}).items() for key in ("timers", "output", "rules"))
        given["timers"] = {key: self._timer(key, table) for key, table in timers}
        given["output"] = tuple(cut for key, table in cuts for cut in self._cuts(key, table))
        given["rules"] = {key: self._rule(t["of"], t["text"], t["value"], t) for key, t in rules}
        table = Table(name, given["title"], given.pop("measured", ()), self._rules)
        return Spec(name=name, table=table, **given)

    def _setting(self, name: str, table: Data) -> Setting:
        given: Data = {"evidence": self._evidence, "name": name} | _frozen(table)
        if "key" in given:
            given["key"] = tuple(given["key"].split("."))
            given["name"] = given["key"][-1]
        if "variable" in given:
            given["name"], given["is_variable"] = given.pop("variable"), True
        for key, text in (("default", "The default of `{}`"), ("read_in", "`{}` is read")):
            if key in given:
                given[key] = self._rule("settings", text.format(given["name"]), given[key], given)
        return Setting(**given)

    def _timer(self, name: str, table: Data) -> TimerSpec:
        given = self._with_settings(table)
        if "seconds" in given:
            given["seconds"] = self._rule(name, "Its limit (s)", given["seconds"], given)
        if "capped_by" in given:
            given["capped_by"] = (self._settings[given["capped_by"]],)
        # A name such as mcp.connect/http is for those transports, and follows the general one.
        return TimerSpec(name.partition("/")[0], **given)

    def _cuts(self, name: str, table: Data) -> list[CutSpec]:
        """A table `command` or `tool` inside says what holds for that kind of call only."""
        given = self._with_settings(table)
        if "size" in given:
            given["size"] = self._rule(name, f"Its size ({given['unit']})", given["size"], given)
        else:
            given.setdefault("unit", given["settings"][0].unit)
        kinds: Data = {kind: given.pop(kind) for kind in ("command", "tool") if kind in given}
        kinds = kinds or {"command": {}, "tool": {}}
        return [CutSpec(name, kind, **given | _frozen(own)) for kind, own in kinds.items()]  # type: ignore[arg-type]

    def _with_settings(self, table: Data) -> Data:
        given = {"evidence": self._evidence} | _frozen(table)
        names = given.pop("from", ())
        if isinstance(names, str):
            names = [names]
        return given | {"settings": tuple(self._settings[name] for name in names)}

    def _rule(self, about: str, text: str, value: Any, table: Data) -> Rule[Any]:
        """A value that changed is a list of steps, oldest first. A step may have no value."""
        has_steps = isinstance(value, list | tuple) and isinstance(value[0], dict)
        first = {"since": "0.0.0", "value": None, "evidence": table.get("evidence", self._evidence)}
        steps = [Step(**first | step) for step in (value if has_steps else [{"value": value}])]
        self._rules.append(Rule(about, text, *steps))
        return self._rules[-1]


def _location(given: str | Data) -> Location:
    if isinstance(given, dict):
        return Location(**_frozen(given))
    is_outside = given.startswith(("~", "/", "\\", "$")) or given[1:2] == ":"
    return Location("user" if is_outside else "project", (given,))


def _frozen(table: Data) -> Data:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
