"""What `check` reports, and what `explain` proposes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    """A setting that does not do what it seems to. `code` is stable."""

    code: str
    severity: Severity
    setting: str | None
    path: str | None
    line: int | None
    message: str
    suggestion: str


class Change(NamedTuple):
    """An edit that gets a call past a timer. `snippet` is empty when no setting does."""

    timer: str
    path: str | None
    advice: str
    snippet: str = ""

    def __str__(self) -> str:
        return f"{self.advice}: {self.snippet}" if self.snippet else f"{self.advice}."
