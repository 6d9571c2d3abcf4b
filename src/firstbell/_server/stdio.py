"""This process's stdin and stdout as lines."""

import asyncio
import atexit
import signal
import socket
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from .._runtime import bugs
from .._runtime.detached.detach import let_go_of_streams
from . import inlet, rpc
from .outlet import Outlet
from .rpc import Json

_LAST_ANSWERS = 0.5  # for `echo request | firstbell ...`
_MOST_OPTIONAL, _MOST_WAITING = 4 << 20, 256 << 20  # bytes that the client has yet to read
_STDOUT, _STDERR = Outlet(1), Outlet(2)
atexit.register(_STDOUT.flush)
atexit.register(_STDERR.flush)


def write(line: bytes, *, is_optional: bool = False) -> None:
    """To the client. While it does not read, notifications are the first to be left out."""
    if not (is_optional and _STDOUT.waiting > _MOST_OPTIONAL):
        if _STDOUT.waiting > _MOST_WAITING:
            signal.raise_signal(signal.SIGTERM)  # it is taken to have gone
        else:
            _STDOUT.write(line)


def log(text: bytes) -> None:
    if _STDERR.waiting < _MOST_OPTIONAL:
        _STDERR.write(text)


def send(message: Json) -> None:
    write(rpc.dump(message), is_optional="id" not in message)


def let_go() -> None:
    """The client has gone, and this process goes on."""
    _STDOUT.flush()
    _STDERR.flush()
    let_go_of_streams()


async def listen(hear: Callable[[bytes], None], stand_in: socket.socket | None = None) -> None:
    """Hand over each line of stdin until the client goes, or this process is told to."""
    loop = asyncio.get_running_loop()
    gone = asyncio.Event()

    with suppress(NotImplementedError):
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, gone.set)
    if stand_in:
        loop.add_reader(stand_in, gone.set)
    stop_reading = inlet.read(hear, gone.set)
    try:
        await gone.wait()
    finally:
        stop_reading()
        if stand_in:
            loop.remove_reader(stand_in)


class Requests:
    """The requests being answered, each in a task of its own that the client can cancel."""

    def __init__(self) -> None:
        self._tasks: dict[rpc.Id, asyncio.Task[None]] = {}

    def start(
        self, request: Json, work: Coroutine[Any, Any, Json], reply: Callable[[Json], None] = send
    ) -> "asyncio.Task[None]":
        async def answer() -> None:
            try:
                reply(await work)
            except Exception as error:
                bugs.log(error, "answering a request")
                reply(rpc.refuse(request, rpc.INTERNAL_ERROR, f"firstbell failed: {error}"))

        def forget(task: "asyncio.Task[None]") -> None:
            work.close()
            if self._tasks.get(request["id"]) is task:
                del self._tasks[request["id"]]

        task = self._tasks[request["id"]] = asyncio.ensure_future(answer())
        task.add_done_callback(forget)
        return task

    def cancel(self, message: Json) -> bool:
        request_id = rpc.cancelled(message)
        task = None if request_id is None else self._tasks.get(request_id)
        return bool(task and task.cancel("sent a cancellation"))

    async def close(self) -> None:
        if tasks := list(self._tasks.values()):
            await asyncio.wait(tasks, timeout=_LAST_ANSWERS)
            for task in tasks:
                task.cancel("closed stdin or ended the server")
            await asyncio.wait(tasks)


async def serve(handle: Callable[[Json], Coroutine[Any, Any, Json]]) -> None:
    requests = Requests()

    def hear(line: bytes) -> None:
        message = rpc.parse(line)
        if not isinstance(message, dict):
            send(rpc.refuse({}, rpc.PARSE_ERROR, "Not a JSON-RPC message"))
        elif rpc.is_request(message):
            requests.start(message, handle(message))
        else:
            requests.cancel(message)

    await listen(hear)
    await requests.close()
