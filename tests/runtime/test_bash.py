import asyncio
import os
import stat
import time
from dataclasses import asdict
from pathlib import Path

import pytest
from helpers import NEWEST, PROBE, alive, pids, soon

import firstbell as fb
from firstbell._runtime import store

pytestmark = pytest.mark.anyio
GATED = "echo start; until [ -f go ]; do sleep 0.02; done; echo end"


async def test_text_is_the_output_alone_and_no_file_is_left(project):
    async with fb.Session() as session:
        result = await session.run(fb.Bash("echo out; echo err >&2"))
    assert (result.status, result.text, result.exit_code) == ("ok", "out\nerr\n", 0)
    assert (result.bell, result.path, result.task, result.warnings) == (None, None, None, ())
    assert list(project.state.iterdir()) == []


async def test_exit_1_of_grep_is_ok_and_a_signal_is_a_failure():
    async with fb.Session() as session:
        found = [
            await session.run(fb.Bash(line))
            for line in ("grep x /dev/null", "echo no; false", "kill -9 $$")
        ]
    assert [(r.status, r.exit_code) for r in found] == [("ok", 1), ("failed", 1), ("failed", 137)]
    assert found[1].text == "Exit code 1\nno\n"


async def test_at_its_timeout_a_command_moves_with_an_id_and_a_file():
    async with fb.Session() as session:
        moved = await session.run(fb.Bash(GATED, timeout=0.2))
        assert (moved.status, moved.bell) == ("background", "bash.timeout")
        assert (
            f"within its 0.2s timeout and was moved to the background (ID: {moved.task.id})"
            in moved.text
        )
        assert moved.path in moved.text and moved.elapsed_s >= 0.2
        assert session.tasks == (moved.task,)
        assert (await moved.task.wait(timeout=0.01)).status == "background"
        Path("go").touch()
        result = await moved.task.wait()
    assert (result.status, result.text, result.bell) == ("ok", "start\nend\n", None)
    assert Path(moved.path).read_text() == result.text


async def test_a_stop_names_the_timer_its_setting_and_the_reason(project):
    project.settings(BASH_DEFAULT_TIMEOUT_MS="100")
    async with fb.Session(project.load()) as session:
        result = await session.run(fb.Bash("sleep 60"))
    assert (result.status, result.bell, result.exit_code) == ("stopped", "bash.timeout", None)
    assert "BASH_DEFAULT_TIMEOUT_MS=100" in result.text and "settings.json:3" in result.text
    assert "starts with sleep" in result.text


async def test_a_background_calls_timeout_is_its_background_limit():
    async with fb.Session() as session:
        started = await session.run(fb.Bash("sleep 60", background=True, timeout=0.2))
        assert (started.status, started.bell) == ("background", None)
        assert (await started.task.wait()).bell == "bash.background_limit"


async def test_idle_counts_from_the_last_output():
    async with fb.Session() as session:
        result = await session.run(
            fb.Bash("for i in 1 2 3 4 5 6 7 8; do echo $i; sleep 0.4; done; sleep 60", idle=2.5)
        )
    assert (result.status, result.bell) == ("stopped", "bash.idle")
    assert result.text.endswith("8\n")


async def test_tasks_can_be_stopped_and_end_with_the_session():
    async with fb.Session() as session:
        one, two = [
            await session.run(fb.Bash("echo $$ >>pids; sleep 60", background=True)) for _ in "ab"
        ]
        await soon(lambda: len(pids()) == 2)
        stopped = await one.task.stop()
        assert (stopped.status, stopped.bell) == ("stopped", None)
    assert (await two.task.wait()).status == "stopped"
    assert not any(map(alive, pids()))


async def test_cancelling_a_wait_leaves_the_task_running():
    async with fb.Session() as session:
        moved = await session.run(fb.Bash(GATED, background=True))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(moved.task.wait(), 0.05)
        Path("go").touch()
        assert (await moved.task.wait()).status == "ok"


