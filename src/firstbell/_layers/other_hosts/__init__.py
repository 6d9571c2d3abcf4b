"""Other agents and MCP clients. firstbell knows their messages, and does not read their files."""
