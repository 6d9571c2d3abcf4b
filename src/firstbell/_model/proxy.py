"""How an nginx, alone or as an ingress, holds a response back and retries a request."""

import math
from typing import NamedTuple

from .path import Stream, Unknown
from .race import Event
from .timeline import Behaviour

IDEMPOTENT = Unknown("the request is a POST", "the request is a GET, PUT or DELETE")
HTTP2 = Unknown("the client speaks HTTP/1.1", "the client speaks HTTP/2")
PAGE, TLS_RECORD = 4096, 16384
# Typical sizes, to tell how long small events take to fill a buffer.
_PROGRESS_BYTES, _KEEPALIVE_BYTES = 120, 16


class Buffering(NamedTuple):
    on: bool
    holds: float = 0  # bytes gathered before any is sent; 0 passes each event at once
    obeys_header: bool = True
    passes_header: bool = False
    holds_headers: bool = True

    def relay(self, stream: Stream) -> Stream:
        call, unbuffered = stream
        passed = unbuffered and self.passes_header
        if not self.on or (unbuffered and self.obeys_header):
            return Stream(call, passed)
        if call.recorded:
            return Stream(self._replayed(call), passed)
        # Headers wait for the first bytes of the body that are let through.
        every = min(call.progress_every, call.keepalive_every)
        if self.holds:
            rate = _PROGRESS_BYTES / call.progress_every + _KEEPALIVE_BYTES / call.keepalive_every
            every = max(every, self.holds / rate if rate else math.inf)
        held = call._replace(
            first_byte=min(call.takes, max(call.first_byte, every if self.holds_headers else 0)),
            progress_every=max(call.progress_every, every),
            keepalive_every=max(call.keepalive_every, every),
        )
        return Stream(held, passed)

    def _replayed(self, call: Behaviour) -> Behaviour:
        """A real call's events, of which only those that fill the buffer get through."""
        passed: list[tuple[float, Event]] = []
        waiting: dict[Event, None] = {}
        filled = 0
        for at, event in call.recorded:
            if event != "headers":
                waiting[event] = None
                filled += _PROGRESS_BYTES if event == "progress" else _KEEPALIVE_BYTES
            if filled >= self.holds:
                passed += [(at, kind) for kind in waiting]
                waiting, filled = {}, 0
        if self.holds_headers:
            call = call._replace(first_byte=passed[0][0] if passed else call.takes)
        return call._replace(recorded=tuple(passed))


def attempts(servers: int, tries: int, budget: float, each: float) -> int:
    """How many attempts time out in turn. The budget only gates the start of another."""
    most = min(servers, tries or servers)
    return max(1, min(most, math.ceil(budget / each)) if budget and each else most)
