"""Cases: an input to the command line with its right answer. The tests and `measure.py` share this.

A case has `id`, `args` and `expect`, and may have `files`, `env`, `cwd` and `git`. `{root}` stands
for a scratch folder, with the home at `{root}/home`. docs/contributing.md describes `expect`.
"""

import contextlib
import json
import os
import re
import tempfile
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from firstbell._cli import cli


def read(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def lay_out(case, root):
    """Write the case's files, and give its working folder and environment."""
    folder = root / case.get("cwd", "home/project")
    folder.mkdir(parents=True, exist_ok=True)
    (root / "managed").mkdir(exist_ok=True)
    for name, spec in case.get("files", {}).items():
        if isinstance(spec, str):
            spec = {"text": spec}
        text = spec.get("text", "") + "".join(run * count for run, count in spec.get("runs", ()))
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        text = text.replace("{root}", str(root))
        (root / name).write_bytes(text.encode(spec.get("encoding", "utf-8")))
    if "git" in case:
        (root / case["git"] / ".git").mkdir(exist_ok=True)
    env = {"HOME": "{root}/home", **case.get("env", {})}
    return folder, {name: value.replace("{root}", str(root)) for name, value in env.items()}


def answer(case):
    """What firstbell says, in this process."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        folder, env = lay_out(case, root)
        args = [*case["args"], "--managed-dir={root}/managed", "--json"]
        with contextlib.chdir(folder), mock.patch.dict(os.environ, env, clear=True):
            args = [arg.replace("{root}", str(root)) for arg in args]
            return json.loads(CliRunner().invoke(cli, args, catch_exceptions=False).stdout)


def compare(expect, said):
    """For each expectation: its name, what firstbell said, and whether the two agree."""
    for key, want in expect.items():
        if "error" in said:
            yield key, said["error"]["message"], False
        else:
            yield key, *_JUDGES[key](want, said)


def _seconds(want, said):
    timers = {timer["name"]: timer["seconds"] for timer in reversed(said["timers"])}
    got = {name: timers.get(name) for name in want}
    return got, all(
        got[name] == limit or (None not in (got[name], limit) and abs(got[name] - limit) <= 0.002)
        for name, limit in want.items()
    )


def _rings(want, said):
    got = [[ring["timer"], ring["action"], ring["after_s"]] for ring in said["rings"]]
    return got, len(got) == len(want) and all(
        ring[:2] == bell[:2] and bell[2] <= ring[2] <= bell[3]
        for ring, bell in zip(got, want, strict=True)
    )


def _findings(want, said):
    def fits(wanted, finding):
        return all(finding[k] in (v if isinstance(v, list) else [v]) for k, v in wanted.items())

    got = said["findings"]
    return got, all(any(fits(wanted, finding) for finding in got) for wanted in want)


def _mentions(want, said):
    text = json.dumps(said, ensure_ascii=False)
    return text, all(re.search(pattern, text) for pattern in want)


def _equal(pick):
    return lambda want, said: (pick(said), pick(said) == want)


_JUDGES = {
    "seconds": _seconds,
    "rings": _rings,
    "findings": _findings,
    "mentions": _mentions,
    "outcome": _equal(lambda said: said["outcome"]),
    "verdict": _equal(lambda said: said["output"]["verdict"]),
    "form": _equal(lambda said: said["output"]["form"]),
    "quiet": _equal(lambda said: all(f["severity"] == "note" for f in said["findings"])),
    "cause": _equal(lambda said: [each["causes"][0] for each in said["incidents"]]),
}
