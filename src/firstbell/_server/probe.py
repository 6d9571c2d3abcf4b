"""A deliberately slow MCP server, which reports how each call ended."""

import asyncio
import json
import math
import time
from collections import deque
from typing import Any, NamedTuple, Protocol

from .._model import durations
from .._model.errors import FirstbellError
from .._model.measured import LONGEST_WINDOW, PROBE_NAME
from .._model.text import escape
from .._runtime.mcp.content import DECLARED_CHARS
from . import rpc, stdio
from .rpc import Json

_ONE_CLIENT_S = 1  # a handshake that follows another so soon is the same client's
_DURATION = ["string", "number"]
_MOST_PAD, _MOST_PADDING = 64_000, 500_000_000  # bytes in one keep-alive, and in a call
_MOST_TAG, _MOST_ARRIVALS = 64, 1_000


class Caps(NamedTuple):
    seconds: float
    chars: int
    calls: int  # at once


ON_STDIO = Caps(math.inf, 200_000_000, 10_000)
ON_LOOPBACK = Caps(48 * 3600, 200_000_000, 200)  # longer than any host's longest timer
IN_THE_OPEN = Caps(LONGEST_WINDOW, 2_000_000, 50)

_WORK = rpc.tool(
    "work",
    "Take a set time, to find the client's limits. A duration is seconds, or text such as 500ms, "
    "90s or 2m, and counts from the request.",
    takes=(_DURATION, "When the result is sent. Default 0."),
    first_byte=(_DURATION, "Send nothing, not even HTTP headers, until then."),
    progress_every=(_DURATION, "Send progress this often, if the client asked for it."),
    keepalive_every=(_DURATION, "Send bytes that are not progress this often."),
    output_chars=("integer", "Make the result this many characters long."),
    error=("boolean", "Mark the result as an error."),
    unbuffered=("boolean", "Over HTTP, send X-Accel-Buffering: no."),
    hello=("boolean", "Send one keep-alive right after the headers."),
    pad=("integer", "Over HTTP, add this many random bytes to each keep-alive, to pass buffers."),
    tag=("string", "A name by which `report` lists the call."),
)
_REPORT = rpc.tool(
    "report",
    "How the latest calls to `work` ended, as this server saw them.",
    tag=("string", "Give JSON, of the calls whose tag begins so."),
)


class Channel(Protocol):
    def open(self, unbuffered: bool) -> None: ...
    def send(self, message: Json) -> None: ...
    def keep_alive(self, pad: int) -> None: ...


class _Work(NamedTuple):
    takes: float
    first_byte: float
    progress_every: float
    keepalive_every: float
    output_chars: int | None
    hello: bool
    pad: int
    tag: str


