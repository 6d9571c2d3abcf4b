"""One real call, as it was recorded: when each thing arrived, and what the result was."""

from itertools import pairwise
from typing import Any, Literal, NamedTuple

from .measured import Page
from .race import Event

ANY_BYTE: tuple[Event, ...] = ("headers", "byte", "progress")
_TOGETHER_S = 0.1  # what arrives closer than this was sent as one


class Loss(NamedTuple):
    """Why a call that was sent has no answer."""

    kind: Literal["status", "closed", "given up", "other"]
    said: str  # to follow "The server"
    page: Page | None = None


class Observed(NamedTuple):
    """All times but `connect_s` count from the request."""

    transport: str
    connect_s: float
    first_byte_s: float
    takes_s: float
    events: tuple[tuple[float, Event], ...]  # bytes and progress, in order
    progress: int
    texts: tuple[str, ...]
    structured: str  # as JSON, or empty
    images: int
    declared: int | None
    error: bool
    loss: Loss | None = None
    is_json_reply: bool = False  # and not an event stream
    unbuffered: bool = False  # it carried `X-Accel-Buffering: no`
    stray: str = ""  # the first output that was no message
    probe_s: float = 0  # spent waiting for an answer to the probe, and not in `connect_s`

    @property
    def keepalives(self) -> int:
        """Bytes that came alone: with no headers, progress or result."""
        others = [self.takes_s, *(at for at, event in self.events if event != "byte")]
        times = [at for at, event in self.events if event == "byte"]
        if len(times) > 1000:  # a flood is no keep-alive
            return 0
        return sum(all(abs(at - other) > _TOGETHER_S for other in others) for at in times)

    @property
    def last_silence_s(self) -> float:
        times = [at for at, _ in self.events]
        if self.loss and self.loss.kind == "closed":
            # A proxy empties its buffer as it hangs up, which is no sign of the server's life.
            times = [at for at in times if at < self.takes_s - _TOGETHER_S]
        return self.takes_s - max(times, default=0)

    def longest_gap(self, *kinds: Event) -> float:
        times = [at for at, event in self.events if event in kinds]
        return max(later - earlier for earlier, later in pairwise([0, *times, self.takes_s]))

    def as_json(self) -> dict[str, Any]:
        return {
            "connect_s": round(self.connect_s, 3),
            "first_byte_s": round(self.first_byte_s, 3),
            "takes_s": round(self.takes_s, 3),
            "longest_silence_s": round(self.longest_gap(*ANY_BYTE), 3),
            "longest_without_progress_s": round(self.longest_gap("progress"), 3),
            "progress": self.progress,
            "chars": len("\n".join(self.texts) or self.structured),
            "error": self.error,
            "cut": self._cut_as_json(),
        }

    def _cut_as_json(self) -> dict[str, Any] | None:
        if self.loss is None:
            return None
        streamed = 200 if any(event == "headers" for _, event in self.events) else None
        return {
            "after_s": round(self.takes_s, 3),
            "status": self.loss.page.status if self.loss.page else streamed,
            "silence_s": round(self.last_silence_s, 3),
        }
