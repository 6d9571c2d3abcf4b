"""The calls of `measure`: each on a connection of its own, with no timer but our patience."""

import asyncio
import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import httpx2

from .._diagnose import measure
from .._files.jsondoc import items, parsed, table
from .._model import VERSION, measured
from .._model.errors import FirstbellError
from .._model.measured import PROBE_NAME, TOKEN_VARIABLE, Arrival, Page, Seen, Shape, Trace
from .._model.servers import Endpoint
from .._model.starts import LEGACY
from .._runtime.mcp import tls
from .._runtime.mcp.remote import failures

Json = dict[str, Any]
_ANSWER_S = 15.0  # for a request that is answered at once; a balancer may have to wake the probe
_GRACE_S = 2.0  # after this much more, a call that has heard nothing is lost
_STAGGER_S = 0.02
_LATE_HANG_UP_S = 0.5
_REPORT_TRIES, _REPORT_PAUSE_S = 6, 2.5  # after timeouts, nginx shuns a server for 10 s
_KEPT_BYTES = 1 << 16  # of a response's end, where its result is
_MOST_BYTES = 1 << 30
_HOW = "Put `firstbell probe --http PORT` behind that URL, in the server's place."


class _Exchange:
    """One request, and the times of all that came back."""

    def __init__(self) -> None:
        self.sent = time.monotonic()
        self.response: httpx2.Response | None = None
        self.headers_s: float | None = None
        self.bytes_s: list[float] = []
        self.tail = b""
        self.error: Exception | None = None
        self.ended_s = 0.0

    async def make(self, http: httpx2.AsyncClient, url: str, body: Json, patience: float) -> Self:
        try:
            async with asyncio.timeout(patience) as self._patience:
                traced = {"trace": self._trace}
                async with http.stream("POST", url, json=body, extensions=traced) as self.response:
                    await self._read(self.response)
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
            self.error = error
        self.ended_s = time.monotonic() - self.sent
        return self

    @property
    def result(self) -> Json:
        text = self.tail.decode(errors="replace")
        for candidate in (text, *reversed(text.splitlines())):
            if result := table(table(parsed(candidate.removeprefix("data:"))).get("result")):
                return result
        return {}

    def as_trace(self, shape: Shape) -> Trace:
        if self.response and not self.response.is_success:
            body = self.tail.decode(errors="replace")
            page = Page(self.response.status_code, dict(self.response.headers), body)
            return Trace(shape, "cut", self.headers_s or 0, page=page)
        trace = Trace(shape, "answered", self.ended_s, self.headers_s, tuple(self.bytes_s))
        if self.result:
            return trace
        return trace._replace(ending="lost" if isinstance(self.error, TimeoutError) else "cut")

    async def _trace(self, event: str, _: object) -> None:
        """Connecting is no part of any timer that can be found."""
        if event.endswith("send_request_body.complete"):
            connecting, self.sent = time.monotonic() - self.sent, time.monotonic()
            self._patience.reschedule((self._patience.when() or 0) + connecting)

    async def _read(self, response: httpx2.Response) -> None:
        self.headers_s, size = time.monotonic() - self.sent, 0
        async for chunk in response.aiter_bytes():
            self.bytes_s.append(time.monotonic() - self.sent)
            self.tail = (self.tail + chunk)[-_KEPT_BYTES:]
            if (size := size + len(chunk)) > _MOST_BYTES:
                return


