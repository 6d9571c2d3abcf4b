"""What a call gives back."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Protocol

Status = Literal["ok", "failed", "stopped", "background"]


class _Job(Protocol):
    @property
    def id(self) -> str: ...

    async def wait(self, *, timeout: float | None = None, until: str | None = None) -> "Result": ...
    async def write(self, text: str) -> None: ...
    async def stop(self) -> "Result": ...
    async def read(self, offset: int, limit: int | None, pattern: str | None) -> str: ...
    def stream(self) -> AsyncIterator[str]: ...


class Task:
    """A call that its caller does not wait for. Its timers keep counting. A session makes it."""

    __slots__ = ("_job",)

    def __init__(self, _job: _Job) -> None:
        self._job = _job

    def __repr__(self) -> str:
        return f"<Task {self.id}>"

    def __deepcopy__(self, _: object) -> "Task":
        return self  # so that `dataclasses.asdict` takes a result

    @property
    def id(self) -> str:
        return self._job.id

    async def wait(self, *, timeout: float | None = None, until: str | None = None) -> "Result":
        """The final result or, after `timeout` seconds, a `background` one with the latest output.

        With `until`, a pattern as in `read`, that also comes once the output matches. The search
        goes on from the end of the last match. Cancelling the wait leaves the task running.
        """
        return await self._job.wait(timeout=timeout, until=until)

    async def write(self, text: str) -> None:
        """Type into the task's terminal. "\\n" is Enter, "\\x03" Ctrl-C, and "\\x04" Ctrl-D."""
        await self._job.write(text)

    async def stop(self) -> "Result":
        """End the task, and give its final result."""
        return await self._job.stop()

    async def read(
        self, *, offset: int = 0, limit: int | None = None, pattern: str | None = None
    ) -> str:
        """`limit` characters of the output so far, from `offset`; 20,000 by default.

        With `pattern`, a regular expression, it is the lines that match, each with its offset.
        """
        return await self._job.read(offset, limit, pattern)

    def stream(self) -> AsyncIterator[str]:
        """All the output, from its start, as it arrives. A slow reader holds nothing back."""
        return self._job.stream()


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
