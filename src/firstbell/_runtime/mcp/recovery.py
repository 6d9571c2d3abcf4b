"""An HTTP client that outlasts a remote server's restart, unseen by the SDK above it.

The SDK keeps the session id that it was first given. When the server no longer knows that id, the
handshake is repeated here, and from then on each request's id is swapped for the new one. A request
that was refused for its session was never run, so it is the only kind that is sent again.
"""

import asyncio
import json
import math
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from typing import cast

import httpx2

Send = Callable[[httpx2.Request], Awaitable[httpx2.Response]]

_SESSION, _LAST_EVENT = "mcp-session-id", "last-event-id"
# The specification says 404. Many servers say 400, which has other causes too.
_ABOUT_THE_SESSION = re.compile(rb"session|not initiali[sz]ed", re.IGNORECASE)
_OUTAGE = (502, 503, 504)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0
_RESUME_PATIENCE = 10.0  # for each of the SDK's two tries at a broken response stream
_SSE_PATIENCE = 10.0
_INITIALIZED = b'{"jsonrpc":"2.0","method":"notifications/initialized"}'


class Recovery:
    def __init__(self, send: Send) -> None:
        self.server_speaks_sse = False  # it refused the handshake, and offers the old transport
        self._send = send
        self._handshake: httpx2.Request | None = None
        self._session: str | None = None  # the one that replaced the SDK's
        self._renewing = asyncio.Lock()
        self._listened_in: str | None = None  # the session of the last notification stream
        self._void_event: str | None = None  # an event id of an earlier session

    async def post(self, request: httpx2.Request, method: object) -> httpx2.Response:
        if method == "initialize":
            self._handshake, self._session = request, None
            response = await self._send(request)
            if response.status_code in (400, 404, 405):
                self.server_speaks_sse = await self._offers_sse(request)
            return response
        response = await self.send(request)
        # An answer or a cancellation means nothing to a new session.
        is_news = method not in (None, "notifications/cancelled")
        if is_news and await _is_forgotten(response) and await self._renew(request):
            return await self.send(request)
        return response

    async def send(self, request: httpx2.Request) -> httpx2.Response:
        if self._session and _SESSION in request.headers:
            request.headers[_SESSION] = self._session
        return await self._send(request)

    async def resume(self, request: httpx2.Request) -> httpx2.Response:
        """Reopen a call's response stream. The call ran, so a new session would not help."""
        return await _through_outage(self.send, request, _RESUME_PATIENCE)

    async def listen(self, request: httpx2.Request) -> httpx2.Response:
        """Open the notification stream. Once it has worked, it is tried for as long as it takes."""
        if self._listened_in is None:
            response = await self.send(request)
        else:
            response = await _through_outage(self._listen_again, request, math.inf)
            if await _is_forgotten(response) and await self._renew(request):
                response = await _through_outage(self._listen_again, request, math.inf)
        if response.is_success:
            self._listened_in = request.headers.get(_SESSION, "")
            response.stream = _EndsQuietly(cast(httpx2.AsyncByteStream, response.stream))
        return response

    async def _listen_again(self, request: httpx2.Request) -> httpx2.Response:
        event = request.headers.get(_LAST_EVENT)
        if event and self._session not in (None, self._listened_in):
            self._void_event = event
        if event and event == self._void_event:
            del request.headers[_LAST_EVENT]
        return await self.send(request)

    async def _renew(self, refused: httpx2.Request) -> bool:
        async with self._renewing:
            if self._session not in (None, refused.headers[_SESSION]):
                return True  # another request has just done so
            if (handshake := self._handshake) is None:
                return False
            async with aclosing(await self._send(handshake)) as response:
                if not (response.is_success and await _has_result(response)):
                    return False
            if not (session := response.headers.get(_SESSION)):
                return False
            headers = {"content-type": "application/json", "accept": handshake.headers["accept"]}
            ready = _like(refused, "POST", headers | {_SESSION: session}, _INITIALIZED)
            await (await self._send(ready)).aclose()
            self._session = session
            return True

    async def _offers_sse(self, refused: httpx2.Request) -> bool:
        """On the old transport, a GET opens a stream whose first event is `endpoint`."""
        with suppress(httpx2.HTTPError, TimeoutError):
            async with asyncio.timeout(_SSE_PATIENCE):
                request = _like(refused, "GET", {"accept": "text/event-stream"})
                async with aclosing(await self._send(request)) as response:
                    async for event in httpx2.EventSource(response):
                        return event.event == "endpoint"
        return False


class _EndsQuietly(httpx2.AsyncByteStream):
    """The SDK reopens a stream that ends, but gives up on one that has broken twice."""

    def __init__(self, inner: httpx2.AsyncByteStream) -> None:
        self._inner = inner

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with suppress(httpx2.TransportError):
            async for chunk in self._inner:
                yield chunk

    async def aclose(self) -> None:
        await self._inner.aclose()


async def _through_outage(send: Send, request: httpx2.Request, patience: float) -> httpx2.Response:
    pause = _FIRST_PAUSE
    while True:
        try:
            response = await send(request)
            if response.status_code not in _OUTAGE or patience <= 0:
                return response
            await response.aclose()
        except httpx2.TransportError:
            if patience <= 0:
                raise
        await asyncio.sleep(pause)
        patience, pause = patience - pause, min(pause * 2, _LONGEST_PAUSE)


async def _is_forgotten(response: httpx2.Response) -> bool:
    if _SESSION not in response.request.headers or response.status_code not in (400, 404):
        return False
    body = await response.aread()
    return response.status_code == 404 or bool(_ABOUT_THE_SESSION.search(body))


async def _has_result(response: httpx2.Response) -> bool:
    with suppress(ValueError, TypeError, httpx2.SSEError):
        if "text/event-stream" not in response.headers.get("content-type", ""):
            return "result" in json.loads(await response.aread())
        async for event in httpx2.EventSource(response):
            if event.data and "method" not in (message := json.loads(event.data)):
                return "result" in message
    return False


def _like(
    request: httpx2.Request, method: str, headers: dict[str, str], body: bytes | None = None
) -> httpx2.Request:
    """A request to the same server, with the user's headers."""
    own = ("content-length", "content-type", _LAST_EVENT)
    kept = {name: value for name, value in request.headers.items() if name not in own}
    return httpx2.Request(
        method, request.url, headers=kept | headers, content=body, extensions=request.extensions
    )
