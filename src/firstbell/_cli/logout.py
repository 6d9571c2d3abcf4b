import asyncio

import click

from . import options, out, servers


@click.command("logout")
@click.argument("url")
@options.ignored_managed_dir
def command(url: str) -> None:
    """Revoke and forget what `login` stored for a server.

    \b
      firstbell logout https://example.com/mcp
    """
    from .._runtime.mcp import oauth

    was_in = asyncio.run(oauth.sign_out(servers.http_endpoint(url).url))
    out.text("Signed out." if was_in else "No login is stored for that URL.")
