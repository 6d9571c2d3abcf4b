"""firstbell as the shell tool of a pydantic-ai agent. Pass a real model in place of the script."""

import asyncio

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import firstbell as fb


def script(messages, info):
    if len(messages) == 1:
        return ModelResponse([ToolCallPart("bash", {"command": "echo $((6 * 7))"})])
    return ModelResponse([TextPart(messages[-1].parts[0].content)])


async def main():
    async with fb.Session() as session:
        agent = Agent(FunctionModel(script), tools=session.functions())
        print((await agent.run("What is six times seven?")).output)


asyncio.run(main())
