"""The tasks extension, towards a client that declares it: a slow call is answered with a task."""

from datetime import UTC, datetime

from .._files.jsondoc import table
from .._model.starts import CAPABILITIES_KEY, TASKS
from . import rpc
from .rpc import Json

METHODS = ("tasks/get", "tasks/update", "tasks/cancel")
_POLL_MS = 1000


def is_declared(request: Json) -> bool:
    return TASKS in table(table(rpc.meta(request).get(CAPABILITIES_KEY)).get("extensions"))


def offered(discovery: Json) -> Json:
    capabilities = table(discovery.get("capabilities"))
    extensions = {TASKS: {}, **table(capabilities.get("extensions"))}
    return discovery | {"capabilities": capabilities | {"extensions": extensions}}


def now() -> str:
    return stamp(datetime.now(UTC))


def stamp(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def state(task_id: str, created: str, updated: str, reply: Json | None) -> Json:
    """`reply` holds the server's `result` or `error`, once there is one."""
    task = {"taskId": task_id, "createdAt": created, "lastUpdatedAt": updated, "ttlMs": None}
    if reply is None:
        return task | {"status": "working", "pollIntervalMs": _POLL_MS}
    if "result" not in reply:
        return task | {"status": "failed", "error": reply.get("error")}
    result = table(reply["result"])
    if result.get("resultType") == "input_required":
        return task | {"status": "input_required", "inputRequests": result.get("inputRequests", {})}
    return task | {"status": "completed", "result": result}
