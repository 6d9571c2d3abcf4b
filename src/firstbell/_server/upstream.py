"""The server behind `wrap`, as lines in and out."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from .._model.servers import Endpoint
from .._runtime.mcp.child import Child
from . import stdio
from .rpc import Json


class Upstream(Protocol):
    async def run(self) -> str:
        """Relay until the server is gone, and say why it went."""

    def send(self, line: bytes) -> None: ...

    def close(self) -> None: ...


def connect(
    endpoint: Endpoint, hear: Callable[[bytes], None], hear_large_answer: Callable[[Json], None]
) -> Upstream:
    if endpoint.transport == "stdio":
        return _Local(endpoint, hear)
    from .remote import Remote

    return Remote(endpoint, hear, hear_large_answer)


class _Local:
    def __init__(self, endpoint: Endpoint, hear: Callable[[bytes], None]) -> None:
        self._endpoint = endpoint
        self._child = Child(hear, stdio.log)
        self._early: list[bytes] | None = []
        self._closing = asyncio.get_running_loop().create_future()

    async def run(self) -> str:
        try:
            await self._child.start(self._endpoint, None)
        except OSError as error:
            return f"could not be started: {error.strerror}."
        early, self._early = self._early or [], None
        for line in early:
            self._child.send(line)
        await asyncio.wait([self._child.ended, self._closing], return_when=asyncio.FIRST_COMPLETED)
        await self._child.close()
        cause = self._child.ended.result() if self._child.ended.done() else "was ended"
        return f"{cause}.{self._child.last_words()}"

    def send(self, line: bytes) -> None:
        if self._early is None:
            self._child.send(line)
        else:
            self._early.append(line)

    def close(self) -> None:
        if not self._closing.done():
            self._closing.set_result(None)
