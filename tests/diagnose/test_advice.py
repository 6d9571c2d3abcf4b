"""Advice must work when it is followed: apply it to the files, and the call completes."""

import json
import os
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from helpers import HTTP, NEWEST, STDIO
from hypothesis import given, settings
from hypothesis import strategies as st

import firstbell as fb

MILLISECONDS = st.sampled_from([None, 60, 600, 5_000, 90_000, 700_000])


def merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: merged(old.get(key), value) for key, value in new.items()}


def as_toml(table, name=""):
    plain = [f"{k} = {json.dumps(v)}\n" for k, v in table.items() if not isinstance(v, dict)]
    inner = [as_toml(v, f"{name}{k}.") for k, v in table.items() if isinstance(v, dict)]
    return "".join([f"[{name[:-1]}]\n" if name else "", *plain, *inner])


def apply(change, monkeypatch):
    """As a user would: merge the snippet into the file that the change names."""
    if exported := re.fullmatch(r"export (\w+)=(\d+)", change.snippet):
        monkeypatch.setenv(*exported.groups())
        return
    path = Path(change.path)
    path.parent.mkdir(parents=True, exist_ok=True)
    read, write = (tomllib.loads, as_toml) if path.suffix == ".toml" else (json.loads, json.dumps)
    old = read(path.read_text()) if path.exists() else {}
    path.write_text(write(merged(old, read(change.snippet))))


def present(**keys):
    return {key: value for key, value in keys.items() if value is not None}


def lay_out(project, host, remote, own, shared, connect):
    shutil.rmtree(project.home)
    project.folder.mkdir(parents=True)
    os.chdir(project.folder)
    url = HTTP["url"]
    if host.startswith("claude-code"):
        project.servers(s=(HTTP if remote else STDIO) | present(timeout=own))
        env = present(MCP_TOOL_TIMEOUT=shared, MCP_TIMEOUT=connect, BASH_DEFAULT_TIMEOUT_MS=own)
        project.settings("../.claude/settings.json", **{k: str(v) for k, v in env.items()})
    elif host == "codex":
        entry = {"url": url} if remote else dict(STDIO)
        entry |= present(tool_timeout_sec=own and own / 1000, startup_timeout_ms=connect)
        project.write("../.codex/config.toml", as_toml({"mcp_servers": {"s": entry}}))
    elif host == "gemini":
        entry = ({"httpUrl": url} if remote else STDIO) | present(timeout=own)
        model = present(requestTimeoutMs=shared)
        project.write("../.gemini/settings.json", {"mcpServers": {"s": entry}, "model": model})
    elif host == "cline":
        entry = ({"url": url} if remote else STDIO) | present(timeout=own)
        project.write(
            "../.cline/data/settings/cline_mcp_settings.json", {"mcpServers": {"s": entry}}
        )
    else:
        entry = {"type": "remote", "url": url} if remote else {"type": "local", "command": ["x"]}
        project.write("opencode.json", {"mcp": {"s": entry | present(timeout=own)}})
        project.write(
            "../.config/opencode/opencode.json", {"experimental": present(mcp_timeout=shared)}
        )


@settings(max_examples=400)
@given(
    host=st.sampled_from(
        [NEWEST, "claude-code@2.1.233", "claude-code@2.1.91", "codex", "gemini", "opencode"]
    ),
    remote=st.booleans(),
    limits=st.tuples(MILLISECONDS, MILLISECONDS, MILLISECONDS),
    is_command=st.booleans(),
    takes=st.sampled_from([1, 20, 45, 100, 400, 2500]),
    connect_takes=st.sampled_from([0, 3, 40, 56, 90]),
    late=st.booleans(),
)
def test_the_call_completes_once_the_changes_are_made(
    project, host, remote, limits, is_command, takes, connect_takes, late
):
    lay_out(project, host, remote, *limits)
    call = fb.Bash("git gc") if is_command else fb.Tool("s", "t")
    behaviour = {
        "takes": takes,
        "connect_takes": connect_takes,
        "first_byte": takes if late and remote else 0,
    }

    def answer():
        return fb.explain(project.load(host=host), call, **behaviour)

    before = answer()
    assert before.changes or before.outcome == "completed"
    with pytest.MonkeyPatch.context() as monkeypatch:
        for change in before.changes:
            if change.snippet and not change.advice.startswith("Have the model"):
                apply(change, monkeypatch)
        if all(change.snippet for change in before.changes):
            assert answer().outcome == "completed", before.changes
        else:  # it has said that no setting helps, so the largest of all must not
            # That MCP_TIMEOUT lifts mcp.first_byte was not measured on so old a release.
            connect = limits[2] if host.endswith("2.1.91") else 2_000_000_000
            lay_out(project, host, remote, 2_000_000_000, 2_000_000_000, connect)
            assert answer().rings, before.changes


@settings(max_examples=300)
@given(
    host=st.sampled_from([NEWEST, "claude-code@2.1.233", "codex", "gemini", "opencode", "cline"]),
    remote=st.booleans(),
    limits=st.tuples(MILLISECONDS, MILLISECONDS, MILLISECONDS),
    is_command=st.booleans(),
    takes=st.sampled_from([1, 45, 400, 3400, 9000]),
    lines=st.sampled_from([0, 1500, 6000, 40_000]),
)
def test_verified_edits_save_the_call_and_lower_nothing(
    project, host, remote, limits, is_command, takes, lines
):
    lay_out(project, host, remote, *limits)
    output = project.write("out.txt", "some text\n" * lines)
    call = [f"--host={host}", f"--takes={takes}s", f"--output={output}"]
    call.append("--bash=git gc" if is_command and host != "cline" else "--server=s")
    before = project.json("explain", *call)
    fixed = project.json("explain", *call, "--fix")["fixed"]
    after = project.json("explain", *call)
    verified = [change for change in before["changes"] if change["verified"]]
    assert bool(fixed) == bool(verified)
    if verified:
        assert after["outcome"] == "completed"
    if verified and verified == before["changes"]:
        assert (after["output"]["form"], after["changes"]) == ("inline", [])
    now = {timer["name"]: timer["seconds"] for timer in after["timers"]}
    for timer in before["timers"]:
        assert now.get(timer["name"], timer["seconds"]) >= timer["seconds"]


