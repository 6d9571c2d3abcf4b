"""Waiting until a call's output matches a pattern.

The search is a process of its own, which follows the file. So neither a flood nor a pattern that
never ends can hold up the event loop.
"""

import asyncio
import json
import sys
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from ..._model.errors import FirstbellError
from ..handle import Handle
from . import pager

_FIRST_LOOK_S = 1.0  # what is there already is searched, however short the timeout


async def wait(call: Handle, pattern: str, timeout: float | None) -> str | None:
    """The line that matched. None if the call ended, or the time passed, first."""
    argv = [sys.executable, "-I", "-S", pager.__file__, "follow", call.path, str(call.matched_to)]
    process = await asyncio.create_subprocess_exec(
        *argv, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True
    )
    assert process.stdin and process.stdout
    process.stdin.write(json.dumps(pattern).encode() + b"\n")
    has_looked = asyncio.Event()
    found = asyncio.ensure_future(_match(process.stdout, has_looked))
    over = asyncio.ensure_future(_until_over(call, timeout, has_looked))
    try:
        await asyncio.wait([found, over], return_when=asyncio.FIRST_COMPLETED)
        if not found.done():
            return None
        end, line = found.result()
        call.matched_to = max(call.matched_to, end)
        return line
    finally:
        found.cancel()
        over.cancel()
        process.stdin.close()
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
        await process.wait()


async def _match(said: asyncio.StreamReader, has_looked: asyncio.Event) -> tuple[int, str]:
    while (line := await said.readline()) == b"\n":
        has_looked.set()
    if not line:
        raise FirstbellError("The search took too long. Try a simpler pattern.")
    end, text = json.loads(line)
    return end, text


async def _until_over(call: Handle, timeout: float | None, has_looked: asyncio.Event) -> None:
    await call.settle(timeout)
    if not call.done:
        with suppress(TimeoutError):
            async with asyncio.timeout(max(0, _FIRST_LOOK_S - (timeout or 0))):
                await has_looked.wait()
