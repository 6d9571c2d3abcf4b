"""The requests that a remote server has yet to answer. Each ends once: answered, or failed."""

import asyncio
import json
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, NamedTuple, Protocol

from ...._files.jsondoc import items, parsed, table
from ...._model.race import Event
from ... import bugs
from ..child import junk
from ..mending import mended
from .failures import UNAUTHORIZED, FailedError

Json = dict[str, Any]


class Sent(NamedTuple):
    message: Json
    data: bytes
    headers: Mapping[str, str] = {}
    note: Callable[[Event], None] = lambda _: None  # hears of its headers and bytes
    on_response: Callable[[Mapping[str, str]], None] = lambda _: None  # gets those headers

    @property
    def method(self) -> object:
        return self.message.get("method")

    @property
    def is_request(self) -> bool:
        return "method" in self.message and isinstance(self.message.get("id"), int | str)


class Heard(NamedTuple):
    text: str
    message: Json  # the text's value
    answers: Json | None = None  # the request
    error: Json | None = None


class Listener(Protocol):
    def heard(self, heard: Heard) -> None: ...
    def heard_junk(self, what: str) -> None: ...
    def failed(self, request: Json, failure: FailedError) -> None: ...


class Ledger:
    """`ended` resolves to why the server can be asked nothing more."""

    def __init__(self, listener: Listener) -> None:
        self.ended: asyncio.Future[FailedError] = asyncio.get_running_loop().create_future()
        self.tasks: set[asyncio.Task[None]] = set()
        self._listener = listener
        self._open: dict[object, Sent] = {}

    def add(self, request: Sent) -> None:
        self._open[request.message["id"]] = request

    def forget(self, request_id: object) -> None:
        self._open.pop(request_id, None)

    def awaits(self, request: Sent) -> bool:
        return request.is_request and self._open.get(request.message["id"]) is request

    def note_all(self, event: Event) -> None:
        for request in list(self._open.values()):
            request.note(event)

    def hear(self, text: str, asked: Sent | None = None, *, is_event: bool = False) -> None:
        """An answer that comes in the response to `asked` is to that, unless it names another.

        An event may be a late answer to a request that has ended, so there any id names another.
        """
        text = mended(text.removeprefix("\ufeff"))
        value = parsed(text)
        if batch := items(value):
            for message in batch:
                self._hear(table(message), json.dumps(message), asked, is_event)
        elif text and not text.isspace():
            self._hear(table(value), text, asked, is_event)

    def fail(self, request: Sent, failure: FailedError) -> None:
        if not self.awaits(request):
            return
        said, status = failure.said, failure.status
        if said and 400 <= status < 500 and status not in UNAUTHORIZED:  # the server's own answer
            error = said | {"message": f"{said['message']} (HTTP {status})"}
            self.hear(json.dumps({"jsonrpc": "2.0", "error": error}), request)
        else:
            self.forget(request.message["id"])
            self._listener.failed(request.message, failure)

    def end(self, failure: FailedError) -> None:
        if not self.ended.done():
            self.ended.set_result(failure)
            for request in list(self._open.values()):
                self.fail(request, failure)

    def spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        self.tasks.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._collect)
        return task

    def _collect(self, task: "asyncio.Task[None]") -> None:
        self.tasks.discard(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            bugs.log(error, "reading from a remote server")

    def _hear(self, message: Json, text: str, asked: Sent | None, is_event: bool) -> None:
        if is_event and message.get("id") is not None:
            asked = None
        error = error_of(message)
        is_answer = isinstance(message.get("result"), dict) or error is not None
        if message.get("jsonrpc") != "2.0" or not (is_answer or "method" in message):
            self._listener.heard_junk(junk(text))
        elif not is_answer:
            self._listener.heard(Heard(text, message))
        elif (request := self._asked(message.get("id")) or asked) and self.awaits(request):
            own_id = request.message["id"]
            self.forget(own_id)
            if repr(message.get("id")) != repr(own_id):
                message = message | {"id": own_id}
                text = json.dumps(message)
            self._listener.heard(Heard(text, message, request.message, error))

    def _asked(self, given: object) -> Sent | None:
        """Some servers answer the id 2 as "2", or as 2.0."""
        if not isinstance(given, int | float | str):
            return None
        alike = (each for key, each in self._open.items() if str(key) == given)
        return self._open.get(given) or next(alike, None)


def error_of(message: object) -> Json | None:
    match message:
        case {"error": {"code": int(), "message": str()} as error}:
            return dict(error)
    return None
