"""The headers that a client on HTTP mirrors from a request's body. One on stdio sends none."""

from typing import Any

from mcp.shared import inbound

from .._files.jsondoc import items, table
from . import rpc
from .rpc import Json


class Mirror:
    def __init__(self) -> None:
        self.version: str | None = None  # of the older generation, once it is agreed
        self._schemas: dict[str, Any] = {}

    def learn(self, listing: Json) -> list[Any]:
        """The tools of a page that can be called: those whose `x-mcp-header`s are valid."""
        valid = []
        for tool in items(listing.get("tools")):
            schema = table(tool).get("inputSchema")
            if self.version or not inbound.find_invalid_x_mcp_header(schema):
                self._schemas[str(table(tool).get("name"))] = schema
                valid.append(tool)
        return valid

    def headers(self, message: Json) -> dict[str, str]:
        method, params = str(message.get("method")), rpc.params(message)
        modern = rpc.meta(message).get(rpc.VERSION_KEY)
        if not modern:
            is_agreed = self.version and method != "initialize"
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: str(self.version)} if is_agreed else {}
        headers = {
            inbound.MCP_PROTOCOL_VERSION_HEADER: str(modern),
            inbound.MCP_METHOD_HEADER: method,
        }
        key = "taskId" if method.startswith("tasks/") else inbound.NAME_BEARING_METHODS.get(method)
        if key and isinstance(name := params.get(key), str):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
            if method == "tools/call":
                mirrored = inbound.x_mcp_header_map(self._schemas.get(name))
                headers |= inbound.mcp_param_headers(mirrored, rpc.arguments(message))
        return headers
