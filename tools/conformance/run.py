#!/usr/bin/env python3
"""Run the official MCP conformance suite, and print what passes. It needs npm.

The parts are `session` and `wrap` (the client scenarios), `server` (a reference server, direct and
wrapped) and `probe`. Everything listens on loopback, and each run has a scratch home.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGES = ["@modelcontextprotocol/conformance@0.2.0-alpha.12", "node@22"]
FIRSTBELL = [sys.executable, "-m", "firstbell"]
GENERATIONS = ("2025-11-25", "2026-07-28")


class Suite:
    def __init__(self, folder, only):
        self.only = only
        programs = folder / "node_modules/.bin"
        if not (programs / "conformance").exists():
            subprocess.run(["npm", "install", "--prefix", folder, *PACKAGES], check=True)
        self.env = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}

    def scenarios(self, side, generation):
        listed = self.run("list", f"--{side}").stdout
        found = re.findall(r"- (\S+) \[(.*)\]", listed)
        return [name for name, of in found if generation in of and re.search(self.only, name)]

    def run(self, *arguments):
        command = ["conformance", *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True)

    def failures(self, side, scenario, generation, *arguments):
        """The checks that failed."""
        with tempfile.TemporaryDirectory() as out:
            self.run(
                side,
                f"--scenario={scenario}",
                f"--spec-version={generation}",
                "-o",
                out,
                *arguments,
            )
            files = Path(out).rglob("checks.json")
            checks = [check for file in files for check in json.loads(file.read_text())]
        failed = [check["id"] for check in checks if check["status"] == "FAILURE"]
        return failed if checks else ["no check ran"]

    def report(self, title, side, generation, *arguments, among=""):
        names = [name for name in self.scenarios(side, generation) if re.search(among, name)]
        with ThreadPoolExecutor(2) as pool:
            found = list(
                pool.map(lambda name: self.failures(side, name, generation, *arguments), names)
            )
        print(f"{title}, {generation}: {found.count([])} of {len(names)} scenarios", flush=True)
        for name, failed in zip(names, found, strict=True):
            if failed:
                print(f"  {name}: {', '.join(dict.fromkeys(failed))}", flush=True)


@contextmanager
def serving(command):
    """`command` takes a port, and gives the argument list of a server on it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(command(str(port)), stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not is_open(port):
                time.sleep(0.1)
            yield f"--url=http://127.0.0.1:{port}/mcp"
        finally:
            server.terminate()


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["session", "wrap", "server", "probe"])
    parser.add_argument("--only", default="", metavar="REGEX", help="only these scenarios")
    parser.add_argument("--scratch", type=Path, help="keep the installed suite here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        suite = Suite(options.scratch or Path(temporary), options.only)
        os.environ |= {"HOME": temporary, "XDG_STATE_HOME": temporary}
        for way in ("session", "wrap"):
            for generation in GENERATIONS if way in options.parts else ():
                client = f"--command={sys.executable} {HERE / 'client.py'} {way}"
                suite.report(
                    f"client through {way}", "client", generation, client, "--timeout=60000"
                )
        wrap = [*FIRSTBELL, "wrap", f"--managed-dir={temporary}", "--"]
        bridge, reference = (
            [sys.executable, HERE / name] for name in ("bridge.py", "reference.py")
        )
        for title, front in (
            (("direct", []), ("wrapped", wrap)) if "server" in options.parts else ()
        ):
            with serving(lambda port, front=front: [*bridge, port, *front, *reference]) as url:
                for generation in GENERATIONS:
                    suite.report(f"server {title}", "server", generation, url, "--timeout=15000")
        if "probe" in options.parts:
            with serving(lambda port: [*FIRSTBELL, "probe", "--http", port]) as url:
                among = "server-stateless|http-header-validation"
                suite.report("probe", "server", GENERATIONS[1], url, among=among)


if __name__ == "__main__":
    main()
