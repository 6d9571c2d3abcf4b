"""What a shell call costs."""

import asyncio
import math
import os
import resource
import statistics
import subprocess
import sys
import time
from contextlib import AsyncExitStack
from functools import partial

import psutil
from runners import RUNNERS, subprocess_run
from timing import interleaved, show

import firstbell as fb

GIGABYTE = "head -c 1000000000 /dev/zero"


def true():
    async def spawn():
        os.waitpid(os.posix_spawn("/bin/bash", ["bash", "-c", "true"], os.environ), 0)

    async def main():
        async with AsyncExitStack() as stack:
            session = await stack.enter_async_context(
                fb.Session(fb.load(".", managed_dir="managed"))
            )
            work = {"posix_spawn": spawn, "firstbell": lambda: session.run(fb.Bash("true"))}
            for name, runner in (
                RUNNERS | {"subprocess.run": partial(subprocess_run, False)}
            ).items():
                if name not in work:
                    work[name] = partial(await stack.enter_async_context(runner()), "true", 120)
            show(await interleaved(work, rounds=20, batch=20))

    asyncio.run(main())


def gigabyte():
    """Each in a process of its own, so that its peak memory is its own."""
    found = {name: [] for name in ("> file", *RUNNERS)}
    # The peers go last: after a run that took gigabytes, the next pays for fresh pages.
    floor, ours, *peers = found
    for name in [floor, ours, ours, floor] * 8 + peers * 3:
        said = subprocess.run([sys.executable, __file__, name], capture_output=True, text=True)
        found[name].append([float(word) for word in said.stdout.split()] or [math.nan] * 2)
        subprocess.run(["find", ".", "-size", "+1M", "-delete"])
    floor = statistics.median(seconds for seconds, _ in found[floor])
    for name, runs in found.items():
        seconds, megabytes = (statistics.median(each) for each in zip(*runs, strict=True))
        print(f"{name:32}{seconds:7.2f} s {seconds / floor:6.2f}x {megabytes:8.1f} MB more")


async def _one_gigabyte(name):
    def peak():
        below = sum(child.memory_info().rss for child in psutil.Process().children(recursive=True))
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000 + below / 1e6

    async with RUNNERS.get(name, subprocess_run)() as run:
        await run("true", 5)
        before, start = peak(), time.perf_counter()
        await run(f"{GIGABYTE} > file" if name == "> file" else GIGABYTE, 120)
        print(time.perf_counter() - start, peak() - before)


def stream():
    async def main():
        async with fb.Session() as session:

            async def to_a_file():
                await session.run(fb.Bash(f"{GIGABYTE} > file; rm file"))

            async def streamed():
                task = await session.start(fb.Bash(GIGABYTE))
                assert sum([len(text) async for text in task.stream()]) == 10**9
                os.unlink((await task.wait()).path)

            before = psutil.Process().memory_info().rss
            show(await interleaved({"> file": to_a_file, "streamed": streamed}, rounds=5))
            print(f"{(psutil.Process().memory_info().rss - before) / 1e6:.1f} MB more memory")

    asyncio.run(main())


def lateness():
    async def late(session, action, seconds):
        start = time.perf_counter()
        result = await session.run(fb.Bash("exec sleep 30", timeout=seconds, on_timeout=action))
        took = time.perf_counter() - start
        if result.task:
            await result.task.stop()
        return (took - seconds) * 1000

    async def late_task(session, seconds):
        started = await session.run(fb.Bash("exec sleep 30", timeout=seconds, background=True))
        return ((await started.task.wait()).elapsed_s - started.elapsed_s - seconds) * 1000

    async def main():
        async with fb.Session() as session:
            for crowd in (0, 200):
                for _ in range(crowd):
                    await session.run(fb.Bash("exec sleep 300", background=True))
                for action in ("background", "stop"):
                    await late(session, action, 0.01)
                    found = [await late(session, action, 0.05) for _ in range(200)]
                    _lateness(f"{action}, {crowd} others running", found)
        async with fb.Session() as session:
            found = await asyncio.gather(*(late_task(session, 2 + n / 100) for n in range(200)))
            _lateness("200 tasks stopped within 2 s", found)

    print("From the call to its result, less the timeout, so starting and killing are included.")
    asyncio.run(main())


def _lateness(name, found):
    worst = statistics.quantiles(found, n=100)[98]
    print(f"{name:32} median {statistics.median(found):6.1f} ms, 99th percentile {worst:6.1f} ms")


def many():
    def memory():
        me = psutil.Process()
        ours = [each for each in (me, *me.children(recursive=True)) if "python" in each.name()]
        return sum(each.memory_full_info().pss for each in ours) / 1e6

    async def main(count):
        os.mkfifo("gate")
        gate = os.open("gate", os.O_RDWR)
        async with fb.Session() as session:
            await session.run(fb.Bash("true"))
            before, start = memory(), time.perf_counter()
            calls = (fb.Bash(f"read -n1 <gate; echo {n}", background=True) for n in range(count))
            started = await asyncio.gather(*map(session.run, calls))
            took = time.perf_counter() - start
            grown, start = memory() - before, time.perf_counter()
            os.write(gate, b"x" * count)
            results = [await each.task.wait() if each.task else each for each in started]
            took += time.perf_counter() - start
        right = sum(result.text == f"{n}\n" for n, result in enumerate(results))
        os.close(gate)
        os.unlink("gate")
        return count - right, took / count * 1000, grown / count

    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    found = {200: [], 2000: []}
    for count in [*found] * 5:
        found[count].append(asyncio.run(main(count)))
    for count, runs in found.items():
        wrong, times, sizes = zip(*runs, strict=True)
        print(
            f"{count:5} at once: {sum(wrong)} wrong; a call: {statistics.median(times):.2f} ms "
            f"({min(times):.2f} to {max(times):.2f}) and {statistics.median(sizes):.2f} MB"
        )


if __name__ == "__main__":
    asyncio.run(_one_gigabyte(sys.argv[1]))
