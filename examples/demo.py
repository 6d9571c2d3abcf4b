"""Three calls that would have vanished, and what firstbell gives back for each."""

import asyncio
import sys

import firstbell as fb

PROBE = {"command": sys.executable, "args": ["-m", "firstbell", "probe"], "timeout": 1000}


def show(result, lines=None):
    print(f"   status={result.status} bell={result.bell}")
    for line in lines or result.text.splitlines():
        print(f"   | {line}")


async def main():
    async with fb.Session(fb.Config(servers={"slow": PROBE})) as session:
        print("1. A command outlasts its timeout. It moves to the background, and finishes there.")
        result = await session.run(fb.Bash("echo building; sleep 1.5; echo built", timeout=1))
        show(result)
        show(await result.task.wait())

        print("\n2. A long log fails. The excerpt keeps its real end, and the file keeps it all.")
        result = await session.run(fb.Bash("seq -f 'test %g ok' 50000; echo '3 FAILED'; exit 1"))
        lines = result.text.splitlines()
        gap = next(line for line in lines if line.startswith("["))
        show(result, [*lines[:2], "...", gap, "...", *lines[-2:]])

        print("\n3. An MCP tool hangs. A named timer stops it, and the server is told.")
        show(await session.run(fb.Tool("slow", "work", {"takes": "1h"})))
        show(await session.run(fb.Tool("slow", "report")))


asyncio.run(main())
