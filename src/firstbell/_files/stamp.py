"""Notices that a set of files has changed, cheaply enough to ask before every call."""

import os
import time
from collections.abc import Iterable
from typing import NamedTuple

# File times are coarse: a file this young could change again and look the same.
_SETTLED_NS = 20_000_000


class _Status(NamedTuple):
    path: str
    changed_ns: int
    modified_ns: int
    size: int


class Stamp:
    """Take it before reading the files."""

    def __init__(self, paths: Iterable[str]) -> None:
        # A folder that does not exist stands for all its files.
        self._paths = {
            path if os.path.isdir(folder := os.path.dirname(path)) else folder for path in paths
        }
        self._taken = self._look()
        now = time.time_ns()
        self._doubtful = any(0 <= now - each.changed_ns < _SETTLED_NS for each in self._taken)

    def has_changed(self) -> bool:
        return self._doubtful or self._look() != self._taken

    def _look(self) -> list[_Status]:
        found = []
        for path in self._paths:
            # Most of these files do not exist, and `access` says so without an exception.
            if os.access(path, os.F_OK):
                try:
                    status = os.stat(path)
                except OSError:
                    continue
                found.append(_Status(path, status.st_ctime_ns, status.st_mtime_ns, status.st_size))
        return found
