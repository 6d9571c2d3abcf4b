"""A server's process or transport as the SDK's two streams, with what names a fault."""

import asyncio
import json
import math
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple, Self

import anyio
from mcp import MCPError
from mcp.shared.message import SessionMessage
from mcp_types import (
    INTERNAL_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    jsonrpc_message_adapter,
)

from ..._files.jsondoc import parsed, table
from ..._model.race import Event
from ..._model.servers import Endpoint
from . import helper
from .child import Child, junk
from .mending import mended
from .questions import Ask
from .remote import failures
from .remote.failures import FailedError
from .remote.ledger import Heard, Json, Sent
from .remote.transport import Transport
from .task_calls import TaskCalls

_PROBE_PATIENCE_S, _LOOK_EVERY_S = 2.0, 0.05
Streams = tuple[Any, Any]


class Ears(NamedTuple):
    note: Callable[[Event], None] = lambda _: None
    on_response: Callable[[Mapping[str, str]], None] = lambda _: None


# They hear of the headers and bytes that answer the requests of the task that sets them.
EARS: ContextVar[Ears] = ContextVar("ears", default=Ears())  # noqa: B039


class Link:
    """`on_junk` hears each message that is not JSON-RPC."""

    def __init__(self, endpoint: Endpoint, folder: str, ask: Ask) -> None:
        self.task_only: set[str] = set()  # the tools that say so
        self._ask = ask
        self._transport: Transport | None = None
        self.on_junk: Callable[[str], None] = lambda _: None
        self.on_close: Callable[[], None] = lambda: None
        self._endpoint = endpoint
        self._folder = folder
        self._child: Child | None = None
        self._tasks: TaskCalls | None = None
        self._probe: asyncio.Task[None] | None = None
        self.probe_s = 0.0  # spent on a server that ignores the probe for the 2026 protocol

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Streams]:
        self._to_sdk, inbox = anyio.create_memory_object_stream[SessionMessage](math.inf)
        opened = self._stdio() if self._endpoint.transport == "stdio" else self._remote()
        with self._to_sdk, inbox:
            async with opened as write:
                self._tasks = TaskCalls(write, self._to_the_sdk, self._ask, self.task_only)
                try:
                    yield inbox, _Outbox(self._tasks.send)
                finally:
                    with anyio.CancelScope(shield=True):
                        await self._tasks.close()

    @property
    def has_exited(self) -> bool:
        return bool(self._child and self._child.ended.done() and not self._child.was_sent_away)

    @property
    def ending(self) -> FailedError | None:
        """Why the server can be asked nothing more, if that is so."""
        if self._child and self.has_exited:
            return FailedError(self._child.ended.result())
        if self._transport and self._transport.ended.done():
            return self._transport.ended.result()
        return None

    def last_words(self) -> str:
        return self._child.last_words() if self._child else ""

    def failure(self, error: BaseException) -> FailedError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if (
            isinstance(error, MCPError)
            and isinstance(error.data, FailedError)
            and not self.has_exited
        ):
            return error.data
        return self.ending or failures.of_error(error, self._endpoint.url)

    def heard(self, heard: Heard) -> None:
        try:
            self._pass_on(jsonrpc_message_adapter.validate_python(heard.message, by_name=False))
        except ValueError:
            if heard.answers:
                self.failed(heard.answers, FailedError(junk(heard.text)))
            else:
                self.heard_junk(junk(heard.text))

    def heard_junk(self, what: str) -> None:
        self.on_junk(what)

    def failed(self, request: Json, failure: FailedError) -> None:
        """The failure rides through the SDK in an error's data, where no server could put one."""
        error = ErrorData(code=INTERNAL_ERROR, message=failure.what, data=failure)
        self._pass_on(JSONRPCError(jsonrpc="2.0", id=request["id"], error=error))

    def _heard_line(self, line: bytes) -> None:
        text = mended(line.decode(errors="replace"))
        message = parsed(text)
        if "jsonrpc" in table(message) and "method" not in message:
            self._stop_timing_the_probe()
        self.heard(Heard(text, message))

    def _send_line(self, child: Child, sent: Sent) -> None:
        child.send(sent.data + b"\n")
        self._stop_timing_the_probe()
        if sent.method == "server/discover":
            self._probe = asyncio.ensure_future(self._give_up_on(sent, child))

    async def _give_up_on(self, probe: Sent, child: Child) -> None:
        """An old server may ignore it, and the SDK would wait 10 s. A slow start does not count."""
        while child.is_stdin_unread:
            await asyncio.sleep(_LOOK_EVERY_S)
        await asyncio.sleep(_PROBE_PATIENCE_S)
        self.probe_s += _PROBE_PATIENCE_S
        self.failed(probe.message, FailedError("did not answer"))

    def _stop_timing_the_probe(self) -> None:
        if self._probe:
            self._probe.cancel()
            self._probe = None

    def _pass_on(self, message: JSONRPCMessage) -> None:
        if not (self._tasks and self._tasks.takes(message)):
            self._to_the_sdk(message)

    def _to_the_sdk(self, message: JSONRPCMessage) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            self._to_sdk.send_nowait(SessionMessage(message))

    def _close_at(self, ended: "asyncio.Future[Any]") -> None:
        stream = self._to_sdk

        def close(_: object) -> None:
            stream.close()
            self.on_close()

        ended.add_done_callback(close)

    @asynccontextmanager
    async def _stdio(self) -> AsyncIterator[Callable[[Sent], None]]:
        child = self._child = Child(self._heard_line, None)
        self._close_at(child.ended)
        await child.start(self._endpoint, self._folder)
        try:
            yield lambda sent: self._send_line(child, sent)
        finally:
            self._stop_timing_the_probe()
            with anyio.CancelScope(shield=True):
                await child.close()

    @asynccontextmanager
    async def _remote(self) -> AsyncIterator[Callable[[Sent], None]]:
        endpoint = self._endpoint
        if endpoint.headers_helper:
            endpoint = await helper.with_its_headers(endpoint, self._folder)
        transport = self._transport = Transport(endpoint, self)
        self._close_at(transport.ended)
        try:
            yield transport.send
        finally:
            with anyio.CancelScope(shield=True):
                await transport.close()


class _Outbox:
    """A write stream with no task behind it."""

    def __init__(self, write: Callable[[Sent], None]) -> None:
        self._write = write

    async def send(self, item: SessionMessage) -> None:
        data = item.message.model_dump_json(by_alias=True, exclude_unset=True).encode()
        headers = getattr(item.metadata, "headers", None) or {}
        self._write(Sent(json.loads(data), data, headers, *EARS.get()))

    async def aclose(self) -> None:
        """The link closes the transport."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
