"""A stdio server on the official SDK, with the tools, resources and prompts that the suite asks
for.
"""

import base64

import anyio
import mcp_types as types
from mcp.server.mcpserver import Audio, Context, Image, MCPServer
from mcp.server.mcpserver.prompts.base import UserMessage
from pydantic import BaseModel

server = MCPServer("reference", log_level="CRITICAL")
BYTES = base64.b64decode("iVBORw0KGgo=")
PICTURE = Image(data=BYTES, format="png")


def embedded(uri):
    resource = types.TextResourceContents(uri=uri, mime_type="text/plain", text="Inside")
    return types.EmbeddedResource(resource=resource)


def tool(function):
    return server.tool(description=function.__name__, structured_output=False)(function)


@tool
def test_simple_text():
    return "Some text"


@tool
def test_image_content():
    return PICTURE


@tool
def test_audio_content():
    return Audio(data=BYTES, format="wav")


@tool
def test_embedded_resource():
    return embedded("test://embedded-resource")


@tool
def test_multiple_content_types():
    return ["Some text", PICTURE, embedded("test://mixed-content-resource")]


@tool
def test_error_handling():
    raise RuntimeError("on purpose")


@tool
async def test_tool_with_logging(ctx: Context):
    for step in range(3):
        await ctx.info(f"step {step}")
        await anyio.sleep(0.05)
    return "Logged"


@tool
async def test_tool_with_progress(ctx: Context):
    for done in (0, 50, 100):
        await ctx.report_progress(done, 100)
        await anyio.sleep(0.05)
    return "Reported"


@tool
async def test_sampling(prompt: str, ctx: Context):
    message = types.SamplingMessage(role="user", content=types.TextContent(text=prompt))
    return str((await ctx.session.create_message([message], max_tokens=100)).content)


class Person(BaseModel):
    username: str
    email: str


@tool
async def test_elicitation(message: str, ctx: Context):
    return str(await ctx.elicit(message, Person))


@server.resource("test://static-text", description="Text", mime_type="text/plain")
def text() -> str:
    return "Some text"


@server.resource("test://static-binary", description="Bytes", mime_type="image/png")
def binary() -> bytes:
    return BYTES


@server.resource("test://template/{id}/data", description="By id")
def by_id(id: str) -> str:
    return f"Data for {id}"


@server.prompt(description="Plain")
def test_simple_prompt() -> str:
    return "A prompt"


@server.prompt(description="With arguments")
def test_prompt_with_arguments(arg1: str, arg2: str) -> str:
    return f"{arg1} and {arg2}"


@server.prompt(description="With a resource")
def test_prompt_with_embedded_resource(resourceUri: str):
    return [UserMessage(embedded(resourceUri))]


@server.prompt(description="With an image")
def test_prompt_with_image():
    return [UserMessage(PICTURE.to_image_content())]


@server.completion()
async def complete(reference, argument, context):
    return types.Completion(values=[])


server.run()
