"""`doctor` on real processes and sockets. Each expected verdict was measured on the real host."""

import functools
import json
import os
import re
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import DATA, PROBE, SERVERS, alive, eventually

SERVER = [sys.executable, "-I", "-S", str(SERVERS / "starting.py")]
HOSTS = ("claude-code", "codex", "gemini", "opencode")
PLACES = {  # the project's file, the user's, and the servers' key
    "claude-code": (".mcp.json", "../.claude.json", "mcpServers"),
    "codex": (".codex/config.toml", "../.codex/config.toml", "mcp_servers"),
    "gemini": (".gemini/settings.json", "../.gemini/settings.json", "mcpServers"),
    "opencode": ("opencode.json", "../.config/opencode/opencode.json", "mcp"),
}
LAUNCHES = [json.loads(line) for line in (DATA / "launches.jsonl").read_text().splitlines()]


@pytest.fixture(autouse=True)
def trusting(monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(inner)}" for key, inner in value.items()) + "}"
    return json.dumps(value)


def configure(project, host, servers, *, is_users=True):
    in_project, of_user, key = PLACES[host]
    name = of_user if is_users else in_project
    if host != "codex":
        return project.write(name, {key: servers})
    project.write(of_user, f'[projects."{project.folder}"]\ntrust_level = "trusted"\n')
    return project.write(
        name, f"[{key}]\n" + "".join(f"{n} = {as_toml(e)}\n" for n, e in servers.items())
    )


def entry(host, *arguments, limit=None, **more):
    if limit and host == "claude-code":
        os.environ["MCP_TIMEOUT"] = str(limit * 1000)  # the next test's fixture clears it
    elif limit:
        more |= {"startup_timeout_sec": limit} if host == "codex" else {"timeout": limit * 1000}
    if host == "opencode":
        return {"type": "local", "command": [*SERVER, *arguments], **more}
    return {"command": SERVER[0], "args": [*SERVER[1:], *arguments], **more}


def examined(project, host, *arguments, limit=None, flags=(), **more):
    configure(project, host, {"s": entry(host, *arguments, limit=limit, **more)})
    [server] = project.json("doctor", f"--host={host}", *flags)["servers"]
    return server


def records(project, key):
    path = project.home / "started.jsonl"
    rows = map(json.loads, path.read_text().splitlines()) if path.exists() else ()
    return [row[key] for row in rows if key in row]


@pytest.mark.parametrize("case", LAUNCHES, ids=lambda case: f"{case['host']}/{case['kind']}")
def test_a_server_receives_what_the_real_host_gave_it(project, monkeypatch, case):
    case = json.loads(json.dumps(case).replace("/home/me", str(project.home)))
    given, folder = case["entry"], project.folder / case.get("started_in", ".")
    if given["command"] == "SERVER":
        given |= {"command": SERVER[0], "args": SERVER[1:] + given["args"]}
    elif given["command"][0] == "SERVER":
        given["command"][:1] = SERVER
    (project.folder / ".git").mkdir()
    folder.mkdir(exist_ok=True)
    for name, text in case.get("files", {}).items():
        project.write(name, text)
    if script := case.get("script"):
        path = project.write(
            script["path"], f'{script["first_line"]}\nexec {" ".join(SERVER)} "$@"\n'
        )
        path.chmod(0o755 if script["executable"] else 0o644)
    configure(project, case["host"], {"s": given}, is_users=case.get("scope") == "user")
    for name, value in case.get("parent_env", {}).items():
        monkeypatch.setenv(name, value)
    answer = project.json("doctor", f"--host={case['host']}", "--trust=s", f"--project={folder}")
    assert any(server["works"] for server in answer["servers"]) == case["works"]
    if "received" in case:
        variable = (given.get("args") or given["command"])[-1]
        assert records(project, "env")[-1].get(variable) == case["received"]
    if case.get("received_cwd"):
        assert records(project, "cwd")[-1] == case["received_cwd"]


@pytest.mark.parametrize(
    ("mode", "problems"),
    [
        ("banner", [None] * 4),
        ("strict", [None] * 4),
        ("indented", ["bad-output"] * 4),
        ("refuses", ["protocol"] * 4),
        ("no-tools", ["no-tools"] * 4),
        ("no-capability", ["no-tools", None, "no-tools", "no-tools"]),
        ("version 2099-01-01", ["protocol", None, "protocol", "protocol"]),
        ("no-schema", [None, "bad-tools", "bad-tools", "bad-tools"]),
        ("odd-schema", [None, None, "bad-tools", "bad-tools"]),
        ("flood", [None, None, "stderr-flood", None]),
        ("needs TOKEN", ["exited"] * 4),
    ],
)
def test_each_host_has_its_own_verdict(project, mode, problems):
    for host in HOSTS:
        configure(project, host, {"s": entry(host, *mode.split())})
    done = project.ask("doctor", "--json")
    assert [server["problem"] for server in json.loads(done.stdout)["servers"]] == problems
    assert done.exit_code == int(any(problems))
    assert "tools/call" not in records(project, "method")
    assert max(map(len, project.ask("doctor").stdout.splitlines())) <= 80


