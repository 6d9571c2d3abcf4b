"""Fuzz one of firstbell's own parsers: `python tools/fuzz.py NAME -max_total_time=180`.

It needs `pip install atheris`. Any exception but FirstbellError is a fault.
"""

import asyncio
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

import atheris
import httpx2

with atheris.instrument_imports(include=["firstbell"]):
    import firstbell as fb
    from firstbell._diagnose.check import mending
    from firstbell._diagnose.explain import predict  # noqa: F401
    from firstbell._diagnose.why import investigate  # noqa: F401
    from firstbell._files import tomldoc, variables  # noqa: F401
    from firstbell._hosts.claude_code.config import numbers  # noqa: F401
    from firstbell._hosts.claude_code.plans import syntax  # noqa: F401
    from firstbell._layers import jdbc, kubernetes, nginx
    from firstbell._layers.jdbc import layer as _jdbc  # noqa: F401
    from firstbell._layers.kubernetes import layer as _kubernetes  # noqa: F401
    from firstbell._layers.nginx import layer as _nginx  # noqa: F401
    from firstbell._model import durations, terminal
    from firstbell._model.path import LayerFile
    from firstbell._runtime.mcp.remote import client, events, failures, ledger, old_sse, streamable

TESTS = Path(__file__).resolve().parent.parent / "tests"
SCRATCH = Path(tempfile.mkdtemp())
CONFIG = fb.Config(host="claude-code")


def cases(name):
    return [json.loads(line) for line in (TESTS / name).read_text().splitlines()]


def text(data):
    return data.decode(errors="replace")


def read_durations(data):
    for host in ("claude-code@2.1.233", "claude-code", "firstbell"):
        config = fb.Config(
            env=dict.fromkeys(["BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_OUTPUT_LENGTH"], text(data)),
            host=host,
        )
        str(fb.explain(config, fb.Bash("make"), takes=5))
    seconds = durations.parse(text(data))
    assert abs(durations.parse(durations.show(seconds)) - seconds) <= 0.5


def read_transcript(data):
    (SCRATCH / "t.jsonl").write_bytes(data)
    fb.why(CONFIG, SCRATCH / "t.jsonl")


def read_settings(data):
    for name in (".mcp.json", ".claude/settings.json"):
        (SCRATCH / name).parent.mkdir(exist_ok=True)
        (SCRATCH / name).write_bytes(data)
    list(mending.mend(CONFIG, (str(SCRATCH),)))
    fb.check(CONFIG, SCRATCH)


def named(*names):
    """Check the data as each of these files."""

    def read(data):
        for name in names:
            (SCRATCH / name).parent.mkdir(parents=True, exist_ok=True)
            (SCRATCH / name).write_bytes(data)
            fb.check(CONFIG, SCRATCH / name)

    return read


def on_a_terminal(data):
    screen, half = terminal.Screen(), len(data) // 2
    screen.feed(text(data[:half])), screen.feed(text(data[half:])), screen.close()


def layer(module, name):
    def read(data):
        config = fb.Config()
        config._layers = (module.read([LayerFile(str(SCRATCH / name), data)]),)
        fb.check(config)
        str(fb.explain(config, "http://a.example.test:8080/mcp", takes=200, keepalive_every=5))

    return read


class Pieces(httpx2.AsyncByteStream):
    """The network may part the bytes anywhere."""

    def __init__(self, data):
        self.data, self.size = data, 1 + len(data) % 23

    async def __aiter__(self):
        for start in range(0, len(self.data), self.size):
            yield self.data[start : start + self.size]


def response_of(data, kind):
    request = httpx2.Request("POST", Replaying.url)
    return httpx2.Response(
        200, headers={"content-type": kind}, stream=Pieces(data), request=request
    )


class Replaying:
    """A server with a body for each request, parted by NUL, and the listener that hears them."""

    url = "http://127.0.0.1/"

    def __init__(self, data):
        self.bodies, self.endings = data.split(b"\0"), 0

    async def request(self, *_):
        if not self.bodies:
            raise failures.FailedError("is gone", status=404)
        body = self.bodies.pop(0)
        return response_of(body, "application/json" if body[:1] in b"{[" else client.EVENTS)

    def heard(self, heard):
        assert isinstance(json.loads(heard.text), dict)
        self.endings += heard.answers is not None

    def heard_junk(self, what):
        pass

    def failed(self, request, failure):
        self.endings += 1


