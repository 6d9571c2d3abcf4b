"""Keeps results that the SDK would refuse whole for one odd part."""

import json
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Self

from mcp_types import ContentBlock, TextContent
from pydantic import TypeAdapter
from pydantic_core import from_json

from ..._files.jsondoc import items, table
from .mending import mended

Json = dict[str, Any]
_STANDS_FOR = "firstbell/block"
_BLOCK: TypeAdapter[ContentBlock] = TypeAdapter(ContentBlock)


def sendable(value: Json) -> Json:
    """What the SDK can encode, or a ValueError. If it failed to, it would drop the connection."""
    return table(from_json(mended(json.dumps(value))))


@asynccontextmanager
async def transport(opened: AbstractAsyncContextManager[Any]) -> AsyncIterator[tuple[Any, Any]]:
    async with opened as (inbox, outbox):
        yield _Inbox(inbox), outbox


class _Inbox:
    """Each block of an unknown kind travels inside an empty text, until `as_json` unpacks it.

    The SDK's middleware could do this too, but makes every call a fifth slower.
    """

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        item = await anext(self._inner)
        result = table(getattr(getattr(item, "message", None), "result", None))
        if blocks := items(result.get("content")):
            result["content"] = [_known(block) for block in blocks]
        return item

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._inner.aclose()


def as_json(block: ContentBlock) -> Json:
    if not isinstance(block, TextContent):
        return block.model_dump(mode="json", by_alias=True, exclude_none=True)
    if block.meta and _STANDS_FOR in block.meta:
        return table(block.meta[_STANDS_FOR])
    return {"type": "text", "text": block.text}


def _known(block: object) -> object:
    match block:
        case {"type": "text", "text": str(), **rest} if not rest:  # the usual one needs no check
            return block
    try:
        _BLOCK.validate_python(block, by_name=False)
    except ValueError:
        return {"type": "text", "text": "", "_meta": {_STANDS_FOR: block}}
    return block
