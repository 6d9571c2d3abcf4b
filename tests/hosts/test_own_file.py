"""A host that a user describes in a file, and what the data files declare."""

import json
import subprocess
import sys
import zipfile

import pytest
from helpers import HTTP, PROBE, ROOT, STDIO

import firstbell as fb
from firstbell._hosts import registry

ACME = """format = 1
title = "Acme Agent"
files = ["~/.acme/mcp.json", ".acme/mcp.json"]
servers = "mcpServers"

[settings.timeout]
key = "mcpServers.*.timeout"
unit = "s"
default = 60
range = [1, 3600]

[timers]
"mcp.wall" = { from = "timeout" }
"mcp.connect" = { seconds = 15 }

[[messages]]
fragment = "gave up waiting for the tool"
timer = "mcp.wall"
"""
HOST = "--host=acme.toml"
CLINE = "../.cline/data/settings/cline_mcp_settings.json"


@pytest.fixture(autouse=True)
def acme(project):
    project.write("acme.toml", ACME)


def wall(project, host, *more):
    answer = project.json("explain", host, "--server=s", *more)
    return next(timer for timer in answer["timers"] if timer["name"] == "mcp.wall")


def test_a_later_file_wins(project):
    project.write("../.acme/mcp.json", {"mcpServers": {"s": STDIO | {"timeout": 100}}})
    assert wall(project, HOST)["seconds"] == 100
    project.write(".acme/mcp.json", {"mcpServers": {"s": STDIO | {"timeout": 200}}})
    assert wall(project, HOST)["seconds"] == 200


@pytest.mark.parametrize(("host", "name"), [(HOST, ".acme/mcp.json"), ("--host=cline", CLINE)])
@pytest.mark.parametrize(("written", "seconds"), [(60_000, 3600), (0.5, 1)])
def test_a_value_out_of_range_is_clamped_and_says_so(project, host, name, written, seconds):
    project.write(name, {"mcpServers": {"s": STDIO | {"timeout": written}}})
    timer = wall(project, host)
    assert (timer["seconds"], timer["origins"][0]["effect"]) == (seconds, "adjusted")
    assert project.json("check", host)["findings"]


def test_the_most_that_is_allowed_is_advised_when_only_the_margin_passes_it(project):
    project.write(CLINE, {"mcpServers": {"s": STDIO | {"timeout": 60}}})
    [change] = project.json("explain", "--host=cline", "--server=s", "--takes=55m")["changes"]
    assert (change["edits"][0]["value"], change["verified"]) == (3600, True)


def test_a_calls_own_idle_limit_counts_on_any_host(project):
    project.write(CLINE, {"mcpServers": {"s": STDIO}})
    answer = project.json("explain", "--host=cline", "--server=s", "--takes=30s", "--idle=5s")
    assert answer["outcome"] == "stopped"


def test_a_range_may_begin_at_nothing_and_the_rules_are_called_the_users(project):
    project.write("acme.toml", ACME.replace("[1, 3600]", "[0, 3600]"))
    assert project.json("compare", HOST, "--takes=1s")["hosts"][0]["evidence"] == "described"


def test_why_knows_its_message_and_mends_its_file(project):
    path = project.write(".acme/mcp.json", {"mcpServers": {"s": STDIO}})
    answer = project.json("why", HOST, "Error: Gave up waiting for the tool", "--takes=5m", "--fix")
    assert answer["incidents"][0]["already_fixed"]
    assert json.loads(path.read_text())["mcpServers"]["s"]["timeout"] > 300


def test_it_serves_load_compare_and_run(project):
    project.write("../.acme/mcp.json", {"mcpServers": {"s": PROBE | {"timeout": 1}}})
    answer = fb.explain(project.load(host="acme.toml"), fb.Tool("s", "work"), takes=5)
    assert [ring.timer for ring in answer.rings] == ["mcp.wall"]
    assert [project.ask("compare", HOST, f"--takes={t}").exit_code for t in ("59s", "61s")] == [
        0,
        1,
    ]
    done = project.run(
        "run", HOST, "--json", "--server=s", "--tool=work", '--arguments={"takes": 60}'
    )
    assert json.loads(done.stdout)["bell"] == "mcp.wall"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_reads_the_same_however_it_was_saved(project, encoding):
    project.write("acme.toml", ACME.replace("\n", "\r\n").encode(encoding))
    project.write(".acme/mcp.json", {"mcpServers": {"s": STDIO}})
    assert wall(project, HOST)["seconds"] == 60


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("format = 1", "format = 2", 1),
        ('"Acme Agent"', "Acme", 2),
        ('servers = "mcpServers"', 'python = { plan = "os.system" }', 4),
        ('unit = "s"', 'unit = "minutes"', 8),
        ("default = 60", 'default = "60s"', 9),
        ("[1, 3600]", "[3600, 1]", 10),
        ('from = "timeout"', 'from = "timeuot"', 13),
        ('"mcp.connect"', '"mcp.conect"', 14),
        ("seconds = 15", "seconds = nan", 14),
        ("fragment =", "pattern =", 17),
        ('timer = "mcp.wall"', 'timer = "mcp.idle"', 18),
    ],
)
def test_a_bad_file_is_refused_with_its_line(project, old, new, line):
    project.write("acme.toml", ACME.replace(old, new))
    with pytest.raises(fb.FirstbellError) as raised:
        project.load(host="acme.toml")
    assert (raised.value.path.endswith("acme.toml"), raised.value.line) == (True, line)


def test_a_broken_file_of_any_host_is_reported_with_no_host_named(project):
    project.write("../.config/Claude/claude_desktop_config.json", '{"mcpServers": {')
    [finding] = project.json("check")["findings"]
    assert finding["path"].endswith("claude_desktop_config.json")


def test_codex_sends_the_bearer_token_that_an_entry_names(project):
    entry = f'[mcp_servers.s]\nurl = "{HTTP["url"]}"\nbearer_token_env_var = "TOKEN"\n'
    project.write("../.codex/config.toml", entry)
    endpoint = project.load(host="codex")._host.endpoint("s", {"TOKEN": "abc"})
    assert endpoint.headers["Authorization"] == "Bearer abc"


@pytest.mark.slow
def test_the_wheel_has_every_hosts_file_and_plugin(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name.rpartition("/")[2] for name in wheel.namelist()}
    assert shipped >= {f"{name}.toml" for name in (*registry.names()[1:], "proxies")}
    assert shipped >= {"filter.sh", "plugin.js", "gemini-extension.json"}
