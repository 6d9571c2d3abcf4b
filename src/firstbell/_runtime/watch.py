"""The one supervising loop: drives a race with the event loop's clock.

There is one alarm a call. Activity only ever puts a deadline off, so it does not move the alarm:
when that rings, the race is asked again, and a chatty command costs no rescheduling.
"""

import asyncio
from collections.abc import Callable, Iterable

from .._model.race import Event, Race
from .._model.timers import Timer


class Watch:
    """Calls `ring` with each bell. A stop is the last."""

    def __init__(self, timers: Iterable[Timer], ring: Callable[[Timer], None]) -> None:
        self._race = Race(timers)
        self._ring = ring
        self._loop = asyncio.get_running_loop()
        self._alarm: asyncio.TimerHandle | None = None
        self._closed = False
        self.listener: Callable[[Event, float], None] | None = None  # hears each event and its time
        # No bell rings sooner, so a call that ends before then never has its race worked out.
        self._soonest = min((timer.seconds for timer in self._race.timers), default=0)
        self.started = self._loop.time()

    @property
    def elapsed(self) -> float:
        return self._loop.time() - self.started

    def note(self, event: Event) -> None:
        self._race.note(event, now := self.elapsed)
        if self.listener:
            self.listener(event, now)
        # Activity only puts a deadline off, so the alarm can stay and look again when it rings.
        stays = now < self._soonest or event in ("headers", "byte", "progress")
        if not (self._alarm and stays):
            self._arm()

    def upcoming(self) -> tuple[float, Timer] | None:
        """Seconds to the next bell, and its timer."""
        due = self._race.next()
        return due and (due[0] - self.elapsed, due[1])

    def close(self) -> None:
        self._closed = True
        self._arm()

    def _arm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
            self._alarm = None
        if self._closed:
            return
        if (left := self._soonest - self.elapsed) <= 0:
            if not (due := self.upcoming()):
                return
            left = due[0]
        # A kernel may wake a long sleep 0.1% late, so the last stretch is a sleep of its own.
        self._alarm = self._loop.call_later(left * 0.99 if left > 0.5 else left, self._look)

    def _look(self) -> None:
        due = self._race.next()
        if not due or due[0] > self.elapsed:
            self._arm()
            return
        if due[1].action == "stop":
            self.close()
        else:
            self.note("moved")
        self._ring(due[1])
