import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import alive, eventually, faulty, pids

import firstbell as fb

pytestmark = pytest.mark.anyio


def session_for(entry):
    return fb.Session(fb.Config(servers={"s": entry}))


async def call(session, name, timeout=None, **arguments):
    return await session.run(fb.Tool("s", name, arguments, timeout=timeout))


async def test_a_server_that_dies_mid_call_fails_with_its_stderr_and_is_not_retried():
    async with session_for(faulty()) as session:
        died = await call(session, "die")
        assert died.status == "failed" and "exited with status 1" in died.text
        assert died.text.endswith("the last words")
        assert (await call(session, "fine")).text == "fine"
    assert Path("received").read_text().count('"die"') == 1


@pytest.mark.parametrize(
    ("entry", "cause"),
    [(faulty("crash"), "cannot start"), ({"command": "no-such-server"}, "not on PATH")],
)
async def test_a_server_that_cannot_start_fails_with_the_cause(entry, cause):
    async with session_for(entry) as session:
        result = await call(session, "fine")
    assert result.status == "failed" and cause in result.text and "never sent" in result.text


async def test_a_stray_line_is_a_warning_and_is_named_if_no_answer_follows():
    async with session_for(faulty()) as session:
        junk = await call(session, "junk", timeout=1)
        assert junk.bell == "mcp.wall" and "Listening on port 3000" in junk.text
        chatty = await call(session, "chatty")
    assert chatty.text == "chatty" and "Listening on port 3000" in chatty.warnings[0]


@pytest.mark.parametrize("flood", ["stderr", "progress"])
async def test_a_flood_does_not_keep_the_answer_back(flood):
    async with session_for(faulty()) as session:
        assert (await call(session, flood)).text == flood


async def test_a_second_or_late_answer_is_not_given_to_another_call():
    async with session_for(faulty()) as session:
        assert (await call(session, "twice")).text == "first"
        assert (await call(session, "late", timeout=0.1, takes=1)).bell == "mcp.wall"
        assert (await call(session, "fine")).text == "fine"
    assert Path("received").read_text().count('"initialize"') == 1


async def test_100_mb_is_saved_whole():
    async with session_for(faulty()) as session:
        result = await call(session, "huge", size=100_000_000)
    assert (result.status, os.path.getsize(result.path)) == ("ok", 100_000_000)
    os.unlink(result.path)


async def test_a_protocol_error_is_a_failed_result():
    async with session_for(faulty()) as session:
        result = await call(session, "refuse")
    assert (result.status, result.text) == ("failed", "MCP error -32602: no such thing")


@pytest.mark.parametrize("transport", ["http", "sse", "ws"])
async def test_a_refused_connection_names_the_cause_and_no_secret(transport):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"{'ws' if transport == 'ws' else 'http'}://127.0.0.1:{unused.getsockname()[1]}/?key=hunter2"
        async with session_for({"type": transport, "url": url}) as session:
            result = await call(session, "work")
    assert result.status == "failed" and "refused the connection" in result.text
    assert "hunter2" not in result.text


@pytest.mark.parametrize(
    ("transport", "status", "cause"),
    [
        ("http", 401, "wants authorization"),
        ("sse", 403, "wants authorization"),
        ("http", 504, "HTTP 504"),
    ],
)
async def test_an_http_refusal_names_the_cause(entries, transport, status, cause):
    entry = entries[transport] | {"url": f"{entries[transport]['url']}?status={status}"}
    async with session_for(entry) as session:
        result = await call(session, "work")
    assert result.status == "failed" and cause in result.text


async def test_an_http_server_that_dies_mid_call_fails_and_the_next_call_reconnects(project):
    def start(port):
        probe = subprocess.Popen(
            project.argv("probe", "--http", port), stderr=subprocess.PIPE, text=True
        )
        return probe, probe.stderr.readline().split()[-1]

    probe, url = start(0)
    async with session_for({"type": "http", "url": url}) as session:
        with probe:
            started = await session.run(fb.Tool("s", "work", {"takes": 60}, background=True))
            await call(session, "report")
            probe.kill()
        assert (await started.task.wait()).status == "failed"
        with start(url.split(":")[2].split("/")[0])[0] as again:
            result = await call(session, "work")
            again.kill()
    assert result.status == "ok"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps orphans in the tree")
async def test_a_hung_servers_whole_tree_ends_with_the_session():
    async with session_for(faulty()) as session:
        tree = (await call(session, "spawn")).text.split()
        assert (await call(session, "hang", timeout=0.2)).bell == "mcp.wall"
    assert not any(map(alive, tree))


def test_killing_the_caller_ends_a_hung_server(project):
    project.servers(s=faulty())
    with subprocess.Popen(project.argv("run", "--server=s", "--tool=hang", "--trust=s")) as run:
        eventually(pids)
        run.kill()
    eventually(lambda: not alive(pids()[0]))


async def test_a_stray_line_costs_no_result_however_long_the_silence_after_it():
    async with session_for(faulty()) as session:
        call = fb.Tool("s", "late", {"takes": 3.5, "chatty": True})
        result = await session.run(call)
    assert result.text == "late" and "not JSON-RPC" in result.warnings[0]


async def test_a_server_that_the_probe_kills_is_started_again_without_it():
    async with session_for(faulty("fragile")) as session:
        assert (await call(session, "fine")).text == "fine"
        assert "https://example.com/link" in (await call(session, "visit")).text


async def test_a_server_that_ignores_the_probe_is_not_waited_for():
    config = fb.Config(env={"MCP_TIMEOUT": "8000"}, servers={"s": faulty("deaf")})
    async with fb.Session(config) as session:
        assert (await call(session, "fine")).text == "fine"


async def test_a_call_may_take_any_number_of_rounds():
    async with session_for(faulty("rounds")) as session:
        assert (await call(session, "rounds")).text == "12"
