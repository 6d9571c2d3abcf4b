"""A JSON file: `json` judges it, and tree-sitter says where each key stands."""

import json
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from .._model import durations
from .._model.edits import Keys as Keys
from .._model.errors import FirstbellError
from .._model.findings import Spot
from .._model.timers import Scalar

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_DEPTH = 100

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = r"//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_SLIPS = re.compile(
    rf"{_STRING}|(?P<comment>{_COMMENT})|(?P<comma>,)(?=(?:\s++|(?>{_COMMENT})){{0,200}}+[}}\]])"
    r"|(?P<constant>NaN|Infinity)|(?P<reference>\{(?:env|file):[^{}\"\\\n]*\})"
)
_SLIP_NAMES = {
    "comment": "a comment",
    "comma": "a trailing comma",
    "reference": "a reference that is not in quotes",
    "constant": "a number that JSON does not allow",
}


_LOOKALIKES = {**dict.fromkeys("\u201c\u201d", "a curly quote"), "\xa0": "a non-breaking space"}


def parsed(text: str) -> Any:
    """A message's value, or None if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


class Fault(NamedTuple):
    message: str
    line: int | None
    setting: str | None = None
    is_comma: bool = False  # a trailing one, which can be removed


class JsonDoc:
    """`data` is the parsed object. It is empty, and `fault` says why, if there is none.

    `allowed` names the slips that the file's owner takes: `comment`, a trailing `comma`, and
    a bare `reference` such as {env:NAME}, which is read as text.
    """

    def __init__(self, path: str, text: str, allowed: Collection[str] = ()) -> None:
        self.path = path
        self.text = text
        self._plain = text = _blanked(text, allowed) if allowed else text
        self.data: dict[str, Any] = {}
        self.fault: Fault | None = None
        self._members: dict[int, dict[str, Node]] = {}
        try:
            data = json.loads(
                text if text.strip() else "{}", parse_constant=_refuse, parse_int=_int
            )
        except RecursionError:
            raise self._too_deep() from None
        except ValueError as error:
            self.fault = self._diagnose(error)
            return
        if deeper_than(data, MOST_DEPTH):
            raise self._too_deep()
        if isinstance(data, dict):
            self.data = data
        else:
            self.fault = Fault("a value that is not a JSON object", 1)

    def line(self, *keys: str | int) -> int | None:
        node = self.node(keys)
        return node.start_point[0] + 1 if node else None

    def spot(self, *keys: str | int) -> Spot:
        return Spot(str(keys[-1]), self.path, self.line(*keys))

    def node(self, keys: Keys) -> "Node | None":
        """The pair (or array element) at a path. Of duplicate keys the last counts."""
        node = self._root
        for key in keys:
            if node is None:
                break
            node = value_of(node)
            node = node.named_child(key) if isinstance(key, int) else self._pairs(node).get(key)
        return node

    def walk(self) -> Iterator[tuple[tuple[str, ...], int, bool]]:
        """Each key of nested objects: its path, its line, and whether no duplicate replaces it."""
        if self._root is None:
            return
        todo: list[tuple[Node, tuple[str, ...], bool]] = [(self._root, (), True)]
        for parent, path, counts in todo:
            last = {pair.id for pair in self._pairs(parent).values()}
            for pair in parent.named_children:
                if key := pair.child_by_field_name("key"):
                    keys = (*path, json.loads(self.utf8[key.start_byte : key.end_byte]))
                    yield keys, pair.start_point[0] + 1, counts and pair.id in last
                    todo.append((value_of(pair), keys, counts and pair.id in last))

    def slips(self, kind: str) -> Iterator[int]:
        """Offsets of each `comment` or trailing `comma` outside strings."""
        return (found.start() for found in _SLIPS.finditer(self.text) if found.lastgroup == kind)

    def salvage(self, names: str) -> Iterator[tuple[str, Scalar, int]]:
        """Key, value and line of each key that matches the pattern `names`, in broken text."""
        value = r'"([^"\\\n]{0,40})"|([-\w.]{1,40})'
        line, at = 1, 0
        for found in re.finditer(rf'(?<!\w)({names})["\']?\s*:\s*(?:{value})?', self.text):
            line, at = line + self.text.count("\n", at, found.start()), found.start()
            yield found[1], found[2] or found[3], line

    @cached_property
    def utf8(self) -> bytes:
        return self.text.encode(errors="surrogatepass")

    @cached_property
    def _root(self) -> "Node | None":
        import tree_sitter
        import tree_sitter_json

        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_json.language()))
        return next(
            iter(parser.parse(self._plain.encode(errors="surrogatepass")).root_node.named_children),
            None,
        )

    def _pairs(self, parent: "Node") -> "dict[str, Node]":
        if parent.id not in self._members:
            self._members[parent.id] = {
                json.loads(self.utf8[key.start_byte : key.end_byte]): pair
                for pair in parent.named_children
                if (key := pair.child_by_field_name("key"))
            }
        return self._members[parent.id]

    def _diagnose(self, error: ValueError) -> Fault:
        # Python blames the bracket after a trailing comma. The comma is what a person must find.
        at = getattr(error, "pos", len(self._plain))
        for found in _SLIPS.finditer(self._plain):
            if found.start() > at:
                break
            if found.lastgroup:
                line = self._plain.count("\n", 0, found.start()) + 1
                return Fault(
                    _SLIP_NAMES[found.lastgroup], line, is_comma=found.lastgroup == "comma"
                )
        reason = getattr(error, "msg", "").removesuffix(" at").lower()
        reason = _LOOKALIKES.get(self._plain[at : at + 1], reason)
        return Fault(f"invalid JSON ({reason})", getattr(error, "lineno", 1))

    def _too_deep(self) -> FirstbellError:
        return FirstbellError(f"is nested deeper than {MOST_DEPTH} levels", path=self.path)


def value_of(node: "Node") -> "Node":
    return node.child_by_field_name("value") or node


def scalar(value: object) -> Scalar:
    """A value that is safe to show: a container may hold anything."""
    if isinstance(value, str):
        return value[:80]
    if isinstance(value, int | float | None):
        return value if value is None or abs(value) < 1e300 else "(a huge number)"
    return "[...]" if isinstance(value, list) else "{...}"


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_whole(value: Any) -> bool:
    return is_number(value) and abs(value) < 2**53 and value == int(value)


def as_seconds(milliseconds: Any) -> float:
    """0 for anything but a positive number."""
    if not is_number(milliseconds) or not milliseconds > 0:
        return 0
    return float(min(milliseconds, durations.LONGEST * 1000) / 1000)


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _blanked(text: str, slips: Collection[str]) -> str:
    """With spaces in place of those slips, so that every byte keeps its line and its offset."""

    def blank(found: re.Match[str]) -> str:
        if found.lastgroup not in slips:
            return found[0]
        if found.lastgroup == "reference":
            return f'"{found[0][1:-1]}"'
        lines = found[0].encode(errors="surrogatepass").split(b"\n")
        return "\n".join(" " * len(line) for line in lines)

    return _SLIPS.sub(blank, text)


def _refuse(constant: str) -> None:
    raise ValueError(constant)


def _int(digits: str) -> float:
    return int(digits) if len(digits) < 300 else float(digits)


def deeper_than(data: object, most: int) -> bool:
    level = [data]
    for _ in range(most):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else items(parent))
            if isinstance(child, dict | list)
        ]
    return bool(level)
