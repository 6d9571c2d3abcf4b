"""Run one scenario, from stdin, against one copy of Claude Code. It runs only under `sealed`."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import cases

from measuring.standin import StandIn

FIRSTBELL = [sys.executable, "-m", "firstbell"]
_ALLOWED_ENV = {"HOME", "PATH", "TMPDIR", "LANG", "SHELL", "PWD", "OLDPWD", "SHLVL", "_"}


def require_isolation():
    mounts = {
        line.split()[1]: line.split()[2] for line in Path("/proc/mounts").read_text().splitlines()
    }
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    checks = {
        "the network is not loopback only": routes
        or "eth0" in dict(map(reversed, socket.if_nameindex())),
        "/etc is not private": (mounts.get("/etc"), mounts.get("/etc/claude-code"))
        != ("overlay", "tmpfs"),
        "the environment is not empty": set(os.environ) - _ALLOWED_ENV,
        "the home is not empty": any(Path.home().iterdir()),
    }
    if failed := [reason for reason, wrong in checks.items() if wrong]:
        sys.exit(f"refusing to run Claude Code: {'; '.join(failed)}")


def prepare(scenario, root):
    files = scenario["files"] | {
        name: spec for trial in scenario["trials"] for name, spec in trial.get("files", {}).items()
    }
    folder, env = cases.lay_out(scenario | {"files": files}, root)
    if "git" in scenario:
        subprocess.run(["git", "init", "-q", root / scenario["git"]], check=True)
    shutil.copytree(root / "managed", "/etc/claude-code", dirs_exist_ok=True)
    (root / "bin").mkdir()
    for name, command in (("demo-server", [*FIRSTBELL, "probe"]), ("firstbell", FIRSTBELL)):
        (root / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (root / "bin" / name).chmod(0o755)
    for port, arguments in scenario.get("probes", {}).items():
        probe = subprocess.Popen(
            [*FIRSTBELL, "probe", "--http", port, *arguments], stderr=subprocess.PIPE
        )
        probe.stderr.readline()
    return folder, {**os.environ, **env, "PATH": f"{root}/bin:{os.environ['PATH']}"}


def main():
    require_isolation()
    scenario, root = json.load(sys.stdin), Path(os.environ["TMPDIR"]) / "root"
    folder, env = prepare(scenario, root)
    calls = [
        json.loads(json.dumps(trial).replace("{root}", str(root))) for trial in scenario["trials"]
    ]
    api = StandIn(calls)
    threading.Thread(target=api.serve_forever, daemon=True).start()
    env |= {
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{api.server_port}",
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "ENABLE_TOOL_SEARCH": "false",
    }
    tools = sorted({call["tool"] for call in calls})
    streams = scenario["mode"] == "stream-json"
    prompt = (
        ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
        if streams
        else ["go"]
    )
    command = [
        sys.argv[1],
        "-p",
        *prompt,
        "--permission-mode",
        "default",
        "--debug-file",
        root / "debug.log",
    ]
    claude = subprocess.Popen(
        [*command, *scenario.get("flags", ()), "--allowedTools", *tools],
        cwd=folder,
        env=env,
        stdin=subprocess.PIPE if streams else subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    if streams:
        claude.stdin.write(b'{"type":"user","message":{"role":"user","content":"go"}}\n')
        claude.stdin.flush()
    until = time.monotonic() + 90 + sum(call["patience"] for call in calls)
    while not api.finished.wait(0.2) and claude.poll() is None and time.monotonic() < until:
        pass
    time.sleep(0.7)  # for the transcript
    claude.kill()
    add_records(api.seen, calls, root)
    json.dump(api.seen, sys.stdout)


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


if __name__ == "__main__":
    main()
