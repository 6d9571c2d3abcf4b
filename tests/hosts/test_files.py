"""What the recorded cases do not cover: lines, fixes, odd files, and calls under each plan."""

import json

import pytest
from helpers import PROBE

import firstbell as fb

CODEX, GEMINI, OPENCODE = "../.codex/config.toml", "../.gemini/settings.json", "opencode.json"
LOCAL = {"type": "local", "command": ["x"]}


def wall_origin(project, host):
    timers = project.json("explain", f"--host={host}", "--server=a")["timers"]
    return next(timer for timer in timers if timer["name"] == "mcp.wall")["origins"][0]


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff[mcp_servers.a]\r\ncommand = "x"\r\ntool_timeout_sec = 90 # a note\r\n',
        '[mcp_servers]\n"a".command = "x"\na.tool_timeout_sec = 90\n',
        '\n\nmcp_servers = { a = { command = "x", tool_timeout_sec = 90 } }\n',
        '[mcp_servers]\na = { command = "x",\n  tool_timeout_sec = 90,\n}\n',
    ],
)
def test_a_key_has_its_line_however_the_toml_is_written(project, text):
    project.write(CODEX, text)
    origin = wall_origin(project, "codex")
    assert (origin["value"], origin["line"]) == (90, 3)


@pytest.mark.parametrize("host", ["codex", "gemini", "opencode"])
def test_a_broken_file_stops_the_host_and_shows_nothing_of_itself(project, host):
    project.write(
        {"codex": CODEX, "gemini": GEMINI, "opencode": OPENCODE}[host], '\nkey = "hunter2'
    )
    answer = project.json("explain", f"--host={host}", "--bash=make")
    assert answer["outcome"] == "unavailable" and ":2" in answer["warnings"][0]
    assert "hunter2" not in json.dumps([answer, project.json("check")])
    assert project.run("run", f"--host={host}", "true").returncode == 2


def test_toml_that_is_nested_too_deep_is_refused(project):
    project.write(CODEX, "a = " + "[" * 5000 + "]" * 5000)
    assert "nested deeper" in project.ask("check", "--host=codex").stderr


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            CODEX,
            '[mcp_servers.a]\r\ncommand = "é"\r\ntool_timeout_sec =  "90" # x\r\n',
            '[mcp_servers.a]\r\ncommand = "é"\r\ntool_timeout_sec =  90 # x\r\n',
        ),
        (GEMINI, '{"a": 1, // é,}\n}', '{"a": 1 // é,}\n}'),
        (
            OPENCODE,
            '{/* é */ "tool_output": {"max_lines": "900",}}',
            '{/* é */ "tool_output": {"max_lines": 900,}}',
        ),
    ],
)
def test_fix_changes_no_other_byte(project, name, before, after):
    path = project.write(name, before)
    answer = project.json("check", "--fix")
    assert path.read_bytes() == after.encode() and answer["fixed"] and answer["findings"] == []


def test_fix_leaves_a_number_that_is_itself_in_doubt(project):
    project.write(CODEX, '[mcp_servers.a]\ncommand = "x"\ntool_timeout_sec = "60000"\n')
    project.write(OPENCODE, {"mcp": {"a": LOCAL | {"timeout": "60"}}})
    answer = project.json("check", "--fix")
    assert answer["fixed"] == [] and len(answer["findings"]) == 2


@pytest.mark.parametrize(
    ("name", "lower", "higher", "code"),
    [
        (
            GEMINI,
            {"mcpServers": {"a": {"command": "x", "timeout": 9000}}},
            {"mcpServers": {"a": {"command": "x"}}},
            "shadowed",
        ),
        (
            GEMINI,
            {"mcpServers": {"a": {"command": "x"}}},
            {"mcpServers": {"a": {"timeout": 9000}}},
            "server-dropped",
        ),
        (
            OPENCODE,
            {"mcp": {"a": LOCAL}},
            {"mcp": {"a": {"enabled": True, "timeout": 9000}}},
            "no-effect",
        ),
        (
            OPENCODE,
            {},
            {"mcp": {"a": LOCAL | {"enabled": True, "timeout": "9000"}}},
            "server-dropped",
        ),
    ],
)
def test_an_override_that_loses_a_timeout(project, name, lower, higher, code):
    project.write(name, lower)
    project.write(project.managed / name.rpartition("/")[2], higher)
    loud = [f for f in project.json("check")["findings"] if f["severity"] != "note"]
    assert [(f["code"], f["setting"]) for f in loud] == [(code, "timeout")]


