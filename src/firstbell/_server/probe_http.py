"""The probe on streamable HTTP, written on h11 because it must decide when each byte leaves."""

import asyncio
import os
from collections import OrderedDict
from contextlib import suppress
from urllib.parse import urlsplit

import h11

from .._files.jsondoc import table
from . import rpc, stdio, validation
from .probe import Probe
from .rpc import Json

_MOST_BODY = 16 << 20
_MOST_SESSIONS = 1000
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
        self._write(h11.Data(b"event: message\ndata: " + rpc.dump(message) + b"\n"))

    def keep_alive(self) -> None:
        self._write(h11.Data(b": keep-alive\n\n"))

    def finish(self, message: Json | None, status: int = 200) -> None:
        if not self._streaming:
            body = rpc.dump(message) if message else b""
            self._headers.append((b"content-length", b"%d" % len(body)))
            self._start(status, b"application/json")
            self._write(h11.Data(body))
        elif message:
            self.send(message)
        self._write(h11.EndOfMessage())

    def _start(self, status: int, kind: bytes) -> None:
        self._write(
            h11.Response(status_code=status, headers=[(b"content-type", kind), *self._headers])
        )

    def _write(self, event: h11.Event) -> None:
        self._writer.write(self._http.send(event) or b"")


async def serve(probe: Probe, port: int) -> None:
    sessions: OrderedDict[bytes, stdio.Requests] = OrderedDict()

    async def exchange(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        http = h11.Connection(h11.SERVER)
        head, body = await _request(http, reader)
        headers, message = dict(head.headers), rpc.parse(body)
        opens = isinstance(message, dict) and message.get("method") == "initialize"
        session = os.urandom(8).hex().encode() if opens else headers.get(_SESSION, b"")
        response = _Response(http, writer, session if opens else b"")
        requests = sessions.setdefault(session, stdio.Requests())
        if len(sessions) > _MOST_SESSIONS:
            sessions.popitem(last=False)
        named = [(name.decode(), value.decode("latin-1")) for name, value in head.headers]
        is_modern = not probe.legacy and validation.is_modern(table(message), named)
        origin = urlsplit(headers.get(b"origin", b"//localhost").decode("latin-1")).hostname
        if origin not in ("localhost", "127.0.0.1", "::1"):
            response.finish(None, 403)  # a web page must not reach a server on loopback
        elif head.method != b"POST":
            response.finish(None, 405)
        elif not isinstance(message, dict):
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

            work = requests.start(message, probe.handle(message, response), reply)
            hung_up = asyncio.ensure_future(_silence(reader))
            await asyncio.wait([work, hung_up], return_when=asyncio.FIRST_COMPLETED)
            work.cancel("closed the connection")
            hung_up.cancel()
        await writer.drain()

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError, h11.ProtocolError, asyncio.CancelledError):
            await exchange(reader, writer)
        writer.close()

    server = await asyncio.start_server(connected, "127.0.0.1", port)
    port = server.sockets[0].getsockname()[1]
    stdio.log(f"probe: listening on http://127.0.0.1:{port}/mcp\n".encode())
    await asyncio.Event().wait()


async def _request(http: h11.Connection, reader: asyncio.StreamReader) -> tuple[h11.Request, bytes]:
    head, body = None, bytearray()
    while len(body) <= _MOST_BODY:
        event = http.next_event()
        if event is h11.NEED_DATA:
            http.receive_data(await reader.read(1 << 16))
        elif isinstance(event, h11.Request):
            head = event
        elif isinstance(event, h11.Data):
            body += event.data
        elif isinstance(event, h11.EndOfMessage) and head:
            return head, bytes(body)
        else:
            break
    raise ValueError("no whole request arrived")


async def _silence(reader: asyncio.StreamReader) -> None:
    with suppress(OSError):
        while await reader.read(1 << 16):
            pass
