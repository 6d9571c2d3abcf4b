"""nginx as a reverse proxy: a whole configuration, or a fragment of one."""

import re

from ..._files import disk
from ..._model.errors import FirstbellError
from ..._model.path import Given, Layer

_LOOKS_LIKE = re.compile(
    r"(?m)^\s*(?:(?:http|events|server)\s*\{|(?:location|upstream|include|proxy_\w+)\s)"
)


def claims(given: Given) -> bool:
    named = given.path.lower().endswith(".conf")
    return named or (not given.in_folder and bool(_LOOKS_LIKE.search(disk.decode(given.data))))


def read(given: list[Given]) -> Layer:
    from .layer import Nginx

    mains = [
        each for each in given if each.path.replace("\\", "/").endswith("/nginx.conf")
    ] or given
    if len(mains) > 1:
        raise FirstbellError(
            "is one of several nginx files in that folder: name the main one", path=mains[0].path
        )
    return Nginx(mains[0])
