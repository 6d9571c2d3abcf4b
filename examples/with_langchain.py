"""firstbell as the shell tool of a LangChain agent. Pass a real model in place of the script."""

import asyncio

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

import firstbell as fb


class Script(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


call = {"name": "bash", "args": {"command": "echo $((6 * 7))"}, "id": "1"}
script = Script(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("Done.")]))


async def main():
    async with fb.Session() as session:
        agent = create_agent(script, session.functions())
        state = await agent.ainvoke({"messages": ["What is six times seven?"]})
    print(state["messages"][-2].content)


asyncio.run(main())
