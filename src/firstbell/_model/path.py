"""The layers between an agent and its server, and one timeline for all of them.

The shortest timer does not always win: a proxy that buffers changes what those outside it see, and
retries multiply a wait. So each hop races against the call as that hop sees it, from the server
outwards, and the first stop on any hop ends them all.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from .edits import Lever, Remedies, Remedy
from .errors import FirstbellError
from .findings import Finding
from .race import precedence
from .timeline import Behaviour, Bell, play
from .timers import Binding, Timer

if TYPE_CHECKING:
    from urllib.parse import SplitResult


class Unknown(NamedTuple):
    """Something that no file says. The answer assumes one way, and also gives the other."""

    assumed: str
    otherwise: str


Flipped = frozenset[Unknown]  # the assumptions that are taken to be wrong
AS_ASSUMED: Flipped = frozenset()

UNBUFFERED = Unknown(
    "the server sends no X-Accel-Buffering header",
    "the server sends X-Accel-Buffering: no, as the MCP Python SDK does",
)


class Stream(NamedTuple):
    """A response as one side of a hop sees it."""

    behaviour: Behaviour
    unbuffered: bool = False  # it carries `X-Accel-Buffering: no`


class Risk(NamedTuple):
    """A bell beside the race: it rings only under a condition, somewhere in a range."""

    timer: str
    when: str
    earliest: float
    latest: float
    from_earlier: bool = False  # its clock started before the call, so it can cut a short one too


class Hop(NamedTuple):
    """One layer's part in one call."""

    timers: tuple[Timer, ...] = ()
    remedies: Remedies | None = None
    defaults: Mapping[str, float] = {}
    attempts: Mapping[str, int] = {}  # how often a timer can run out before headers arrive
    relay: Callable[[Stream], Stream] | None = None
    unbuffer: Lever | None = None  # what makes `relay` pass everything at once
    unknowns: tuple[Unknown, ...] = ()
    risks: tuple[Risk, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    unmodelled: tuple[str, ...] = ()  # why timers may be missing, so that no end is certain
    known_for: float = math.inf  # of a longer call, `beyond` is one more such reason
    beyond: str = ""
    next_url: str | None = None
    database: bool = False  # the server's heartbeats do not pass through it
    dormant: frozenset[str] = frozenset()  # timers that the described call cannot reach

    def remedy(self, timer: Timer) -> Remedy:
        """A timer that was made in code has no origin, and no setting that its hop knows."""
        return self.remedies(timer.name) if self.remedies and timer.origins else Remedy()


Route = Callable[[Flipped], list[Hop]]


class LayerFile(NamedTuple):
    """What `--via` named: a file, stdin, or a URL as the option's own text."""

    path: str
    data: bytes
    in_folder: bool = False


class Layer(Protocol):
    files: list[str]
    findings: list[Finding]
    rejected: Finding | None  # why the program would not start with this configuration

    def route(self, url: str | None, flipped: Flipped) -> list[Hop]:
        """The hops that a request meets. `url` is None for a server on stdio."""

    def survey(self) -> list[tuple[str, Route]]:
        """Every route through this layer, with a title, for when no call is named."""


def split_url(url: str) -> "SplitResult":
    from urllib.parse import urlsplit  # which only a layer needs, and is slow to import

    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise FirstbellError("the call's URL has an invalid host or port") from None
    return parts


def is_secure(url: "SplitResult") -> bool:
    return url.scheme in ("https", "wss")


def through(layers: Sequence[Layer], url: str | None) -> Route:
    def route(flipped: Flipped) -> list[Hop]:
        hops: list[Hop] = []
        for layer in layers:
            onward = next((hop.next_url for hop in reversed(hops) if hop.next_url), url)
            hops += layer.route(onward, flipped)
        return hops

    return route


def race(
    hops: Sequence[Hop], call: Behaviour, flipped: Flipped, *, background: bool = False
) -> list[Bell]:
    """Each hop races against the call as it sees it. The first stop on any hop ends them all."""
    stream = Stream(call, call.unbuffered or UNBUFFERED in flipped)
    bells: list[Bell] = []
    for hop in reversed(hops):
        seen = stream.behaviour
        if hop.database and len(hops) > 1:
            seen = Behaviour(call.takes, call.connect_takes, first_byte=call.takes)
        live = [timer for timer in hop.timers if timer.name not in hop.dormant]
        for at, timer in play(live, seen, background=background):
            retried = timer.binding is Binding.CONNECT or at <= seen.connect_takes + seen.first_byte
            again = hop.attempts.get(timer.name, 1) - 1 if retried else 0
            bells.append(Bell(round(at + again * timer.seconds, 6), timer))
            if again:  # those outside hear nothing until the last attempt has failed
                stream = Stream(seen._replace(takes=math.inf, first_byte=math.inf))
        stream = hop.relay(stream) if hop.relay else stream
    bells.sort(key=lambda bell: precedence(*bell))
    stops = [index for index, bell in enumerate(bells) if bell.timer.action == "stop"]
    return bells[: stops[0] + 1] if stops else bells
