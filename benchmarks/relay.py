"""What an MCP call costs through the runtime, and through `wrap`."""

import asyncio
import itertools
import json
import subprocess
import sys
from pathlib import Path

from timing import interleaved, show

import firstbell as fb

SERVER = [sys.executable, str(Path(__file__).resolve().with_name("echo_server.py"))]
ENTRY = {"command": SERVER[0], "args": SERVER[1:]}
FASTMCP = f"""
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
create_proxy(Client(StdioTransport(**{ENTRY!r}))).run(show_banner=False)
"""


def client():
    import fastmcp
    import mcp
    from fastmcp.client.transports import StdioTransport

    async def main():
        Path(".mcp.json").write_text(json.dumps({"mcpServers": {"s": ENTRY}}))
        async with (
            mcp.Client(mcp.StdioServerParameters(**ENTRY)) as bare,
            fb.Session(fb.load(".", managed_dir="managed"), trust=["s"]) as session,
            fastmcp.Client(StdioTransport(**ENTRY)) as fast,
        ):
            assert (await session.run(fb.Tool("s", "echo"))).text == "hi"
            work = {
                "the bare SDK": lambda: bare.call_tool("echo"),
                "firstbell": lambda: session.run(fb.Tool("s", "echo")),
                "fastmcp": lambda: fast.call_tool("echo"),
            }
            show(await interleaved(work, rounds=30, batch=100))

    asyncio.run(main())


class Raw:
    def __init__(self, argv):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(argv, **pipes)
        self._ids = itertools.count()
        info = {"name": "raw", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=info)
        self._process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    async def call(self):
        assert self._ask("tools/call", name="echo", arguments={})["content"][0]["text"] == "hi"

    def close(self):
        self._process.communicate()

    def _ask(self, method, **params):
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        self._process.stdin.flush()
        return json.loads(self._process.stdout.readline())["result"]


def proxy():
    paths = {
        "direct": SERVER,
        "firstbell wrap": ["firstbell", "wrap", "--managed-dir=managed", "--", *SERVER],
        "fastmcp proxy": [sys.executable, "-c", FASTMCP],
    }
    opened = {name: Raw(argv) for name, argv in paths.items()}
    show(asyncio.run(interleaved({name: raw.call for name, raw in opened.items()}, 20, 100)))
    started = list(opened.values())

    def start(argv):
        async def once():
            started.append(Raw(argv))

        return once

    print("From the start to the handshake's answer:")
    with subprocess.Popen(["firstbell", "probe", "--http=0"], stderr=subprocess.PIPE) as remote:
        url = remote.stderr.readline().split()[-1].decode()
        paths["firstbell wrap --url"] = ["firstbell", "wrap", "--managed-dir=managed", "--url", url]
        show(asyncio.run(interleaved({name: start(argv) for name, argv in paths.items()}, 7)))
        for raw in started:
            raw.close()
        remote.terminate()
