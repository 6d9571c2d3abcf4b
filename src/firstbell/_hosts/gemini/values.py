"""The keys of settings.json that bear on a call, and how Gemini CLI reads their values."""

import math
import re
from collections.abc import Mapping
from typing import Any

from ..._files.jsondoc import is_number

SERVERS = "mcpServers"
IDLE = ("tools", "shell", "inactivityTimeout")
THRESHOLD = ("tools", "truncateToolOutputThreshold")
REQUEST = ("model", "requestTimeoutMs")

_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::-([^}]*))?\})")
_NUMBER = re.compile(r"\s*[+-]?(?:[0-9]{1,30}\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?\s*")


def expanded(text: str, environ: Mapping[str, str]) -> str:
    """With `$VAR`, `${VAR}` and `${VAR:-default}` filled in, where there is a value."""

    def value(found: re.Match[str]) -> str:
        return environ.get(found[1] or found[2]) or (found[0] if found[3] is None else found[3])

    return _VARIABLE.sub(value, text)


def is_unknown(value: Any, environ: Mapping[str, str]) -> bool:
    """Whether it names a variable that is not set here, though it may be where the host runs."""
    return isinstance(value, str) and bool(_VARIABLE.search(expanded(value, environ)))


def number(value: Any, environ: Mapping[str, str]) -> float | None:
    """None gives the default. Text that is no number becomes NaN, as in JavaScript."""
    if value is None or is_unknown(value, environ):
        return None
    if isinstance(value, str) and _NUMBER.fullmatch(text := expanded(value, environ)):
        return float(text)
    return float(value) if is_number(value) else math.nan
