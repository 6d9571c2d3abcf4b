"""An OpenAI Agents SDK agent with firstbell's shell and an MCP server. Pass a real model."""

import asyncio
import json

import reports
from agents import (
    Agent,
    FunctionTool,
    RunConfig,
    Runner,
    ToolCallOutputItem,
    ToolOutputImage,
    ToolOutputText,
    function_tool,
)
from agents.testing import ScriptedModel, assistant_message, function_call

import firstbell as fb

turns = [[function_call(name, arguments, call_id=name)] for name, arguments in reports.CALLS]
script = ScriptedModel([*turns, [assistant_message("Done.")]])
UNTRACED = RunConfig(tracing_disabled=True)


def bridged(session, info):
    async def call(context, arguments):
        result = await session.run(fb.Tool("reports", info.name, json.loads(arguments)))
        urls = [f"data:{kind};base64,{data}" for kind, data in reports.images(result)]
        return [ToolOutputText(text=result.text), *(ToolOutputImage(image_url=url) for url in urls)]

    return FunctionTool(
        info.name,
        info.description,
        dict(info.input_schema),
        call,
        strict_json_schema=False,
        needs_approval=reports.is_destructive(info),
    )


async def main():
    async with fb.Session(reports.CONFIG, on_timeout="background") as session:
        tools = [function_tool(tool) for tool in session.functions()]
        tools += [bridged(session, info) for info in await session.tools("reports")]
        agent = Agent(name="builder", model=script, tools=tools)
        run = await Runner.run(agent, "Tidy up the reports.", run_config=UNTRACED)
        while run.interruptions:
            state = run.to_state()
            for call in run.interruptions:
                if reports.approved(call.name):
                    state.approve(call)
                else:
                    state.reject(call)
            run = await Runner.run(agent, state, run_config=UNTRACED)
    for item in run.new_items:
        if isinstance(item, ToolCallOutputItem):
            print(item.raw_item["output"])


asyncio.run(main())
