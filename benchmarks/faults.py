"""Thirteen ordinary faults, on every runner. Each runs in a process of its own.

A runner passes if it answers in time with the output that was written, and nothing that the command
started is alive a moment after the runner is closed. How it words a result is not judged.
"""

import asyncio
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from runners import RUNNERS

PIDS = Path(os.environ.get("FAULT_PIDS", "pids")).absolute()
NOTE = f"echo $! >>{PIDS}"
WAIT = f"sleep 25 & {NOTE}; wait"
# name: the command, its timeout, the seconds allowed for an answer, and what the answer must hold
SIMPLE = {
    "a grandchild holds the pipe": (f"echo said; (sleep 25 & {NOTE}); {WAIT}", 1, 9, ""),
    "SIGTERM is ignored": (f"trap '' TERM; {WAIT}", 1, 9, ""),
    "a child calls setsid": (f"setsid sleep 25 & {NOTE}; wait", 1, 9, ""),
    "cmd &": ("sleep 6 & echo said", 20, 4, "said"),
    "a read of stdin": ("cat; echo said", 8, 4, "said"),
    "a read of /dev/tty": ("(read x </dev/tty); echo said", 8, 4, "said"),
    "invalid UTF-8": (r"printf 'a\377said'", 8, 4, "said"),
    "one 200 MB line": ("head -c 200000000 /dev/zero | tr '\\0' a", 20, 20, "aaaa"),
    "partial output at a timeout": ("echo said; exec sleep 5", 1, 4, "said"),
    "the last line of a big failing log": ("seq 300000; echo said; exit 1", 20, 20, "said"),
}
FAULTS = [*SIMPLE, "the caller is cancelled", "the caller is killed", "200 calls at once"]


async def trial(runner, fault):
    async with RUNNERS[runner]() as run:
        await run("true", 5)
        before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.monotonic()
        if fault in SIMPLE:
            command, timeout, allowed, wanted = SIMPLE[fault]
            if "tty" in runner and fault.startswith("a read of"):  # there, a read rightly waits
                timeout, wanted = 1, "bash.timeout"
            text = await run(command, timeout)
            grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
            return wanted in text and time.monotonic() - start < allowed and grown < 100_000
        if fault == "200 calls at once":
            texts = await asyncio.gather(*(run(f"sleep 1; echo said{n}.", 20) for n in range(200)))
            return (
                all(f"said{n}." in text for n, text in enumerate(texts))
                and time.monotonic() - start < 20
            )
        running = asyncio.ensure_future(run(WAIT, 20))
        while not PIDS.exists():
            await asyncio.sleep(0.05)
        if fault == "the caller is killed":
            Path("passed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running
        return True


def passes(runner, fault):
    """It runs with a terminal that nobody types on, as an agent started by a person does."""
    for path in (PIDS, Path("passed")):
        path.unlink(missing_ok=True)
    keyboard, terminal = os.openpty()
    argv = ["setsid", "--ctty", sys.executable, __file__, runner, fault]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        argv, stdin=terminal, env={**os.environ, "FAULT_PIDS": str(PIDS)}, **quiet
    ) as process:
        with suppress(subprocess.TimeoutExpired):
            process.wait(35)
        process.kill()
    started = [int(word) for word in PIDS.read_text().split()] if PIDS.exists() else []
    time.sleep(2 if started else 0)
    left = [
        each for each in psutil.process_iter() if each.pid in started and each.status() != "zombie"
    ]
    for each in left:
        each.kill()
    os.close(keyboard)
    os.close(terminal)
    return Path("passed").exists() and not left


def table():
    global PIDS
    PIDS = Path("pids").absolute()
    for runner in RUNNERS:
        failed = [fault for fault in FAULTS if not passes(runner, fault)]
        print(
            f"{runner:26}{len(FAULTS) - len(failed):3} of {len(FAULTS)}  {'; '.join(failed)}",
            flush=True,
        )


async def _main():
    # We lead the terminal's session, so our exit would hang up on orphans and hide them.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    if await trial(*sys.argv[1:]):
        Path("passed").touch()
    os._exit(0)  # a thread that still waits on the command must not hide it


if __name__ == "__main__":
    asyncio.run(_main())
