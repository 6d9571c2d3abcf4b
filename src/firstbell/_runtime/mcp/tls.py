"""The certificates to trust. Agents run on Node, so a company's own is usually in its variable."""

import os
import ssl
from contextlib import suppress

import httpx2


def context() -> ssl.SSLContext:
    trusted = httpx2.create_ssl_context()
    if extra := os.environ.get("NODE_EXTRA_CA_CERTS"):
        with suppress(OSError):  # Node too goes on without a file that it cannot read
            trusted.load_verify_locations(extra)
    return trusted
