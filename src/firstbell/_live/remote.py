"""A server behind a URL, spoken to plainly: nothing is retried, and nobody is signed in."""

import asyncio
import json
import ssl
from abc import abstractmethod
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import httpx2

from .._files.jsondoc import table
from .._model.servers import Endpoint
from .._model.starts import VERSION_KEY, Refusal, Watched
from .._runtime.mcp import tls
from .._runtime.mcp.remote.client import is_near
from .channel import Channel, Json

_MOST_BYTES = 64 << 20
_MOST_REDIRECTS = 5
_BRIEF_S = 3.0
_SIGN_IN_PAGES = ("oauth-protected-resource", "oauth-authorization-server")


class _Remote(Channel):
    transport: str

    def __init__(self, endpoint: Endpoint, folder: str) -> None:
        super().__init__(folder)
        self._endpoint = endpoint
        self._refusal: Refusal | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._turn = asyncio.Event()  # set when the next message may go

    def send(self, message: Json) -> None:
        earlier, self._turn = self._turn, asyncio.Event()
        self._spawn(self._in_turn(message, earlier, self._turn))

    async def close(self, watched: Watched) -> Watched:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        return watched._replace(transport=self.transport, refusal=self._refusal)

    @abstractmethod
    async def _deliver(self, message: Json) -> None: ...

    async def _in_turn(self, message: Json, earlier: asyncio.Event, own: asyncio.Event) -> None:
        await earlier.wait()
        if "id" in message:  # its answer may take long, or never come
            own.set()
        await self._deliver(message)
        own.set()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.ensure_future(work)
        task.add_done_callback(self._finished)
        self._tasks.append(task)

    def _finished(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            self._refusal = self._refusal or _refusal_of(error)
            self._end()

    def _hear_text(self, text: str | bytes) -> None:
        with suppress(ValueError, RecursionError):
            self._hear(json.loads(text))


class _Http(_Remote):
    def __init__(self, endpoint: Endpoint, folder: str) -> None:
        super().__init__(endpoint, folder)
        self._client = httpx2.AsyncClient(verify=tls.context(), timeout=None)

    async def close(self, watched: Watched) -> Watched:
        watched = await super().close(watched)
        await self._client.aclose()
        return watched

    async def _request(
        self, verb: str, url: str, headers: dict[str, str], message: Json | None = None
    ) -> httpx2.Response:
        """Only a redirect that keeps the method and the origin is followed."""
        headers = {**self._endpoint.headers, **headers}
        for _ in range(_MOST_REDIRECTS):
            request = self._client.build_request(verb, url, headers=headers, json=message)
            response = await self._client.send(request, stream=True)
            target = request.url.join(response.headers.get("location", ""))
            keeps_method = response.status_code in (307, 308) or verb == "GET"
            if not (response.is_redirect and keeps_method and is_near(target, request.url)):
                break
            await response.aclose()
            url = str(target)
        return response

    async def _refused(self, response: httpx2.Response) -> Refusal | None:
        status = response.status_code
        if response.is_redirect:
            target = response.url.join(response.headers.get("location", ""))
            return Refusal("moved", status, str(target))
        if status in (401, 403):
            return Refusal("status", status, offers_sign_in=await self._offers_sign_in(response))
        if response.is_error:
            return Refusal("status", status)
        return Refusal("web page", status) if "html" in _kind(response) else None

    async def _offers_sign_in(self, response: httpx2.Response) -> bool:
        if "resource_metadata" in response.headers.get("www-authenticate", ""):
            return True
        for page in _SIGN_IN_PAGES:
            for path in dict.fromkeys(("", response.url.path.rstrip("/"))):
                url = response.url.join(f"/.well-known/{page}{path}")
                with suppress(httpx2.HTTPError):
                    async with self._client.stream("GET", url, timeout=_BRIEF_S) as found:
                        if found.is_success and "json" in _kind(found):
                            return True
        return False


class Streamable(_Http):
    transport = "http"

    def __init__(self, endpoint: Endpoint, folder: str) -> None:
        super().__init__(endpoint, folder)
        self._session: dict[str, str] = {}  # its headers

    async def open(self) -> None:
        self._turn.set()

    async def close(self, watched: Watched) -> Watched:
        if "mcp-session-id" in self._session:
            with suppress(httpx2.HTTPError, TimeoutError):
                async with asyncio.timeout(_BRIEF_S):
                    await self._request("DELETE", self._endpoint.url, self._session)
        return await super().close(watched)

    def _hear(self, message: object) -> bool:
        version = table(table(message).get("result")).get("protocolVersion")
        if isinstance(version, str) and version.isascii() and version.isprintable():
            self._session["mcp-protocol-version"] = version
        return super()._hear(message)

    async def _deliver(self, message: Json) -> None:
        headers = {"accept": "application/json, text/event-stream", **self._session}
        if version := table(table(message.get("params")).get("_meta")).get(VERSION_KEY):
            headers |= {"mcp-protocol-version": version, "mcp-method": message["method"]}
        response = await self._request("POST", self._endpoint.url, headers, message)
        if response.is_success and (session := response.headers.get("mcp-session-id")):
            self._session["mcp-session-id"] = session
        if "id" in message and "method" in message:
            self._refusal = await self._refused(response)
            await self._read(response)
            if not self._answers[message["id"]].done():
                self._refusal = self._refusal or Refusal("status", response.status_code)
                self._hear({"jsonrpc": "2.0", "id": message["id"], "error": {}})
        await response.aclose()

    async def _read(self, response: httpx2.Response) -> None:
        if "event-stream" in _kind(response):
            async for event in httpx2.EventSource(response, max_event_size=_MOST_BYTES):
                self._hear_text(event.data)
        elif "json" in _kind(response):
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _MOST_BYTES:
                    return
            self._hear_text(bytes(body))


class OldSse(_Http):
    transport = "sse"
    _posts_to = ""

    async def open(self) -> None:
        self._spawn(self._listen(self._turn))

    async def _listen(self, is_ready: asyncio.Event) -> None:
        response = await self._request("GET", self._endpoint.url, {"accept": "text/event-stream"})
        self._refusal = await self._refused(response)
        if "event-stream" in _kind(response) and not self._refusal:
            async for event in httpx2.EventSource(response, max_event_size=_MOST_BYTES):
                if event.event != "endpoint":
                    self._hear_text(event.data)
                elif is_near(target := response.url.join(event.data), response.url):
                    self._posts_to = str(target)
                    is_ready.set()
        self._refusal = self._refusal or Refusal("status", response.status_code)
        self._end()

    async def _deliver(self, message: Json) -> None:
        response = await self._request("POST", self._posts_to, {}, message)
        await response.aclose()
        if response.is_error:
            self._refusal = await self._refused(response)
            self._end()


class Socket(_Remote):
    transport = "ws"

    async def open(self) -> None:
        self._spawn(self._listen(self._turn))

    async def _listen(self, is_ready: asyncio.Event) -> None:
        from websockets import Subprotocol
        from websockets.asyncio.client import connect

        async with connect(
            self._endpoint.url,
            subprotocols=[Subprotocol("mcp")],
            additional_headers=dict(self._endpoint.headers),
            ssl=tls.context() if self._endpoint.url.startswith("wss") else None,
            open_timeout=None,
            close_timeout=_BRIEF_S,
            max_size=_MOST_BYTES,
        ) as self._socket:
            is_ready.set()
            async for text in self._socket:
                self._hear_text(text)
        self._refusal = Refusal("unreachable")
        self._end()

    async def _deliver(self, message: Json) -> None:
        await self._socket.send(json.dumps(message))


def _kind(response: httpx2.Response) -> str:
    return str(response.headers.get("content-type", "")).lower()


def _refusal_of(error: BaseException) -> Refusal:
    if status := getattr(getattr(error, "response", None), "status_code", 0):
        return Refusal("status", status)
    if isinstance(error, httpx2.InvalidURL | httpx2.UnsupportedProtocol | ValueError):
        return Refusal("bad url")
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ConnectionRefusedError):
            return Refusal("refused")
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Refusal("certificate", detail=cause.verify_message)
        if isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        else:
            cause = cause.__cause__ or cause.__context__
    return Refusal("unreachable")
