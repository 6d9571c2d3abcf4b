"""Turn what the model was sent into a case's `expect`. It shares no code with the predictions."""

import re

_MCP_BELLS = (
    ("moved to the background", "mcp.background", "background"),
    ("no response or progress", "mcp.idle", "stop"),
    ('" timed out after', "mcp.wall", "stop"),
)
_UNITS = {"h": 3600, "m": 60, "s": 1}


def expectation(trial, call):
    """None if the call was not answered in a way that this tool knows."""
    if trial["read"] == "start":
        return {"mentions": [r"^(?!.*refuses to start)" if call else "refuses to start"]}
    return call and globals()[f"_{trial['read']}"](trial, call)


def _bell(name, action, after, slack=1.5):
    # The stand-in's clock includes the client's own work around the call.
    ring = [name, action, round(max(0, after - slack), 2), round(after + 0.3, 2)]
    return {"rings": [ring], **({"outcome": "stopped"} if action == "stop" else {})}


def _bash_timer(trial, call):
    if "moved to the background" in call["text"]:
        limit = {"seconds": {"bash.timeout": call["limit_ms"] / 1000}} if "limit_ms" in call else {}
        return limit | _bell("bash.timeout", "background", call["after_s"], slack=3)
    if "timed out after" in call["text"]:
        return _bell("bash.timeout", "stop", call["after_s"], slack=3)
    return None if call["error"] else {"rings": [], "outcome": "completed"}


def _life(trial, call):
    """The limit that the receipt announces."""
    if "moved to the background" not in call["text"]:
        return None
    found = re.search(r"still running after ([\dhms ]+) in the background", call["text"])
    parts = re.findall(r"(\d+)([hms])", found[1]) if found else ()
    seconds = sum(int(count) * _UNITS[unit] for count, unit in parts)
    return {"seconds": {"bash.background_limit": seconds or None}}


def _verdict(trial, call):
    if call["error"] and "Exit code" not in call["text"]:
        return None
    return {"verdict": "failure" if call["error"] else "valid"}


def _form(trial, call):
    if "saved to" in call["text"]:
        return {"form": "saved"}
    whole = len(call["text"]) >= trial["characters"] and "truncated" not in call["text"]
    return {"form": "inline" if whole else "cut"}


def _mcp_timer(trial, call):
    text, after = call["text"], call["after_s"]
    if "No such tool" in text:
        if "connect_ms" in call and any("--connect-takes" in arg for arg in trial["args"]):
            return _bell("mcp.connect", "stop", call["connect_ms"] / 1000, slack=0.9)
        return {"outcome": "unavailable"}
    for fragment, name, action in _MCP_BELLS:
        if fragment in text:
            return _bell(name, action, after)
    if after > 240 and call["error"]:
        return {"rings": [["mcp.socket", "stop", 240, 400]], "outcome": "stopped"}
    if "operation timed out" in text:
        return _bell("mcp.first_byte", "stop", after)
    return {"rings": [], "outcome": "completed"} if "Finished after" in text else None
