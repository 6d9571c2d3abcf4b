"""Each rule that Claude Code documented in August 2026, on the host `firstbell`."""

import json

import pytest
from helpers import HTTP, STDIO, rings, seconds

import firstbell as fb

DEFAULT, MAX = "BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS"
IDLE, MOVE = "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT", "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"
WS, SSE = HTTP | {"type": "ws"}, HTTP | {"type": "sse"}


def bash(command="make", env=None, *, timeout=None, **behaviour):
    return fb.explain(fb.Config(env=env), fb.Bash(command, timeout=timeout), **behaviour)


def tool(entry, env=None, *, host="firstbell", mode="interactive", **behaviour):
    config = fb.Config(env=env, servers={"s": entry}, host=host, mode=mode)
    return fb.explain(config, fb.Tool("s", "t"), **behaviour)


def test_bash_timeout_is_120_seconds_or_the_variable_or_the_request():
    assert seconds(bash())["bash.timeout"] == 120
    assert seconds(bash(env={DEFAULT: "5000"}))["bash.timeout"] == 5
    assert seconds(bash(timeout=300))["bash.timeout"] == 300


def test_the_ceiling_is_the_larger_of_the_two_settings():
    assert seconds(bash(timeout=9000))["bash.timeout"] == 600
    assert seconds(bash(env={DEFAULT: 900_000}, timeout=9000))["bash.timeout"] == 900
    assert seconds(bash(env={MAX: 1000}, timeout=9000))["bash.timeout"] == 120


def test_a_command_moves_at_its_timeout_and_is_stopped_at_the_background_limit():
    assert rings(bash()) == [
        ("bash.timeout", "background", 120),
        ("bash.background_limit", "stop", 1920),
    ]
    assert seconds(bash(env={DEFAULT: "1h"}))["bash.background_limit"] == 3600


@pytest.mark.parametrize("command", ["sleep 500", "make && git push", "case a in a) make;; esac"])
def test_three_kinds_of_command_are_stopped_and_not_moved(command):
    assert rings(bash(command)) == [("bash.timeout", "stop", 120)]
    moved = fb.explain(fb.Config(), fb.Bash(command, on_timeout="background"))
    assert moved.rings[0].action == "background"


