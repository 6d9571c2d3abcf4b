"""What the frameworks' examples share: a small MCP server, and when to ask before a tool."""

import base64
import sys

import firstbell as fb

CONFIG = fb.Config(servers={"reports": {"command": sys.executable, "args": [__file__]}})
# The scripted models make these calls, one a turn.
CALLS = [("bash", {"command": "echo $((6 * 7))"}), ("chart", {}), ("delete_reports", {})]
_PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


def is_destructive(tool: fb.ToolInfo) -> bool:
    """By the protocol, a tool that says nothing may be. A hint is only its server's word."""
    hints = tool.annotations
    return not hints.get("readOnlyHint") and hints.get("destructiveHint", True)


def approved(name: str) -> bool:
    return input(f"Allow {name}? [y/N] ").lower().startswith("y")


def images(result: fb.Result) -> list[tuple[str, str]]:
    """Each one's media type, and its data in Base64. `result.text` has none of them."""
    blocks = [block for block in result.attachments if block["type"] == "image"]
    return [(block["mimeType"], block["data"]) for block in blocks]


if __name__ == "__main__":
    from mcp.server.mcpserver import Image, MCPServer
    from mcp_types import ToolAnnotations

    server = MCPServer("reports", log_level="WARNING")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
    def chart():
        """Draw this year's sales."""
        return ["Sales are flat.", Image(data=base64.b64decode(_PNG), format="png")]

    @server.tool(annotations=ToolAnnotations(destructive_hint=True), structured_output=False)
    def delete_reports():
        """Delete every report."""
        return "Deleted them all."

    server.run()