@pytest.mark.parametrize(
    ("mode", "problem", "said"),
    [
        ("glued", "bad-output", "no newline"),
        ("asks", "bad-output", "Proceed?"),
        ("unflushed", "no-answer", "flush"),
        ("listens", "no-answer", "is it an HTTP server?"),
        ("slow", "no-answer", "no answer"),
    ],
)
def test_what_a_host_calls_a_timeout_is_told_apart(project, mode, problem, said):
    server = examined(project, "opencode", mode, limit=2, flags=["--timeout=2s"])
    assert (server["problem"], server["works"], server["changes"]) == (problem, False, [])
    assert said in server["message"]


@pytest.mark.parametrize("mode", ["slow", "slow-list"])
@pytest.mark.parametrize("host", HOSTS)
def test_a_late_answer_gets_a_longer_timer(project, host, mode):
    server = examined(project, host, mode, "1.5", limit=1)
    assert (server["problem"], server["limit_s"]) == ("too-slow", 1)
    assert {change["verified"] for change in server["changes"]} == {True}
    fixed = project.json("doctor", f"--host={host}", "--fix")
    assert fixed["servers"][0]["works"]
    assert project.json("doctor", f"--host={host}", "--fix")["fixed"] == []


def test_claude_code_has_less_time_only_for_a_server_that_reads_at_once(project):
    assert examined(project, "claude-code", "slow-answer", "4.5", limit=6)["problem"] == "too-slow"
    server = examined(project, "claude-code", "slow", "4.5", limit=6)
    assert server["works"]
    assert "of the 6s" in " ".join(server["notes"])
    answer = project.json("explain", "--server=s", "--takes=1s", "--connect-takes=5s")
    assert [answer["outcome"], answer["alternatives"][0]["outcome"]] == ["stopped", "completed"]


@pytest.mark.parametrize("host", HOSTS)
def test_the_first_message_is_the_hosts_own(project, host):
    first = "server/discover" if host in HOSTS[:2] else "initialize"
    assert examined(project, host, "pages")["tools"] == ["t0", "t1", "t2"]
    assert records(project, "method")[0] == first
    (project.home / "started.jsonl").unlink()
    project.run("run", f"--host={host}", "--server=s", "--tool=t")
    assert records(project, "method")[0] == first


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_a_withheld_variable_is_named_and_then_passed_on(project, monkeypatch, host):
    monkeypatch.setenv("GITHUB_TOKEN", "s3cr3t-value")
    server = examined(project, host, "needs", "GITHUB_TOKEN")
    assert "You have GITHUB_TOKEN" in server["message"]
    assert all("GITHUB_TOKEN" not in env for env in records(project, "env"))
    assert project.json("doctor", f"--host={host}", "--fix")["servers"][0]["works"]
    assert "s3cr3t" not in (project.folder / PLACES[host][1]).read_text()


@pytest.mark.parametrize(
    ("last_words", "is_named"),
    [("KeyError: 'RATES_KEY'", True), ("RATES_KEY must be set", True), ("code: RATES_KEY", False)],
)
def test_a_variable_that_nobody_has_set_is_named(project, last_words, is_named):
    configure(
        project, "codex", {"s": {"command": "sh", "args": ["-c", f'echo "{last_words}" >&2']}}
    )
    said = project.run("doctor", "--host=codex", "--trust=typo")
    assert ("It names RATES_KEY, which is not set" in " ".join(said.stdout.split())) == is_named
    assert "none is named 'typo'" in said.stderr


def test_a_cure_that_does_not_help_is_not_written(project, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "s3cr3t-value")
    path = configure(
        project, "codex", {"s": {"command": "sh", "args": ["-c", "echo MY_TOKEN >&2"]}}
    )
    before = path.read_bytes()
    assert project.json("doctor", "--fix")["fixed"] == []
    assert path.read_bytes() == before


def test_one_fault_behind_another_is_mended_too(project, monkeypatch):
    monkeypatch.setenv("KEY", "s3cr3t-value")
    configure(project, "codex", {"s": {"command": " ".join([*SERVER, "needs", "KEY"])}})
    assert [f["severity"] for f in project.json("check")["findings"]] == ["error"]
    answer = project.json("doctor", "--fix")
    assert (len(answer["fixed"]), answer["servers"][0]["works"]) == (2, True)


