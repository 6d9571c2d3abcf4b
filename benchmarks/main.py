"""Every benchmark, in a scratch home. `soak` and `cap` are long, and run only when named."""

import os
import platform
import sys
import tempfile

import calls
import endurance
import faults
import growth
import interactive
import relay
import startup

PARTS = {
    "true": calls.true,
    "gigabyte": calls.gigabyte,
    "lateness": calls.lateness,
    "many": calls.many,
    "mcp": relay.client,
    "wrap": relay.proxy,
    "remote": relay.remote,
    "startup": startup.commands,
    "hooks": startup.hooks,
    "transcripts": startup.transcripts,
    "growth": growth.ten_times,
    "stream": calls.stream,
    "interactive": interactive.table,
    "faults": faults.table,
}
ON_REQUEST = {"soak": endurance.soak, "cap": endurance.cap}

if __name__ == "__main__":
    known = PARTS | ON_REQUEST
    if set(sys.argv[1:]) - set(known):
        sys.exit(f"the parts are: {' '.join(known)}")
    print(f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            path = f"{os.path.dirname(sys.executable)}:/usr/bin:/bin"
            os.environ.clear()
            os.environ.update(HOME=scratch, PATH=path, LANG="C.UTF-8", PYDANTIC_AI_NO_BANNER="1")
            os.chdir(scratch)
            print(f"\n## {name}", flush=True)
            known[name]()
            os.chdir("/")
