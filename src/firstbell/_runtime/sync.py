"""A session for programs with no event loop, or with one that they do not control.

It is a `Session` on a loop of its own, in a thread of its own. Each method hands a coroutine to
that loop and waits, so any thread may call it, and timers ring while the caller is busy.
"""

import asyncio
import atexit
import functools
import inspect
import os
import socket
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from .._config import Config
from .._model.calls import Bash, PathLike, Tool
from .._model.errors import FirstbellError
from .._model.events import ToolInfo
from .._model.results import Result, Task
from .._model.timers import Action
from . import threads
from .courier import Courier
from .options import OnEvent, OnQuestion
from .session import Session

T = TypeVar("T")
_LAST_WAITS = 5.0


class _ClosedError(FirstbellError):
    pass


class _LoopThread:
    def __init__(self, courier: Courier | None = None) -> None:
        self._courier = courier
        self._process = os.getpid()
        self._ready: Future[asyncio.AbstractEventLoop] = Future()
        self._stopping = asyncio.Event()
        self._lock = threading.Lock()
        self._is_open = False
        self._work: set[asyncio.Task[Any]] = set()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve()), name="firstbell", daemon=True
        )

    @property
    def is_open(self) -> bool:
        return self._is_open and self._process == os.getpid()

    def start(self) -> None:
        if self._thread.ident:
            raise FirstbellError("a SyncSession can be entered only once")
        self._process = os.getpid()
        self._thread.start()
        self._ready.result()
        self._is_open = True

    def stop(self) -> None:
        with self._lock:
            self._is_open = False
        if self._courier:
            self._courier.close()
        self._ready.result().call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def call(self, work: Coroutine[Any, Any, T]) -> T:
        """On Ctrl-C the work is cancelled, and has cleared up before the interrupt goes on."""
        ended: Future[asyncio.Task[T]] = Future()
        started: list[asyncio.Task[T]] = []

        def begin() -> None:
            started.append(task := asyncio.ensure_future(work))
            self._work.add(task)
            task.add_done_callback(self._work.discard)
            task.add_done_callback(ended.set_result)

        def cancel() -> None:
            if started:
                started[0].cancel()
            else:  # the interrupt came before the work was handed over
                work.close()
                ended.cancel()

        if refusal := self._refusal():
            work.close()
            raise FirstbellError(refusal)
        try:
            with self._lock:
                if not self._is_open:
                    raise _ClosedError("run calls inside `with SyncSession(...) as session`")
                self._ready.result().call_soon_threadsafe(begin)
            task = ended.result()
        except _ClosedError:
            work.close()
            raise
        except BaseException:
            with suppress(RuntimeError, CancelledError):  # the first, if the loop has closed
                self._ready.result().call_soon_threadsafe(cancel)
                ended.result()
            raise
        if self._courier:
            self._courier.catch_up()
        if task.cancelled():
            raise _ClosedError("the session has closed")
        return task.result()

    def _refusal(self) -> str:
        if self._process != os.getpid():
            return "a SyncSession does not survive a fork: open one in the child process"
        if threading.current_thread() in (self._thread, self._courier and self._courier.thread):
            return "on_event cannot call its own SyncSession: it would wait for itself"
        return ""

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        loop.getaddrinfo = _look_up  # type: ignore[method-assign]
        self._ready.set_result(loop)
        await self._stopping.wait()
        if self._work:  # other threads are still being handed their results
            await asyncio.wait(self._work, timeout=_LAST_WAITS)


async def _look_up(*args: Any, **kwargs: Any) -> Any:
    """The loop's own pool would refuse to look up a name once the main thread has returned."""
    return await threads.run(socket.getaddrinfo, *args, **kwargs)


