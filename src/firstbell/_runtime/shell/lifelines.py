"""Descriptors whose closing tells a keeper that its caller has gone. No fork may hold a copy."""

import os
import sys
from io import FileIO
from socket import socket
from weakref import WeakSet

from ..._files import disk

OPEN: WeakSet[socket | FileIO] = WeakSet()


def locked(path: str) -> FileIO:
    """A lock that lasts until the file is closed, or this process ends. Not for Windows."""
    import fcntl

    file = FileIO(path, "w", opener=disk.private)
    OPEN.add(file)
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def _drop() -> None:
    for lifeline in list(OPEN):
        lifeline.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_drop)
