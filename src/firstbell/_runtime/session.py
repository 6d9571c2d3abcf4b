"""A session owns every call from its start, and ends them all when it closes."""

from collections.abc import Iterable
from typing import Self

from .._config import Config
from .._model.calls import Bash, Tool
from .._model.errors import FirstbellError
from .._model.results import Result, Task
from .runner import Runner


class Session:
    """Runs calls, inside `async with`. `trust` names the project's own servers that may be used."""

    def __init__(self, config: Config | None = None, *, trust: Iterable[str] = ()) -> None:
        if not isinstance(config, Config | None):
            raise FirstbellError("a Session takes a Config, such as load(folder) gives")
        self._runner = Runner(
            config or Config(), trust=[trust] if isinstance(trust, str) else trust
        )

    async def __aenter__(self) -> Self:
        await self._runner.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.__aexit__()

    @property
    def tasks(self) -> tuple[Task, ...]:
        """The calls that moved to the background: those still running, and the latest to end."""
        return tuple(job.task for job in self._runner.tasks.values())

    async def run(self, call: Bash | Tool) -> Result:
        """Run a call until it ends or moves to the background. Cancelling this stops the call."""
        return await self._runner.follow(self._runner.start(call))
