"""One connection to an MCP server, owned by one task.

The SDK's client must be entered and left by the same task, while calls come and go from many. So a
task of the connection's own holds it open, until it is retired and its last caller has left.
"""

import asyncio
import contextvars
from collections.abc import Callable
from typing import Protocol

import anyio
from mcp import Client, MCPError
from mcp_types import Implementation, ToolListChangedNotification

from ..._model import VERSION
from ..._model.servers import Endpoint
from ..content import declared_chars
from .link import Link

_MOST_PAGES = 100
_GOODBYE = 2.0
# A stray print is forgiven if the server goes on to speak the protocol this soon.
JUNK_GRACE = 3.0


class Caller(Protocol):
    moved: bool

    def heard_bytes(self) -> None: ...
    def heard_junk(self, what: str) -> None: ...
    def fail(self, fault: str) -> None: ...


class Connection:
    """`ready` resolves to the client, or to None with the reason in `fault`."""

    def __init__(
        self, endpoint: Endpoint, folder: str, legacy: bool, on_end: Callable[["Connection"], None]
    ) -> None:
        loop = asyncio.get_running_loop()
        self.endpoint = endpoint
        self.callers: set[Caller] = set()
        self.declared: dict[str, int | None] = {}
        self.stale = False  # the tool list has changed
        self.retired = False  # it takes no new calls
        self.cancelled_one = False
        self.fault = "was disconnected"
        self.link = Link(endpoint, folder)
        self.link.on_junk = self._junk
        self.link.on_bytes = self._bytes
        self.link.on_close = self.retire
        self.ready: asyncio.Future[Client | None] = loop.create_future()
        self._legacy = legacy or endpoint.transport == "sse"
        self._unwanted = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._junk_alarm: asyncio.TimerHandle | None = None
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
            self._scope.deadline = anyio.current_time() + (_GOODBYE if self.ready.done() else 0)

    async def list_tools(self, client: Client) -> None:
        self.stale, cursor = False, None
        for _ in range(_MOST_PAGES):
            try:
                page = await client.list_tools(cursor=cursor)
            except (MCPError, ValueError):
                return  # the list only supplies size annotations; the call will show a real fault
            self.declared |= {tool.name: declared_chars(tool.meta) for tool in page.tools}
            if not (cursor := page.next_cursor):
                return

    async def _own(self) -> None:
        client = Client(
            self.link.open(),
            mode="legacy" if self._legacy else "auto",
            client_info=Implementation(name="firstbell", version=VERSION),
            message_handler=self._notified,
            validate_tool_results=False,
            cache=None,
        )
        try:
            with self._scope:
                async with client:
                    await self.list_tools(client)
                    self.ready.set_result(client)
                    await self._unwanted.wait()
                    if self.cancelled_one:
                        await self.link.flush()
        except Exception as error:
            self.fault = self.link.fault(error)
        finally:
            self.retired = True
            self._junk(None)
            if not self.ready.done():
                self.ready.set_result(None)
            for caller in list(self.callers):
                caller.fail(self.fault)

    async def _notified(self, message: object) -> None:
        self.stale |= isinstance(message, ToolListChangedNotification)

    def _bytes(self) -> None:
        for caller in self.callers:
            caller.heard_bytes()

    def _junk(self, what: str | None) -> None:
        if what is None and self._junk_alarm:
            self._junk_alarm.cancel()
            self._junk_alarm = None
        elif what and self.callers and not self._junk_alarm:
            self._junk_alarm = asyncio.get_running_loop().call_later(
                JUNK_GRACE, self._give_up, what
            )
            for caller in self.callers:
                caller.heard_junk(what)

    def _give_up(self, what: str) -> None:
        self.retire()
        # Nobody is held up by a task, so it is left to its timers: its result may yet come.
        for caller in [each for each in self.callers if not each.moved]:
            caller.fail(what)
