import json
import stat

import pytest
from helpers import HTTP, NEWEST, STDIO

import firstbell as fb

DEFAULT = "BASH_DEFAULT_TIMEOUT_MS"
SETTINGS = ".claude/settings.json"


def found(project, host=NEWEST):
    return [(each.code, each.setting) for each in fb.check(project.load(host=host))]


@pytest.mark.parametrize(
    ("content", "code", "setting"),
    [
        ({"model": 5, "env": {DEFAULT: "9000"}}, "file-dropped", "model"),
        ({"env": {DEFAULT: "600"}}, "wrong-unit", DEFAULT),
        ({"env": {"MCP_TOOL_TIMEOUT": "1800"}}, "wrong-unit", "MCP_TOOL_TIMEOUT"),
        ({"env": {DEFAULT: "5m"}}, "wrong-unit", DEFAULT),
        ({"env": {DEFAULT: "soon"}}, "bad-value", DEFAULT),
        (
            {"env": {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "2"}},
            "bad-value",
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
        ),
        ({"env": {"mcp_timeout": "9000"}}, "wrong-case", "mcp_timeout"),
        ({"env": {"bashOutputMaxChars": "9000"}}, "wrong-place", "bashOutputMaxChars"),
        ({"env": {"BASH_DEFAULT_TIMEOUT": "9000"}}, "unknown-name", "BASH_DEFAULT_TIMEOUT"),
        ({"env": {"MCP_TOOL_TIMOUT": "9000"}}, "unknown-name", "MCP_TOOL_TIMOUT"),
        ({"bashTimeout": 9000}, "unknown-name", "bashTimeout"),
        ({"bashOutputMaxChars": 999_999}, "clamped", "bashOutputMaxChars"),
        ({"bashOutputMaxChars": "60000"}, "bad-value", "bashOutputMaxChars"),
        ({"env": {"MCP_TIMEOUT": "9999999999"}}, "clamped", "MCP_TIMEOUT"),
        ({"mcpServers": {"s": STDIO}}, "file-not-read", "mcpServers"),
    ],
)
def test_settings(project, content, code, setting):
    project.write(SETTINGS, content)
    assert found(project) == [(code, setting)]


@pytest.mark.parametrize(
    ("content", "code", "setting"),
    [
        ({"mcpServers": {"s": STDIO}, "timeout": 9000}, "wrong-place", "timeout"),
        ({"mcpServers": {"s": STDIO | {"Timeout": 9000}}}, "wrong-case", "Timeout"),
        (
            {"mcpServers": {"s": STDIO | {"tool_timeout_sec": 90}}},
            "unknown-name",
            "tool_timeout_sec",
        ),
        (
            {"mcpServers": {"s": STDIO | {"request_timeout_ms": 9000}}},
            "no-effect",
            "request_timeout_ms",
        ),
        ({"mcpServers": {"s": {"url": "http://x"}}}, "server-dropped", "type"),
        ({"mcpServers": {"s": HTTP | {"type": "sse", "timeout": 900_000}}}, "outrun", "timeout"),
    ],
)
def test_servers(project, content, code, setting):
    project.write(".mcp.json", content)
    assert found(project) == [(code, setting)]


def test_a_name_can_be_too_new(project):
    project.write(SETTINGS, {"bashOutputMaxChars": 60_000})
    assert (found(project, "claude-code@2.1.233"), found(project)) == (
        [("too-new", "bashOutputMaxChars")],
        [],
    )


def test_a_correct_file_is_quiet_and_other_programs_variables_are_theirs(project):
    theirs = [
        "PIP_DEFAULT_TIMEOUT",
        "HTTP_TIMEOUT",
        "MCP_GITHUB_TIMEOUT",
        "API_TIMEOUT_MS",
        "MCP_CONNECT_TIMEOUT_MS",
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
        "TIMEOUT",
    ]
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "x", "timeout": 3600}]}]}
    env = dict.fromkeys(theirs, "30") | {"CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0", DEFAULT: "3e5"}
    project.write(
        SETTINGS, {"env": env, "hooks": hooks, "askUserQuestionTimeout": "5m", "dialogExpiry": "5m"}
    )
    assert found(project) == [] and project.ask("check").exit_code == 0


def test_a_dropped_file_names_what_is_lost_and_what_applies(project):
    project.settings("../.claude/settings.json", **{DEFAULT: "200000"})
    project.write(SETTINGS, f'{{"env": {{\n"{DEFAULT}": "300000",\n\n}}}}')
    [finding] = project.json("check")["findings"]
    assert (
        finding["line"] == 2
        and "300000 is lost" in finding["message"]
        and "200000" in finding["message"]
    )


