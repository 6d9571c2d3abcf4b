"""One editor for JSON, TOML and YAML. An edit changes its own key, and is checked by parsing."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from .._model.edits import Edit, Keys, Syntax
from .._model.errors import FirstbellError
from . import jsonedit, listedit, tomledit, yamledit
from .documents import EVERY_SLIP, Document, parse
from .jsondoc import JsonDoc
from .tomldoc import TomlDoc
from .yamldoc import YamlDoc


class CannotEditError(FirstbellError):
    """The file is broken, or is written in a way that the editor cannot change safely."""


def snippet(keys: Keys, value: Any, syntax: Syntax) -> str:
    """An edit as a person would merge it into the file."""
    if syntax == "toml":
        return tomledit.snippet(keys, value)
    if syntax == "yaml":
        return yamledit.snippet(keys, value)
    for key in reversed(keys):
        value = {key: value}
    return json.dumps(value)


def snippet_of(edits: Sequence[Edit], syntax: Syntax) -> str:
    """Several edits to one table as one snippet. A removal, or a list's item, cannot be shown."""
    shown = [edit for edit in edits if edit.value is not None and isinstance(edit.key[-1], str)]
    if not shown:
        return ""
    parent, pairs = shown[0].key[:-1], {edit.key[-1]: edit.value for edit in shown}
    if syntax != "toml":
        return snippet(parent, pairs, syntax)
    more = [snippet(edit.key[-1:], edit.value, syntax) for edit in shown[1:]]
    return "\n".join([snippet(shown[0].key, shown[0].value, syntax), *more])


def edited(text: str, edit: Edit, syntax: Syntax, *, goes_last: bool = False) -> str:
    """The text with the edit made. With `goes_last`, a new key of JSON ends its object."""
    doc = parse(edit.path, text, syntax, EVERY_SLIP)
    if doc.fault:
        raise CannotEditError(f"has {doc.fault.message}", path=edit.path, line=doc.fault.line)
    expected = _changed(doc.data, edit.key, edit)
    if expected == doc.data:
        return text
    for candidate in _candidates(text, doc, edit, goes_last):
        again = parse(edit.path, candidate, syntax, EVERY_SLIP)
        if not again.fault and again.data == expected:
            return candidate
    raise _cannot(edit, doc.line(*edit.key))


def with_values_replaced(text: str, edits: Sequence[Edit]) -> str:
    """Many edits to keys that a JSON file has. One by one, each would parse all of it twice."""
    doc = JsonDoc(edits[0].path, text, EVERY_SLIP)
    expected = doc.data
    for edit in edits:
        expected = _changed(expected, edit.key, edit)
    candidate = jsonedit.with_values(doc, {edit.key: edit.value for edit in edits})
    if doc.fault or JsonDoc(doc.path, candidate, EVERY_SLIP).data != expected:
        raise _cannot(edits[0], None)
    return candidate


def _candidates(text: str, doc: Document, edit: Edit, goes_last: bool) -> Iterator[str]:
    _, keys, value = edit
    if isinstance(value, list) and isinstance(old := _at(doc.data, keys), list):
        yield from listedit.candidates(text, doc.line(*keys) or 1, old, value)
        if isinstance(doc, JsonDoc):
            yield from jsonedit.with_one_item_changed(doc, keys, old, value)
    if isinstance(doc, TomlDoc) and value is None:
        yield from tomledit.without(doc, keys)
    elif isinstance(doc, TomlDoc):
        yield from tomledit.with_value(doc, keys, value)
    elif isinstance(doc, YamlDoc) and value is None:
        yield yamledit.without(doc, keys)
    elif isinstance(doc, YamlDoc):
        yield yamledit.with_value(doc, keys, value)
    elif isinstance(doc, JsonDoc) and value is None:
        yield jsonedit.without(doc, keys)
    elif isinstance(doc, JsonDoc):
        yield jsonedit.with_value(doc, keys, value, goes_last=goes_last)


def _at(data: Any, keys: Keys) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _changed(data: Any, keys: Keys, edit: Edit) -> Any:
    """A copy of the data as the edit should leave it."""
    if not keys:
        return edit.value
    key, inner = keys[0], keys[1:]
    if isinstance(key, int) and isinstance(data, list) and key < len(data):
        return [*data[:key], _changed(data[key], inner, edit), *data[key + 1 :]]
    if isinstance(key, int) or not isinstance(data, dict | None):
        raise _cannot(edit, None)
    pairs = data or {}
    if edit.value is None and (not inner or key not in pairs):
        return {name: value for name, value in pairs.items() if name != key}
    return pairs | {key: _changed(pairs.get(key), inner, edit)}


def _cannot(edit: Edit, line: int | None) -> CannotEditError:
    message = f"is written in a way that leaves no safe place for {str(edit.key[-1])[:60]}"
    return CannotEditError(message, path=edit.path, line=line)