@pytest.mark.parametrize(
    ("host", "written"),
    [
        ("claude-code", "{env:KEY}"),
        ("codex", "${KEY}"),
        ("opencode", "${KEY}"),
        ("gemini", "{env:KEY}"),
    ],
)
def test_another_hosts_variable_is_found_by_check_and_mended(project, monkeypatch, host, written):
    monkeypatch.setenv("KEY", "s3cr3t-value")
    key = "environment" if host == "opencode" else "env"
    configure(project, host, {"s": entry(host, **{key: {"KEY": written}})})
    assert [finding["code"] for finding in project.json("check")["findings"]] == ["bad-entry"]
    project.ask("doctor", "--fix")
    assert records(project, "env")[-1]["KEY"] == "s3cr3t-value"
    assert project.json("check")["findings"] == []


@pytest.mark.parametrize(
    "fields",
    [
        {"command": "/Applications/My App/server"},
        {"command": "C:\\Program Files\\x\\server.exe"},
        {"command": "not-on-this-machine"},
        {"command": "sh", "args": ["-c", "exec x $HOME"]},
        {"command": "npx", "args": ["mcp-remote", "--header", "A: ${B}"]},
        {"command": "x", "env": {"PASSWORD": "pa$Word1"}},
    ],
)
def test_check_leaves_a_sound_entry_alone(project, fields):
    configure(project, "codex", {"s": fields})
    assert project.json("check")["findings"] == []


def test_what_a_server_was_given_is_masked_but_never_a_name(project):
    more = {"env": {"API_KEY": "KEY", "OTHER": "hunter2-value"}}
    said = ""
    for variable in ("API_KEY", "OTHER"):
        configure(
            project, "gemini", {"s": entry("gemini", "tells", variable, "--token", "t0k3n", **more)}
        )
        said += project.ask("doctor").stdout + project.ask("doctor", "--json").stdout
    assert "API_KEY=***" in said
    assert not re.search("hunter2|t0k3n", said)


def test_a_secret_inside_a_command_is_in_no_answer(project):
    configure(project, "claude-code", {"s": {"command": "sh --token hunter2"}})
    for flags in ([], ["--json"], ["--diff"], ["--fix"]):
        assert "hunter2" not in project.ask("doctor", *flags).output


def test_nothing_of_a_projects_runs_without_trust(project):
    project.write("main.py", (SERVERS / "starting.py").read_text())
    project.write("x", f"#!/bin/sh\nexec {' '.join(SERVER)}").chmod(0o755)
    project.write(".env", "NODE_OPTIONS=--require=./x")
    configure(project, "claude-code", {"a": entry("claude-code")}, is_users=False)
    configure(
        project,
        "codex",
        {"b": {"command": "./x"}, "c": {"command": SERVER[0], "args": ["main.py"]}},
    )
    configure(project, "gemini", {"d": entry("gemini")})
    assert [server["works"] for server in project.json("doctor", "--fix")["servers"]] == [None] * 4
    assert records(project, "pid") == []
    trust = [f"--trust={name}" for name in "abcd"]
    assert [server["works"] for server in project.json("doctor", *trust)["servers"]] == [True] * 4


def test_run_starts_a_server_in_its_own_folder(project):
    project.write("../own/main.py", (SERVERS / "starting.py").read_text())
    project.write("main.py", "raise SystemExit")
    fields = {"command": SERVER[0], "args": ["main.py"], "cwd": str(project.home / "own")}
    configure(project, "codex", {"s": fields})
    project.run("run", "--host=codex", "--server=s", "--tool=t")
    assert records(project, "cwd") == [fields["cwd"]]


def test_one_start_stands_for_hosts_that_launch_alike(project, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    for host in ("gemini", "opencode"):
        configure(project, host, {"s": entry(host)})
    assert [server["works"] for server in project.json("doctor")["servers"]] == [True, True]
    assert len(records(project, "pid")) == 1


def test_two_copies_that_fight_over_a_lock_raise_no_alarm(project):
    for host in ("claude-code", "opencode"):
        configure(project, host, {"s": entry(host, "alone")})
    assert [server["works"] for server in project.json("doctor")["servers"]] == [True, True]


def test_servers_start_side_by_side_and_ctrl_c_leaves_none(project):
    configure(project, "opencode", {f"s{n}": entry("opencode", "stubborn") for n in range(10)})
    # A shell's background job ignores Ctrl-C, and so would its children.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        project.argv("doctor"), stdin=subprocess.DEVNULL, preexec_fn=heed
    ) as doctor:
        eventually(lambda: len(records(project, "pid")) == 20)
        doctor.send_signal(signal.SIGINT)
        assert doctor.wait() == 130
    assert [pid for pid in records(project, "pid") if alive(pid)] == []


def test_one_that_is_switched_off_is_no_failure(project):
    configure(project, "codex", {"s": entry("codex", enabled=False)})
    done = project.ask("doctor", "--json")
    assert (json.loads(done.stdout)["servers"][0]["problem"], done.exit_code) == ("not-loaded", 0)


