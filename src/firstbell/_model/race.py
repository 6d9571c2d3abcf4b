"""The race between a call's timers: events and their times go in, the next deadline comes out.

It has no clock of its own. The runtime feeds it real events, and `explain` feeds it those of a
described call, so both get the same bells. A timer's binding says which event starts its count
and which ends it; everything else is one calculation, `Race.deadline`.
"""

import math
from collections.abc import Iterable
from enum import IntEnum
from typing import Literal, NamedTuple

from .timers import Binding, Timer

Event = Literal["connecting", "sent", "headers", "byte", "progress", "moved", "asked", "answered"]


class Tie(IntEnum):
    """Of bells that are due at the same moment, the lowest rings first."""

    CONNECT = 0
    WALL = 1
    IDLE = 2
    FIRST_BYTE = 3
    SOCKET = 4
    BACKGROUND = 5


class Count(NamedTuple):
    starts: Event
    ends: Event | None
    tie: Tie


BINDINGS = {
    Binding.CONNECT: Count(starts="connecting", ends="sent", tie=Tie.CONNECT),
    Binding.WALL: Count(starts="sent", ends=None, tie=Tie.WALL),
    Binding.IDLE: Count(starts="sent", ends=None, tie=Tie.IDLE),
    Binding.FIRST_BYTE: Count(starts="sent", ends="headers", tie=Tie.FIRST_BYTE),
}
# The events that start an idle timer's count again, by what it takes for activity.
RESETS: dict[str, tuple[Event, ...]] = {
    "progress": ("progress", "answered"),
    "byte": ("progress", "answered", "headers", "byte"),
}
# A call that is overdue only because it waited for its user gets this long to use the answer.
_TO_USE_AN_ANSWER = 2.0


def precedence(at: float, timer: Timer) -> tuple[float, Tie]:
    """The order in which bells ring. Rounding makes sums of floats tie as they should."""
    if timer.action == "background":
        tie = Tie.BACKGROUND
    elif timer._quirks.socket:
        tie = Tie.SOCKET
    else:
        tie = BINDINGS[timer.binding].tie
    return round(at, 6), tie


class Race:
    def __init__(self, timers: Iterable[Timer]) -> None:
        self.timers = list(timers)
        self._latest: dict[Event, float] = {}
        self._open_questions = 0

    def note(self, event: Event, now: float) -> None:
        """`asked` and `answered` bracket a wait for a person, which is neither idle nor moved."""
        self._latest[event] = now
        if event == "asked":
            self._open_questions += 1
        elif event == "answered" and self._open_questions:
            self._open_questions -= 1

    def deadline(self, timer: Timer) -> float | None:
        """When the timer rings if nothing more happens; None while it is not counting."""
        count, quirks, latest = BINDINGS[timer.binding], timer._quirks, self._latest
        start = latest.get("moved" if quirks.from_move else count.starts)
        if quirks.from_headers:
            start = latest.get("headers")
        if start is None and quirks.covers_connect:
            start = latest.get("connecting")
        moves, idle = timer.action == "background", timer.binding is Binding.IDLE
        if start is None or count.ends in latest or (moves and "moved" in latest):
            return None
        if self._open_questions and (moves or idle):
            return None

        counts_from = start
        if idle:
            counts_from = max(start, *(latest.get(each, start) for each in RESETS[timer.activity]))
        due = max(counts_from + timer.seconds, start + quirks.earliest)
        if moves and "answered" in latest:
            due = max(due, latest["answered"] + min(timer.seconds, _TO_USE_AN_ANSWER))
        if quirks.poll:
            return start + quirks.poll * math.ceil(round((due - start) / quirks.poll, 6))
        return due

    def next(self) -> tuple[float, Timer] | None:
        due = [(at, timer) for timer in self.timers if (at := self.deadline(timer)) is not None]
        return min(due, key=lambda bell: precedence(*bell), default=None)
