"""The SSE transport of 2024: every answer comes on one stream, which says where to POST."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, aclosing

import httpx2

from . import client
from .client import EVENTS, Client
from .events import events_of
from .failures import CutError, FailedError
from .ledger import Ledger, Sent


class OldSse:
    def __init__(self, http: Client, ledger: Ledger) -> None:
        self._http = http
        self._ledger = ledger
        self._posts_to = ""
        self._opening = asyncio.Lock()

    async def open(self) -> None:
        async with AsyncExitStack() as opened:
            response = await self._http.request("GET", self._http.url, {"accept": EVENTS})
            opened.push_async_callback(response.aclose)
            if not client.has_events(response):
                raise FailedError("answered with no event stream")
            client.tell_of_bytes(response, lambda: self._ledger.note_all("byte"))
            events = await opened.enter_async_context(aclosing(events_of(response)))
            self._posts_to = await _where_to_post(events, response.url)
            self._ledger.spawn(self._listen(events, opened.pop_all()))

    async def deliver(self, sent: Sent) -> None:
        async with self._opening:
            if self._ledger.ended.done():  # so it has been reported as failed
                return
            try:
                if not self._posts_to:
                    await self.open()
            except FailedError as failure:
                self._ledger.end(FailedError(failure.what, "never sent", failure.status))
                return
        headers = {"content-type": "application/json"}
        await (await self._http.request("POST", self._posts_to, headers, sent.data)).aclose()
        sent.note("headers")

    async def close(self) -> None:
        """The stream's end is the session's."""

    async def _listen(
        self, events: AsyncGenerator[httpx2.ServerSentEvent], opened: AsyncExitStack
    ) -> None:
        failure: FailedError = CutError()
        try:
            async with opened:
                async for event in events:
                    if event.event == "message":
                        self._ledger.hear(event.data)
        except FailedError as error:
            failure = error
        self._ledger.end(failure)


async def _where_to_post(events: AsyncGenerator[httpx2.ServerSentEvent], url: httpx2.URL) -> str:
    async for event in events:
        if event.event == "endpoint":
            try:
                target = url.join(event.data)
            except httpx2.InvalidURL:
                break
            if not client.is_near(target, url):
                raise FailedError("asks for its messages to be sent to another server")
            return str(target)
    raise FailedError("did not say where to send its messages")
