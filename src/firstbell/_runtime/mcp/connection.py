"""One connection to an MCP server, owned by one task.

The SDK's client must be entered and left by the same task, while calls come and go from many. So a
task of the connection's own holds it open, until it is retired and its last caller has left.
"""

import asyncio
import contextvars
import sys
from collections.abc import Callable
from typing import Protocol

import anyio
from mcp import Client, MCPError
from mcp_types import (
    ElicitRequestParams,
    ElicitResult,
    Implementation,
    Tool,
    ToolListChangedNotification,
)

from ..._model import VERSION
from ..._model.events import ToolInfo
from ..._model.servers import Endpoint
from .. import bugs
from ..watch import Watch
from . import lenient
from .content import declared_chars
from .link import Link
from .questions import Ask, decline

_MOST_PAGES = 1_000
_GOODBYE = 2.0


class Caller(Protocol):
    watch: Watch

    def heard_junk(self, what: str) -> None: ...
    def fail(self, fault: str) -> None: ...


class Connection:
    """`ready` resolves to the client, or to None with the reason in `fault`."""

    def __init__(
        self,
        endpoint: Endpoint,
        folder: str,
        legacy: bool,
        on_end: Callable[["Connection"], None],
        ask: Ask = decline,
    ) -> None:
        loop = asyncio.get_running_loop()
        self.endpoint = endpoint
        self.callers: set[Caller] = set()
        self.declared: dict[str, int | None] = {}
        self.tools: list[ToolInfo] = []
        self.unlisted = ""  # why the list is not whole
        self.stale = False  # the tool list has changed
        self.retired = False  # it takes no new calls
        self.fault = "was disconnected"
        self.link = Link(endpoint, folder, lambda params: self._questioned(None, params))
        self.link.on_junk = self._junk
        self.link.on_close = self._closed
        self.ready: asyncio.Future[Client | None] = loop.create_future()
        self._legacy = legacy or endpoint.transport == "sse"
        self._unwanted = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._ask = ask
        self.owner = loop.create_task(self._own(), context=contextvars.Context())
        self.owner.add_done_callback(lambda _: on_end(self))

    def leave(self, caller: Caller) -> None:
        self.callers.discard(caller)
        if self.retired or not (self.callers or self.ready.done()):
            self.retire()

    def retire(self) -> None:
        """Close once the calls under way have ended, off any caller's path."""
        self.retired = True
        if not self.callers and not self._unwanted.is_set():
            self._unwanted.set()
            self._scope.deadline = self.ready.get_loop().time() + (
                _GOODBYE if self.ready.done() else 0
            )

    async def list_tools(self, client: Client) -> None:
        """A call can do without the list, so a failure here is only noted."""
        self.stale, cursor = False, None
        tools: list[ToolInfo] = []
        cursors: set[str] = set()
        unlisted = "gives pages that never end"
        while len(cursors) < _MOST_PAGES:
            try:
                page = await client.list_tools(cursor=cursor)
            except (MCPError, ValueError) as error:
                unlisted = self.link.failure(error).what
                break
            tools += map(_info, page.tools)
            self.declared |= {tool.name: declared_chars(tool.meta) for tool in page.tools}
            self.link.task_only -= {tool.name for tool in page.tools}
            self.link.task_only |= {tool.name for tool in page.tools if _needs_a_task(tool)}
            if (cursor := page.next_cursor) is None or cursor in cursors:
                # Some servers write "" for the last page, and take it for the first.
                unlisted = unlisted if cursor else ""
                break
            cursors.add(cursor)
        self.tools, self.unlisted = list({tool.name: tool for tool in tools}.values()), unlisted

    async def _own(self) -> None:
        try:
            with self._scope:
                try:
                    await self._hold_open(legacy=self._legacy)
                except Exception:
                    # Some old servers exit at a method that they do not know, such as the probe.
                    if self.ready.done() or self._legacy or not self.link.has_exited:
                        raise
                    await self._hold_open(legacy=True)
        except Exception as error:
            bugs.log(error, "holding a connection")
            self.fault = self.link.failure(error).what
        finally:
            self.retired = True
            if not self.ready.done():
                self.ready.set_result(None)
            for caller in list(self.callers):
                caller.fail(self.fault)

    async def _hold_open(self, *, legacy: bool) -> None:
        async with Client(
            lenient.transport(self.link.open()),
            mode="legacy" if legacy else "auto",
            client_info=Implementation(name="firstbell", version=VERSION),
            message_handler=self._notified,
            elicitation_callback=self._questioned,
            validate_tool_results=False,
            cache=None,
            input_required_max_rounds=sys.maxsize,  # the call's timers are its limit
        ) as client:
            await self.list_tools(client)
            if ending := self.link.ending:
                self.fault = ending.what
                return
            self.ready.set_result(client)
            await self._unwanted.wait()

    async def _notified(self, message: object) -> None:
        self.stale |= isinstance(message, ToolListChangedNotification)

    def _closed(self) -> None:
        if self.ready.done():  # before that, the handshake fails and says why
            self.retire()

    def _junk(self, what: str) -> None:
        for caller in self.callers:
            caller.heard_junk(what)

    async def _questioned(self, context: object, params: ElicitRequestParams) -> ElicitResult:
        # A question names no call, so each that is under way waits for the answer.
        waiting = list(self.callers)
        for caller in waiting:
            caller.watch.note("asked")
        try:
            return await self._ask(params)
        finally:
            for caller in waiting:
                caller.watch.note("answered")


def _info(tool: Tool) -> ToolInfo:
    hints = (
        tool.annotations.model_dump(by_alias=True, exclude_none=True) if tool.annotations else {}
    )
    return ToolInfo(
        tool.name,
        tool.description or "",
        tool.input_schema,
        annotations=hints,
        output_schema=tool.output_schema,
    )


def _needs_a_task(tool: Tool) -> bool:
    return bool(tool.execution and tool.execution.task_support == "required")
