"""Moves a command's output from a pipe to its file.

The command never holds the file itself: `echo x >/dev/stderr` would reopen and truncate it.
"""

import errno
import fcntl
import os
import sys

from . import wire

_CHUNK = 1 << 20
_SMALL_PIPE = 1 << 16


class Spool:
    def __init__(self, path: str, cap: int, splice: bool) -> None:
        self.pipe, self.inlet = os.pipe()
        os.set_blocking(self.pipe, False)
        self.size = 0
        self.open = True
        self.trouble = ""  # "cap", or why the file could not be written
        self._path = path
        self._cap = cap
        self._splice = splice
        self._file = -1

    def pump(self) -> int:
        """Move what is waiting, up to one chunk. Once there is trouble, output is dropped."""
        room = min(_CHUNK, self._cap - self.size)
        try:
            if self.trouble or not room:
                moved = len(os.read(self.pipe, _CHUNK))
                self.trouble = self.trouble or ("cap" if moved else "")
            else:
                moved = self._move(room)
        except BlockingIOError:
            return 0
        except OSError as error:
            self.trouble = error.strerror or "write error"
            self.size = os.fstat(self._file).st_size if self._file >= 0 else 0
            return 0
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
            except OSError as error:
                if error.errno != errno.EINVAL:
                    raise
                self._splice = False  # this file system cannot
                return self._move(room)
        else:
            data = os.read(self.pipe, min(room, _SMALL_PIPE))
            # A silent command never costs a file.
            if data and self._file < 0:
                self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
                self._claim()
            wire.write(self._file, data)
            moved = len(data)
            if self.size < _SMALL_PIPE <= self.size + moved:
                self._widen()
        self.size += moved
        return moved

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
