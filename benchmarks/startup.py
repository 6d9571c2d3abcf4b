"""How fast the command line starts, and how fast `why` reads."""

import asyncio
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

from timing import interleaved, show

import firstbell as fb

TRANSCRIPTS = Path(__file__).resolve().parent.parent / "tests/data/transcripts"
FILTER = Path(__file__).resolve().parent.parent / "plugin/hooks/filter.sh"


def commands():
    def command(*argv, stdin=b""):
        async def once():
            subprocess.run(argv, check=True, input=stdin, stdout=subprocess.DEVNULL)

        return once

    def hook(response):
        event = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "duration_ms": 300_000}
        event |= {"tool_input": {"command": "make"}, "tool_response": response}
        argv = ["sh", FILTER, "PostToolUse", "--managed-dir=managed"]
        return command(*argv, stdin=json.dumps(event).encode())

    Path(".claude").mkdir()
    Path(".claude/settings.json").write_text('{"env": {"BASH_DEFAULT_TIMEOUT_MS": "300000"}}')
    Path(".mcp.json").write_text('{"mcpServers": {"s": {"command": "s", "timeout": 600000}}}')
    work = {
        "python -c pass": command(sys.executable, "-c", "pass"),
        "firstbell explain": command("firstbell", "explain", "--managed-dir=managed"),
        "firstbell check": command("firstbell", "check", "--managed-dir=managed"),
        "firstbell run -- true": command("firstbell", "run", "--managed-dir=managed", "--", "true"),
        "hook, an ordinary call": hook({"stdout": "hello"}),
        "hook, a moved call": hook({"timedOutAfterMs": 300_000, "backgroundTaskId": "a"}),
    }
    show(asyncio.run(interleaved(work, rounds=40)))


def transcripts():
    """Rows that Claude Code wrote: a call, its result, and the model's next words."""
    rows = [
        json.loads(line)
        for line in (TRANSCRIPTS / "bash-timeouts-2.1.358.jsonl").read_text().splitlines()
    ]
    use, result, words = rows[16], rows[17], rows[20]
    for size in (100, 2000, 10_000):
        output = ("a line of ordinary output, src/module.py:123\n" * size)[:size]
        result["message"]["content"][0]["content"] = result["toolUseResult"]["stdout"] = output
        block = "".join(
            json.dumps(row, separators=(",", ":")) + "\n" for row in (use, result, words)
        )
        with open("long.jsonl", "w") as file:
            for _ in range(400_000_000 // len(block)):
                file.write(block)
        before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
        assert fb.why(fb.Config(host="claude-code"), Path("long.jsonl")) == []
        speed = Path("long.jsonl").stat().st_size / 1e6 / (time.perf_counter() - start)
        grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1000
        print(
            f"outputs of {size:6} characters, {len(block) // 3:5} bytes a row: {speed:4.0f} MB/s, "
            f"{grown:.0f} MB more memory"
        )
