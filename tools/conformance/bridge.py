"""`bridge.py PORT COMMAND...` puts a stdio server on HTTP, which is all that the suite can reach.

It checks no header and has no sessions, so what fails for that fails direct and wrapped alike.
"""

import asyncio
import itertools
import json
import sys
from asyncio.subprocess import PIPE

import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

PORT, *COMMAND = sys.argv[1:]
numbers = itertools.count(1)
servers = {}


class Server:
    def __init__(self, process):
        self.process = process
        self.waiting = {}
        self.reader = asyncio.ensure_future(self.read())

    async def read(self):
        async for line in self.process.stdout:
            message = json.loads(line)
            is_answer = "method" not in message
            # On stdio nothing ties other messages to a request, so the latest gets them.
            key = message.get("id") if is_answer else max(self.waiting, default=None)
            if key in self.waiting:
                self.waiting[key].put_nowait(message)

    def send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")

    async def ask(self, request):
        self.waiting[key := next(numbers)] = queue = asyncio.Queue()
        self.send(request | {"id": key})
        try:
            while "method" in (message := await queue.get()):
                yield f"data: {json.dumps(message)}\n\n"
            yield f"data: {json.dumps(message | {'id': request['id']})}\n\n"
        finally:
            del self.waiting[key]


async def post(request):
    message = await request.json()
    opens = message.get("method") == "initialize"
    session = str(next(numbers)) if opens else request.headers.get("mcp-session-id", "")
    if "io.modelcontextprotocol/protocolVersion" in str(message.get("params")):
        session = "modern"  # a stdio server keeps to the generation of its first request
    if session not in servers:
        for old in [name for name in servers if name.isdigit()][:-3]:
            servers.pop(old).process.stdin.close()
        start = asyncio.create_subprocess_exec(*COMMAND, stdin=PIPE, stdout=PIPE, limit=1 << 24)
        servers[session] = Server(await start)
    if "method" not in message or "id" not in message:
        servers[session].send(message)
        return Response(status_code=202)
    headers = {"mcp-session-id": session} if opens else {}
    return StreamingResponse(servers[session].ask(message), 200, headers, "text/event-stream")


app = Starlette(routes=[Route("/mcp", post, methods=["POST"])])
uvicorn.run(
    app, host="127.0.0.1", port=int(PORT), log_level="critical", timeout_graceful_shutdown=1
)