def test_files_and_folders_are_checked_alone_and_annotated(project):
    project.settings(**{DEFAULT: "5"})
    project.write("plugin,a/.mcp.json", {"s": STDIO | {"timeout": 600}})
    project.write("plugin,a/.vscode/settings.json", "// not ours")
    done = project.ask("check", "--format=github", "plugin,a")
    assert done.exit_code == 1
    assert done.stdout.startswith(
        "::warning file=plugin%2Ca/.mcp.json,line=4,title=firstbell wrong-unit::"
    )
    assert done.stdout.count("\n") == 1 and project.ask("check", "absent.json").exit_code == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"a": ",}é",\r\n\t"b": [1,],}', '{"a": ",}é",\r\n\t"b": [1]}'),
        (
            '{\r\n\t"MCP_TIMEOUT": "90000",\r\n\t"env": {\r\n\t\t"é": "1"\r\n\t}\r\n}',
            '{\r\n\t"env": {\r\n\t\t"é": "1",\r\n\t\t"MCP_TIMEOUT": "90000"\r\n\t}\r\n}',
        ),
        ('{\n  "MCP_TIMEOUT": 90000\n}\n', '{\n  "env": {\n    "MCP_TIMEOUT": 90000\n  }\n}\n'),
        ('{"env": {}, "MCP_TIMEOUT": 90000}', '{"env": {"MCP_TIMEOUT": 90000}}'),
        ('{ "bashOutputMaxChars" :"60000" }', '{ "bashOutputMaxChars" :60000 }'),
    ],
)
def test_fix_changes_no_other_byte(project, before, after, encoding):
    path = project.write("real.json", before.encode(encoding))
    path.chmod(0o640)
    (project.folder / ".claude").mkdir()
    (project.folder / SETTINGS).symlink_to(path)
    answer = project.json("check", "--fix")
    assert (
        path.read_bytes() == after.encode(encoding) and stat.S_IMODE(path.stat().st_mode) == 0o640
    )
    assert answer["fixed"] and answer["findings"] == []


def test_fix_leaves_what_is_not_certain_and_what_is_managed(project):
    texts = {
        SETTINGS: '{"MCP_TIMEOUT": "1", "env": {"MCP_TIMEOUT": "9000"}}',
        ".claude/settings.local.json": "{ // a note\n}",
        ".mcp.json": json.dumps({"mcpServers": {"s": STDIO | {"timeout": "600"}}}),
        project.managed / "managed-settings.json": '{"a": 1,}',
    }
    paths = [project.write(name, text) for name, text in texts.items()]
    assert (
        project.json("check", "--fix")["fixed"]
        == project.json("check", "--fix", *paths)["fixed"]
        == []
    )
    assert [path.read_text() for path in paths] == list(texts.values())


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        (SETTINGS, '{"env": {"MCP_TIMEOUT": "9000"}, "env": {}}', "shadowed"),
        (SETTINGS, '{"permissions": {"env": {"MCP_TIMEOUT": "9000"}}}', "wrong-place"),
        (SETTINGS, '{"Env": {"MCP_TIMEOUT": "9000"}}', "wrong-place"),
        (".mcp.json", '{"servers": {"a": {"command": "x"}}}', "wrong-place"),
        (".mcp.json", '{"mcpservers": {"a": {"command": "x"}}}', "wrong-case"),
        (".mcp.json", '{"a": {"command": "x"}}', "wrong-place"),
    ],
)
def test_what_is_written_where_nothing_looks(project, name, text, code):
    project.write(name, text)
    assert [each for each, _ in found(project)] == [code]


def test_a_misspelt_variable_is_found_outside_files_too():
    with pytest.warns(UserWarning, match="limit variables"):
        config = fb.Config(env={"BASH_DEFAULT_TIMEOUT": "1s", "PIP_TIMEOUT": "1"})
    [finding] = fb.check(config)
    assert DEFAULT in finding.suggestion


def test_a_folder_is_judged_as_a_project_and_other_programs_files_are_left(project):
    project.settings(MCP_TOOL_TIMEOUT="3600000", MCP_TIMEOUT="90000")
    project.settings(".claude/settings.local.json", MCP_TIMEOUT="8000")
    project.servers(s=HTTP)
    project.write(".claude/mcp.json", {"mcpServers": {"t": STDIO}})
    project.write("settings.json", '{"theme": "dark",}')
    named = project.json("check", "--fix", ".")
    assert named["findings"] == project.json("check")["findings"] and named["fixed"] == []
    assert {each["code"] for each in named["findings"]} == {"outrun", "no-effect", "file-not-read"}


def test_the_users_own_file_may_shorten_the_time_to_connect_though_it_is_named(project):
    path = project.write("../.claude/settings.json", {"env": {"MCP_TIMEOUT": "8000"}})
    assert project.json("check", path)["findings"] == []


def test_a_layers_file_can_be_named(project):
    path = project.write("site.conf", "location / { proxy_pass http://a; proxy_read_timeout 0; }")
    assert [each["code"] for each in project.json("check", path)["findings"]] == ["bad-value"]


def test_fix_does_not_bring_a_doubtful_value_to_life(project):
    project.write(SETTINGS, {DEFAULT: 600, "MCP_TIMEOUT": "5m"})
    project.servers(s=STDIO | {"timeout": "1800"})
    assert project.json("check", "--fix")["fixed"] == []


@pytest.mark.parametrize(
    "url", ["https://u:hunter;2@x/", "https://u:hunter#2@x", "http://x?hunter@2"]
)
def test_no_part_of_a_password_in_a_url_is_shown(url):
    assert "hunter" not in str(fb.explain(fb.Config(), url))
