"""The promises hold whatever state the caller, the client and the disk are in."""

import json
import os
import pty
import resource
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import alive, eventually, faulty, pids, soon

import firstbell as fb

HOLD = "echo $$ > pids; sleep 300"
GATE = "until [ -e go ]; do sleep 0.02; done"


def parent_of(pid):
    return int(subprocess.check_output(["ps", "-o", "ppid=", "-p", str(pid)]))


def started(project, command):
    task = json.loads(project.run("run", "--json", "--background", command).stdout)["task"]
    return task, project.state / f"{task}.json"


@contextmanager
def serving(project, *verb):
    with subprocess.Popen(
        project.argv(*verb), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:

        def call(number, name, **arguments):
            params = {"name": name, "arguments": arguments}
            request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\n")
            server.stdin.flush()

        try:
            yield server, call
        finally:
            server.kill()


@pytest.mark.anyio
async def test_a_caller_with_a_thousand_descriptors_keeps_its_guard():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    held = [os.open(os.devnull, os.O_RDONLY) for _ in range(1100)]
    try:
        async with fb.Session(fb.Config(servers={"s": faulty()})) as session:
            tree = (await session.run(fb.Tool("s", "spawn"))).text.split()
            assert (await session.run(fb.Tool("s", "late", {"takes": 0.3}))).text == "late"
    finally:
        list(map(os.close, held))
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    assert not any(map(alive, tree))


@pytest.mark.anyio
@pytest.mark.parametrize("levels", [1, 2])
async def test_a_guard_that_is_killed_leaves_no_orphan(levels):
    async with fb.Session(fb.Config(servers={"s": faulty()})) as session:
        tree = (await session.run(fb.Tool("s", "spawn"))).text.split()
        guard = parent_of(tree[0]) if levels == 1 else parent_of(parent_of(tree[0]))
        os.kill(guard, signal.SIGKILL)
        await soon(lambda: not any(map(alive, tree)))


@pytest.mark.parametrize("end", ["signal", "end of input"])
def test_a_client_that_does_not_read_stops_no_timer_and_no_exit(project, end):
    with serving(project, "serve") as (server, call):
        for number in range(2, 8):
            call(number, "bash", command="seq 5000")
        call(1, "bash", command="sleep 0; git --version; " + HOLD, timeout=1500)
        eventually(lambda: pids() and not alive(pids()[0]))
        server.terminate() if end == "signal" else server.stdin.close()
        assert server.wait(30) == 0


def test_a_non_blocking_stdout_gets_all_of_a_large_result(project):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    entry, params = faulty(), {"name": "huge", "arguments": {"size": 300_000}}
    argv = project.argv("wrap", "--leave=huge", "--", entry["command"], *entry["args"])
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=writer) as wrap, open(reader) as out:
        os.close(writer)
        wrap.stdin.write(
            json.dumps({"id": 1, "method": "tools/call", "params": params}).encode() + b"\n"
        )
        wrap.stdin.flush()
        assert len(json.loads(out.readline())["result"]["content"][0]["text"]) == 300_000


def test_a_search_ends_by_itself_when_its_owner_is_killed(project):
    with serving(project, "serve", "--answer-within=2s") as (server, call):
        call(1, "bash", command="printf 'a%.0s' {1..40000}; echo '!'")
        task = server.stdout.readline().split(b"(ID: ")[1][:10].decode()
        call(2, "task_read", id=task, pattern=r"^(\w+\s?)+$")
        find = ["pgrep", "-P", str(server.pid), "-f", "pager.py"]
        search = eventually(lambda: subprocess.run(find, capture_output=True).stdout)
    eventually(lambda: not alive(search))


@pytest.mark.anyio
async def test_a_deleted_state_folder_is_made_again(project):
    project.write("a/f", "")
    async with fb.Session() as session:
        for command in ("seq 50000", "cd a", "pwd"):
            shutil.rmtree(project.state, ignore_errors=True)
            result = await session.run(fb.Bash(command))
            assert (result.status, result.warnings) == ("ok", ())
        assert result.text.endswith("/a\n")


