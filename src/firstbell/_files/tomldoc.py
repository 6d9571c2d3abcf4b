"""A TOML file: tomli judges it, and tree-sitter says where each key stands.

The standard library's reader stops at TOML 1.0, and would refuse files that their owners take.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .._model.errors import FirstbellError
from .jsondoc import MOST_DEPTH, Fault, Keys, deeper_than

if TYPE_CHECKING:
    from tree_sitter import Node

_KEYS = ("bare_key", "quoted_key", "dotted_key")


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
        around = (keys[:length] for length in range(len(keys), 0, -1))
        node = next((self._nodes[path] for path in around if path in self._nodes), None)
        return node.start_point[0] + 1 if node else None

    def with_values(self, values: Mapping[Keys, object]) -> str:
        """The text with these numbers in place of the old values, and no other byte changed."""
        data = self._utf8
        pairs = [(self._nodes[keys], value) for keys, value in values.items()]
        for pair, value in sorted(pairs, key=lambda each: each[0].start_byte, reverse=True):
            old = pair.named_children[1]
            data = data[: old.start_byte] + str(value).encode() + data[old.end_byte :]
        return data.decode(errors="surrogatepass")

    def has_pair(self, keys: Keys) -> bool:
        return keys in self._nodes and self._nodes[keys].type == "pair"

    @cached_property
    def _utf8(self) -> bytes:
        return self.text.encode(errors="surrogatepass")

    @cached_property
    def _nodes(self) -> "dict[Keys, Node]":
        import tree_sitter
        import tree_sitter_toml

        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_toml.language()))
        found: dict[Keys, Node] = {}
        todo: list[tuple[Node, Keys]] = [(parser.parse(self._utf8).root_node, ())]
        for node, path in todo:
            children = node.named_children
            if node.type != "ERROR" and children and children[0].type in _KEYS:
                for part in _parts(children[0]):
                    path = (*path, part)
                    found.setdefault(path, node)
                found[path], children = node, children[1:]
            todo += [(child, path) for child in children if child.type != "array"]
        return found


def _parts(key: "Node") -> Iterator[str]:
    if key.type == "dotted_key":
        for child in key.named_children:
            yield from _parts(child)
    else:
        yield (key.text or b"").decode(errors="replace").strip("\"'").replace("\\\\", "\\")


def _plainly(message: str) -> str:
    """The parser's reason, without anything that it quotes from the file."""
    if message.startswith(("Cannot overwrite", "Cannot declare", "Duplicate")):
        return "a key or table is given twice"
    if message.startswith("Expected newline"):
        return "something follows the value, such as a unit or a comma"
    return message.partition(" (")[0].partition(" '")[0].lower()
