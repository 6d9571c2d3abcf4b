"""Edits to JSON text that leave every other byte alone."""

import json
import re
from collections.abc import Mapping

from .jsondoc import JsonDoc, Keys, value_of


def without_trailing_commas(doc: JsonDoc) -> tuple[str, list[int]]:
    """The text, and the lines that lost a comma."""
    commas = list(doc.slips("comma"))
    edges = zip([0, *(at + 1 for at in commas)], [*commas, None], strict=True)
    lines, line = [], 1
    for start, end in zip([0, *commas], commas, strict=False):
        lines.append(line := line + doc.text.count("\n", start, end))
    return "".join(doc.text[start:end] for start, end in edges), lines


def is_quoted_number(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[0-9]{1,15}", value))


def with_values(doc: JsonDoc, values: Mapping[Keys, object]) -> str:
    edits = []
    for keys, value in values.items():
        pair = doc.node(keys)
        assert pair
        node = value_of(pair)
        edits.append((node.start_byte, node.end_byte, json.dumps(value).encode()))
    return _splice(doc, *edits)


def moved_into(doc: JsonDoc, key: str, holder: str) -> str:
    """Move a top-level pair into the top-level object `holder`, making that if it is missing."""
    pair, target = doc.node((key,)), doc.node((holder,))
    assert pair
    text = doc.utf8[pair.start_byte : pair.end_byte]
    lead = _space_before(doc, pair.start_byte)
    deeper = lead + lead.rpartition(b"\n")[2] if b"\n" in lead else b""
    body = b"{" + deeper + text + (lead if deeper else b"") + b"}"
    if target is None:
        return _splice(
            doc, (pair.start_byte, pair.end_byte, json.dumps(holder).encode() + b": " + body)
        )
    inner = value_of(target)
    if last := next(reversed(inner.named_children), None):
        insert = (
            last.end_byte,
            last.end_byte,
            b"," + (_space_before(doc, last.start_byte) or b" ") + text,
        )
    else:
        insert = (inner.start_byte, inner.end_byte, body)
    before, after = pair.prev_named_sibling, pair.next_named_sibling
    start, end = (
        (pair.start_byte, after.start_byte)
        if after
        else (before.end_byte if before else 0, pair.end_byte)
    )
    return _splice(doc, insert, (start, end, b""))


def _space_before(doc: JsonDoc, at: int) -> bytes:
    space = doc.utf8[len(doc.utf8[:at].rstrip()) : at]
    return re.split(rb"(?=\r\n)|(?<!\r)(?=\n)", space)[-1]


def _splice(doc: JsonDoc, *edits: tuple[int, int, bytes]) -> str:
    parts, at = [], 0
    for start, end, new in sorted(edits):
        parts += [doc.utf8[at:start], new]
        at = end
    return b"".join([*parts, doc.utf8[at:]]).decode(errors="surrogatepass")
