"""What stands behind a session: it plans each call, starts its job, and ends them all.

`Session` is this class's public face. `serve` and `firstbell run` need jobs and not only results,
so they use it directly.
"""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

from .. import _config
from .._config import Config
from .._model.calls import Bash, Tool
from .._model.errors import FirstbellError
from .._model.events import Event, Kind, ToolInfo
from .._model.plan import Plan
from .._model.results import Result
from .._model.servers import Endpoint
from .._model.timers import Timer
from . import require_posix, threads
from .announce import Announcer
from .detached.journal import Journal
from .handle import Handle
from .job import Job
from .options import Options
from .shell.job import BashJob
from .shell.launch import Parent
from .shell.state import Shell
from .store import Store
from .tasks import TaskTable

if TYPE_CHECKING:
    from .mcp.servers import Servers


class Runner:
    """`servers` are in no file. `keepers` is their parent process, if it was started ahead."""

    def __init__(
        self,
        config: Config,
        options: Options,
        *,
        servers: Mapping[str, Endpoint] | None = None,
        keepers: Parent | None = None,
    ) -> None:
        self.options = options
        self.store = Store()
        self.table = TaskTable(self.store)
        self._config = config
        self._announcer = Announcer(options.on_event)
        self._given_servers = servers or {}
        self._environ = dict(config._host.environ if options.env is None else options.env)
        self._project = _project(config)
        self._shell = Shell(_workspace(options) or self._project, self._environ, keepers, options)
        self._journal = None if options.is_supervised else Journal(self.store)
        self._servers: Servers | None = None
        self._running: set[Job] = set()
        self._stale_settings: tuple[str, ...] = ()
        self._state: Literal["new", "open", "closed"] = "new"

    async def __aenter__(self) -> Self:
        if self._state != "new":
            raise FirstbellError("a Session can be entered only once")
        self.store.prepare()
        self._state = "open"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._state = "closed"
        # The clearing up goes on even if this task is cancelled while it waits.
        self._closing = asyncio.ensure_future(self._close())
        await asyncio.shield(self._closing)

    def plan_command(self, call: Bash) -> Plan:
        """Under the settings as they are now."""
        self._refresh()
        if self.options.on_timeout and not call.on_timeout:
            call = replace(call, on_timeout=self.options.on_timeout)
        return _config.plan(self._config, call)

    def stopped_kinds(self) -> list[str]:
        """The kinds of command that this host stops at their timeout, though it moves others."""
        odd = self._config._host.odd_commands
        return [kind for kind in odd if self.plan_command(Bash(odd[kind])).why_stopped]

    def start(self, call: Bash | Tool, early: Timer | None = None) -> Job:
        """`early` is one more timer for a command."""
        self._require_open()
        job: Job
        if isinstance(call, Bash):
            plan = self._runnable(call)
            if early:
                plan = replace(plan, timers=(*plan.timers, early))
            job = BashJob(self.store, plan, self._shell, call)
        elif isinstance(call, Tool):
            self._refresh()
            job = self._connections().start(self.store, self._config, call)
        else:
            raise FirstbellError("a call is a Bash or a Tool")
        job.warnings = self._stale_settings + job.warnings
        self._own(job)
        if self._announcer.is_heard:
            job.observer = partial(self._announce, job.id, call)
            job.observer("started")
        return job

    def keep(self, job: Job) -> None:
        """Make the job one of the session's tasks."""
        job.is_task = True
        self.table.add(job)
        if self._journal:
            self._journal.add(job)

    def task(self, task_id: str) -> Handle:
        self._require_open()
        if not (found := self.table.recall(str(task_id))):
            raise FirstbellError(f"no task has the id {str(task_id)[:40]!r}")
        return found

    async def detach(self, call: Bash, *, follows: bool) -> Result:
        """Start it under a supervisor, and perhaps wait until it ends or moves.

        Cancelling this stops it.
        """
        from .detached import spawned
        from .detached.stored import Supervised

        self._require_open()
        shell, task_id = self._shell, self.store.new_id()
        folder = shell.folder if call.cwd is None else shell.project
        own = replace(call, cwd=call.cwd and os.fspath(call.cwd), env=dict(call.env or {}))
        commission = spawned.Commission(
            task_id, own, self._runnable(call), self.store, folder, shell.variables(), shell.plain
        )
        starting = asyncio.ensure_future(threads.run(spawned.start, commission))
        try:
            await asyncio.shield(starting)
            task = self.table.recall(task_id)
            assert isinstance(task, Supervised)
            if self._announcer.is_heard:
                task.observer = partial(self._announce, task_id, call)
                task.observer("started")
            return await task.released() if follows else task.receipt()
        except asyncio.CancelledError:
            await starting
            await Supervised(self.store, task_id).stop()
            raise

    async def tools(self, server: str) -> list[ToolInfo]:
        self._require_open()
        self._refresh()
        job = self._connections().list_tools(self.store, self._config, server)
        self._own(job)
        result = await self.follow(job)
        if result.status != "ok":
            raise FirstbellError(f"the tools of {server!r} cannot be listed. {result.text}")
        return job.tools

    async def follow(self, job: Job, *, only_new: bool = False) -> Result:
        """Wait until the job ends or moves. Cancelling this stops it."""
        try:
            await job.released
        except asyncio.CancelledError:
            with suppress(asyncio.CancelledError):
                await job.stop()
            raise
        if not job.moved:
            return job.ended.result()
        self.keep(job)
        return job.receipt(only_new=only_new)

    def _runnable(self, call: Bash) -> Plan:
        require_posix()
        plan = self.plan_command(call)
        if plan.unavailable:
            raise FirstbellError(plan.unavailable)
        return plan

    def _announce(self, task_id: str, call: Bash | Tool, kind: Kind, **details: Any) -> None:
        self._announcer(Event(kind, task_id, call, **details))

    def _require_open(self) -> None:
        if self._state != "open":
            raise FirstbellError("run calls inside `async with Session(...) as session`")

    def _own(self, job: Job) -> None:
        self._running.add(job)
        job.ended.add_done_callback(lambda _: self._running.discard(job))

    def _connections(self) -> "Servers":
        if self._servers is None:
            from .mcp.servers import Servers

            self._servers = Servers(self._project, self._environ, self.options, self._given_servers)
        return self._servers

    def _refresh(self) -> None:
        self._stale_settings = ()
        try:
            host = self._config._host.refreshed()
        except FirstbellError as error:
            # To refuse every call would also refuse the one that mends the file.
            self._stale_settings = (f"{error}. The settings from before that change still apply.",)
            return
        if host is not self._config._host:
            self._config = _config.with_host(self._config, host)

    async def _close(self) -> None:
        for job in self._running:
            job.halt(None)
        if self._running:
            await asyncio.wait([job.ended for job in self._running])
        if self._servers:
            await self._servers.close()
        await self._shell.pool.close()
        if self._journal:
            self._journal.close()
        await self._announcer.close()


def _workspace(options: Options) -> str | None:
    if options.cwd is None:
        return None
    if not os.path.isdir(options.cwd):
        raise FirstbellError("is not a folder", path=os.fspath(options.cwd))
    return os.path.realpath(options.cwd)


def _project(config: Config) -> str:
    where = config._host.launch.where
    try:
        return where.project if where else os.getcwd()
    except FileNotFoundError:
        raise FirstbellError("the working folder no longer exists") from None
