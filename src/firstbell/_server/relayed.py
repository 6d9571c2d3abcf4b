"""One tool call that `wrap` passes on: a job whose results are JSON-RPC replies."""

from dataclasses import replace
from typing import Protocol

from .._model.plan import Plan
from .._model.results import Result
from .._model.timers import Timer
from .._runtime.store import Store
from .._runtime.tool_job import ToolJob
from . import rpc, stdio, tasks
from .rpc import Json

_ANSWER_KEYS = ("inputResponses", "requestState")


class Relay(Protocol):
    store: Store
    known: tasks.Tasks
    declared: dict[str, int | None]

    def dispatch(self, call: "RelayedJob") -> None: ...

    def withdraw(self, call: "RelayedJob", reason: str) -> None: ...


class RelayedJob(ToolJob):
    def __init__(self, relay: Relay, plan: Plan, request: Json) -> None:
        super().__init__(relay.store, plan)
        self.request = request
        self._relay = relay
        self._words = relay.known.words
        self._name = str(rpc.params(request).get("name"))
        self.what = f"call to {self._name}"
        # Whoever waits now hears the server's progress, under the token that they gave.
        self._listeners = [rpc.meta(request).get("progressToken")]
        self._waits = 0
        self._reply: Json = {}  # the `result` or `error` that the client gets

    def begin(self) -> None:
        self._sent()
        self._relay.dispatch(self)

    def progress(self, message: Json) -> None:
        self._progressed(*map(rpc.params(message).get, ("progress", "total", "message")))
        for token in self._listeners:
            if token is not None:
                stdio.send(message | {"params": rpc.params(message) | {"progressToken": token}})

    def answer(self, reply: Json) -> None:
        """`reply` holds the server's `result` or `error`."""
        answer = reply.get("result")
        if isinstance(answer, dict) and answer.get("resultType", "complete") == "complete":
            result, fitted = self._fit(answer)
            self._end(result, {"result": fitted})
        elif "result" in reply:  # the server asks a question, which no limit applies to
            self._end(Result("ok", ""), {"result": answer})
        else:
            self._end(Result("failed", ""), {"error": reply.get("error")})

    def fail(self, text: str) -> None:
        self.answer(rpc.answer(self.request, rpc.text(text, error=True)))

    async def collect(self, request: Json, seconds: float) -> Json:
        answers = {key: value for key, value in rpc.params(request).items() if key in _ANSWER_KEYS}
        if answers and self.done and self._as_tool_result().get("resultType") == "input_required":
            return await self._continued(answers).collect(rpc.without(request, *answers), seconds)
        self._waits += 1
        self._listeners.append(token := rpc.meta(request).get("progressToken"))
        try:
            await self.wait(timeout=seconds)
        finally:
            self._listeners.remove(token)
        return self._as_tool_result() if self.done else self._receipt_for_client()

    async def cancel(self) -> Json:
        if self.done:
            return rpc.text(f"That call had already ended. {self._words.wait} gives its result.")
        await self.stop()
        return self._as_tool_result() | {"isError": False}

    def _continued(self, answers: Json) -> "RelayedJob":
        """The client has answered the server's question, and sent that to the tool it called."""
        params = rpc.params(rpc.without(self.request, *_ANSWER_KEYS)) | answers
        plan = replace(self.plan, background=True)
        job = RelayedJob(self._relay, plan, self.request | {"params": params})
        job.id = self.id
        job.begin()
        return job

    def _move(self, bell: Timer | None) -> None:
        super()._move(bell)
        self._listeners = []
        self._relay.known.add(self.id, self)
        if bell:  # else it continues a call that has had its receipt
            stdio.send(rpc.answer(self.request, self._receipt_for_client()))

    def _interrupt(self) -> None:
        self._relay.withdraw(self, self.bell.name if self.bell else "task_stop")
        self.fail(self._stopped(was_sent=True).text)

    def _end(self, result: Result, reply: Json) -> None:
        self._reply = reply
        if not self.moved:
            stdio.send({"jsonrpc": "2.0", "id": self.request["id"], **reply})
        self.finish(result)

    def _receipt_for_client(self) -> Json:
        return rpc.text(f"{self.receipt().text}\n{self._words.next_step(self.id, self._waits)}")

    def _as_tool_result(self) -> Json:
        if isinstance(self._reply.get("result"), dict):
            return dict(self._reply["result"])
        error = rpc.dump(self._reply.get("error") or {}).decode()
        return self._fit(rpc.text(f"The server answered with an error: {error}", error=True))[1]

    def _fit(self, answer: Json) -> tuple[Result, Json]:
        result, rest = self._answered(answer, self._relay.declared.get(self._name))
        if result.bell is None:
            return result, answer
        self._relay.known.add(self.id)
        notes = [f"The result is over {result.bell}. {self._words.how_to_read(self.id)}"]
        if rest:
            self._relay.known.add(f"{self.id}-rest")
            notes.append(
                f"Its other parts are JSON, which {self._words.read} gives for "
                f'{{"id": "{self.id}-rest"}}.'
            )
        text = {"type": "text", "text": "\n".join([*notes, result.text])}
        kept = {key: value for key, value in answer.items() if key != "structuredContent"}
        return result, kept | {"content": [text, *result.attachments]}
