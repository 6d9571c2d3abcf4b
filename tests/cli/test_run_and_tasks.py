import json
import os
import pty
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import DATA, PROBE, alive, eventually, faulty, pids

GATED = "echo $$ >>pids; echo start; until [ -f go ]; do sleep 0.02; done; echo end; exit 3"


def moved(project, line=GATED):
    done = project.run("run", "--json", "--timeout=200ms", "--on-timeout=background", "--", line)
    assert done.returncode == 75
    return json.loads(done.stdout)["task"]


def tasks(project, *arguments):
    return json.loads(project.run("tasks", *arguments, "--json").stdout)


@pytest.mark.parametrize(
    ("arguments", "status", "out"),
    [
        (["--", "echo a | tr a b"], 0, "b\n"),
        (["--", "echo", "a | b", "$HOME"], 0, "a | b $HOME\n"),
        (["--", "exit 7"], 7, "Exit code 7\n"),
        (["--", "grep x /dev/null"], 1, ""),
        (["--", r"printf '\033[2Jx\n'"], 0, "\\x1b[2Jx\n"),
        (["--timeout=300", "--", "true"], 2, ""),
        ([], 2, ""),
        (["--server=nope", "--tool=t"], 2, ""),
    ],
)
def test_exit_status_and_output(project, arguments, status, out):
    done = project.run("run", *arguments)
    assert (done.returncode, done.stdout) == (status, out) and "Traceback" not in done.stderr


def test_a_stop_is_124_and_our_own_error_is_125(project):
    assert project.run("run", "--timeout=50ms", "--", "sleep 60").returncode == 124
    blocked = project.write("file", "")
    done = project.run("run", "--", "true", env={**os.environ, "XDG_STATE_HOME": str(blocked)})
    assert done.returncode == 125 and "XDG_STATE_HOME" in done.stderr


def test_a_task_outlives_run_and_is_followed_from_elsewhere(project):
    task = moved(project)
    [listed] = tasks(project)["tasks"]
    assert (listed["id"], listed["status"]) == (task, "background")
    assert task in project.run("tasks").stdout
    eventually(lambda: "start" in tasks(project, "show", task)["text"])
    assert project.run("tasks", "wait", task, "--timeout=10ms").returncode == 75
    Path("go").touch()
    done = project.run("tasks", "wait", task)
    assert (done.returncode, done.stdout) == (3, "Exit code 3\nstart\nend\n")


def test_a_task_that_a_person_stops_has_no_bell(project):
    task = moved(project)
    eventually(pids)
    stopped = tasks(project, "stop", task)
    assert (stopped["status"], stopped["bell"]) == ("stopped", None) and not alive(pids()[0])


def test_a_detached_tool_calls_timers_keep_counting(project):
    project.servers(s=PROBE | {"timeout": 1500})
    arguments = ["--server=s", "--tool=work", "--trust=s", '--arguments={"takes": 60}']
    task = json.loads(project.run("run", "--json", "--background", *arguments).stdout)["task"]
    assert tasks(project, "wait", task)["bell"] == "mcp.wall"


def test_a_killed_supervisor_ends_its_task_and_the_record_says_so(project):
    task = moved(project)
    eventually(pids)
    os.kill(json.loads((project.state / f"{task}.json").read_text())["pid"], signal.SIGKILL)
    assert tasks(project, "wait", task)["status"] == "failed"
    assert project.run("tasks", "wait", task).returncode == 125
    eventually(lambda: not alive(pids()[0]))


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (["--", "kill -9 $PPID; sleep 60"], 125),  # the command's parent is its keeper
        (["--", "exit 1"], 1),
        (["--server=s", "--tool=die", "--trust=s"], 1),
    ],
)
def test_wait_exits_as_run_would_have(project, call, status):
    project.servers(s=faulty())
    task = json.loads(project.run("run", "--json", "--background", *call).stdout)["task"]
    assert project.run("tasks", "wait", task).returncode == status
    assert project.run("run", *call).returncode == status


def test_several_processes_use_the_records_at_once(project):
    def use(n):
        task = moved(project, f"until [ -f go{n} ]; do sleep 0.02; done; echo {n}")
        Path(f"go{n}").touch()
        assert project.run("tasks", "--json").stderr == ""
        return tasks(project, "wait", task)["text"]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(use, range(6))) == [f"{n}\n" for n in range(6)]
    assert len(tasks(project)["tasks"]) == 6


def test_format_1_opens_and_a_torn_or_newer_record_spoils_no_other(project):
    record = (DATA / "task-format-1.json").read_text()
    project.write(project.state / "0123456789.json", record)
    project.write(project.state / "0123456789.json.ab12.tmp", record[:40])
    project.write(project.state / "aaaaaaaaaa.json", record[:40])
    project.write(project.state / "bbbbbbbbbb.json", '{"format": 2}')
    done = project.run("tasks", "--json")
    [task] = json.loads(done.stdout)["tasks"]
    assert task | json.loads(record)["result"] == task | {"task": None}
    assert "not a task record" in done.stderr and "newer firstbell" in done.stderr
    assert project.run("tasks", "show", "../x").returncode == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_run_before_the_move_stops_the_call(project, number):
    with subprocess.Popen(
        project.argv("run", "--", GATED), stdout=subprocess.PIPE, text=True
    ) as run:
        eventually(pids)
        run.send_signal(number)
        assert number == signal.SIGKILL or (
            "Stopped on request" in run.stdout.read() and run.wait() == 130
        )
    eventually(lambda: not alive(pids()[0]))


def test_a_terminal_shows_the_latest_output_and_a_countdown(project):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        project.argv("run", "--on-timeout=background", "--", GATED),
        stdout=subprocess.PIPE,
        stderr=terminal,
    ) as run:
        seen = b""
        while b"start" not in seen or b"bash.timeout moves it to the background in 1" not in seen:
            seen += os.read(screen, 4096)
        Path("go").touch()
        assert run.stdout.read() == b"Exit code 3\nstart\nend\n"
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("arguments", [["--timeout=5", "--json"], ["--json"], ["--json", "--nope"]])
def test_bad_usage_is_json_too(project, arguments):
    done = project.run("run", *arguments)
    assert done.returncode == 2 and json.loads(done.stdout)["error"]["message"]
