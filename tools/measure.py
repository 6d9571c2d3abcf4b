#!/usr/bin/env python3
"""Measure a release of a host as a black box, and compare it with firstbell's rule table.

It exits 1 on a difference. It needs Linux, root, npm, util-linux and iproute2.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cases
from measuring import RIGS, rig

from firstbell._hosts import registry
from firstbell._hosts.claude_code import rules
from firstbell._model.rules import Rule

HERE = Path(__file__).resolve().parent


def install(release, scratch):
    host, version = release.split("@")
    its_rig, folder = rig(host), scratch / release
    if getattr(its_rig, "is_python", False):
        program = folder / "bin/python"
        steps = [
            [sys.executable, "-m", "venv", folder],
            [program, "-m", "pip", "install", f"{its_rig.PACKAGE}=={version}"],
        ]
    else:
        program = folder / "node_modules/.bin" / its_rig.PROGRAM
        packages = [f"{its_rig.PACKAGE}@{version}"]
        packages += ["@modelcontextprotocol/client"] if host == "mcp-remote" else []
        steps = [["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *packages]]
    for step in () if folder.exists() else steps:
        subprocess.run(step, check=True, stdout=subprocess.DEVNULL)
    return program


def sealed(script_and_arguments, **options):
    command = [HERE / "measuring/sealed", sys.executable, *script_and_arguments]
    env = {**os.environ, "SEALED_PATH": os.path.dirname(shutil.which("node"))}
    return subprocess.run(command, text=True, env=env, **options)


def run(host, program, scenario, verbose=False, script="inside.py"):
    command = [HERE / "measuring" / script, host, program]
    done = sealed(command, input=json.dumps(scenario), capture_output=True)
    if done.returncode:
        sys.exit(f"measure: the sealed run failed, and nothing runs outside it:\n{done.stderr}")
    if verbose:
        print(f"the host printed: {done.stderr[-1000:]}")
    return json.loads(done.stdout)


def as_case(release, scenario, trial, expect):
    args = [
        trial.get("verb", "explain"),
        f"--host={release}",
        f"--mode={scenario['mode']}",
        *trial["args"],
    ]
    layout = {key: scenario[key] for key in ("env", "cwd", "git") if scenario.get(key)}
    files = scenario["files"] | trial.get("files", {})
    return {
        "id": f"measured/{trial['id']}@{release.partition('@')[2]}",
        "files": files,
        **layout,
        "args": args,
        "expect": expect,
    }


def report(trial, case):
    compared = list(cases.compare(case["expect"], cases.answer(case)))
    agrees = all(ok for _, _, ok in compared)
    print(f"{'agrees  ' if agrees else 'DIFFERS '} {trial['id']}  [{', '.join(trial['rules'])}]")
    print(f"           predicted {json.dumps({key: got for key, got, _ in compared})[:400]}")
    print(f"           observed  {json.dumps(case['expect'])}")
    return agrees


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", metavar="HOST@VERSION", help="such as codex@0.177.3")
    parser.add_argument(
        "--long", action="store_true", help="also wait out the long timers (up to 31 min)"
    )
    parser.add_argument("--only", default="", metavar="REGEX", help="only trials whose id matches")
    parser.add_argument("--out", type=Path, help="write the observations here, as test cases")
    parser.add_argument("--scratch", type=Path, help="keep installed releases here")
    parser.add_argument("--jobs", type=int, default=3)
    parser.add_argument("--verbose", action="store_true", help="show what the model was sent")
    options = parser.parse_args()
    release = options.release if "@" in options.release else f"{registry.DEFAULT}@{options.release}"
    host = release.partition("@")[0]
    if host not in RIGS or not re.fullmatch(r"[a-z-]+@\d+\.\d+\.\d+", release):
        parser.error(f"give HOST@VERSION, where HOST is one of {', '.join(RIGS)}")

    chosen = []
    for scenario in [*(rig(host).long() if options.long else ()), *rig(host).quick()]:
        trials = [trial for trial in scenario["trials"] if re.search(options.only, trial["id"])]
        chosen += [scenario | {"trials": trials}] if trials else []
    if not chosen:
        parser.error("no trial matches --only")
    with tempfile.TemporaryDirectory() as temporary:
        program = install(release, (options.scratch or Path(temporary)).resolve())
        waiting = sum(scenario.get("long", False) for scenario in chosen)
        with ThreadPoolExecutor(options.jobs + waiting) as pool:
            runs = list(
                pool.map(lambda scenario: run(host, program, scenario, options.verbose), chosen)
            )

    observed, unanswered = [], 0
    for scenario, seen in zip(chosen, runs, strict=True):
        for trial, call in zip(scenario["trials"], seen, strict=True):
            expect = rig(host).expectation(trial, call)
            if options.verbose or expect is None:
                print(f"{'sent    ' if expect else 'UNREAD  '} {trial['id']}: {str(call)[:700]}")
            if expect:
                observed.append((trial, as_case(release, scenario, trial, expect)))
            unanswered += not expect
    if options.out:
        options.out.write_text("".join(json.dumps(case) + "\n" for _, case in observed))
    agreed = sum(report(trial, case) for trial, case in observed)
    if host == registry.DEFAULT and not options.only:
        covered = {rule for trial, _ in observed for rule in trial["rules"]}
        table = [name for name, rule in vars(rules).items() if isinstance(rule, Rule)]
        print("Rules with no trial in this set:", ", ".join(n for n in table if n not in covered))
    print(f"{release}: {agreed} of {len(observed) + unanswered} trials agree")
    return int(agreed < len(observed) + unanswered)


if __name__ == "__main__":
    sys.exit(main())
