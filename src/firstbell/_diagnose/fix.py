"""`check --fix`: the edits whose intent is certain."""

import codecs
import json
import os
from typing import NamedTuple

from .._config import Config
from .._files import disk, jsonedit
from .._files.jsondoc import JsonDoc, Keys, table
from .._layers.claude_code import check_settings, names, numbers, sources
from .._layers.claude_code.host import Host
from .._layers.claude_code.sources import Source
from .._model.errors import FirstbellError
from . import named

_MOST_EDITS = 200
_MARKS = {codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF16_LE: "utf-16-le"}


class Fix(NamedTuple):
    path: str
    line: int | None
    message: str


def fix(config: Config, paths: tuple[str, ...]) -> list[Fix]:
    setup = config._setup
    managed = os.path.realpath(setup.where.managed if setup.where else sources.MANAGED) + os.sep
    done: list[Fix] = []
    for source in list(named.read(paths, setup.host)) if paths else setup.sources:
        path = source.doc.path
        is_file = os.path.isabs(path)
        if (
            is_file
            and source.scope not in ("managed", "unread")
            and not os.path.realpath(path).startswith(managed)
        ):
            done += _mend(source, setup.host)
    return done


def _mend(source: Source, host: Host) -> list[Fix]:
    path = source.doc.path
    raw = disk.read(path, sources.MOST_STATE_BYTES)
    # With a codec that names the byte order, a mark stays in the text and is written back.
    encoding = _MARKS.get(raw[:2]) or json.detect_encoding(raw).removesuffix("-sig")
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    try:
        whole = raw.decode(encoding, errors)
    except UnicodeError:
        return []
    mark = whole[:1] if whole.startswith("\ufeff") else ""
    text, lines = jsonedit.without_trailing_commas(JsonDoc(path, whole[len(mark) :]))
    done = [Fix(path, line, "removed a trailing comma") for line in lines]
    while len(done) < _MOST_EDITS and (edit := _next_edit(JsonDoc(path, text), source.kind, host)):
        text = edit[0]
        done.append(edit[1])
    if done:
        try:
            disk.replace(path, (mark + text).encode(encoding, errors))
        except OSError as error:
            raise FirstbellError(f"cannot be written: {error.strerror}", path=path) from None
    return done


def _next_edit(doc: JsonDoc, kind: sources.Kind, host: Host) -> tuple[str, Fix] | None:
    env = doc.data.get("env", {})
    if kind == "settings" and isinstance(env, dict):
        for name in names.VARIABLES:
            stray = name in doc.data and name not in env
            # An edit must not bring a doubtful value to life.
            if stray and check_settings.is_sound(host, name, doc.data[name]):
                fix = Fix(doc.path, doc.line(name), f'moved {name} into "env"')
                return jsonedit.moved_into(doc, name, "env"), fix
    for keys, value in _numbers(doc, kind):
        if (
            isinstance(value, str)
            and value.isascii()
            and value.isdigit()
            and len(value) < 16
            and not numbers.looks_like_seconds(int(value))
        ):
            fix = Fix(doc.path, doc.line(*keys), f"wrote {keys[-1]} as the number {int(value)}")
            return jsonedit.with_value(doc, keys, int(value)), fix
    return None


def _numbers(doc: JsonDoc, kind: sources.Kind) -> list[tuple[Keys, object]]:
    if kind == "settings":
        return [((names.MAX_CHARS,), doc.data.get(names.MAX_CHARS))]
    holders: list[tuple[Keys, object]] = [((), doc.data)]
    holders += [
        (("projects", name), each) for name, each in table(doc.data.get("projects")).items()
    ]
    return [
        ((*keys, "mcpServers", name, "timeout"), table(entry).get("timeout"))
        for keys, holder in holders
        for name, entry in table(table(holder).get("mcpServers")).items()
    ]
