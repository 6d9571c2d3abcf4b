"""Each fault gives a true result or a clear error. None hangs, leaks a process or loses output."""

import asyncio
import os
import signal
import subprocess
import sys
import tracemalloc
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import alive, eventually, pids, soon

import firstbell as fb
from firstbell._hosts.claude_code import rules
from firstbell._runtime import store
from firstbell._runtime.shell import launch

pytestmark = pytest.mark.anyio
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps orphans in the tree")


@pytest.fixture(params=["native", "portable"])
async def session(request, monkeypatch):
    monkeypatch.setattr(launch, "PORTABLE", request.param == "portable")
    async with fb.Session() as opened:
        yield opened
    await soon(lambda: not any(map(alive, pids())))


async def stop_when_ready(session, line, count=1):
    started = await session.run(fb.Bash(line, background=True))
    await soon(lambda: len(pids()) >= count)
    return await started.task.stop()


async def test_a_grandchild_that_holds_the_pipe_does_not_hold_the_call(session):
    result = await session.run(fb.Bash("(sleep 300 & echo $! >pids); echo done"))
    assert (result.status, result.text) == ("ok", "done\n")


async def test_what_an_ampersand_leaves_runs_on_and_its_output_is_kept(session):
    result = await session.run(
        fb.Bash("(until [ -f go ]; do sleep 0.02; done; echo late; sleep 300) & echo $! >pids")
    )
    assert result.status == "ok" and "left processes running" in result.warnings[0]
    Path("go").touch()
    await soon(lambda: Path(result.path).read_text() == "late\n")
    assert alive(pids()[0])


async def test_term_comes_first_and_what_it_prints_is_kept(session):
    result = await stop_when_ready(
        session, "trap 'echo cleaned; exit' TERM; echo $$ >pids; while :; do sleep 0.02; done"
    )
    assert result.text.endswith("cleaned\n")


async def test_a_command_that_ignores_term_is_killed(session):
    assert (
        await stop_when_ready(session, "trap '' TERM; echo $$ >pids; sleep 300")
    ).status == "stopped"
    assert not alive(pids()[0])


async def test_a_stopped_child_is_ended(session):
    await stop_when_ready(session, "sleep 300 & kill -STOP $!; echo $! >pids; kill -STOP $$")
    assert not alive(pids()[0])


@linux
@pytest.mark.parametrize(
    "escape",
    [
        "setsid sleep 300 & echo $! >pids",
        "(setsid bash -c 'trap \"\" TERM; sleep 300 & echo $! >pids' &)",
    ],
    ids=["setsid", "double fork"],
)
async def test_a_child_that_leaves_the_group_is_ended(escape):
    async with fb.Session() as session:
        await stop_when_ready(session, f"{escape}; sleep 300")
        assert not alive(pids()[0])


@pytest.mark.parametrize(
    ("line", "status", "text"),
    [
        ("cat; echo eof", "ok", "eof\n"),
        ("(read x </dev/tty) 2>/dev/null; echo $?", "ok", "1\n"),
        (r"printf 'a\xffb\0'", "ok", "a\ufffdb\0"),
        ("echo one; echo two >/dev/stderr; echo three", "ok", "one\ntwo\nthree\n"),
        ("printf abc", "ok", "abc"),
        ("echo before; kill 0", "failed", "Exit code 143\nbefore\n"),
        ("yes | head -1", "ok", "y\n"),
        ("exec >&- 2>&-; sleep 0.1", "ok", ""),
    ],
    ids=[
        "stdin",
        "tty",
        "invalid utf-8",
        "/dev/stderr",
        "no newline",
        "kill 0",
        "sigpipe",
        "closed output",
    ],
)
async def test_awkward_commands(session, line, status, text):
    result = await session.run(fb.Bash(line))
    assert (result.status, result.text) == (status, text)
    assert (await session.run(fb.Bash("echo next"))).text == "next\n"


