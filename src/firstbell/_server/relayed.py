"""One tool call that `wrap` passes on: a job whose results are JSON-RPC replies."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from .._files import disk
from .._files.jsondoc import table
from .._model.errors import FirstbellError
from .._model.plan import Plan
from .._model.results import Result
from .._model.timers import Timer
from .._runtime.mcp.tool_job import ToolJob
from .._runtime.store import Store
from .._runtime.tools.task_tools import TaskTools
from . import extension, fitting, rpc, stdio
from .rpc import Json

_ANSWER_KEYS = ("inputResponses", "requestState")
_KEPT_IN_MEMORY = 1 << 14  # bytes
_DELETED = (
    "That call has ended, and its saved result has been deleted, by `firstbell tasks clear` or for "
    "its age. It did run: check before you repeat it."
)


def _reply_path(output: str) -> str:
    return f"{output}.reply"


def saved_reply(output: str) -> Json | None:
    """Of the call whose output has that path."""
    path = _reply_path(output)
    if not os.path.exists(path):
        return None
    return table(rpc.parse(disk.read(path, os.path.getsize(path))))


class Relay(Protocol):
    store: Store
    task_tools: TaskTools
    declared: dict[str, int | None]
    servers_tasks: fitting.ServersTasks

    def leave_call(self, call: "RelayedJob") -> bool: ...

    def dispatch(self, call: "RelayedJob") -> None: ...

    def withdraw(self, call: "RelayedJob", reason: str) -> None: ...


class RelayedJob(ToolJob):
    def __init__(self, relay: Relay, plan: Plan, request: Json, line: bytes) -> None:
        super().__init__(relay.store, plan)
        self.request = request
        self.line = line  # the request, as the client wrote it
        self._relay = relay
        self._tools = relay.task_tools
        self.name = str(rpc.params(request).get("name"))
        self.what = f"call to {self.name}"
        # Whoever waits now hears the server's progress, under the token that they gave.
        self._listeners = [rpc.meta(request).get("progressToken")]
        self._reply: Json | None = {}  # the `result` or `error` to collect; None if it is on disk
        self._created = self._updated = extension.now()
        self.is_detached = False  # it outlives the client
        self._is_cancelled = False  # as a task
        self._wants_another_round = False  # it ended with the server's request for input

    def begin(self) -> None:
        self._sent()
        self._relay.dispatch(self)

    def progress(self, message: Json) -> None:
        self._progressed(*map(rpc.params(message).get, ("progress", "total", "message")))
        for token in self._listeners:
            if token is not None:
                stdio.send(message | {"params": rpc.params(message) | {"progressToken": token}})

    def answer(self, reply: Json, line: bytes | None = None) -> None:
        """`reply` holds the server's `result` or `error`. `line` is it, if it can be passed on."""
        answer = reply.get("result")
        if isinstance(answer, dict) and answer.get("resultType", "complete") == "complete":
            result, fitted = self._fit(answer)
            self._end(result, {"result": fitted}, line if fitted is answer else None)
        elif "result" in reply:  # a question or the server's own task, which no limit applies to
            self._wants_another_round = table(answer).get("resultType") == "input_required"
            self._relay.servers_tasks.note(self.name, table(answer))
            self._end(Result("ok", ""), {"result": answer}, line)
        else:
            self._end(Result("failed", ""), {"error": reply.get("error")}, line)

    def fail(self, text: str) -> None:
        self.answer(rpc.answer(self.request, rpc.text(text, error=True)))

    async def collect(self, request: Json, seconds: float) -> Json:
        answers = {key: value for key, value in rpc.params(request).items() if key in _ANSWER_KEYS}
        if answers and self._wants_another_round:
            return await self._continued(answers).collect(rpc.without(request, *answers), seconds)
        self.waits += 1
        self._listeners.append(token := rpc.meta(request).get("progressToken"))
        try:
            await self.wait(timeout=seconds)
        finally:
            self._listeners.remove(token)
        return self._as_tool_result() if self.done else self._receipt_for_client()

    async def cancel(self) -> Json:
        if self.done:
            return rpc.text(f"That call had already ended. {self._tools.wait} gives its result.")
        await self.stop()
        return self._as_tool_result() | {"isError": False}

    async def as_task(self, request: Json) -> Json:
        """The result of one of the tasks extension's requests."""
        if request["method"] == "tasks/cancel":
            self._is_cancelled |= not self.done or self._wants_another_round
            await self.stop()
            return {}
        if self._is_cancelled:
            return extension.state(self.id, self._created, self._updated, None) | {
                "status": "cancelled"
            }
        reply = self.reply() if self.done else None
        result = table(table(reply).get("result"))
        is_update = request["method"] == "tasks/update"
        # A round with no question in it only asks to be called again.
        if self._wants_another_round and (is_update or not result.get("inputRequests")):
            given = {**rpc.params(request), **result}
            self._continued({key: given[key] for key in _ANSWER_KEYS if key in given})
            reply = None
        return {} if is_update else extension.state(self.id, self._created, self._updated, reply)

    def _continued(self, answers: Json) -> "RelayedJob":
        """The client has answered the server's question, and sent that to the tool it called."""
        params = rpc.params(rpc.without(self.request, *_ANSWER_KEYS)) | answers
        plan = replace(self.plan, background=True)
        request = self.request | {"params": params}
        job = RelayedJob(self._relay, plan, request, rpc.dump(request))
        job.id, job._created = self.id, self._created
        job.begin()
        return job

    def _move(self, bell: Timer | None) -> None:
        super()._move(bell)
        self._listeners = []
        self._tools.table.add(self)
        self.is_detached = self._relay.leave_call(self)
        if bell and extension.is_declared(self.request):
            task = extension.state(self.id, self._created, self._updated, None)
            stdio.send(rpc.answer(self.request, task | {"resultType": "task"}))
        elif bell:  # else it continues a call that has had its receipt
            stdio.send(rpc.answer(self.request, self._receipt_for_client()))

    def _interrupt(self) -> None:
        self._relay.withdraw(self, self.bell.name if self.bell else "task_stop")
        self.fail(self._stopped(was_sent=True).text)

    def _end(self, result: Result, reply: Json, line: bytes | None) -> None:
        self._updated = extension.now()
        if self.moved:
            self._put_away(reply)
        else:
            stdio.write(line or rpc.dump({"jsonrpc": "2.0", "id": self.request["id"], **reply}))
        self.finish(Result(result.status, "", bell=result.bell))

    def _put_away(self, reply: Json) -> None:
        """A task can be collected again and again, so a large reply waits on disk."""
        self._reply, self.line = reply, b""
        if len(data := rpc.dump(reply)) > _KEPT_IN_MEMORY or self.is_detached:
            with suppress(OSError, FirstbellError):
                self._store.save(_reply_path(self.path), data)
                self._reply = None

    def reply(self) -> Json:
        if self._reply is not None:
            return self._reply
        saved = saved_reply(self.path)
        return {"result": rpc.text(_DELETED, error=True)} if saved is None else saved

    def _receipt_for_client(self) -> Json:
        return rpc.text(f"{self.receipt().text}\n{self._tools.next_step(self.id, self.waits)}")

    def _as_tool_result(self) -> Json:
        reply = self.reply()
        if isinstance(reply.get("result"), dict):
            return dict(reply["result"])
        error = rpc.dump(reply.get("error") or {}).decode()
        return self._fit(rpc.text(f"The server answered with an error: {error}", error=True))[1]

    def _fit(self, answer: Json) -> tuple[Result, Json]:
        result, rest = self._answered(answer, self._relay.declared.get(self.name))
        if result.bell is None:
            return result, answer
        return result, fitting.preview(
            answer,
            self._tools,
            self.id,
            limit=result.bell,
            text=result.text,
            blocks=list(map(dict, result.attachments)),
            rest=bool(rest),
        )
