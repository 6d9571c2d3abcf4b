"""The task tools that `serve` and `wrap` share."""

import asyncio
import os
import sys
from collections import OrderedDict
from subprocess import DEVNULL, PIPE
from typing import Any, Protocol

from .._model import durations
from .._model.errors import FirstbellError
from .._model.output import OutputRules
from .._runtime.store import Store
from . import pager, rpc
from .rpc import Json

NAMES = ("task_wait", "task_stop", "task_read")
_PAGE = 20_000
_SEARCH_S = 20.0
_MOST_KEPT = 1_000


class Pending(Protocol):
    @property
    def done(self) -> bool: ...

    async def collect(self, request: Json, seconds: float) -> Json:
        """The tool's result, or a receipt if it is still running after `seconds`."""

    async def cancel(self) -> Json: ...


def next_step(task_id: str, waits: int = 0) -> str:
    """Hosts take a few equal calls in a row for a loop, and end the turn. So no two waits are."""
    arguments = f'"id": "{task_id}", "round": {waits + 1}' if waits else f'"id": "{task_id}"'
    return (
        f"Next, call task_wait with {{{arguments}}}, and go on so until the result comes. "
        "Do not make the original call again: that would run it twice."
    )


def how_to_read(task_id: str) -> str:
    return f'Read or search all of it with task_read, {{"id": "{task_id}"}} (ID: {task_id}).'


class Tasks:
    def __init__(self, store: Store, within: float, rules: OutputRules) -> None:
        self._store = store
        self._within = within
        # A page must itself fit under the limit that made the output be saved.
        sizes = [
            cut.limit.size
            for cut in rules.cuts
            if cut.only != "failure" and cut.limit.unit != "lines"
        ]
        self._page = max(1, min([_PAGE, *sizes]))
        self._known: OrderedDict[str, Pending | None] = OrderedDict()

    def add(self, task_id: str, pending: Pending | None = None) -> None:
        """Without `pending`, there is only a saved output to read."""
        self._known[task_id] = pending or self._known.get(task_id)
        if len(self._known) > _MOST_KEPT:
            ended = (key for key, task in self._known.items() if task is None or task.done)
            self._known.pop(next(ended, ""), None)

    def knows(self, request: Json) -> bool:
        return str(rpc.arguments(request).get("id")) in self._known

    def tools(self) -> list[Json]:
        task_id = ("string", "The ID from the receipt, or from the notice of a saved output.")
        reads = {"annotations": {"readOnlyHint": True}}
        wait = rpc.tool(
            "task_wait",
            "Wait for a call that was moved to the background, and get its result. This returns "
            f"within {durations.show(self._within)}. If it says that the call is still running, "
            "call it again. It never restarts the work, and can be repeated after the end.",
            ["id"],
            id=task_id,
            round=(
                "integer",
                "As the latest receipt gives it. It only tells one wait from the next.",
            ),
        )
        stop = rpc.tool(
            "task_stop", "Stop a call that is running in the background.", ["id"], id=task_id
        )
        read = rpc.tool(
            "task_read",
            "Read a saved output page by page, or search it. Use it when a result was too large "
            "to show whole, or to see what a running command has written so far.",
            ["id"],
            id=task_id,
            offset=("integer", "The character to start at. Default 0."),
            limit=("integer", f"How many characters. The default and the most is {self._page}."),
            pattern=(
                "string",
                "A regular expression. Matching lines are given, with their offsets.",
            ),
        )
        return [wait | reads, stop, read | reads]

    async def call(self, request: Json) -> Json:
        name, arguments = rpc.params(request)["name"], rpc.arguments(request)
        task_id = str(arguments.get("id"))
        try:
            if task_id not in self._known:
                raise FirstbellError(
                    f"No task has the id {task_id[:40]!r}. Tasks end when this server does."
                )
            if name == "task_read":
                return await self._read(task_id, arguments)
            if (task := self._known[task_id]) is None:
                return rpc.text(f"That call has ended. {how_to_read(task_id)}")
            if name == "task_stop":
                return await task.cancel()
            return await task.collect(request, self._within)
        except FirstbellError as error:
            return rpc.text(str(error), error=True)

    async def _read(self, task_id: str, arguments: Json) -> Json:
        offset, limit = (
            _count(arguments, "offset"),
            min(_count(arguments, "limit") or self._page, self._page),
        )
        path, task = self._store.output(task_id), self._known[task_id]
        running = " The call is still running." if task and not task.done else ""
        if not os.path.exists(path):
            raise FirstbellError(
                f"No output is saved for that call.{running} task_wait gives its result."
            )
        if pattern := arguments.get("pattern"):
            return rpc.text(await self._search(path, offset, limit, str(pattern)))
        text, more = await asyncio.to_thread(pager.page, path, offset, limit)
        if not (more or running) and text:
            return rpc.text(text)
        if more:
            note = f"More follows: go on from offset {offset + len(text)}."
        else:
            note = "That is all so far." if running else "That offset is past the end."
        blocks = [{"type": "text", "text": part} for part in (text, f"\n[{note}{running}]") if part]
        return {"content": blocks, "isError": False}

    async def _search(self, path: str, offset: int, limit: int, pattern: str) -> str:
        argv = [sys.executable, "-I", "-S", pager.__file__, path, str(offset), str(limit)]
        process = await asyncio.create_subprocess_exec(
            *argv, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
        try:
            async with asyncio.timeout(min(_SEARCH_S, max(2, self._within))):
                found, _ = await process.communicate(pattern.encode(errors="replace"))
        except TimeoutError:
            raise FirstbellError("The search took too long. Try a simpler pattern.") from None
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode:
            raise FirstbellError("The search failed. Try a simpler pattern.")
        return found.decode()


def _count(arguments: Json, key: str) -> int:
    value: Any = arguments.get(key) or 0
    if not isinstance(value, int | float) or not 0 <= value < 2**62:
        raise FirstbellError(f"{key} is a number of characters, 0 or more.")
    return int(value)
