"""Which servers the user has signed in to, and how. The tokens are in the SDK's store beside it."""

import hashlib
import json
import os
from contextlib import suppress
from typing import NamedTuple

from ..._files import disk
from ..._files.jsondoc import parsed, table
from ..._model.errors import FirstbellError
from ..store import Store

FORMAT = 1


class Login(NamedTuple):
    """It may hold a secret: never show it."""

    url: str
    client_id: str | None = None
    secret: str | None = None
    issuer: str | None = None  # the only authorization server that gets the secret
    in_browser: bool = True
    scope: str = ""  # what each grant asks for, where no browser is used


def folder() -> str:
    return os.path.join(Store().folder, "logins")


def find(url: str) -> Login | None:
    path = _path(url)
    if not os.path.exists(path):
        return None
    with suppress(ValueError, TypeError, RecursionError):
        match json.loads(disk.decode(disk.read(path))):
            case {"format": int(found)} if found > FORMAT:
                raise FirstbellError("was written by a newer firstbell", path=path)
            case {"format": int(), "login": dict(fields)}:
                return Login(**fields)
    raise FirstbellError("is not a record of a login; `firstbell logout` removes it", path=path)


def save(login: Login) -> None:
    os.makedirs(folder(), 0o700, exist_ok=True)
    _forget_notes(login.url)
    disk.replace(
        _path(login.url), json.dumps({"format": FORMAT, "login": login._asdict()}).encode()
    )


def last_token(url: str) -> str | None:
    """The Authorization header that last worked."""
    return _noted(_path(url, "token"), "authorization")


def note_token(url: str, token: str) -> None:
    if token != last_token(url) and os.path.exists(_path(url)):
        _note(_path(url, "token"), "authorization", token)


def last_challenge(url: str) -> str | None:
    """The WWW-Authenticate header with which a call was last refused."""
    return _noted(_path(url, "challenge"), "challenge")


def note_challenge(url: str, header: str) -> None:
    _note(_path(url, "challenge"), "challenge", header)


def forget(url: str) -> bool:
    _forget_notes(url)
    try:
        os.unlink(_path(url))
    except FileNotFoundError:
        return False
    return True


def _noted(path: str, key: str) -> str | None:
    """A note is only a copy, so a bad one is passed over."""
    with suppress(FirstbellError):
        record = table(parsed(disk.decode(disk.read(path))))
        if record.get("format") == FORMAT and isinstance(text := record.get(key), str):
            return text
    return None


def _note(path: str, key: str, text: str) -> None:
    with suppress(FirstbellError, OSError):
        Store().prepare()
        os.makedirs(folder(), 0o700, exist_ok=True)
        disk.replace(path, json.dumps({"format": FORMAT, key: text}).encode())


def _forget_notes(url: str) -> None:
    for ending in ("token", "challenge"):
        with suppress(FileNotFoundError):
            os.unlink(_path(url, ending))


def _path(url: str, ending: str = "json") -> str:
    return os.path.join(folder(), f"{hashlib.sha256(os.fsencode(url)).hexdigest()[:32]}.{ending}")
