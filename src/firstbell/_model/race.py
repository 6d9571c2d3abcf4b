"""The race between a call's timers: events and their times go in, the next deadline comes out."""

import math
from collections.abc import Iterable
from typing import Literal

from .timers import Binding, Timer

Event = Literal["connecting", "sent", "headers", "byte", "progress", "moved", "asked", "answered"]

# For each binding: the event that starts the count, the one that ends it, and its place in a tie.
BINDINGS: dict[Binding, tuple[Event, Event | None, int]] = {
    Binding.CONNECT: ("connecting", "sent", 0),
    Binding.WALL: ("sent", None, 1),
    Binding.IDLE: ("sent", None, 2),
    Binding.FIRST_BYTE: ("sent", "headers", 3),
}
_TO_USE_AN_ANSWER = 2.0  # before a call that is overdue only for its user's sake is moved
_RESETS: dict[str, tuple[Event, ...]] = {
    "progress": ("progress", "answered"),
    "byte": ("progress", "answered", "headers", "byte"),
}


def precedence(at: float, timer: Timer) -> tuple[float, int]:
    """The order in which bells ring. Rounding makes sums of floats tie as they should."""
    if timer.action == "background":
        return round(at, 6), 5
    return round(at, 6), 4 if timer.name == "mcp.socket" else BINDINGS[timer.binding][2]


class Race:
    def __init__(self, timers: Iterable[Timer]) -> None:
        self.timers = list(timers)
        self._at: dict[Event, float] = {}
        self._questions = 0

    def note(self, event: Event, now: float) -> None:
        """`asked` and `answered` bracket a wait for a person, which is neither idle nor moved."""
        self._at[event] = now
        if event in ("asked", "answered"):
            self._questions = max(0, self._questions + (1 if event == "asked" else -1))

    def deadline(self, timer: Timer) -> float | None:
        """When the timer rings if nothing more happens; None while it is not counting."""
        starts, ends, _ = BINDINGS[timer.binding]
        poll, earliest, from_move = timer._quirks
        start = self._at.get("moved" if from_move else starts)
        if start is None or ends in self._at:
            return None
        if timer.action == "background" and ("moved" in self._at or self._questions):
            return None
        last = start
        if timer.binding is Binding.IDLE:
            if self._questions:
                return None
            last = max(start, *(self._at.get(event, start) for event in _RESETS[timer.activity]))
        due = max(last + timer.seconds, start + earliest)
        if timer.action == "background" and "answered" in self._at:
            due = max(due, self._at["answered"] + min(timer.seconds, _TO_USE_AN_ANSWER))
        return start + poll * math.ceil(round((due - start) / poll, 6)) if poll else due

    def next(self) -> tuple[float, Timer] | None:
        due = [(at, timer) for timer in self.timers if (at := self.deadline(timer)) is not None]
        return min(due, key=lambda bell: precedence(*bell), default=None)
