"""A copy of the examples in a scratch home, where the docs' commands run as they are written."""

import os
import shlex
import shutil
import sys
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
# It stands in for the command, and keeps this machine's managed settings out.
_FIRSTBELL = """#!/bin/sh
case $1 in probe | measure | tasks | login | logout | -*) exec {run} "$@" ;; esac
verb=$1
[ $# = 0 ] || shift
exec {run} $verb --managed-dir "$HOME/managed" "$@"
"""


def made_in(home, *, coloured=False):
    """Gives the environment."""
    for name in ("project", "slow_server"):
        left_out = shutil.ignore_patterns("node_modules", "__pycache__")
        shutil.copytree(EXAMPLES / name, home / name, ignore=left_out, dirs_exist_ok=True)
    run = [sys.executable, "-X", "utf8", "-m", "firstbell"]
    if coloured:
        run[-2:] = ["-c", "from firstbell._cli import cli; cli(color=True)"]
    (home / "managed").mkdir()
    (home / "bin").mkdir()
    (home / "bin/firstbell").write_text(_FIRSTBELL.format(run=shlex.join(run)))
    (home / "bin/firstbell").chmod(0o755)
    folders = [str(home / "bin"), os.path.dirname(sys.executable), "/usr/bin", "/bin"]
    return {"HOME": str(home), "PATH": os.pathsep.join(folders), "LANG": "C.UTF-8"}
