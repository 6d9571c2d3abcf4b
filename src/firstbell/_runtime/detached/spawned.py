"""A supervisor for a session's detached command.

A program with threads cannot safely fork, so this one is a new interpreter. It is handed the
command's plan through a pipe, as that was worked out from settings that only its starter has.
"""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ..._model.calls import Bash
from ..._model.errors import FirstbellError, MachineError
from ..._model.plan import Plan
from ..._model.results import as_json
from ..options import Options
from ..shell import keeper
from ..shell.job import BashJob
from ..shell.state import Shell
from ..store import Store
from .attendant import Attendant
from .detach import let_go_of_streams

_STARTED = b"started"


class Commission(NamedTuple):
    task_id: str
    call: Bash
    plan: Plan
    store: Store
    folder: str
    environ: Mapping[str, str]
    plain: bool


def start(commission: Commission) -> None:
    """It blocks until the task has its record."""
    paths = [os.path.abspath(path) for path in sys.path if path]
    code = f"import sys; sys.path[:] = {paths!r}; import {__name__} as m; m.main()"
    plan = replace(commission.plan, remedies=None)  # which a run does not need
    try:
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", code],
            input=pickle.dumps(commission._replace(plan=plan)),
            capture_output=True,
            cwd="/",
            env=keeper.environment(),
            start_new_session=True,
        )
    except OSError as error:
        raise MachineError(f"the command could not be detached: {error.strerror}") from None
    if done.stdout != _STARTED:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise MachineError(f"the command could not be detached: {said}")


def main() -> None:
    commission: Commission = pickle.load(sys.stdin.buffer)
    if os.fork():  # so that its starter has no child to collect
        os._exit(0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        asyncio.run(_supervise(commission))
    except (OSError, FirstbellError) as error:
        sys.exit(str(error))


async def _supervise(commission: Commission) -> None:
    task_id, call, plan, store, folder, environ, plain = commission
    shell = Shell(folder, environ, None, Options(plain=plain))
    job = BashJob(store, plan, shell, call, task_id)
    job.is_task = True
    try:
        # The command does not begin before the first `await`, so none runs without a record.
        attendant = Attendant(store, job, call)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, job.halt, None)
        with suppress(OSError):  # its starter may have been killed
            os.write(1, _STARTED)
        let_go_of_streams()
        await job.released
        with suppress(OSError):
            attendant.note_state()
        await job.settle(None)
    finally:
        result = await job.stop()
        await shell.pool.close()
    attendant.note_end(as_json(result))
    attendant.release()
