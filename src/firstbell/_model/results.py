"""What a call gives back."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Protocol

Status = Literal["ok", "failed", "stopped", "background"]


class Task(Protocol):
    """A call that its caller no longer waits for. Its timers keep counting."""

    @property
    def id(self) -> str: ...

    async def wait(self, *, timeout: float | None = None) -> "Result":
        """The final result or, after `timeout` seconds, a `background` one with the latest output.

        Cancelling the wait leaves the task running.
        """

    async def stop(self) -> "Result":
        """End the task, and give its final result."""


@dataclass(frozen=True)
class Result:
    """How a call ended, or that it moved. `bell` names the timer or limit that rang."""

    status: Status
    text: str
    _: KW_ONLY
    exit_code: int | None = None
    bell: str | None = None
    path: str | None = None
    task: Task | None = None
    elapsed_s: float = 0.0
    warnings: tuple[str, ...] = ()
    attachments: tuple[Mapping[str, Any], ...] = ()
    structured: Any = None


def as_json(result: Result) -> dict[str, Any]:
    return {**vars(result), "task": result.task.id if result.task else None}
