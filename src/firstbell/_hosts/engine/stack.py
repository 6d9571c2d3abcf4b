"""A host's files, highest first, and each value with the place where it is written."""

import os
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._files.documents import Document
from ..._files.jsondoc import Fault, scalar, table
from ..._model.findings import Spot
from ..._model.servers import expand
from ..._model.settings import ANY_NAME
from ..._model.timers import Effect, Origin
from ..host import Where
from .spec import Location, Spec

Path = tuple[str, ...]  # keys, from the top of a file
IN_CODE = "given in code"


INLINE = "--settings"  # stands for the path of JSON that is given in place of a file


class Place(NamedTuple):
    """Where a file may be."""

    path: str
    role: str
    text: str | None = None  # if it is given, and not read from the path
    is_shared: bool = False


class File(NamedTuple):
    doc: Document
    role: str
    ignored: str = ""  # why the host does not use it
    cure: str = ""  # and what makes it do so
    is_shared: bool = False


class Given:
    """Values that come from code or a variable, as one more document."""

    def __init__(self, data: dict[str, Any], path: str = "", line: int | None = None) -> None:
        self.path = path
        self.data = data
        self.fault: Fault | None = None
        self._line = line

    def line(self, *keys: str | int) -> int | None:
        return self._line


class Written(NamedTuple):
    """A value, where it is written."""

    file: File
    keys: Path
    value: Any
    void: str = ""  # why the host does not read it, though it uses the file

    @property
    def name(self) -> str:
        return self.keys[-1]

    @property
    def spot(self) -> Spot:
        return Spot(self.name, self.file.doc.path or None, self.file.doc.line(*self.keys))

    @property
    def shown(self) -> str:
        return f"{self.name[:80]} = {scalar(self.value)!r}"

    def origin(self, effect: Effect, note: str = "") -> Origin:
        _, path, line = self.spot
        return Origin(self.name, scalar(self.value), path, line, effect, note)

    def child(self, key: str) -> "Written | None":
        inside = table(self.value)
        if key not in inside:
            return None
        return self._replace(keys=(*self.keys, key), value=inside[key])

    def below(self, *keys: str) -> "list[Written]":
        """What stands at these keys inside it. ANY_NAME takes every key."""
        found = [self]
        for key in keys:
            holders, found = found, []
            for holder in holders:
                names = table(holder.value) if key == ANY_NAME else [key]
                found += filter(None, map(holder.child, names))
        return found


class Stack:
    def __init__(self, files: list[File]) -> None:
        self.files = files

    def everywhere(self, *keys: str) -> list[Written]:
        """Each value at these keys: in the files that count, and then in the others."""
        files = sorted(self.files, key=lambda file: bool(file.ignored))
        return [found for file in files for found in Written(file, (), file.doc.data).below(*keys)]

    def written(self, *keys: str) -> list[Written]:
        return [found for found in self.everywhere(*keys) if not found.file.ignored]

    def first(self, *keys: str) -> Written | None:
        return next(iter(self.written(*keys)), None)


def system_folder(spec: Spec, where: Where | None) -> str:
    if where and where.managed:
        return where.managed
    return spec.managed.get(sys.platform) or spec.managed.get("linux", "")


def places(spec: Spec, where: Where) -> list[Place]:
    """Every file that could count, lowest first."""
    found: list[Place] = []
    locations = spec.files
    if not any(location.role == "flag" for location in locations):
        locations += (Location("flag"),)
    for location in locations:
        if location.role == "flag":
            found += _of_flags(where)
        elif text := where.environ.get(location.text_in):
            found.append(Place(location.text_in, location.role, text))
        elif where.environ.get(location.unless, "").lower() not in ("1", "true"):
            for path in _paths(spec, location, where):
                found.append(Place(path, location.role, is_shared=location.is_shared))
    # One file can be reached twice, as when the project is the home folder.
    unique: dict[str, Place] = {}
    for place in found:
        unique.setdefault(place.text or place.path, place)
    return list(unique.values())


def filled_in(template: str, spec: Spec, where: Where) -> str | None:
    """A path with its variables, or None if it needs one that is not set."""
    missing: list[str] = []
    present = {name: value for name, value in where.environ.items() if value and name in template}
    path = expand(template, present, missing).replace("$MANAGED", system_folder(spec, where))
    if path[:2] in ("~/", "~\\"):
        path = where.home + path[1:]
    return None if missing else os.path.normpath(path)


def _paths(spec: Spec, location: Location, where: Where) -> Iterator[str]:
    folders = [where.project]
    if location.search:
        # Outside a repository, a search goes on to the top of the disk, or nowhere.
        root = where.git_root or ("" if spec.searches_past_project else where.project)
        if own_root := spec.function("root"):
            root = own_root(spec, where)
        folders = [folder for folder in where.upwards() if len(folder) >= len(root)]
    if location.search == "down":
        folders.reverse()
    for folder in folders:
        for template in location.paths:
            if other := where.environ.get(location.beside):
                template = template.replace("$MANAGED", os.path.dirname(other))
            path = filled_in(template, spec, where)
            if path and not (location.skips_home and folder == where.home):
                path = os.path.join(folder, path)
                yield from _matching(path) if "*" in template else [path]


def _matching(pattern: str) -> list[str]:
    import glob

    return sorted(glob.glob("*".join(map(glob.escape, pattern.split("*")))))


def _of_flags(where: Where) -> Iterator[Place]:
    """`--settings` and `--mcp-config` are more files, in the host's own format."""
    for given in filter(None, (where.settings, *where.mcp_config)):
        if given.lstrip().startswith("{"):
            yield Place(INLINE, "flag", given)
        else:
            yield Place(os.path.abspath(given), "flag")
