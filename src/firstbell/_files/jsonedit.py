"""Edits to JSON text that leave every other byte alone."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from .jsondoc import JsonDoc, Keys, value_of

if TYPE_CHECKING:
    from tree_sitter import Node

_REST_OF_LINE = re.compile(rb"[ \t]*(?://[^\n]*?)?\r?\n")
_COMMA = re.compile(rb"\s*,")


def without_trailing_commas(doc: JsonDoc) -> tuple[str, list[int]]:
    """The text, and the lines that lost a comma."""
    pieces, lines = [], []
    start, line = 0, 1
    for comma in doc.slips("comma"):
        pieces.append(doc.text[start:comma])
        line += pieces[-1].count("\n")
        lines.append(line)
        start = comma + 1
    return "".join([*pieces, doc.text[start:]]), lines


def is_quoted_number(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[0-9]{1,15}", value))


def with_value(doc: JsonDoc, keys: Keys, value: Any, *, goes_last: bool = False) -> str:
    """A new key goes first in its object, so that no line that is there has to change."""
    if pair := doc.node(keys):
        old = value_of(pair)
        return _spliced(doc, (old.start_byte, old.end_byte, _inline(value)))
    *parents, key = keys
    holder = doc.node(tuple(parents))
    if holder is None and parents:
        return with_value(doc, tuple(parents), {key: value}, goes_last=goes_last)
    if holder is None:  # the file is new, or has only comments
        start = doc.text.rstrip() + "\n" if doc.text.strip() else ""
        return start + json.dumps({key: value}, indent=2, ensure_ascii=False) + "\n"
    return _inserted(doc, value_of(holder), str(key), value, goes_last)


def with_values(doc: JsonDoc, values: Mapping[Keys, Any]) -> str:
    """Replaces those that are there, in one pass."""
    places = ((value_of(pair), new) for keys, new in values.items() if (pair := doc.node(keys)))
    return _spliced(doc, *((old.start_byte, old.end_byte, _inline(new)) for old, new in places))


def with_one_item_changed(
    doc: JsonDoc, keys: Keys, old: list[Any], new: list[Any]
) -> Iterator[str]:
    """A list with one more item at its end, or with one fewer, if that is all the difference."""
    if old and new[:-1] == old and (last := doc.node((*keys, len(old) - 1))):
        added = f",{_lead(doc, last) or ' '}{_inline(new[-1])}"
        yield _spliced(doc, (last.end_byte, last.end_byte, added))
    for at in range(len(old)):
        if old[:at] + old[at + 1 :] == new:
            yield without(doc, (*keys, at))


def without(doc: JsonDoc, keys: Keys) -> str:
    pair = doc.node(keys)
    if pair is None:
        return doc.text
    lead = _lead(doc, pair)
    start = pair.start_byte - len(lead)
    if comma := _COMMA.match(doc.utf8, pair.end_byte):
        if "\n" in lead:
            return _spliced(doc, (start, comma.end(), ""))
        rest = doc.utf8[comma.end() : comma.end() + 1]
        return _spliced(doc, (pair.start_byte, comma.end() + (rest == b" "), ""))
    cuts = [(start, pair.end_byte, "")]
    if (before := pair.prev_sibling) and before.type == ",":
        cuts.append((before.start_byte, before.end_byte, ""))
    return _spliced(doc, *cuts)


def _inserted(doc: JsonDoc, holder: "Node", key: str, value: Any, goes_last: bool) -> str:
    newline = "\r\n" if "\r\n" in doc.text else "\n"
    inside, pairs = holder.start_byte + 1, holder.named_children
    outer = _indentation(doc, holder)
    inner = _indentation(doc, pairs[0]) if pairs else outer + "  "
    rest_of_line = _REST_OF_LINE.match(doc.utf8, inside)
    inline = f"{_inline(key)}: {_inline(value)}"
    spread = _spread(key, value, inner, inner.removeprefix(outer) or "  ").replace("\n", newline)

    if pairs and goes_last:
        at, text = pairs[-1].end_byte, f",{newline}{spread}" if rest_of_line else f", {inline}"
    elif rest_of_line:
        at, text = rest_of_line.end(), f"{spread}{',' if pairs else ''}{newline}"
    elif pairs:
        at, text = pairs[0].start_byte, f"{inline}, "
    elif "\n" in doc.text.strip() or not doc.data:
        at, text = inside, f"{newline}{spread}{newline}{outer}"
    else:
        at, text = inside, inline
    return _spliced(doc, (at, at, text))


def _inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _spread(key: str, value: Any, indentation: str, step: str) -> str:
    """A pair with a line for each key inside it."""
    start = f"{indentation}{_inline(key)}: "
    if not (isinstance(value, dict) and value):
        return start + _inline(value)
    pairs = [_spread(name, inner, indentation + step, step) for name, inner in value.items()]
    return start + "{\n" + ",\n".join(pairs) + f"\n{indentation}}}"


def _indentation(doc: JsonDoc, node: "Node") -> str:
    """Of the line on which a node starts."""
    line = doc.utf8[doc.utf8.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
    return line[: len(line) - len(line.lstrip(b" \t"))].decode()


def _lead(doc: JsonDoc, node: "Node") -> str:
    """The white space before a node, back to the end of the line above at most."""
    before = doc.utf8[max(0, node.start_byte - 200) : node.start_byte]
    found = re.search(rb"(?:\r?\n)?[ \t]*\Z", before)
    return found[0].decode() if found else ""


def _spliced(doc: JsonDoc, *changes: tuple[int, int, str]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(changes):
        pieces += [doc.utf8[done:start], new.encode(errors="surrogatepass")]
        done = end
    return b"".join([*pieces, doc.utf8[done:]]).decode(errors="surrogatepass")
