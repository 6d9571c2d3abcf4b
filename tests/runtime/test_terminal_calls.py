"""A command with a terminal, and waiting for a pattern."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from helpers import alive, eventually, pids, soon

import firstbell as fb
from firstbell._model import terminal
from firstbell._runtime.tools import pager

pytestmark = pytest.mark.anyio
AT_GO = "until [ -e go ]; do sleep 0.01; done"


@pytest.fixture
async def session():
    async with fb.Session() as opened:
        yield opened
    await soon(lambda: not any(map(alive, pids())))


async def in_a_terminal(session, command, **options):
    return await session.start(fb.Bash(command, tty=True, **options))


async def test_a_pattern_matches_across_writes_and_each_wait_goes_on_from_the_last(session):
    task = await session.start(fb.Bash(f"printf 'tick 1\\ntick'; {AT_GO}; echo ' 2'; sleep 300"))
    first = await task.wait(until=r"tick \d")
    assert first.status == "background" and "matched: tick 1" in first.text
    assert "matched" not in (await task.wait(until=r"tick \d", timeout=0.1)).text
    Path("go").touch()
    assert "matched: tick 2" in (await task.wait(until=r"^tick \d$")).text


async def test_a_pattern_is_as_in_read_and_looks_through_colours(session):
    task = await in_a_terminal(session, r"printf 'a (b\n\e[1mport\e[0m \e[32m80\e[0m\n80\n'; cat")
    assert "matched: a (b" in (await task.wait(until="(b")).text
    assert "matched: port 80" in (await task.wait(until=r"port \d+$")).text
    assert "matched: 80\n" in (await task.wait(until="80")).text


@pytest.mark.parametrize(
    "printed",
    [r"50%%\rport 80\n", r"\e[1mport\e(B\e[m 80\n", r"\e=\e7port\a\017 80\r", r"9\e[Gport 80"],
)
async def test_a_pattern_matches_a_line_as_it_is_shown(session, printed):
    task = await in_a_terminal(session, f"printf '{printed}'; cat")
    assert "matched: port 80\n" in (await task.wait(until="^port 80$", timeout=3)).text


async def test_an_end_before_a_match_gives_the_result(session):
    result = await (await session.start(fb.Bash("echo no; exit 3"))).wait(until="ready")
    assert (result.status, result.exit_code) == ("failed", 3)


async def test_a_pattern_that_never_ends_holds_up_no_timer(session):
    call = fb.Bash(f"echo {'a' * 60}; sleep 300", timeout=0.5, on_timeout="stop")
    result = await (await session.start(call)).wait(until="(a+)+b")
    assert (result.status, result.bell) == ("stopped", "bash.timeout")


async def test_a_pattern_that_never_ends_is_given_up(session):
    task = await session.start(fb.Bash(f"echo {'a' * 60}; sleep 300"))
    with pytest.raises(fb.FirstbellError, match="too long"):
        await task.wait(until="(a+)+b", timeout=20)


def test_a_search_holds_only_a_window_and_misses_nothing_at_its_edges(tmp_path):
    before = 40 * pager._WINDOW * 4 - 3
    (path := tmp_path / "out").write_bytes(b"\xff" + b"x" * (before - 1) + b"needle\n")
    tracemalloc.start()
    end, _ = next(filter(None, pager.follow(str(path), 0, "needle")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert end == before + 6
    assert peak < before / 2


async def test_it_is_a_controlling_terminal_of_a_fixed_size_with_no_pager(session):
    command = r"exec >/dev/tty; stty size; test -t 0 && printf '\e[31m%s\e[0m\n' $PAGER $GIT_PAGER"
    result = await session.run(fb.Bash(command, tty=True))
    assert result.text == "50 200\ncat\ncat\n"
    assert b"\x1b[31mcat\x1b[0m\r\n" in Path(result.path).read_bytes()


async def test_a_prompt_is_answered_and_ctrl_c_is_heard(session):
    task = await in_a_terminal(session, "python -q -i")
    await task.write("import time; print(6 * 7); time.sleep(300)\n")  # before it has even started
    await task.wait(until="^(>>> )?42$")
    await task.write("\x03")
    await task.wait(until="KeyboardInterrupt\n>>> ")
    await task.write("pass\n")  # or Python would end as if interrupted
    await task.wait(until=">>> ")
    await task.write("\x04")
    assert (await task.wait()).status == "ok"
    with pytest.raises(fb.FirstbellError, match="has ended"):
        await task.write("x")


async def test_a_command_with_no_terminal_takes_no_typing(session):
    with pytest.raises(fb.FirstbellError, match="no terminal"):
        await (await session.start(fb.Bash("sleep 300"))).write("x")


async def test_much_typing_arrives_whole_and_too_much_is_refused(session):
    task = await in_a_terminal(session, f"stty -echo; echo on; {AT_GO}; head -n 20000 | wc -c")
    await task.wait(until="on")
    await asyncio.gather(*(task.write("123456789\n" * 10_000) for _ in range(2)))
    with pytest.raises(fb.FirstbellError, match="not reading"):
        await task.write("y\n" * 5_000_000)
    Path("go").touch()
    assert (await task.wait()).text.split() == ["on", "200000"]


@pytest.mark.parametrize("mode", ["icanon", "-icanon"])
@pytest.mark.parametrize("length", [1000, 4095, 4096, 8190, 100_000])
async def test_a_long_line_arrives_whole(session, mode, length):
    task = await in_a_terminal(session, f"stty -echo {mode}; echo on; head -n 3 >got")
    await task.wait(until="on")
    line = "x" * length + "\n"
    for text in (line[:700], line[700:], line + "end\n"):
        await task.write(text)
    await task.wait()
    assert Path("got").read_text().splitlines(keepends=True) == [line, line, "end\n"]


@pytest.mark.parametrize("on_timeout", ["stop", "background"])
async def test_a_bell_at_a_prompt_shows_that_line(session, on_timeout):
    call = fb.Bash("read -p 'Overwrite? [y/N] '", tty=True, timeout=1, on_timeout=on_timeout)
    assert "waiting for input, at: Overwrite? [y/N]" in (await session.run(call)).text


@pytest.mark.parametrize(
    ("text", "is_one"),
    [
        *((text, True) for text in ("Password: ", ">>> ", "(Pdb) ", "Go on (y/n)", "Name: (app) ")),
        *((text, False) for text in ("Done?\n", "[====>   ]", "Building...", "50% (3/6)", "")),
        *((text, True) for text in ("db=> ", "db-> ", "db=# ", "root@box:/# ", "==> Go on? ")),
        *((text, False) for text in ("########", "Fetching [#####", "[=======>", "---->  ")),
    ],
)
def test_what_looks_like_a_prompt(text, is_one):
    assert bool(terminal.prompt(f"earlier\n{text}")) == is_one


async def test_no_output_is_lost_at_the_end(session):
    results = await asyncio.gather(
        *(session.run(fb.Bash("seq 20000", tty=True)) for _ in range(30))
    )
    whole = "".join(f"{number}\r\n" for number in range(1, 20001)).encode()
    assert all(Path(result.path).read_bytes() == whole for result in results)


async def test_input_that_is_given_is_no_typing(session):
    assert (await session.run(fb.Bash("cat; test -t 1", tty=True, stdin="\x03a"))).text == "\x03a"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps orphans in the tree")
def test_killing_the_caller_leaves_nothing_that_left_the_terminal():
    line = "trap '' HUP TERM; setsid sleep 300 & echo $! $$ >pids; wait"
    code = f"import firstbell as fb\nwith fb.SyncSession() as s: s.run(fb.Bash({line!r}, tty=True))"
    with subprocess.Popen([sys.executable, "-c", code]) as caller:
        eventually(lambda: len(pids()) == 2)
        caller.send_signal(signal.SIGKILL)
    eventually(lambda: not any(map(alive, pids())))


async def test_terminals_leak_nothing(session, project):
    await session.run(fb.Bash("true", tty=True))
    count = "ls /proc/$PPID/fd | wc -l"
    before = (await session.run(fb.Bash(count))).text, len(os.listdir("/dev/fd"))
    for _ in range(20):
        await session.run(fb.Bash("true", tty=True))
    assert ((await session.run(fb.Bash(count))).text, len(os.listdir("/dev/fd"))) == before
    assert not list(project.state.glob("*.keys"))


async def test_a_model_is_shown_only_what_is_new_and_its_typing_skips_old_prompts(session):
    bash, wait, _, read, write = session.functions(interactive=True)
    command = r"printf '\e[1mearly\e[0m\n> '; read; printf 'second\n> '; read"
    task_id = (await bash(command, run_in_background=True, tty=True)) and session.tasks[0].id
    await session.tasks[0].wait(until="early")
    assert "early" in await wait(task_id, timeout=1)
    assert "No new output" in await wait(task_id, timeout=1)
    await write(task_id, "\n")
    said = await wait(task_id, until="^> ")
    assert "second" in said and "early" not in said and "Next, call" not in said
    assert (await read(task_id)).startswith("early\n")
    assert [tool.__name__ for tool in session.functions()][-1] == "task_read"


async def test_a_prompt_from_before_the_typing_is_no_answer_to_it(session):
    bash, wait, _, _, write = session.functions(interactive=True)
    await bash(f"printf 'early\\n> '; read; {AT_GO}", run_in_background=True, tty=True)
    [task] = session.tasks
    await task.wait(until="early")
    await write(task.id, "\n")
    assert "matched" not in await wait(task.id, until="> ", timeout=200)


def test_run_has_a_terminal_too_and_tasks_types_into_it(project):
    ask = "read -p 'Name: ' name; echo hello $name"
    moved = json.loads(
        project.run(
            "run", "--json", "--tty", "--timeout=1s", "--on-timeout=background", "--", ask
        ).stdout
    )
    assert "waiting for input, at: Name:" in moved["text"]
    assert project.run("tasks", "write", moved["task"], "you").returncode == 0
    assert project.run("tasks", "wait", moved["task"]).stdout == "Name: you\nhello you\n"
    assert "has ended" in project.run("tasks", "write", moved["task"], "again").stderr
