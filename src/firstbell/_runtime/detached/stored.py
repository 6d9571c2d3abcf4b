"""A task that another process runs or ran, known by its files alone."""

import asyncio
import math
import os
import re
import time
from dataclasses import fields
from typing import Any

from ..._files.jsondoc import items, table
from ..._model.errors import FirstbellError
from ..._model.results import Result
from .. import threads
from ..handle import Handle
from ..store import ID, Store
from . import journal
from .records import Records

_LOOK_EVERY_S = 0.02
_FIELDS = {field.name for field in fields(Result)} - {"task"}


def find(store: Store, task_id: str) -> "Stored | None":
    if not re.fullmatch(ID, task_id):
        return None
    if Records(store).has(task_id):
        return Supervised(store, task_id)
    if journal.read(store, task_id) or os.path.exists(store.output(task_id)):
        return OfAnotherSession(store, task_id)
    return None


class Stored(Handle):
    """It keeps nothing of an event loop's, so it still works once its session has closed."""

    is_task = True

    def __init__(self, store: Store, task_id: str) -> None:
        super().__init__(store)
        self.id = task_id

    def news(self) -> "asyncio.Future[None]":
        loop = asyncio.get_running_loop()
        soon: asyncio.Future[None] = loop.create_future()
        loop.call_later(_LOOK_EVERY_S, soon.set_result, None)
        return soon

    async def settle(self, timeout: float | None) -> None:
        until = time.monotonic() + (math.inf if timeout is None else timeout)
        while not self.done and (left := until - time.monotonic()) > 0:
            await asyncio.sleep(min(left, _LOOK_EVERY_S))


class Supervised(Stored):
    """One that `firstbell tasks` lists."""

    def __init__(self, store: Store, task_id: str) -> None:
        super().__init__(store, task_id)
        self._records = Records(store)
        record = self._records.read(task_id)
        self.has_terminal = bool(record.get("tty"))
        self.is_plain = self.has_terminal or bool(record.get("plain"))

    @property
    def done(self) -> bool:
        return not self._store.is_running(self.id)

    def result(self) -> Result:
        result = _as_result(self._records.show(self.id))
        if self.observer:  # nobody here can know of the end before it is asked for
            self.observer(
                "ended", bell=result.bell, status=result.status, elapsed_s=result.elapsed_s
            )
            self.observer = None
        return result

    async def stop(self) -> Result:
        await threads.run(self._records.stop, self.id)
        return self.result()

    async def released(self) -> Result:
        """Wait until it ends or moves to the background."""
        while not self.done and not self._has_moved():
            await asyncio.sleep(_LOOK_EVERY_S)
        if self.done:
            return self.result()
        receipt = self.receipt()
        if self.observer:
            self.observer("moved", bell=receipt.bell, elapsed_s=receipt.elapsed_s)
        return receipt

    def _has_moved(self) -> bool:
        """The last record is written a moment before the lock is let go."""
        record = self._records.read(self.id)
        return record["result"]["status"] == "background" and not record.get("foreground")

    def _bare_receipt(self) -> Result:
        record = self._records.read(self.id)
        first = record["result"]
        moved = f" {first['bell']} moved it to the background." if first.get("bell") else ""
        return Result(
            "background",
            f"The task is still running (ID: {self.id}).{moved}",
            bell=first.get("bell"),
            path=first.get("path"),
            task=self.task,
            elapsed_s=round(time.time() - record["started"], 3),
        )


class OfAnotherSession(Stored):
    """One that was not detached. Of a release that kept no notes, only the output is left."""

    def __init__(self, store: Store, task_id: str) -> None:
        super().__init__(store, task_id)
        note = journal.read(store, task_id)
        self._owner = str(note.get("owner"))
        self.has_terminal = self.is_plain = bool(note.get("tty"))

    @property
    def done(self) -> bool:
        is_owned = re.fullmatch(ID, self._owner) and self._store.is_running(self._owner)
        return not is_owned or bool(journal.read(self._store, self.id).get("result"))

    def result(self) -> Result:
        ended = table(journal.read(self._store, self.id).get("result"))
        if isinstance(ended.get("status"), str) and isinstance(ended.get("text"), str):
            return _as_result(ended)
        said = "The task ended with the program that ran it. Only a detached one outlives that."
        text = "\n".join(filter(None, (said, self._latest_output())))
        return Result("stopped", text, path=self.path if os.path.exists(self.path) else None)

    async def stop(self) -> Result:
        if not self.done:
            raise FirstbellError(
                f"the task {self.id} is another session's, which alone can stop it"
            )
        return self.result()

    def _bare_receipt(self) -> Result:
        said = f"The task is still running, in another session (ID: {self.id})."
        return Result("background", said, path=self.path, task=self.task)


def _as_result(stored: dict[str, Any]) -> Result:
    lists = {key: tuple(items(stored.get(key))) for key in ("warnings", "attachments")}
    given: dict[str, Any] = {key: stored[key] for key in _FIELDS & stored.keys()} | lists
    return Result(**given)
