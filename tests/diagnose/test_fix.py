"""`--fix` and `--diff`: the edit lands where it takes effect, and nothing else is touched."""

import json
import os
import stat
import subprocess
import threading
import tomllib
from pathlib import Path

import pytest
from helpers import HTTP, NEWEST, STDIO

from firstbell._files import disk, snapshot

SECRET = "s3cr3t-t0ken"
CALL = ("--server=s", "--takes=20m")
CLINE = "../.cline/data/settings/cline_mcp_settings.json"
YAML_HOST = """format = 1
title = "Acme"
files = ["acme.yaml"]
servers = "extensions"
[settings.timeout]
key = "extensions.*.timeout"
unit = "s"
default = 60
[timers]
"mcp.wall" = { from = "timeout" }
"""
ENTRY = f'"command": "x", "env": {{"KEY": "{SECRET}"}}'
# Each host's file, with the limit on a line that also holds a secret. N stands for its value.
FILES = {
    NEWEST: (".mcp.json", f'{{"mcpServers": {{"s": {{{ENTRY}, "timeout": N}}}}}}', 5000),
    "gemini": (
        "../.gemini/settings.json",
        f'// mine\n{{"mcpServers": {{"s": {{{ENTRY}, "timeout": N}}}}}} // {SECRET}\n',
        5000,
    ),
    "opencode": (
        "opencode.jsonc",
        f'{{"mcp": {{"s": {{"type": "local", "command": ["{SECRET}"], "timeout": N,}},}}}}\n',
        5000,
    ),
    "codex": (
        "../.codex/config.toml",
        f'# mine\n[mcp_servers]\ns = {{ command = "{SECRET}", tool_timeout_sec = N }}\n',
        5,
    ),
    "cline": (CLINE, f'{{"mcpServers": {{"s": {{{ENTRY}, "timeout": N}}}}}}', 5),
    "acme.toml": (
        "acme.yaml",
        f"extensions:\n  s:\n    command: x\n    timeout: N # {SECRET}\n",
        5,
    ),
}


def lay_out(project, host):
    project.write("acme.toml", YAML_HOST)
    name, text, value = FILES[host]
    return project.write(name, text.replace(" N", f" {value}")), text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("host", FILES)
def test_a_fix_changes_one_value_and_a_second_changes_nothing(project, host, newline, encoding):
    path, text = lay_out(project, host)
    path.write_bytes(path.read_text().replace("\n", newline).encode(encoding))
    path.chmod(0o640)
    before = project.json("explain", f"--host={host}", *CALL)
    if before["outcome"] == "unavailable":  # the host does not take a byte-order mark
        assert encoding == "utf-8-sig"
        return
    [edit] = [edit for change in before["changes"] for edit in change["edits"]]
    answer = project.json("explain", f"--host={host}", *CALL, "--fix")
    assert answer["outcome"] == "completed"
    assert [Path(fix["path"]) for fix in answer["fixed"]] == [path.resolve()]
    expected = text.replace(" N", f" {edit['value']}").replace("\n", newline).encode(encoding)
    assert path.read_bytes() == expected
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert project.json("explain", f"--host={host}", *CALL, "--fix")["fixed"] == []
    assert path.read_bytes() == expected


@pytest.mark.parametrize("host", FILES)
def test_a_diff_writes_nothing_and_shows_no_secret(project, host):
    path, _ = lay_out(project, host)
    before = path.read_bytes()
    diff = project.ask("explain", f"--host={host}", *CALL, "--diff").output
    assert [line[0] for line in diff.splitlines()] == ["-", "+", "@", "-", *diff_tail(before)]
    assert SECRET not in diff
    assert path.read_bytes() == before


def diff_tail(data):
    return ["+"] if data.endswith(b"\n") else ["\\", "+", "\\"]


def test_a_diff_applies_as_a_patch(project):
    path = project.servers(s=STDIO | {"timeout": 5000})
    diff = project.ask("explain", *CALL, "--diff").stdout
    subprocess.run(["git", "apply", "-p0", "--unidiff-zero"], input=diff.encode(), check=True)
    assert json.loads(path.read_text())["mcpServers"]["s"]["timeout"] > 1_200_000


