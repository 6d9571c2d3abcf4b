"""The probe on streamable HTTP, written on h11 because it must decide when each byte leaves."""

import asyncio
import base64
import hmac
import os
from collections import OrderedDict
from contextlib import suppress
from urllib.parse import urlsplit

import h11

from .._files.jsondoc import table
from .._model.errors import FirstbellError
from . import rpc, stdio, validation
from .probe import Probe
from .rpc import Json

_MOST_BODY, _MOST_UNREAD = 16 << 20, 1 << 20
_MOST_CONNECTIONS = 500
_TO_SEND_A_REQUEST_S = 30
_TO_READ_A_RESULT_S = 600
_MOST_SESSIONS = 1000
_CHECKS = (b"GET", b"HEAD", b"OPTIONS")
_SESSION = b"mcp-session-id"


class _Response:
    def __init__(self, http: h11.Connection, writer: asyncio.StreamWriter, session: bytes) -> None:
        self._http = http
        self._writer = writer
        self._headers = [(b"connection", b"close"), *([(_SESSION, session)] if session else [])]
        self._streaming = False

    def open(self, unbuffered: bool) -> None:
        self._streaming = True
        if unbuffered:
            self._headers.append((b"x-accel-buffering", b"no"))
        self._start(200, b"text/event-stream")

    def send(self, message: Json) -> None:
        if "id" in message or not self._is_unread():
            self._write(h11.Data(b"event: message\ndata: " + rpc.dump(message) + b"\n"))

    def keep_alive(self, pad: int) -> None:
        if not self._is_unread():
            self._write(h11.Data(b": keep-alive%s\n\n" % base64.b64encode(os.urandom(pad))))

    def finish(self, message: Json | None, status: int = 200) -> None:
        if not self._streaming:
            if status == 401:
                self._headers.append((b"www-authenticate", b"Bearer"))
            body = rpc.dump(message) if message else b""
            self._headers.append((b"content-length", b"%d" % len(body)))
            self._start(status, b"application/json")
            self._write(h11.Data(body))
        elif message:
            self.send(message)
        self._write(h11.EndOfMessage())

    def _is_unread(self) -> bool:
        """What a client does not read must not pile up here."""
        return self._writer.transport.get_write_buffer_size() > _MOST_UNREAD

    def _start(self, status: int, kind: bytes) -> None:
        self._write(
            h11.Response(status_code=status, headers=[(b"content-type", kind), *self._headers])
        )

    def _write(self, event: h11.Event) -> None:
        self._writer.write(self._http.send(event) or b"")


class _Site:
    def __init__(self, probe: Probe, token: str) -> None:
        self._probe = probe
        self._token = token
        self._sessions: OrderedDict[bytes, stdio.Requests] = OrderedDict()
        self._connections = 0

    async def connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._connections += 1
        try:
            with suppress(OSError, ValueError, h11.ProtocolError, asyncio.CancelledError):
                if self._connections <= _MOST_CONNECTIONS:
                    await self._exchange(reader, writer)
                    writer.close()
                    await asyncio.wait_for(writer.wait_closed(), _TO_READ_A_RESULT_S)
        finally:
            self._connections -= 1
            writer.transport.abort()

    async def _exchange(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        http = h11.Connection(h11.SERVER)
        async with asyncio.timeout(_TO_SEND_A_REQUEST_S):
            head = await _next_event(http, reader)
            if not isinstance(head, h11.Request):
                return
            status = self._status_of(head)
            body = await _body(http, reader, keeps=status is None)
        if status:
            _Response(http, writer, b"").finish(None, status)
            return
        message = rpc.parse(body)
        opens = table(message).get("method") == "initialize"
        session = os.urandom(8).hex().encode() if opens else dict(head.headers).get(_SESSION, b"")
        response = _Response(http, writer, session if opens else b"")
        requests = self._sessions.setdefault(session, stdio.Requests())
        if len(self._sessions) > _MOST_SESSIONS:
            self._sessions.popitem(last=False)
        named = [(name.decode(), value.decode("latin-1")) for name, value in head.headers]
        is_modern = not self._probe.legacy and validation.is_modern(table(message), named)
        if not isinstance(message, dict):
            response.finish(rpc.refuse({}, rpc.PARSE_ERROR, "Not a JSON-RPC message"), 400)
        elif not rpc.is_request(message):
            requests.cancel(message)
            response.finish(None, 202)
        elif is_modern and (refusal := validation.refusal(message, named)):
            response.finish(refusal, validation.status_of(refusal))
        else:

            def reply(answer: Json) -> None:
                is_unknown = is_modern and message["method"] != "tools/call"
                response.finish(answer, validation.status_of(answer) if is_unknown else 200)

            work = requests.start(message, self._probe.handle(message, response), reply)
            hung_up = asyncio.ensure_future(_silence(reader))
            await asyncio.wait([work, hung_up], return_when=asyncio.FIRST_COMPLETED)
            work.cancel("closed the connection")
            hung_up.cancel()

    def _status_of(self, head: h11.Request) -> int | None:
        """For a request that is answered with no more than that."""
        headers = dict(head.headers)
        is_for_a_stream = b"text/event-stream" in headers.get(b"accept", b"")
        if (
            head.method in _CHECKS
            and head.target.partition(b"?")[0] == b"/"
            and not is_for_a_stream
        ):
            return 200  # a balancer asks whether the server is up
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        has_token = hmac.compare_digest(given.strip(), os.fsencode(self._token))
        if self._token and not (has_token and scheme.lower() == b"bearer"):
            return 401
        origin = urlsplit(headers.get(b"origin", b"//localhost").decode("latin-1")).hostname
        if origin not in ("localhost", "127.0.0.1", "::1"):
            return 403  # a web page must not reach a server on loopback
        return None if head.method == b"POST" else 405


async def serve(probe: Probe, address: str, port: int, token: str) -> None:
    try:
        server = await asyncio.start_server(_Site(probe, token).connected, address, port)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise FirstbellError(f"cannot listen on port {port} of {address}: {reason}") from None
    port = server.sockets[0].getsockname()[1]
    host = f"[{address}]" if ":" in address else address
    stdio.log(f"probe: listening on http://{host}:{port}/mcp\n".encode())
    await asyncio.Event().wait()


async def _next_event(http: h11.Connection, reader: asyncio.StreamReader) -> object:
    while (event := http.next_event()) is h11.NEED_DATA:
        http.receive_data(await reader.read(1 << 16))
    return event


async def _body(http: h11.Connection, reader: asyncio.StreamReader, *, keeps: bool) -> bytes:
    """A refused request is read too, or its sender could miss the refusal."""
    body, size = bytearray(), 0
    while isinstance(event := await _next_event(http, reader), h11.Data) and size <= _MOST_BODY:
        size += len(event.data)
        if keeps:
            body += event.data
    if not isinstance(event, h11.EndOfMessage):
        raise ValueError("no whole request arrived")
    return bytes(body)


async def _silence(reader: asyncio.StreamReader) -> None:
    with suppress(OSError):
        while await reader.read(1 << 16):
            pass
