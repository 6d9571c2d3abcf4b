"""How long a cut call needed, and the changes that would have let it finish.

The user may say how long, or the records may show it: the call finished in the background, or the
same call ran to its end another time. Only otherwise is it guessed, as twice what the call got.
"""

from typing import NamedTuple

from ..._config import Config
from ..._model.symptoms import Size
from ..._model.timeline import Behaviour
from .. import advice, described
from ..advice import Step
from ..described import Ending
from ..subject import Subject

_LONGEST_S = 10**6
_BYTES_IN = {"characters": 1, "tokens": 4, "KB": 1024}


class Need(NamedTuple):
    role: str  # of the timer that rang
    got: float  # the seconds that the call was given
    takes: float | None = None

    @property
    def seconds(self) -> float:
        return min(self.takes or 2 * self.got, _LONGEST_S)


def steps_for(config: Config, subject: Subject, need: Need) -> tuple[Step, ...]:
    steps = advice.to_finish(config, subject, _cut_by(need.role, need.seconds))
    return tuple(step._replace(is_guess=not need.takes) for step in steps)


def is_met(subject: Subject, need: Need) -> bool:
    """Of a call of unknown length, all that can be asked is whether it would now get longer."""
    seconds = need.takes or need.got + max(0.5, need.got * 0.05)
    return not advice.is_cut(subject, _cut_by(need.role, min(seconds, _LONGEST_S)))


def steps_for_size(config: Config, subject: Subject, size: Size) -> tuple[Step, ...]:
    """Only changes that let all of such an output arrive."""
    steps = advice.to_finish(config, subject, Behaviour(), of_size(size))
    return steps if all(step.lever for step in steps) else ()


def fits_now(subject: Subject, size: Size) -> bool:
    shown = described.shown(subject, of_size(size))
    return shown is not None and shown.form == "inline"


def of_size(size: Size) -> Ending:
    length = (size.was or 0) * _BYTES_IN.get(size.unit, 1)
    return Ending(content=b"x" * int(min(length, advice.MOST_OUTPUT_BYTES + 1)))


def _cut_by(role: str, seconds: float) -> Behaviour:
    """A call of that length, of the kind that such a timer stops."""
    if role.endswith("connect"):
        return Behaviour(takes=0, connect_takes=seconds)
    return Behaviour(takes=seconds, first_byte=seconds if role.endswith("first_byte") else 0)
