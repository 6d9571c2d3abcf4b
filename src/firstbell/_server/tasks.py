"""A model's tools in MCP's form, which `serve` and `wrap` share."""

from collections.abc import Awaitable

from .._model.errors import FirstbellError
from .._runtime.tools.task_tools import Description, Reply, TaskTools
from . import rpc
from .rpc import Json


def as_tool(description: Description) -> Json:
    name, text, parameters, required = description
    return rpc.tool(name, text, list(parameters)[:required], **parameters)


def listed(tools: TaskTools) -> list[Json]:
    wait, stop, read, *write = map(as_tool, tools.descriptions())
    reads = {"annotations": {"readOnlyHint": True}}
    return [wait | reads, stop, read | reads, *write]


async def as_result(call: Awaitable[Reply | Json]) -> Json:
    """A relayed call's result is in MCP's form already."""
    try:
        reply = await call
    except FirstbellError as error:
        return rpc.text(str(error), error=True)
    if isinstance(reply, dict):
        return reply
    content = [{"type": "text", "text": text} for text in reply.texts]
    return {"content": content, "isError": reply.is_error}
