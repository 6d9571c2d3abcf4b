"""A LangChain agent with firstbell's shell and an MCP server. Pass a real model for the script."""

import asyncio

import reports
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

import firstbell as fb


class Script(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


turns = [
    AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": name}])
    for name, arguments in reports.CALLS
]
script = Script(messages=iter([*turns, AIMessage("Done.")]))
THREAD = {"configurable": {"thread_id": "1"}}


def bridged(session, info):
    async def call(**arguments):
        result = await session.run(fb.Tool("reports", info.name, arguments))
        blocks = [{"type": "text", "text": result.text}]
        for kind, data in reports.images(result):
            blocks.append({"type": "image", "base64": data, "mime_type": kind})
        return blocks

    schema = dict(info.input_schema)
    return StructuredTool(
        name=info.name, description=info.description, args_schema=schema, coroutine=call
    )


async def main():
    async with fb.Session(reports.CONFIG, on_timeout="background") as session:
        infos = await session.tools("reports")
        tools = [*session.functions(), *(bridged(session, info) for info in infos)]
        asks = HumanInTheLoopMiddleware({info.name: reports.is_destructive(info) for info in infos})
        agent = create_agent(script, tools, middleware=[asks], checkpointer=InMemorySaver())
        state = await agent.ainvoke({"messages": ["Tidy up the reports."]}, THREAD)
        while "__interrupt__" in state:
            calls = state["__interrupt__"][0].value["action_requests"]
            decisions = [
                {"type": "approve" if reports.approved(call["name"]) else "reject"}
                for call in calls
            ]
            state = await agent.ainvoke(Command(resume={"decisions": decisions}), THREAD)
    for message in state["messages"]:
        if isinstance(message, ToolMessage):
            print(message.content)


asyncio.run(main())
