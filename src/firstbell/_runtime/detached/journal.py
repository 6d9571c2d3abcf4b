"""Notes on a session's own tasks, so that a later program can say what became of each.

A note is `{format, owner, tty, result}`, and `result` is null until the end. The owner names one
lock, which the session holds for all of its tasks: a lock for each would use up its descriptors.
While a task runs, its own lock is a second name for that file, so its files count as in use.
"""

import json
import os
import sys
from contextlib import suppress
from io import FileIO
from typing import Any

from ..._files import disk
from ..._files.jsondoc import parsed, table
from ..._model.errors import FirstbellError
from ..._model.results import as_json
from ..job import Job
from ..shell import lifelines
from ..store import Store

FORMAT = 1
_MOST_BYTES = 1 << 30


class Journal:
    """A task works without its note, so a disk that is full is passed over."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._owner = store.new_id()
        self._lock: FileIO | None = None

    def add(self, job: Job) -> None:
        if sys.platform == "win32":
            return
        with suppress(OSError):
            self._lock = self._lock or lifelines.locked(self._store.lock(self._owner))
            os.link(self._store.lock(self._owner), self._store.lock(job.id))
        self._write(job)
        job.ended.add_done_callback(lambda _: self._note_end(job))

    def close(self) -> None:
        if self._lock:
            with suppress(OSError):
                os.unlink(self._store.lock(self._owner))
            self._lock.close()

    def _note_end(self, job: Job) -> None:
        self._write(job)
        with suppress(OSError):
            os.unlink(self._store.lock(job.id))

    def _write(self, job: Job) -> None:
        has_result = job.done and not job.ended.cancelled() and not job.ended.exception()
        result = as_json(job.result()) if has_result else None
        note = {"format": FORMAT, "owner": self._owner, "tty": job.has_terminal, "result": result}
        path = _path(self._store, job.id)
        with suppress(OSError):  # with no fsync, which would hold up the timers
            self._store.save(f"{path}.tmp", json.dumps(note).encode())
            os.replace(f"{path}.tmp", path)


def read(store: Store, task_id: str) -> dict[str, Any]:
    """The task's note, or nothing."""
    path = _path(store, task_id)
    if not os.path.exists(path):
        return {}
    note = table(parsed(disk.decode(disk.read(path, _MOST_BYTES))))
    if note.get("format", FORMAT) != FORMAT:
        raise FirstbellError("was written by a newer firstbell", path=path)
    return note


def _path(store: Store, task_id: str) -> str:
    return os.path.join(store.folder, f"{task_id}.task")
