"""A remote server behind `wrap`, through the SDK's transports and nothing above them."""

import asyncio
from collections.abc import Callable
from typing import Any

import anyio
from mcp import MCPError
from mcp.shared import inbound
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import jsonrpc_message_adapter

from .._files.jsondoc import items, table
from .._model.servers import Endpoint
from .._runtime.mcp.http import EXCHANGE, Exchange
from .._runtime.mcp.link import Link
from . import rpc
from .rpc import Json

_GOODBYE = 2.0


class Remote:
    def __init__(self, endpoint: Endpoint, hear: Callable[[bytes], None]) -> None:
        self._link = Link(endpoint)
        self._hear = hear
        self._outbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._scope = anyio.CancelScope()
        self._open: dict[rpc.Id, tuple[str, Exchange]] = {}
        self._version: str | None = None
        self._schemas: dict[str, Any] = {}
        self._fault = "closed the connection"

    async def run(self) -> str:
        try:
            with self._scope:
                async with self._link.open() as (read, write), anyio.create_task_group() as group:
                    group.start_soon(self._write, write, group.cancel_scope)
                    async for item in read:
                        if not isinstance(item, Exception) and not self._read(item):
                            break
                    group.cancel_scope.cancel()
        except Exception as error:
            self._fault = self._link.fault(error)
        return f"{self._fault}."

    def send(self, line: bytes) -> None:
        self._outbox.put_nowait(line)

    def close(self) -> None:
        self._outbox.put_nowait(None)
        self._scope.deadline = anyio.current_time() + _GOODBYE

    async def _write(self, stream: Any, group: anyio.CancelScope) -> None:
        while line := await self._outbox.get():
            message = table(rpc.parse(line))
            try:
                typed = jsonrpc_message_adapter.validate_python(message, by_name=False)
            except ValueError:
                self._hear(rpc.dump(rpc.refuse(message, rpc.PARSE_ERROR, "Not a JSON-RPC message")))
                continue
            exchange = None
            if rpc.is_request(message):
                exchange = Exchange(lambda _: None)
                self._open[message["id"]] = message["method"], exchange
            elif (cancelled := rpc.cancelled(message)) in self._open:
                self._open.pop(cancelled)[1].abort()
            EXCHANGE.set(exchange)
            await stream.send(
                SessionMessage(typed, ClientMessageMetadata(headers=self._headers(message)))
            )
        await self._link.flush()
        group.cancel()

    def _headers(self, message: Json) -> dict[str, str]:
        """What a client on HTTP would have added. One on stdio knows nothing of it."""
        method, params = message.get("method"), rpc.params(message)
        modern = rpc.meta(message).get(rpc.VERSION_KEY)
        if not modern:
            known = self._version and method != "initialize"
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: str(self._version)} if known else {}
        headers = {
            inbound.MCP_PROTOCOL_VERSION_HEADER: str(modern),
            inbound.MCP_METHOD_HEADER: str(method),
        }
        if isinstance(name := params.get(inbound.NAME_BEARING_METHODS.get(str(method), "")), str):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
            mirrored = inbound.x_mcp_header_map(
                self._schemas.get(name) if method == "tools/call" else None
            )
            headers |= inbound.mcp_param_headers(mirrored, rpc.arguments(message))
        return headers

    def _read(self, item: SessionMessage) -> bool:
        """Pass a message on, and say whether the connection is still of use."""
        message = item.message.model_dump(mode="json", by_alias=True, exclude_unset=True)
        answers = "method" not in message and message.get("id") in self._open
        method, exchange = self._open.pop(message["id"]) if answers else ("", None)
        result = table(message.get("result"))
        if method == "initialize":
            self._version = result.get("protocolVersion")
        elif method == "tools/list":
            self._schemas |= {
                table(tool).get("name", ""): table(tool).get("inputSchema")
                for tool in items(result.get("tools"))
            }
        if exchange and "error" in message:
            if exchange.status == 404 and exchange.in_session:
                self._fault = "has forgotten the session"
                return False
            cause, error = getattr(item.metadata, "cause", None), message["error"]
            if cause or exchange.status in (401, 403) or exchange.status >= 500:
                said = cause or MCPError(error["code"], error["message"])
                fault = self._link.fault(said, exchange.status)
                doubt = " The outcome of the call is unknown." if method == "tools/call" else ""
                error["message"] = f"The server behind firstbell wrap {fault}.{doubt}"
            elif exchange.status >= 400:
                error["message"] += f" (HTTP {exchange.status})"
        self._hear(rpc.dump(message))
        return True
