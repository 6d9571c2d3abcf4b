"""A session owns every call from its start, and ends them all when it closes."""

from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import Any, Self

from .._config import Config
from .._model.calls import Bash, PathLike, Tool
from .._model.errors import FirstbellError
from .._model.events import ToolInfo
from .._model.results import Result, Task
from .._model.timers import Action
from .options import OnEvent, OnQuestion, Options
from .runner import Runner


class Session:
    """Runs calls, inside `async with`.

    Args:
        trust: The project's own servers that may be used.
        env: The whole environment of commands and servers, in place of this process's.
        on_timeout: What a timeout does to a command that does not say: "stop" or "background".
        plain: Give a command's text as a terminal would be left showing it.
        on_event: Called with each `Event`.
        on_question: Gives the values that a server's `Question` asks for, or None to decline.
        cwd: The folder that commands start in. No settings are read from it.
        keep_env: Let exported variables carry over to the next command, as `cd` does.
    """

    def __init__(
        self,
        config: Config | None = None,
        *,
        trust: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
        on_timeout: Action | None = None,
        plain: bool = False,
        on_event: OnEvent | None = None,
        on_question: OnQuestion | None = None,
        cwd: str | PathLike | None = None,
        keep_env: bool = False,
    ) -> None:
        if not isinstance(config, Config | None):
            raise FirstbellError("a Session takes a Config, such as load(folder) gives")
        trusted = frozenset([trust] if isinstance(trust, str) else trust)
        options = Options(trusted, env, on_timeout, plain, on_event, on_question, cwd, keep_env)
        self._runner = Runner(config or Config(), options)

    async def __aenter__(self) -> Self:
        await self._runner.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.__aexit__()

    @property
    def tasks(self) -> tuple[Task, ...]:
        """The calls that were started or that moved: those running, and the latest to end."""
        return tuple(job.task for job in self._runner.table.tasks())

    async def run(self, call: Bash | Tool) -> Result:
        """Run a call until it ends or moves to the background. Cancelling this stops the call."""
        if isinstance(call, Bash) and call.detach:
            return await self._runner.detach(call, follows=True)
        return await self._runner.follow(self._runner.start(call))

    async def start(self, call: Bash | Tool) -> Task:
        """Start a call, and get its task at once. It has the timers that `run` would give it."""
        if isinstance(call, Bash) and call.detach:
            receipt = await self._runner.detach(call, follows=False)
            assert receipt.task
            return receipt.task
        job = self._runner.start(call)
        self._runner.keep(job)
        return job.task

    def task(self, id: str) -> Task:
        """A task by its id, an earlier program's too. One that ended with that is `stopped`."""
        return self._runner.task(id).task

    async def tools(self, server: str) -> list[ToolInfo]:
        """All of a server's tools. A server that cannot be reached raises `FirstbellError`."""
        return await self._runner.tools(server)

    def functions(
        self, *, interactive: bool = False
    ) -> list[Callable[..., Coroutine[Any, Any, str]]]:
        """`bash`, `task_wait`, `task_stop` and `task_read`, for an agent framework's tools.

        With `interactive`, `bash` takes `tty`, and `task_write` comes last.
        """
        from .tools import functions

        return functions.of(self._runner, interactive=interactive)
