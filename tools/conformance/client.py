"""The client that the suite starts: `client.py session|wrap URL`.

It does what a user would: calls the tools and, when told to sign in, runs the command that it is
given. The stand-in for a browser only follows redirects.
"""

import asyncio
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile

import firstbell as fb

WAY, URL = sys.argv[1:]
CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
IS_MODERN = os.environ.get("MCP_CONFORMANCE_PROTOCOL_VERSION", "") >= "2026"
FIRSTBELL = [sys.executable, "-m", "firstbell"]
BROWSER = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
EXAMPLES = {"number": 2, "integer": 2, "string": "a", "boolean": True}
MOST_SIGN_INS = 3


async def use_tools(home):
    entry = {"type": "http", "url": URL}
    if WAY == "wrap":
        entry = {
            "command": sys.executable,
            "args": [*FIRSTBELL[1:], "wrap", f"--managed-dir={home}", f"--url={URL}"],
        }
    env = {"MCP_PROTOCOL_NEGOTIATION": "auto" if IS_MODERN else "legacy"}
    async with fb.Session(
        fb.Config(env=env, servers={"s": entry}), on_question=lambda _: {}
    ) as session:
        tools = [tool for tool in await session.tools("s") if not tool.name.startswith("task_")]
        for call in CONTEXT.get("toolCalls") or [call_of(tool, tools) for tool in tools]:
            result = await session.run(fb.Tool("s", call["name"], call["arguments"], timeout=20))
            if "firstbell login" in result.text:
                raise fb.FirstbellError(result.text)


def call_of(tool, tools):
    if tool.name == "json_schema_echo":  # it wants back the schema of the other tool
        return {"name": tool.name, "arguments": {"schema": tools[0].input_schema}}
    fields = tool.input_schema.get("properties", {}).items()
    arguments = {name: EXAMPLES.get(str(field.get("type")), "a") for name, field in fields}
    return {"name": tool.name, "arguments": arguments}


def sign_in(command):
    words = [*FIRSTBELL, *shlex.split(command)[1:]]
    env = os.environ | {"BROWSER": f"{sys.executable} -c {shlex.quote(BROWSER)} %s"}
    if "client_id" in CONTEXT:
        words += ["--client-id", CONTEXT["client_id"]]
        words += [] if "client-credentials" in SCENARIO else ["--browser"]
        env["FIRSTBELL_CLIENT_SECRET"] = CONTEXT.get("client_secret", "")
    elif "cimd" in SCENARIO:
        words += ["--client-id", "https://conformance-test.local/client-metadata.json"]
    subprocess.run(words, env=env, check=True, timeout=20)


with tempfile.TemporaryDirectory() as scratch:
    os.environ |= {"HOME": scratch, "XDG_STATE_HOME": scratch}
    for attempt in range(MOST_SIGN_INS + 1):
        try:
            asyncio.run(use_tools(scratch))
            break
        except fb.FirstbellError as error:
            told = re.search(r"`(firstbell login .*?)`", str(error))
            if not told or attempt == MOST_SIGN_INS:
                raise
            sign_in(told[1])
