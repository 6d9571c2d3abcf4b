"""JSON, TOML and YAML files behind one face: their data, their fault, and each key's line."""

from collections.abc import Collection
from typing import Any, Protocol

from .._model.edits import Syntax
from .jsondoc import Fault, JsonDoc

EVERY_SLIP = ("comment", "comma", "reference")
_ENDINGS: dict[str, Syntax] = {"toml": "toml", "yaml": "yaml", "yml": "yaml"}


class Document(Protocol):
    path: str
    data: dict[str, Any]
    fault: Fault | None

    def line(self, *keys: str | int) -> int | None: ...


def syntax_of(path: str) -> Syntax:
    return _ENDINGS.get(path.rpartition(".")[2].lower(), "json")


def parse(path: str, text: str, syntax: Syntax, slips: Collection[str] = ()) -> Document:
    """`slips` are those that the owner of a JSON file takes."""
    if syntax == "toml":
        from .tomldoc import TomlDoc

        return TomlDoc(path, text)
    if syntax == "yaml":
        from .yamldoc import YamlDoc

        return YamlDoc(path, text)
    strict = JsonDoc(path, text)  # which is much quicker on a large file
    return JsonDoc(path, text, slips) if strict.fault and slips else strict
