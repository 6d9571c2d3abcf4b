"""Why a request has no answer, and whether the server can have acted on it."""

from typing import Any, Literal

from ...._model.errors import FirstbellError
from ...._model.text import one_line
from ... import notices

Fate = Literal["never sent", "refused", "unknown"]
OUTCOMES: dict[Fate, str] = {
    "never sent": notices.NEVER_SENT,
    "refused": "The call was not run.",
    "unknown": "The outcome of the call is unknown, and it was not retried.",
}
CUT = "closed its response before the result: it crashed, or a proxy's timer rang"
UNAUTHORIZED = (401, 403)
# These are said of a request as such. Any other status may come from a tool that ran.
_TURNED_AWAY = (*UNAUTHORIZED, 405, 406, 411, 413, 414, 415, 429, 431)
_TOO_SLOW_LARGE_OR_SOON = (408, 413, 429)


class FailedError(Exception):
    """`what` follows the server's name, and has no URL or header. `said` is a JSON-RPC error."""

    def __init__(
        self, what: str, fate: Fate = "unknown", status: int = 0, said: dict[str, Any] | None = None
    ) -> None:
        super().__init__(what)
        self.what, self.fate, self.status, self.said = what, fate, status, said


class CutError(FailedError):
    def __init__(self) -> None:
        super().__init__(CUT)


def is_of_one_request(failure: FailedError) -> bool:
    """A new connection would not help, and would lose what the server keeps in its session."""
    return isinstance(failure, CutError) or failure.status in _TOO_SLOW_LARGE_OR_SOON


def of_status(status: int, said: dict[str, Any] | None, how_to_sign_in: str) -> FailedError:
    words = f" ({one_line(said['message'], 300)})" if said else ""
    what = f"answered HTTP {status}{words}"
    if status in UNAUTHORIZED:
        what = f"wants authorization: HTTP {status}{words}. {how_to_sign_in}"
    elif status in (504, 524):
        what += ", so a proxy's timer probably rang"
    return FailedError(what, "refused" if status in _TURNED_AWAY else "unknown", status, said)


def of_error(error: BaseException, url: str, fate: Fate = "unknown") -> FailedError:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, FailedError):
        return error
    if isinstance(error, FirstbellError):
        return FailedError(f"could not be used: {error}", fate)
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ConnectionRefusedError):
            return FailedError("refused the connection", fate)
        if isinstance(cause, OSError):  # the innermost one says most
            error = cause
        if isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        else:
            cause = cause.__cause__ or cause.__context__
    said = str(error).replace(url or "\0", "its URL").removesuffix(".")
    return FailedError(f"could not be used: {one_line(said, 600) or type(error).__name__}", fate)
