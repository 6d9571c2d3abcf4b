"""The process behind `firstbell run`. It owns the call, and lives on if the call moves.

It sends its starter JSON lines: `{"live": ...}` while the call runs, if asked, then one
`{"result": ...}` or `{"error": ...}`. Until the move, the starter hanging up stops the call.
"""

import asyncio
import json
import select
import signal
import socket
import traceback
from contextlib import suppress

from ..._model.errors import FirstbellError, MachineError
from ..._model.results import Result, as_json
from ..job import Job
from ..options import Options
from ..runner import Runner
from ..shell.launch import Parent
from .attendant import Attendant
from .order import Order

_REFRESH = 0.1


def main(starter: socket.socket, order: Order, live: bool, parent: Parent | None) -> None:
    config, call, trust, servers, _ = order

    def send(**message: object) -> None:
        with suppress(OSError):
            starter.sendall(json.dumps(message).encode() + b"\n")

    async def follow(job: Job) -> None:
        has_room = select.poll()
        has_room.register(starter, select.POLLOUT)
        while True:
            # A starter that Ctrl-Z has frozen must not hold up the timers.
            if has_room.poll(0):
                due = job.watch.upcoming()
                send(live=[job.id, due and [due[0], due[1].name, due[1].action]])
            await asyncio.sleep(_REFRESH)

    async def supervise() -> Result | None:
        loop = asyncio.get_running_loop()
        async with Runner(
            config, Options(frozenset(trust), is_supervised=True), servers=servers, keepers=parent
        ) as runner:
            job = runner.start(call)

            def stop(asker: int) -> None:
                loop.remove_reader(asker)
                job.halt(None)

            loop.add_reader(starter, stop, starter.fileno())
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                loop.add_signal_handler(number, job.halt, None)
            display = loop.create_task(follow(job)) if live else None
            result = await runner.follow(job)
            if display:
                display.cancel()
            if not job.moved:
                return result
            try:
                attendant = Attendant(runner.store, job, call)
            except OSError as error:
                job.warnings += (
                    (
                        "The call stayed in the foreground: no task could be recorded "
                        f"({error.strerror})."
                    ),
                )
                return await job.wait()
            loop.remove_reader(starter)
            send(result=as_json(result))
            attendant.note_end(as_json(await job.wait()))
            return None

    try:
        # The result waits for the session to close, so that nothing is left when `run` returns.
        if result := asyncio.run(supervise()):
            send(result=as_json(result))
    except FirstbellError as error:
        send(error=[error.message, error.path, error.line, isinstance(error, MachineError)])
    except Exception as error:
        # This process has no stderr, so the traceback goes with the message.
        trace = "".join(traceback.format_exception(error))
        send(error=[f"the supervisor failed: {error}\n{trace}", None, None, True])
