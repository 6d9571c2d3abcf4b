"""A session's folder and variables, and tasks beyond the program that started them."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import ROOT, SERVERS, alive, eventually, pids, soon

import firstbell as fb
from firstbell._runtime import store

pytestmark = pytest.mark.anyio
AT_GO = "until [ -e go ]; do sleep 0.01; done"


async def said(session, command, **options):
    return (await session.run(fb.Bash(command, **options))).text


async def test_a_workspace_is_where_commands_start_and_sets_no_limit(project):
    project.settings("work/.claude/settings.json", BASH_DEFAULT_TIMEOUT_MS="1")
    async with fb.Session(cwd="work") as session:
        assert await said(session, "sleep 0.2; pwd") == f"{project.folder}/work\n"
        assert await said(session, "pwd", cwd=".claude") == f"{project.folder}/work/.claude\n"
    with pytest.raises(fb.FirstbellError, match="not a folder"):
        fb.Session(cwd="absent")


@pytest.mark.parametrize("tty", [False, True])
async def test_exports_carry_over_and_reach_no_file(project, tty):
    async with fb.Session(keep_env=True, env={"PATH": "/usr/bin:/bin", "OLD": "1"}) as session:
        exports = r"export A=$'hunt\ner2=' B=$(head -c 99999 /dev/zero | tr '\0' b); unset OLD; c=1"
        result = await session.run(fb.Bash(f"{exports}; exit 3", tty=tty, env={"OWN": "1"}))
        assert (result.exit_code, result.text) == (3, "Exit code 3")
        assert not any(b"er2=" in path.read_bytes() for path in project.state.iterdir())
        shown = await said(
            session, 'echo "$A" ${#B} ${OLD-no} ${c-no} ${OWN-no} ${PAGER-no} $SHLVL'
        )
    assert shown == "hunt\ner2= 99999 no no no no 1\n"


async def test_calls_at_once_keep_each_others_exports_and_a_task_leaves_none():
    async with fb.Session(keep_env=True) as session:
        await said(session, "export SHARED=old")
        slow = asyncio.ensure_future(said(session, f"export SLOW=1; touch begun; {AT_GO}"))
        await soon(Path("begun").exists)
        await said(session, "export SHARED=new QUICK=1; touch go")
        await slow
        await (await session.start(fb.Bash("export TASK=1"))).wait()
        await said(session, "export STOPPED=1; sleep 9", timeout=0.2, on_timeout="stop")
        assert await said(session, "echo $SHARED $SLOW $QUICK $TASK $STOPPED") == "new 1 1\n"


async def test_a_virtual_environment_stays_active():
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    async with fb.Session(keep_env=True) as session:
        await said(session, "source env/bin/activate")
        for detach in (False, True):
            assert (await said(session, "type -p python", detach=detach)).endswith(
                "/env/bin/python\n"
            )


def killed_after(*calls):
    """The ids of the tasks of a program that is then killed."""
    code = f"""if True:
        import firstbell as fb
        with fb.SyncSession() as session:
            tasks = [session.start(fb.Bash(command, **more)) for command, more in {calls!r}]
            for task in tasks:
                task.wait(until="begun")
            print(*(task.id for task in tasks), flush=True)
            input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as program:
        ids = program.stdout.readline().split()
        with fb.SyncSession() as other:
            assert other.task(ids[0]).wait(timeout=0).status == "background"
        program.send_signal(signal.SIGKILL)
    return ids


def test_after_a_restart_each_task_says_what_became_of_it(project):
    plain, ended, detached = killed_after(
        ("echo $$ >pids; echo begun; sleep 300", {}),
        ("exit 3", {}),
        ("echo begun; read -p '? ' word; echo got $word", {"detach": True, "tty": True}),
    )
    eventually(lambda: not alive(pids()[0]))
    assert [task["id"] for task in project.json("tasks")["tasks"]] == [detached]
    with fb.SyncSession() as session:
        assert session.task(plain).wait().status == "stopped"
        assert session.task(plain).read() == "begun\n" == session.functions()[3](plain)
        assert session.task(ended).wait().exit_code == 3
        task = session.task(detached)
        assert task.wait(until=r"\? ").status == "background"
        task.write("it\n")
        assert "".join(task.stream()).endswith("got it\r\n")
        assert task.wait().text == "begun\n? it\ngot it\n"
        for unknown in ("0123456789", "../x"):
            with pytest.raises(fb.FirstbellError, match="no task"):
                session.task(unknown)