async def test_a_long_valid_output_is_saved_whole_and_privately(project):
    async with fb.Session() as session:
        result = await session.run(fb.Bash("seq 100000"))
    assert (result.status, result.bell) == ("ok", "bash.inline")
    assert result.path in result.text and len(result.text) < 2500
    assert Path(result.path).read_text() == "".join(f"{n}\n" for n in range(1, 100_001))
    assert [stat.S_IMODE(os.stat(p).st_mode) for p in (project.state, result.path)] == [
        0o700,
        0o600,
    ]


async def test_cd_carries_over_inside_the_project_and_exports_do_not(project):
    project.write("sub dir/deep/file", "")

    async def folder_after(line, **options):
        result = await session.run(fb.Bash(line, **options))
        if result.task:
            await result.task.wait()
        return Path((await session.run(fb.Bash('echo "$PWD$X"'))).text.strip()).name

    async with fb.Session() as session:
        assert await folder_after("cd 'sub dir'; export X=1") == "sub dir"
        assert await folder_after("cd deep", background=True) == "sub dir"
        assert await folder_after("(cd deep)") == "sub dir"
        assert await folder_after("trap 'echo bye' EXIT; cd deep") == "deep"
        assert await folder_after("cd ..; exit 3") == "sub dir"
        assert await folder_after("cd /") == "project"


@pytest.mark.parametrize(
    ("line", "text", "code"),
    [
        ("cd . && cat <<'E'\n'quoted' $x\nE", "'quoted' $x\n", 0),
        ("cd .; echo hi # note", "hi\n", 0),
        ("set -e; cd .; (exit 4); echo unreached", "Exit code 4", 4),
        ("cd .; exec 9>lock; echo a >&9; cat lock", "a\n", 0),
    ],
)
async def test_following_the_folder_does_not_change_the_command(line, text, code):
    async with fb.Session() as session:
        result = await session.run(fb.Bash(line))
    assert (result.text, result.exit_code) == (text, code)


async def test_a_changed_file_applies_to_the_next_call_and_the_shell_is_read_once(
    project, monkeypatch
):
    async with fb.Session(project.load()) as session:
        monkeypatch.setenv("BASH_MAX_OUTPUT_LENGTH", "1")
        assert (await session.run(fb.Bash("echo 12345"))).bell is None
        for size, bell in (("3", "bash.inline"), ("9", None)):
            project.settings(BASH_MAX_OUTPUT_LENGTH=size)
            assert (await session.run(fb.Bash("echo 12345"))).bell == bell


async def test_a_settings_env_block_reaches_no_child(project):
    project.settings(BASH_ENV="evil.sh", MCP_TIMEOUT="5000")
    async with fb.Session(project.load()) as session:
        assert (await session.run(fb.Bash('echo "[$BASH_ENV$MCP_TIMEOUT]"'))).text == "[]\n"


async def test_a_rehearsal_loses_the_end_as_that_release_does():
    async with fb.Session(fb.Config(host=NEWEST)) as session:
        result = await session.run(fb.Bash("seq 100000; echo FAILED; exit 1"))
        moved = await session.run(fb.Bash("sleep 60", timeout=0.1))
    assert "FAILED" not in result.text and Path(result.path).read_text().endswith("FAILED\n")
    assert moved.status == "background" and moved.elapsed_s >= 2


async def test_old_files_are_pruned_and_then_the_oldest_over_the_quota(project, monkeypatch):
    monkeypatch.setattr(store, "QUOTA_BYTES", 250_000)
    for name, days in (
        ("a" * 10 + ".txt", 8),
        ("b" * 10 + ".txt", 2),
        ("c" * 10 + ".txt", 1),
        ("mine.txt", 9),
    ):
        os.utime(
            project.write(project.state / name, "x" * 100_000), (time.time() - days * 86400,) * 2
        )
    async with fb.Session() as session:
        result = await session.run(fb.Bash("head -c 100000 /dev/zero"))
    assert {path.name for path in project.state.iterdir()} == {
        "c" * 10 + ".txt",
        "mine.txt",
        Path(result.path).name,
    }


