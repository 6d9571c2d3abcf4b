"""nginx's syntax, with includes followed. crossplane supplies the tokens."""

import codecs
import fnmatch
import glob
import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..._files import disk
from ..._model.errors import FirstbellError
from ..._model.findings import Finding, Spot
from ..._model.path import LayerFile
from ..._model.timers import Effect, Origin

MOST_DEPTH = 40
MOST_DIRECTIVES = 100_000
_PLACEHOLDER = re.compile(r"\{\{[^{}\n]*\}\}|\{%[^\n]*?%\}|<%[^\n]*?%>")
_IN_A_VALUE = re.compile(r"\$\{|\$[A-Z_][A-Z0-9_]*\b|(__|@|%)[A-Z][A-Z0-9_]*\1")
_TEMPLATE_NAME = re.compile(r"(?i)templ|\.(tmpl|tpl|j2|erb|in|envsubst)$")
_DUMPED = re.compile(rb"(?m)^# configuration file (.+):\r?\n")  # in the output of `nginx -T`
_BELOW_PREFIX = ("sites-available", "sites-enabled", "conf.d", "http.d", "snippets")
_STANDS_IN = "${PLACEHOLDER}"
_LUA = re.compile(r"(_by_lua_block\b[^{\n]*)\{")
_LUA_TOKEN = re.compile(r"""[{}]|--[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")


class LongBlock(tuple["Directive", ...]):
    """The http block holds every site, and each of them looks in it for what it inherits."""

    @cached_property
    def by_name(self) -> "dict[str, list[Directive]]":
        found: dict[str, list[Directive]] = {}
        for child in self:
            found.setdefault(child.name, []).append(child)
        return found


class Directive(NamedTuple):
    name: str
    args: tuple[str, ...]
    path: str
    line: int
    block: "tuple[Directive, ...] | None" = None

    def all(self, name: str) -> "list[Directive]":
        if isinstance(self.block, LongBlock):
            return [*self.block.by_name.get(name, ())]
        return [child for child in self.block or () if child.name == name]

    @property
    def spot(self) -> Spot:
        return Spot(self.name, self.path, self.line)

    @property
    def is_placeholder(self) -> bool:
        """Whether its value is filled in before nginx reads it. nginx's `$name` is lower case."""
        value = "".join(self.args[:1])
        in_template = "$" in value and _TEMPLATE_NAME.search(self.path)
        return bool(in_template or _IN_A_VALUE.search(value))

    def origin(self, effect: Effect, note: str = "") -> Origin:
        return Origin(self.name, self.args[0], self.path, self.line, effect, note)


class RejectedError(Exception):
    """nginx would not start."""

    def __init__(self, at: Directive, message: str, suggestion: str) -> None:
        said = f"nginx would refuse to start: {message}."
        self.finding = at.spot.finding("config-rejected", said, suggestion)


Token = tuple[str, int, bool]


class Reader:
    def __init__(self, main: LayerFile) -> None:
        self.files = [main.path]
        self.findings: list[Finding] = []
        parts = _DUMPED.split(main.data)
        self._dump = dict(zip(map(os.fsdecode, parts[1::2]), parts[2::2], strict=True))
        self._main = LayerFile(*next(iter(self._dump.items()))) if self._dump else main
        self._prefix = os.path.dirname(self._main.path)
        if os.path.basename(self._prefix) in _BELOW_PREFIX:
            self._prefix = os.path.dirname(self._prefix)
        self.is_template = False  # it may have branches, of which only one will be rendered
        self._count = 0
        self._missing: list[Directive] = []

    def read(self) -> tuple[Directive, ...]:
        top = self._file(self._main.path, self._main.data, 0)
        whole = any(each.name in ("http", "events") for each in top)
        # A template is rendered into another folder, where its includes may well be.
        whole = whole and (bool(self._dump) or not _TEMPLATE_NAME.search(self._main.path))
        for include in self._missing:
            name = include.args[0][:200]
            # An absolute path is usually the container's, and a fragment's prefix is unknown.
            if whole and not os.path.isabs(name) and "$" not in name and not _is_stock(name):
                raise RejectedError(
                    include, f"the included file {name} does not exist", "Mend the path."
                )
            if not _is_stock(name):
                message = f"The included file {name} is not here, so any timers in it are not seen."
                self._incomplete(
                    include, message, "Give the output of `nginx -T`, or run this where nginx runs."
                )
        return top

    def _file(self, path: str, data: bytes, depth: int) -> tuple[Directive, ...]:
        start = Directive("", (), path, 1)
        if (
            data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            or b"\0" in data[:4]
        ):
            raise RejectedError(
                start, "the file has a byte-order mark, or is UTF-16", "Save it as plain UTF-8."
            )
        text = _without_lua(data.decode(errors="replace"))
        if found := _PLACEHOLDER.search(
            re.sub(r"(?m)^[ \t]*#.*", lambda comment: " " * len(comment[0]), text)
        ):
            self.is_template = True
            at = start._replace(line=text.count("\n", 0, found.start()) + 1)
            self._incomplete(
                at,
                "This is a template, and what its placeholders stand for is not seen.",
                "Render it first.",
            )
        text = re.sub(
            rf"(?m)^[ \t]*(?:{_PLACEHOLDER.pattern}|\$\{{\w+\}}|\$[A-Z_]+);?[ \t\r]*$", "", text
        )
        return self._block(_tokens(_PLACEHOLDER.sub(_STANDS_IN, text)), start, depth, closes=False)

    def _block(
        self, tokens: Iterator[Token], parent: Directive, depth: int, *, closes: bool
    ) -> tuple[Directive, ...]:
        if depth > MOST_DEPTH:
            raise FirstbellError(
                f"nests or includes deeper than {MOST_DEPTH} levels",
                path=parent.path,
                line=parent.line,
            )
        found: list[Directive] = []
        words: list[str] = []
        line = parent.line
        for token, at, quoted in tokens:
            if quoted or token not in (";", "{", "}"):
                if quoted or not token.startswith("#"):
                    line = line if words else at
                    words.append(token)
                continue
            here = Directive(
                words[0] if words else "", tuple(words[1:]), parent.path, line if words else at
            )
            if token == "}" and closes and not words:
                return tuple(found)
            if token == "}" or not words:
                raise RejectedError(
                    here, f'"{token}" is unexpected', "Look for a missing semicolon or brace."
                )
            self._count += 1
            if self._count > MOST_DIRECTIVES:
                raise FirstbellError(
                    f"has more than {MOST_DIRECTIVES} directives", path=self._main.path
                )
            if token == "{":
                found.append(here._replace(block=self._block(tokens, here, depth + 1, closes=True)))
            else:
                found += self._include(here, depth) if here.name == "include" else [here]
            words = []
        if words or closes:
            at_end = Directive(words[0], (), parent.path, line) if words else parent
            raise RejectedError(
                at_end, "the file ends too soon", "Look for a missing semicolon, quote or brace."
            )
        return tuple(found)

    def _include(self, include: Directive, depth: int) -> list[Directive]:
        if len(include.args) != 1:
            raise RejectedError(
                include, "include takes one argument", "Look for a missing semicolon."
            )
        pattern = include.args[0]
        if self._dump:
            paths = fnmatch.filter(self._dump, os.path.join(self._prefix, pattern))
            return [
                each for path in paths for each in self._file(path, self._dump[path], depth + 1)
            ]
        if re.search(r"[*?\[]", pattern):
            paths = sorted(glob.glob(os.path.join(glob.escape(self._prefix), self._local(pattern))))
            paths = [path for path in paths if not os.path.isdir(path)]
        else:
            paths = [os.path.join(self._prefix, self._local(pattern))]
        if not all(map(os.path.exists, paths)) or (
            not paths and os.path.isabs(pattern) and not os.path.isdir(os.path.dirname(pattern))
        ):
            self._missing.append(include)
            return []
        self.files += [path for path in paths if path not in self.files]
        return [each for path in paths for each in self._file(path, disk.read(path), depth + 1)]

    def _local(self, pattern: str) -> str:
        """A checkout's files, not this machine's, are what `/etc/nginx/...` means in a checkout."""
        inside = pattern.removeprefix("/etc/nginx/")
        return (
            inside
            if inside != pattern and self._prefix and not self._prefix.startswith("/etc/nginx")
            else pattern
        )

    def _incomplete(self, at: Directive, message: str, suggestion: str) -> None:
        self.findings.append(at.spot.finding("incomplete", message, suggestion))


def _is_stock(name: str) -> bool:
    """Files that ship with nginx, and hold no timer."""
    return bool(re.search(r"mime\.types$|_params$|modules(-enabled)?/", name))


def _tokens(text: str) -> Iterator[Token]:
    # crossplane's public lexer opens a path itself, which would bypass the bounded read.
    from crossplane.lexer import _lex_file_object

    tokens: Iterator[Token] = _lex_file_object([text + "\n"])
    return tokens


def _without_lua(text: str) -> str:
    """Empty each Lua block, keeping its lines."""
    parts, at = [], 0
    while opening := _LUA.search(text, at):
        depth, end = 1, len(text)
        for token in _LUA_TOKEN.finditer(text, opening.end()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if not depth:
                end = token.start()
                break
        parts += [text[at : opening.end()], "\n" * text.count("\n", opening.end(), end)]
        at = end
    return "".join([*parts, text[at:]])