@pytest.mark.parametrize(
    ("folder", "level", "seconds"),
    [("", "TRUST_FOLDER", 9), ("/x", "TRUST_PARENT", 9), ("", "DO_NOT_TRUST", 300)],
)
def test_geminis_list_of_trusted_folders(project, folder, level, seconds):
    project.write("../.gemini/trustedFolders.json", {f"{project.folder}{folder}": level})
    project.write(".gemini/settings.json", {"tools": {"shell": {"inactivityTimeout": 9}}})
    assert fb.explain(project.load(host="gemini"), fb.Bash("make")).timers[0].seconds == seconds


def test_a_lost_answer_and_the_hang_that_follows_are_both_told():
    config = fb.Config(servers={"a": {"url": "http://x"}}, host="gemini")
    answer = fb.explain(config, fb.Tool("a", "t"), takes=400)
    assert (
        "loses its answer after 300s" in str(answer)
        and "mcp.wall rings at 600s" in answer.warnings[0]
    )
    late = fb.explain(config, fb.Tool("a", "t"), takes=0, connect_takes=70)
    assert late.rings == (("mcp.first_byte", "stop", 60),)


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "opencode", "cline"])
@pytest.mark.parametrize(
    "launcher", [["firstbell"], ["uvx", "firstbell@1"], ["/v/python", "-m", "firstbell"]]
)
def test_explain_sees_through_wrap(host, launcher):
    def answer(takes, *flags):
        command, *args = [*launcher, "wrap", *flags, "--", "x", "--timeout", "1s"]
        config = fb.Config(servers={"a": {"command": command, "args": args}}, host=host)
        return fb.explain(config, fb.Tool("a", "t"), takes=takes)

    assert answer(1000).rings[-1] == ("mcp.background", "background", 50)
    stopped = answer(1000, "--timeout", "10m")
    assert stopped.rings[-1] == ("mcp.wall", "stop", 600)
    assert stopped.changes[0].snippet == '"--timeout", "1140s"'
    assert answer(2000).rings[-1] == ("mcp.idle", "stop", 1800)


def test_a_host_that_gives_up_before_wrap_answers_still_stops_the_call():
    entry = {"command": "firstbell", "args": ["wrap", "--", "x"], "tool_timeout_sec": 30}
    answer = fb.explain(fb.Config(servers={"a": entry}, host="codex"), fb.Tool("a", "t"), takes=90)
    assert answer.rings == (("mcp.wall", "stop", 30),)


def test_a_release_that_was_not_run_says_so():
    def said(host):
        return " ".join(
            fb.explain(fb.Config(host=host, servers={"a": PROBE}), fb.Tool("a", "t")).assumptions
        )

    assert "past the newest release measured" in said("codex@9.0.0")
    assert "not measured" in said("gemini@0.60.0")
    assert "read about" in said("claude-desktop") and "not run" in said("zed")


def test_run_rehearses_a_tool_under_the_hosts_own_file(project):
    project.write(OPENCODE, {"experimental": {"mcp_timeout": 1500}})

    def run(**arguments):
        server = ["--", PROBE["command"], *PROBE["args"]]
        flags = ["--host=opencode", "--json", "--tool=work", "--arguments", json.dumps(arguments)]
        return json.loads(project.run("run", *flags, *server).stdout)

    assert run(takes=30)["bell"] == "mcp.idle"
    assert run(takes=2, progress_every=0.05)["status"] == "ok"


def test_a_projects_server_needs_trust_on_every_host(project):
    project.write(
        OPENCODE, {"mcp": {"a": {"type": "local", "command": [PROBE["command"], *PROBE["args"]]}}}
    )
    call = ["--host=opencode", "--server=a", "--tool=work"]
    assert "--trust a" in project.run("run", *call).stderr
    assert "Finished" in project.run("run", "--trust=a", *call).stdout


@pytest.mark.parametrize(("required", "is_warned"), [(False, True), (True, False)])
def test_codex_is_told_to_wait_for_a_slow_server_unless_it_is_required(required, is_warned):
    config = fb.Config(servers={"a": {"command": "a", "required": required}}, host="codex")
    answer = fb.explain(config, fb.Tool("a", "t"), takes=1, connect_takes=2)
    assert ("mcp_optional_startup_grace_ms" in " ".join(answer.warnings)) == is_warned
