"""The records of tasks that outlive the program that started them."""

import json
import os
import re
import time
from contextlib import suppress
from typing import Any

from ..._files import disk
from ..._model import terminal
from ..._model.calls import Bash, Tool
from ..._model.errors import FirstbellError
from ..store import ID, Store
from . import stopping

FORMAT = 1
Json = dict[str, Any]
_MOST_BYTES = 1 << 30  # a result's attachments are in its record
_RESERVE = 32 << 10
_ENDS = 1_000  # characters, each of up to 12 bytes in JSON
_STOP_PATIENCE = 15.0


class Records:
    """A record is `{format, id, kind, call, started, pid, result}`; `result` is `run --json`.

    It may also have `tty`, `plain`, and `foreground` for a detached call that has not yet moved.
    """

    def __init__(self, store: Store | None = None) -> None:
        self._store = store or Store()
        self._lock = -1

    def claim(self, task_id: str) -> None:
        """Hold the task's lock until it is released, or this process ends.

        The lock's file also keeps room for the last record, in case the disk fills meanwhile.
        """
        import fcntl

        os.makedirs(self._store.folder, 0o700, exist_ok=True)
        self._lock = disk.private(self._store.lock(task_id), os.O_RDWR | os.O_CREAT)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        os.write(self._lock, b" " * _RESERVE)

    def release(self) -> None:
        if self._lock >= 0:
            os.close(self._lock)
            self._lock = -1

    def has(self, task_id: str) -> bool:
        return bool(re.fullmatch(ID, task_id)) and os.path.exists(self._path(task_id))

    def write(self, task_id: str, call: Bash | Tool, result: Json, more: Json) -> None:
        os.makedirs(self._store.folder, 0o700, exist_ok=True)
        disk.replace(
            self._path(task_id), json.dumps(_record(task_id, call, result) | more).encode()
        )

    def write_last(self, task_id: str, call: Bash | Tool, result: Json, more: Json) -> None:
        try:
            self.write(task_id, call, result, more)
            os.ftruncate(self._lock, 0)
        except OSError as error:
            text, said = (
                result["text"],
                f"Only this much of the result could be saved: {error.strerror}.",
            )
            if len(text) > 2 * _ENDS:
                text = f"{text[:_ENDS]}\n[...]\n{text[-_ENDS:]}"
            short = result | {
                "text": text,
                "warnings": [said],
                "attachments": [],
                "structured": None,
            }
            record = _record(task_id, call, short)
            os.pwrite(self._lock, json.dumps(record | {"call": record["call"][:200]}).encode(), 0)

    def list(self) -> tuple[list[Json], list[str]]:
        """Every task, oldest first, and a warning for each record that cannot be read."""
        tasks, warnings = [], []
        for name in os.listdir(self._store.folder) if os.path.isdir(self._store.folder) else ():
            if found := re.fullmatch(rf"({ID})\.json", name):
                try:
                    tasks.append(self.show(found[1]))
                except FirstbellError as error:
                    warnings.append(str(error))
        return sorted(tasks, key=lambda task: task["started"]), warnings

    def show(self, task_id: str) -> Json:
        # The lock is read first: a supervisor writes its last record before it lets go.
        running = bool(re.fullmatch(ID, task_id)) and self._store.is_running(task_id)
        record = self.read(task_id)
        task = record["result"] | {key: record[key] for key in ("id", "call", "started")}
        task["task"] = task_id
        if task["status"] != "background":
            return dict(task)
        if running:
            task["elapsed_s"] = round(time.time() - record["started"], 3)
            heading = f"The task is still running (ID: {task_id})."
        else:
            task |= {"status": "failed", "bell": None}
            heading = "The task's supervisor ended before it did, so its outcome is unknown."
        latest = self._store.latest(task_id)
        if record.get("tty") or record.get("plain"):
            latest = terminal.render(latest)
        return dict(task, text=heading + (f"\nLatest output:\n{latest}" if latest else ""))

    def wait(self, task_id: str, timeout: float | None = None) -> Json:
        self.read(task_id)
        until = time.monotonic() + (timeout or 0)
        while self._store.is_running(task_id, wait=timeout is None) and time.monotonic() < until:
            time.sleep(0.05)
        return self.show(task_id)

    def failed_on_our_side(self, task_id: str) -> bool:
        """Of a task that failed with no exit code: was it firstbell's failure, not a server's?"""
        record = self.read(task_id)
        return record.get("kind") == "bash" or record["result"]["status"] == "background"

    def stop(self, task_id: str) -> Json:
        pid = self.read(task_id)["pid"]
        is_asked = self._store.is_running(task_id) and stopping.ask(self._store, task_id, pid)
        task = self.wait(task_id, _STOP_PATIENCE if is_asked else 0)
        if task["status"] == "background":
            raise FirstbellError(
                "the task does not answer from here. It may be frozen in another container, or on "
                "another machine with this home: stop it there"
            )
        return task

    def _path(self, task_id: str) -> str:
        return os.path.join(self._store.folder, f"{task_id}.json")

    def read(self, task_id: str) -> Json:
        path = self._path(task_id)
        if not self.has(task_id):
            raise FirstbellError(
                f"no task has the id {task_id[:40]!r}; `firstbell tasks` lists them"
            )
        with suppress(FirstbellError):
            if disk.read(self._store.lock(task_id)).rstrip().endswith(b"}"):
                path = self._store.lock(task_id)  # the last record is in the reserve
        with suppress(ValueError, RecursionError):
            match record := json.loads(disk.read(path, _MOST_BYTES)):
                case {"format": int(found)} if found > FORMAT:
                    raise FirstbellError("was written by a newer firstbell", path=path)
                case {
                    "id": str(),
                    "call": str(),
                    "started": float(),
                    "pid": int(pid),
                    "result": {"status": str(), "text": str(), "elapsed_s": float() | int()},
                } if pid > 0:
                    return dict(record)
        raise FirstbellError("is not a task record", path=path)


def _record(task_id: str, call: Bash | Tool, result: Json) -> Json:
    if isinstance(call, Bash):
        kind, title = "bash", call.command
    else:
        kind, title = "tool", f"{call.server}/{call.name}"
    started = time.time() - result["elapsed_s"]
    record = {"format": FORMAT, "id": task_id, "kind": kind, "call": title, "started": started}
    return record | {"pid": os.getpid(), "result": result}
