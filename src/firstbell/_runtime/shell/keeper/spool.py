"""Moves a command's output from a pipe or a terminal to its file.

The command never holds the file itself: `echo x >/dev/stderr` would reopen and truncate it. If the
file cannot be written, the command runs on, and the two ends of the rest are held in memory.
"""

import fcntl
import os
import sys

from . import wire

_CHUNK = 1 << 20
_SMALL_PIPE = 1 << 16
_HELD = 1 << 20  # of each end; more than any limit shows


class Spool:
    def __init__(self, path: str, cap: int, splice: bool, ends: tuple[int, int]) -> None:
        self.pipe, self.inlet = ends
        os.set_blocking(self.pipe, False)
        self.size = 0
        self.open = True
        self.is_capped = False
        self._unsaved = ""  # why the file could not be written
        self._saved = 0
        self._head = bytearray()
        self._tail = bytearray()
        self._path = path
        self._cap = cap
        self._splice = splice
        self._file = -1

    @property
    def held(self) -> tuple[str, int, bytes, bytes] | None:
        """Why output was not saved, how much was, and the two ends of what came after."""
        if not self._unsaved:
            return None
        return self._unsaved, self._saved, bytes(self._head), bytes(self._tail)

    def pump(self) -> int:
        """Move what is waiting, up to one chunk. Past the cap, output is dropped."""
        room = min(_CHUNK, self._cap - self.size)
        try:
            if room:
                moved = self._move(room)
            else:
                moved = len(os.read(self.pipe, _CHUNK))
                self.is_capped = self.is_capped or moved > 0
        except BlockingIOError:
            return 0
        except OSError:  # how a terminal says that its last user has gone
            moved = 0
        self.open = moved > 0
        return moved

    def drain(self) -> None:
        """Take what was written so far, though something left running may write for ever."""
        taken = 0
        while self.open and taken <= _CHUNK + _SMALL_PIPE and (moved := self.pump()):
            taken += moved

    def close(self) -> None:
        os.close(self.pipe)
        if self._file >= 0:
            os.close(self._file)

    def _move(self, room: int) -> int:
        if sys.platform == "linux" and self._splice and self.size >= _SMALL_PIPE:
            try:
                moved = os.splice(self.pipe, self._file, room, flags=os.SPLICE_F_NONBLOCK)
            except BlockingIOError:
                raise
            except OSError:  # this file system cannot or is full, which a plain write will tell
                self._splice = False
                return self._move(room)
        else:
            data = os.read(self.pipe, min(room, _SMALL_PIPE))
            self._save(data)
            moved = len(data)
            if self.size < _SMALL_PIPE <= self.size + moved:
                self._widen()
        self.size += moved
        return moved

    def _save(self, data: bytes) -> None:
        if data and not self._unsaved:
            try:
                if self._file < 0:  # a silent command never costs a file
                    self._create()
                wire.write(self._file, data)
                return
            except OSError as error:
                self._unsaved, self._saved = error.strerror or "write error", self.size
                self._splice = False
        self._head += data[: _HELD - len(self._head)]
        self._tail += data
        del self._tail[:-_HELD]

    def _create(self) -> None:
        try:
            self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
        except FileNotFoundError:  # someone has deleted the folder
            os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
            self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
        self._claim()

    def _claim(self) -> None:
        """Keep the file from being pruned while it is in use, where the file system has locks."""
        try:  # noqa: SIM105
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            pass

    def _widen(self) -> None:
        if sys.platform == "linux":
            try:  # noqa: SIM105 (contextlib is slow to import)
                fcntl.fcntl(self.pipe, fcntl.F_SETPIPE_SZ, _CHUNK)
            except OSError:
                pass
