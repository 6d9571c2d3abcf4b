"""`wrap --install` and `--uninstall`. tools/mend.py tries the same on the real hosts."""

import json
import os
import re
import tomllib

import pytest
from helpers import HTTP, NEWEST, PROBE

import firstbell as fb
from firstbell._files.jsondoc import JsonDoc

SECRET = "s3cr3t-t0ken"
CODEX, GEMINI = "../.codex/config.toml", "../.gemini/settings.json"
LOCAL = {
    NEWEST: (".mcp.json", '{"mcpServers": {"s": {"command": "x", "timeout": 5000}}}'),
    "gemini": (
        GEMINI,
        '{\n // mine\n "mcpServers": {"s": {"command": "x", "args": ["$A"], "timeout": 5000,\n'
        ' "includeTools": ["t"]}}}',
    ),
    "opencode": ("opencode.json", '{"mcp": {"s": {"type": "local", "command": ["x", "y"]}}}'),
    "codex": (CODEX, '[mcp_servers.s]\ncommand = "x" # mine\nargs = []\nenabled_tools = ["t"]\n'),
}
URL = HTTP["url"]
REMOTE = {
    NEWEST: (
        ".mcp.json",
        {"mcpServers": {"s": HTTP | {"headers": {"A": "Bearer ${TOKEN}", "B": SECRET}}}},
    ),
    "gemini": (GEMINI, {"mcpServers": {"s": {"httpUrl": URL, "headers": {"A": "$TOKEN"}}}}),
    "opencode": (
        "opencode.json",
        {"mcp": {"s": {"type": "remote", "url": URL + "?k={env:TOKEN}"}}},
    ),
    "codex": (
        CODEX,
        f'[mcp_servers.s]\nurl = "{URL}"\nbearer_token_env_var = "TOKEN"\n'
        f'[mcp_servers.s.http_headers]\nB = "{SECRET}"\n',
    ),
}


def data_of(path):
    if path.suffix == ".toml":
        return tomllib.loads(path.read_text())
    return JsonDoc(str(path), path.read_text(), ["comment"]).data


def entry_of(path):
    [servers] = data_of(path).values()
    return servers["s"]


@pytest.mark.parametrize("host", LOCAL)
def test_a_local_server_is_wrapped_once_and_restored_to_the_byte(project, host):
    path = project.write(*LOCAL[host])
    before, call = path.read_bytes(), (f"--host={host}", "--server=s", "--takes=2h")
    assert project.json("explain", *call)["outcome"] == "stopped"
    assert len(project.json("wrap", "--install=s")["fixed"]) == 1
    wrapped = path.read_bytes()
    assert project.json("explain", *call, "--progress-every=1m")["outcome"] == "completed"
    assert project.json("wrap", "--install=s")["fixed"] == []
    assert path.read_bytes() == wrapped
    assert len(project.json("wrap", "--uninstall=s")["fixed"]) == 1
    assert path.read_bytes() == before


@pytest.mark.parametrize("host", REMOTE)
def test_a_remote_server_keeps_its_secrets_out_of_the_arguments(project, monkeypatch, host):
    monkeypatch.setenv("TOKEN", SECRET)
    path = project.write(*REMOTE[host])
    before = data_of(path)
    assert SECRET not in project.ask("wrap", "--install=s", "--diff").output
    assert data_of(path) == before
    project.ask("wrap", "--install=s")
    endpoint = project.load(host=host)._host.endpoint("s", os.environ)
    assert endpoint.transport == "stdio"
    assert SECRET not in " ".join(endpoint.argv)
    assert SECRET in " ".join(endpoint.env.values())
    project.ask("wrap", "--uninstall=s")
    assert data_of(path) == before


def test_codex_is_told_to_pass_on_the_token(project):
    path = project.write(*REMOTE["codex"])
    project.ask("wrap", "--install=s")
    assert "TOKEN" in entry_of(path)["env_vars"]


@pytest.mark.parametrize(("host", "key"), [("gemini", "includeTools"), ("codex", "enabled_tools")])
def test_a_tool_filter_lets_task_wait_through(project, host, key):
    path = project.write(*LOCAL[host])
    project.ask("wrap", "--install=s")
    assert entry_of(path)[key][:2] == ["t", "task_wait"]


def test_it_answers_within_the_hosts_own_limit(project):
    path = project.write(*LOCAL["gemini"])
    project.ask("wrap", "--install=s")
    assert entry_of(path)["args"][:3] == ["wrap", "--answer-within", "4s"]