def test_a_fix_says_from_what_to_what_and_what_to_do_next(project):
    lay_out(project, "gemini")
    said = " ".join(project.ask("explain", "--host=gemini", *CALL, "--fix").output.split())
    assert "from 5000 to 1320000" in said
    assert "Restart Gemini CLI" in said


def test_a_server_under_opencodes_newer_key_is_edited_there(project):
    entry = {"type": "local", "command": ["x"]}
    path = project.write("opencode.json", {"mcp": {"servers": {"s": entry}}})
    assert project.json("explain", "--host=opencode", *CALL, "--fix")["outcome"] == "completed"
    assert list(json.loads(path.read_text())["mcp"]) == ["servers"]


def local_scope(project, **more):
    servers = {"mcpServers": {"s": STDIO | {"timeout": 5000}}}
    return project.write("../.claude.json", {**more, "projects": {str(project.folder): servers}})


def test_a_server_in_local_scope_is_edited_there(project):
    local_scope(project)
    [change] = project.json("explain", *CALL)["changes"]
    key = ["projects", str(project.folder), "mcpServers", "s", "timeout"]
    assert [edit["key"] for edit in change["edits"]] == [key]
    assert list(json.loads(change["snippet"])) == ["projects"]
    assert project.json("explain", *CALL, "--fix")["outcome"] == "completed"


def test_a_limit_from_the_shell_is_mended_in_a_file_that_wins(project, monkeypatch):
    monkeypatch.setenv("BASH_DEFAULT_TIMEOUT_MS", "3000")
    answer = project.json("explain", "--bash=make", "--takes=1m", "--fix")
    assert (answer["outcome"], answer["rings"]) == ("completed", [])
    assert [Path(fix["path"]).name for fix in answer["fixed"]] == ["settings.json"]


def test_a_variable_that_only_the_shell_can_set_is_left_to_the_user(project):
    answer = project.json("explain", "--host=opencode", "--bash=make", "--takes=20m", "--fix")
    assert answer["fixed"] == []
    assert [(c["edits"], c["verified"]) for c in answer["changes"]] == [([], False)]
    assert answer["changes"][0]["snippet"].startswith("export OPENCODE_")


def test_a_managed_file_and_a_read_only_one_are_left_alone(project):
    managed = project.managed / "managed-settings.json"
    managed.write_text('{"env": {"BASH_DEFAULT_TIMEOUT_MS": "3000"}}')
    locked = project.servers(s=STDIO | {"timeout": 5000})
    locked.chmod(0o444)
    before = managed.read_bytes(), locked.read_bytes()
    for call in (("--bash=make", "--takes=1m"), CALL):
        answer = project.json("explain", *call, "--fix")
        assert answer["fixed"] == []
        assert [change["verified"] for change in answer["changes"]] == [False]
    assert (managed.read_bytes(), locked.read_bytes()) == before


def test_no_fix_is_claimed_while_a_proxy_would_still_cut_the_call(project):
    path = project.servers(s=HTTP | {"timeout": 5000})
    project.write("nginx.conf", "server { listen 8080; location / { proxy_pass http://a; } }")
    before = path.read_bytes()
    answer = project.json("explain", *CALL, "--via=nginx.conf", "--fix")
    assert (answer["fixed"], answer["outcome"]) == ([], "stopped")
    assert path.read_bytes() == before


def test_a_chain_of_timers_is_lifted_at_once(project):
    project.write("../.gemini/settings.json", {"mcpServers": {"s": {"httpUrl": HTTP["url"]}}})
    answer = project.json("explain", "--host=gemini", *CALL, "--first-byte=20m", "--fix")
    assert (answer["outcome"], len(answer["fixed"])) == ("completed", 2)


def test_an_output_limit_is_lifted(project):
    output = project.write("out.txt", "a line\n" * 8000)
    call = ("--host=gemini", "--bash=make", f"--output={output}")
    assert project.json("explain", *call)["output"]["form"] == "saved"
    assert project.json("explain", *call, "--fix")["output"]["form"] == "inline"


