"""Trials for the hosts with a stack of files, and how their results are read.

A trial is one call, with the same call as `explain` arguments. Reading a result shares no code with
the predictions: it goes by what the model was sent, and when.
"""

PROBE = ["demo-server"]
WRAPPED = ["firstbell", "wrap", "--answer-within=2s", "--", "demo-server"]
URL = "http://127.0.0.1:9001/mcp"
# The three behaviours on which `compare` is checked against the real hosts.
BEHAVIOURS = {
    "silent": {"takes": 320},
    "progress": {"takes": 320, "progress_every": 10},
    "large": {"output_chars": 60_000},
}
_LINE = 50  # characters in a line of probe's output
_OVERHEAD = 2.5  # the host's own work around a call, on a busy machine


def scenario(*trials, files=None, **more):
    return {"trials": list(trials), "files": files or {}, "mode": "print", **more}


def shell(name, rules, takes, timeout=None, every=None):
    command = f"echo start; sleep {takes}; echo Finished after"
    args = [f"--bash={command}", f"--takes={takes}s"]
    if every:
        command = (
            f"for i in {{1..{takes // every}}}; do echo; sleep {every}; done; echo Finished after"
        )
        args.append(f"--progress-every={every}s")
    if timeout:
        args.append(f"--timeout={timeout}ms")
    return _trial(name, rules, "timer", args, takes, command=command, timeout=timeout)


def tool(name, rules, server="demo", connect_takes=0, **times):
    args = [f"--server={server}", *(f"--{key.replace('_', '-')}={s}s" for key, s in times.items())]
    if connect_takes:
        args.append(f"--connect-takes={connect_takes}s")
    takes = times["takes"] + connect_takes
    return _trial(name, rules, "timer", args, takes, server=server, tool="work", input=times)


def printed(name, rules, text, count):
    path = f"out/{name.replace('/', '-')}"
    args = ["--bash=make", "--exit-code=0", f"--output={{root}}/{path}"]
    # The pause lets a host that races with a command's exit read all of it.
    call = {"command": f"cat {{root}}/{path}; sleep 0.3", "timeout": None}
    return _trial(name, rules, "form", args, 1, files={path: {"runs": [[text, count]]}}, **call)


def result(name, rules, size, server="demo"):
    path = f"out/{name.replace('/', '-')}"
    runs = [["a" * (_LINE - 1) + "\n", size // _LINE], ["a", size % _LINE]]
    args = [f"--server={server}", f"--output={{root}}/{path}"]
    call = {"server": server, "tool": "work", "input": {"output_chars": size}}
    return _trial(name, rules, "form", args, 1, files={path: {"runs": runs}}, **call)


def defaults():
    return [
        tool("default/silent", "", **BEHAVIOURS["silent"]),
        tool("default/progress", "", **BEHAVIOURS["progress"]),
        result("default/large", "", BEHAVIOURS["large"]["output_chars"]),
    ]


def reader(bells, *, saved, cut, missing):
    """`expectation` for one host. `bells` maps a fragment of a result to its timer and action."""

    def expectation(trial, call):
        if call is None:  # the host never asked its model for anything
            return {"outcome": "unavailable"}
        text = call["text"]
        if any(fragment in text for fragment in missing):
            slow = any("--connect-takes" in arg for arg in trial["args"])
            return {"outcome": "stopped" if slow else "unavailable"}
        if trial["read"] == "form":
            if any(fragment in text for fragment in saved):
                return {"form": "saved"}
            return {"form": "cut" if any(fragment in text for fragment in cut) else "inline"}
        rings = []
        for each in [call] if call["first"]["text"] == text else [call["first"], call]:
            known = {"moved to the background (ID": ("mcp.background", "background"), **bells}
            bell = next(
                (bell for fragment, bell in known.items() if fragment in each["text"]), None
            )
            if bell:
                after = each["after_s"]
                rings.append([*bell, round(max(0, after - _OVERHEAD), 2), round(after + 0.3, 2)])
        if trial.get("hangs"):  # the bell that lost the answer is not one that the host reports
            return {"outcome": "stopped" if rings else "completed"}
        if rings and rings[-1][1] == "stop":
            return {"rings": rings, "outcome": "stopped"}
        return {"rings": rings, "outcome": "completed"} if "Finished after" in text else None

    return expectation


def _trial(name, rules, read, args, takes, **call):
    return {
        "id": name,
        "rules": rules.split(),
        "read": read,
        "args": args,
        "patience": takes + 15,
        **call,
    }
