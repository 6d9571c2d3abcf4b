"""How to start Codex, the little of the Responses API that it needs, and what to ask of it."""

import json
import re
from pathlib import Path

from . import trials
from .script import Script
from .trials import printed, result, scenario, shell, tool

PACKAGE, PROGRAM, ETC = "@openai/codex", "codex", "/etc/codex"
USER = "home/.codex/config.toml"
DIRECT = 'model = "gpt-5.5"\n'
_DONE = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "ok"}]}

expectation = trials.reader(
    {
        "awaiting tools/call": ("mcp.wall", "stop"),
        "Script running with cell": ("mcp.background", "background"),
        "Process running with session": ("bash.timeout", "background"),
        '"session_id":': ("bash.timeout", "background"),
        "exited with code 124": ("bash.timeout", "stop"),
    },
    saved=(),
    cut=("truncated",),
    missing=("unsupported call", "is not a function"),
)


def start(program, scenario, root, api, launch):
    # The rig's own settings go in the lowest file, so that those under test hold none of them.
    Path(ETC, "config.toml").write_text(
        'model_provider = "standin"\nmcp_optional_startup_grace_ms = 0\n'
        '[model_providers.standin]\nname = "standin"\nwire_api = "responses"\n'
        f'env_key = "STANDIN_KEY"\nbase_url = "http://127.0.0.1:{api.server_port}/v1"\n'
    )
    (root / "home/.codex").mkdir(exist_ok=True)
    command = [
        program,
        "exec",
        "--skip-git-repo-check",
        "--dangerously-bypass-approvals-and-sandbox",
    ]
    return launch([*command, "go"], {"STANDIN_KEY": "dummy"})


class StandIn(Script):
    def results(self, request):
        if request.get("text", {}).get("format"):
            return None  # in a terminal, Codex also asks for the session's title
        outputs = (item for item in request["input"] if item.get("type", "").endswith("_output"))
        return {item["call_id"]: _text(item.get("output", "")) for item in outputs}

    def follow_up(self, call, text):
        if cell := re.search(r"cell ID (\w+)", text):
            return {"name": "wait", "input": {"cell_id": cell[1], "yield_time_ms": 400_000}}
        if process := re.search(r'(?:session ID |"session_id":)([0-9]+)', text):
            polls = {"session_id": int(process[1]), "yield_time_ms": 60_000}
            return {"name": "write_stdin", "input": polls}
        return super().follow_up(call, text)

    def reply(self, path, request, call_id, call):
        item = {"call_id": call_id, **_item(request, call)} if call else _DONE
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        events = [
            {"type": "response.created", "response": {"id": call_id}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": call_id, "usage": usage}},
        ]
        body = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
        return "text/event-stream", body


def _text(output):
    return output if isinstance(output, str) else "".join(part.get("text", "") for part in output)


def _item(request, call):
    name, arguments = call.get("name") or call.get("tool"), call.get("input")
    if "command" in call:
        name, arguments = "exec_command", {"cmd": call["command"], "login": False}
        if call["timeout"]:
            arguments |= dict.fromkeys(("yield_time_ms", "timeout_ms"), call["timeout"])
    namespace = {"namespace": f"mcp__{call['server']}"} if "server" in call else {}
    offered = json.dumps(
        [request.get("tools"), [each for each in request["input"] if "tools" in each]]
    )
    if name == "wait" or '"name": "exec"' not in offered:
        return {
            "type": "function_call",
            "name": name,
            "arguments": json.dumps(arguments),
            **namespace,
        }
    function = "__".join([*namespace.values(), name])
    shown = "r.content[0].text" if namespace else "r.session_id ? r : r.output"
    script = f"const r = await tools.{function}({json.dumps(arguments)}); text({shown});"
    return {"type": "custom_tool_call", "name": "exec", "input": script}


def config(top="", words=trials.PROBE, **keys):
    lines = [f"command = {json.dumps(words[0])}", f"args = {json.dumps(words[1:])}"]
    lines += [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
    return {USER: f"{top}[mcp_servers.demo]\n" + "\n".join(lines) + "\n"}


def quick():
    yield scenario(
        shell("script/yield", "YIELD", 13),
        tool(
            "script/background", "SCRIPT_YIELD_MS LATE_FROM DEFAULT_MODEL SCRIPT_MODELS", takes=35
        ),
        *(result(f"script/{size}", "CALL_TOKENS", size) for size in (39_900, 40_100)),
        files=config(),
    )
    yield scenario(
        tool("direct/wall", "DIRECT_MODELS", takes=9, progress_every=1),
        shell("direct/clamped", "YIELD_RANGE", 34, timeout=60_000),
        *(printed(f"direct/shell-{size}", "TOKENS", "a", size) for size in (40_000, 40_001)),
        *(
            result(f"direct/{size}", "SLACK_PERCENT TOOL_HEADING", size)
            for size in (47_900, 48_000)
        ),
        files=config(DIRECT, tool_timeout_sec=4),
    )
    yield scenario(
        *(result(f"limit/{size}", "SCRIPT_HEADING", size) for size in (23_900, 24_100)),
        files=config("tool_output_token_limit = 5000\n"),
    )
    yield scenario(
        *(
            printed(f"unknown-model/{size}", "UNKNOWN_MODEL_TOKENS", "a", size)
            for size in (9_900, 10_100)
        ),
        files=config('model = "local-model"\n'),
    )
    slow = [*trials.PROBE, "--connect-takes=9s"]
    yield scenario(
        tool("connect", "", connect_takes=9, takes=0),
        files=config(DIRECT, slow, startup_timeout_sec=3),
    )
    yield scenario(tool("quoted", "", takes=1), files=config(DIRECT, tool_timeout_sec="60"))
    yield scenario(
        tool("huge", "MOST_SECONDS", takes=1), files=config(DIRECT, tool_timeout_sec=1e30)
    )
    yield scenario(
        shell("one-shot", "ONE_SHOT", 14),
        files={USER: DIRECT, "managed/requirements.toml": "[features]\nunified_exec = false\n"},
    )
    yield scenario(
        tool("wrap", "", takes=16), files=config(DIRECT, trials.WRAPPED, tool_timeout_sec=4)
    )


def long():
    yield scenario(*trials.defaults(), files=config(), long=True)
