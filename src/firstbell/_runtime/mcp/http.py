"""An HTTP client that has no limits of its own, and reports to the call that it serves."""

import json
from collections.abc import AsyncIterator, Callable, Mapping
from contextvars import ContextVar
from typing import cast

import anyio
import httpx2

from ..._model.race import Event
from . import lenient


class Exchange:
    """One call's view of its HTTP requests."""

    def __init__(self, note: Callable[[Event], None]) -> None:
        self.note = note
        self.status = 0
        self.in_session = False
        self.aborted = False
        self.scope: anyio.CancelScope | None = None

    def abort(self) -> None:
        """Hang up. On legacy SSE, POSTs go one at a time, so a stalled one would block the rest."""
        self.aborted = True
        if self.scope:
            self.scope.cancel()


EXCHANGE: ContextVar[Exchange | None] = ContextVar("exchange", default=None)


class Client(httpx2.AsyncClient):
    def __init__(self, headers: Mapping[str, str], on_bytes: Callable[[], None] | None) -> None:
        """`on_bytes` hears every GET stream: on legacy SSE, that is where all answers arrive."""
        super().__init__(
            headers=dict(headers),
            timeout=None,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
        )
        self.status = 0  # of the latest refusal
        self.posting = 0
        self._on_bytes = on_bytes

    async def send(
        self, request: httpx2.Request, *, stream: bool = False, **options: object
    ) -> httpx2.Response:
        exchange, posts = EXCHANGE.get(), request.method == "POST"
        if posts and "id" not in json.loads(await request.aread()):
            exchange = None  # a notification, such as the call's own cancellation
        response = httpx2.Response(202 if posts else 405, request=request)
        self.posting += posts
        try:
            with anyio.CancelScope() as scope:
                if exchange:
                    exchange.scope = scope
                if not (exchange and exchange.aborted):
                    response = await super().send(request, stream=True, **options)  # type: ignore[arg-type]
        finally:
            self.posting -= posts
        if response.is_closed:
            return response
        if response.is_error and (posts or self._on_bytes):
            self.status = response.status_code
        if exchange:
            exchange.status = response.status_code
            exchange.in_session = "mcp-session-id" in request.headers
            exchange.note("headers")
        on_bytes = self._on_bytes if not posts else None
        response.stream = _Body(cast(httpx2.AsyncByteStream, response.stream), exchange, on_bytes)
        if "content-encoding" not in response.headers:
            response.stream = _Mended(response.stream)
        if not stream:
            await response.aread()
        return response


class _Body(httpx2.AsyncByteStream):
    def __init__(
        self,
        inner: httpx2.AsyncByteStream,
        exchange: Exchange | None,
        on_bytes: Callable[[], None] | None,
    ) -> None:
        self._inner = inner
        self._exchange = exchange
        self._on_bytes = on_bytes

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks, exchange = aiter(self._inner), self._exchange
        while not (exchange and exchange.aborted):
            chunk = None
            with anyio.CancelScope() as scope:
                if exchange:
                    exchange.scope = scope
                chunk = await anext(chunks, None)
            if chunk is None:
                return
            if exchange:
                exchange.note("byte")
            if self._on_bytes:
                self._on_bytes()
            yield chunk

    async def aclose(self) -> None:
        await self._inner.aclose()


class _Mended(httpx2.AsyncByteStream):
    """Line by line, so that no character is split. Neither JSON nor an event is of use sooner."""

    def __init__(self, inner: httpx2.AsyncByteStream) -> None:
        self._inner = inner

    async def __aiter__(self) -> AsyncIterator[bytes]:
        partial = bytearray()
        async for chunk in self._inner:
            end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
            if end:
                yield lenient.mended(bytes(partial) + chunk[:end])
                partial.clear()
            partial += chunk[end:]
        if partial:
            yield lenient.mended(bytes(partial))

    async def aclose(self) -> None:
        await self._inner.aclose()
