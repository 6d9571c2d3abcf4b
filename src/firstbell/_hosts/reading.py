"""A setting as a host has read it, and the remedies that are the same on every host."""

import json
from typing import NamedTuple

from .._model.findings import Change
from .._model.output import Cut, Limit
from .._model.timers import Origin, default


class Reading(NamedTuple):
    """A setting's number, or None if no layer gives a usable one."""

    number: float | None
    origins: tuple[Origin, ...] = ()

    def otherwise(self, setting: str, number: float) -> tuple[float, tuple[Origin, ...]]:
        if self.number is None:
            return number, (default(setting, number), *self.origins)
        return self.number, self.origins


def raise_idle(timer: str, seconds: int) -> Change:
    return Change(timer, None, "Raise the call's idle limit", f"--idle {seconds}s")


def ask_for_longer(timer: str, argument: str, seconds: int) -> Change:
    advice = "Have the model ask for longer in the call: its own value replaces the default"
    return Change(timer, None, advice, json.dumps({argument: seconds * 1000}))


def no_setting(timer: str, instead: str = "") -> Change:
    """`instead` is what the server could do."""
    either = f"Have the server {instead}, or put it" if instead else "Put the server"
    return Change(timer, None, f"No setting lifts {timer}. {either} behind `firstbell wrap`")


def message_limit(size: int) -> Cut:
    effect = "The host drops the connection, and the model gets none of it."
    return Cut(Limit("mcp.message", size, "bytes"), "cut", effect=effect)
