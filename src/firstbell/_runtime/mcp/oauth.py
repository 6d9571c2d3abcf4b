"""Signing in to a remote server. The protocol, the refreshing and its locks are all the SDK's.

Only `firstbell login` ever opens a browser. A call uses what that stored, or fails at once with the
command to run, so no timer counts while a person signs in.
"""

import asyncio
import os
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import httpx2
from mcp import Client
from mcp.client.oauth import (
    BrowserAuth,
    Challenge,
    OAuthApp,
    OAuthError,
    RegisteredClient,
    ServerSettings,
    UserAuth,
    authorize_in_browser,
    client_credentials,
)
from mcp.client.streamable_http import streamable_http_client

from ..._model.errors import FirstbellError
from ..._model.text import one_line
from .. import bugs
from ..store import Store
from . import logins, tls
from .logins import Login
from .token_store import TokenStore

_NAME = "firstbell"
_USER = "local"  # as `BrowserAuth` files its tokens
_PATIENCE = 30


def stored(login: Login) -> UserAuth:
    """It sends the token and refreshes it, and raises where a person would be needed."""
    app = OAuthApp(
        _NAME,
        store=_store(),
        server_settings={login.url: _settings(login)},
        client_metadata_url=_document(login),
        http_client_factory=_http,
    )
    return app.auth(login.url, user_id=_USER)


async def sign_in(login: Login, scopes: Sequence[str], port: int | None) -> Login:
    try:
        challenge = await _challenge(login.url) or _met_by_a_call(login.url)
        if login.client_id and not _document(login) and not login.issuer:
            found = await stored(Login(login.url)).discover()
            login = login._replace(issuer=str(found.authorization_server.issuer))
        if not login.in_browser:
            wanted = challenge.params.get("scope", "") if challenge else ""
            login = login._replace(scope=" ".join(scopes) or login.scope or wanted)
        settings = replace(_settings(login), scopes=list(scopes)) if scopes else _settings(login)
        if port:
            uri = f"http://localhost:{port}/callback"
            settings = replace(settings, redirect_uri=uri, allow_fixed_redirect_uri=True)
        auth = BrowserAuth(
            _NAME,
            store=_store(),
            server_settings={login.url: settings},
            client_metadata_url=_document(login),
            http_client_factory=_http,
        ).for_server(login.url)
        if login.in_browser:
            await authorize_in_browser(auth, challenge)
        else:
            await auth.delete_tokens(revoke=False)  # else an old token would hide a wrong secret
            await auth.get_access_token(challenge=challenge)
    except (OAuthError, httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise unusable(error, login.url) from None
    logins.save(login)
    with suppress(OAuthError):
        logins.note_token(login.url, f"Bearer {await auth.get_access_token()}")
    return login


async def sign_out(url: str) -> bool:
    """Revoke the tokens if the server lets us, and forget them in any case."""
    try:
        login = logins.find(url)
    except FirstbellError:  # the record is damaged, and the tokens may not be
        login = Login(url)
    if not login:
        return False
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                await stored(login).delete_tokens()
        await stored(login).delete_tokens(revoke=False)
    except OAuthError as error:
        raise unusable(error, url, "signing out") from None
    return logins.forget(url)


def unusable(error: Exception, url: str, doing: str = "signing in") -> FirstbellError:
    said = one_line(str(error).replace(url, "the server") or type(error).__name__, 400)
    cause: BaseException | None = error
    while cause and not isinstance(cause, sqlite3.Error):
        cause = cause.__cause__ or cause.__context__
    if not cause:
        return FirstbellError(f"{doing} failed: {said}")
    is_busy = isinstance(cause, sqlite3.OperationalError)
    cure = "Try again" if is_busy else "Delete it, and sign in again to each server"
    path = os.path.join(logins.folder(), "oauth.sqlite3")
    return FirstbellError(f"holds the tokens, and cannot be used ({cause}). {cure}", path=path)


async def _challenge(url: str) -> Challenge | None:
    """A server says where to sign in, and with which scopes, when it refuses a request."""
    challenges: list[Challenge] = []

    async def look(response: httpx2.Response) -> None:
        if challenge := Challenge.from_response(response, url):
            challenges.append(challenge)

    async with _http() as http:
        http.event_hooks["response"] = [look]
        # Whatever else is wrong with the server, the sign-in that follows will say.
        try:
            async with asyncio.timeout(_PATIENCE):
                async with Client(streamable_http_client(url, http_client=http)) as client:
                    await client.list_tools()
        except Exception as error:
            bugs.log(error, "asking the server how to sign in")
    return challenges[0] if challenges else None


def _met_by_a_call(url: str) -> Challenge | None:
    """Some servers list their tools to anyone, and say where to sign in only at a call."""
    header = logins.last_challenge(url)
    response = httpx2.Response(401, headers={"www-authenticate": header or ""})
    return Challenge.from_response(response, url) if header else None


def _settings(login: Login) -> ServerSettings:
    if not (login.client_id and login.issuer):
        return ServerSettings()
    client = RegisteredClient(
        issuer=login.issuer, client_id=login.client_id, client_secret=login.secret
    )
    if login.in_browser:
        return ServerSettings(client=client)
    return ServerSettings(client=client, grant=client_credentials, scopes=login.scope.split())


def _document(login: Login) -> str | None:
    """A client's id may be the URL of a document that describes it."""
    is_url = (login.client_id or "").startswith("https://")
    return login.client_id if is_url and not login.secret else None


def _store() -> TokenStore:
    Store().prepare()
    return TokenStore()


def _http() -> httpx2.AsyncClient:
    return httpx2.AsyncClient(verify=tls.context(), timeout=_PATIENCE)
