"""MCP over a WebSocket: one message a frame."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

from websockets import (
    ConnectionClosed,
    InvalidHeaderValue,
    InvalidStatus,
    InvalidURI,
    Subprotocol,
    WebSocketException,
)
from websockets.asyncio.client import ClientConnection, connect

from ...._model.errors import FirstbellError
from ...._model.servers import Endpoint
from .. import child, tls
from . import failures
from .failures import FailedError
from .ledger import Ledger, Sent

_GOODBYE = 1.0


class _Direct(connect):
    def process_redirect(self, exc: Exception) -> Exception | str:
        """Headers may hold a token, which goes to no other server."""
        target = super().process_redirect(exc)
        if isinstance(target, str) and urlsplit(target)[:2] == urlsplit(self.uri)[:2]:
            return target
        return exc


class Socket:
    def __init__(self, endpoint: Endpoint, ledger: Ledger) -> None:
        self._endpoint = endpoint
        self._ledger = ledger
        self._socket: ClientConnection | None = None
        self._in_turn = asyncio.Lock()

    async def deliver(self, sent: Sent) -> None:
        async with self._in_turn:
            if self._ledger.ended.done():  # so it has been reported as failed
                return
            self._socket = self._socket or await self._open()
            if self._socket:
                with suppress(ConnectionClosed):  # the reader tells of that
                    await self._socket.send(sent.data.decode().strip())

    async def close(self) -> None:
        if self._socket:
            await self._socket.close()

    async def _open(self) -> ClientConnection | None:
        url = self._endpoint.url
        try:
            socket = await _Direct(
                url,
                subprotocols=[Subprotocol("mcp")],
                additional_headers=dict(self._endpoint.headers),
                ssl=tls.context() if url.startswith("wss") else None,
                open_timeout=None,
                ping_interval=None,
                close_timeout=_GOODBYE,
                max_size=child.MOST_MESSAGE_BYTES,
            )
        except InvalidStatus as error:
            failure = failures.of_status(
                error.response.status_code, None, "Give a token in a header"
            )
        except (InvalidHeaderValue, InvalidURI):  # their words would quote a secret
            failure = FailedError("has a URL, a redirect or a header that WebSockets forbid")
        except (OSError, ValueError, WebSocketException, FirstbellError) as error:
            failure = failures.of_error(error, url)
        else:
            self._ledger.spawn(self._listen(socket))
            return socket
        self._ledger.end(FailedError(failure.what, "never sent"))
        return None

    async def _listen(self, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed):
            async for data in socket:
                self._ledger.hear(data if isinstance(data, str) else data.decode(errors="replace"))
        self._ledger.end(FailedError("closed the connection"))
