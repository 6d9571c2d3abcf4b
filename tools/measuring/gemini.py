"""How to start Gemini CLI, the little of its model API that it needs, and what to ask of it."""

import json
from pathlib import Path

from . import trials
from .script import Script
from .trials import printed, result, scenario, shell, tool

PACKAGE, PROGRAM, ETC = "@google/gemini-cli", "gemini", "/etc/gemini-cli"
USER = "home/.gemini/settings.json"

expectation = trials.reader(
    {
        "-32001": ("mcp.wall", "stop"),
        "fetch failed": ("mcp.first_byte", "stop"),
        "minutes without output": ("bash.idle", "stop"),
    },
    saved=("For full output see",),
    cut=("truncated",),
    missing=("not found",),
)


def start(program, scenario, root, api, launch):
    # The rig's own settings go in the lowest file, so that those under test hold none of them.
    rig = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    Path(ETC, "system-defaults.json").write_text(json.dumps(rig))
    env = {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": f"http://127.0.0.1:{api.server_port}",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    return launch([program, "-m", "gemini-2.5-pro", "--yolo", "-p", "go"], env)


class StandIn(Script):
    def results(self, request):
        if not any(each.get("functionDeclarations") for each in request.get("tools", ())):
            return None
        parts = (part for content in request["contents"] for part in content.get("parts", ()))
        responses = (part["functionResponse"] for part in parts if "functionResponse" in part)
        return {
            each.get("id", "").rpartition("__")[2]: "\n".join(map(str, each["response"].values()))
            for each in responses
        }

    def reply(self, path, request, call_id, call):
        part = {"text": "ok"}
        if call and "command" in call:
            asked = {"name": "run_shell_command", "args": {"command": call["command"]}}
            part = {"functionCall": {"id": call_id, **asked}}
        elif call:
            asked = {"name": f"mcp_{call['server']}_{call['tool']}", "args": call["input"]}
            part = {"functionCall": {"id": call_id, **asked}}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 5}
        body = json.dumps({"candidates": [candidate], "usageMetadata": usage, "totalTokens": 100})
        if "alt=sse" in path:
            return "text/event-stream", f"data: {body}\r\n\r\n"
        return "application/json", body


def stdio(words=trials.PROBE, **keys):
    return {"command": words[0], "args": words[1:], **keys}


def config(servers, **keys):
    return {USER: json.dumps({"mcpServers": servers, **keys})}


def quick():
    servers = {
        "demo": stdio(timeout=8000),
        "quoted": stdio(timeout="8000"),
        "wrapped": stdio(trials.WRAPPED, timeout=8000),
        "web": {"httpUrl": trials.URL},
        "slow": stdio([*trials.PROBE, "--connect-takes=20s"], timeout=8000),
    }
    yield scenario(
        tool("wall", "", takes=12, progress_every=1),
        tool("quoted", "", "quoted", takes=12),
        tool("wrap", "", "wrapped", takes=16),
        tool("first-byte/set", "", "web", takes=14, first_byte=14),
        tool("connect", "", "slow", connect_takes=20, takes=0),
        shell("idle", "", 9),
        shell("idle/output", "", 8, every=1),
        files=config(
            servers, tools={"shell": {"inactivityTimeout": 4}}, model={"requestTimeoutMs": 9000}
        ),
        probes={"9001": []},
    )
    yield scenario(
        *(result(f"result/{size}", "THRESHOLD TOOL_WRAPPER", size) for size in (39_959, 39_960)),
        *(printed(f"shell/{n}", "SHELL_WRAPPER", "a" * 49 + "\n", n) for n in (798, 800)),
        tool("first-byte", "FIRST_BYTE_MS", "web", takes=66, first_byte=66),
        files=config({"demo": stdio(), "web": {"httpUrl": trials.URL}}),
        probes={"9001": []},
    )
    yield scenario(
        *(result(f"bytes/{size}", "BYTES", size) for size in (65_495, 65_496)),
        files=config({"demo": stdio()}, tools={"truncateToolOutputThreshold": 200_000}),
    )
    yield scenario(
        tool("comma", "", takes=1), files={USER: config({"demo": stdio()})[USER][:-1] + ",}"}
    )


def long():
    yield scenario(*trials.defaults(), files=config({"demo": stdio()}), long=True)
    yield scenario(
        shell("long/idle", "IDLE", 310),
        tool("long/socket", "SOCKET", "web", takes=330) | {"hangs": True, "patience": 360},
        files=config({"web": {"httpUrl": trials.URL, "timeout": 345_000}}),
        probes={"9001": []},
        long=True,
    )
