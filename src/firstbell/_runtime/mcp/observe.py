"""Makes one tool call under no limit but the caller's, and records when everything arrives."""

import asyncio
import json
from collections.abc import Callable

from ..._model.calls import Tool
from ..._model.errors import FirstbellError
from ..._model.measured import Page
from ..._model.observed import ANY_BYTE, Loss, Observed
from ..._model.plan import Plan
from ..._model.race import Event
from ..._model.results import Result
from ..._model.servers import HTTP_TRANSPORTS, Endpoint
from ..._model.text import one_line
from ..._model.timers import Binding, Timer, asked_for
from ..store import Store
from . import content
from .call import ClientJob
from .connection import Connection
from .remote import failures
from .remote.client import RefusalError

_RESOLUTION = 0.02  # events of one kind that are closer than this are recorded as one
_REPORT_EVERY = 0.25

Report = Callable[[float, int], None]  # the seconds so far, and the count of progress


class _RecordedJob(ClientJob):
    def __init__(self, plan: Plan, connection: Connection, call: Tool) -> None:
        super().__init__(Store(), plan, connection, call)
        self.events: list[tuple[float, Event]] = []
        self.progress = 0
        self.answer: content.Json | None = None
        self._latest: dict[Event, float] = {}
        self.watch.listener = self._record

    def _record(self, event: Event, now: float) -> None:
        self.progress += event == "progress"
        if now - self._latest.get(event, -1) >= _RESOLUTION:
            self._latest[event] = now
            self.events.append((now, event))

    def _result(self, answer: content.Json) -> Result:
        self.answer = answer
        return super()._result(answer)

    def observed(self, result: Result) -> Observed:
        connection, answer = self._connection, self.answer or {}
        if self.answer is None and self._fate != "unknown":
            raise FirstbellError(
                f"the call did not run, so there is nothing to compare. {result.text}"
            )
        declared = connection.declared
        if result.status == "failed" and declared and self._call.name not in declared:
            names = one_line(", ".join(declared), 300)
            raise FirstbellError(
                f"the server has no tool named {self._call.name!r} (it has: {names})"
            )
        transport = connection.endpoint.transport
        sent = next((at for at, event in self.events if event == "sent"), 0)
        takes = max(0, result.elapsed_s - sent)
        # Only HTTP has headers. Elsewhere the first byte is the first message.
        kinds = ANY_BYTE if transport in HTTP_TRANSPORTS else ("progress",)
        events = []
        for at, event in self.events:
            if event in kinds and at >= sent:
                events.append((min(at - sent, takes), event))
        texts, attachments = content.split(answer)
        structured = answer.get("structuredContent")
        return Observed(
            transport,
            connect_s=max(0, sent - connection.link.probe_s),
            first_byte_s=events[0][0] if events else takes,
            takes_s=takes,
            events=tuple(events),
            progress=self.progress,
            texts=tuple(texts),
            structured="" if structured is None else json.dumps(structured, ensure_ascii=False),
            images=sum(block.get("type") == "image" for block in attachments),
            declared=declared.get(self._call.name),
            error=result.status != "ok",
            loss=self._loss() if self.answer is None else None,
            is_json_reply="json" in self._response.get("content-type", ""),
            unbuffered=self._response.get("x-accel-buffering", "").lower() == "no",
            stray=self._junk,
            probe_s=connection.link.probe_s,
        )

    def _loss(self) -> Loss:
        failure = self._failure
        if self.stopping:
            return Loss("given up", "had not answered")
        if isinstance(failure, RefusalError):
            return Loss("status", failure.what, Page(failure.status, failure.headers, failure.body))
        if self._fault == failures.CUT:
            return Loss("closed", self._fault)
        return Loss(
            "other", f"{self._fault}.{self._connection.link.last_words()}".removesuffix(".")
        )


async def observe(endpoint: Endpoint, call: Tool, folder: str, report: Report) -> Observed:
    timers: list[Timer] = []
    if call.timeout:
        origins = (asked_for("--timeout", call.timeout),)
        timers.append(Timer("mcp.connect", Binding.CONNECT, call.timeout, "stop", origins))
        timers.append(Timer("mcp.wall", Binding.WALL, call.timeout, "stop", origins))
    connection = Connection(endpoint, folder, False, lambda _: None)
    job = _RecordedJob(Plan(tuple(timers)), connection, call)
    try:
        while not job.done:
            await job.wait(timeout=_REPORT_EVERY)
            report(job.watch.elapsed, job.progress)
    finally:
        result = await job.stop()
        connection.retire()
        await asyncio.wait([connection.owner])
    return job.observed(result)
