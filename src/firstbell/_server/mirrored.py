"""The headers that a client on HTTP mirrors from a request's body. One on stdio sends none.

Only a marked schema or an odd name needs the SDK, which takes a second to import.
"""

import json
import re
from typing import Any

from .._files.jsondoc import items, table
from .._model.starts import VERSION_KEY
from . import rpc
from .rpc import Json

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_PLAIN = re.compile(r"[\w./:-]+", re.ASCII)


class Mirror:
    def __init__(self) -> None:
        self.is_legacy = False  # the older generation mirrors nothing
        self._marked: dict[str, Any] = {}  # the schemas that ask for headers

    def learn(self, listing: Json) -> list[Any]:
        """The tools of a page that can be called: those whose `x-mcp-header`s are valid."""
        valid = []
        for tool in items(listing.get("tools")):
            name, schema = str(table(tool).get("name")), table(tool).get("inputSchema")
            self._marked.pop(name, None)
            if not self.is_legacy and "x-mcp-header" in json.dumps(schema):
                from mcp.shared import inbound

                if inbound.find_invalid_x_mcp_header(schema):
                    continue
                self._marked[name] = schema
            valid.append(tool)
        return valid

    def headers(self, message: Json) -> dict[str, str]:
        method, version = str(message.get("method")), rpc.meta(message).get(VERSION_KEY)
        if not version:
            return {}
        headers = {"mcp-protocol-version": str(version), "mcp-method": method}
        key = "taskId" if method.startswith("tasks/") else _NAMED_BY.get(method, "")
        if not isinstance(name := rpc.params(message).get(key), str):
            return headers
        is_marked = method == "tools/call" and name in self._marked
        if _PLAIN.fullmatch(name) and not is_marked:
            return headers | {"mcp-name": name}
        from mcp.shared import inbound

        mirrored = inbound.x_mcp_header_map(self._marked[name]) if is_marked else {}
        headers["mcp-name"] = inbound.encode_header_value(name)
        return headers | inbound.mcp_param_headers(mirrored, rpc.arguments(message))