async def test_one_200_mb_line_is_saved_without_being_held_in_memory(session):
    tracemalloc.start()
    result = await session.run(fb.Bash("head -c 200000000 /dev/zero"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert os.path.getsize(result.path) == 200_000_000 and len(result.text) < 3000
    os.unlink(result.path)
    assert peak < 10_000_000


async def test_partial_output_survives_a_timeout(session):
    result = await session.run(fb.Bash("printf partial; sleep 300", timeout=3, on_timeout="stop"))
    assert result.bell == "bash.timeout" and result.text.endswith("\npartial")


async def test_a_big_failing_log_ends_with_its_last_line(session):
    result = await session.run(fb.Bash("seq 1000000; echo 'FAILED 3 tests'; exit 1"))
    assert (result.status, result.bell) == ("failed", "bash.failure_excerpt")
    assert result.text.endswith("1000000\nFAILED 3 tests\n") and result.path in result.text


@pytest.mark.parametrize(
    ("size", "bell"),
    [(3_000_000, "bash.inline"), (3_000_001, "bash.output_cap"), (10**12, "bash.output_cap")],
)
async def test_the_cap_is_exact(session, monkeypatch, size, bell):
    monkeypatch.setattr(rules.OUTPUT_CAP, "ours", 3_000_000)
    result = await session.run(fb.Bash(f"head -c {size} /dev/zero"))
    assert (result.bell, os.path.getsize(result.path)) == (bell, 3_000_000)


async def test_cancelling_run_stops_the_call(session):
    running = asyncio.ensure_future(session.run(fb.Bash("echo $$ >pids; sleep 300")))
    await soon(pids)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert not alive(pids()[0])


async def test_200_calls_at_once(session):
    results = await asyncio.gather(
        *(session.run(fb.Bash(f"sleep 0.3; echo {n}")) for n in range(200))
    )
    assert [result.text for result in results] == [f"{n}\n" for n in range(200)]


async def test_a_timer_that_rings_as_the_command_ends_gives_one_true_answer(session):
    for step in range(60):
        result = await session.run(
            fb.Bash("echo hi", timeout=0.0001 * (step + 1), on_timeout="stop")
        )
        assert (result.status, result.bell, result.exit_code) in (
            ("ok", None, 0),
            ("stopped", "bash.timeout", None),
        )
        assert result.status == "stopped" or result.text == "hi\n"


async def test_a_deleted_working_folder_is_an_error_once(session, project):
    await session.run(fb.Bash("mkdir gone; cd gone"))
    (project.folder / "gone").rmdir()
    refused = await session.run(fb.Bash("touch ran"))
    assert refused.status == "failed" and "no longer exists" in refused.text
    assert (await session.run(fb.Bash("pwd; ls"))).text == f"{project.folder}\n"


@linux
async def test_on_a_full_disk_the_command_runs_on_and_its_ends_are_shown(
    session, monkeypatch, project
):
    (project.state / "full.txt").symlink_to("/dev/full")
    monkeypatch.setattr(store.Store, "new_id", lambda _: "full")
    result = await session.run(fb.Bash("seq 900000"))
    assert result.status == "ok" and "No space left" in result.text
    assert "\n1\n2\n" in result.text and result.text.endswith("900000\n")


@linux
@pytest.mark.parametrize("how", ["KILL", "TERM", "STOP"])
async def test_a_keeper_that_is_killed_or_frozen_leaves_no_orphan(how):
    async with fb.Session() as session:
        line = (
            f"setsid sleep 300 & echo $$ $! >pids; echo said; sleep 0.3; kill -{how} $PPID; "
            "sleep 300"
        )
        result = await session.run(fb.Bash(line, timeout=2, on_timeout="stop"))
        assert result.status == ("stopped" if how == "STOP" else "failed") and result.text.endswith(
            "said\n"
        )
        await soon(lambda: not any(map(alive, pids())))
        assert (await session.run(fb.Bash("echo next"))).text == "next\n"


async def test_the_keepers_parent_is_replaced_if_it_is_killed(session):
    await session.run(fb.Bash("true"))
    parent = session._runner._shell.pool.parent.process
    parent.send_signal(signal.SIGSTOP)  # so that it dies with requests unanswered
    asyncio.get_running_loop().call_later(0.2, parent.kill)
    results = await asyncio.gather(*(session.run(fb.Bash("echo hi")) for _ in range(5)))
    assert [result.text for result in results] == ["hi\n"] * 5


async def test_cancellation_at_every_await_leaks_nothing():
    async def use():
        async with fb.Session() as session:
            await session.run(fb.Bash("echo $$ >>pids; sleep 300", background=True))
            await session.run(fb.Bash("echo $$ >>pids"))

    descriptors = len(os.listdir("/dev/fd"))
    loop = asyncio.get_running_loop()
    for steps in range(1, 1000):
        # Cancel after the task's nth wake-up, until it gets through uncancelled.
        task = loop.create_task(_counted(use(), steps))
        with suppress(asyncio.CancelledError):
            await task
            break
    assert 3 < steps < 999
    await soon(lambda: len(os.listdir("/dev/fd")) <= descriptors and not any(map(alive, pids())))


async def _counted(coroutine, steps):
    class Stepper:
        def __await__(self):
            send, left = (lambda: coroutine.send(None)), steps
            while True:
                try:
                    waited = send()
                except StopIteration:
                    return
                if (left := left - 1) == 0:
                    asyncio.current_task().cancel()
                try:
                    yield waited
                    send = lambda: coroutine.send(None)  # noqa: E731
                except asyncio.CancelledError as error:
                    send = lambda error=error: coroutine.throw(error)  # noqa: E731

    await Stepper()


def caller(body):
    program = (
        "import asyncio, firstbell as fb\nasync def main():\n async with fb.Session() as s:\n  "
        f"{body}\nasyncio.run(main())"
    )
    return subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True)


@linux
def test_killing_the_caller_ends_the_whole_tree():
    with caller(
        "await s.run(fb.Bash('setsid sleep 300 & echo $$ $! $PPID >pids; sleep 300'))"
    ) as process:
        eventually(pids)
        process.send_signal(signal.SIGKILL)
    eventually(lambda: not any(map(alive, pids())))


def test_too_few_descriptors_is_a_clear_failure_and_the_session_recovers():
    with caller(
        "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)); "
        "found = await asyncio.gather(*(s.run(fb.Bash('sleep 1; echo hi')) for _ in range(80))); "
        "print(*{r.text for r in found}, (await s.run(fb.Bash('echo again'))).text, sep='|')"
    ) as process:
        *texts, last = process.communicate()[0].split("|")
    assert last == "again\n\n" and "hi\n" in texts and len(texts) > 1
    assert all(text == "hi\n" or "Too many open files" in text for text in texts)


FORKER = """
import asyncio, os, time, firstbell as fb
async def main():
    async with fb.Session() as session:
        await session.run(fb.Bash("echo $$ >pids; sleep 300", background=True))
        if not (pid := os.fork()):
            time.sleep(60)
            os._exit(0)
        print(pid, flush=True)
        await asyncio.sleep(60)
asyncio.run(main())
"""


def test_a_fork_of_the_caller_does_not_keep_its_commands_alive():
    with subprocess.Popen([sys.executable, "-c", FORKER], stdout=subprocess.PIPE) as caller:
        fork = int(caller.stdout.readline())
        eventually(pids)
        caller.kill()
    try:
        eventually(lambda: not alive(pids()[0]))
    finally:
        os.kill(fork, signal.SIGKILL)


async def test_rendering_a_runaway_display_does_not_hold_up_a_stop():
    spin = r"""echo first; python -c 'print("\r|\r/\r-" * 20_000_000)'; echo last; touch spun"""
    async with fb.Session(plain=True) as session:
        task = await session.start(fb.Bash(f"{spin}; sleep 300"))
        await soon(lambda: os.path.exists("spun"))
        result = await task.stop()
    assert "first\n" in result.text and "bytes left out" in result.text
    assert result.text.endswith("last\n") and os.path.getsize(result.path) > 120_000_000
