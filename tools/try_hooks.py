#!/usr/bin/env python3
"""Try the plugin in a real Gemini CLI, OpenCode or Codex, sealed as `measure.py` seals it.

It installs the plugin, and has a scripted model make ordinary calls and calls that are cut, in a
terminal. It checks what the person sees and what the model is sent, runs the commands that the
lines give, and tries again. Then it uninstalls. It exits 1 if anything is amiss.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import measure
from measuring import codex, gemini, inside, opencode, rig
from measuring.screen import Screen, conclude

# What Codex asks a person at its start. These are the answers to give, and each is the second.
QUESTIONS = ("Use existing model", "Trust all and continue")
CUT = re.compile("timed out|truncated|too large")
QUOTE = (
    "Command was automatically cancelled because it exceeded the timeout of 5.0 minutes without "
    "output. MCP error -32001: Request timed out. timed out awaiting tools/call after 3s. "
    "shell tool terminated command after exceeding timeout 3000 ms"
)


def shell(command, bell=None):
    return {"command": command, "timeout": None, "bell": bell}


def tool(bell=None, **given):
    return {"server": "demo", "tool": "work", "input": given, "bell": bell}


ORDINARY = [shell("echo hello"), shell(f"echo '{QUOTE}'; false"), tool(), tool(error=True)]


def scenarios(host):
    """Each has the host's files, and calls with the bell that is to be named."""
    if host == "gemini":
        servers = {"demo": gemini.stdio(timeout=6000)}
        calls = [shell("sleep 8", "bash.idle"), tool("mcp.wall", takes=8)]
        calls += [
            shell("seq 10000; sleep 1", "output.chars"),
            tool("output.chars", output_chars=50_000),
        ]
        yield gemini.config(servers, tools={"shell": {"inactivityTimeout": 6}}), {}, calls
    elif host == "opencode":
        calls = [shell("sleep 5", "bash.timeout"), tool("mcp.idle", takes=8)]
        calls += [shell("sleep 1; seq 3000", "output.lines")]
        calls += [tool("output.bytes", takes=1, output_chars=60_000)]
        files = opencode.config({"demo": opencode.local(timeout=6000)})
        yield files, {opencode.VARIABLE: "3000"}, calls
    else:
        calls = [tool("mcp.wall", takes=5), shell("seq 5000; sleep 0.3", "output.tokens")]
        calls += [shell("sleep 12", "bash.timeout"), tool("output.tokens", output_chars=30_000)]
        calls += [tool("mcp.wall", takes=4)]  # no event follows it but the end of the turn
        trust = '[projects."{root}/home/project"]\ntrust_level = "trusted"\n'
        for model in (codex.DIRECT, ""):
            top = f"{model}tool_output_token_limit = 4000\n{trust}"
            yield codex.config(top, tool_timeout_sec=3), {}, calls


def in_a_terminal(host, command):
    """The rig starts a host for one prompt and no person. This is the same for a person."""
    program, *words = command
    if host == "gemini":
        return [program, *("-i" if word == "-p" else word for word in words)]
    if host == "opencode":
        return [program, "-m", "standin/m", "--prompt", "go"]
    return [program, *words[2:]]


