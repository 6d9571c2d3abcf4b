import subprocess
import sys

import pytest
from helpers import ROOT


def output_of(name):
    return subprocess.run(
        [sys.executable, ROOT / "examples" / name], capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize("framework", ["pydantic_ai", "openai_agents", "langchain"])
def test_a_scripted_model_gets_the_shells_answer(framework):
    assert output_of(f"with_{framework}.py").strip() == "42"


def test_the_demo_shows_its_three_bells():
    shown = output_of("demo.py")
    for part in (
        "bell=bash.timeout",
        "| built",
        "| 3 FAILED",
        "bell=mcp.wall",
        "sent a cancellation",
    ):
        assert part in shown


def test_the_agent_loop_streams_tests_hides_keys_and_calls_a_published_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    shown = output_of("agent_loop.py")
    for part in ("test_terminal.py", " passed", "docs: no key", "tests: no key", "convert_time"):
        assert part in shown
    assert "T21:00:00+09:00" in shown and "sk-secret" not in shown


def test_events_become_spans():
    assert output_of("with_opentelemetry.py").splitlines() == [
        "bash UNSET ok []",
        "bash ERROR stopped ['moved']",
    ]
