"""The folder that holds saved output and task records."""

import os
import re
import stat
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from .._files import disk
from .._model.errors import FirstbellError, MachineError
from .._model.output import PREVIEW

RETENTION_S = 7 * 86400
QUOTA_BYTES = 10 * 1024**3
_IN_USE_S = 3600  # a file written this lately may belong to a live session
_PRUNE_EVERY_S = 60
# Such a file is on its way from one process to another, which removes it within moments.
_PASSING, _PASSING_S = (".in", ".sh", ".pwd", ".tmp"), 60
_MOST_NEW = 3 * PREVIEW  # bytes; with its receipt, that fits every known client's limit
ID = r"[0-9a-f]{10}"
_OURS = re.compile(rf"({ID})[-.].*")


class _File(NamedTuple):
    written: float
    size: int
    path: str
    task_id: str


class Store:
    def __init__(self) -> None:
        usual = os.environ.get("LOCALAPPDATA") if sys.platform == "win32" else None
        state = os.environ.get("XDG_STATE_HOME") or usual or os.path.expanduser("~/.local/state")
        self.folder = os.path.abspath(os.path.join(state, "firstbell"))
        self._pruned = -float(_PRUNE_EVERY_S)

    def prepare(self) -> None:
        try:
            os.makedirs(self.folder, 0o700, exist_ok=True)
            if stat.S_IMODE(os.stat(self.folder).st_mode) != 0o700:
                os.chmod(self.folder, 0o700)
        except OSError as error:
            raise MachineError(
                f"cannot hold saved output ({error.strerror}); XDG_STATE_HOME moves it",
                path=self.folder,
            ) from None

    def new_id(self) -> str:
        return os.urandom(5).hex()

    def output(self, task_id: str) -> str:
        return f"{self.folder}{os.sep}{task_id}.txt"

    def save(self, path: str, data: bytes | Iterable[bytes]) -> None:
        os.makedirs(self.folder, 0o700, exist_ok=True)
        with open(path, "wb", opener=disk.private) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
        self.prune()

    def keep(self, path: str) -> None:
        """Make sure that a file exists before its path is handed out."""
        with suppress(OSError):
            os.makedirs(self.folder, 0o700, exist_ok=True)
            os.close(disk.private(path, os.O_WRONLY | os.O_CREAT))
        self.prune()

    def latest(self, task_id: str) -> str:
        """The end of a call's output so far."""
        try:
            tail = disk.sample(self.output(task_id), 4 * PREVIEW).tail
        except FirstbellError:
            return ""
        return tail.decode(errors="replace")[-PREVIEW:]

    def between(self, task_id: str, start: int, end: int) -> tuple[str, int]:
        """The end of that part of a call's output, and how many of its bytes come before."""
        first = max(start, end - _MOST_NEW)
        try:
            with disk.open_regular(self.output(task_id)) as file:
                file.seek(first)
                return file.read(end - first).decode(errors="replace"), first - start
        except FirstbellError:
            return "", 0

    def prune(self) -> None:
        """Delete what is past the retention, then the oldest while the folder is over its quota."""
        if time.monotonic() - self._pruned < _PRUNE_EVERY_S:
            return
        self._pruned = time.monotonic()
        files = self._files()
        total = sum(file.size for file in files)
        for file in sorted(files):
            age = time.time() - file.written
            if age > RETENTION_S or (total > QUOTA_BYTES and age > _IN_USE_S):
                total -= file.size if self._delete(file) else 0

    def clear(self) -> tuple[int, int]:
        """Delete all that no running call uses. It gives the files' count and bytes."""
        sizes = [file.size for file in self._files() if self._delete(file)]
        return len(sizes), sum(sizes)

    def _files(self) -> list[_File]:
        files = []
        with suppress(OSError), os.scandir(self.folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    if ours := _OURS.fullmatch(entry.name):
                        status = entry.stat()
                        files.append(_File(status.st_mtime, status.st_size, entry.path, ours[1]))
        return files

    def _delete(self, file: _File) -> bool:
        if self._is_in_use(file):
            return False
        try:
            os.unlink(file.path)
        except OSError:
            return False
        return True

    def _is_in_use(self, file: _File) -> bool:
        if file.path.endswith(_PASSING) and time.time() - file.written < _PASSING_S:
            return True
        if file.path.endswith(".keys"):
            return _has_reader(file.path)
        return self.is_running(file.task_id) or is_locked(file.path)

    def stop_pipe(self, task_id: str) -> str:
        return os.path.join(self.folder, f"{task_id}.stop")

    def lock(self, task_id: str) -> str:
        return os.path.join(self.folder, f"{task_id}.lock")

    def is_running(self, task_id: str, *, wait: bool = False) -> bool:
        """Whether anyone holds the task's lock. Unlike a pid, a lock dies with its holder."""
        return is_locked(self.lock(task_id), wait=wait)


def _has_reader(pipe: str) -> bool:
    """Not every system can lock a named pipe, but each refuses to open one that nobody reads."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.close(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK))
            return True
    return False


def is_locked(path: str, *, wait: bool = False) -> bool:
    if sys.platform != "win32":
        import fcntl

        try:
            # Opening a named pipe in the usual way would wait for a writer.
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