def read_responses(data):
    """Whatever comes back, a request ends exactly once, and a ticket changes no event."""

    async def ask(route, method):
        server, sent = Replaying(data), ledger.Sent({"id": 1, "method": method}, b"")
        open_requests = ledger.Ledger(server)
        open_requests.add(sent)
        try:
            await route(server, open_requests).deliver(sent)
        except failures.FailedError as failure:
            open_requests.fail(sent, failure)
        await asyncio.gather(*open_requests.tasks)
        assert server.endings == 1

    async def events_with(long_line):
        with mock.patch.object(events, "_LONG", long_line):
            return [event async for event in events.events_of(response_of(data, client.EVENTS))]

    async def read():
        await ask(streamable.Streamable, "initialize")
        await ask(streamable.Streamable, "tools/call")
        await ask(old_sse.OldSse, "tools/call")
        assert await events_with(long_line=8) == await events_with(long_line=len(data))

    async def no_pause(_):
        pass

    with mock.patch.object(asyncio, "sleep", no_pause):
        asyncio.run(read())


def response_seeds():
    answer = '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"1","a":"\\ud83d"}}'
    error = '{"jsonrpc":"2.0","id":"1","error":{"code":1,"message":"m"}}'
    news = '{"jsonrpc":"2.0","method":"m"}'
    return [
        answer,
        f"[{news},{error}]",
        f"id: 1\nretry: 9\ndata: {news}\n\ndata: {answer}\n\n",
        f"id: 1\r\ndata:\r\n\r\n\0data: {error}\r\r",
        f"event: endpoint\ndata: /messages?a=1\n\ndata: {answer}\n\n\0",
    ]


def transcript_seeds():
    for path in (TESTS / "data/transcripts").glob("*.jsonl"):
        rows = [row for row in path.read_text().splitlines(True) if len(row) < 3000]
        yield from ("".join(rows[at : at + 3]) for at in range(len(rows)))


def files(name):
    return [content for case in cases(name) for content in case.get("files", {}).values()]


TARGETS = {
    "durations": (read_durations, lambda: ["1h30m", "4.8s", "3_000", "2.5e3", "50k"]),
    "messages": (
        lambda data: fb.why(CONFIG, text(data), after=60),
        lambda: [max(c["args"], key=len) for c in cases("cases/why.jsonl")],
    ),
    "transcripts": (read_transcript, transcript_seeds),
    "nginx": (
        layer(nginx, "nginx.conf"),
        lambda: (
            files("cases/nginx.jsonl")
            + [row["config"] for row in cases("data/nginx-measured.jsonl")]
        ),
    ),
    "kubernetes": (
        layer(kubernetes, "k.yaml"),
        lambda: [(TESTS / "data/cluster.yaml").read_text()],
    ),
    "jdbc": (
        layer(jdbc, "a.properties"),
        lambda: [row["config"] for row in cases("data/jdbc-measured.jsonl")],
    ),
    "settings": (read_settings, lambda: files("cases/check.jsonl")),
    "variables": (
        named("Dockerfile", ".bashrc", ".github/workflows/a.yml", "devcontainer.json"),
        lambda: files("cases/reports.jsonl"),
    ),
    "hosts": (
        named(".codex/config.toml", ".gemini/settings.json", "opencode.jsonc"),
        lambda: [
            content
            for path in (TESTS / "cases").glob("[cgo][oep][dme]*.jsonl")
            for content in files(path)
            if isinstance(content, str)
        ],
    ),
    "responses": (read_responses, response_seeds),
    "terminal": (on_a_terminal, lambda: ["\x1b[1;31ma\r\x1b[2Kb\n\x1b[2A\x1b]0;t\x07\b\x1b[5G"]),
    "commands": (
        lambda data: fb.explain(fb.Config(), fb.Bash(text(data)), exit_code=1),
        lambda: [c["args"][3][7:200] for c in cases("cases/bash-commands.jsonl")],
    ),
}

if __name__ == "__main__":
    if sys.argv[1:2] == [] or sys.argv[1] not in TARGETS:
        sys.exit(f"name one of: {' '.join(TARGETS)}")
    target, seeds = TARGETS[sys.argv[1]]
    (SCRATCH / "corpus").mkdir()
    for number, seed in enumerate(seeds()):
        (SCRATCH / "corpus" / str(number)).write_text(seed)

    def one(data):
        with suppress(fb.FirstbellError):
            target(data)

    atheris.Setup([sys.argv[0], str(SCRATCH / "corpus"), "-timeout=10", *sys.argv[2:]], one)
    atheris.Fuzz()
