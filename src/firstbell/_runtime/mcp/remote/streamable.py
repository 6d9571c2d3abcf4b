"""Streamable HTTP, of both generations. It outlasts a server's restart and a broken stream.

A request is sent again only if it was refused for a lost session, and a ping is refused alike.
"""

import asyncio
import json
import math
import re
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import TypeGuard

import httpx2

from ...._files.jsondoc import parsed, table
from . import client
from .client import EVENTS, Client, RefusalError
from .events import events_of
from .failures import CutError, FailedError
from .ledger import Json, Ledger, Sent

_SESSION, _VERSION = "mcp-session-id", "mcp-protocol-version"
_POSTED = {"accept": f"application/json, {EVENTS}", "content-type": "application/json"}
# The specification says 404. Many servers say 400, which has other causes too.
_ABOUT_THE_SESSION = re.compile(r"session|not initiali[sz]ed", re.IGNORECASE)
_NO_SUCH_METHOD = -32601
# 0 is no status at all, as when the connection is refused. 409 comes from a server that allows one
# stream, until it notices that a proxy has cut the last one.
_OUTAGE = (0, 408, 409, 429, 502, 503, 504)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0
_RESUME_PATIENCE = 20.0
_PING = b'{"jsonrpc":"2.0","id":"firstbell-ping","method":"ping"}'
_INITIALIZED = b'{"jsonrpc":"2.0","method":"notifications/initialized"}'


@dataclass
class _Place:
    """How far a stream has been read."""

    event: str = ""
    pause: float = 1.0  # before it is opened again; the server may set it


