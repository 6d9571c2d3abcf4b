"""What an MCP call costs through the runtime, and through `wrap`."""

import asyncio
import itertools
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from servers.remote import EVENTS, JSON, ODD_BODIES, Remote
from timing import interleaved, show

import firstbell as fb

SERVER = [sys.executable, str(Path(__file__).resolve().with_name("echo_server.py"))]
ENTRY = {"command": SERVER[0], "args": SERVER[1:]}
WRAP = ["firstbell", "wrap", "--managed-dir=managed"]
VISIT = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
LARGE = 80_000_000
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
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=info)
        self._process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    async def call(self):
        assert self.ask("tools/call", name="echo", arguments={})["content"][0]["text"] == "hi"

    def peak_bytes(self):
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def close(self):
        self._process.communicate()

    def ask(self, method, **params):
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        self._process.stdin.flush()
        return json.loads(self._process.stdout.readline())["result"]


def proxy():
    paths = {
        "direct": SERVER,
        "firstbell wrap": [*WRAP, "--", *SERVER],
        "fastmcp proxy": [sys.executable, "-c", FASTMCP],
    }
    opened = {name: Raw(argv) for name, argv in paths.items()}
    show(asyncio.run(interleaved({name: raw.call for name, raw in opened.items()}, 20, 100)))
    for raw in opened.values():
        raw.close()


def remote():
    """`wrap --url` beside stdio: its time to list the tools, and its memory for a large result."""
    plain, guarded = Remote(), Remote(oauth=True)
    env = os.environ | {"BROWSER": f"{sys.executable} -c {shlex.quote(VISIT)} %s"}
    subprocess.run(["firstbell", "login", guarded.url], env=env, capture_output=True, check=True)
    started = []

    def listing(*server):
        async def once():
            started.append(raw := Raw([*WRAP, *server]))
            raw.ask("tools/list")

        return once

    work = {
        "stdio": listing("--", *SERVER),
        "--url": listing("--url", plain.url),
        "--url, with a login": listing("--url", guarded.url),
    }
    show(asyncio.run(interleaved(work, 9)))
    for raw in started:
        raw.close()

    def large(data):
        return data.replace(b"half \\ud83d", b"x" * LARGE)

    ODD_BODIES["as JSON"] = JSON, {}, large
    ODD_BODIES["as an event"] = EVENTS, {}, lambda data: b"data: %s\n\n" % large(data)
    for name in ("as JSON", "as an event"):
        raw = Raw([*WRAP, "--url", plain.url])
        raw.ask("tools/call", name="work")
        before = raw.peak_bytes()
        raw.ask("tools/call", name=name)
        print(f"80 MB {name}: {(raw.peak_bytes() - before) / LARGE:.2f}x its size in more memory")
        raw.close()
