"""What works on every platform. `tools/test-windows` runs this on Windows, under Wine."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from helpers import DATA, PROBE, STDIO, eventually
from servers.remote import Remote

import firstbell as fb

IS_WINDOWS = sys.platform == "win32"
SERVER = ["--", PROBE["command"], *PROBE["args"]]
# Its helper holds a port for as long as it lives.
WITH_HELPER = """
import runpy, subprocess, sys
hold = "import socket, time; s = socket.create_server(('127.0.0.1', 0)); "
hold += "print(s.getsockname()[1], flush=True); time.sleep(300)"
helper = subprocess.Popen([sys.executable, "-c", hold], stdin=-3, stdout=-1, stderr=-3)
with open("port", "wb") as file:
    file.write(helper.stdout.readline())
sys.argv[1:] = ["probe"]
runpy.run_module("firstbell", run_name="__main__")
"""


def answer(project, verb, *arguments):
    return json.loads(project.run(verb, "--json", *arguments).stdout)


def wall(project, host):
    said = answer(project, "explain", f"--host={host}", "--server=s")
    return next(
        each["seconds"]
        for each in said["timers"]
        if each["action"] == "stop" and each["seconds"] in (77, 88)
    )


def test_each_host_finds_its_files_and_knows_the_project_by_its_path(project):
    folder = str(project.folder)
    own = {"mcpServers": {"s": STDIO | {"timeout": 77_000}}}
    project.write("../.claude.json", {"projects": {project.folder.as_posix(): own}})
    project.write("../.codex/config.toml", f"[projects.'{folder}']\ntrust_level = 'trusted'\n")
    project.write(".codex/config.toml", "[mcp_servers.s]\ncommand = 'x'\ntool_timeout_sec = 77\n")
    project.write("../.gemini/trustedFolders.json", {folder: "TRUST_FOLDER"})
    project.write(".gemini/settings.json", own)
    entry = {"type": "local", "command": ["x"], "timeout": 77_000}
    project.write("../.config/opencode/opencode.json", {"mcp": {"s": entry}})
    assert [wall(project, host) for host in ("claude-code", "codex", "gemini", "opencode")] == [
        77
    ] * 4
    project.write("../AppData/Roaming/Claude/claude_desktop_config.json", own)
    assert answer(project, "explain", "--host=claude-desktop", "--server=s")["outcome"] == "stopped"


def test_check_mends_a_file_and_prints_any_character_to_a_pipe(project):
    path = project.write(
        "é 日本/.mcp.json", {"mcpServers": {"日本": STDIO | {"timeout": "600000"}}}
    )
    shown = project.run("check", ".").stdout
    assert os.path.join("é 日本", ".mcp.json:5") in shown and "'日本'" in shown
    assert project.run("check", "--fix", path).returncode == 0 and b'": 600000' in path.read_bytes()


def test_why_finds_a_projects_records(project):
    name = "".join(c if c.isalnum() else "-" for c in str(project.folder))
    records = project.write(f"../.claude/projects/{name}/a.jsonl", "")
    shutil.copy(DATA / "transcripts/bash-timeouts-2.1.358.jsonl", records)
    assert "bash.timeout" in answer(project, "why")["summary"]["by_cause"]


def test_mcp_calls_through_run_compare_and_wrap(project):
    slow = ["--tool=work", "--arguments", '{"takes": 60}', "--timeout=1s"]
    assert answer(project, "run", *slow, *SERVER)["bell"] == "mcp.wall"
    large = ["--tool=work", "--arguments", '{"output_chars": 200000}']
    assert answer(project, "compare", *large, *SERVER)["observed"]["chars"] == 200_000
    saved = answer(project, "run", *large, "--", *project.argv("wrap", *SERVER))["text"]
    assert "over mcp.tokens" in saved and str(project.home) in saved


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_server_started_by_a_script_ends_with_its_whole_tree(project, monkeypatch, is_killed):
    project.write("server.py", WITH_HELPER)
    if IS_WINDOWS:
        project.write("bin/npx.cmd", f'@"{sys.executable}" server.py\r\n')
    else:
        project.write("bin/npx", f"#!/bin/sh\n{sys.executable} server.py\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(project.folder / "bin"), prepend=os.pathsep)

    def is_held():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int((project.folder / "port").read_text()))) == 0

    if is_killed:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(project.argv("wrap", "--", "npx"), **pipes) as wrap:
            wrap.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
            wrap.stdin.flush()
            assert b"result" in wrap.stdout.readline() and is_held()
            wrap.kill()
    else:
        with fb.SyncSession(fb.Config(servers={"s": {"command": "npx"}})) as session:
            assert session.run(fb.Tool("s", "work")).status == "ok" and is_held()
    eventually(lambda: not is_held())


def test_doctor_starts_a_script_and_names_a_missing_one(project, monkeypatch):
    if IS_WINDOWS:
        project.write("bin/npx.cmd", f'@"{sys.executable}" -m firstbell probe\r\n')
    else:
        project.write("bin/npx", f"#!/bin/sh\n{sys.executable} -m firstbell probe\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(project.folder / "bin"), prepend=os.pathsep)
    servers = {"found": {"command": "npx"}, "missing": {"command": "no-such-server"}}
    project.write("../.claude.json", {"mcpServers": servers})
    found, missing = answer(project, "doctor")["servers"]
    assert (found["works"], missing["works"]) == (True, False) and "PATH" in missing["message"]


def test_a_login_serves_a_later_call(project):
    remote = Remote(oauth=True)
    try:
        env = os.environ | {"FIRSTBELL_CLIENT_SECRET": "s"}
        assert project.run("login", remote.url, "--client-id=me", env=env).returncode == 0
        assert answer(project, "run", "--tool=t", "--url", remote.url)["text"] == "done"
    finally:
        remote.stop()


def test_a_shell_command_runs_or_is_refused_with_the_way_out(project):
    done = project.run("run", "echo a")
    assert (done.returncode, "WSL" in done.stderr) == ((125, True) if IS_WINDOWS else (0, False))


def test_measure_finds_no_timer_on_a_direct_path(project, probe):
    found = json.loads(project.run("measure", "--json", "--window=8s", probe.url).stdout)
    assert found["conclusive"] and not (found["idle_s"] or found["wall_s"] or found["buffers"])


def test_a_plugin_that_needs_sh_installs_or_is_refused(project):
    done = project.run("plugin", "install", "codex")
    assert ("needs a POSIX system" in done.stderr) == (sys.platform == "win32")
    assert (project.home / ".codex/hooks.json").exists() == (sys.platform != "win32")


@pytest.mark.parametrize(("typed", "offered"), [("co", "compare"), ("explain --host ge", "gemini")])
def test_the_shell_can_complete(typed, offered):
    words = {"COMP_WORDS": f"firstbell {typed}", "COMP_CWORD": str(len(typed.split()))}
    env = os.environ | words | {"_FIRSTBELL_COMPLETE": "bash_complete"}
    done = subprocess.run(
        [sys.executable, "-m", "firstbell"], env=env, input="", capture_output=True, text=True
    )
    assert done.stdout.split() == [f"plain,{offered}"]