def on_a_small_disk(project, script, options="size=1m"):
    """Run a script with the state folder on a disk of its own. `fb` is the command."""
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    project.state.mkdir(parents=True)
    mount = f"mount -t tmpfs -o {options},mode=700 tmpfs {project.state}"
    if not shutil.which("unshare") or subprocess.run([*private, "sh", "-c", mount]).returncode:
        pytest.skip("this machine allows no private mount")
    command = (
        f'fb() {{ {sys.executable} -m firstbell "$1" --managed-dir={project.managed} "${{@:2}}"; }}'
    )
    done = subprocess.run(
        [*private, "bash", "-c", f"{mount}; {command}; {script}"], capture_output=True, text=True
    )
    return json.loads(done.stdout)


def test_a_task_that_fills_the_disk_runs_on_and_its_outcome_is_kept(project):
    command = f"{GATE}; seq 900000; exit 3"
    start = f"fb run --background {shlex.quote(command)} 2>&1 | tail -1 | cut -d' ' -f8"
    result = on_a_small_disk(project, f"id=$({start}); touch go; fb tasks wait --json $id")
    assert result["exit_code"] == 3 and result["text"].endswith("900000\n")
    assert "No space left" in result["warnings"][0]


def test_on_a_read_only_disk_a_command_runs_to_its_end_in_the_foreground(project):
    command = "echo early; sleep 0.5; echo late"
    result = on_a_small_disk(project, f"fb run --json --timeout=100ms '{command}'", "ro")
    assert (result["status"], result["text"], result["path"]) == ("ok", "early\nlate\n", None)
    assert "stayed in the foreground" in result["warnings"][0]


def test_a_stop_signals_no_stranger_and_still_reaches_its_task(project):
    task, path = started(project, HOLD)
    eventually(pids)
    with subprocess.Popen(["sleep", "300"]) as stranger:
        path.write_text(json.dumps(json.loads(path.read_text()) | {"pid": stranger.pid}))
        stopped = project.run("tasks", "stop", task)
        is_unharmed = stranger.poll() is None
        stranger.kill()
    assert is_unharmed and "Stopped on request" in stopped.stdout and not alive(pids()[0])


def test_a_frozen_supervisor_can_be_stopped_and_clear_spares_what_runs(project):
    task, path = started(project, HOLD)
    project.run("run", "seq 50000")
    assert json.loads(project.run("tasks", "clear", "--json").stdout)["files"] == 1
    os.kill(json.loads(path.read_text())["pid"], signal.SIGSTOP)
    assert "Stopped on request" in project.run("tasks", "stop", task).stdout
    project.run("tasks", "clear")
    assert not list(project.state.iterdir())


def test_ctrl_z_in_a_terminal_holds_no_timer_back(project):
    near, far = pty.openpty()
    run = shlex.join(project.argv("run", "--timeout=2s", "--on-timeout=stop", HOLD))
    shell = ["setsid", "--ctty", "bash", "--norc", "-i"]
    with subprocess.Popen(shell, stdin=far, stdout=far, stderr=far):
        os.write(near, f"{run}\n".encode())
        eventually(pids)
        os.write(near, b"\x1a")
        eventually(lambda: not alive(pids()[0]))
        os.write(near, b"fg; echo $? > status; exit\n")
        os.set_blocking(near, False)
        eventually(lambda: pids("status"))
    assert pids("status") == [124]
    os.close(near), os.close(far)


@pytest.mark.parametrize(
    ("script", "status", "said"),
    [
        ("trap '' CHLD; exec {run} 'echo fine'", 0, "fine"),
        ("mkdir gone; cd gone; rmdir ../gone; {run} true", 2, "no longer exists"),
        ("{run} --json true >/dev/full", 125, "No space left"),
        ("{explain} >&- <&-", 0, ""),
        ("{explain} $'\\e]0;x\\a'", 2, "extra argument"),
    ],
)
def test_odd_callers(project, script, status, said):
    verbs = {verb: shlex.join(project.argv(verb)) for verb in ("run", "explain")}
    done = subprocess.run(["bash", "-c", script.format(**verbs)], capture_output=True, text=True)
    shown = done.stdout + done.stderr
    assert done.returncode == status and said in shown
    assert "Traceback" not in shown and "\x1b" not in shown


@pytest.mark.anyio
async def test_short_output_that_is_not_text_keeps_its_bytes():
    async with fb.Session() as session:
        result = await session.run(fb.Bash(r"printf '\xe9'"))
    assert (result.text, Path(result.path).read_bytes()) == ("\ufffd", b"\xe9")
