"""The SDK's own transport as an oracle, and what firstbell relies on in the SDK."""

import asyncio
import json
from contextlib import suppress

import anyio
import httpx2
import pytest
from helpers import call
from mcp import Client, MCPError
from mcp.client.oauth import BrowserAuth, Challenge, InMemoryOAuthStore
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared.message import SessionMessage
from mcp_types import ElicitResult

from firstbell._model.servers import Endpoint
from firstbell._runtime.mcp import oauth, questions
from firstbell._runtime.mcp.link import Link
from firstbell._runtime.mcp.remote.failures import FailedError

pytestmark = pytest.mark.anyio
CALLS = [
    ("work", {"takes": 0.35, "progress": 0.25}),
    ("text", {"size": 200_000, "images": 1}),
    ("report", {}),
    ("routed", {"region": "z\u00fcrich "}),
    ("ask", {}),
    ("nope", {}),
    ("text", {"size": "many"}),
]


class Tapped:
    """A transport that notes each message on its way to the client."""

    def __init__(self, opened):
        self.opened, self.heard = opened, []

    async def __aenter__(self):
        inbox, outbox = await self.opened.__aenter__()
        to_client, tapped = anyio.create_memory_object_stream[SessionMessage](100)

        async def pump():
            with to_client, suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
                async for item in inbox:
                    self.heard.append(item.message.model_dump(by_alias=True, exclude_unset=True))
                    await to_client.send(item)

        self.pump = asyncio.ensure_future(pump())
        return tapped, outbox

    async def __aexit__(self, *error):
        self.pump.cancel()
        await self.opened.__aexit__(*error)


async def heard_over(opened, mode, calls):
    async def answer(*_):
        return ElicitResult(action="accept", content={"name": "you"})

    async def progress(*_):
        pass

    tapped = Tapped(opened)
    async with Client(tapped, mode=mode, elicitation_callback=answer) as client:
        await client.list_tools()
        for name, arguments in calls:
            with suppress(MCPError):
                await client.call_tool(name, arguments, progress_callback=progress)
    return tapped.heard


def ours(kind, url):
    return Link(Endpoint(kind, url=url), ".", questions.decline).open()


@pytest.mark.parametrize(
    ("kind", "mode"), [("http", "auto"), ("http", "legacy"), ("sse", "legacy")]
)
async def test_the_sdks_own_transport_hears_the_same_messages(entries, kind, mode):
    url = entries[kind]["url"]
    theirs = streamable_http_client(url) if kind == "http" else sse_client(url)
    expected = await heard_over(theirs, mode, CALLS)
    assert len(expected) > len(CALLS) + 2
    assert await heard_over(ours(kind, url), mode, CALLS) == expected


async def test_and_the_same_from_a_stream_that_breaks(serve):
    url, calls = serve().url, [("work", {}), ("breaks", {}), ("work", {})]
    expected = await heard_over(streamable_http_client(url), "legacy", calls)
    assert "resumed" in json.dumps(expected)
    assert await heard_over(ours("http", url), "legacy", calls) == expected


async def test_a_failure_of_ours_comes_through_the_client_as_it_is(serve):
    async with Client(ours("http", serve().url), mode="legacy") as client:
        with pytest.raises(MCPError) as raised:
            await client.call_tool("hangs up")
    assert isinstance(raised.value.data, FailedError)


async def test_the_client_hands_its_headers_to_the_transport(entries, connect):
    async with connect(entries["http"]["url"]) as session:
        assert await call(session, "header", name="mcp-name") == "header"


def test_the_helpers_for_mirrored_headers():
    schema = {"type": "object", "properties": {"a": {"type": "string", "x-mcp-header": "A"}}}
    assert not inbound.find_invalid_x_mcp_header(schema)
    assert inbound.find_invalid_x_mcp_header({"properties": {"a": {"x-mcp-header": "a b"}}})
    assert inbound.x_mcp_header_map(schema) == {("a",): "A"}
    assert inbound.encode_header_value("\u00fc") == "=?base64?w7w=?="


async def test_a_browsers_tokens_are_filed_under_the_user_that_calls_look_for():
    asked = []

    class Store(InMemoryOAuthStore):
        async def get(self, key):
            asked.append(key.context.user_id)

    await BrowserAuth("any", store=Store()).for_server("http://127.0.0.1/mcp").status()
    assert set(asked) == {oauth._USER}


def test_a_challenge_can_be_made_from_its_header_alone():
    refusal = httpx2.Response(401, headers={"www-authenticate": 'Bearer scope="a b"'})
    assert Challenge.from_response(refusal, "http://127.0.0.1/mcp").params == {"scope": "a b"}
