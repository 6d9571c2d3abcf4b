"""A timer, and the settings that bore on it.

Settings are not timers: one setting can feed several, and another may only clamp. So a timer keeps
every origin that bore on it, with what became of each. That answers the user's real question: did
I change the one that rings first?
"""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import StrEnum
from typing import Literal, NamedTuple

from . import durations
from .errors import FirstbellError, place

Action = Literal["stop", "background"]
Effect = Literal["applied", "adjusted", "ignored", "shadowed", "default"]
Scalar = str | int | float | bool | None
THE_CALL = "the call"


class Binding(StrEnum):
    """When a timer starts counting."""

    WALL = "wall"
    CONNECT = "connect"
    FIRST_BYTE = "first_byte"
    IDLE = "idle"


@dataclass(frozen=True)
class Origin:
    """One setting that bore on a timer or limit, and what became of it."""

    setting: str
    value: Scalar
    path: str | None
    line: int | None
    effect: Effect
    note: str = ""


class Quirks(NamedTuple):
    """Ways in which a host's timer departs from its binding."""

    poll: float = 0  # looked at only this often
    earliest: float = 0  # it never rings sooner than this
    from_move: bool = False  # it counts from the move to the background
    from_headers: bool = False  # it counts from the response's headers
    covers_connect: bool = False  # it also counts while the handshake waits for its headers
    socket: bool = False  # it is the transport's, so any timer of the call wins a tie with it
    unnoticed: bool = False  # once headers have arrived, its bell loses the answer in silence
    if_slow_to_read: float = 0  # a server that is slow before its first read has this long
    owner: str = ""  # the program that keeps it, if that stands between the host and the server


# Timers are named by role on every host.
MEANINGS = {
    "bash.timeout": "the limit on a command's time",
    "bash.idle": "the limit on time without output",
    "bash.background_limit": "the limit on time in the background",
    "mcp.connect": "the limit on the server's start",
    "mcp.first_byte": "the wait for HTTP headers",
    "mcp.socket": "the limit on time without a byte",
    "mcp.idle": "the limit on time without progress",
    "mcp.wall": "the limit on the whole call",
    "mcp.background": "the wait before a call is moved",
}
BINDING_OF_ROLE = dict.fromkeys(MEANINGS, Binding.WALL) | {
    "bash.idle": Binding.IDLE,
    "mcp.connect": Binding.CONNECT,
    "mcp.first_byte": Binding.FIRST_BYTE,
    "mcp.socket": Binding.IDLE,
    "mcp.idle": Binding.IDLE,
}
# What a timer's role implies, unless its host says more.
_QUIRKS_OF_ROLE = {
    "bash.background_limit": Quirks(from_move=True),
    "mcp.socket": Quirks(socket=True),
}


@dataclass(frozen=True)
class Timer:
    """A limit in seconds. `activity` says what resets an idle timer: progress, or any byte."""

    name: str
    binding: Binding
    seconds: float
    action: Action = "stop"
    origins: tuple[Origin, ...] = ()
    _: KW_ONLY
    activity: Literal["progress", "byte"] = "progress"
    _quirks: Quirks = field(default=Quirks(), repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise FirstbellError("a timer's name is a string")
        durations.require(
            f"the timer {self.name}", "None" if self.seconds is None else self.seconds
        )
        if self.binding not in tuple(Binding):
            raise FirstbellError(f"a timer's binding is one of {', '.join(Binding)}")
        if self.action not in ("stop", "background"):
            raise FirstbellError("a timer's action is stop or background")
        if self.activity not in ("progress", "byte"):
            raise FirstbellError("a timer's activity is progress or byte")
        object.__setattr__(self, "binding", Binding(self.binding))
        if self._quirks == Quirks() and self.name in _QUIRKS_OF_ROLE:
            object.__setattr__(self, "_quirks", _QUIRKS_OF_ROLE[self.name])


def default(setting: str, value: Scalar) -> Origin:
    return Origin(setting, value, None, None, "default")


def asked_for(setting: str, seconds: float, effect: Effect = "applied", note: str = "") -> Origin:
    """An argument of the call itself."""
    return Origin(setting, durations.show(seconds), THE_CALL, None, effect, note)


def recast(origins: Iterable[Origin], effect: Effect, note: str) -> tuple[Origin, ...]:
    """The same origins once a later rule has overridden the one in force."""
    return tuple(
        replace(origin, effect=effect, note=note)
        if origin.effect in ("applied", "adjusted")
        else origin
        for origin in origins
        if origin.effect != "default"
    )


def set_by_user(origins: tuple[Origin, ...]) -> Origin | None:
    """The user's setting that decided the value, if one did."""
    return next((o for o in origins if o.effect in ("applied", "adjusted")), None)


def in_force(origins: tuple[Origin, ...]) -> Origin | None:
    """The origin that decided the value: a user's setting if one did, else the default."""
    return set_by_user(origins) or next((o for o in origins if o.effect == "default"), None)


def cite(origin: Origin) -> str:
    """`SETTING=value in file:line`."""
    if origin.effect == "default":
        return f"the default, which {origin.setting} changes" if origin.setting else "the default"
    written = f"{origin.setting}={origin.value}"
    if origin.path == THE_CALL:
        return f"the call's {written}"
    if origin.path is None and not origin.setting.isupper():  # no variable, so it came from code
        return f"the Config's {written}"
    return f"{written} in {place(origin.path, origin.line)}"


def describe(timer: Timer) -> str:
    """`bash.timeout (120s; the default, which BASH_DEFAULT_TIMEOUT_MS changes)`."""
    deciding = [o for o in timer.origins if o.effect in ("applied", "adjusted", "default")]
    source = "; ".join(cite(o) + (f", {o.note}" if o.note else "") for o in deciding)
    return f"{timer.name} ({durations.show(timer.seconds)}{'; ' if source else ''}{source})"
