"""An MCP tool call that a session makes, through the SDK's client."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import replace

import anyio
from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError
from mcp_types import CallToolResult

from ..._model import durations
from ..._model.calls import Tool
from ..._model.events import ToolInfo
from ..._model.plan import Plan
from ..._model.results import Result
from .. import bugs
from ..store import Store
from . import content, lenient
from .connection import Connection
from .link import EARS, Ears
from .remote.failures import OUTCOMES, FailedError, Fate, is_of_one_request
from .tool_job import ToolJob

_NOTICEABLE = 0.1  # seconds


class ClientJob(ToolJob):
    def __init__(self, store: Store, plan: Plan, connection: Connection, call: Tool) -> None:
        super().__init__(store, plan)
        self.what = f"call to {call.server}/{call.name}"
        self._connection = connection
        self._call = call
        self._scope = anyio.CancelScope()
        self._requested = False
        self._connect_s = 0.0
        self._fault = ""
        self._junk = ""
        self._failure: FailedError | None = None
        self._response: Mapping[str, str] = {}  # its HTTP headers
        connection.callers.add(self)
        self._drive(self._perform())

    def heard_junk(self, what: str) -> None:
        self._junk = self._junk or what

    def fail(self, fault: str) -> None:
        self._fault = self._fault or fault
        self._interrupt()

    @property
    def _fate(self) -> Fate:
        if not self._requested:
            return "never sent"
        return self._failure.fate if self._failure else "unknown"

    def _note_response(self, headers: Mapping[str, str]) -> None:
        self._response = headers

    def _interrupt(self) -> None:
        self._scope.cancel()

    async def _progress(self, progress: float, total: float | None, message: str | None) -> None:
        self._progressed(progress, total, message)

    async def _perform(self) -> Result:
        connection, answer = self._connection, None
        try:
            with self._scope:
                answer = await self._ask()
        except Exception as error:
            bugs.log(error, "calling a tool")
            if isinstance(error, MCPError) and _is_the_servers_own(error):
                text = f"MCP error {error.code}: {error.message}"
                if error.data:  # such as a page that the user must visit first
                    text += f"\n{json.dumps(error.data, ensure_ascii=False, default=str)}"
                return self._result({"content": [{"type": "text", "text": text}], "isError": True})
            self._failure = connection.link.failure(error)
            self._fault = self._fault or self._failure.what
            if not is_of_one_request(self._failure):
                connection.retire()
        finally:
            connection.leave(self)
        if answer is None:
            return self._unanswered()
        return self._result(
            {
                "content": [lenient.as_json(block) for block in answer.content],
                "structuredContent": answer.structured_content,
                "isError": answer.is_error,
            }
        )

    async def _ask(self) -> CallToolResult | None:
        connection = self._connection
        if not connection.ready.done() or connection.stale:
            self.watch.note("connecting")
            await asyncio.wait([connection.ready])
        client = connection.ready.result()
        if client is None:
            self._fault = connection.fault
            return None
        if connection.stale:
            await connection.list_tools(client)
        if self._scope.cancel_called:
            return None
        return await self._request(client)

    async def _request(self, client: Client) -> CallToolResult | None:
        connection, call = self._connection, self._call
        EARS.set(Ears(self.watch.note, self._note_response))
        self._requested, self._connect_s = True, self.watch.elapsed
        self._sent()
        if connection.endpoint.transport in ("stdio", "ws"):
            self.watch.note("headers")
        return await client.call_tool(
            call.name, dict(call.arguments or {}), progress_callback=self._progress
        )

    def _unanswered(self) -> Result:
        server = f"The server {self._call.server!r}"
        more = f" {server} {self._junk}." if self._junk not in ("", self._fault) else ""
        more += self._connection.link.last_words()
        if self.stopping and self._connect_s > _NOTICEABLE:  # or the time would not fit the timer
            spent = durations.show(round(self._connect_s, 2))
            more = f" The first {spent} went on connecting.{more}"
        if self.stopping:
            return self._stopped(was_sent=self._requested, more=more)
        outcome = OUTCOMES[self._fate]
        return Result(
            "failed", f"{server} {self._fault}. {outcome}{more}", elapsed_s=self._elapsed()
        )

    def _result(self, answer: content.Json) -> Result:
        result, _ = self._answered(answer, self._connection.declared.get(self._call.name))
        if self._junk:
            return replace(result, warnings=(*result.warnings, f"The server {self._junk}"))
        return result


class ListingJob(ClientJob):
    """Lists a server's tools, which every call does first when the list is stale."""

    def __init__(self, store: Store, plan: Plan, connection: Connection, server: str) -> None:
        connection.stale |= connection.ready.done()
        super().__init__(store, plan, connection, Tool(server, ""))
        self.tools: list[ToolInfo] = []

    async def _request(self, client: Client) -> CallToolResult | None:
        if self._connection.unlisted:
            self._fault = self._connection.unlisted
            return None
        self.tools = list(self._connection.tools)
        return CallToolResult(content=[])


def _is_the_servers_own(error: MCPError) -> bool:
    return not isinstance(error, ConnectionClosedError) and not isinstance(error.data, FailedError)