def test_a_save_between_our_read_and_our_write_is_kept(project, monkeypatch):
    path, save = local_scope(project), snapshot.Snapshot.save

    def after_the_host(self):
        monkeypatch.setattr(snapshot.Snapshot, "save", save)
        local_scope(project, theirs=1)
        save(self)

    monkeypatch.setattr(snapshot.Snapshot, "save", after_the_host)
    assert project.json("explain", *CALL, "--fix")["outcome"] == "completed"
    assert json.loads(path.read_text())["theirs"] == 1


def test_a_large_file_that_a_host_keeps_saving_loses_none_of_its_saves(project):
    path = local_scope(project, count=0, history=["x" * 200] * 10_000)
    is_done, lost = threading.Event(), []

    def host():
        count = 0
        while not is_done.wait(0.03):
            data = json.loads(path.read_text())
            if data["count"] != count:
                lost.append(count)
            count += 1
            path.with_name("new").write_text(json.dumps(data | {"count": count}, indent=2))
            os.replace(path.with_name("new"), path)

    writer = threading.Thread(target=host)
    writer.start()
    done = project.run("explain", *CALL, "--fix")
    is_done.set()
    writer.join()
    assert lost == []
    assert done.returncode == 0 or "keeps saving it" in " ".join(done.stderr.split())


def test_a_file_that_changed_since_it_was_read_is_not_replaced(project):
    path = project.write("a.json", "theirs")
    with pytest.raises(disk.ChangedError):
        disk.replace(str(path), b"ours", was=b"before")
    assert os.listdir(project.folder) == ["a.json"]
    assert path.read_text() == "theirs"


CODEX_CUT = "tool call failed for `s/t`: timed out awaiting tools/call after 5s"


def codex_limit(path):
    return tomllib.loads(path.read_text())["mcp_servers"]["s"]["tool_timeout_sec"]


def test_why_guesses_then_fixes_then_confirms(project):
    path, _ = lay_out(project, "codex")
    [incident] = project.json("why", CODEX_CUT)["incidents"]
    assert incident["already_fixed"] is False
    assert "guess" in incident["changes"][0]["advice"]
    assert len(project.json("why", CODEX_CUT, "--fix")["fixed"]) == 1
    raised = codex_limit(path)
    assert raised >= 10
    answer = project.json("why", CODEX_CUT, "--fix")
    assert [(i["already_fixed"], i["changes"]) for i in answer["incidents"]] == [(True, [])]
    assert (answer["fixed"], codex_limit(path)) == ([], raised)


def test_why_and_explain_size_the_advice_alike(project):
    lay_out(project, "codex")
    [incident] = project.json("why", CODEX_CUT, "--takes=20m")["incidents"]
    assert incident["changes"] == project.json("explain", "--host=codex", *CALL)["changes"]


def test_a_limit_that_was_raised_too_little_is_not_called_fixed(project):
    project.write("../.codex/config.toml", '[mcp_servers.s]\ncommand = "x"\ntool_timeout_sec = 60')
    [incident] = project.json("why", CODEX_CUT, "--takes=20m")["incidents"]
    assert incident["already_fixed"] is False
    assert incident["changes"][0]["verified"]


def test_explain_does_not_fix_without_knowing_the_need(project):
    done = project.ask("explain", "--bash=make", "--fix")
    assert done.exit_code == 2
    assert "--takes" in done.output


def test_an_inline_table_of_several_lines_is_mended_in_the_right_place(project):
    text = (
        '"mcp_servers" = {"a" = {"command" = "{npx", # }\n"startup_timeout_sec" = "20",\n},\n'
        """"a'" = {"command" = "npx",\n"startup_timeout_sec" = 7}}\n"""
    )
    path = project.write("../.codex/config.toml", text)
    assert [finding["line"] for finding in project.json("check")["findings"]][:1] == [2]
    project.ask("check", "--fix")
    assert path.read_text() == text.replace('"20"', "20")