async def test_a_detached_task_outlives_its_session_but_not_its_timers(project):
    config = fb.Config(timers=[fb.Timer("bash.life", "wall", 3)])
    async with fb.Session(config, on_timeout="background") as session:
        result = await session.run(
            fb.Bash("setsid sleep 300 & echo $! >pids; wait", detach=True, timeout=0.3)
        )
        assert (result.status, result.bell) == ("background", "bash.timeout")
        assert session.tasks == (result.task,)
    assert alive(pids()[0])
    assert (await result.task.wait()).bell == "bash.life" and not alive(pids()[0])
    assert json.loads((project.state / f"{result.task.id}.json").read_text())["format"] == 1


async def test_a_detached_call_is_stopped_by_a_cancel_and_tells_its_events():
    heard = []
    async with fb.Session(on_event=lambda event: heard.append(event.kind)) as session:
        assert await said(session, "cat", stdin="x", detach=True) == "x"
        assert heard == ["started", "ended"]
        running = asyncio.ensure_future(said(session, "echo $$ >pids; sleep 300", detach=True))
        await soon(pids)
        running.cancel()
        await asyncio.wait([running])
        assert not alive(pids()[0])


async def test_a_detached_command_starts_where_the_last_one_ended(project):
    async with fb.Session() as session:
        await said(session, "mkdir inner; cd inner")
        assert await said(session, "pwd", detach=True) == f"{project.folder}/inner\n"
        assert await said(session, "pwd", detach=True, cwd=".") == f"{project.folder}\n"


async def test_another_sessions_task_is_not_said_to_be_stopped():
    async with fb.Session() as session, fb.Session() as other:
        task = await session.start(fb.Bash("sleep 300"))
        with pytest.raises(fb.FirstbellError, match="another session's"):
            await other.task(task.id).stop()


async def test_a_task_of_run_is_found_too(project):
    moved = json.loads(project.run("run", "--json", "--background", "--", "sleep 300").stdout)
    async with fb.Session() as session:
        assert (await session.task(moved["task"]).stop()).status == "stopped"


async def test_a_tool_has_its_annotations_and_its_output_schema():
    entries = {"a": ROOT / "examples/reports.py", "b": SERVERS / "sdk.py"}
    servers = {
        name: {"command": sys.executable, "args": [str(path)]} for name, path in entries.items()
    }
    async with fb.Session(fb.Config(servers=servers)) as session:
        tools = {tool.name: tool for name in servers for tool in await session.tools(name)}
    assert tools["chart"].annotations == {"readOnlyHint": True} and tools["text"].annotations == {}
    assert tools["report"].output_schema["type"] == "object" and not tools["chart"].output_schema


@pytest.fixture(params=["clear", "age", "quota"])
def tidy(request, project, monkeypatch):
    """Each way in which saved files are deleted."""

    def delete():
        if request.param == "clear":
            project.ask("tasks", "clear")
            return
        monkeypatch.setattr(store, "QUOTA_BYTES", -1)
        then = time.time() - (8 if request.param == "age" else 1) * 86400
        for path in project.state.iterdir():
            with suppress(FileNotFoundError):
                os.utime(path, (then, then))
        store.Store().prune()

    return delete


@pytest.mark.parametrize("detach", [False, True])
async def test_tidying_spares_a_sessions_running_task(project, tidy, detach):
    async with fb.Session() as session, fb.Session() as other:
        task = await session.start(fb.Bash("read word; echo got $word", tty=True, detach=detach))
        receipt = await task.wait(timeout=0)
        tidy()
        assert os.path.exists(receipt.path)
        assert (await other.task(task.id).wait(timeout=0)).status == "background"
        await task.write("it\n")
        assert (await task.wait()).text == "it\ngot it\n"
        # Its keeper lets go of the output a moment after the end.
        eventually(lambda: tidy() or not list(project.state.glob(f"{task.id}*")))


async def test_tidying_spares_the_terminal_of_a_call_that_is_no_task_yet(project, tidy):
    async with fb.Session() as session:
        running = asyncio.ensure_future(said(session, f"touch begun; {AT_GO}", tty=True))
        await soon(Path("begun").exists)
        tidy()
        kept = list(project.state.glob("*.keys"))
        Path("go").touch()
        await running
        assert kept


def test_tidying_takes_all_that_a_killed_program_left(project, tidy):
    killed_after(("echo $$ >pids; echo begun; sleep 300", {"tty": True}))
    eventually(lambda: not alive(pids()[0]))
    eventually(lambda: tidy() or not list(project.state.iterdir()))


async def test_clearing_spares_what_a_call_is_about_to_read():
    """Its input, a long script and its last folder each go by way of a file."""
    Path("inner").mkdir()

    async def clear_all_the_time():
        while True:
            store.Store().clear()
            await asyncio.sleep(0)

    async with fb.Session() as session:
        clearing = asyncio.ensure_future(clear_all_the_time())
        result = await session.run(fb.Bash(f"cd inner; cat >got #{'x' * 40_000}", stdin="typed"))
        clearing.cancel()
        assert result.status == "ok" and await said(session, "cat got") == "typed"
