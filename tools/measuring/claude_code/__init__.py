"""How to start Claude Code, and what only its transcript and debug log say."""

import re
import subprocess

from .observe import expectation
from .scenarios import long, quick
from .standin import StandIn

__all__ = ["StandIn", "expectation", "long", "quick"]
PACKAGE, PROGRAM, ETC = "@anthropic-ai/claude-code", "claude", "/etc/claude-code"


def start(program, scenario, root, api, launch):
    env = {
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{api.server_port}",
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "ENABLE_TOOL_SEARCH": "false",
    }
    streams = scenario["mode"] == "stream-json"
    prompt = ["go"]
    if streams:
        prompt = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
    command = [program, "-p", *prompt, "--permission-mode", "default"]
    command += ["--debug-file", root / "debug.log", *scenario.get("flags", ())]
    command += ["--allowedTools", *sorted({call["tool"] for call in api.calls})]
    claude = launch(command, env, stdin=subprocess.PIPE if streams else subprocess.DEVNULL)
    if streams:
        claude.stdin.write(b'{"type":"user","message":{"role":"user","content":"go"}}\n')
        claude.stdin.flush()
    return claude


def add_records(seen, calls, root):
    """What only the transcript and the debug log say: exact limits, and how connecting ended."""
    for path in root.glob("home/**/projects/*/*.jsonl"):
        for line in path.read_text(errors="replace").splitlines():
            found = re.search(r'"tool_use_id": ?"toolu_(\d+)".*"timedOutAfterMs": ?(\d+)', line)
            if found and seen[int(found[1])]:
                seen[int(found[1])]["limit_ms"] = int(found[2])
    log = (root / "debug.log").read_text(errors="replace") if (root / "debug.log").exists() else ""
    for call, result in zip(calls, seen, strict=True):
        server = [*call["tool"].split("__"), ""][1]
        if result and (found := re.search(rf'"{server}": Connection failed after (\d+)ms', log)):
            result["connect_ms"] = int(found[1])
