import json
import os
import subprocess
import sys

import pytest
from helpers import HTTP, NEWEST, STDIO, rings
from hypothesis import given
from hypothesis import strategies as st

import firstbell as fb

DEFAULT = "BASH_DEFAULT_TIMEOUT_MS"


def test_each_origin_has_its_file_line_and_effect(project, monkeypatch):
    monkeypatch.setenv("MCP_TOOL_TIMEOUT", "5000")
    user = project.settings("../.claude/settings.json", MCP_TOOL_TIMEOUT="500")
    servers = project.servers(s=STDIO | {"timeout": 600})
    wall = next(
        t for t in project.json("explain", "--server=s")["timers"] if t["name"] == "mcp.wall"
    )
    assert [(o["effect"], o["path"], o["line"]) for o in wall["origins"]] == [
        ("adjusted", str(user.resolve()), 3),
        ("shadowed", None, None),
        ("ignored", str(servers), 5),
    ]


def test_the_overview_fits_80_columns_in_a_pipe_and_shows_no_secret(project):
    project.write(
        ".claude/settings.json", f'{{"env": {{"KEY": "hunter2", "{DEFAULT}": "300000",}}}}'
    )
    project.servers(
        **{
            "evil\x1b[2J\u202e": HTTP
            | {"url": "https://u:hunter2@x/?k=hunter2", "headers": {"A": "hunter2"}}
        }
    )
    shown = project.ask("explain", "--verbose").stdout + project.ask("explain").stdout
    assert (
        "> bash.timeout" in shown
        and f"ignored: {DEFAULT}=300000 in .claude/settings.json:1" in shown
    )
    assert max(map(len, shown.splitlines())) <= 80
    everything = shown + project.ask("check").stdout + project.ask("explain", "--json").stdout
    assert not any(part in everything for part in ("hunter2", "\x1b", "\u202e"))


def test_an_unknown_duration_is_answered_for_a_silent_call_and_one_with_progress():
    answer = fb.explain(fb.Config(servers={"s": HTTP}, host=NEWEST), fb.Tool("s", "t"))
    assert answer.rings[-1] == ("mcp.idle", "stop", 300)
    assert [(each.when, each.rings[-1].timer) for each in answer.alternatives] == [
        ("it reports progress every 10s", "mcp.wall"),
        ("it sends no headers until it is done", "mcp.first_byte"),
    ]


def test_the_change_is_aimed_at_the_layer_that_wins(project):
    project.settings(**{DEFAULT: "900000"})
    local = project.settings(".claude/settings.local.json", **{DEFAULT: "5000"})
    [change] = fb.explain(project.load(), fb.Bash("git gc"), takes=400).changes
    assert change.path == str(local)
    local.write_text(change.snippet)
    assert rings(fb.explain(project.load(), fb.Bash("git gc"), takes=400)) == []


@given(
    st.sampled_from(["http", "sse", "ws", "stdio"]),
    st.sampled_from(["firstbell", NEWEST, "claude-code@2.1.233"]),
    st.integers(1, 5000),
    st.booleans(),
    st.integers(0, 100),
)
def test_pasting_the_changes_lets_a_tool_call_finish(transport, host, takes, late, connect_takes):
    entry, env = (STDIO if transport == "stdio" else HTTP) | {"type": transport}, {}
    behaviour = {"takes": takes, "first_byte": takes * late, "connect_takes": connect_takes}

    def answer():
        return fb.explain(
            fb.Config(servers={"s": entry}, env=env, host=host), fb.Tool("s", "t"), **behaviour
        )

    changes = answer().changes
    for change in filter(lambda change: change.snippet, changes):
        pasted = json.loads(change.snippet.removeprefix("env="))
        entry |= pasted.pop("mcpServers", {"s": {}})["s"]
        env |= pasted
    assert (answer().outcome == "completed") == all(change.snippet for change in changes)


@pytest.mark.parametrize("where", ["link", "package", "transcript", "nowhere"])
def test_the_release_is_found_without_running_anything(project, monkeypatch, where):
    monkeypatch.setenv("PATH", str(project.home / "bin"))
    (project.home / "bin").mkdir()
    project.write("../.claude/projects/p/s.jsonl", '{"version":"2.1.240"}\n' * (where != "nowhere"))
    project.write(
        "../npm/package.json", {"name": "@anthropic-ai/claude-code", "version": "2.1.260"}
    )
    if program := {
        "link": "../share/claude/versions/2.1.400",
        "package": "../npm/bin/claude.exe",
    }.get(where):
        project.write(program, "#!/bin/sh\n: >ran").chmod(0o755)
        (project.home / "bin/claude").symlink_to(project.folder / program)
    answer = project.json("explain", "--bash=make")
    release, remark = {
        "link": ("400", "past the newest release measured"),
        "package": ("260", "not pinned down: after 2.1.259, by 2.1.261"),
        "transcript": ("240", "newest transcript"),
        "nowhere": ("358", "newest measured"),
    }[where]
    assert answer["host"] == f"claude-code@2.1.{release}" and remark in " ".join(
        answer["assumptions"]
    )
    assert not os.path.exists("ran")


def test_a_guess_about_syntax_is_called_one():
    assert "a guess" in " ".join(fb.explain(fb.Config(), fb.Bash("make; if (")).assumptions)


@pytest.mark.parametrize("kind", ["huge", "deep", "fifo", "folder"])
@pytest.mark.parametrize("verb", ["explain", "check"])
def test_absurd_input_is_refused(project, kind, verb):
    path = project.write(
        ".mcp.json", {"huge": " " * (5 << 20), "deep": '{"a":' + "[" * 200_000}.get(kind, "")
    )
    if kind in ("fifo", "folder"):
        path.unlink()
        os.mkfifo(path) if kind == "fifo" else path.mkdir()
    done = project.ask(verb)
    assert done.exit_code == 2 and str(path) in done.stderr


@pytest.mark.parametrize("verb", [["explain"], ["check"], ["why", "Command timed out after 2s"]])
def test_diagnoses_import_neither_the_sdk_nor_the_runtime(project, verb):
    project.servers(s=STDIO | {"timeout": 5000})
    argv = [sys.executable, "-X", "importtime", *project.argv(*verb)[1:]]
    imported = subprocess.run(argv, capture_output=True, text=True, check=True).stderr.split()
    assert "firstbell._config" in imported
    assert not {"mcp", "asyncio", "subprocess", "socket", "fcntl", "firstbell._runtime"} & set(
        imported
    )
