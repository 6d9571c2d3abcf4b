import asyncio
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import PROBE, alive, eventually, pids

import firstbell as fb

HOLD = "echo $$ > pids; sleep 300"


def test_threads_share_one_session():
    with fb.SyncSession() as session, ThreadPoolExecutor(8) as threads:
        results = threads.map(lambda n: session.run(fb.Bash(f"echo {n}")).text, range(40))
        assert list(results) == [f"{n}\n" for n in range(40)]


def test_it_works_inside_a_running_loop_as_in_a_notebook():
    async def cell():
        with fb.SyncSession(fb.Config(servers={"s": PROBE})) as session:
            assert "work" in [tool.name for tool in session.tools("s")]
            assert session.functions()[0]("echo a") == "a\n"
            return session.run(fb.Bash("seq 3", background=True)).task.wait()

    assert asyncio.run(cell()).text == "1\n2\n3\n"


def test_a_task_can_be_read_after_its_session_has_closed():
    with fb.SyncSession() as session:
        task = session.start(fb.Bash("echo a; sleep 300"))
        assert next(task.stream()) == "a\n" and session.tasks == (task,)
    assert (task.wait().status, task.read(), list(task.stream())) == ("stopped", "a\n", ["a\n"])
    with pytest.raises(fb.FirstbellError, match="inside"):
        session.run(fb.Bash("true"))


def test_closing_gives_another_thread_its_result():
    with ThreadPoolExecutor(1) as threads:
        with fb.SyncSession() as session:
            waiting = threads.submit(session.run, fb.Bash(HOLD))
            eventually(pids)
        assert waiting.result().status == "stopped"


def test_a_callback_that_calls_the_session_is_refused_and_does_not_hang(caplog):
    with fb.SyncSession(on_event=lambda _: session.run(fb.Bash("true"))) as session:
        assert session.run(fb.Bash("echo a")).text == "a\n"
    assert "wait for itself" in caplog.text


def test_ctrl_c_stops_the_call_and_an_exit_without_closing_stops_the_rest():
    program = f"""
import firstbell as fb, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
session = fb.SyncSession().__enter__()
try:
    session.run(fb.Bash({HOLD!r}))
except KeyboardInterrupt:
    print(session.run(fb.Bash("kill -0 $(cat pids)")).status)
next(session.start(fb.Bash("echo $$ > pids; echo a; sleep 300")).stream())
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as python:
        eventually(pids)
        python.send_signal(signal.SIGINT)
        assert python.communicate()[0] == b"failed\n"
    assert python.returncode == 0 and not alive(pids()[0])