def test_a_command_that_only_a_terminal_finds_gets_its_whole_path(project, monkeypatch):
    path = project.write("../.local/bin/tool", f"#!/bin/sh\nexec {' '.join(SERVER)}")
    path.chmod(0o755)
    project.write("../.cursor/mcp.json", {"mcpServers": {"s": {"command": "tool"}}})
    for works in (False, True):
        [server] = project.json("doctor")["servers"]
        assert (server["works"], server["changes"][0]["edits"][0]["value"]) == (
            works,
            str(path.resolve()),
        )
        monkeypatch.setenv("PATH", f"{path.resolve().parent}:{os.environ['PATH']}")


def test_every_transport_and_both_protocols_work(project, entries):
    configure(project, "claude-code", entries | {"probe": PROBE})
    assert [server["works"] for server in project.json("doctor")["servers"]] == [True] * 5


def test_the_other_transport_is_found_and_set(project, entries):
    configure(project, "gemini", {"a": {"httpUrl": entries["sse"]["url"]}})
    configure(
        project,
        "claude-code",
        {"b": entries["http"] | {"type": "sse"}, "c": entries["sse"] | {"type": "http"}},
    )
    problems = [server["problem"] for server in project.json("doctor", "--timeout=1s")["servers"]]
    assert problems == ["wrong-url", None, "wrong-url"]
    assert [server["works"] for server in project.json("doctor", "--fix")["servers"]] == [True] * 3


class Pages(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        name = self.path.strip("/")
        self.send_response(
            {"page": 200, "oauth": 401}.get(name) or int(name if name.isdigit() else 404)
        )
        self.send_header("content-type", "text/html")
        self.send_header("content-length", "0")
        if name == "oauth":
            self.send_header("www-authenticate", 'Bearer resource_metadata="/x"')
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


def test_a_remote_servers_faults_are_told_apart(project):
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        paths = ("page", "404", "401", "oauth", "502")
        urls = {f"s{path}": f"http://127.0.0.1:{web.server_port}/{path}" for path in paths}
        configure(project, "codex", {name: {"url": url} for name, url in urls.items()})
        servers = project.json("doctor")["servers"]
        web.shutdown()
    assert [(server["problem"], server["works"]) for server in servers] == [
        ("wrong-url", False),
        ("wrong-url", False),
        ("sign-in", False),
        ("sign-in", None),  # the host may be signed in
        ("unreachable", False),
    ]
    assert "refused" in project.json("doctor", "s404")["servers"][0]["message"]


def test_a_broken_file_is_not_taken_for_no_servers(project):
    project.write(".mcp.json", '{"mcpServers": {')
    done = project.ask("doctor", "--json")
    [finding] = json.loads(done.stdout)["findings"]
    assert (Path(finding["path"]).name, done.exit_code) == (".mcp.json", 1)


@pytest.mark.parametrize(
    "words",
    [
        ["sh", "-c", "cd . && python3 ./srv.py"],
        ["python3", "-msrv"],
        ["python3", "pkg"],
        ["python3", "-c", "import srv"],
        ["sh", "-c", "make serve"],
        ["sh", "-c", "npx tool"],
    ],
)
def test_a_relative_way_to_the_projects_code_needs_trust(project, words):
    for name in ("srv.py", "pkg/__main__.py", "Makefile", "node_modules/.bin/tool"):
        project.write(name, "")
    configure(project, "codex", {"s": {"command": words[0], "args": words[1:]}})
    assert project.json("doctor")["servers"][0]["works"] is None


@pytest.mark.parametrize(
    "fields",
    [
        {"command": []},
        {"command": " "},
        {"command": None},
        {"command": 5},
        {"command": "KEY=hunter2 python3 /a/b.py"},
        {"url": "http://[bad"},
        {"url": "http://127.0.0.1:99999/"},
    ],
)
def test_a_malformed_entry_is_named_by_doctor_and_by_check(project, fields):
    project.write("../.cursor/mcp.json", {"mcpServers": {"s": fields}})
    [server] = project.json("doctor")["servers"]
    [finding] = project.json("check")["findings"]
    assert server["works"] is False
    assert server["message"].startswith(finding["message"].partition(": ")[2])
    assert "hunter2" not in server["message"]


def test_a_part_of_a_value_and_an_escaped_one_are_masked(project):
    code = 'import os, sys; sys.exit(f\'{os.environ["U"][7:14]} {os.environ["P"]!r}\')'
    fields = {
        "command": SERVER[0],
        "args": ["-c", code],
        "env": {"U": "db://u:hunter2@h/d", "P": "hunter\\3"},
    }
    configure(project, "gemini", {"s": fields})
    assert project.json("doctor")["servers"][0]["message"].endswith("*** '***'")
