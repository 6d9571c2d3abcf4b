import json
import re
import shutil
import signal
import subprocess
import sys

import pytest
from helpers import ROOT, call, eventually, free_port, is_listening

import firstbell as fb

SLOW_SERVER = ROOT / "examples/slow_server"
NODE = shutil.which("node")  # before a test narrows PATH


def output_of(name, *arguments, typed=""):
    argv = [sys.executable, ROOT / "examples" / name, *arguments]
    done = subprocess.run(argv, input=typed, capture_output=True, text=True)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.stdout


@pytest.mark.parametrize("framework", ["pydantic_ai", "openai_agents", "langchain"])
@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_framework_gets_the_shell_and_an_image_and_asks_before_harm(framework, answer):
    shown = output_of(f"with_{framework}.py", typed=answer)
    assert "42" in shown and "image/png" in shown and "Sales are flat" in shown
    assert re.findall(r"Allow (\w+)", shown) == ["delete_reports"]
    assert ("Deleted them all" in shown) == (answer == "y")


def test_the_coding_agent_works_is_killed_and_collects_its_build(project):
    first = output_of("coding_agent.py", project.folder)
    for part in ("\n200\n", "took yes", "\n42\n>>> ", "--- build"):
        assert part in first
    port = int(re.search(r"port (\d+) ", first)[1])
    eventually(lambda: not is_listening(port))
    second = output_of("coding_agent.py", project.folder)
    assert f"built in {project.folder}" in second and "ended with the program" in second
    assert "Serving HTTP" in second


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