def test_a_server_that_cannot_start_in_time_gets_no_all_clear(project):
    project.settings("../.claude/settings.json", MCP_TIMEOUT="60")
    project.servers(s=STDIO)
    answer = fb.explain(project.load(host=NEWEST), fb.Tool("s", "t"), takes=5)
    assert (answer.outcome, answer.rings[0].timer) == ("stopped", "mcp.connect")


def test_a_remedy_stays_with_its_own_setting_on_a_shared_line(project):
    env = {"MCP_TIMEOUT": "1m", "BASH_DEFAULT_TIMEOUT_MS": "5m"}
    project.write(".claude/settings.json", json.dumps({"env": env}))
    [incident] = fb.why(project.load(host=NEWEST), "Command timed out after 2m 0s")
    assert '"300000"' in incident.suggestion and '"60000"' not in incident.suggestion


@pytest.mark.parametrize(
    "text",
    [
        "Bash(npm run dev &)\n  Error: Command timed out after 2m 0s",
        "Command timed out after 2m 0s\nJest did not exit one second after the test run",
        "Command timed out after 2m 0s\n===== 12 passed in 3.10s =====",
        (
            "Server running at http://localhost:3000\nbash tool terminated command after "
            "exceeding timeout 120000 ms"
        ),
    ],
)
def test_more_time_is_not_advised_where_it_would_only_be_a_longer_wait(text):
    [incident] = fb.why(fb.Config(host=NEWEST), text)
    assert incident.suggestion.startswith("More time would not help")


def test_an_old_release_is_not_given_a_remedy_that_it_does_not_read(project):
    project.servers(s=HTTP)
    answer = project.json(
        "why", "--host=claude-code@2.1.100", "--after=60s", "The operation timed out."
    )
    assert answer["incidents"][0]["suggestion"].startswith("No setting lifts mcp.first_byte")
    for said in (answer, project.json("check", "--host=claude-code@2.1.100")):
        assert "before the oldest release measured" in " ".join(said["assumptions"])


def test_a_timeout_for_late_headers_does_not_stop_a_call_that_finished_before(project):
    entry = {"type": "http", "url": "https://a/mcp"}
    project.servers(s=entry)
    [change] = project.json("explain", "--server=s", "--takes=90s", "--first-byte=90s")["changes"]
    assert "limit on the whole call" in change["advice"]
    project.servers(s=entry | json.loads(change["snippet"])["mcpServers"]["s"])
    after = project.json("explain", "--server=s", "--takes=30m", "--progress-every=10s")
    assert after["outcome"] == "completed"


def test_a_restart_is_advised_only_to_someone_who_raised_the_limit(project):
    entry = '[mcp_servers.a]\ncommand = "x"\n'
    message = "timed out awaiting tools/call after 60s"
    project.write("../.codex/config.toml", entry)
    assert project.json("why", message)["incidents"][0]["suggestion"].startswith("Raise tool_")
    project.write("../.codex/config.toml", f"{entry}tool_timeout_sec = 900\n")
    assert "new session" in project.json("why", message)["incidents"][0]["suggestion"]


def test_no_limit_is_suggested_that_is_set_already_or_cannot_be(project):
    project.settings(MAX_MCP_OUTPUT_TOKENS="100000")
    for message in (
        'MCP tool "x" response (37452 tokens) exceeds maximum allowed tokens (25000)',
        "File content (412KB) exceeds maximum allowed size (256KB)",
    ):
        assert "would have held" not in project.json("why", message)["incidents"][0]["suggestion"]


@pytest.mark.parametrize(
    ("window", "size", "is_end_lost"),
    [(None, 20_000, False), (None, 80_000, True), ("150000", 80_000, False)],
)
def test_a_failures_end_is_lost_only_past_the_window(project, window, size, is_end_lost):
    project.settings(**{"BASH_MAX_OUTPUT_LENGTH": window} if window else {})
    said = project.ask("explain", "--bash=make", "--exit-code=1", f"--output-bytes={size}").stdout
    said = " ".join(said.split())
    assert ("Anything later" in said, "BASH_MAX_OUTPUT_LENGTH=150000 keeps" in said) == (
        is_end_lost,
    ) * 2


def test_a_fix_says_that_another_host_has_the_server_too(project):
    project.servers(s={"command": "x", "timeout": 5000})
    project.write("../.codex/config.toml", '[mcp_servers.s]\ncommand = "x"\ntool_timeout_sec = 5')
    notes = project.json("explain", "--server=s", "--takes=10s", "--fix")["notes"]
    assert "add --host codex" in notes[-1]


def test_why_confirms_its_own_fix(project):
    project.servers(s={"command": "x", "timeout": 60_000})
    said = project.ask("why", 'MCP server "s" tool "t" timed out after 60s', "--fix").stdout
    assert "no longer cut this call" in said and "may be" not in said


def test_only_the_servers_of_another_hosts_file_count(project):
    project.write(".mcp.json", {"mcpServers": {}, "tools": {"shell": {"defaultTimeoutMs": 5000}}})
    assert project.json("explain", "--host=qwen", "--bash=make")["timers"][0]["seconds"] == 120
