"""Where else Claude Code gets servers from, and what turns one off."""

import pytest
from helpers import HTTP, NEWEST, STDIO, seconds

import firstbell as fb

AGENT = """---
name: tester
mcpServers:
  - shared
  - browser:
      type: stdio
      command: npx
      args: ["-y", "browser"]
      timeout: 5000
---
Test things.
"""


def explained(project, server, **options):
    return fb.explain(project.load(host=NEWEST, **options), fb.Tool(server, "t"), takes=10)


@pytest.mark.parametrize(
    ("settings", "off"),
    [
        ({}, ""),
        ({"deniedMcpServers": [{"serverName": "a"}]}, "a"),
        ({"deniedMcpServers": [{"serverUrl": "http://*.test:*/*"}]}, "b"),
        ({"deniedMcpServers": [{"serverCommand": ["demo-server", "other"]}]}, ""),
        ({"allowedMcpServers": []}, "ab"),
        ({"allowedMcpServers": [{"serverName": "a"}, {"serverUrl": "http://MCP.test:8080"}]}, ""),
        ({"allowedMcpServers": [{"serverName": "a"}, {"serverCommand": ["other"]}]}, "ab"),
    ],
)
def test_allowed_and_denied_servers(project, settings, off):
    project.servers(a=STDIO, b=HTTP)
    project.write("../.claude/remote-settings.json", settings)
    assert "".join(n for n in "ab" if explained(project, n).outcome == "unavailable") == off
    assert {finding.severity for finding in fb.check(project.load(host=NEWEST))} <= {"note"}


def test_a_disabled_server_and_strict_mcp_config(project):
    project.servers(a=STDIO, b=STDIO)
    project.write(
        "../.claude.json", {"projects": {str(project.folder): {"disabledMcpServers": ["a"]}}}
    )
    assert [explained(project, n).outcome for n in "ab"] == ["unavailable", "completed"]
    assert project.json("explain", "--server=b", "--strict-mcp-config")["outcome"] == "unavailable"


@pytest.mark.parametrize("text", [AGENT, "\ufeff" + AGENT.replace("\n", "\r\n")])
def test_a_subagents_own_server(project, text):
    project.write(".claude/agents/tester.md", text)
    answer = explained(project, "browser")
    assert seconds(answer)["mcp.wall"] == 5 and answer.changes[0].snippet.startswith("timeout: ")
    assert answer.timers[-2].origins[0].line == 9
    assert "--trust browser" in project.run("run", "--server=browser", "--tool=t").stderr


def test_a_short_connect_limit_in_a_project_is_reported(project):
    project.settings(MCP_TIMEOUT="9000")
    [finding] = fb.check(project.load(host=NEWEST))
    assert finding.code == "no-effect" and "cannot lower it" in finding.message
