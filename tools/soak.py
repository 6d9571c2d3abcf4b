"""Soak the remote transport through restarts, cut streams and cancellations. Linux only.

For each protocol it calls a server on loopback, through `Session` and through `wrap --url`. It
fails if a call ran twice, got another's result, ran though it was said not to, or if anything grew.
"""

import argparse
import asyncio
import ctypes
import gc
import json
import os
import random
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

import firstbell as fb
from firstbell._cli import cli

SERVER = Path(__file__).resolve().parent.parent / "tests/servers/unsteady.py"
HOW_OFTEN = {
    "json": 40,
    "events": 30,
    "slow": 14,  # and so it is stopped by a timer, or cancelled
    "resumable": 5,
    "cut": 2,
    "hangs up": 2,
    "bad gateway": 2,
    "fails": 3,
    "forgets": 1,
    "forgets and fails": 1,
}
AT_ONCE, CALLS_PER_RESTART, PATIENCE_S = 6, 100, 30
MAY_GROW_BY = {"descriptors": 2, "threads": 1, "tasks": 2, "children": 0, "kB": 4000}


def usage():
    """What this process holds."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or glibc keeps the pages of garbage
    threads = list(Path("/proc/self/task").iterdir())
    return {
        "descriptors": len(os.listdir("/proc/self/fd")),
        "threads": len(threads),
        "tasks": sum(isinstance(each, asyncio.Task) for each in gc.get_objects()),
        "children": sum(len((thread / "children").read_text().split()) for thread in threads),
        "kB": int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0]),
    }


def be_wrap():
    """`firstbell wrap`, which writes its usage to a file at each SIGUSR1."""

    def report(*_):
        Path("usage.part").write_text(json.dumps(usage()))
        os.replace("usage.part", "usage")

    Path("wrap.pid").write_text(str(os.getpid()))
    signal.signal(signal.SIGUSR1, report)
    cli()


async def usage_of_wrap():
    Path("usage").unlink(missing_ok=True)
    os.kill(int(Path("wrap.pid").read_text()), signal.SIGUSR1)
    async with asyncio.timeout(PATIENCE_S):
        while not Path("usage").exists():
            await asyncio.sleep(0.05)
    return json.loads(Path("usage").read_text())


class Server:
    def __init__(self, protocol):
        self.protocol, self.port = protocol, 0

    async def start(self):
        argv = [sys.executable, SERVER, self.protocol, str(self.port), "log"]
        pipe = asyncio.subprocess.PIPE
        self.process = await asyncio.create_subprocess_exec(*argv, stdin=pipe, stdout=pipe)
        self.port = int(await self.process.stdout.readline())

    async def kill(self):
        self.process.kill()
        await self.process.communicate(b"")


class Soak:
    def __init__(self, session, server, seed):
        self.session, self.server, self.random = session, server, random.Random(seed)
        self.said = {}  # by the call's number
        self.is_up = asyncio.Event()
        self.is_up.set()

    async def call(self, how, luck=0.0):
        number = len(self.said)
        self.said[number] = "cancelled"
        timeout, patience = None, PATIENCE_S
        if how == "slow" and luck < 0.5:
            timeout = 0.1
        elif how == "slow":
            patience = (luck - 0.5) ** 3  # most often while it is being sent
        tool = fb.Tool("s", "work", {"number": number, "how": how}, timeout=timeout)
        try:
            self.said[number] = (await asyncio.wait_for(self.session.run(tool), patience)).text
        except TimeoutError:
            self.said[number] = "cancelled" if how == "slow" else "hung"
        if not self.is_up.is_set():  # or one outage would use up all the calls
            await asyncio.sleep(0.1)
        return self.said[number] == f"result {number}"

    async def restart(self, after):
        await asyncio.sleep(after)
        self.is_up.clear()
        await self.server.kill()
        await self.server.start()
        self.is_up.set()

    async def round(self):
        hows = self.random.choices(list(HOW_OFTEN), list(HOW_OFTEN.values()), k=CALLS_PER_RESTART)
        calls = iter([(how, self.random.random()) for how in hows])

        async def caller():
            for how, luck in calls:
                await self.call(how, luck)

        restart = self.restart(after=self.random.uniform(0, 0.5))
        await asyncio.gather(restart, *(caller() for _ in range(AT_ONCE)))

    async def settled_usage(self, is_wrapped):
        """After a restart, which empties the pool of connections, and a call that must work."""
        await self.restart(after=0)
        await asyncio.sleep(0.5)
        assert await self.call("json"), self.said[len(self.said) - 1]
        await asyncio.sleep(2.5)
        return {"caller": usage()} | ({"wrap": await usage_of_wrap()} if is_wrapped else {})

    def faults(self, ran):
        for number, said in self.said.items():
            times = ran[str(number)]
            is_denied = "never sent" in said or "was not run" in said
            is_anothers = said.startswith("result") and said != f"result {number}"
            if times > 1 or (times and is_denied) or is_anothers or said == "hung":
                yield f"call {number} ran {times} times, and got: {said}"


def ending(said):
    words = ("result ", "cancelled", "Stopped", "never sent", "not run", "unknown", "MCP error")
    return next((word.strip() for word in words if word in said), said)


async def soak(protocol, is_wrapped, calls, seed):
    """Print the figures, and return the faults. The first quarter of the calls is a warm-up."""
    server = Server(protocol)
    await server.start()
    entry = {"type": "http", "url": f"http://127.0.0.1:{server.port}/mcp"}
    if is_wrapped:
        wrap = [__file__, "wrap", "--managed-dir=managed", "--url", entry["url"]]
        entry = {"command": sys.executable, "args": wrap}
    rounds = max(calls // CALLS_PER_RESTART, 4)
    try:
        async with fb.Session(fb.Config(servers={"s": entry})) as session:
            run = Soak(session, server, seed)
            await run.call("json")
            for number in range(rounds):
                if number == rounds // 4:
                    before = await run.settled_usage(is_wrapped)
                await run.round()
            after = await run.settled_usage(is_wrapped)
    finally:
        await server.kill()
    ran = Counter(Path("log").read_text().split())
    cancellations = ran.pop("notifications/cancelled", 0)
    del ran["notifications/initialized"]
    print(f"{protocol} through {'wrap' if is_wrapped else 'Session'}: {len(run.said)} calls")
    print(f"  they ended: {dict(Counter(map(ending, run.said.values())).most_common())}")
    print(f"  the server ran {len(ran)}, and {ran.total() - len(ran)} again", end="; ")
    print(f"it heard {cancellations} cancellations")
    faults = list(run.faults(ran))
    for who, held in after.items():
        print(f"  {who}:", ", ".join(f"{key} {before[who][key]} -> {held[key]}" for key in held))
        grown = [key for key in held if held[key] > before[who][key] + MAY_GROW_BY[key]]
        faults += [f"{who} holds more {key}" for key in grown]
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=2000, help="for each protocol and way")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--protocol", action="append", choices=["2024", "2025", "2026"])
    options, faults = parser.parse_args(), []
    for protocol in options.protocol or ["2024", "2025", "2026"]:
        for is_wrapped in (False, True):
            with tempfile.TemporaryDirectory() as scratch:
                os.environ.clear()
                os.environ.update(HOME=scratch, PATH=os.defpath, LANG="C.UTF-8")
                os.chdir(scratch)
                found = asyncio.run(soak(protocol, is_wrapped, options.calls, options.seed))
                os.chdir("/")
            print("".join(f"  FAULT: {fault}\n" for fault in found), end="", flush=True)
            faults += found
    sys.exit(bool(faults))


if __name__ == "__main__":
    if sys.argv[1:2] == ["wrap"]:
        be_wrap()
    else:
        main()
