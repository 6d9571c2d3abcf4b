"""Adds the user's stored login to a remote server's requests, and says how to get one."""

import os
import shlex
from typing import TYPE_CHECKING

import httpx2

from ..._files.jsondoc import parsed, table
from ..._model.servers import Endpoint, expand
from . import logins
from .logins import Login

if TYPE_CHECKING:
    from mcp.client.oauth import OAuthError, UserAuth

_STARTING = ("server/discover", "initialize", "notifications/initialized", "tools/list")


class Signer:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._login: Login | None = None
        self._auth: UserAuth | None = None
        self._scopes: list[str] = []  # all that the next sign-in should ask for
        self._challenge = ""  # the latest WWW-Authenticate header
        self._noted_token = ""

    async def send(self, http: httpx2.AsyncClient, request: httpx2.Request) -> httpx2.Response:
        """The login is looked up each time, so that a sign-in takes effect with no restart."""
        login = None if self._has_own_header() else logins.find(self._endpoint.url)
        if not login:
            return await http.send(request, stream=True)
        if not self._auth and (response := await self._with_last_token(http, request)):
            return response
        from mcp.client.oauth import OAuthError

        from . import oauth

        if not self._auth or login != self._login:
            self._login, self._auth = login, oauth.stored(login)
        try:
            response = await http.send(request, stream=True, auth=self._auth)
        except OAuthError as error:
            return await self._refusal(error, self._auth, request)
        token = response.request.headers.get("authorization", "")
        if response.is_success and token != self._noted_token:
            logins.note_token(login.url, token)
            self._noted_token = token
        return response

    async def hear(self, response: httpx2.Response) -> None:
        """Of each response, even one that the SDK keeps to itself."""
        if header := response.headers.get("www-authenticate"):
            self._challenge = header
            is_for_login = response.status_code == 401 and not self._has_own_header()
            if is_for_login and not _is_part_of_a_start(response.request):
                logins.note_challenge(self._endpoint.url, header)  # `login` calls no tool

    def advice(self) -> str:
        if self._has_own_header():
            return "It refused the Authorization header that was given"
        # As written, so that a variable's value is not shown. `login` expands it too.
        url = self._endpoint.written_url or self._endpoint.url
        may_hold_a_key = url == self._endpoint.url and ("?" in url or "@" in url)
        has_a_hosts_own_syntax = expand(url, os.environ, []) != self._endpoint.url
        words = [
            "firstbell",
            "login",
            "ITS_URL" if may_hold_a_key or has_a_hosts_own_syntax else url,
        ]
        for scope in self._scopes:
            words += ["--scope", scope[:200]]
        return f"To sign in, run `{shlex.join(words)}`, or give a token in a header"

    async def _with_last_token(
        self, http: httpx2.AsyncClient, request: httpx2.Request
    ) -> httpx2.Response | None:
        """The SDK takes a second to import, which a start cannot spare. No call is tried twice."""
        token = logins.last_token(self._endpoint.url)
        if not token or not _is_part_of_a_start(request):
            return None
        request.headers["authorization"] = token
        response = await http.send(request, stream=True)
        if response.status_code not in (401, 403):
            return response
        await response.aclose()
        del request.headers["authorization"]
        return None

    async def _refusal(
        self, error: "OAuthError", auth: "UserAuth", request: httpx2.Request
    ) -> httpx2.Response:
        """The SDK raises where the user must sign in again, and keeps the response to itself."""
        from mcp.client.oauth import AuthorizationRequiredError, Challenge

        from . import oauth

        if isinstance(error, AuthorizationRequiredError):
            asked = error.challenge.params if error.challenge else {}
        elif error.error_code == "insufficient_scope":  # of a client that signs in with a secret
            refusal = httpx2.Response(403, headers={"www-authenticate": self._challenge})
            challenge = Challenge.from_response(refusal, self._endpoint.url)
            asked = {**(challenge.params if challenge else {}), "error": "insufficient_scope"}
        else:
            raise oauth.unusable(error, self._endpoint.url)
        if wanted := asked.get("scope", "").split():
            given = self._login.scope.split() if self._login else []
            self._scopes = list(dict.fromkeys([*given, *(await auth.status()).scopes, *wanted]))
        status = 403 if asked.get("error") == "insufficient_scope" else 401
        return httpx2.Response(status, request=request)

    def _has_own_header(self) -> bool:
        return any(name.lower() == "authorization" for name in self._endpoint.headers)


def _is_part_of_a_start(request: httpx2.Request) -> bool:
    return not request.content or table(parsed(request.content.decode())).get("method") in _STARTING
