"""A relay between a client on stdio and one server. It passes on whatever it need not touch.

Each tool call becomes a job with one more timer, which answers the client with a receipt before the
client's own limit rings. The client then takes that request for finished and may use its id again,
while the server still works on it. So the relay keeps its own table of what the server owes.
"""

import asyncio
import signal
import socket
from collections.abc import Awaitable, Collection
from dataclasses import replace
from typing import NamedTuple

from .._files.jsondoc import items, table
from .._model import wrapping
from .._model.plan import Plan
from .._model.race import Event
from .._model.servers import Endpoint
from .._model.timers import Binding, Timer
from .._runtime import notices
from .._runtime.store import Store
from .._runtime.tasks import TaskTable
from .._runtime.tools.task_tools import Reply, TaskTools
from .._runtime.watch import Watch
from . import extension, rpc, stdio, tasks, upstream
from .earlier import Earlier
from .fitting import ServersTasks
from .listing import Listing
from .relayed import RelayedJob
from .rpc import Json

_LAST_ANSWERS = 1.0
_SERVER = "The server behind firstbell wrap"
# Requests that are known to end. Others, such as a subscription, may be meant to stay open.
_FINITE = ("/list", "resources/read", "prompts/get", "completion/complete")


class _Open(NamedTuple):
    """A request that the server has yet to answer."""

    request: Json  # as the client sent it
    call: RelayedJob | None = None
    token: rpc.Id | None = None  # the progress token that the server was given
    watch: Watch | None = None


