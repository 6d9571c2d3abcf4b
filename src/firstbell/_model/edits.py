"""What can be changed to lift a limit, and a change as data.

The owner of a timer or output limit gives a `Remedy`: facts on which settings move it, and where
they go. It chooses no value. The diagnoses do that, make an `Edit` of it, and try the edit.
"""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self

from .settings import Setting
from .timers import Scalar

Keys = tuple[str | int, ...]  # from the top of a file; a number is a place in a list
Syntax = Literal["json", "toml", "yaml"]


class Edit(NamedTuple):
    """Give `key` this value in the file at `path`. A value of None removes the key."""

    path: str
    key: Keys
    value: Any


class Lever(NamedTuple):
    """A setting that moves a limit: at `key` in a file, or else `by_hand`.

    `most`, `least`, `gives` and `extra` count as the limit does, so for a timer they are seconds.
    """

    setting: Setting
    path: str | None = None
    line: int | None = None
    key: Keys = ()
    syntax: Syntax = "json"
    written: Scalar = None  # what stands there now
    is_managed: bool = False
    is_example: bool = False  # no file has the server, so the key only shows the form
    by_hand: str = ""  # what to do, and `form` what to write there, with {value}
    form: str = ""
    most: float = math.inf  # that it can give
    least: float = 0  # less would lower something else
    gives: float = 0  # it is left alone if that is enough
    extra: float = 0  # of its value, the part that the limit does not get
    per_unit: float | None = None  # what one of its units gives, if not the setting's own scale
    is_floor: bool = False  # it can raise this limit, and never lowers it
    fixed: int | None = None  # the one value that helps
    limit: str = ""  # the name to give, if not that of the limit that it lifts

    @property
    def identity(self) -> tuple[str | None, Keys, str, str]:
        """Equal for two levers that are one setting, which can then have only one value."""
        return self.path, self.key, self.by_hand, self.form

    def value_for(self, amount: float) -> int:
        if self.fixed is not None:
            return self.fixed
        return math.ceil(round((amount + self.extra) / (self.per_unit or self.setting.scale), 6))


class Remedy(NamedTuple):
    """All the `levers` must allow a call. The rest is for when none is long enough."""

    levers: tuple[Lever, ...] = ()
    instead: str = ""  # what the server could do, to follow "Have the server"
    reason: str = ""  # why no setting helps here
    otherwise: str = ""  # or all that there is to say
    is_paged: bool = False  # it is wrap that shortens the result, and the model can read the rest
    wrap_within: int | None = None  # the tokens past which wrap would have to save it


Remedies = Callable[[str], Remedy]  # by the name of a timer or output limit


def by_hand(instruction: str, form: str, unit: str = "s", **facts: Any) -> Lever:
    """A lever that is in no file of a host's."""
    return Lever(Setting("", unit), by_hand=instruction, form=form, **facts)


CALLS_IDLE = by_hand("Raise the call's idle limit", "--idle {value}s")
CALLS_TIMEOUT = by_hand("Raise the call's timeout", "--timeout {value}s")


def models_argument(name: str, most: float = math.inf, unit: str = "ms") -> Lever:
    instruction = "Have the model ask for longer in the call: its own value replaces the default"
    return by_hand(instruction, f'{{"{name}": {{value}}}}', unit, most=most)


class _ChangeFields(NamedTuple):
    timer: str
    path: str | None
    advice: str
    snippet: str = ""


class Change(_ChangeFields):
    """What gets a call past a timer or output limit. `snippet` is empty when no setting does.

    `edits` is empty where no file that firstbell may write holds the remedy. `verified` says that
    the call was predicted again with all the advised edits made, and survived. Programs unpack a
    change into its four fields, so those two stand beside the tuple.
    """

    edits: tuple[Edit, ...] = ()
    verified: bool = False

    def _with_edits(self, edits: tuple[Edit, ...], *, verified: bool) -> Self:
        change = type(self)(*self)
        vars(change).update(edits=edits, verified=verified)
        return change

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Change is frozen")

    def __str__(self) -> str:
        return f"{self.advice}: {self.snippet}" if self.snippet else f"{self.advice}."


class Fix(NamedTuple):
    """An edit that `--fix` has made."""

    path: str
    line: int | None
    message: str
