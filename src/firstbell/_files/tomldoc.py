"""A TOML file: tomli judges it, and tree-sitter says where each key stands.

The standard library's reader stops at TOML 1.0, and would refuse files that their owners take.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from .._model.errors import FirstbellError
from .jsondoc import MOST_DEPTH, Fault, Keys, deeper_than

if TYPE_CHECKING:
    from tree_sitter import Node

_KEYS = ("bare_key", "quoted_key", "dotted_key")
_TOKEN = (
    rb'"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]|\\.)*+"?'
    rb"|'{3}(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?"
    rb"|(?P<slack>#[^\n]*+|[\r\n]|,(?=(?:\s|#[^\n]*+)*+\}))|[{}]"
)


class _Nodes(NamedTuple):
    exact: "dict[Keys, Node]"
    implied: "dict[Keys, Node]"  # the first whose dotted key passes through there


class TomlDoc:
    """`data` is the parsed table. It is empty, and `fault` says why, if there is none."""

    def __init__(self, path: str, text: str) -> None:
        import tomli

        self.path = path
        self.text = text
        self.data: dict[str, Any] = {}
        self.fault: Fault | None = None
        too_deep = FirstbellError(f"is nested deeper than {MOST_DEPTH} levels", path=path)
        try:
            self.data = tomli.loads(text)
        except RecursionError:
            raise too_deep from None
        except tomli.TOMLDecodeError as error:
            self.fault = Fault(f"invalid TOML ({_plainly(error.msg)})", error.lineno)
        except ValueError:
            self.fault = Fault("invalid TOML (a number is too long)", None)
        if deeper_than(self.data, MOST_DEPTH):
            raise too_deep

    def line(self, *keys: str | int) -> int | None:
        """The key's line, or else that of the nearest table around it."""
        for length in range(len(keys), 0, -1):
            if node := self.node(keys[:length]) or self._nodes.implied.get(keys[:length]):
                return self.utf8.count(b"\n", 0, node.start_byte) + 1
        return None

    def node(self, keys: Keys) -> "Node | None":
        """The table or pair that has exactly these keys. With none, the whole document."""
        return self._nodes.exact.get(keys)

    @cached_property
    def utf8(self) -> bytes:
        return self.text.encode(errors="surrogatepass")

    @cached_property
    def _nodes(self) -> _Nodes:
        import tree_sitter
        import tree_sitter_toml

        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_toml.language()))
        root = parser.parse(_as_version_1_0(self.utf8)).root_node
        found = _Nodes({(): root}, {})
        # Of the lists of tables, [[so]], as far as they are read.
        lengths: Counter[Keys] = Counter()
        todo: list[tuple[Node, Keys]] = [(root, ())]
        for node, path in todo:
            children = node.named_children
            if node.type != "ERROR" and children and children[0].type in _KEYS:
                for part in _parts(children[0]):
                    path = (*path, part)
                    found.implied.setdefault(path, node)
                if node.type == "table_array_element":
                    lengths[path] += 1
                    path = (*path, lengths[path] - 1)
                found.exact[path], children = node, children[1:]
            todo += [(child, path) for child in children if child.type != "array"]
        return found


def _as_version_1_0(data: bytes) -> bytes:
    """Spaces replace the line breaks, comments and last comma that 1.1 allows in a {table}."""
    plain, depth = bytearray(data), 0
    for token in re.finditer(_TOKEN, data, re.DOTALL) if b"{" in data else ():
        depth += (token[0] == b"{") - (token[0] == b"}")
        if depth > 0 and token["slack"]:
            plain[token.start() : token.end()] = b" " * len(token[0])
    return data if depth else bytes(plain)


def _parts(key: "Node") -> Iterator[str]:
    if key.type == "dotted_key":
        for child in key.named_children:
            yield from _parts(child)
    else:
        yield _unquoted((key.text or b"").decode(errors="replace"))


def _unquoted(key: str) -> str:
    import tomli

    if "\\" not in key:
        return key[1:-1] if key.startswith(('"', "'")) else key
    try:
        return next(iter(tomli.loads(f"{key} = 0")))
    except tomli.TOMLDecodeError:  # the file is broken, and only a line is sought
        return key


def _plainly(message: str) -> str:
    """The parser's reason, without anything that it quotes from the file."""
    if message.startswith(("Cannot overwrite", "Cannot declare", "Duplicate")):
        return "a key or table is given twice"
    if message.startswith("Expected newline"):
        return "something follows the value, such as a unit or a comma"
    return message.partition(" (")[0].partition(" '")[0].lower()