class Probe:
    def __init__(
        self, connect_takes: float, max_result_chars: int | None, legacy: bool, caps: Caps
    ) -> None:
        self.legacy = legacy
        self._connect_takes = connect_takes
        self._ready_at = time.monotonic() + connect_takes
        self._caps = caps
        self._running = 0
        self._arrivals: deque[Json] = deque(maxlen=_MOST_ARRIVALS)
        self._reports: deque[str] = deque(maxlen=100)
        declared = {"_meta": {DECLARED_CHARS: max_result_chars}} if max_result_chars else {}
        self._tools = [_WORK | declared, _REPORT]

    async def handle(self, request: Json, channel: Channel) -> Json:
        if self.legacy and request["method"] == "server/discover":
            return rpc.refuse(request, rpc.METHOD_NOT_FOUND, "Method not found")
        if request["method"] in rpc.HANDSHAKES:
            # On HTTP, each client meets a slow start of its own.
            if self._caps != ON_STDIO and time.monotonic() > self._ready_at + _ONE_CLIENT_S:
                self._ready_at = time.monotonic() + self._connect_takes
            await asyncio.sleep(self._ready_at - time.monotonic())
        if request["method"] != "tools/call":
            return rpc.routine(request, PROBE_NAME, self._tools)
        name, arguments = (rpc.params(request).get("name"), rpc.arguments(request))
        if name == "report" and (tag := arguments.get("tag")):
            calls = [call for call in self._arrivals if call["tag"].startswith(str(tag))]
            return rpc.answer(request, rpc.text(json.dumps({"format": 1, "calls": calls})))
        if name == "report":
            return rpc.answer(request, rpc.text("\n".join(self._reports) or "No call has ended."))
        if name != "work":
            return rpc.refuse(request, rpc.INVALID_PARAMS, "The tools are work and report")
        try:
            work = _read(arguments, self._caps)
            if self._running >= self._caps.calls:
                raise FirstbellError(f"the probe runs at most {self._caps.calls} calls at once")
        except FirstbellError as error:
            return rpc.answer(request, rpc.text(str(error), error=True))

        token, started = rpc.meta(request).get("progressToken"), time.monotonic()
        asked = f"The client {'did not ask' if token is None else 'asked'} for progress."
        arrival: Json = {"tag": work.tag, "at_s": round(started, 3), "cut_s": None}
        if work.tag:
            self._arrivals.append(arrival)
        self._running += 1
        try:
            await _work(work, token, channel, bool(arguments.get("unbuffered")))
        except asyncio.CancelledError as how:
            after = arrival["cut_s"] = round(time.monotonic() - started, 3)
            self._report(f"The client gave up after {after:.2f}s: it {how or 'went away'}. {asked}")
            raise
        finally:
            self._running -= 1
        said = f"Finished after {time.monotonic() - started:.2f}s. {asked}"
        self._report(said)
        if work.output_chars is not None:
            lines = (f"line {n:044}\n" for n in range(work.output_chars // 50 + 1))
            said = "".join(lines)[: work.output_chars]
        return rpc.answer(request, rpc.text(said, error=bool(arguments.get("error"))))

    def _report(self, report: str) -> None:
        self._reports.append(report)
        stdio.log(f"probe: {escape(report)}\n".encode())


def _read(arguments: Json, caps: Caps) -> _Work:
    known = _WORK["inputSchema"]["properties"]
    if unknown := sorted(set(arguments) - set(known)):
        raise FirstbellError(f"work takes {', '.join(known)}, not {unknown[0]}")

    def seconds(key: str) -> Any:
        value = arguments.get(key) or 0
        value = durations.parse(value) if isinstance(value, str) else value
        durations.require(key, value)
        if value > caps.seconds:
            raise FirstbellError(f"{key} is at most {durations.show(caps.seconds)} here")
        return value

    def count(key: str, most: int) -> int | None:
        value = arguments.get(key)
        if value is not None and not (isinstance(value, int) and 0 <= value <= most):
            raise FirstbellError(f"{key} is a whole number up to {most}")
        return value

    def period(key: str) -> float:
        return max(seconds(key), 0.001) if seconds(key) else math.inf

    work = _Work(
        max(seconds("takes"), seconds("first_byte")),
        seconds("first_byte"),
        period("progress_every"),
        period("keepalive_every"),
        count("output_chars", caps.chars),
        bool(arguments.get("hello")),
        count("pad", _MOST_PAD) or 0,
        str(arguments.get("tag") or ""),
    )
    if len(work.tag) > _MOST_TAG:
        raise FirstbellError(f"tag has at most {_MOST_TAG} characters")
    if work.pad * work.takes / work.keepalive_every > _MOST_PADDING:
        raise FirstbellError(f"a call's pads come to at most {_MOST_PADDING} bytes")
    return work


async def _work(work: _Work, token: object, channel: Channel, unbuffered: bool) -> None:
    started = time.monotonic()
    await asyncio.sleep(work.first_byte)
    channel.open(unbuffered)
    if work.hello:
        channel.keep_alive(work.pad)
    every = [math.inf if token is None else work.progress_every, work.keepalive_every]
    due = list(every)
    while (at := min(due)) < work.takes:
        await asyncio.sleep(started + at - time.monotonic())
        now, which = time.monotonic() - started, due.index(at)
        if which == 0:
            channel.send(
                rpc.notify("progress", progressToken=token, progress=round(at, 3), total=work.takes)
            )
        else:
            channel.keep_alive(work.pad)
        due[which] = max(at + every[which], now // every[which] * every[which])
    await asyncio.sleep(started + work.takes - time.monotonic())


class _Stdio:
    def open(self, unbuffered: bool) -> None:
        """Stdio has no headers."""

    def send(self, message: Json) -> None:
        stdio.send(message)

    def keep_alive(self, pad: int) -> None:
        self.send(rpc.notify("message", level="debug", data="still here"))


async def on_stdio(probe: Probe) -> None:
    await stdio.serve(lambda request: probe.handle(request, _Stdio()))
