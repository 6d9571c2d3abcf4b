"""The real output cap, and a long run of mixed calls."""

import asyncio
import gc
import os
import random
import sys
import time
from contextlib import suppress

import psutil

import firstbell as fb

PROBE = {"command": sys.executable, "args": ["-m", "firstbell", "probe"]}
MIX = [
    (fb.Bash("true"), "ok"),
    (fb.Bash("seq 20000"), "ok"),
    (fb.Bash("seq 5000; exit 2"), "failed"),
    (fb.Bash("cd . && echo hi"), "ok"),
    (fb.Bash("sleep 0.05 &"), "ok"),
    (fb.Bash("setsid sleep 60 & wait", timeout=0.02, on_timeout="stop"), "stopped"),
    (fb.Bash("echo a; sleep 0.03", timeout=0.005), "ok"),
    (fb.Bash("sleep 60"), "cancelled"),
    (fb.Tool("p", "work"), "ok"),
    (fb.Tool("p", "work", {"output_chars": 120_000}), "ok"),
    (fb.Tool("p", "work", {"takes": 60}, timeout=0.01), "stopped"),
    (fb.Tool("p", "work", {"takes": 0.01}, background=True), "ok"),
]


def cap():
    async def main():
        async with fb.Session() as session:
            result = await session.run(fb.Bash("yes"))
        print(
            f"{result.status} by {result.bell} after {result.elapsed_s} s; the file has "
            f"{os.path.getsize(result.path)} bytes"
        )

    asyncio.run(main())


def soak():
    def census(label):
        gc.collect()
        me = psutil.Process()
        below = len(me.children(recursive=True))
        print(
            f"{label:14}{below:4} processes {me.num_fds():4} descriptors "
            f"{me.memory_info().rss / 1e6:7.1f} MB {sys.getallocatedblocks():8} live allocations",
            flush=True,
        )

    async def worker(session, chance, count):
        wrong = 0
        for call, expected in chance.choices(MIX, k=count):
            status = "cancelled"
            with suppress(TimeoutError):
                result = await asyncio.wait_for(
                    session.run(call), 0.02 if expected == status else None
                )
                status = (await result.task.wait() if result.task else result).status
            wrong += status != expected
        return wrong

    async def main():
        census("before")
        chance, wrong, start = random.Random(1), 0, time.monotonic()
        async with fb.Session(fb.Config(servers={"p": PROBE})) as session:
            for done in range(2000, 20_001, 2000):
                wrong += sum(
                    await asyncio.gather(*(worker(session, chance, 250) for _ in range(8)))
                )
                census(f"{done} calls")
        census("after")
        print(f"{wrong} wrong results, {time.monotonic() - start:.0f} s")

    asyncio.run(main())
