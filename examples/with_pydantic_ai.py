"""A pydantic-ai agent with firstbell's shell and an MCP server. Pass a real model."""

import asyncio
import base64

import reports
from pydantic_ai import Agent, BinaryContent, DeferredToolRequests, Tool
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

import firstbell as fb

turns = iter([*(ToolCallPart(*call) for call in reports.CALLS), TextPart("Done.")])
script = FunctionModel(lambda messages, info: ModelResponse([next(turns)]))


def bridged(session, info):
    async def call(**arguments):
        result = await session.run(fb.Tool("reports", info.name, arguments))
        images = reports.images(result)
        return [
            result.text,
            *(BinaryContent(base64.b64decode(data), media_type=kind) for kind, data in images),
        ]

    tool = Tool.from_schema(call, info.name, info.description, dict(info.input_schema))
    tool.requires_approval = reports.is_destructive(info)
    return tool


async def main():
    async with fb.Session(reports.CONFIG, on_timeout="background") as session:
        tools = [bridged(session, info) for info in await session.tools("reports")]
        agent = Agent(
            script, tools=[*session.functions(), *tools], output_type=[str, DeferredToolRequests]
        )
        run = await agent.run("Tidy up the reports.")
        while isinstance(run.output, DeferredToolRequests):
            answers = {
                call.tool_call_id: reports.approved(call.tool_name) for call in run.output.approvals
            }
            results = run.output.build_results(approvals=answers)
            run = await agent.run(message_history=run.all_messages(), deferred_tool_results=results)
    for message in run.all_messages():
        for part in message.parts:
            if isinstance(part, ToolReturnPart):
                print(part.content)


asyncio.run(main())
