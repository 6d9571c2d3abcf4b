"""An HTTP client that has no limits of its own, and reports to the call that it serves."""

import json
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from typing import cast

import anyio
import httpx2

from ..._model.race import Event
from ..._model.servers import Endpoint
from . import lenient, tls
from .recovery import Recovery
from .signed import Signer


class Exchange:
    """One call's view of its HTTP requests."""

    def __init__(self, note: Callable[[Event], None]) -> None:
        self.note = note
        self.status = 0
        self.aborted = False
        self.scope: anyio.CancelScope | None = None

    def abort(self) -> None:
        """Hang up. On legacy SSE, POSTs go one at a time, so a stalled one would block the rest."""
        self.aborted = True
        if self.scope:
            self.scope.cancel()


EXCHANGE: ContextVar[Exchange | None] = ContextVar("exchange", default=None)


class Client(httpx2.AsyncClient):
    def __init__(self, endpoint: Endpoint, on_bytes: Callable[[], None] | None) -> None:
        """`on_bytes` hears every GET stream: on legacy SSE, that is where all answers arrive."""
        super().__init__(
            headers=dict(endpoint.headers),
            verify=tls.context(),
            timeout=None,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
        )
        self.status = 0  # of the latest refusal
        self.posting = 0
        self._was_challenged = False
        self.signer = Signer(endpoint)
        self.recovery = Recovery(self._send_once)
        self._on_bytes = on_bytes

    async def send(
        self, request: httpx2.Request, *, stream: bool = False, **options: object
    ) -> httpx2.Response:
        exchange, posts = EXCHANGE.get(), request.method == "POST"
        message = json.loads(await request.aread()) if posts else {}
        if posts and not ("id" in message and "method" in message):
            exchange = None  # a notification, such as the call's own cancellation, or an answer
        response = None
        self.posting += posts
        try:
            with anyio.CancelScope() as scope:
                if exchange:
                    exchange.scope = scope
                if not (exchange and exchange.aborted):
                    response = await self._routed(request, message.get("method"), exchange)
        finally:
            self.posting -= posts
        if response is None:
            return httpx2.Response(202 if posts else 405, request=request)
        if message.get("method") == "initialize" and self._was_challenged and response.is_error:
            # The older handshake is only being tried because the newer one wanted a sign-in.
            await response.aclose()
            response = httpx2.Response(401, request=request)
        if posts:
            self._was_challenged = response.status_code == 401
        if response.is_error and (posts or self._on_bytes):
            self.status = response.status_code
        if exchange:
            exchange.status = response.status_code
            exchange.note("headers")
        if response.is_closed:  # it has been read whole
            return response
        on_bytes = self._on_bytes if not posts else None
        response.stream = _Body(cast(httpx2.AsyncByteStream, response.stream), exchange, on_bytes)
        if "content-encoding" not in response.headers:
            response.stream = _Mended(response.stream)
        if not stream:
            await response.aread()
        return response

    async def _routed(
        self, request: httpx2.Request, method: object, exchange: Exchange | None
    ) -> httpx2.Response:
        if self._on_bytes:  # the old transport has no session to recover
            return await self._send_once(request)
        if request.method == "POST":
            return await self.recovery.post(request, method)
        if request.method != "GET":
            return await self.recovery.send(request)
        return await (self.recovery.resume if exchange else self.recovery.listen)(request)

    async def _send_once(self, request: httpx2.Request) -> httpx2.Response:
        auth = self.signer.auth()
        try:
            return await super().send(request, stream=True, auth=auth, follow_redirects=False)
        except Exception as error:
            if auth and (refusal := await self.signer.refusal(error, request)):
                return refusal
            raise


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
