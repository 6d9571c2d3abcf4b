"""What is predicted for one call, as facts."""

from typing import Literal, NamedTuple

from ..._config import Config
from ..._model.output import Shown
from ..._model.path import Hop, Risk, Unknown
from ..._model.timeline import Behaviour, Bell
from ..advice import Step
from ..subject import Subject


class Variation(NamedTuple):
    """What rings if something is otherwise. `kind` says what."""

    bells: list[Bell]
    kind: Literal[
        "progress", "keep-alives", "no headers", "odd command", "slow to read", "assumptions"
    ]
    every: float = 0  # seconds between reports of progress, or that a start then has
    command_does: str = ""
    unknowns: tuple[Unknown, ...] = ()  # that are taken to be wrong


class Prediction(NamedTuple):
    """Of a call that cannot be made, only the first three are given."""

    config: Config
    subject: Subject
    call: Behaviour
    hops: tuple[Hop, ...] = ()
    bells: tuple[Bell, ...] = ()
    shown: Shown | None = None
    steps: tuple[Step, ...] = ()
    variations: tuple[Variation, ...] = ()
    risks: tuple[Risk, ...] = ()
    unknowns: tuple[Unknown, ...] = ()
    hangs_until: Bell | None = None  # the bell that ends the wait, after an answer is lost
    is_start_assumed: bool = False  # no time to connect was given, and the limit is very short
    misses_first_turn: bool = False

    @property
    def is_stopped(self) -> bool:
        return bool(self.bells) and self.bells[-1].timer.action == "stop"
