"""How fast the command line starts, and how fast `why` reads."""

import asyncio
import json
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

from timing import interleaved, show

import firstbell as fb

TRANSCRIPTS = Path(__file__).resolve().parent.parent / "tests/data/transcripts"
RECORDED = TRANSCRIPTS.parent / "hooks"
TIME_THE_SHIM = """
const hooks = await (await import("./shim.mjs")).Firstbell({})
const state = { output: "a line of ordinary output\\n".repeat(100), time: { end: 1 } }
const event = { properties: { part: { type: "tool", state } } }, start = performance.now()
for (let turn = 0; turn < 1000; turn++) await hooks.event({ event })
console.log(`OpenCode's shim, on Node.js: ${((performance.now() - start) / 1000).toFixed(3)} ms`)
"""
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


def hooks():
    """What each plugin adds to an ordinary call: a recorded one, with an output of 100 lines."""

    def of_host(host, name, hooks_file):
        subprocess.run(
            ["firstbell", "plugin", "install", host, "--managed-dir=managed"], check=True
        )
        steps = map(json.loads, (RECORDED / f"{name}.jsonl").read_text().splitlines())
        start, call, *_ = (step["event"] for step in steps if "event" in step)
        call["transcript_path"] = str(TRANSCRIPTS / "bash-timeouts-2.1.358.jsonl")
        if host == "gemini":  # in a terminal, it also sends the output as it is drawn
            call["tool_response"]["returnDisplay"] *= 50
        listed = json.loads((Path.home() / hooks_file).read_text())["hooks"]

        def send(event):
            command = listed[event["hook_event_name"]][0]["hooks"][0]["command"]
            written = json.dumps(event | {"cwd": "."}, separators=(",", ":"))
            written = written.replace("hello", "a line of ordinary output\\n" * 100, 2).encode()

            async def once():
                assert not subprocess.check_output(command, shell=True, input=written)

            return once

        asyncio.run(send(start)())
        return send(call)

    async def nothing():
        subprocess.run("true", shell=True)

    work = {
        "sh -c true": nothing,
        "Gemini CLI": of_host("gemini", "gemini", ".gemini/extensions/firstbell/hooks/hooks.json"),
        "Codex": of_host("codex", "codex-direct", ".codex/hooks.json"),
    }
    show(asyncio.run(interleaved(work, rounds=200)))
    subprocess.run(
        ["firstbell", "plugin", "install", "opencode", "--managed-dir=managed"], check=True
    )
    shutil.copy(Path.home() / ".config/opencode/plugins/firstbell.js", "shim.mjs")
    subprocess.run(["node", "--input-type=module", "-e", TIME_THE_SHIM], check=True)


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
