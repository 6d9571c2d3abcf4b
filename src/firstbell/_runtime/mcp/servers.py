"""A session's MCP servers: each is connected at its first call, and kept."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import replace

from ... import _config
from ..._config import Config
from ..._model.calls import Tool
from ..._model.errors import FirstbellError
from ..._model.plan import Plan
from ..._model.servers import Endpoint
from ..options import Options
from ..store import Store
from . import lenient, questions
from .call import ClientJob, ListingJob
from .connection import Connection

_MOST_PLANS = 256


class Servers:
    def __init__(
        self,
        folder: str,
        environ: Mapping[str, str],
        options: Options,
        given: Mapping[str, Endpoint],
    ) -> None:
        self._folder = folder
        self._environ = environ
        self._options = options
        self._given = given
        self._current: dict[str, Connection] = {}
        self._open: set[Connection] = set()
        self._config: Config | None = None
        self._prepared: dict[object, tuple[Endpoint, Plan]] = {}

    def start(self, store: Store, config: Config, call: Tool) -> ClientJob:
        try:
            fields = lenient.sendable({"name": call.name, "arguments": dict(call.arguments or {})})
        except (TypeError, ValueError, RecursionError) as error:
            raise FirstbellError(f"the tool's arguments are not JSON: {error}") from None
        call = replace(call, **fields)
        if config is not self._config or len(self._prepared) > _MOST_PLANS:
            self._config, self._prepared = config, {}
        key = call.server, call.name, call.timeout, call.idle, call.background
        if key not in self._prepared:
            self._prepared[key] = self._prepare(config, call)
        endpoint, plan = self._prepared[key]
        return ClientJob(store, plan, self._connection(call.server, endpoint, plan), call)

    def list_tools(self, store: Store, config: Config, server: str) -> ListingJob:
        endpoint, plan = self._prepare(config, Tool(server, ""))
        return ListingJob(store, plan, self._connection(server, endpoint, plan), server)

    async def close(self) -> None:
        for connection in self._open:
            connection.retire()
        if self._open:
            await asyncio.wait([connection.owner for connection in self._open])

    def _connection(self, name: str, endpoint: Endpoint, plan: Plan) -> Connection:
        connection = self._current.get(name)
        if connection and connection.endpoint != endpoint:
            connection.retire()
        if not connection or connection.retired:
            ask = questions.asking(self._options.on_question, name)
            connection = Connection(
                endpoint, self._folder, plan.legacy_protocol, self._open.discard, ask
            )
            self._current[name] = connection
            self._open.add(connection)
        return connection

    def _prepare(self, config: Config, call: Tool) -> tuple[Endpoint, Plan]:
        if endpoint := self._given.get(call.server):
            return endpoint, _config.plan(config, call, endpoint.transport)
        endpoint = trusted_endpoint(config, call.server, self._environ, self._options.trust)
        plan = _config.plan(config, call)
        if plan.unavailable:
            raise FirstbellError(plan.unavailable)
        return endpoint, plan


def trusted_endpoint(
    config: Config, name: str, environ: Mapping[str, str], trust: Collection[str]
) -> Endpoint:
    """A configured server as its host would start it, if that is allowed."""
    server = config._host.server(name)

    def refusal(said: str) -> FirstbellError:
        return FirstbellError(
            f"the server {server.name!r} {said}", path=server.path, line=server.line
        )

    if server.fault:
        raise refusal(f"is not loaded: {server.fault}")
    if server.from_project and server.name not in trust:
        raise refusal(
            "is defined by the project's files. Read its entry, then allow it with "
            f"--trust {server.name} (in Python, Session(trust=[...]))"
        )
    endpoint = config._host.endpoint(server.name, environ)
    if endpoint.headers_helper and server.path and server.name not in trust:
        raise refusal(
            "gets its headers from a command. Read its headersHelper, then allow it with "
            f"--trust {server.name}"
        )
    return endpoint
