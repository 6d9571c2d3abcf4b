"""An event stream's events, by way of httpx2's parser.

That parser holds up to four copies of a line. So a long one goes round it, and leaves a ticket.
"""

import os
import re
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import replace

import httpx2

from .. import child
from .client import EVENTS, too_large

_LONG = 1 << 20  # bytes
_DATA = b"data:"


async def events_of(response: httpx2.Response) -> AsyncGenerator[httpx2.ServerSentEvent]:
    """They end quietly where the stream breaks, since a break and an end have the same cure."""
    aside: dict[str, str] = {}  # by ticket
    lighter = httpx2.Response(
        200,
        headers={"content-type": EVENTS},
        content=_with_tickets(response, aside),
        request=response.request,
        default_encoding="utf-8-sig",
    )
    try:
        async for event in httpx2.EventSource(lighter, max_event_size=child.MOST_MESSAGE_BYTES):
            if aside:
                lines = [aside.pop(line, line) for line in event.data.split("\n")]
                event = replace(event, data="\n".join(lines))
            yield event
    except httpx2.SSEError:
        raise too_large() from None
    except httpx2.RequestError:
        return


async def _with_tickets(response: httpx2.Response, aside: dict[str, str]) -> AsyncIterator[bytes]:
    unfinished = bytearray()
    async for chunk in response.aiter_bytes():
        first_break = re.search(rb"[\r\n]", chunk)
        unfinished += chunk[: first_break.start()] if first_break else chunk
        if len(unfinished) + sum(map(len, aside.values())) > child.MOST_MESSAGE_BYTES:
            raise too_large()
        if not first_break:
            continue
        if len(unfinished) > _LONG and unfinished.startswith(_DATA):
            del unfinished[: len(_DATA) + unfinished.startswith(b" ", len(_DATA))]
            aside[ticket := os.urandom(16).hex()] = unfinished.decode(errors="replace")
            unfinished = bytearray(_DATA + ticket.encode())
        end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        yield bytes(unfinished) + chunk[first_break.start() : end]
        unfinished = bytearray(chunk[end:])
    yield bytes(unfinished)
