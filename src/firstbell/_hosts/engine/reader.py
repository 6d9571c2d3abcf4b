"""What a declared host has read: its files, its servers' entries, and each setting's values."""

import os
from functools import cached_property
from typing import Any

from ..._files import disk, documents, variables
from ..._files.documents import Document
from ..._files.jsondoc import table
from ..._files.snapshot import Snapshot
from ..._model.edits import Syntax
from ..._model.errors import FirstbellError
from ..._model.rules import Release
from ..._model.settings import ANY_NAME, Reading, Setting
from ..._model.timers import Origin
from .. import installed
from ..host import Launch
from . import servers, values
from .spec import Spec
from .stack import IN_CODE, INLINE, File, Given, Place, Stack, Written
from .values import Value


class Reader:
    """A host's Python gets one of these, and asks it whatever it needs."""

    def __init__(self, spec: Spec, launch: Launch, places: list[Place], snapshot: Snapshot) -> None:
        self.spec = spec
        self.launch = launch
        self.environ = launch.where.environ if launch.where else os.environ
        self.snapshot = snapshot
        files = [file for place in places if (file := self._read(place))]
        if launch.servers:
            files.append(File(Given(self._in_own_format()), IN_CODE))
        files.reverse()
        # Some files have keys of the same names with other meanings, so they stay out of the stack.
        self.apart = Stack([file for file in files if file.role == "apart"])
        self.stack = Stack([file for file in files if file.role != "apart"])
        if files and (trust := spec.function("trust")):
            self.stack = Stack([trust(self, file) for file in self.stack.files])
        if any(setting.bad == "drops file" for setting in spec.settings.values()):
            self.stack = Stack([self._unless_dropped(file) for file in self.stack.files])

    @cached_property
    def env_file(self) -> str:
        """The file of variables that the host loads, if it has one."""
        find = self.spec.function("env_file")
        return str(find(self)) if find and self.launch.where else ""

    @cached_property
    def loaded_variables(self) -> dict[str, str]:
        """One that is set already wins over the file's."""
        try:
            return variables.of_env_file(self.env_file) if self.env_file else {}
        except FirstbellError:
            return {}

    @cached_property
    def release(self) -> Release:
        spec, where = self.spec, self.launch.where
        if not spec.table.measured:
            return Release(spec.table)
        signs = installed.on_path(spec.program, spec.package, where.environ) if where else ()
        return installed.choose(spec.table, self.launch.version, signs)

    def rule(self, name: str) -> Any:
        return self.release.rule(self.spec.rules[name])

    @cached_property
    def entries(self) -> dict[str, list[Written]]:
        """Each server's entries, highest first."""
        found = self.stack.everywhere(*self.spec.servers, ANY_NAME)
        if found and (entries := self.spec.function("entries")):
            found = entries(found)
        by_name: dict[str, list[Written]] = {}
        for entry in filter(self._is_a_server, found):
            by_name.setdefault(entry.name, []).append(entry)
        return by_name

    def syntax(self, path: str) -> Syntax:
        if path == INLINE:
            return "json"
        return self.spec.syntax or documents.syntax_of(path)

    def values(self, setting: Setting, *names: str) -> list[Written]:
        """Wherever a setting is written, highest first. `names` fill its key's ANY_NAMEs."""
        if setting.is_variable:
            return self._of_variable(setting.name)
        if not setting.key:
            return []
        keys = filled(setting.key, *names)
        if not self.spec.is_per_server(setting):
            found, only_own = self.stack.everywhere(*keys), self.spec.shares_only_servers
            return [each for each in found if not (only_own and each.file.is_shared)]
        server, *inside = keys[len(self.spec.servers) :]
        chosen = [entries for name, entries in self.entries.items() if server in (name, ANY_NAME)]
        return [each for entries in chosen for entry in entries for each in entry.below(*inside)]

    def judge(self, setting: Setting, written: Written) -> Value:
        plain, environ = self.spec.function("value"), self.environ
        if isinstance(written.value, str):
            environ = {**self.loaded_variables, **environ}
        return values.judge(setting, plain(written.value) if plain else written.value, environ)

    def read(self, setting: Setting, *names: str) -> Reading:
        """The highest usable value decides. The others stay as origins, each with its reason."""
        number: float | None = None
        origins: list[Origin] = []
        for written in self.values(setting, *names):
            value = self.judge(setting, written)
            if reason := written.file.ignored or written.void or self._why_void(setting, value):
                origins.append(written.origin("ignored", reason))
            elif self.replaces(setting, written):
                note = "a higher file's entry replaces this one whole"
                origins.append(written.origin("shadowed", note))
            elif number is not None:
                origins.append(written.origin("shadowed", "a higher file sets it"))
            else:
                number = value.number
                origins.insert(0, _deciding(written, value))
        return Reading(number, tuple(origins))

    def replaces(self, setting: Setting, written: Written) -> Written | None:
        """The higher entry that is taken whole, in place of the one that holds this value."""
        if self.spec.entry.merge != "whole" or not self.spec.is_per_server(setting):
            return None
        winner = self.entries[written.keys[len(self.spec.servers)]][0]
        return None if winner.file is written.file else winner

    def assignment(self, name: str) -> variables.Assignment | None:
        """The line of a start-up file that gives a variable the value that it has."""
        if name not in self.launch.variables or not self.launch.where:
            return None
        present = {name: str(self.launch.variables[name])}
        return variables.origins(present, self.launch.where.home).get(name)

    def fatal_for_server(self, name: str) -> Written | None:
        for setting in self.spec.settings.values():
            for written in self.values(setting, name)[:1] if setting.bad == "drops server" else ():
                is_used = not self.replaces(setting, written)
                if is_used and self.judge(setting, written).reaction == "drops server":
                    return written
        return None

    def _unless_dropped(self, file: File) -> File:
        for setting in self.spec.settings.values():
            for written in Stack([file]).everywhere(*setting.key) if setting.key else ():
                if self.judge(setting, written).reaction == "drops file":
                    reason = f"{written.shown} makes {self.spec.title} drop the whole file"
                    return file._replace(ignored=reason, cure="Mend that value.")
        return file

    def _is_a_server(self, entry: Written) -> bool:
        """Some hosts list their own extensions among the servers."""
        form = self.spec.entry
        return form.without_command != "left out" or servers.has_command(form, table(entry.value))

    def _why_void(self, setting: Setting, value: Value) -> str:
        if not setting.is_read_in(self.release):
            return "this release does not apply it here"
        if value.flaw == "unset variable":
            return "it names a variable that is not set here"
        if value.reaction == "unknown":
            return "what the host makes of such a value is not known"
        return f"it takes {values.wanted(setting)}" if value.number is None else ""

    def _of_variable(self, name: str) -> list[Written]:
        text = str(self.launch.variables.get(name, ""))[:80]
        if not text:
            return []
        at = self.assignment(name)
        doc = Given({}, at.path, at.line) if at else Given({})
        return [Written(File(doc, "environment"), (name,), text)]

    def _in_own_format(self) -> dict[str, Any]:
        convert = self.spec.function("entry_from_code") or dict
        data: dict[str, Any] = {name: convert(entry) for name, entry in self.launch.servers.items()}
        for key in reversed(self.spec.servers):
            data = {key: data}
        return data

    def _read(self, place: Place) -> File | None:
        if place.text is not None:
            return File(self._parse(place.path, place.text), place.role)
        if self.snapshot.exists(place.path):
            text = disk.decode(self.snapshot.read(place.path))
            return File(self._parse(place.path, text), place.role, is_shared=place.is_shared)
        if place.role in ("flag", "named"):
            raise FirstbellError("does not exist", path=place.path)
        return None

    def _parse(self, path: str, text: str) -> Document:
        if prepare := self.spec.function("text"):
            text = prepare(self, path, text)
        return documents.parse(path, text, self.syntax(path), self.spec.slips)


def filled(key: tuple[str, ...], *names: str) -> tuple[str, ...]:
    """A key with these names in place of its first ANY_NAMEs."""
    rest = iter(names)
    return tuple(next(rest, part) if part == ANY_NAME else part for part in key)


def _deciding(written: Written, value: Value) -> Origin:
    if value.flaw == "clamped":
        return written.origin("adjusted", f"clamped to {value.number:.15g}")
    if value.reaction == "rings":
        return written.origin("adjusted", "it rings at once")
    return written.origin("applied")
