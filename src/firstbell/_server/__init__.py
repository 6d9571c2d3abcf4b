"""MCP servers on raw JSON-RPC: they start at once, and pass on what they do not know."""
