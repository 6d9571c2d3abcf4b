"""The calls that can be asked for by their id, in a session, in `serve` or in `wrap`."""

import sys
from collections.abc import Callable

from .handle import Handle
from .job import Job
from .store import Store

_MOST_ENDED = 1_000


class TaskTable:
    """It keeps every call that is running, and the latest to end."""

    def __init__(self, store: Store) -> None:
        self.on_output: Callable[[str], None] = lambda _: None  # hears each id of a saved output
        self._store = store
        self._jobs: dict[str, Handle | None] = {}
        self._ended: dict[str, None] = {}  # their ids, oldest first

    def __contains__(self, task_id: str) -> bool:
        return task_id in self._jobs

    def get(self, task_id: str) -> Handle | None:
        return self._jobs.get(task_id)

    def tasks(self) -> list[Handle]:
        """The calls that were started as tasks, or that moved."""
        # Another thread may ask, so the table is copied in one step.
        return [job for job in list(self._jobs.values()) if job and job.is_task]

    def add(self, job: Job) -> None:
        self._jobs[job.id] = job
        self._ended.pop(job.id, None)  # a call that goes on after a question has its old id
        job.ended.add_done_callback(lambda _: self._retire(job.id))

    def recall(self, task_id: str) -> Handle | None:
        """A task of this table's, or else one of another process's, which is then kept too."""
        if task_id not in self._jobs and sys.platform != "win32":
            from .detached import stored

            if found := stored.find(self._store, task_id):
                self._jobs[task_id] = found
                self._retire(task_id)  # its files are all that it has, so it can be found again
        return self._jobs.get(task_id)

    def add_output(self, task_id: str) -> None:
        """An id with only a saved output to read."""
        if task_id not in self._jobs:
            self.on_output(task_id)
            self._jobs[task_id] = None
            self._retire(task_id)

    def _retire(self, task_id: str) -> None:
        self._ended[task_id] = None
        if len(self._ended) > _MOST_ENDED:
            oldest = next(iter(self._ended))
            del self._ended[oldest]
            self._jobs.pop(oldest, None)