class Streamable:
    def __init__(self, http: Client, ledger: Ledger) -> None:
        self._http = http
        self._ledger = ledger
        self._handshake: Sent | None = None
        self._session: dict[str, str] = {}  # the headers that name it and its version
        self._renewing = asyncio.Lock()
        self._listening: asyncio.Task[None] | None = None

    async def deliver(self, sent: Sent) -> None:
        if sent.method == "initialize":
            answer, session = await self._greet(sent)
            if "result" in answer:
                self._handshake, self._session = sent, session
            self._ledger.hear(json.dumps({"jsonrpc": "2.0"} | answer), sent)
            if self._ledger.awaits(sent):
                raise FailedError("answered `initialize` with something that is not JSON-RPC")
            return
        if sent.method == "notifications/cancelled" and not self._handshake:
            return  # in the 2026 protocol, hanging up has said it
        session = self._session
        try:
            response = await self._post(sent.data, {**sent.headers, **session})
        except RefusalError as refusal:
            # An answer or a cancellation means nothing to a new session.
            is_news = sent.method not in (None, "notifications/cancelled")
            if not (is_news and (lost := await self._loss_of(session, refusal))):
                raise
            if _gist(lost) != _gist(refusal):  # the tool ran, and the session went afterwards
                with suppress(FailedError):
                    await self._renew(session)
                raise
            await self._renew(session)
            session = self._session
            response = await self._post(sent.data, {**sent.headers, **session})
        async with aclosing(response):
            if sent.is_request:
                await self._read_answer(response, sent, session)
        if sent.method == "notifications/initialized" and _SESSION in session:
            self._listen()

    async def close(self) -> None:
        if _SESSION in self._session:
            with suppress(FailedError):
                await (await self._http.request("DELETE", self._http.url, self._session)).aclose()

    async def _post(self, data: bytes, headers: dict[str, str]) -> httpx2.Response:
        return await self._http.request("POST", self._http.url, _POSTED | headers, data)

    async def _greet(self, handshake: Sent) -> tuple[Json, dict[str, str]]:
        """The server's answer, and the headers of the session that it opens."""
        async with aclosing(await self._post(handshake.data, {})) as response:
            answer = await _first_answer(response, self._ledger)
        version = table(answer.get("result")).get("protocolVersion")
        named = {_SESSION: response.headers.get(_SESSION), _VERSION: version}
        return answer, {key: value for key, value in named.items() if _fits_a_header(value)}

    async def _loss_of(self, session: dict[str, str], refusal: RefusalError) -> FailedError | None:
        """How a ping is refused, if the session is gone. A tool's own error can look the same."""
        if _SESSION not in session or not _looks_forgotten(refusal):
            return None
        try:
            await (await self._post(_PING, session)).aclose()
        except FailedError as failure:
            return failure if _looks_forgotten(failure) else None
        return None

    async def _renew(self, lost: dict[str, str]) -> None:
        async with self._renewing:
            if self._session is not lost or not self._handshake:
                return  # another request has just done so
            try:
                answer, session = await self._greet(self._handshake)
                if "result" not in answer:
                    raise FailedError("lost its session, and refused a new one")
                await (await self._post(_INITIALIZED, session)).aclose()
            except FailedError as failure:
                raise FailedError(failure.what, "refused") from failure
            self._session = session  # no sooner, or a request could use it before it is ready
        if self._listening and self._listening.done():
            self._listen()

    async def _read_answer(
        self, response: httpx2.Response, request: Sent, session: dict[str, str]
    ) -> None:
        request.note("headers")
        request.on_response(response.headers)
        client.tell_of_bytes(response, lambda: request.note("byte"))
        if not client.has_events(response):
            self._ledger.hear(await client.body_of(response), request)
            if self._ledger.awaits(request):
                raise _no_answer(response)
            return
        place, least_pause = _Place(), 0.0
        await self._read_events(response, place, request)
        # A server may end the stream on purpose, again and again. The call's timers limit that.
        while self._ledger.awaits(request):
            if not place.event:
                raise CutError
            await asyncio.sleep(max(place.pause, least_pause))
            try:  # the call ran, so a new session would not help
                resumed = await self._reopen(place, session, _RESUME_PATIENCE)
            except FailedError as failure:
                raise CutError from failure
            client.tell_of_bytes(resumed, lambda: request.note("byte"))
            before = place.event
            await self._read_events(resumed, place, request)
            is_stalled = place.event == before
            least_pause = min(least_pause + _FIRST_PAUSE, _LONGEST_PAUSE) if is_stalled else 0

    async def _read_events(
        self, response: httpx2.Response, place: _Place, request: Sent | None
    ) -> None:
        async with aclosing(response), aclosing(events_of(response)) as events:
            async for event in events:
                if _fits_a_header(event.id):
                    place.event = event.id
                if event.retry is not None:
                    place.pause = min(max(event.retry, 50), 60_000) / 1000
                if event.event == "message":
                    self._ledger.hear(event.data, request, is_event=True)
                if request and not self._ledger.awaits(request):
                    return

    async def _reopen(
        self, place: _Place, session: dict[str, str], patience: float
    ) -> httpx2.Response:
        headers = {"accept": EVENTS, **session}
        if place.event:
            headers["last-event-id"] = place.event
        pause = _FIRST_PAUSE
        while True:
            try:
                response = await self._http.request("GET", self._http.url, headers)
                break
            except FailedError as failure:
                if failure.status not in _OUTAGE or patience <= 0:
                    raise
            await asyncio.sleep(pause)
            patience, pause = patience - pause, min(pause * 2, _LONGEST_PAUSE)
        if not client.has_events(response):
            await response.aclose()
            raise _no_answer(response)
        return response

    def _listen(self) -> None:
        if self._listening:
            self._listening.cancel()
        self._listening = self._ledger.spawn(self._hear_news())

    async def _hear_news(self) -> None:
        """The stream for notifications. Once it has worked, it is tried for as long as it takes."""
        place, session, has_worked = _Place(), self._session, False
        with suppress(FailedError):  # a server need not offer one
            while True:
                if session is not self._session:  # an event's id is of its session alone
                    place, session = _Place(), self._session
                try:
                    response = await self._reopen(place, session, math.inf if has_worked else 0)
                except RefusalError as refusal:
                    if not (has_worked and await self._loss_of(session, refusal)):
                        raise
                    await self._renew(session)
                    has_worked = False
                    continue
                has_worked = True
                await self._read_events(response, place, None)
                await asyncio.sleep(place.pause)


async def _first_answer(response: httpx2.Response, ledger: Ledger) -> Json:
    if not client.has_events(response):
        if answer := table(parsed(await client.body_of(response))):
            return answer
        raise _no_answer(response)
    async with aclosing(events_of(response)) as events:
        async for event in events:
            message = table(parsed(event.data))
            if "result" in message or "error" in message:
                return message
            ledger.hear(event.data)
    raise CutError


def _no_answer(response: httpx2.Response) -> FailedError:
    is_page = "html" in response.headers.get("content-type", "")
    what = "a web page" if is_page else "no JSON-RPC answer"
    return FailedError(f"answered HTTP {response.status_code} with {what}")


def _looks_forgotten(failure: FailedError) -> bool:
    body = failure.body if isinstance(failure, RefusalError) else ""
    if _ABOUT_THE_SESSION.search(body):
        return failure.status in (400, 404)
    return failure.status == 404 and table(failure.said).get("code") != _NO_SUCH_METHOD


def _gist(failure: FailedError) -> tuple[object, ...]:
    """Without the error's data, or any word with a digit: those may be a time or a trace's id."""
    said = table(failure.said)
    return failure.status, said.get("code"), re.findall(r"\b[^\W\d]+\b", said.get("message", ""))


def _fits_a_header(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and bool(re.fullmatch(r"[!-~]([ -~]*[!-~])?", value))
