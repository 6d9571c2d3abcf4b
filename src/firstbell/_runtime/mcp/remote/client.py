"""HTTP requests with the user's headers and login, and no limit but that on a message's size."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import aclosing, suppress
from typing import cast

import httpx2

from ...._files.jsondoc import parsed
from ...._model.errors import FirstbellError
from ...._model.servers import Endpoint
from .. import child, tls
from ..signed import Signer
from . import failures
from .failures import CutError, FailedError
from .ledger import error_of

EVENTS = "text/event-stream"
_MOST_REDIRECTS = 5
_MOST_ERROR_BYTES = 1 << 20
_PROXIES = "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY"
# A call that crosses the server's closing of an idle connection is lost, and cannot be repeated.
# gunicorn closes one after 2 s, and uvicorn, Node and Apache after 5 s.
_POOL = httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=1.5)
_BEFORE_SENDING = (
    httpx2.ConnectError,
    httpx2.InvalidURL,
    httpx2.ProxyError,
    httpx2.UnsupportedProtocol,
    FirstbellError,
)


class RefusalError(FailedError):
    """An HTTP error status, with its headers and the start of its body."""

    def __init__(self, failure: FailedError, headers: Mapping[str, str], body: str) -> None:
        super().__init__(failure.what, failure.fate, failure.status, failure.said)
        self.headers, self.body = headers, body


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self.url = endpoint.url
        self._signer = Signer(endpoint)
        headers, trusted = httpx2.Headers(dict(endpoint.headers)), tls.context()
        try:
            self._http = httpx2.AsyncClient(
                headers=headers,
                verify=trusted,
                timeout=None,
                event_hooks={"response": [self._signer.hear]},
                limits=_POOL,
            )
        except ImportError:
            raise FirstbellError(f"a SOCKS proxy in {_PROXIES} needs the package socksio") from None
        except (httpx2.InvalidURL, ValueError):  # their words may quote a password
            raise FirstbellError(f"{_PROXIES} is no proxy's URL, or NO_PROXY is invalid") from None

    async def request(
        self, verb: str, url: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> httpx2.Response:
        """A successful response, which the caller closes. All else is a `FailedError`."""
        for _ in range(_MOST_REDIRECTS):
            response = await self._send(verb, url, headers, body)
            if response.is_success:
                return response
            async with aclosing(response):
                if not response.has_redirect_location:
                    raise await self._refusal(response)
            url = _redirected(response)
        raise FailedError("redirects in a circle", "refused")

    async def close(self) -> None:
        await self._http.aclose()

    async def _send(
        self, verb: str, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> httpx2.Response:
        try:
            request = self._http.build_request(verb, url, headers=dict(headers), content=body)
            return await self._signer.send(self._http, request)
        except _BEFORE_SENDING as error:
            raise failures.of_error(error, self.url, "never sent") from error
        except httpx2.LocalProtocolError:  # its words would quote the header
            raise FailedError("was given a header that HTTP forbids", "never sent") from None
        except (httpx2.RemoteProtocolError, httpx2.ReadError) as error:
            raise CutError from error
        except httpx2.HTTPError as error:
            raise failures.of_error(error, self.url) from error

    async def _refusal(self, response: httpx2.Response) -> RefusalError:
        body = ""
        if not has_events(response):
            with suppress(FailedError):
                body = await body_of(response, _MOST_ERROR_BYTES)
        said = error_of(parsed(body))
        return RefusalError(
            failures.of_status(response.status_code, said, self._signer.advice()),
            response.headers,
            body,
        )


def has_events(response: httpx2.Response) -> bool:
    return str(response.headers.get("content-type", "")).lower().startswith(EVENTS)


def is_near(target: httpx2.URL, origin: httpx2.URL) -> bool:
    """Headers may hold a token, which goes to no other server."""
    return (target.scheme, target.netloc) == (origin.scheme, origin.netloc)


def tell_of_bytes(response: httpx2.Response, on_bytes: Callable[[], None]) -> None:
    response.stream = _Told(cast(httpx2.AsyncByteStream, response.stream), on_bytes)


async def body_of(response: httpx2.Response, most: int | None = None) -> str:
    body, most = bytearray(), most or child.MOST_MESSAGE_BYTES
    try:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > most:
                raise too_large()
    except httpx2.RequestError as error:
        raise CutError from error
    return body.decode("utf-8-sig", "replace")


def too_large() -> FailedError:
    return FailedError(f"sent a message of over {child.MOST_MESSAGE_BYTES >> 20} MiB")


def _redirected(response: httpx2.Response) -> str:
    origin, status = response.url, response.status_code
    target = origin.join(response.headers["location"])
    is_upgrade = origin.port is None and is_near(target, origin.copy_with(scheme="https"))
    keeps_method = status in (307, 308) or response.request.method == "GET"
    if keeps_method and (is_near(target, origin) or is_upgrade):
        return str(target)
    shown = f"{target.scheme}://{target.netloc.decode()}"  # the rest may hold a key
    what = f"redirects to a URL at {shown} (HTTP {status}). If you trust that one, give it instead"
    raise FailedError(what, "refused" if keeps_method else "unknown")


class _Told(httpx2.AsyncByteStream):
    def __init__(self, inner: httpx2.AsyncByteStream, on_bytes: Callable[[], None]) -> None:
        self._inner = inner
        self._on_bytes = on_bytes

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._inner:
            self._on_bytes()
            yield chunk

    async def aclose(self) -> None:
        await self._inner.aclose()
