"""The variables that a command gets, and those that it leaves for the next."""

import os
from collections.abc import Mapping

from .keeper.exports import FD

Changes = dict[bytes, bytes | None]  # None removes a name

# A pager would wait for a key, and a full screen cannot be given to a model as text.
_PAGERS = ("PAGER", "GIT_PAGER", "GH_PAGER", "MANPAGER", "SYSTEMD_PAGER", "AWS_PAGER", "PSQL_PAGER")
FOR_A_TERMINAL = {**dict.fromkeys(_PAGERS, "cat"), "TERM": "dumb", "COLUMNS": None, "LINES": None}

# No variable begins with =, so that marks the two ends of a whole list.
TELL = rf"{{ builtin printf '\0=begin\0'; /usr/bin/env -0 && builtin printf '=end\0'; }} >&{FD}"
_THE_SHELLS_OWN = (b"_", b"SHLVL", b"PWD", b"OLDPWD")


def encoded(variables: Mapping[str, str | None]) -> Changes:
    return {
        os.fsencode(name): None if value is None else os.fsencode(value)
        for name, value in variables.items()
    }


def changed(before: Changes, told: bytes) -> Changes:
    """What one command did, and no more: others may have run meanwhile."""
    listed, is_whole, _ = told.rpartition(b"\0=begin\0")[2].rpartition(b"=end\0")
    if not is_whole:
        return {}
    after = dict(entry.partition(b"=")[::2] for entry in listed.split(b"\0") if entry)
    names = (before.keys() | after.keys()) - set(_THE_SHELLS_OWN)
    return {name: after.get(name) for name in names if after.get(name) != before.get(name)}