def test_disabling_background_tasks_stops_every_call():
    off = {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
    assert rings(bash(env=off)) == [("bash.timeout", "stop", 120)]
    assert "mcp.background" not in seconds(tool(STDIO, off))


def test_a_valid_result_is_inline_up_to_30000_characters():
    assert bash(output="漢" * 30_000).output == ("valid", "inline", None)
    assert bash(output="a" * 30_001).output == ("valid", "saved", "bash.inline")


def test_a_failure_is_inline_up_to_10000_characters():
    assert bash(output="a" * 10_000, exit_code=2).output.form == "inline"
    assert bash(output="a" * 10_001, exit_code=2).output == (
        "failure",
        "cut",
        "bash.failure_excerpt",
    )


def test_the_window_lowers_the_inline_limits_and_never_raises_them():
    low, high = {"BASH_MAX_OUTPUT_LENGTH": "100"}, {"BASH_MAX_OUTPUT_LENGTH": "150000"}
    assert bash(env=low, output="a" * 101).output.form == "saved"
    assert bash(env=low, output="a" * 101, exit_code=2).output.form == "cut"
    assert bash(env=high, output="a" * 30_001).output.form == "saved"


def test_bash_output_max_chars_is_honoured():
    assert bash(env={"bashOutputMaxChars": 60_000}, output="a" * 60_000).output.form == "inline"


def test_the_output_cap_is_5_gb():
    assert {limit.name: limit.size for limit in bash().limits}["bash.output_cap"] == 5 * 2**30


@pytest.mark.parametrize(
    "program",
    ["grep", "rg", "egrep", "fgrep", "find", "diff", "test", "[ a ]", "git diff", "git grep"],
)
def test_exit_1_is_valid_for(program):
    assert [bash(program, exit_code=code).output.verdict for code in (1, 2)] == ["valid", "failure"]


@pytest.mark.parametrize("program", ["pgrep", "jq -e", "cmp", "", "X=1", "# grep"])
def test_exit_1_is_a_failure_for(program):
    assert bash(program, exit_code=1).output.verdict == "failure"


def test_connect_is_30_seconds_or_mcp_timeout():
    assert rings(tool(STDIO, connect_takes=31)) == [("mcp.connect", "stop", 30)]
    assert seconds(tool(HTTP, {"MCP_TIMEOUT": "5000"}))["mcp.connect"] == 5


def test_wall_is_the_servers_timeout_else_the_variable_else_100000_seconds():
    env = {"MCP_TOOL_TIMEOUT": "9000"}
    walls = tool(STDIO | {"timeout": 4000}, env), tool(STDIO, env), tool(STDIO)
    assert [seconds(each)["mcp.wall"] for each in walls] == [4, 9, 100_000]


def test_under_1000_a_servers_timeout_is_ignored_and_the_variable_is_raised():
    short = STDIO | {"timeout": 999}
    assert seconds(tool(short))["mcp.wall"] == 100_000
    assert seconds(tool(short, host="claude-code@2.1.161"))["mcp.wall"] == 1
    assert seconds(tool(STDIO, {"MCP_TOOL_TIMEOUT": "5"}))["mcp.wall"] == 1


def test_wall_leaves_out_connecting_and_progress_does_not_extend_it():
    entry = STDIO | {"timeout": 10_000}
    assert tool(entry, connect_takes=20, takes=9).outcome == "completed"
    assert rings(tool(entry, progress_every=1)) == [("mcp.wall", "stop", 10)]


def test_first_byte_is_60_seconds_on_http_and_sse_only():
    assert [seconds(tool(e)).get("mcp.first_byte") for e in (HTTP, SSE, WS, STDIO)] == [
        60,
        60,
        None,
        None,
    ]


def test_a_wall_limit_that_the_user_set_raises_first_byte_and_never_lowers_it():
    assert seconds(tool(HTTP | {"timeout": 90_000}))["mcp.first_byte"] == 90
    assert seconds(tool(HTTP, {"MCP_TOOL_TIMEOUT": "90000"}))["mcp.first_byte"] == 90
    assert seconds(tool(HTTP | {"timeout": 5000}))["mcp.first_byte"] == 60


def test_idle_is_300_seconds_and_1800_on_stdio():
    assert [seconds(tool(e))["mcp.idle"] for e in (HTTP, SSE, WS, STDIO)] == [300, 300, 300, 1800]


def test_idle_is_off_at_0_and_at_least_one_second():
    assert "mcp.idle" not in seconds(tool(HTTP, {IDLE: "0"}))
    assert seconds(tool(HTTP, {IDLE: "5"}))["mcp.idle"] == 1


def test_a_servers_timeout_is_the_floor_of_idle():
    assert seconds(tool(HTTP | {"timeout": 900_000}))["mcp.idle"] == 900
    assert seconds(tool(HTTP | {"timeout": 999}, {IDLE: "1000"}))["mcp.idle"] == 1


def test_idle_and_background_arrive_with_their_releases():
    def timers(entry, release):
        return seconds(tool(entry | {"timeout": 900_000}, host=f"claude-code@2.1.{release}"))

    assert [timers(HTTP, release).get("mcp.idle") for release in (186, 187, 203)] == [
        None,
        300,
        900,
    ]
    assert [timers(STDIO, release).get("mcp.idle") for release in (202, 203)] == [None, 1800]
    assert [timers(HTTP, release).get("mcp.background") for release in (211, 212)] == [None, 120]


def test_a_tool_call_moves_at_120_seconds_and_wall_and_idle_keep_counting():
    assert rings(tool(HTTP)) == [("mcp.background", "background", 120), ("mcp.idle", "stop", 300)]
    assert "mcp.background" not in seconds(tool(HTTP, {MOVE: "0"}))


def test_without_a_terminal_only_claude_code_needs_the_switch_to_move_a_call():
    on, claude = {"CLAUDE_AUTO_BACKGROUND_TASKS": "1"}, "claude-code@2.1.233"
    found = (
        tool(HTTP, mode="print"),
        tool(HTTP, host=claude, mode="print"),
        tool(HTTP, on, host=claude, mode="print"),
    )
    assert ["mcp.background" in seconds(each) for each in found] == [True, False, True]


def test_mcp_output_is_limited_to_25000_tokens_or_the_variable():
    assert tool(HTTP, output="a" * 100_000).output.form == "inline"
    assert tool(HTTP, output="a" * 100_001).output == ("valid", "saved", "mcp.tokens")
    assert tool(HTTP, {"MAX_MCP_OUTPUT_TOKENS": "10"}, output="漢" * 14).output.form == "saved"


def test_a_declared_size_replaces_the_token_limit_up_to_500000():
    assert tool(HTTP, output="a" * 500_000, max_result_chars=900_000).output.form == "inline"
    assert tool(HTTP, output="a" * 500_001, max_result_chars=900_000).output.limit == "mcp.chars"


def test_settings_apply_highest_first_and_the_shell_last(project, monkeypatch):
    monkeypatch.setenv(DEFAULT, "1000")

    def applied(**options):
        timer = fb.explain(project.load(**options), fb.Bash("make")).timers[0]
        assert [origin.effect for origin in timer.origins] == ["applied"] + ["shadowed"] * (
            int(timer.seconds) - 1
        )
        return timer.seconds

    assert applied() == 1
    for at, name in enumerate(
        ["../.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"], 2
    ):
        project.settings(name, **{DEFAULT: f"{at}000"})
        assert applied() == at
    flag = json.dumps({"env": {DEFAULT: "5000"}})
    assert applied(settings=flag) == 5
    project.settings(project.managed / "managed-settings.json", **{DEFAULT: "6000"})
    assert applied(settings=flag) == 6


def test_a_variable_beats_a_settings_key_for_the_same_thing():
    env = {"bashOutputMaxChars": 60_000, "BASH_MAX_OUTPUT_LENGTH": "5000"}
    assert bash(env=env, output="a" * 5001).output.form == "saved"


def test_the_first_entry_of_a_server_is_taken_whole_and_managed_replaces_all(project):
    def wall(name="s", **options):
        return seconds(fb.explain(project.load(**options), fb.Tool(name, "t")))["mcp.wall"]

    state = {"mcpServers": {"s": STDIO | {"timeout": 1000}}}
    project.write("../.claude.json", state)
    assert wall() == 1
    project.servers(s=STDIO)
    assert wall() == 100_000
    local = {str(project.folder): {"mcpServers": {"s": STDIO | {"timeout": 3000}}}}
    project.write("../.claude.json", state | {"projects": local})
    assert wall() == 3
    assert (
        wall(
            "more",
            mcp_config=project.write(
                "more.json", {"mcpServers": {"more": STDIO | {"timeout": 4000}}}
            ),
        )
        == 4
    )
    project.write(project.managed / "managed-mcp.json", {"mcpServers": {"only": STDIO}})
    with pytest.raises(fb.FirstbellError, match="replaces every other"):
        wall()


def test_connectors_are_said_not_to_be_read(project):
    with pytest.raises(fb.FirstbellError, match=r"claude\.ai connectors are not read"):
        fb.explain(project.load(), fb.Tool("nope", "t"))


@pytest.mark.filterwarnings("ignore:Config")
def test_names_that_are_not_tool_call_timers_change_nothing():
    names = [
        "CLAUDE_CODE_CONNECT_TIMEOUT_MS",
        "MCP_CONNECT_TIMEOUT_MS",
        "API_TIMEOUT_MS",
        "llmTimeout",
    ]
    assert tool(HTTP, dict.fromkeys(names, "1000")).timers == tool(HTTP).timers


@pytest.mark.parametrize(
    ("text", "meant"),
    [("5m", 300), ("300s", 300), ("1h30m", 5400), ("2e3", 2), ("3_000", 3), ("", 120), ("0", 120)],
)
def test_units_mean_what_they_say(text, meant):
    assert seconds(bash(env={DEFAULT: text}))["bash.timeout"] == meant


@pytest.mark.parametrize(
    "text",
    [
        '{\n"env": {\n"MCP_TIMEOUT": "soon"}}',
        '{\n"env": {\n"A": "1",\n}}',
        "{\n\n// note\n}",
        '{\n\n"env": []}',
    ],
)
def test_what_cannot_be_parsed_is_an_error_with_file_and_line(project, text):
    path = project.write(".claude/settings.json", text)
    with pytest.raises(fb.FirstbellError) as error:
        project.load()
    assert (error.value.path, error.value.line) == (str(path), 3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_as_windows_saves_it_reads_the_same(project, encoding):
    project.write(
        ".claude/settings.json", f'\r\n{{\r\n"env": {{"{DEFAULT}": "7000"}}}}\r\n'.encode(encoding)
    )
    timer = fb.explain(project.load(), fb.Bash("make")).timers[0]
    assert (timer.seconds, timer.origins[0].line) == (7, 3)


def test_a_users_timer_joins_the_kind_of_call_that_it_names_and_replaces_its_namesake():
    extra = [fb.Timer("budget", "wall", 7), fb.Timer("mcp.idle", "idle", 3)]
    config = fb.Config(servers={"s": STDIO}, timers=extra)
    assert rings(fb.explain(config, fb.Bash("make"))) == [("budget", "stop", 7)]
    assert rings(fb.explain(config, fb.Tool("s", "t"))) == [("mcp.idle", "stop", 3)]
