"""Drive the race with a described call in place of a clock.

The call's events are fed to the race in order, and between two events any bell that is due rings.
A heartbeat that comes more often than an idle timer's limit keeps it quiet for good, so that timer
is dropped, and a call of 28 hours takes a few steps.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from .race import Event, Race
from .timers import Binding, Timer

# A polled idle timer and a steady beat can miss each other for ever.
_MOST_BEATS = 50_000


class Behaviour(NamedTuple):
    """What a call does. All times but `connect_takes` count from the request."""

    takes: float = math.inf
    connect_takes: float = 0
    first_byte: float = 0
    progress_every: float = math.inf
    keepalive_every: float = math.inf
    recorded: tuple[tuple[float, Event], ...] = ()  # a real call's events, in place of the beats
    unbuffered: bool = False  # it is known to send `X-Accel-Buffering: no`


class Bell(NamedTuple):
    at: float  # from the start of the call, connecting included
    timer: Timer


def play(timers: Iterable[Timer], call: Behaviour, *, background: bool = False) -> list[Bell]:
    """The bells that ring, in order. The last is a stop unless the call completes."""
    race = Race(timers)
    bells: list[Bell] = []
    sent = call.connect_takes
    end = round(sent + call.takes, 6)

    def stopped_by(now: float) -> bool:
        # A heartbeat due at the very deadline is late in practice, so only completion wins a tie.
        while (due := race.next()) and round(due[0], 6) <= round(now, 6) and round(due[0], 6) < end:
            bells.append(Bell(round(due[0], 6), due[1]))
            if due[1].action == "stop":
                return True
            race.note("moved", due[0])
        return False

    race.note("connecting", 0)
    if sent and stopped_by(sent - 1e-6):
        return bells
    race.note("sent", sent)
    if background:
        race.note("moved", sent)
    if stopped_by(sent + call.first_byte) or call.first_byte >= call.takes:
        return bells
    race.note("headers", sent + call.first_byte)

    for at, event in call.recorded:
        if stopped_by(sent + at):
            return bells
        race.note(event, sent + at)
    periods: dict[Event, float] = {"progress": call.progress_every, "byte": call.keepalive_every}
    beats = {event: max(every, call.first_byte) for event, every in periods.items()}
    for _ in range(_MOST_BEATS):
        idle = [timer for timer in race.timers if timer.binding is Binding.IDLE]
        heard = [event for event in beats if any(_resets(event, timer) for timer in idle)]
        if not heard:
            break
        event = min(heard, key=beats.__getitem__)
        if (at := beats[event]) >= call.takes:
            break
        if stopped_by(sent + at):
            return bells
        race.note(event, sent + at)
        every = periods[event]
        beats[event] = (math.floor(at / every + 1e-6) + 1) * every
        for timer in idle:
            if _resets(event, timer) and every < timer.seconds:
                race.timers.remove(timer)  # this beat keeps it quiet for good
    else:
        race.timers = [timer for timer in race.timers if timer.binding is not Binding.IDLE]
    stopped_by(math.inf)
    return bells


def _resets(event: Event, timer: Timer) -> bool:
    return event == "progress" or timer.activity == "byte"
