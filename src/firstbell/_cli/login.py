import asyncio
import os

import click

from .._runtime.mcp import logins
from .._runtime.mcp.logins import Login
from . import options, out, servers

SECRET = "FIRSTBELL_CLIENT_SECRET"


@click.command("login")
@click.argument("url")
@click.option(
    "--client-id",
    metavar="ID",
    help=f"A client that is registered already. With a secret in {SECRET}, no browser is needed.",
)
@click.option("--browser", is_flag=True, help="Use the browser even with a secret.")
@click.option("--scope", "scopes", multiple=True, metavar="S", help="Ask for this. Repeatable.")
@click.option(
    "--callback-port",
    type=click.IntRange(1, 65535),
    metavar="PORT",
    help="For a client whose redirect is http://localhost:PORT/callback.",
)
@options.ignored_managed_dir
def command(
    url: str,
    client_id: str | None,
    browser: bool,
    scopes: tuple[str, ...],
    callback_port: int | None,
) -> None:
    """Sign in to a remote MCP server, for wrap, run, compare and Session.

    It opens the browser that BROWSER names, and prints the address too. Tokens then refresh by
    themselves.

    \b
      firstbell login https://example.com/mcp
    """
    login = Login(url := servers.http_endpoint(url).url)
    if client_id:
        secret = os.environ.get(SECRET) or None
        login = Login(url, client_id, secret, in_browser=browser or not secret)
    else:
        login = logins.find(url) or login  # to sign in again, as for another scope

    from .._runtime.mcp import oauth

    login = asyncio.run(oauth.sign_in(login, scopes, callback_port))
    out.text(f"Signed in, through {login.issuer}" if login.issuer else "Signed in.")
