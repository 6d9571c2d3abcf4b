"""The installed plugins, on the events and records that Gemini CLI, Codex and OpenCode gave."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
from helpers import DATA, ROOT

DEMO = {"command": "demo-server"}
CODEX = 'tool_output_token_limit = 4000\n[mcp_servers.demo]\ncommand = "x"\ntool_timeout_sec = 3\n'
# The settings under which each was recorded.
SETTINGS = {
    "gemini": (
        "../.gemini/settings.json",
        {
            "mcpServers": {"demo": DEMO | {"timeout": 6000}},
            "tools": {"shell": {"inactivityTimeout": 6}},
        },
    ),
    "codex-direct": ("../.codex/config.toml", f'model = "gpt-5.5"\n{CODEX}'),
    "codex-script": ("../.codex/config.toml", CODEX),
    "opencode": (
        "opencode.json",
        {"mcp": {"demo": {"type": "local", "command": ["x"], "timeout": 6000}}},
    ),
}
HOOKS = {"gemini": ".gemini/extensions/firstbell/hooks/hooks.json", "codex": ".codex/hooks.json"}
# Plays OpenCode's part: it hands over each event twice, and then the messages for the model.
OPENCODE = """
import { readFileSync } from "node:fs"
const { Firstbell } = await import(process.argv[1])
const toasts = [], events = JSON.parse(readFileSync(0, "utf8"))
const client = { tui: { showToast: ({ body }) => toasts.push(body.message) } }
const hooks = await Firstbell({ client, directory: process.cwd() })
for (const event of [...events, ...events]) await hooks.event({ event })
const parts = events.map((event) => event.properties.part)
const transform = hooks["experimental.chat.messages.transform"]
for (const _ of "12") await transform({}, { messages: [{ parts }] })
const results = parts.map((part) => part.state.error ?? part.state.output)
console.log(JSON.stringify({ toasts, results }))
"""
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="the shim is JavaScript")
NODE = shutil.which("node")


def installed(project, name):
    """Gives the recorded steps: a session of ordinary calls, and then one of calls that are cut."""
    project.write(*SETTINGS[name])
    assert project.ask("plugin", "install", name.partition("-")[0]).exit_code == 0
    text = (DATA / f"hooks/{name}.jsonl").read_text().replace("{root}", str(project.home.parent))
    return [json.loads(line) for line in text.splitlines()]


def send(project, host, event):
    """As the host does: it runs the command of each group whose matcher fits."""
    hooks = json.loads((project.home / HOOKS[host]).read_text())["hooks"]
    [group] = hooks[event["hook_event_name"]]
    assert re.fullmatch(group.get("matcher", ""), event.get("tool_name", ""))
    written = json.dumps(event, separators=(",", ":"))
    command = group["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, input=written, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def play(project, name, steps):
    """Each event with its answer. The record grows between them, as it did."""
    answers, record = [], None
    for step in steps:
        if event := step.get("event"):
            record = project.home / event["transcript_path"]
            record.parent.mkdir(parents=True, exist_ok=True)
            record.touch()
            answers.append((event, send(project, name.partition("-")[0], event)))
        else:
            with record.open("a") as file:
                print(json.dumps(step["record"], separators=(",", ":")), file=file)
    return answers


def lines_of(answers):
    return [line for _, said in answers for line in said.get("systemMessage", "").splitlines()]


def bells(lines):
    return [line.split()[1] for line in lines]


def mend(project, line):
    words = shlex.split(line.rpartition(": firstbell ")[2])
    return " ".join(fix["message"] for fix in project.json(*words)["fixed"])


def the_event(steps, words):
    return next(step["event"] for step in steps if words in json.dumps(step.get("event")))


def through_the_shim(project, events):
    shim = project.write(
        "shim.mjs", (project.home / ".config/opencode/plugins/firstbell.js").read_text()
    )
    command = [NODE, "--input-type=module", "-e", OPENCODE, str(shim)]
    return json.loads(subprocess.check_output(command, input=json.dumps(events), text=True))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gemini", ["bash.idle", "mcp.wall", "output.chars", "output.chars"]),
        (
            "codex-direct",
            ["mcp.wall", "output.tokens", "bash.timeout", "output.tokens", "mcp.wall"],
        ),
        (
            "codex-script",
            ["mcp.wall", "output.tokens", "bash.timeout", "output.tokens", "mcp.wall"],
        ),
    ],
)
def test_each_cut_is_named_once_and_its_command_mends_it(project, name, expected):
    answers = play(project, name, installed(project, name))
    assert lines_of(answers[:5]) == []  # ordinary calls, a quoted timeout, a tool's own error
    lines = lines_of(answers)
    assert bells(lines) == expected
    assert not re.search(r"line 0000|\b4999\b", json.dumps([said for _, said in answers]))
    for event, said in answers:
        # Codex refuses any more at a turn's end. In Gemini CLI, more would undo a result's cut.
        if event["hook_event_name"] == "Stop" or (
            name == "gemini" and "output_chars" in str(event)
        ):
            assert said.keys() <= {"systemMessage"}
        elif said:
            assert said["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}
    for line in lines:
        if "bash.timeout" not in line:  # a yield needs no mending
            project.write(*SETTINGS[name])
            assert mend(project, line)


def test_a_timeout_that_came_too_soon_is_a_servers_own(project):
    steps = installed(project, "gemini")
    project.write("../.gemini/settings.json", {"mcpServers": {"demo": DEMO}})
    assert "mcp.wall" not in bells(lines_of(play(project, "gemini", steps)))


def test_a_tools_error_that_quotes_a_timeout_is_left_alone(project):
    event = json.dumps(the_event(installed(project, "gemini"), "mcp_tool_error"))
    quoting = event.replace("The client asked", "MCP error -32001: Request timed out")
    assert quoting != event and send(project, "gemini", json.loads(quoting)) == {}


def test_a_timeout_is_named_without_a_record(project):
    said = send(
        project, "gemini", the_event(installed(project, "gemini"), "-32001: Request timed out\\")
    )
    assert "timeout from 6000 to 20000" in mend(project, said["systemMessage"])


def test_an_output_that_just_fits_is_left_alone(project):
    event = the_event(installed(project, "gemini"), "output_chars")
    for size, is_named in ((40_000 - 41, False), (40_001 - 41, True)):
        text = f"<untrusted_context>\n{'a' * size}\n</untrusted_context>"
        event["tool_response"]["llmContent"] = [{"text": text}]
        assert bool(send(project, "gemini", event)) == is_named


def test_the_cuts_of_an_earlier_turn_are_not_told(project):
    steps = installed(project, "codex-direct")
    last = steps[-1]["event"] | {"turn_id": "a-later-turn"}
    only_the_record = [step for step in steps if "tool_name" not in step.get("event", ())][:-1]
    assert lines_of(play(project, "codex", [*only_the_record, {"event": last}])) == []


def test_only_a_sessions_first_yield_is_named(project):
    steps = installed(project, "codex-direct")
    second = [at for at, step in enumerate(steps) if "source" in step.get("event", ())][1]
    again = json.loads(re.sub(r'"call([0-9])"', r'"later\1"', json.dumps(steps[second + 1 :])))
    named = bells(lines_of(play(project, "codex", [*steps, *again])))
    assert (named.count("bash.timeout"), named.count("mcp.wall")) == (1, 4)


def test_a_time_in_tenths_of_a_minute_still_names_its_setting(project):
    event = the_event(installed(project, "gemini"), "0.1 minutes")
    project.write("../.gemini/settings.json", {"tools": {"shell": {"inactivityTimeout": 4}}})
    assert "(4s, set by inactivityTimeout=4" in send(project, "gemini", event)["systemMessage"]


@pytest.mark.parametrize(
    ("time", "is_named"),
    [
        ({"start": 0, "end": 600_000}, True),  # after progress, or a wait for permission
        ({"start": 0, "end": 2000}, False),  # too soon, so it is the server's own
        ({"start": 0, "end": 6000, "compacted": 9000}, False),  # an old call, being pruned
    ],
)
def test_opencodes_timeout_is_named_only_if_its_time_fits(project, time, is_named):
    part = the_event(installed(project, "opencode"), '"takes": 8')["properties"]["part"]
    part["state"]["time"] = time
    said = project.ask("hook", "--host=opencode", input=json.dumps({"part": part})).stdout
    assert ("mcp.idle (6s" in said) == is_named


def test_the_sessions_model_decides_codexs_limit(project):
    event = the_event(installed(project, "codex-direct"), "output_chars")
    project.write("../.codex/config.toml", "")
    assert send(project, "codex", event) == {}
    event |= {"model": "local", "session_id": "another"}
    assert "output.tokens (11,964 bytes" in send(project, "codex", event)["systemMessage"]


@pytest.mark.parametrize("name", ["gemini", "codex-direct"])
def test_an_ordinary_call_starts_no_python(project, name):
    steps = installed(project, name)
    [script] = project.home.rglob("filter.sh")
    script.write_text(
        script.read_text().replace("if answer=", 'echo "$kind" >>started\nif answer=')
    )
    event = the_event(steps, "echo hello")
    if name == "gemini":  # as in a terminal, where an output of 200 lines is drawn
        event["tool_response"]["returnDisplay"] *= 100
    play(project, name, [steps[0], {"event": event}])
    assert (project.folder / "started").read_text() == "SessionStart\n"


@pytest.mark.parametrize("name", ["gemini", "codex-direct"])
def test_a_firstbell_that_has_gone_fails_no_call(project, name):
    steps = installed(project, name)
    [script] = project.home.rglob("filter.sh")
    script.write_text(script.read_text().replace(" -P -m ", "-gone -P -m "))
    assert all("is idle" in line for line in lines_of(play(project, name, steps)))
    script.unlink()
    hooks = json.loads((project.home / HOOKS[name.partition("-")[0]]).read_text())["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    assert subprocess.run(command, shell=True, capture_output=True).returncode == 0


@needs_node
def test_opencodes_shim_shows_each_cut_once_and_tells_the_model(project, monkeypatch):
    events = [step["event"] for step in installed(project, "opencode")]
    monkeypatch.setenv("OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS", "3000")
    for event, saved in zip(events[-2:], ("1\n" * 3000, ("a" * 49 + "\n") * 1200), strict=True):
        project.write(event["properties"]["part"]["state"]["metadata"]["outputPath"], saved)
    seen = through_the_shim(project, events)
    toasts = sorted(seen["toasts"])
    assert bells(toasts) == ["bash.timeout", "mcp.idle", "output.bytes", "output.lines"]
    assert [result.count("firstbell: The") for result in seen["results"]] == [0] * 4 + [1] * 4
    assert [mend(project, toast) for toast in toasts[1:]] == [
        "changed timeout from 6000 to 20000 (20s)",
        "set max_bytes to 63000",
        "set max_lines to 3200",
    ]


@needs_node
def test_opencodes_shim_changes_nothing_if_firstbell_has_gone(project):
    events = [step["event"] for step in installed(project, "opencode")]
    shim = project.home / ".config/opencode/plugins/firstbell.js"
    shim.write_text(shim.read_text().replace('", "-P"', '-gone", "-P"'))
    seen = through_the_shim(project, events)
    assert seen["toasts"] == [] and "firstbell" not in "".join(seen["results"])


@pytest.mark.parametrize("host", ["gemini", "opencode", "codex"])
@pytest.mark.parametrize("event", ["", "[]", '{"part": 1, "tool_response": [], "cwd": 2}'])
def test_a_bad_event_gets_silence(project, host, event):
    done = project.ask("hook", "--host", host, input=event)
    assert (done.exit_code, done.output) == (0, "")


@pytest.mark.parametrize("host", ["gemini", "opencode", "codex"])
def test_it_installs_once_and_leaves_no_file(project, host):
    def state(*action):
        [plugin] = [
            each for each in project.json("plugin", *action)["plugins"] if each["host"] == host
        ]
        return plugin["state"], bool(plugin["changed"])

    assert state() == ("not installed", False)
    assert state("install", host.upper()) == ("installed", True)
    assert state("install") == ("installed", False)
    for path in filter(os.path.isfile, project.home.rglob("*.[sj][hs]")):
        path.write_text("an older one")
    assert state() == ("out of date", False)
    assert state("uninstall") == ("not installed", True)
    assert list(filter(os.path.isfile, project.home.rglob("*"))) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_users_own_hooks_stay_as_they_were(project, newline):
    own = {"hooks": [{"type": "command", "command": "notify"}]}
    before = json.dumps({"hooks": {"Stop": [own]}}, indent=4).replace("\n", newline).encode()
    path = project.write("../.codex/hooks.json", before)
    project.ask("plugin", "install", "codex")
    first, _ = json.loads(path.read_text())["hooks"]["Stop"]
    assert first == own
    project.ask("plugin", "uninstall", "codex")
    assert path.read_bytes() == before


@pytest.mark.parametrize("text", ['{\n"hooks": {', '{\n"hooks": {"Stop": 1}}', '{\n"hooks": []}'])
def test_a_broken_hooks_file_is_named_and_nothing_is_written(project, text):
    path = project.write("../.codex/hooks.json", text)
    done = project.run("plugin", "install", "codex")
    assert done.returncode == 2 and "hooks.json:2" in done.stderr
    assert path.read_text() == text and not (path.parent / "firstbell").exists()


def test_claude_codes_own_commands_name_where_firstbell_came_from(project):
    assert f"marketplace add {ROOT}\n" in project.ask("plugin", "install", "claude-code").stdout
    project.ask("plugin", "install", "codex")
    assert "claude" not in project.ask("plugin", "uninstall").stdout


def test_a_home_with_a_quote_in_its_name_is_only_text(project, monkeypatch):
    project.home = project.home / "it's $(touch ran) @COMMAND@"
    monkeypatch.setenv("HOME", str(project.home))
    project.ask("plugin", "install", "codex")
    project.write(project.home / ".codex/config.toml", "tool_output_token_limit = 'x'")
    said = send(project, "codex", {"hook_event_name": "SessionStart"})
    assert "1 problem" in said["systemMessage"] and not os.path.exists("ran")
