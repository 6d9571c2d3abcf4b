"""Starts the supervisor for `firstbell run`, and listens to it."""

import gc
import json
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..._model.calls import Bash
from ..._model.errors import FirstbellError, MachineError
from ..._model.results import Result, as_json
from .order import Order


def run(order: Order, live: Callable[..., None] | None) -> dict[str, Any]:
    """The call's result or receipt, as JSON. Ctrl-C and TERM stop the call."""
    if sys.platform == "win32":
        return _in_the_foreground(order)
    near, far = socket.socketpair()
    if not (pid := os.fork()):
        try:
            near.close()
            _supervise(far, order, live is not None)
        finally:
            os._exit(0)
    far.close()

    def hang_up(*_: object) -> None:
        with suppress(OSError):
            near.shutdown(socket.SHUT_WR)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, hang_up)
    with near, near.makefile("rb") as lines:
        for message in map(json.loads, lines):
            if "live" in message and live:
                live(*message["live"])
                continue
            if message.get("result", {}).get("status") != "background":
                os.waitpid(pid, 0)
            if "result" in message:
                return dict(message["result"])
            text, path, line, machine = message["error"]
            raise (MachineError if machine else FirstbellError)(text, path=path, line=line)
    raise MachineError("the supervisor ended without a result, and the call with it")


def _in_the_foreground(order: Order) -> dict[str, Any]:
    """Where no supervisor can be forked, the call is waited for even if it moves."""
    import asyncio

    from ..options import Options
    from ..runner import Runner

    async def perform() -> Result:
        options = Options(frozenset(order.trust))
        async with Runner(order.config, options, servers=order.servers) as runner:
            return await runner.start(order.call).wait()

    return as_json(asyncio.run(perform()))


def let_go_of_streams() -> None:
    """Whoever reads this process's output waits until every copy of the pipe is closed."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(nothing, fd)
    os.close(nothing)


def _supervise(starter: socket.socket, order: Order, live: bool) -> None:
    os.setsid()
    stdin = os.dup(0) if order.passes_stdin else None
    let_go_of_streams()
    for fd in map(int, os.listdir("/dev/fd")):
        if fd > 2 and fd not in (starter.fileno(), stdin):
            with suppress(OSError):
                os.close(fd)

    from ..shell.launch import launch

    # The keepers' parent starts on another core while this process imports asyncio.
    parent = launch(stdin) if isinstance(order.call, Bash) else None
    if stdin is not None:
        os.close(stdin)

    gc.disable()  # an import makes many objects, and no garbage
    from . import supervisor

    gc.freeze()
    gc.enable()
    supervisor.main(starter, order, live, parent)
