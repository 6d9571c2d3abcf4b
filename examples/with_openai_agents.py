"""firstbell as the shell tool of an OpenAI Agents SDK agent. Pass a real model for the script."""

import asyncio

from agents import Agent, RunConfig, Runner, ToolCallOutputItem, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

import firstbell as fb

script = ScriptedModel(
    [
        [function_call("bash", {"command": "echo $((6 * 7))"}, call_id="1")],
        [assistant_message("Done.")],
    ]
)


async def main():
    async with fb.Session() as session:
        tools = [function_tool(tool) for tool in session.functions()]
        agent = Agent(name="builder", model=script, tools=tools)
        result = await Runner.run(
            agent, "What is six times seven?", run_config=RunConfig(tracing_disabled=True)
        )
    print(*(item.output for item in result.new_items if isinstance(item, ToolCallOutputItem)))


asyncio.run(main())
