"""A whole agent loop. Put a real model in place of `scripted_model`.

It needs `pip install pytest mcp-server-time`.
"""

import asyncio
import os
import sys
from pathlib import Path

import firstbell as fb

REPOSITORY = Path(__file__).resolve().parent.parent
TIME_SERVER = {"command": sys.executable, "args": ["-m", "mcp_server_time"]}
# All that commands and servers inherit. The model's API key is not among it.
ENVIRONMENT = {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath])}


def scripted_model(tools):
    """Yields each turn's calls, and is sent their results."""
    suite = "pytest -v --color=yes -p no:cacheprovider tests/model/test_terminal.py"
    yield [fb.Bash(suite, cwd=REPOSITORY)]
    look = 'echo "${PWD##*/}: ${OPENAI_API_KEY:-no key}"'
    yield [fb.Bash(look, cwd=REPOSITORY / folder) for folder in ("docs", "tests")]
    name = next(tool.name for tool in tools if "target_timezone" in tool.input_schema["properties"])
    noon = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    yield [fb.Tool("time", name, noon)]


async def perform(session, call):
    """The person sees the output as it comes. The model gets it within the limits."""
    task = await session.start(call)
    async for text in task.stream():
        print(text, end="", flush=True)
    return (await task.wait()).text


async def main():
    config = fb.Config(servers={"time": TIME_SERVER})
    async with fb.Session(config, env=ENVIRONMENT, plain=True, on_timeout="background") as session:
        tools = await session.tools("time")
        print("Tools:", *(tool.name for tool in tools))
        model, results = scripted_model(tools), None
        while True:
            try:
                calls = model.send(results)
            except StopIteration:
                return
            results = await asyncio.gather(*(perform(session, call) for call in calls))


asyncio.run(main())