@pytest.mark.anyio
@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
async def test_the_installed_entry_really_runs(project, entries, transport):
    project.servers(s=entries[transport])
    async with fb.Session(project.load(), trust=["s"]) as session:
        own = {tool.name for tool in await session.tools("s")}
    project.ask("wrap", "--install=s")
    async with fb.Session(project.load(), trust=["s"]) as session:
        assert {tool.name for tool in await session.tools("s")} >= own | {"task_wait"}


def test_a_name_that_two_hosts_have_needs_a_host(project):
    paths = [project.write(*LOCAL[host]) for host in ("codex", "gemini")]
    before = [path.read_bytes() for path in paths]
    done = project.run("wrap", "--install=s")
    assert done.returncode == 2
    assert "--host" in done.stderr
    assert [path.read_bytes() for path in paths] == before


def test_a_sign_in_that_wrap_cannot_take_over_is_refused(project):
    path = project.servers(s=HTTP | {"headersHelper": "./token"})
    assert "headersHelper" in project.run("wrap", "--install=s").stderr
    assert json.loads(path.read_text())["mcpServers"]["s"]["url"] == URL


def test_advice_names_the_command_and_fix_does_not_run_it(project):
    name = "../.cline/data/settings/cline_mcp_settings.json"
    path = project.write(name, {"mcpServers": {"s": PROBE}})
    before = os.stat(path).st_mtime_ns
    answer = project.json("explain", "--host=cline", "--server=s", "--takes=2h", "--fix")
    assert "firstbell wrap --install s" in answer["changes"][0]["advice"]
    assert (answer["fixed"], os.stat(path).st_mtime_ns) == ([], before)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            ".vscode/mcp.json",
            '{"servers": {"s": {"command": "x", "args": [\n// "b",\n"a", // c\n]}}}',
        ),
        (CODEX, '[mcp_servers.s]\ncommand = "x"\nargs = [\n  "a", # c\n]\n'),
        (
            "../.config/goose/config.yaml",
            "extensions:\n  s:\n    cmd: x\n    args:\n    - 1.10 # c\n",
        ),
    ],
)
def test_arguments_keep_their_comments_and_their_spelling(project, name, text):
    path = project.write(name, text)
    assert project.json("wrap", "--install=s")["fixed"]
    assert re.search(r'("a",|1\.10) (//|#) c', path.read_text())
    project.ask("wrap", "--uninstall=s")
    assert path.read_text() == text.replace("cmd: x", 'cmd: "x"')


@pytest.mark.parametrize(("grace", "is_late"), [("", False), (300, True)])
def test_a_wrapped_remote_server_misses_only_a_shortened_first_turn(project, grace, is_late):
    setting = grace and f"mcp_optional_startup_grace_ms = {grace}\n"
    project.write(CODEX, f'{setting}[mcp_servers.s]\nurl = "{URL}"\n')
    for words in (("wrap", "--install=s"), ("explain", "--host=codex", "--server=s")):
        assert ("A turn waits only" in project.ask(*words).output) == is_late


def test_a_result_that_only_the_host_would_cut_is_paged(project):
    keys = (f"{key} = {json.dumps(value)}" for key, value in PROBE.items())
    project.write(CODEX, "\n".join(["[mcp_servers.s]", *keys]))
    project.ask("wrap", "--install=s")
    call = ("--host=codex", "--server=s")
    said = project.json("explain", *call, "--output-bytes=80000")
    assert said["output"]["form"] == "saved" and "Nothing is lost" in said["changes"][0]["advice"]
    for size, is_paged in ((39_000, False), (41_000, True)):
        arguments = json.dumps({"output_chars": size})
        ran = json.loads(
            project.run("run", *call, "--tool=work", "--json", f"--arguments={arguments}").stdout
        )
        assert (ran["bell"], "task_read" in ran["text"]) == (None, is_paged)


def test_advice_for_a_wrapped_server_can_be_followed(project):
    def advice(words, *call):
        project.servers(s={"command": "firstbell", "args": ["wrap", *words, "--", "x"]})
        return [each["advice"] for each in project.json("explain", "--server=s", *call)["changes"]]

    [said] = advice([], "--output-bytes=80000")
    assert '"--max-tokens", "12500"' in said
    assert "Nothing is lost" in advice(["--max-tokens", "12500"], "--output-bytes=80000")[0]
    assert "in place of the one" in advice(["--timeout", "1h"], "--takes=2h")[0]
    assert 'right after "wrap"' in advice([], "--takes=2h")[0]


def test_a_limit_that_it_adds_is_announced(project):
    project.settings(MCP_TOOL_TIMEOUT="60000")
    project.servers(s=PROBE)
    assert "stops a call after 1h" in project.json("wrap", "--install=s")["fixed"][0]["message"]