class Trial:
    def __init__(self, host, program, files, env):
        self.host, self.program = host, program
        self.root = Path(os.environ["TMPDIR"]) / "root"
        self.scenario = {"files": files, "env": env, "trials": []}
        self.folder, self.env = inside.prepare(self.scenario, self.root, rig(host).ETC)

    def firstbell(self, *words):
        command = [*inside.FIRSTBELL, *words, f"--managed-dir={rig(self.host).ETC}"]
        done = subprocess.run(command, cwd=self.folder, env=self.env, stdout=sys.stderr)
        return done.returncode == 0

    def converse(self, calls):
        """What the person saw, what the model got for each call, and its last request."""
        api, screens = rig(self.host).StandIn(calls), []
        threading.Thread(target=api.serve_forever, daemon=True).start()

        def launch(command, more):
            env = self.env | more | {"PWD": str(self.folder)}
            screens.append(Screen(in_a_terminal(self.host, command), self.folder, env))

        rig(self.host).start(self.program, self.scenario, self.root, api, launch)
        [screen], until, unasked = screens, time.monotonic() + 100, list(QUESTIONS)
        while not api.finished.wait(0.5) and time.monotonic() < until:
            for answer in [each for each in unasked if each in screen.words()]:
                unasked.remove(answer)
                screen.type(b"\x1b[B\r")
        time.sleep(4)
        screen.process.terminate()
        return screen.words(), api.seen, json.dumps(api.latest)

    def keep_events(self, path):
        """Have the installed plugin also write down every event, for the tests."""
        for script in (self.root / "home").rglob("filter.sh"):
            copy = f"event=$(cat)\nprintf '%s\\n' \"$event\" >>{path}\n"
            script.write_text(script.read_text().replace("event=$(cat)\n", copy))
        for shim in (self.root / "home").rglob("firstbell.js"):
            line = "const part = event.properties?.part\n"
            write = f"appendFileSync({json.dumps(path)}, JSON.stringify(event) + '\\n')"
            copy = f"{line}if (part?.state?.time?.end) (await import('node:fs')).{write}\n"
            shim.write_text(shim.read_text().replace(line, copy))


def sealed_part(host, program, events):
    inside.require_isolation()
    files, env, cut = json.load(sys.stdin)
    trial = Trial(host, program, files, env)
    checks = {"it installs": trial.firstbell("plugin", "install", host)}
    if events:
        trial.keep_events(events)
    shown, seen, sent = trial.converse(ORDINARY)
    checks["ordinary calls are made"] = all(seen)
    checks["they add nothing"] = "firstbell:" not in shown + sent

    shown, seen, sent = trial.converse(cut)
    for bell in dict.fromkeys(call["bell"] for call in cut):
        checks[f"the person sees {bell}"] = f"firstbell: {bell}" in shown
        told = re.findall(rf"The (?:timer|limit) {bell}", sent)
        print(f"the model is told of {bell}: {len(told)} times")
    large = [each for call, each in zip(cut, seen, strict=True) if "output" in call["bell"]]
    checks["what is named as cut was cut"] = all(
        each and CUT.search(each["text"]) for each in large
    )
    checks["the model is told of some"] = "firstbell: The" in sent
    if events:
        for at, record in enumerate(sorted((trial.root / "home").rglob("*.jsonl"))):
            Path(f"{events}.{at}.{record.name}").write_bytes(record.read_bytes())
    commands = dict.fromkeys(re.findall(r"firstbell (explain --host [^┃]{1,100}? --fix)", shown))
    checks["the lines give commands"] = bool(commands)
    for command in commands:
        checks[command] = trial.firstbell(*shlex.split(command))
    _, seen, _ = trial.converse([call for call in cut if "server" in call])
    is_whole = [each and not CUT.search(each["text"]) for each in seen]
    checks["after them, the MCP calls arrive whole"] = all(is_whole)

    checks["it uninstalls"] = trial.firstbell("plugin", "uninstall", host)
    left = [*(trial.root / "home").rglob("filter.sh"), *(trial.root / "home").rglob("firstbell.js")]
    checks["nothing of it is left"] = not left
    conclude(checks, shown)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", metavar="HOST@VERSION", help="such as gemini@0.72.0")
    parser.add_argument("--scratch", type=Path, help="keep the installed release here")
    parser.add_argument("--events", type=Path, help="write the host's events and records here")
    options = parser.parse_args()
    host, failed = options.release.partition("@")[0], False
    with tempfile.TemporaryDirectory() as temporary:
        program = measure.install(options.release, (options.scratch or Path(temporary)).resolve())
        for at, scenario in enumerate(scenarios(host)):
            events = options.events.resolve() / f"{host}-{at}" if options.events else ""
            command = [Path(__file__).resolve(), "--sealed", host, program, events]
            failed |= measure.sealed(command, input=json.dumps(scenario)).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(sealed_part(*sys.argv[2:]) if sys.argv[1:2] == ["--sealed"] else main())
