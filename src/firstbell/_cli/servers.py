"""A server that is given on the command line: its command after `--`, or `--url` with headers."""

import json
import os
import re
import shutil
from typing import Any

import click

from .._model.errors import FirstbellError
from .._model.servers import Endpoint, expand
from .options import Verb

header_option = click.option(
    "--header",
    "headers",
    multiple=True,
    metavar="H",
    help="'Name: value'. ${VAR} is expanded, which keeps a token out of the process list.",
)
_OPTIONS = (
    click.option("--url", metavar="URL", help="A remote server, in place of a server's command."),
    header_option,
    click.option(
        "--transport",
        type=click.Choice(["http", "sse", "ws"]),
        help=(
            "For --url. By default ws:// is ws, and the rest is http, or sse if it offers "
            "only that."
        ),
    ),
)


def remote_options(verb: Verb) -> Verb:
    for option in reversed(_OPTIONS):
        verb = option(verb)
    return verb


def endpoint(
    words: tuple[str, ...], url: str | None, headers: tuple[str, ...], transport: str | None
) -> Endpoint:
    if bool(words) == bool(url) or (words and (headers or transport)):
        raise click.UsageError(
            "Give either a server's command after --, or --url with its headers."
        )
    if url:
        return _remote(url, headers, transport)
    if not shutil.which(words[0]):
        raise FirstbellError(f"the server's command {words[0]!r} was not found on PATH")
    return Endpoint("stdio", words, dict(os.environ))


def transport_of(url: str) -> str:
    return "ws" if url.startswith("ws") else "http"


def http_endpoint(written: str, headers: tuple[str, ...] = ()) -> Endpoint:
    endpoint = _remote(written, headers, None)
    if endpoint.transport == "ws":
        raise FirstbellError("this command takes an http:// or https:// URL")
    return endpoint


def tool_arguments(given: str | None) -> Any:
    try:
        return json.loads(given or "{}")
    except (ValueError, RecursionError) as error:
        raise FirstbellError(f"--arguments is not JSON: {error}") from None


def _remote(written: str, headers: tuple[str, ...], transport: str | None) -> Endpoint:
    missing: list[str] = []
    url = expand(written, os.environ, missing)
    lines = [expand(header, os.environ, missing) for header in headers]
    if missing:
        raise FirstbellError(f"${{{missing[0]}}} is not set in the environment")
    if not re.match(r"(https?|wss?)://", url):
        raise FirstbellError("a server's URL starts with http://, https://, ws:// or wss://")
    return Endpoint(
        transport or transport_of(url),
        url=url,
        headers=dict(map(_header, lines)),
        written_url=written,
    )


def _header(line: str) -> tuple[str, str]:
    name, colon, value = (part.strip() for part in line.partition(":"))
    if not (
        colon
        and re.fullmatch(r"[\w-]+", name, re.ASCII)
        and value.isascii()
        and value.isprintable()
    ):
        # The header is not repeated in the error, as it may hold a token.
        raise FirstbellError("a --header is 'Name: value', on one line, in ASCII")
    return name, value
