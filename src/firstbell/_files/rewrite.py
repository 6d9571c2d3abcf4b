"""Edits a user's text file in place, keeping its encoding, its byte-order mark and its mode."""

import codecs
import json
import os
from collections.abc import Callable
from contextlib import suppress

from .._model.errors import FirstbellError
from .._model.findings import Fix
from . import disk

Edit = Callable[[str], tuple[str, list[Fix]]]
_TRIES = 3
_MARKS = {codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF16_LE: "utf-16-le"}


def may_edit(path: str, managed: str) -> bool:
    """Not what came as a flag's text, and nothing that an administrator keeps."""
    is_managed = os.path.realpath(path).startswith(os.path.realpath(managed) + os.sep)
    return os.path.isabs(path) and not is_managed


def rewrite(path: str, edit: Edit, limit: int = disk.MOST_BYTES) -> list[Fix]:
    for _ in range(_TRIES):
        with suppress(disk.ChangedError):
            return _try(path, edit, limit)
    raise FirstbellError("was left alone, because another program keeps saving it", path=path)


def _try(path: str, edit: Edit, limit: int) -> list[Fix]:
    raw = disk.read(path, limit)
    # With a codec that names the byte order, a mark stays in the text and is written back.
    encoding = _MARKS.get(raw[:2]) or json.detect_encoding(raw).removesuffix("-sig")
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    try:
        whole = raw.decode(encoding, errors)
    except UnicodeError:
        return []
    mark = "\ufeff" if whole.startswith("\ufeff") else ""
    text, done = edit(whole[len(mark) :])
    if done:
        try:
            disk.replace(path, (mark + text).encode(encoding, errors), was=raw)
        except OSError as error:
            raise FirstbellError(f"cannot be written: {error.strerror}", path=path) from None
    return done
