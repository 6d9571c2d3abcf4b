"""A client that starts `wrap` anew for each call."""

import json
import os
import re
import signal
import subprocess

import pytest
from helpers import PROBE, alive, eventually, faulty, pids

META = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}


def once(project, entry, method, params, *options, killed=False):
    argv = project.argv(
        "wrap", "--answer-within=300ms", *options, "--", entry["command"], *entry["args"]
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(argv, start_new_session=True, **pipes) as wrap:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        wrap.stdin.write(json.dumps(request).encode() + b"\n")
        wrap.stdin.flush()
        answer = json.loads(wrap.stdout.readline())
        if killed:
            os.killpg(wrap.pid, signal.SIGKILL)
            wrap.stdout.read()
        else:
            wrap.communicate(timeout=30)  # so it keeps none of the client's pipes
    return answer["result"]


def call(project, entry, name, arguments, *options, **how):
    result = once(
        project, entry, "tools/call", {"name": name, "arguments": arguments}, *options, **how
    )
    return "".join(block["text"] for block in result["content"])


def task_in(text):
    return {"id": re.search(r"ID: (\w+)", text)[1]}


def collected(project, entry, task):
    for _ in range(100):
        if "still running" not in (said := call(project, entry, "task_wait", task, "--detach")):
            return said
    raise AssertionError(said)


@pytest.mark.parametrize("killed", [False, True])
def test_a_later_wrap_of_the_same_server_gives_the_result(project, killed):
    arguments = {"takes": 2, "output_chars": 200_000}
    task = task_in(call(project, PROBE, "work", arguments, "--detach", killed=killed))
    assert "No task" in call(project, faulty(), "task_wait", task, "--detach")
    assert "over mcp" in collected(project, PROBE, task)
    assert "3999" in call(project, PROBE, "task_read", task | {"pattern": "3999"}, "--detach")
    assert [each["status"] for each in project.json("tasks")["tasks"]] == ["ok"]
    state = once(project, PROBE, "tasks/get", {"taskId": task["id"], **META}, "--detach")
    assert state["status"] == "completed"


def test_its_timers_still_end_it_and_then_its_server(project):
    task = task_in(call(project, faulty(), "hang", {}, "--detach", "--timeout=3s"))
    assert alive(eventually(pids)[0])
    assert "mcp.wall" in collected(project, faulty(), task)
    eventually(lambda: not alive(pids()[0]))


def test_a_later_wrap_can_stop_it(project):
    task = task_in(call(project, faulty(), "hang", {}, "--detach"))
    eventually(pids)
    assert "Stopped on request" in call(project, faulty(), "task_stop", task, "--detach")
    eventually(lambda: not alive(pids()[0]))


def test_without_it_the_later_one_says_what_happened(project):
    task = task_in(call(project, PROBE, "work", {"takes": 60}))
    said = call(project, PROBE, "task_wait", task)
    assert "earlier `firstbell wrap`" in said and "--detach" in said


def test_it_is_installed_and_seen_through(project):
    path = project.servers(s=PROBE)
    before = path.read_text()
    project.ask("wrap", "--install=s", "--detach")
    assert "--detach" in json.loads(path.read_text())["mcpServers"]["s"]["args"]
    project.ask("wrap", "--uninstall=s")
    assert path.read_text() == before
