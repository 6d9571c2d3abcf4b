"""A session owns every call from its start, and ends them all when it closes."""

import asyncio
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from .._config import Config, stack
from .._layers.claude_code import bash
from .._model.calls import Bash, Tool
from .._model.errors import FirstbellError
from .._model.results import Result, Task
from .._model.timers import Timer
from . import require_posix
from .job import Job
from .shell import BashJob, Shell
from .store import Store

if TYPE_CHECKING:
    from .mcp.call import Servers

_MOST_FINISHED = 256


class Session:
    """Runs calls, inside `async with`. `trust` names the project's own servers that may be used."""

    def __init__(self, config: Config | None = None, *, trust: Iterable[str] = ()) -> None:
        require_posix()
        if not isinstance(config, Config | None):
            raise FirstbellError("a Session takes a Config, such as load(folder) gives")
        self._config = config or Config()
        self._setup = self._config._setup
        self._trust = frozenset([trust] if isinstance(trust, str) else trust)
        self._environ = dict(self._setup.environ)
        self._store = Store()
        try:
            project = self._setup.where.project if self._setup.where else os.getcwd()
        except FileNotFoundError:
            raise FirstbellError("the working folder no longer exists") from None
        self._shell = Shell(project, self._environ)
        self._servers: Servers | None = None
        self._running: set[Job] = set()
        self._tasks: dict[str, Job] = {}
        self._finished: list[str] = []
        self._state = "new"

    async def __aenter__(self) -> Self:
        if self._state != "new":
            raise FirstbellError("a Session can be entered only once")
        self._store.prepare()
        self._state = "open"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._state = "closed"
        # The clearing up goes on even if this task is cancelled while it waits.
        self._closing = asyncio.ensure_future(self._close())
        await asyncio.shield(self._closing)

    @property
    def tasks(self) -> tuple[Task, ...]:
        """The calls that moved to the background: those still running, and the latest to end."""
        return tuple(job.task for job in self._tasks.values())

    async def run(self, call: Bash | Tool) -> Result:
        """Run a call until it ends or moves to the background. Cancelling this stops the call."""
        return await self._follow(self._start(call))

    def _start(self, call: Bash | Tool, *more: Timer) -> Job:
        if self._state != "open":
            raise FirstbellError("run calls inside `async with Session(...) as session`")
        warnings = self._refresh()
        setup = self._setup
        job: Job
        if isinstance(call, Bash):
            plan = bash.plan(setup, call)
            plan = plan._replace(timers=stack(self._config, "bash", plan.timers) + more)
            job = BashJob(self._store, self._shell, setup.host, call.command, plan)
        elif isinstance(call, Tool):
            if self._servers is None:
                from .mcp.call import Servers

                self._servers = Servers(
                    self._config, self._shell.project, self._environ, self._trust
                )
            job = self._servers.start(self._store, setup, call)
        else:
            raise FirstbellError("a call is a Bash or a Tool")
        job.warnings += warnings
        self._running.add(job)
        job.work.add_done_callback(lambda _: self._running.discard(job))
        return job

    def _refresh(self) -> tuple[str, ...]:
        try:
            self._setup = self._setup.refreshed()
        except FirstbellError as error:
            # To refuse every call would also refuse the one that mends the file.
            return (f"{error}. The settings from before that change still apply.",)
        return ()

    async def _follow(self, job: Job) -> Result:
        try:
            await job.released
        except asyncio.CancelledError:
            with suppress(asyncio.CancelledError):
                await job.stop()
            raise
        if not job.moved:
            return job.work.result()
        self._tasks[job.id] = job
        job.work.add_done_callback(lambda _: self._retire(job))
        return job.receipt()

    def _retire(self, job: Job) -> None:
        self._finished.append(job.id)
        if len(self._finished) > _MOST_FINISHED:
            del self._tasks[self._finished.pop(0)]

    async def _close(self) -> None:
        for job in self._running:
            job.halt(None)
        if self._running:
            await asyncio.wait([job.work for job in self._running])
        if self._servers:
            await self._servers.close()
        await self._shell.pool.close()