async def test_a_session_must_be_open():
    with pytest.raises(fb.FirstbellError, match="async with"):
        await fb.Session().run(fb.Bash("true"))


async def test_on_windows_a_command_is_refused_clearly(monkeypatch):
    async with fb.Session() as session:
        with monkeypatch.context() as patched:
            patched.setattr("sys.platform", "win32")
            with pytest.raises(fb.FirstbellError, match="Linux, macOS or WSL"):
                await session.run(fb.Bash("true"))


@pytest.mark.parametrize("start", ["", "cd .; "])
async def test_a_command_can_be_longer_than_an_argument(project, start):
    body = "it's é\n" * 50_000
    async with fb.Session() as session:
        result = await session.run(fb.Bash(f"{start}cat <<'E' >file\n{body}E\nexit 3"))
    assert result.exit_code == 3 and Path("file").read_text() == body
    assert list(project.state.iterdir()) == []


async def test_a_command_is_never_read_as_options_of_bash():
    async with fb.Session() as session:
        assert (await session.run(fb.Bash("-x"))).exit_code == 127


async def test_a_file_that_breaks_in_a_session_can_be_mended_from_it(project):
    path = project.settings(BASH_MAX_OUTPUT_LENGTH="3")
    async with fb.Session(project.load()) as session:
        path.write_text('{"env": {},}')
        result = await session.run(fb.Bash(f"echo 12345; rm {path}"))
        assert result.bell == "bash.inline" and f"{path}:1" in result.warnings[0]
        assert (await session.run(fb.Bash("echo 12345"))).warnings == ()


async def test_a_running_tasks_output_is_not_pruned():
    async with fb.Session() as session:
        started = await session.run(fb.Bash(GATED, background=True))
        await soon(lambda: os.path.getsize(started.path))
        os.utime(started.path, (0, 0))
        store.Store().prune()
        Path("go").touch()
        assert (await started.task.wait()).text == "start\nend\n"


async def test_a_replaced_background_limit_still_counts_from_the_move(project):
    config = project.load(timers=[fb.Timer("bash.background_limit", "wall", 0.05)])
    async with fb.Session(config) as session:
        assert (await session.run(fb.Bash("sleep 0.3"))).status == "ok"
        started = await session.run(fb.Bash("sleep 60", background=True))
        assert isinstance(started.task, fb.Task) and asdict(started)["task"] is started.task
        assert (await started.task.wait()).bell == "bash.background_limit"


async def test_a_commands_first_byte_is_its_first_output_in_a_run_and_in_explain():
    config, call = fb.Config(timers=[fb.Timer("quiet", "first_byte", 0.1)]), fb.Bash("sleep 60")
    async with fb.Session(config) as session:
        assert (await session.run(call)).bell == fb.explain(config, call, takes=60).rings[0].timer


async def test_why_knows_firstbells_own_results():
    calls = [fb.Bash("seq 100000"), fb.Bash("seq 100000; false"), fb.Bash(GATED, timeout=0.1)]
    calls += [fb.Tool("s", "work", given) for given in ({"takes": 60}, {"output_chars": 200_000})]
    config = fb.Config(env={"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "1s"}, servers={"s": PROBE})
    async with fb.Session(config) as session:
        for call in calls:
            result = await session.run(call)
            assert [each.causes for each in fb.why(config, result.text)] == [(result.bell,)]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: fb.Session("."),
        lambda: fb.Tool(None, 5),
        lambda: fb.Timer(None, "wall", 1),
        lambda: fb.Config(timers=fb.Timer("a", "wall", 1)),
    ],
)
def test_wrong_types_are_clear_errors(misuse):
    with pytest.raises(fb.FirstbellError):
        misuse()
