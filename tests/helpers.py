import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from click.testing import CliRunner

import firstbell as fb
from firstbell._cli import cli

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests/data"
SERVERS = ROOT / "tests/servers"
FIRSTBELL = [sys.executable, "-m", "firstbell"]
PROBE = {"command": sys.executable, "args": ["-m", "firstbell", "probe"]}
HTTP = {"type": "http", "url": "http://mcp.test:8080/mcp"}
STDIO = {"command": "demo-server"}
NEWEST = "claude-code@2.1.358"


def faulty(*arguments):
    return {"command": sys.executable, "args": [str(SERVERS / "faulty.py"), *map(str, arguments)]}


class Project:
    def __init__(self, root):
        self.home = root / "home"
        self.folder = self.home / "project"
        self.managed = root / "managed"
        self.state = self.home / ".local/state/firstbell"
        self.folder.mkdir(parents=True)
        self.managed.mkdir()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def settings(self, name=".claude/settings.json", **env):
        return self.write(name, {"env": env})

    def servers(self, **entries):
        return self.write(".mcp.json", {"mcpServers": entries})

    def load(self, **options):
        return fb.load(self.folder, managed_dir=self.managed, **options)

    def argv(self, verb, *arguments):
        return [*FIRSTBELL, verb, f"--managed-dir={self.managed}", *map(str, arguments)]

    def run(self, verb, *arguments, **options):
        """The command, as a process of its own."""
        options.setdefault("input", "")
        options.setdefault("encoding", "utf-8")
        return subprocess.run(
            self.argv(verb, *arguments), capture_output=True, text=True, **options
        )

    def ask(self, verb, *arguments, **options):
        """A verb that executes nothing, in this process."""
        arguments = self.argv(verb, *arguments)[len(FIRSTBELL) :]
        return CliRunner().invoke(cli, arguments, catch_exceptions=False, **options)

    def json(self, verb, *arguments, **options):
        return json.loads(self.ask(verb, "--json", *arguments, **options).stdout)


def alive(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(int(pid))], capture_output=True, text=True
    )
    return state.stdout.strip()[:1] not in ("", "Z")


def eventually(condition, patience=30):
    until = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < until, "it never happened"
        time.sleep(0.02)
    return found


async def soon(condition):
    return await asyncio.to_thread(eventually, condition)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def pids(path="pids"):
    """The process ids that a command has written to a file."""
    return [int(word) for word in Path(path).read_text().split()] if os.path.exists(path) else []


def seconds(explanation):
    return {timer.name: timer.seconds for timer in explanation.timers}


def rings(explanation):
    return [tuple(ring) for ring in explanation.rings]


async def call(session, name="work", /, **arguments):
    return (await session.run(fb.Tool("s", name, arguments))).text
