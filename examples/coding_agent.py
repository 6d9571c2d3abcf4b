"""A coding agent's shell, through a crash. Run it twice: python coding_agent.py WORKSPACE

The first run starts a dev server, answers a prompt, drives a REPL, starts a build, and is killed.
The second collects the build. Put a real model in place of the two scripts.
"""

import os
import re
import signal
import sys
from pathlib import Path

import firstbell as fb

if len(sys.argv) != 2:
    sys.exit(__doc__)
workspace = Path(sys.argv[1])
memory = workspace / "agent-memory.txt"  # a real agent would have its saved conversation


def id_in(receipt):
    return re.search(r"ID: (\w+)", receipt)[1]


def before_the_crash():
    """Yields each call, and is sent its result."""
    yield "bash", {"command": f"export PATH={os.path.dirname(sys.executable)}:$PATH"}

    def in_a_terminal(command):
        return "bash", {"command": command, "tty": True, "run_in_background": True}

    server = id_in((yield in_a_terminal("python -m http.server 0 --bind 127.0.0.1")))
    said = yield "task_wait", {"id": server, "until": r"port \d+ "}
    url = re.search(r"http://[\d.:]+", said)[0]
    fetch = f"import urllib.request as r; print(r.urlopen('{url}').status)"
    yield "bash", {"command": f'python -c "{fetch}"'}

    asker = id_in((yield in_a_terminal('read -p "Overwrite? " answer; echo "took $answer"')))
    yield "task_wait", {"id": asker, "until": r"Overwrite\? "}
    yield "task_write", {"id": asker, "text": "yes\n"}
    yield "task_wait", {"id": asker}

    repl = id_in((yield in_a_terminal("python -q -i")))
    yield "task_wait", {"id": repl, "until": ">>> "}
    yield "task_write", {"id": repl, "text": "6 * 7\n"}
    yield "task_wait", {"id": repl, "until": ">>> "}

    build = id_in((yield "build", {"command": "sleep 2; echo built in $PWD"}))
    memory.write_text(f"{server} {build}")
    os.kill(os.getpid(), signal.SIGKILL)


def after_the_restart():
    server, build = memory.read_text().split()
    memory.unlink()
    yield "task_wait", {"id": build}
    yield "task_wait", {"id": server}


with fb.SyncSession(cwd=workspace, keep_env=True, on_timeout="background") as session:

    def build(command: str) -> str:
        """Start a long build, which goes on even if this agent is restarted."""
        return f"Started (ID: {session.start(fb.Bash(command, detach=True)).id})."

    tools = {tool.__name__: tool for tool in [*session.functions(interactive=True), build]}
    model, result = after_the_restart() if memory.exists() else before_the_crash(), None
    while True:
        try:
            name, arguments = model.send(result)
        except StopIteration:
            break
        result = tools[name](**arguments)
        print(f"--- {name} {arguments}\n{result}", flush=True)
