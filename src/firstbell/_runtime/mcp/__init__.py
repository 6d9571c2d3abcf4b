"""MCP calls, on the official SDK. Importing the SDK takes a second, so only MCP paths come here."""

import logging

# Every fault that the SDK logs also reaches the result. With no handler, Python would print it.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
