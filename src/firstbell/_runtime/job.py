"""One call that a session owns, from its start to its end."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from .._model import durations
from .._model.results import Result, Task
from .._model.timers import Timer
from .store import Store
from .watch import Watch


class Job(ABC):
    def __init__(self, store: Store, timers: Iterable[Timer], background: bool) -> None:
        self.watch = Watch(timers, self._rang)
        self.warnings: tuple[str, ...] = ()  # the session's, which join the call's own
        self.moved = False
        self.stopping = False
        self.bell: Timer | None = None  # the last that rang
        self._store = store
        self._background = background
        loop = asyncio.get_running_loop()
        self.released: asyncio.Future[None] = loop.create_future()  # it has moved or ended
        self.work = loop.create_task(self._own())

    @cached_property
    def id(self) -> str:
        return self._store.new_id()

    @cached_property
    def path(self) -> str:
        return self._store.output(self.id)

    @cached_property
    def task(self) -> Task:
        return Task(self)

    async def wait(self, *, timeout: float | None = None) -> Result:
        durations.require("timeout", timeout)
        if not self.work.done():
            await asyncio.wait([self.work], timeout=timeout)
        return self.work.result() if self.work.done() else self.receipt()

    async def stop(self) -> Result:
        self.halt(None)
        return await self.wait()

    def halt(self, bell: Timer | None) -> None:
        if not self.stopping and not self.work.done():
            self.stopping, self.bell = True, bell
            self.watch.close()
            self._interrupt()

    @abstractmethod
    def receipt(self) -> Result:
        """The `background` result for this moment."""

    @abstractmethod
    async def _perform(self) -> Result: ...

    @abstractmethod
    def _interrupt(self) -> None: ...

    def _sent(self) -> None:
        self.watch.note("sent")
        if self._background:
            self.watch.note("moved")
            self._move(None)

    def _rang(self, bell: Timer) -> None:
        if bell.action == "stop":
            self.halt(bell)
        else:
            self._move(bell)

    def _move(self, bell: Timer | None) -> None:
        self.moved, self.bell = True, bell
        self._release()

    def _release(self) -> None:
        if not self.released.done():
            self.released.set_result(None)

    async def _own(self) -> Result:
        try:
            result = await self._perform()
            if self.warnings:
                result = replace(result, warnings=self.warnings + result.warnings)
            return result
        finally:
            self.watch.close()
            self._release()

    def _elapsed(self) -> float:
        return round(self.watch.elapsed, 3)
