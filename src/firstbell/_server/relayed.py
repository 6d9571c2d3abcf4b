"""One tool call that `wrap` passes on, under its timers."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Protocol

from .._model import output
from .._model.timers import Timer
from .._runtime import content, notices
from .._runtime.store import Store
from .._runtime.watch import Watch
from . import rpc, stdio, tasks
from .rpc import Json

_ANSWER_KEYS = ("inputResponses", "requestState")


class Relay(Protocol):
    store: Store
    known: tasks.Tasks
    limits: output.McpLimits
    declared: dict[str, int | None]

    def dispatch(self, call: "Call", request: Json) -> None: ...
    def withdraw(self, call: "Call", reason: str) -> None: ...


class Call:
    def __init__(self, relay: Relay, request: Json, timers: Iterable[Timer]) -> None:
        self.id = relay.store.new_id()
        self.request = request
        self.moved = False
        self._relay = relay
        self._timers = tuple(timers)
        self._name = str(rpc.params(request).get("name"))
        # Whoever waits now hears the server's progress, under the token that they gave.
        self._listeners = [rpc.meta(request).get("progressToken")]
        self._bell: Timer | None = None
        self._begin()

    @property
    def done(self) -> bool:
        return self._reply.done()

    def progress(self, message: Json) -> None:
        self.watch.note("progress")
        for token in self._listeners:
            if token is not None:
                stdio.send(message | {"params": rpc.params(message) | {"progressToken": token}})

    def finish(self, reply: Json) -> None:
        """`reply` holds the server's `result` or `error`."""
        self.watch.close()
        if isinstance(result := reply.get("result"), dict):
            reply = {"result": self._fit(result)}
        self._reply.set_result(reply)
        if not self.moved:
            key = "result" if "result" in reply else "error"
            stdio.send({"jsonrpc": "2.0", "id": self.request["id"], key: reply.get(key)})

    def fail(self, text: str) -> None:
        self.finish(rpc.answer(self.request, rpc.text(text, error=True)))

    async def wait(self, request: Json, seconds: float) -> Json:
        answers = {key: value for key, value in rpc.params(request).items() if key in _ANSWER_KEYS}
        if answers and self.done and self._result().get("resultType") == "input_required":
            # The client has answered the server's question, and sent that to the tool it called.
            given = {k: v for k, v in rpc.params(self.request).items() if k not in _ANSWER_KEYS}
            self._begin()
            self._relay.dispatch(self, self.request | {"params": given | answers})
        self._listeners.append(token := rpc.meta(request).get("progressToken"))
        try:
            await asyncio.wait([self._reply], timeout=seconds)
        finally:
            self._listeners.remove(token)
        return self._result() if self.done else self._receipt()

    async def stop(self) -> Json:
        if self.done:
            return rpc.text("That call had already ended. task_wait gives its result.")
        self._halt(None)
        return self._result() | {"isError": False}

    def _begin(self) -> None:
        self._reply: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self.watch = Watch(self._timers, self._rang)
        self.watch.note("sent")
        if self.moved:
            self.watch.note("moved")

    def _rang(self, bell: Timer) -> None:
        if bell.action == "stop":
            self._halt(bell)
            return
        self.moved, self._bell, self._listeners = True, bell, []
        self._relay.known.add(self.id, self)
        stdio.send(rpc.answer(self.request, self._receipt()))

    def _halt(self, bell: Timer | None) -> None:
        self._relay.withdraw(self, bell.name if bell else "task_stop")
        self.fail(f"{notices.stopped(bell, self.watch.elapsed)} {notices.UNKNOWN_OUTCOME}")

    def _receipt(self) -> Json:
        moved = notices.moved(f"call to {self._name}", self._bell, self.id)
        upcoming = notices.upcoming(self.watch.upcoming())
        return rpc.text(f"{moved} It is still running. {upcoming}\n{tasks.next_step(self.id)}")

    def _result(self) -> Json:
        reply = self._reply.result()
        if isinstance(reply.get("result"), dict):
            return dict(reply["result"])
        error = rpc.dump(reply.get("error") or {}).decode()
        return self._fit(rpc.text(f"The server answered with an error: {error}", error=True))

    def _fit(self, result: Json) -> Json:
        relay = self._relay
        if result.get("resultType", "complete") != "complete":
            return result
        fitted = content.fit(
            result, relay.limits, relay.declared.get(self._name), relay.store, self.id
        )
        if fitted.shown.form == "inline":
            if self.moved:
                with suppress(OSError):
                    relay.store.save(relay.store.output(self.id), output.encode(fitted.shown.text))
            return result
        relay.known.add(self.id)
        notes = [f"The result is over {fitted.shown.limit}. {tasks.how_to_read(self.id)}"]
        if fitted.rest:
            relay.known.add(f"{self.id}-rest")
            notes.append(
                f'Its other parts are JSON, which task_read gives for {{"id": "{self.id}-rest"}}.'
            )
        text = {"type": "text", "text": "\n".join([*notes, fitted.shown.text])}
        kept = {key: value for key, value in result.items() if key != "structuredContent"}
        return kept | {"content": [text, *fitted.attachments]}
