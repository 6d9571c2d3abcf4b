"""Calls a `SyncSession`'s `on_event` in a thread of its own, where it can hold up no timer."""

import asyncio
import contextvars
import inspect
import threading
import time
from collections import deque

from .._model.events import Event
from . import announce
from .options import OnEvent

_PATIENCE = 0.25  # with one call of the function


class Courier:
    """Events arrive in their order."""

    def __init__(self, on_event: OnEvent) -> None:
        self.thread: threading.Thread | None = None  # there is one only while events wait
        self._on_event = on_event
        self._waiting: deque[tuple[Event, contextvars.Context]] = deque()
        self._changed = threading.Condition()
        self._busy_since = 0.0

    def __call__(self, event: Event) -> None:
        with self._changed:
            self._waiting.append((event, contextvars.copy_context()))
            if self.thread is None:
                self._busy_since = time.monotonic()
                loop = asyncio.get_running_loop()
                self.thread = threading.Thread(target=self._deliver, args=[loop], daemon=True)
                self.thread.start()

    def catch_up(self) -> None:
        """So that a call's events are heard before its result, unless the function is slow."""
        with self._changed:
            left = self._busy_since + _PATIENCE - time.monotonic()
            self._changed.wait_for(lambda: self.thread is None, left)

    def close(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.thread is None, announce.LAST_EVENTS_S)

    def _deliver(self, loop: asyncio.AbstractEventLoop) -> None:
        while True:
            with self._changed:
                if not self._waiting:
                    self.thread = None
                    self._changed.notify_all()
                    return
                event, context = self._waiting.popleft()
                self._busy_since = time.monotonic()
            returned = context.run(announce.tell, self._on_event, event)
            if inspect.isawaitable(returned) and not loop.is_closed():
                asyncio.run_coroutine_threadsafe(announce.finish(returned), loop)
