import asyncio
import os
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import PROBE, SERVERS, alive, eventually, pids

import firstbell as fb

ASKER = {"command": sys.executable, "args": [str(SERVERS / "sdk.py")]}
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


def program(source):
    """What a program prints. Its input stays open, as a terminal's does."""
    source = "import os, sys, threading, firstbell as fb\n" + textwrap.dedent(source)
    reader, writer = os.pipe()
    try:
        done = subprocess.run(
            [sys.executable, "-c", source], stdin=reader, capture_output=True, text=True, timeout=25
        )
    finally:
        os.close(reader)
        os.close(writer)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_forked_child_is_told_so_and_can_exit_or_open_its_own():
    said = program("""
        with fb.SyncSession() as session:
            task = session.start(fb.Bash("sleep 300"))
            if not os.fork():
                for use in (lambda: session.run(fb.Bash("true")), task.wait):
                    try:
                        use()
                    except fb.FirstbellError as error:
                        print("fork" in str(error))
                with fb.SyncSession() as own:
                    print(own.run(fb.Bash("printf child")).text)
                sys.exit(0)
            print(os.wait()[1], task.wait(timeout=0.01).status)
    """)
    assert said == "True\nTrue\nchild\n0 background\n"


def test_a_thread_can_go_on_after_the_main_one_has_returned():
    said = program("""
        def work():
            threading.main_thread().join()
            with fb.SyncSession(plain=True) as session:
                task = session.start(fb.Bash("cat; seq 9999", stdin="x"))
                print(task.wait().status, task.read(limit=2))
        threading.Thread(target=work).start()
    """)
    assert said == "ok x1\n"


def test_open_questions_hold_up_neither_a_command_nor_the_exit():
    said = program(f"""
        asked = threading.Semaphore(0)
        def ask(question):
            asked.release()
            input()
        legacy = {{"MCP_PROTOCOL_NEGOTIATION": "legacy"}}
        config = fb.Config(env=legacy, servers={{"s": {ASKER!r}}})
        with fb.SyncSession(config, on_question=ask) as session:
            for _ in range(40):
                session.start(fb.Tool("s", "ask"))
            for _ in range(40):
                asked.acquire()
            print(session.run(fb.Bash("cat", stdin="x")).text)
    """)
    assert said == "x\n"


async def exits_later(event):
    sys.exit(3)


@pytest.mark.parametrize("on_event", [lambda _: sys.exit(3), exits_later])
def test_an_exit_in_on_event_harms_no_call(on_event):
    with fb.SyncSession(on_event=on_event) as session:
        assert session.run(fb.Bash("echo a")).text == "a\n"


def test_a_stream_goes_on_after_its_session_has_closed():
    with fb.SyncSession() as session:
        task = session.start(fb.Bash("echo a; until [ -e go ]; do sleep 0.01; done; echo b"))
        stream = task.stream()
        assert next(stream) == "a\n"
        session.run(fb.Bash("touch go"))
        task.wait()
    assert list(stream) == ["b\n"] and task.read(limit=sys.maxsize) == "a\nb\n"


@pytest.mark.anyio
async def test_a_stream_goes_on_after_a_wait_for_it_was_given_up():
    async with fb.Session() as session:
        task = await session.start(fb.Bash("until [ -e go ]; do sleep 0.01; done; echo b"))
        stream = task.stream()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(stream), 0.05)
        await session.run(fb.Bash("touch go"))
        assert [text async for text in stream] == ["b\n"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"cmd": "ls"}, "bash takes command, timeout"),
        ({"command": "ls", "description": "List"}, "description"),
        ({"command": "echo \ud83d"}, "half of a character"),
        ({"command": "echo \ud83d" + "a" * 40_000}, "half of a character"),
    ],
    ids=["missing", "extra", "short", "long"],
)
def test_a_mistake_in_a_function_s_arguments_comes_back_as_text(arguments, said):
    with fb.SyncSession() as session:
        assert said in session.functions()[0](**arguments)


def test_a_finished_task_does_not_keep_its_input():
    data = os.urandom(100)
    holders = sys.getrefcount(data)
    with fb.SyncSession() as session:
        assert session.start(fb.Bash("wc -c", stdin=data)).wait().text.strip() == "100"
        assert session.tasks
        eventually(lambda: sys.getrefcount(data) == holders, patience=5)


def test_an_on_event_that_blocks_holds_up_no_timer_and_not_the_exit():
    said = program("""
        never = threading.Event()
        with fb.SyncSession(on_event=lambda _: never.wait(), on_timeout="stop") as session:
            print(session.run(fb.Bash("sleep 300", timeout=0.2)).bell, flush=True)
    """)
    assert said == "bash.timeout\n"


def test_a_calls_events_are_heard_before_its_result():
    heard = []
    with fb.SyncSession(on_event=lambda event: heard.append(event.kind)) as session:
        for count in range(1, 20):
            session.run(fb.Bash("true"))
            assert heard == ["started", "ended"] * count


def test_an_interrupt_as_a_call_is_handed_over_stops_it(monkeypatch):
    with fb.SyncSession() as session:
        loop = session._loop._ready.result()
        hand_over = loop.call_soon_threadsafe

        def interrupted(callback):
            monkeypatch.undo()
            hand_over(callback)
            raise KeyboardInterrupt

        with monkeypatch.context() as monkeypatch, pytest.raises(KeyboardInterrupt):
            monkeypatch.setattr(loop, "call_soon_threadsafe", interrupted)
            session.run(fb.Bash("sleep 300"))
        assert all(job.done for job in list(session._session._runner._running))


def test_a_server_can_be_called_by_name_after_the_main_thread_has_returned(serve):
    entry = {"type": "http", "url": serve().url.replace("127.0.0.1", "localhost")}
    said = program(f"""
        def work():
            threading.main_thread().join()
            with fb.SyncSession(fb.Config(servers={{"s": {entry!r}}})) as session:
                print(session.run(fb.Tool("s", "work")).text)
        threading.Thread(target=work).start()
    """)
    assert said == "done\n"
