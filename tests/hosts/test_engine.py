"""The rules that every declared host shares."""

import pytest
from helpers import STDIO

import firstbell as fb
from firstbell._hosts.engine import servers, values
from firstbell._model.servers import EntryFormat

CODEX, GEMINI = "../.codex/config.toml", "../.gemini/settings.json"


def suggestions(project, host):
    findings = project.json("check", f"--host={host}")["findings"]
    return " ".join(finding["suggestion"] for finding in findings)


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("$SET ${SET} ${SET:-7}", "5 5 5"),
        ("$UNSET ${UNSET} ${UNSET:-7}", "$UNSET ${UNSET} 7"),
    ],
)
def test_a_variable_is_filled_in_where_it_has_a_value(text, filled):
    assert values.expanded(text, {"SET": "5"}) == filled


@pytest.mark.parametrize(
    ("sse", "entry", "transport"),
    [
        ("by type", {"url": "u"}, "http"),
        ("by type", {"url": "u", "type": "sse"}, "sse"),
        ("by type", {"httpUrl": "u", "type": "sse"}, "http"),
        ("never", {"url": "u", "type": "sse"}, "http"),
    ],
)
def test_sse_needs_its_type_and_a_key_that_allows_it(sse, entry, transport):
    form = EntryFormat(url=("httpUrl", "url"), sse=sse)
    assert servers._transport(form, entry, "u") == transport


def test_a_value_in_a_file_that_is_not_trusted_is_not_the_one_to_raise(project):
    user = project.write(CODEX, '[mcp_servers.s]\ncommand = "x"\n')
    project.write(".codex/config.toml", "[mcp_servers.s]\ntool_timeout_sec = 22\n")
    [change] = project.json("explain", "--host=codex", "--server=s", "--takes=10m")["changes"]
    assert ([edit["path"] for edit in change["edits"]], change["verified"]) == (
        [str(user.resolve())],
        True,
    )


@pytest.mark.parametrize("host", ["gemini", "cursor"])
def test_a_calls_own_timeout_is_what_to_raise_when_it_has_one(project, host):
    config = fb.Config(host=host, servers={"s": STDIO})
    [change] = fb.explain(config, fb.Tool("s", "work", timeout=5), takes=8).changes
    assert str(change) == "Raise the call's timeout: --timeout 9s"


def test_no_advice_goes_past_what_a_javascript_timer_holds(project):
    project.write(GEMINI, {"mcpServers": {"s": STDIO}})

    def advised(takes):
        [change] = project.json("explain", "--host=gemini", "--server=s", takes)["changes"]
        return [edit["value"] for edit in change["edits"]]

    assert (advised("--takes=2147000s"), advised("--takes=2148000s")) == ([2_147_483_000], [])


@pytest.mark.parametrize(
    ("key", "number", "said"),
    [
        ("timeout", 90, "For 90s, write 90."),
        ("timeout", 1500, "For 1.5s, write 1.5."),
        ("timeout_sec", 1500, "For 25m, write 1500."),
        ("timeout_ms", 90, "For 90ms, write 0.09."),
    ],
)
def test_a_stray_limit_is_converted_from_the_unit_that_it_seems_to_have(project, key, number, said):
    project.write(CODEX, f'[mcp_servers.s]\ncommand = "x"\n{key} = {number}\n')
    assert suggestions(project, "codex").endswith(said)


def test_only_a_limit_that_cannot_be_turned_off_is_said_to_be_so(project):
    project.write(GEMINI, {"mcpServers": {"s": STDIO | {"timeout": "never"}}})
    assert "cannot be turned off" in suggestions(project, "gemini")
    project.write(GEMINI, {"tools": {"shell": {"inactivityTimeout": "never"}}})
    assert suggestions(project, "gemini") == "Write a number of seconds."
