"""What a process does for a task that others can find: it keeps the record, and hears a stop."""

import asyncio
import os
from contextlib import suppress
from typing import Any

from ..._model.calls import Bash, Tool
from ..._model.results import as_json
from ..job import Job
from ..store import Store
from . import stopping
from .records import Records


class Attendant:
    def __init__(self, store: Store, job: Job, call: Bash | Tool) -> None:
        """Raises OSError if no record can be written."""
        self._store, self._job, self._call = store, job, call
        self._loop = asyncio.get_running_loop()
        self._records = Records(store)
        try:
            self._records.claim(job.id)
            self.note_state()
        except OSError:
            self._records.release()
            raise
        self._pipe = stopping.listen(store, job.id)
        if self._pipe is not None:
            self._loop.add_reader(self._pipe, self._stop, self._pipe)

    def note_state(self) -> None:
        job = self._job
        more = {"foreground": not job.moved, "tty": job.has_terminal, "plain": job.is_plain}
        self._records.write(job.id, self._call, as_json(job.receipt()), more)

    def note_end(self, result: dict[str, Any]) -> None:
        more = {"tty": self._job.has_terminal, "plain": self._job.is_plain}
        self._records.write_last(self._job.id, self._call, result, more)
        with suppress(OSError):
            os.unlink(self._store.stop_pipe(self._job.id))

    def release(self) -> None:
        """From now the task counts as ended. The process's own end does the same."""
        if self._pipe is not None:
            self._loop.remove_reader(self._pipe)
            os.close(self._pipe)
        self._records.release()

    def _stop(self, pipe: int) -> None:
        self._loop.remove_reader(pipe)
        self._job.halt(None)
