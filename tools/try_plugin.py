#!/usr/bin/env python3
"""Try the plugin in a real Claude Code, sealed as `measure.py` seals it: `try_plugin.py VERSION`.

It validates and installs the plugin from this clone, makes three bells ring in a terminal, and
compares allowed, denied and asked commands with and without it. It exits 1 if anything is amiss.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import measure
from measuring import inside
from measuring.claude_code import ETC, StandIn
from measuring.screen import Screen, conclude

ROOT = Path(__file__).resolve().parent.parent
KEY = "dummy"
BELLS = {
    "bash.timeout": ("Bash", {"command": "sleep 6"}),
    "mcp.wall": ("mcp__demo__work", {"takes": 30}),
    "bash.failure_excerpt": ("Bash", {"command": "seq 50000; false"}),
}
PERMISSIONS = ["touch allowed", "touch denied", "touch asked"]
SETTINGS = {
    "env": {"BASH_DEFAULT_TIMEOUT_MS": "2500"},
    "enableAllProjectMcpServers": True,
    "permissions": {
        "allow": [
            "Bash(sleep:*)",
            "Bash(seq:*)",
            "Bash(false)",
            "Bash(touch allowed)",
            "mcp__demo",
        ],
        "deny": ["Bash(touch denied)"],
        "ask": ["Bash(touch asked)"],
    },
}


class Trial:
    def __init__(self, program):
        root = Path(os.environ["TMPDIR"]) / "root"
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY], "rejected": []},
            "projects": {str(root / "home/project"): {"hasTrustDialogAccepted": True}},
            "mcpServers": {"demo": {"command": "demo-server", "timeout": 2000}},
        }
        files = {"home/.claude.json": state, "home/.claude/settings.json": SETTINGS}
        scenario = {"files": {name: json.dumps(data) for name, data in files.items()}, "trials": []}
        self.program = program
        self.folder, self.env = inside.prepare(scenario, root, ETC)
        self.env |= {"ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        self.env |= {"ENABLE_TOOL_SEARCH": "false"}

    def claude(self, *arguments):
        command = [self.program, *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=self.env, input=b"", stdout=sys.stderr, timeout=90
        )

    def script(self, calls):
        api = StandIn([{"tool": tool, "input": given, "delay": 1} for tool, given in calls])
        threading.Thread(target=api.serve_forever, daemon=True).start()
        self.env["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{api.server_port}"
        return api

    def permissions(self):
        api = self.script([("Bash", {"command": command}) for command in PERMISSIONS])
        self.claude("-p", "go", "--permission-mode", "default")
        made = sorted(path.name for path in self.folder.iterdir() if path.is_file())
        for name in made:
            (self.folder / name).unlink()
        return made, [(seen["error"], seen["text"]) for seen in api.seen]

    def in_a_terminal(self):
        """What the person saw, and the last request that the model got."""
        api = self.script(BELLS.values())
        screen = Screen([self.program, "--permission-mode", "default", "go"], self.folder, self.env)
        api.finished.wait(90)
        time.sleep(3)
        screen.process.kill()
        return screen.words(), json.dumps(api.latest)


def sealed_part(program):
    inside.require_isolation()
    trial = Trial(program)
    before = trial.permissions()
    steps = [("validate", "--strict", ROOT / "plugin"), ("validate", "--strict", ROOT)]
    steps += [("marketplace", "add", ROOT), ("install", "firstbell@firstbell")]
    checks = {
        f"plugin {step[0]} ({at + 1})": not trial.claude("plugin", *step).returncode
        for at, step in enumerate(steps)
    }
    checks["only the allowed command runs"] = before[0] == ["allowed"]
    checks["permissions are as without the plugin"] = trial.permissions() == before
    shown, sent = trial.in_a_terminal()
    for bell in BELLS:
        checks[f"the person sees {bell}"] = f"firstbell: {bell}" in shown
        checks[f"the model is told of {bell}"] = bool(
            re.search(rf"firstbell: The \w+ {bell}", sent)
        )
    conclude(checks, shown)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    parser.add_argument("--scratch", type=Path, help="keep the installed release here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (options.scratch or Path(temporary)).resolve()
        program = measure.install(f"claude-code@{options.version}", scratch)
        sys.exit(measure.sealed([Path(__file__).resolve(), "--sealed", program]).returncode)


if __name__ == "__main__":
    sealed_part(sys.argv[2]) if sys.argv[1:2] == ["--sealed"] else main()
