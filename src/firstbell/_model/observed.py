"""One real call, as it was recorded: when each thing arrived, and what the result was."""

from itertools import pairwise
from typing import Any, NamedTuple

from .race import Event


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

    def longest_gap(self, *kinds: Event) -> float:
        times = [at for at, event in self.events if event in kinds]
        return max(later - earlier for earlier, later in pairwise([0, *times, self.takes_s]))

    def as_json(self) -> dict[str, Any]:
        return {
            "connect_s": round(self.connect_s, 3),
            "first_byte_s": round(self.first_byte_s, 3),
            "takes_s": round(self.takes_s, 3),
            "longest_silence_s": round(self.longest_gap("headers", "byte", "progress"), 3),
            "longest_without_progress_s": round(self.longest_gap("progress"), 3),
            "progress": self.progress,
            "chars": len("\n".join(self.texts) or self.structured),
            "error": self.error,
        }
