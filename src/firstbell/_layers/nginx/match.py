"""Which server and location handle a request."""

import posixpath
import re
from collections.abc import Sequence
from enum import IntEnum
from urllib.parse import SplitResult, unquote

from ..._files import patterns
from ..._model.errors import FirstbellError
from ..._model.path import is_secure
from .reader import Directive

Chain = tuple[Directive, ...]  # the enclosing blocks, outermost first
_MOST_REDIRECTS = 10


class _Name(IntEnum):
    """Kinds of `server_name`. The greatest that matches wins."""

    REGEX = 1
    TRAILING_WILDCARD = 2
    LEADING_WILDCARD = 3
    EXACT = 4


def port_of(url: SplitResult) -> int:
    return url.port or (443 if is_secure(url) else 80)


def ports(server: Directive) -> set[int]:
    return {_port_of(listen) for listen in server.all("listen")} or {80}


def _port_of(listen: Directive) -> int:
    port = re.fullmatch(r"(?:.*:)?([0-9]{1,5})", listen.args[0] if listen.args else "")
    return int(port[1]) if port else 80


def is_tls(server: Directive) -> bool:
    return any("ssl" in listen.args for listen in server.all("listen"))


def server(servers: Sequence[Directive], url: SplitResult) -> Directive:
    """The one whose name fits best, else the default for the URL's port."""
    host = (url.hostname or "").rstrip(".")
    fits = [
        (fit, each)
        for each in servers
        for given in each.all("server_name")
        for name in given.args
        if (fit := _name_fit(name, host, given))
    ]
    if fits:
        return max(fits, key=lambda each: each[0])[1]
    port = port_of(url)
    is_mapped = not any(port in ports(each) for each in servers)
    defaults = (
        each
        for each in servers
        for listen in each.all("listen")
        if {"default_server", "default"} & set(listen.args)
        and (is_mapped or _port_of(listen) == port)
    )
    return next(defaults, servers[0])


def _name_fit(name: str, host: str, at: Directive) -> tuple[_Name, int] | None:
    """The kind of name, and among wildcards its length."""
    if name.startswith("~"):
        return (_Name.REGEX, 0) if _search(name[1:], host, at, re.IGNORECASE) else None
    name = name.lower()
    if name == host:
        return _Name.EXACT, 0
    if name.startswith(("*.", ".")) and (host.endswith(name.lstrip("*")) or name == f".{host}"):
        return _Name.LEADING_WILDCARD, len(name.lstrip("*"))
    if name.endswith(".*") and host.startswith(name[:-1]):
        return _Name.TRAILING_WILDCARD, len(name)
    return None


def normalised(path: str) -> str:
    path = re.sub(r"/+", "/", unquote(path) or "/")
    clean = posixpath.normpath(path)
    return clean + "/" if path.endswith(("/", "/.", "/..")) and clean != "/" else clean


def kind_of(location: Directive) -> tuple[str, str]:
    """A location's modifier and its pattern. They need no space between them."""
    if len(location.args) == 2:
        return location.args[0], location.args[1]
    found = re.match(r"(=|~\*|~|\^~|)(.*)", location.args[0], re.DOTALL)
    assert found
    return found[1], found[2]


def location(parent: Directive, path: str) -> tuple[Chain, bool]:
    """The nested locations that match, and whether the match is final (exact, or a regex)."""
    found = [(*kind_of(each), each) for each in parent.all("location")]
    for modifier, pattern, each in found:
        if modifier == "=" and pattern == path:
            return (each,), True
    chain: Chain = ()
    prefixes = [each for each in found if each[0] in ("", "^~") and path.startswith(each[1])]
    if prefixes:
        modifier, _, longest = max(prefixes, key=lambda each: len(each[1]))
        inner, final = location(longest, path)
        chain = (longest, *inner)
        if final or modifier == "^~":
            return chain, final
    for modifier, pattern, each in found:
        if modifier.startswith("~") and _search(
            pattern, path, each, re.IGNORECASE if "*" in modifier else 0
        ):
            return (each, *location(each, path)[0]), True
    return chain, False


def adds_slash(server: Directive, path: str) -> bool:
    """With `location /mcp/` proxied and nothing for `/mcp` itself, nginx answers 301."""
    plain = {
        kind_of(each)[1]: each
        for each in server.all("location")
        if not kind_of(each)[0].startswith("~")
    }
    return path not in plain and f"{path}/" in plain and bool(plain[f"{path}/"].all("proxy_pass"))


def resolve(server: Directive, path: str) -> tuple[Chain, str, str]:
    """Follow rewrites and `try_files`. Give the locations, the last path, and any early answer."""
    path, flag = _rewritten(server, path)
    chain: Chain = ()
    for _ in range(_MOST_REDIRECTS):
        if flag == "answered":
            return chain, path, "answers it itself, with a return or a redirect"
        if not path.startswith("@") and adds_slash(server, path):
            return (), path, "answers 301, to the same path with a slash at its end"
        named = [each for each in server.all("location") if each.args == (path,)]
        chain = tuple(named[:1]) if path.startswith("@") else location(server, path)[0]
        if not chain:
            return (), path, "has no location for it"
        before, (path, flag) = path, _rewritten(chain[-1], path)
        if flag == "answered" or (flag != "break" and (flag == "last" or path != before)):
            continue
        fallbacks = [each.args[-1] for each in chain[-1].all("try_files") if len(each.args) > 1]
        if not fallbacks or not fallbacks[0].startswith(("@", "/")) or fallbacks[0] == path:
            return chain, path, ""
        path = fallbacks[0].partition("?")[0]
    return (), path, "redirects it in a circle, and answers 500"


def _rewritten(block: Directive, path: str) -> tuple[str, str]:
    for each in block.block or ():
        if each.name == "return":
            return path, "answered"
        if each.name == "break":
            return path, "break"
        if (
            each.name == "rewrite"
            and len(each.args) > 1
            and (groups := _search(each.args[0], path, each))
        ):
            target, flag = each.args[1], "".join(each.args[2:3])
            if flag in ("redirect", "permanent") or target.startswith(
                ("http://", "https://", "$scheme")
            ):
                return path, "answered"
            values = {"uri": path, "request_uri": path, **{str(n): g for n, g in enumerate(groups)}}
            path = _substituted(target, values).partition("?")[0][:4096]
            if flag:
                return path, flag
    return path, ""


def _substituted(target: str, values: dict[str, str]) -> str:
    return re.sub(r"\$([0-9]|\w+)", lambda found: values.get(found[1], ""), target)


def _search(pattern: str, text: str, at: Directive, flags: int = 0) -> tuple[str, ...] | None:
    try:
        return patterns.search(re.sub(r"\(\?<(?=[A-Za-z_])", "(?P<", pattern), text, flags)
    except ValueError as error:
        raise FirstbellError(
            f"the pattern cannot be judged here: {error}", path=at.path, line=at.line
        ) from None