class Relay:
    def __init__(
        self,
        endpoint: Endpoint,
        plan: Plan,
        early: Timer,
        prefix: str,
        left: Collection[str],
        stand_in: socket.socket | None = None,
    ) -> None:
        """`stand_in` is the line to the process that the client started, if this is another."""
        self.store = Store()
        self.task_tools = TaskTools(
            TaskTable(self.store), self.store, early.seconds, plan.output, prefix
        )
        self._listing = Listing(tasks.listed(self.task_tools), left)
        self.declared = self._listing.declared
        self.servers_tasks = ServersTasks(self.store, self.task_tools, plan.output)
        self._earlier = Earlier(self.store, endpoint, self.task_tools, stand_in is not None)
        self.task_tools.table.on_output = self._earlier.leave_output
        self._stand_in = stand_in
        self._has_client = True
        self._left = left
        self._endpoint = endpoint
        enforced = wrapping.enforced(plan)
        self._connect = [timer for timer in enforced if timer.binding is Binding.CONNECT]
        self._stops = [timer for timer in enforced if timer.binding is not Binding.CONNECT]
        self._plan = replace(plan, timers=(early, *self._stops), warnings=())
        self._requests = stdio.Requests()
        self._open: dict[rpc.Id, _Open] = {}
        self._progress: dict[rpc.Id, RelayedJob] = {}
        self._questions: dict[rpc.Id, list[RelayedJob]] = {}
        self._server: upstream.Upstream | None = None
        self._serving: asyncio.Future[None] | None = None
        self._greeting: Json | None = None  # the `initialize` that worked, to repeat on a restart
        self._held: list[bytes] | None = None
        self._needs_greeting = False  # it is a new server, or it failed to answer the last one
        self._was_probed = False  # this process of the server's, for the 2026 protocol

    async def run(self) -> None:
        self._start()
        await stdio.listen(self._from_client, self._stand_in)
        until = asyncio.get_running_loop().time() + _LAST_ANSWERS
        while self._awaited() and asyncio.get_running_loop().time() < until:
            await asyncio.sleep(0.01)
        await self._requests.close()
        self._was_probed = False
        for each in list(self._open.values()):
            if each.call and not each.call.is_detached:
                self.withdraw(each.call, "the client has gone")
        if self._stand_in and (calls := [each.call for each in self._open.values() if each.call]):
            await self._outlive_the_client(self._stand_in, calls)
        if self._server and self._serving:
            self._server.close()
            await self._serving

    def leave_call(self, call: RelayedJob) -> bool:
        return self._earlier.leave_call(call)

    def dispatch(self, call: RelayedJob) -> None:
        request, line = call.request, call.line
        # The idle timer needs to hear progress even if the client does not want it.
        token = rpc.id_of(rpc.meta(request).get("progressToken"))
        if token is None or token in self._progress:
            token = rpc.fresh_id()
            line = rpc.with_token(line, request, token)
        self._progress[token] = call
        self._ask(line, _Open(request, call, token), fresh=call.moved)

    def withdraw(self, call: RelayedJob, reason: str) -> None:
        for sent_id in [key for key, each in self._open.items() if each.call is call]:
            self._close(sent_id)
            self._send(rpc.dump(rpc.notify("cancelled", requestId=sent_id, reason=reason)))

    async def _outlive_the_client(self, stand_in: socket.socket, calls: list[RelayedJob]) -> None:
        self._has_client = False
        stdio.let_go()
        stand_in.close()
        for question in list(self._questions):
            self._decline(question)

        def stop() -> None:
            for call in calls:
                call.halt(None)

        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop)
        await asyncio.wait([call.ended for call in calls])

    def _decline(self, asked: rpc.Id) -> None:
        self._note_question(asked, is_open=False)
        self._send(rpc.dump(rpc.refuse({"id": asked}, rpc.INTERNAL_ERROR, "The client has gone")))

    def _awaited(self) -> bool:
        return any(not (each.call and each.call.moved) for each in self._open.values())

    def _from_client(self, line: bytes) -> None:
        message = table(rpc.parse(line := rpc.as_sent(line)))
        method, params = message.get("method"), rpc.params(message)
        if not rpc.is_request(message):
            if not self._cancels(message) and self._server:
                self._note_question(message.get("id"), is_open=False)
                self._send(line)
        elif method in extension.METHODS and (job := self._job_of(params.get("taskId"))):
            self._requests.start(message, self._own_task(job, message))
        elif method in extension.METHODS and self._earlier.has(str(params.get("taskId"))):
            self._requests.start(message, self._earlier_task(message))
        elif method in rpc.HANDSHAKES:
            self._was_probed |= method == "server/discover"
            self._ask(line, self._timed(message, self._connect, "connecting"))
        elif str(method).endswith(_FINITE):
            heard = "progressToken" in rpc.meta(message)  # by the client, and not here
            timers = [timer for timer in self._stops if not (heard and timer.name == "mcp.idle")]
            self._ask(line, self._timed(message, timers, "sent"))
        elif method != "tools/call" or "task" in params or str(params.get("name")) in self._left:
            # The protocol's own tasks need no receipt.
            self._ask(line, _Open(message))
        elif self._is_for_a_task_tool(message):
            self._requests.start(message, self._own_tool(message))
        else:
            RelayedJob(self, self._plan, message, line).begin()

    def _timed(self, request: Json, timers: list[Timer], start: Event) -> _Open:
        watch = Watch(timers, lambda bell: self._unanswered(request, bell))
        watch.note(start)
        return _Open(request, watch=watch)

    def _is_for_a_task_tool(self, request: Json) -> bool:
        """The server may have a tool of the same name, and then the id tells whose call it is."""
        name, task_id = rpc.params(request).get("name"), str(rpc.arguments(request).get("id"))
        if name not in self.task_tools.names:
            return False
        return (
            name not in self.declared
            or task_id in self.task_tools.table
            or self._earlier.has(task_id)
        )

    def _job_of(self, task_id: object) -> RelayedJob | None:
        job = self.task_tools.table.get(str(task_id))
        return job if isinstance(job, RelayedJob) else None

    async def _own_task(self, job: RelayedJob, request: Json) -> Json:
        return rpc.answer(request, await job.as_task(request))

    async def _earlier_task(self, request: Json) -> Json:
        return rpc.answer(request, await self._earlier.as_task(request))

    async def _own_tool(self, request: Json) -> Json:
        tools, arguments = self.task_tools, rpc.arguments(request)
        name, job = rpc.params(request)["name"], self._job_of(arguments.get("id"))
        call: Awaitable[Reply | Json]
        # A server's own result is passed on as it came, with its images and its questions.
        if job and name == tools.wait:
            call = job.collect(request, tools.within)
        elif job and name == tools.stop:
            call = job.cancel()
        elif not job and self._earlier.has(str(arguments.get("id"))):
            call = self._earlier.tool(name, arguments)
        else:
            call = tools.call(name, arguments)
        return rpc.answer(request, await tasks.as_result(call))

    def _cancels(self, message: Json) -> bool:
        """Act on a cancellation, and say whether that leaves nothing to pass on."""
        if (request_id := rpc.cancelled(message)) is None or self._requests.cancel(message):
            return request_id is not None
        for sent_id, each in list(self._open.items()):
            # A call that has its receipt is over, as far as the client knows.
            if each.request["id"] == request_id and not (each.call and each.call.moved):
                self._close(sent_id)
                self._send(
                    rpc.dump(message | {"params": rpc.params(message) | {"requestId": sent_id}})
                )
        return True

    def _ask(self, line: bytes, waiting: _Open, *, fresh: bool = False) -> None:
        sent_id = waiting.request["id"]
        # A client may reuse the id of a call that it saw end with a receipt.
        if fresh or sent_id in self._open:
            sent_id = rpc.fresh_id()
            line = rpc.dump(rpc.parse(line) | {"id": sent_id})
        if self._server is None:
            self._start()
        if self._needs_greeting:
            self._needs_greeting = False
            if self._greeting and waiting.request["method"] != "initialize":
                self._greet_again(self._greeting)
        self._open[sent_id] = waiting
        self._send(line)

    def _send(self, line: bytes) -> None:
        if self._held is not None:
            self._held.append(line)
        elif self._server:
            self._server.send(line)

    def _close(self, sent_id: rpc.Id) -> _Open:
        each = self._open.pop(sent_id)
        if each.token is not None:
            del self._progress[each.token]
        if watch := each.watch or (each.call and each.call.watch):
            watch.close()
        return each

    def _from_server(self, line: bytes) -> None:
        parsed = rpc.parse(line := rpc.as_sent(line))
        message = table(parsed)
        sent_id, method = rpc.id_of(message.get("id")), message.get("method")
        if not all("jsonrpc" in table(each) for each in items(parsed) or [parsed]):
            stdio.log(line)  # a stray print would break a strict client
        elif method is None and sent_id is not None:
            self._take_answer(message, line)
        elif method == "notifications/progress" and self._is_progress_of_a_call(message):
            return
        elif sent_id is not None and not self._has_client:
            self._decline(sent_id)
        else:
            if method == "elicitation/create":
                self._note_question(sent_id, is_open=True)
            self._note_question(rpc.cancelled(message), is_open=False)
            stdio.write(line, is_optional=sent_id is None)

    def _take_answer(self, reply: Json, line: bytes | None = None) -> None:
        sent_id = reply["id"]
        if sent_id not in self._open:  # some servers answer the id 2 as "2"
            sent_id = next((key for key in self._open if str(key) == sent_id), sent_id)
        if sent_id in self._open:  # else it is late, or a second answer
            self._answered(self._close(sent_id), reply, line)

    def _is_progress_of_a_call(self, message: Json) -> bool:
        token = rpc.id_of(rpc.params(message).get("progressToken"))
        if token in self._progress:
            self._progress[token].progress(message)
            return True
        return str(token).startswith("firstbell-")

    def _note_question(self, question: object, *, is_open: bool) -> None:
        """On stdio a question names no call, so each that was under way waits for the answer."""
        asked = rpc.id_of(question)
        if asked is not None and (asked in self._questions) != is_open:
            if is_open:
                self._questions[asked] = list(self._progress.values())
            for call in self._questions[asked] if is_open else self._questions.pop(asked):
                call.watch.note("asked" if is_open else "answered")

    def _answered(self, waiting: _Open, reply: Json, line: bytes | None) -> None:
        request, result = waiting.request, reply.get("result")
        if reply["id"] != request["id"]:
            line = None
        if waiting.call:
            waiting.call.answer(reply, line)
        elif self._held is not None and request is self._greeting:
            self._greeted_again(self._held, reply)
        elif isinstance(result, dict) and (changed := self._adapted(request, result)) is not result:
            stdio.send(reply | {"id": request["id"], "result": changed})
        else:
            stdio.write(line or rpc.dump(reply | {"id": request["id"]}))

    def _adapted(self, request: Json, result: Json) -> Json:
        """The same object, if there is no reason to change it."""
        method, params = request["method"], rpc.params(request)
        if method == "initialize":
            self._greeting = request
        elif method == "server/discover":
            self._was_probed = False  # it has done no harm
            return extension.offered(result) if extension.is_declared(request) else result
        elif method == "tools/list":
            return self._listing.page(request, result)
        elif method == "tools/call":
            self.servers_tasks.note(str(params.get("name")), result)
        elif method in ("tasks/get", "tasks/result"):
            tool = self.servers_tasks.tool_of(params.get("taskId"))
            if tool not in self._left:
                return self.servers_tasks.fitted(result, self.declared.get(tool))
        return result

    def _unanswered(self, request: Json, bell: Timer) -> None:
        text = (
            f"{notices.stopped(bell, bell.seconds)} {_SERVER} did not answer {request['method']}."
        )
        if request is self._greeting and self._held is not None and self._server:
            self._fail_all(text)
            self._server.close()
            return
        for sent_id in [key for key, each in self._open.items() if each.request is request]:
            self._close(sent_id)
            stdio.send(rpc.refuse(request, rpc.INTERNAL_ERROR, text))
            if request["method"] not in rpc.HANDSHAKES:
                self._send(rpc.dump(rpc.notify("cancelled", requestId=sent_id, reason=bell.name)))

    def _start(self) -> None:
        server = self._server = upstream.connect(
            self._endpoint, self._from_server, self._take_answer
        )
        self._serving = asyncio.ensure_future(self._serve(server))
        self._needs_greeting = True

    def _greet_again(self, greeting: Json) -> None:
        waiting = self._timed(greeting, self._connect, "connecting")
        self._ask(rpc.dump(greeting), waiting, fresh=True)
        self._held = []

    def _greeted_again(self, held: list[bytes], reply: Json) -> None:
        if "result" in reply:
            self._held = None
            for each in (rpc.dump(rpc.notify("initialized")), *held):
                self._send(each)
            return
        said = str(table(reply.get("error")).get("message")).removesuffix(".")
        if not said.startswith(_SERVER):
            said = f"{_SERVER} refused a new handshake: {said}"
        self._needs_greeting = True
        self._fail_all(f"{said}. {notices.NEVER_SENT}")

    async def _serve(self, server: upstream.Upstream) -> None:
        fault = await server.run()
        self._server = None
        # Some old servers exit at the line after a probe. A new process can have that handshake.
        again = []
        if self._was_probed and not self._greeting:
            for sent_id, each in list(self._open.items()):
                if each.request["method"] == "initialize":
                    again.append(self._close(sent_id).request)
        self._was_probed = False
        self._fail_all(
            f"{_SERVER} {fault}\nThe outcome of the call is unknown, and it was not retried. The "
            "next call connects again."
        )
        for request in again:
            self._from_client(rpc.dump(request))

    def _fail_all(self, text: str) -> None:
        replaying, self._held = self._held is not None, None
        self._questions.clear()
        for each in [self._close(sent_id) for sent_id in list(self._open)]:
            if each.call:
                each.call.fail(text)
            elif not (replaying and each.request is self._greeting):
                stdio.send(rpc.refuse(each.request, rpc.INTERNAL_ERROR, text))
