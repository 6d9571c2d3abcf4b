"""Tells a session's `on_event` and the logger `firstbell` what its calls do."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable

from .._model.calls import Bash
from .._model.events import Event
from .._model.text import one_line
from .bugs import LOG
from .options import OnEvent

LAST_EVENTS_S = 1.0  # how long a session that closes waits for its callback
_RAISED = "on_event raised, and the call goes on"


class Announcer:
    def __init__(self, on_event: OnEvent | None) -> None:
        self._on_event = on_event
        self._pending: set[asyncio.Future[None]] = set()  # of a callback that is async

    @property
    def is_heard(self) -> bool:
        return self._on_event is not None or LOG.isEnabledFor(logging.INFO)

    def __call__(self, event: Event) -> None:
        level = logging.DEBUG if event.kind == "progress" else logging.INFO
        if LOG.isEnabledFor(level):
            LOG.log(level, "%s", _in_words(event), extra={"event": event})
        returned = self._on_event and tell(self._on_event, event)
        if inspect.isawaitable(returned):
            self._pending.add(task := asyncio.ensure_future(finish(returned)))
            task.add_done_callback(self._pending.discard)

    async def close(self) -> None:
        if self._pending:
            await asyncio.wait(self._pending, timeout=LAST_EVENTS_S)


def tell(on_event: OnEvent, event: Event) -> object:
    try:
        return on_event(event)
    except (Exception, SystemExit):
        LOG.exception(_RAISED)
        return None


async def finish(callback: Awaitable[object]) -> None:
    try:
        await callback
    except (Exception, SystemExit):
        LOG.exception(_RAISED)


def _in_words(event: Event) -> str:
    call = event.call
    what = call.command if isinstance(call, Bash) else f"{call.server}/{call.name}"
    details = [event.status, event.bell, event.message and one_line(event.message, 100)]
    said = "".join(f", {detail}" for detail in details if detail)
    return f"{event.id} {event.kind} at {event.elapsed_s:g}s{said}: {one_line(what, 100)}"
