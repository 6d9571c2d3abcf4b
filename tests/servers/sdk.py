"""One server on the official SDK: on stdio or, with `network`, on the other three at once."""

import json
import socket
import sys
from typing import Annotated

import anyio
import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter
from pydantic import BaseModel, Field
from starlette.responses import JSONResponse, Response
from starlette.routing import WebSocketRoute

server = MCPServer("sdk", log_level="CRITICAL")
fates = {}


@server.tool()
async def work(
    ctx: Context,
    takes: float = 0,
    progress: float = 0,
    logs: float = 0,
    tag: str = "",
    stall: float = 0,
) -> str:
    fates.setdefault(tag, []).append("started")
    try:
        with anyio.move_on_after(takes):
            while True:
                await anyio.sleep(progress or logs or 3600)
                await (
                    ctx.report_progress(1, 4, "loading")
                    if progress
                    else ctx.session.send_tool_list_changed()
                )
    except anyio.get_cancelled_exc_class():
        fates[tag].append("cancelled")
        raise
    return "done"


@server.tool(structured_output=False)
def fate(tag: str) -> str:
    return " ".join(fates.get(tag, []))


@server.tool(structured_output=False)
def text(size: int, images: int = 0):
    return ["x" * size, *[Image(data=b"png", format="png")] * images]


@server.tool(structured_output=False, meta={"anthropic/maxResultSizeChars": 200_000})
def declared(size: int, images: int = 0):
    return text(size, images)


@server.tool()
async def report(takes: float = 0) -> dict[str, int]:
    await anyio.sleep(takes)
    return {"count": 3}


@server.tool(structured_output=False)
def header(ctx: Context, name: str) -> str:
    return ctx.headers.get(name, "")


@server.tool(structured_output=False)
def routed(
    ctx: Context, region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]
) -> str:
    return ctx.headers["mcp-param-region"]


class Answer(BaseModel):
    name: str


@server.tool()
async def ask(ctx: Context) -> str:
    answer = await ctx.elicit("Who?", Answer)
    return f"hello {answer.data.name}" if answer.action == "accept" else answer.action


@server.resource("note://one")
def note() -> str:
    return "a note"


@server.prompt()
def greeting(name: str) -> str:
    return f"Greet {name}"


async def over_websocket(client):
    await client.accept("mcp")
    inbox, read = anyio.create_memory_object_stream(100)
    write, outbox = anyio.create_memory_object_stream(100)

    async def pump():
        async for item in outbox:
            await client.send_text(item.message.model_dump_json(by_alias=True, exclude_unset=True))

    core = server._lowlevel_server
    async with anyio.create_task_group() as group:
        group.start_soon(pump)
        group.start_soon(core.run, read, write, core.create_initialization_options())
        async for data in client.iter_text():
            await inbox.send(SessionMessage(jsonrpc_message_adapter.validate_json(data)))
        group.cancel_scope.cancel()


def network():
    app = server.streamable_http_app(max_request_body_size=1 << 26)
    app.router.routes += [*server.sse_app().routes, WebSocketRoute("/ws", over_websocket)]

    async def front(scope, receive, send):
        """Refuses `?status=N`, and holds the headers of a call with `stall` back that long."""
        query = scope.get("query_string", b"")
        if query.startswith(b"status=") and scope["type"] == "http":
            return await Response(status_code=int(query[7:]))(scope, receive, send)
        if scope.get("method") != "POST":
            return await app(scope, receive, send)
        parts = [await receive()]
        while parts[-1].get("more_body"):
            parts.append(await receive())
        message = json.loads(b"".join(part.get("body", b"") for part in parts) or "{}")
        arguments = message.get("params", {}).get("arguments", {})
        if "refuse" in arguments:
            error = {"code": -32000, "message": "it is locked"}
            refusal = {"jsonrpc": "2.0", "id": message["id"], "error": error}
            return await JSONResponse(refusal, arguments["refuse"])(scope, receive, send)
        await anyio.sleep(arguments.get("stall", 0))

        async def replay():
            return parts.pop(0) if parts else await receive()

        return await app(scope, replay, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(front, log_level="critical")).run([listener])


if __name__ == "__main__":
    network() if sys.argv[1:] else server.run()
