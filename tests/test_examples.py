import json
import re
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, call, eventually, free_port, is_listening

import firstbell as fb

SLOW_SERVER = ROOT / "examples/slow_server"
NODE = shutil.which("node")  # before a test narrows PATH


def output_of(name):
    return subprocess.run(
        [sys.executable, ROOT / "examples" / name], capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize("framework", ["pydantic_ai", "openai_agents", "langchain"])
def test_a_scripted_model_gets_the_shells_answer(framework):
    assert output_of(f"with_{framework}.py").strip() == "42"


def test_the_demo_shows_its_three_bells():
    shown = output_of("demo.py")
    for part in (
        "bell=bash.timeout",
        "| built",
        "| 3 FAILED",
        "bell=mcp.wall",
        "sent a cancellation",
    ):
        assert part in shown


def test_the_agent_loop_streams_tests_hides_keys_and_calls_a_published_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    shown = output_of("agent_loop.py")
    for part in ("test_terminal.py", " passed", "docs: no key", "tests: no key", "convert_time"):
        assert part in shown
    assert "T21:00:00+09:00" in shown and "sk-secret" not in shown


def test_events_become_spans():
    assert output_of("with_opentelemetry.py").splitlines() == [
        "bash UNSET ok []",
        "bash ERROR stopped ['moved']",
    ]


@pytest.fixture(params=["server.py", "server.mjs"])
def slow_server(request):
    program = sys.executable if request.param.endswith(".py") else NODE
    if program == NODE and not (SLOW_SERVER / "node_modules").exists():
        pytest.skip("tools/setup-peers installs the TypeScript SDK")
    port = free_port()
    with subprocess.Popen([program, SLOW_SERVER / request.param, str(port)]) as server:
        try:
            eventually(lambda: is_listening(port))
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            server.kill()


@pytest.mark.anyio
async def test_the_slow_server_passes_compare_and_gives_all_of_its_result(project, slow_server):
    def compared(tool, **arguments):
        asked = ["--tool", tool, "--arguments", json.dumps(arguments), "--url", slow_server]
        done = project.run("compare", "--json", *asked)
        answer = json.loads(done.stdout)
        assert done.returncode == 0, answer["notes"]
        assert {host["output"]["form"] for host in answer["hosts"]} == {"inline"}
        return answer["observed"]

    # It is called in both generations of the protocol: `compare` tries the newer one.
    config = fb.Config(
        env={"MCP_PROTOCOL_NEGOTIATION": "legacy"},
        servers={"s": {"type": "http", "url": slow_server}},
    )
    async with fb.Session(config) as session:
        said = await call(session, "export", rows=900)
        handle = re.search(r"handle=([\w-]+)", said)[1]
        assert compared("export", rows=100_000)["progress"] > 1
        while said.startswith("Still running"):
            said = await call(session, "export_result", handle=handle)
        first, offset = re.fullmatch(r"(?s)(.*)\n\[More.*offset=(\d+)\.\]", said).groups()
        rest = await call(session, "export_result", handle=handle, offset=int(offset))
    assert (first + rest).splitlines() == [f"{row},{row * row}" for row in range(900)]
    assert compared("export_result", handle=handle)["chars"] > 6000
