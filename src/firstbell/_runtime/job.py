"""One call, from its start to its end.

Commands, tool calls and the calls that `wrap` relays are all jobs, so they share one lifecycle. A
job is owned from its start: moving to the background only releases whoever was waiting, and the
timers run on. A subclass does the work, reports events to `watch`, and calls `finish` once.
"""

import asyncio
from abc import abstractmethod
from collections.abc import Coroutine
from dataclasses import replace
from typing import Any

from .._model.events import Kind
from .._model.plan import Plan
from .._model.results import Result
from .._model.timers import Timer
from . import notices
from .handle import Handle
from .store import Store
from .watch import Watch


class Job(Handle):
    what: str  # as a receipt calls it

    def __init__(self, store: Store, plan: Plan) -> None:
        super().__init__(store)
        self.plan = plan
        self.watch = Watch(plan.timers, self._rang)
        self.warnings = plan.warnings  # every result of the job starts with these
        self.moved = False
        self.stopping = False
        self._news: asyncio.Future[None] | None = None
        self.bell: Timer | None = None  # the last that rang
        self._loop = asyncio.get_running_loop()
        self.released: asyncio.Future[None] = self._loop.create_future()  # it has moved or ended
        self.ended: asyncio.Future[Result] = self._loop.create_future()

    @property
    def done(self) -> bool:
        return self.ended.done()

    def result(self) -> Result:
        return self.ended.result()

    async def settle(self, timeout: float | None) -> None:
        await asyncio.wait([self.ended], timeout=timeout)

    async def stop(self) -> Result:
        self.halt(None)
        return await self.wait()

    def news(self) -> "asyncio.Future[None]":
        if self.done:
            return self.released
        if self._news is None:
            self._news = self._loop.create_future()
        return self._news

    def halt(self, bell: Timer | None) -> None:
        """Stop the work, because a timer rang or, with no bell, because someone asked."""
        if not self.stopping and not self.done:
            self.stopping, self.bell = True, bell
            self.watch.close()
            self._interrupt()

    def finish(self, result: Result) -> None:
        if self.warnings:
            result = replace(result, warnings=self.warnings + result.warnings)
        self.watch.close()
        self._announce("ended", bell=result.bell, status=result.status)
        self.ended.set_result(result)
        self._release()
        self._wake_readers()

    def _bare_receipt(self) -> Result:
        bell = None if self.stopping else self.bell
        path, state = self._state_for_receipt()
        text = f"{notices.moved(self.what, bell, self.id)} {state}"
        return Result(
            "background",
            text,
            bell=bell.name if bell else None,
            path=path,
            task=self.task,
            elapsed_s=self._elapsed(),
            warnings=self.warnings,
        )

    @abstractmethod
    def _state_for_receipt(self) -> tuple[str | None, str]:
        """The file that output goes to, if there is one, and how the work stands."""

    @abstractmethod
    def _interrupt(self) -> None: ...

    def _drive(self, work: Coroutine[Any, Any, Result]) -> None:
        """Do the work in a task of the job's own, so that no caller's cancellation reaches it."""
        self._driver = self._loop.create_task(self._finish_with(work))

    async def _finish_with(self, work: Coroutine[Any, Any, Result]) -> None:
        try:
            self.finish(await work)
        except Exception as error:
            self.ended.set_exception(error)
        finally:
            self.ended.cancel()  # which does something only if the event loop is shutting down
            self.watch.close()
            self._release()
            self._wake_readers()

    def _sent(self) -> None:
        self.watch.note("sent")
        if self.plan.background:
            self.watch.note("moved")
            self._move(None)

    def _rang(self, bell: Timer) -> None:
        if bell.action == "stop":
            self.halt(bell)
        else:
            self._move(bell)

    def _move(self, bell: Timer | None) -> None:
        self.moved, self.is_task, self.bell = True, True, bell
        self._announce("moved", bell=bell.name if bell else None)
        self._release()

    def _announce(self, kind: Kind, **details: object) -> None:
        if self.observer:
            self.observer(kind, elapsed_s=self._elapsed(), **details)

    def _wake_readers(self) -> None:
        if self._news:
            self._news.set_result(None)
            self._news = None

    def _release(self) -> None:
        if not self.released.done():
            self.released.set_result(None)

    def _elapsed(self) -> float:
        return round(self.watch.elapsed, 3)
