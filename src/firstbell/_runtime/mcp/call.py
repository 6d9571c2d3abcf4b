"""An MCP tool call, and a session's connections."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress

import anyio
from mcp import MCPError
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp_types import CallToolResult, TextContent

from ..._config import Config, stack
from ..._layers.claude_code import mcp as planner
from ..._layers.claude_code import names, rules
from ..._layers.claude_code.host import Host
from ..._layers.claude_code.servers import Endpoint, endpoint
from ..._layers.claude_code.setup import Setup, unusable
from ..._model import output
from ..._model.calls import Tool
from ..._model.errors import FirstbellError
from ..._model.results import Result, Status
from .. import content, notices
from ..job import Job
from ..store import Store
from .connection import Connection
from .http import EXCHANGE, Exchange


class Servers:
    def __init__(
        self, config: Config, folder: str, environ: Mapping[str, str], trust: frozenset[str]
    ) -> None:
        self._config = config
        self._folder = folder
        self._environ = environ
        self._trust = trust
        self._current: dict[str, Connection] = {}
        self._open: set[Connection] = set()
        self._setup: Setup | None = None
        self._prepared: dict[object, tuple[Endpoint, planner.McpPlan]] = {}

    def start(self, store: Store, setup: Setup, call: Tool) -> "ToolJob":
        try:
            if call.arguments:
                json.dumps(dict(call.arguments))
        except (TypeError, ValueError, RecursionError) as error:
            raise FirstbellError(f"the tool's arguments are not JSON: {error}") from None
        if setup is not self._setup or len(self._prepared) > 256:
            self._setup, self._prepared = setup, {}
        key = call.server, call.timeout, call.idle, call.background
        if key not in self._prepared:
            self._prepared[key] = self._prepare(setup, call)
        target, plan = self._prepared[key]
        connection = self._current.get(call.server)
        if connection and connection.endpoint != target:
            connection.retire()
        if not connection or connection.retired:
            legacy = setup.settings.word(names.NEGOTIATION) == "legacy"
            connection = Connection(target, self._folder, legacy, self._open.discard)
            self._current[call.server] = connection
            self._open.add(connection)
        return ToolJob(store, connection, setup.host, call, plan)

    async def close(self) -> None:
        for connection in self._open:
            connection.retire()
        if self._open:
            await asyncio.wait([connection.owner for connection in self._open])

    def _prepare(self, setup: Setup, call: Tool) -> tuple[Endpoint, planner.McpPlan]:
        server = setup.server(call.server)
        if server.fault:
            raise unusable(server)
        if server.scope == "project" and server.name not in self._trust:
            raise FirstbellError(
                f"the server {server.name!r} is defined by the project's files. Read its entry, "
                f"then allow it with --trust {server.name} (in Python, Session(trust=[...]))",
                path=server.path,
                line=server.line(),
            )
        plan = planner.plan(setup, server, call)
        plan = plan._replace(timers=stack(self._config, "mcp", plan.timers))
        return endpoint(server, self._environ), plan


class ToolJob(Job):
    def __init__(
        self, store: Store, connection: Connection, host: Host, call: Tool, plan: planner.McpPlan
    ) -> None:
        self._connection = connection
        self._host = host
        self._call = call
        self._limits = plan.limits
        self._scope = anyio.CancelScope()
        self._requested = False
        self._fault = ""
        self._junk = ""
        super().__init__(store, plan.timers, plan.background)
        if call.background and not plan.background:
            self.warnings = (f"{names.NO_BACKGROUND} is on, so the call runs in the foreground.",)
        self._exchange = Exchange(self.watch.note)
        connection.callers.add(self)

    def receipt(self) -> Result:
        bell = None if self.stopping else self.bell
        what = f"call to {self._call.server}/{self._call.name}"
        return Result(
            "background",
            f"{notices.moved(what, bell, self.id)} It is still running. "
            + notices.upcoming(self.watch.upcoming()),
            bell=bell.name if bell else None,
            task=self.task,
            elapsed_s=self._elapsed(),
        )

    def heard_bytes(self) -> None:
        self.watch.note("byte")

    def heard_junk(self, what: str) -> None:
        self._junk = what

    def fail(self, fault: str) -> None:
        self._fault = self._fault or fault
        self._interrupt()

    def _interrupt(self) -> None:
        self._connection.cancelled_one |= self._requested
        self._exchange.abort()
        self._scope.cancel()

    async def _progress(self, progress: float, total: float | None, message: str | None) -> None:
        self.watch.note("progress")

    async def _perform(self) -> Result:
        connection, answer = self._connection, None
        try:
            with self._scope:
                answer = await self._ask()
        except Exception as error:
            status = self._exchange.status
            lost = isinstance(error, ConnectionClosedError | SessionNotFoundError)
            # The SDK turns a bare HTTP refusal into an error that looks like the server's own.
            refused = status in (401, 403) or status >= 500
            if isinstance(error, MCPError) and not lost and not refused:
                http = f" (HTTP {status})" if status >= 400 else ""
                text = f"MCP error {error.code}{http}: {error.message}"
                return self._answered(
                    {"content": [{"type": "text", "text": text}], "isError": True}
                )
            self._fault = self._fault or connection.link.fault(error, status)
            connection.retire()
        finally:
            connection.leave(self)
        if answer is None:
            return self._unanswered()
        match answer.content:
            case [TextContent(text=text)] if self._is_plain(answer, text):
                return Result("ok", text, elapsed_s=self._elapsed())
        blocks = [
            block.model_dump(mode="json", by_alias=True, exclude_none=True)
            for block in answer.content
        ]
        return self._answered(
            {
                "content": blocks,
                "structuredContent": answer.structured_content,
                "isError": answer.is_error,
            }
        )

    def _is_plain(self, answer: CallToolResult, text: str) -> bool:
        """The usual answer, a short text, which no limit and no remark applies to."""
        declared = self._connection.declared.get(self._call.name)
        # A character is at most 4 bytes, and so at most a token.
        short = len(text) <= min(self._limits.tokens.size, output.WARN_TOKENS)
        special = answer.is_error or declared or self.moved or self._junk
        return short and not special and answer.structured_content is None

    async def _ask(self) -> CallToolResult | None:
        connection, call = self._connection, self._call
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
        EXCHANGE.set(self._exchange)
        self._requested = True
        self._sent()
        if connection.endpoint.transport in ("stdio", "ws"):
            self.watch.note("headers")
        return await client.call_tool(
            call.name, dict(call.arguments or {}), progress_callback=self._progress
        )

    def _unanswered(self) -> Result:
        status: Status = "stopped" if self.stopping else "failed"
        server = f"The server {self._call.server!r}"
        if self.stopping:
            lines = [notices.stopped(self.bell, self.watch.elapsed)]
            lines.append(notices.UNKNOWN_OUTCOME if self._requested else "The call was never sent.")
        else:
            lines = [f"{server} {self._fault}."]
            lines.append(
                "The outcome of the call is unknown, and it was not retried."
                if self._requested
                else "The call was never sent."
            )
        if self._junk and self._junk != self._fault:
            lines.append(f"{server} {self._junk}.")
        return Result(
            status,
            " ".join(lines) + self._connection.link.last_words(),
            bell=self.bell.name if self.stopping and self.bell else None,
            elapsed_s=self._elapsed(),
        )

    def _answered(self, answer: content.Json) -> Result:
        rule = self._host.rule
        declared = (
            self._connection.declared.get(self._call.name) if rule(rules.DECLARED_CHARS) else None
        )
        shown, attachments, structured, _, warnings = content.fit(
            answer,
            self._limits,
            declared,
            self._store,
            self.id,
            structured_wins=rule(rules.STRUCTURED_WINS),
        )
        if self._junk:
            warnings.append(f"The server {self._junk}")
        path = None if shown.form == "inline" else self.path
        if self.moved and not path:
            with suppress(OSError):
                self._store.save(self.path, output.encode(shown.text))
                path = self.path
        return Result(
            "ok" if shown.verdict == "valid" else "failed",
            shown.text,
            bell=shown.limit,
            path=path,
            elapsed_s=self._elapsed(),
            warnings=tuple(warnings),
            attachments=tuple(attachments),
            structured=structured,
        )