class _Path:
    def __init__(self, http: httpx2.AsyncClient, url: str, window: float) -> None:
        self._http = http
        self._url = url
        self._window = window
        self._run = os.urandom(6).hex()

    async def require_probe(self) -> None:
        """A handshake runs no tool, so it harms no other server that may be there."""
        client = {"name": "firstbell", "version": VERSION}
        greeting = {"protocolVersion": LEGACY[-1], "capabilities": {}, "clientInfo": client}
        exchange = await self._ask("initialize", greeting, _ANSWER_S)
        if table(exchange.result.get("serverInfo")).get("name") != PROBE_NAME:
            raise FirstbellError(_not_the_probe(exchange, self._url))

    async def calls(self, shapes: Mapping[str, Shape]) -> dict[str, tuple[str, Trace]]:
        """Each call's tag and trace, by its name."""
        async with asyncio.TaskGroup() as group:
            tasks = {}
            for name, shape in shapes.items():
                tasks[name] = group.create_task(self._call(name, shape))
                await asyncio.sleep(_STAGGER_S)
        return {name: task.result() for name, task in tasks.items()}

    async def report(self) -> list[Json] | None:
        for attempt in range(_REPORT_TRIES):
            await asyncio.sleep(_REPORT_PAUSE_S if attempt else _LATE_HANG_UP_S)
            exchange = await self._tool("report", {"tag": self._run}, _ANSWER_S)
            if "calls" in (report := table(parsed(_text_of(exchange.result)))):
                return [table(call) for call in items(report["calls"])]
        return None

    async def _call(self, name: str, shape: Shape) -> tuple[str, Trace]:
        for attempt in (1, 2):
            tag = f"{self._run}/{name}/{attempt}"
            exchange = await self._tool(
                "work", shape._asdict() | {"tag": tag}, shape.takes + _GRACE_S
            )
            trace = exchange.as_trace(shape)
            # A proxy now and then drops a fresh stream, for no timer.
            if trace.ending != "cut" or trace.ended_s > measured.beat_of(self._window) / 2:
                break
        if exchange.result.get("isError"):
            raise FirstbellError(
                f"the probe refused a call ({_text_of(exchange.result)[:200]}). If it is an older "
                "firstbell than this one, upgrade it"
            )
        return tag, trace

    async def _tool(self, name: str, arguments: Json, patience: float) -> _Exchange:
        return await self._ask("tools/call", {"name": name, "arguments": arguments}, patience)

    async def _ask(self, method: str, params: Json, patience: float) -> _Exchange:
        request = {"jsonrpc": "2.0", "id": os.urandom(6).hex(), "method": method, "params": params}
        return await _Exchange().make(self._http, self._url, request, patience)


async def observe(endpoint: Endpoint, window: float, on_round: Callable[[float], None]) -> Seen:
    """`on_round` hears how long each round of calls will take, as it begins."""
    headers = httpx2.Headers({"accept": "application/json, text/event-stream"})
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        if not (token.isascii() and token.isprintable()):
            raise FirstbellError(f"{TOKEN_VARIABLE} must be one line of ASCII")
        headers["authorization"] = f"Bearer {token}"
    headers.update(dict(endpoint.headers))
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    async with httpx2.AsyncClient(
        headers=headers, verify=tls.context(), timeout=None, limits=limits
    ) as http:
        path = _Path(http, endpoint.url, window)
        await path.require_probe()
        on_round(window)
        try:
            return await _rounds(path, window, on_round)
        except ExceptionGroup as group:
            raise group.exceptions[0] from None


async def _rounds(path: _Path, window: float, on_round: Callable[[float], None]) -> Seen:
    made = await path.calls(measured.shapes(window))
    report = await path.report()
    calls = {
        name: trace._replace(arrivals=_arrivals(report or (), tag))
        for name, (tag, trace) in made.items()
    }
    seen = Seen(window, calls, has_report=report is not None)
    ladders = measure.ladders(seen)
    rungs = {f"{name} {at}": rung for name in ladders for at, rung in enumerate(ladders[name])}
    if not rungs:
        return seen
    on_round(max(rung.takes for rung in rungs.values()))
    made = await path.calls(rungs)
    climbed = {}
    for name, ladder in ladders.items():
        climbed[name] = tuple(made[f"{name} {at}"][1] for at in range(len(ladder)))
    return seen._replace(ladders=climbed)


def _arrivals(report: Sequence[Json], tag: str) -> tuple[Arrival, ...]:
    found = []
    for call in report:
        match call:
            case {"tag": its_tag, "at_s": float(at), "cut_s": float() | None as cut} if (
                its_tag == tag
            ):
                found.append(Arrival(at, cut))
    return tuple(found)


def _text_of(result: Json) -> str:
    match result.get("content"):
        case [{"text": str(text)}]:
            return text
    return ""


def _not_the_probe(exchange: _Exchange, url: str) -> str:
    if isinstance(exchange.error, TimeoutError):
        return f"the URL did not answer within {_ANSWER_S:g}s. {_HOW}"
    if exchange.response is None:
        assert exchange.error
        return f"the URL {failures.of_error(exchange.error, url).what}. {_HOW}"
    status = exchange.response.status_code
    if status in failures.UNAUTHORIZED:
        return (
            f"the URL answered HTTP {status}. Set {TOKEN_VARIABLE} to the probe's token, or give "
            "what the path wants with --header"
        )
    if exchange.response.is_redirect:
        return f"the URL answered HTTP {status}, a redirect. Give the URL that it leads to"
    what = "another MCP server" if exchange.result else f"HTTP {status}"
    return f"the URL answered with {what}, not as firstbell's probe, so nothing was called. {_HOW}"
