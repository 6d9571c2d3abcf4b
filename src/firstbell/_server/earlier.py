"""What one `wrap` leaves for the next of the same server, which a client may start for each call.

Each id that a model is given gets a note, `{format, server, detached}`. With `--detach`, a call
also gets a task's record, and its reply is kept beside that.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from datetime import UTC, datetime

from .._files import disk
from .._files.jsondoc import parsed, table
from .._model.calls import Tool
from .._model.errors import FirstbellError
from .._model.results import Result, as_json
from .._model.servers import Endpoint
from .._model.text import bare_url
from .._runtime.detached.attendant import Attendant
from .._runtime.detached.records import Records
from .._runtime.detached.stored import Supervised
from .._runtime.mcp import content
from .._runtime.store import ID, Store
from .._runtime.tools.task_tools import Reply, TaskTools
from . import extension, rpc
from .relayed import RelayedJob, saved_reply
from .rpc import Json

FORMAT = 1
_NOT_DETACHED = (
    "That call was made through an earlier `firstbell wrap`, and ended with it when the client "
    "closed that. Its outcome is unknown: check before you repeat it. This client seems to start "
    "the server anew for each call, so the user should add --detach right after `wrap`."
)
_NO_REPLY = "That call has no result to give. {}"


class Earlier:
    def __init__(self, store: Store, endpoint: Endpoint, tools: TaskTools, detaches: bool) -> None:
        self._store = store
        self._tools = tools
        self._detaches = detaches
        # Not the environment or the headers, as a token in them may have been renewed.
        identity = json.dumps([endpoint.argv, endpoint.url, endpoint.argv and os.getcwd()])
        self._server = hashlib.sha256(identity.encode()).hexdigest()
        self._title = bare_url(endpoint.url) or os.path.basename(endpoint.argv[0])

    def leave_output(self, task_id: str) -> None:
        self._note(task_id, is_detached=False)

    def leave_call(self, job: RelayedJob) -> bool:
        """Whether a later wrap will be able to collect it."""
        attendant = None
        if self._detaches:
            with suppress(OSError):
                attendant = Attendant(self._store, job, Tool(self._title, job.name))
        self._note(job.id, is_detached=attendant is not None)
        if attendant:
            job.ended.add_done_callback(lambda _: _finish(attendant, job))
        return attendant is not None

    def has(self, task_id: str) -> bool:
        return self._read(task_id.removesuffix("-rest")).get("server") == self._server

    async def tool(self, name: str, arguments: Json) -> Reply | Json:
        """What a task tool answers for an id that it `has`."""
        task_id = str(arguments["id"])
        task = self._detached(task_id)
        if os.path.exists(self._store.output(task_id)) and (name == self._tools.read or not task):
            self._tools.table.add_output(task_id)
            return await self._tools.call(name, arguments)
        if task is None:
            raise FirstbellError(_NOT_DETACHED)
        if name == self._tools.read:
            raise FirstbellError(
                f"No output is saved for that call. {self._tools.wait} gives its result."
            )
        if name == self._tools.stop:
            was_done, result = task.done, await task.stop()
            return rpc.text("That call had already ended." if was_done else result.text)
        result = await task.wait(timeout=self._tools.within)
        if result.status != "background":
            return self._as_tool_result(task)
        rounds = arguments.get("round")
        waits = rounds if isinstance(rounds, int) else 1
        return rpc.text(f"{result.text}\n{self._tools.next_step(task_id, waits)}")

    async def as_task(self, request: Json) -> Json:
        """The result of one of the tasks extension's requests, for an id that it `has`."""
        task_id = str(rpc.params(request)["taskId"])
        task, now = self._detached(task_id), extension.now()
        if request["method"] != "tasks/get":
            if task and request["method"] == "tasks/cancel":
                await task.stop()
            return {}
        if task is None:
            error = {"code": rpc.INTERNAL_ERROR, "message": _NOT_DETACHED}
            return extension.state(task_id, now, now, {"error": error})
        created = extension.stamp(
            datetime.fromtimestamp(Records(self._store).read(task_id)["started"], UTC)
        )
        reply = {"result": self._as_tool_result(task)} if task.done else None
        state = extension.state(task_id, created, now, reply)
        if task.done and task.result().status == "stopped" and not task.result().bell:
            return extension.state(task_id, created, now, None) | {"status": "cancelled"}
        return state

    def _as_tool_result(self, task: Supervised) -> Json:
        result = table(table(saved_reply(task.path)).get("result"))
        if result.get("resultType") == "input_required":
            asked = "It asked for input, which only the wrap that started it could have passed on."
            return rpc.text(_NO_REPLY.format(asked), error=True)
        return result or rpc.text(_NO_REPLY.format(task.result().text), error=True)

    def _detached(self, task_id: str) -> Supervised | None:
        is_there = self._read(task_id).get("detached") and Records(self._store).has(task_id)
        return Supervised(self._store, task_id) if is_there else None

    def _note(self, task_id: str, *, is_detached: bool) -> None:
        note = {"format": FORMAT, "server": self._server, "detached": is_detached}
        if is_detached or not os.path.exists(self._path(task_id)):
            with suppress(OSError):
                self._store.save(self._path(task_id), json.dumps(note).encode())

    def _read(self, task_id: str) -> Json:
        if not re.fullmatch(ID, task_id) or not os.path.exists(self._path(task_id)):
            return {}
        note = table(parsed(disk.decode(disk.read(self._path(task_id)))))
        return note if note.get("format") == FORMAT else {}

    def _path(self, task_id: str) -> str:
        return os.path.join(self._store.folder, f"{task_id}.wrap")


def _finish(attendant: Attendant, job: RelayedJob) -> None:
    reply, ended = job.reply(), job.result()
    texts = content.split(table(reply.get("result")))[0] or [json.dumps(reply.get("error") or "")]
    result = Result(
        "stopped" if job.stopping else ended.status,
        "\n".join(texts),
        bell=job.bell.name if job.stopping and job.bell else ended.bell,
        elapsed_s=round(job.watch.elapsed, 3),
    )
    with suppress(OSError):
        attendant.note_end(as_json(result))
    attendant.release()
