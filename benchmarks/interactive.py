"""What each shell tool can do with a command that asks, or that never ends."""

import asyncio
import time
from contextlib import asynccontextmanager

from runners import RUNNERS, openai_sandbox

import firstbell as fb

ASKS = 'test -t 0 && echo terminal; read -p "Name? " name; echo "hello $name"'
SERVES = "sleep 0.2; echo listening; sleep 8"
PATIENCE = 5


@asynccontextmanager
async def firstbell():
    async with fb.Session(fb.load(".", managed_dir="managed"), keep_env=True) as session:

        async def run(command):
            return (await session.run(fb.Bash(command))).text

        async def answer(command, line):
            task = await session.start(fb.Bash(command, tty=True))
            await task.write(line)
            return (await task.wait(timeout=PATIENCE)).text

        async def start(command):
            task = await session.start(fb.Bash(command, tty=True))
            return (await task.wait(until="listening", timeout=PATIENCE)).text

        yield run, answer, start


@asynccontextmanager
async def openai_agents():
    async with openai_sandbox() as session:

        async def run(command):
            return (await session.exec(command, shell=["bash", "-c"])).stdout.decode()

        def begin(command, wait):
            return session.pty_exec_start(
                command, shell=["bash", "-c"], tty=True, yield_time_s=wait
            )

        async def answer(command, line):
            first = await begin(command, 0.5)
            rest = await session.pty_write_stdin(session_id=first.process_id, chars=line)
            return (first.output + rest.output).decode()

        async def start(command):
            return (await begin(command, PATIENCE)).output.decode()

        yield run, answer, start


@asynccontextmanager
async def pydantic_ai():
    """None of its tools takes input."""
    async with RUNNERS["pydantic-ai shell"]() as shell:

        async def run(command, _line=""):
            return str(await shell(command, PATIENCE))

        yield run, run, run


def table():
    async def trial(tool):
        async with tool() as (run, answer, start):
            await run("export KEPT=yes")
            keeps, said = "is yes" in await run("echo is $KEPT"), await answer(ASKS, "you\n")
            began = time.monotonic()
            assert "listening" in await start(SERVES)
            print(
                f"{tool.__name__:16}terminal: {'terminal' in said}; input: {'hello you' in said}; "
                f"exports last: {keeps}; a server's line after {time.monotonic() - began:.1f} s"
            )

    for tool in (firstbell, openai_agents, pydantic_ai):
        asyncio.run(trial(tool))