class SyncTask:
    """A `Task` with no `await`."""

    def __init__(self, _task: Task, _loop: _LoopThread) -> None:
        self._task = _task
        self._loop = _loop

    def __repr__(self) -> str:
        return f"<SyncTask {self.id}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SyncTask) and other._task is self._task

    def __hash__(self) -> int:
        return hash(self._task)

    def __deepcopy__(self, _: object) -> "SyncTask":
        return self

    @property
    def id(self) -> str:
        return self._task.id

    def wait(self, *, timeout: float | None = None, until: str | None = None) -> "SyncResult":
        """The final result or, at `timeout` or `until`, a receipt. Ctrl-C leaves it running."""
        result = self._call(lambda: self._task.wait(timeout=timeout, until=until))
        return _synchronous(result, self._loop)

    def write(self, text: str) -> None:
        """Type into the task's terminal."""
        self._call(lambda: self._task.write(text))

    def stop(self) -> "SyncResult":
        """End the task, and give its final result."""
        return _synchronous(self._call(self._task.stop), self._loop)

    def read(self, *, offset: int = 0, limit: int | None = None, pattern: str | None = None) -> str:
        """A page of the output so far, or the lines that match `pattern`."""
        return self._call(lambda: self._task.read(offset=offset, limit=limit, pattern=pattern))

    def stream(self) -> Iterator[str]:
        """All the output, from its start, as it arrives."""
        chunks = self._task.stream()

        async def take() -> str | None:
            return await anext(chunks, None)

        while (text := self._call(take)) is not None:
            yield text

    def _call(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Once the session has closed the task has ended, and any loop can give its result."""
        with suppress(_ClosedError):
            return self._loop.call(work())
        spare = _LoopThread()
        spare.start()
        try:
            return spare.call(work())
        finally:
            spare.stop()


@dataclass(frozen=True)
class SyncResult(Result):
    """A `Result` whose task needs no `await`."""

    task: SyncTask | None = field(default=None, kw_only=True)  # type: ignore[assignment]


def _synchronous(result: Result, loop: _LoopThread) -> SyncResult:
    fields: dict[str, Any] = {**vars(result), "task": result.task and SyncTask(result.task, loop)}
    return SyncResult(**fields)


class SyncSession:
    """A `Session` with no `await`, inside `with`. Any thread may use it.

    `on_event` is called in a thread of the session's own.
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
        courier = None
        if callable(on_event) and not inspect.iscoroutinefunction(on_event):
            on_event = courier = Courier(on_event)
        self._session = Session(
            config,
            trust=trust,
            env=env,
            on_timeout=on_timeout,
            plain=plain,
            on_event=on_event,
            on_question=on_question,
            cwd=cwd,
            keep_env=keep_env,
        )
        self._loop = _LoopThread(courier)

    def __enter__(self) -> Self:
        self._loop.start()
        try:
            self._loop.call(self._session.__aenter__())
        except BaseException:
            self._loop.stop()
            raise
        atexit.register(self.__exit__)  # for a notebook, which may enter it and never leave
        return self

    def __exit__(self, *_: object) -> None:
        atexit.unregister(self.__exit__)
        if self._loop.is_open:
            try:
                self._loop.call(self._session.__aexit__())
            finally:
                self._loop.stop()

    @property
    def tasks(self) -> tuple[SyncTask, ...]:
        """The calls that were started or that moved: those running, and the latest to end."""
        return tuple(SyncTask(task, self._loop) for task in self._session.tasks)

    def run(self, call: Bash | Tool) -> SyncResult:
        """Run a call until it ends or moves to the background. Ctrl-C stops the call."""
        return _synchronous(self._loop.call(self._session.run(call)), self._loop)

    def start(self, call: Bash | Tool) -> SyncTask:
        """Start a call, and get its task at once."""
        return SyncTask(self._loop.call(self._session.start(call)), self._loop)

    def task(self, id: str) -> SyncTask:
        """A task by its id, an earlier program's too."""

        async def find() -> Task:
            return self._session.task(id)

        return SyncTask(self._loop.call(find()), self._loop)

    def tools(self, server: str) -> list[ToolInfo]:
        """All of a server's tools."""
        return self._loop.call(self._session.tools(server))

    def functions(self, *, interactive: bool = False) -> list[Callable[..., str]]:
        """`bash`, `task_wait`, `task_stop` and `task_read`, for an agent framework's tools."""
        return list(map(self._blocking, self._session.functions(interactive=interactive)))

    def _blocking(self, function: Callable[..., Coroutine[Any, Any, str]]) -> Callable[..., str]:
        @functools.wraps(function)
        def blocking(*args: object, **kwargs: object) -> str:
            return self._loop.call(function(*args, **kwargs))

        return blocking
