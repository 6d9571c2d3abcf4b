"""A path that is measured from outside: the calls that are made, what each met, and the result."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

FORMAT = 1
PROBE_NAME = "firstbell-probe"
TOKEN_VARIABLE = "FIRSTBELL_PROBE_TOKEN"
SHORTEST_WINDOW, LONGEST_WINDOW = 2, 3600
_PAD = 48_000  # random bytes, so that neither a buffer nor gzip holds them back


class Shape(NamedTuple):
    """What the probe is asked to do. These are arguments of its tool."""

    takes: float
    first_byte: float = 0
    keepalive_every: float = 0
    hello: bool = False
    pad: int = 0
    unbuffered: bool = False


def beat_of(window: float) -> float:
    """No idle limit worth finding is under a second, and a keep-alive costs next to nothing."""
    return min(1.0, window / 48)


def shapes(window: float) -> dict[str, Shape]:
    """In the order of sending.

    The lively calls go first, so a wall that is looked at only now and then cuts them no later than
    the silent ones. The short ones go last, so a queue on the path shows in them.
    """
    beat, short = beat_of(window), min(window / 8, 6.0)
    quiet = Shape(window, hello=True, pad=_PAD)
    return {
        "busy": Shape(window, keepalive_every=beat),
        "flood": Shape(window, keepalive_every=beat, hello=True, pad=_PAD),
        "held": Shape(window, first_byte=window),
        "quiet": quiet,
        "quiet again": quiet,  # a cut stream bears no mark, so one alone could be chance
        "bare": Shape(short),
        "hinted": Shape(short, keepalive_every=beat, unbuffered=True),
    }


class Page(NamedTuple):
    """An error status, with what came with it."""

    status: int
    headers: Mapping[str, str]
    body: str


class Arrival(NamedTuple):
    """A call as the probe saw it. `cut_s` counts from `at_s`, which is on the probe's clock."""

    at_s: float
    cut_s: float | None


class Trace(NamedTuple):
    """One call as its sender saw it. Times count from its request."""

    shape: Shape
    ending: Literal["answered", "cut", "lost"]  # a lost one is told nothing
    ended_s: float
    headers_s: float | None = None
    bytes_s: tuple[float, ...] = ()
    page: Page | None = None
    arrivals: tuple[Arrival, ...] = ()


class Seen(NamedTuple):
    window_s: float
    calls: Mapping[str, Trace]
    has_report: bool = True  # the probe's own
    # For a silent call whose end the probe never heard of: shorter ones of the same shape.
    ladders: Mapping[str, tuple[Trace, ...]] = {}


class Limit(NamedTuple):
    """Where nobody is told of a cut, it is only known to lie between two times."""

    seconds: float
    between: tuple[float, float] | None = None


Doubt = Literal["no report", "queued", "short call cut", "chance", "wall or starved"]


class Measurement(NamedTuple):
    """With a `doubt`, no timer is known."""

    window_s: float
    doubt: Doubt | None = None
    doubt_s: float = 0  # when the call that it is about ended
    first_byte: Limit | None = None
    idle: Limit | None = None
    wall_s: float | None = None
    buffers: bool | None = None
    attempts: int = 1
    holds_headers: bool = False  # until the body's first byte
    header_unbuffers: bool = False  # X-Accel-Buffering: no
    starved_s: float | None = None  # when a call was cut whose keep-alives stayed in a buffer
    has_size_limit: bool = False
    inner_s: float | None = None  # when a timer further in ended the probe's side of a cut call
    page: Page | None = None  # that ended the call with no headers
