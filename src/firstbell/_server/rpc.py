"""JSON-RPC messages, and the little of MCP that a server of tools needs, in both generations."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any

from .._files.jsondoc import parsed, table
from .._model import VERSION
from .._model.starts import LEGACY, MODERN, VERSION_KEY

Json = dict[str, Any]
Id = int | str

HANDSHAKES = ("initialize", "server/discover")
PARSE_ERROR, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32601, -32602, -32603
_UNSUPPORTED_VERSION = -32022
_INFINITY = re.compile(r'("(?:[^"\\]++|\\.)*+")|Infinity')  # strings are stepped over
_OPENING = {key: re.compile(rb'"%s"\s*:\s*\{' % key.encode()) for key in ("_meta", "params")}


def parse(line: bytes) -> Any:
    return parsed(line.decode("utf-8-sig", "replace"))


def dump(message: Json) -> bytes:
    text = json.dumps(message, separators=(",", ":"))
    if "Infinity" in text:  # what Python makes of a number such as 1e400. It is not JSON.
        text = _INFINITY.sub(lambda found: found[1] or "1e999", text)
    return text.encode() + b"\n"


def as_sent(line: bytes) -> bytes:
    """A line to pass on: byte for byte, unless it is not UTF-8."""
    return (
        line if line.isascii() else line.decode("utf-8-sig", "replace").encode()
    ).strip() + b"\n"


def with_token(line: bytes, request: Json, token: Id) -> bytes:
    """The request with a progress token, and where that is safe, with no other byte changed."""
    entry, inside = f'"progressToken":{json.dumps(token)}', meta(request)
    key = "_meta" if "_meta" in params(request) else "params"
    if key == "params":
        entry, inside = f'"_meta":{{{entry}}}', params(request)
    places = [found.end() for found in _OPENING[key].finditer(line)]
    if len(places) == 1 and inside and "progressToken" not in meta(request):
        return line[: places[0]] + entry.encode() + b"," + line[places[0] :]
    return dump(
        request | {"params": params(request) | {"_meta": meta(request) | {"progressToken": token}}}
    )


def fresh_id() -> str:
    return f"firstbell-{os.urandom(6).hex()}"


def id_of(value: object) -> Id | None:
    return value if isinstance(value, int | str) else None


def params(message: Json) -> Json:
    return table(message.get("params"))


def meta(message: Json) -> Json:
    return table(params(message).get("_meta"))


def arguments(message: Json) -> Json:
    return table(params(message).get("arguments"))


def without(message: Json, *keys: str) -> Json:
    """The message with these keys left out of its params."""
    return message | {"params": {k: v for k, v in params(message).items() if k not in keys}}


def is_request(message: Json) -> bool:
    return "method" in message and id_of(message.get("id")) is not None


def cancelled(message: Json) -> Id | None:
    """The request that a message cancels, if it does."""
    cancels = message.get("method") == "notifications/cancelled"
    return id_of(params(message).get("requestId")) if cancels else None


def answer(request: Json, result: Json) -> Json:
    if VERSION_KEY in meta(request):
        result = {"resultType": "complete", **result}
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


def refuse(request: Json, code: int, message: str, **data: object) -> Json:
    error = {"code": code, "message": message, **({"data": data} if data else {})}
    return {"jsonrpc": "2.0", "id": request.get("id"), "error": error}


def notify(method: str, **content: object) -> Json:
    return {"jsonrpc": "2.0", "method": f"notifications/{method}", "params": content}


def text(content: str, *, error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": content}], "isError": error}


def tool(
    name: str, description: str, required: Sequence[str] = (), **properties: tuple[Any, str]
) -> Json:
    described = {
        key: {"type": kind, "description": about} for key, (kind, about) in properties.items()
    }
    schema = {"type": "object", "properties": described, "required": list(required)}
    return {"name": name, "description": description, "inputSchema": schema}


def routine(request: Json, name: str, tools: list[Json]) -> Json:
    """The answer to any request but `tools/call`."""
    method, version = request["method"], meta(request).get(VERSION_KEY)
    info = {"name": name, "version": VERSION}
    cache = {"ttlMs": 0, "cacheScope": "private"} if version else {}
    if version not in (None, MODERN):
        return refuse(
            request,
            _UNSUPPORTED_VERSION,
            "Unsupported protocol version",
            supported=[MODERN],
            requested=version,
        )
    if version and method in ("initialize", "ping"):  # the 2026 protocol has neither
        return refuse(request, METHOD_NOT_FOUND, "Method not found")
    if method == "initialize":
        asked = params(request).get("protocolVersion")
        agreed = asked if asked in LEGACY else LEGACY[-1]
        return answer(
            request, {"protocolVersion": agreed, "capabilities": {"tools": {}}, "serverInfo": info}
        )
    if method == "server/discover":
        found = {"supportedVersions": [MODERN], "capabilities": {"tools": {}}, **cache}
        return answer(request, {**found, "_meta": {"io.modelcontextprotocol/serverInfo": info}})
    if method == "tools/list":
        return answer(request, {"tools": tools, **cache})
    if method == "ping":
        return answer(request, {})
    return refuse(request, METHOD_NOT_FOUND, "Method not found")
