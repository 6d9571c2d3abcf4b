"""What only a real call shows, in words."""

from collections.abc import Iterator

from .._diagnose import pages
from .._model.durations import roughly, show
from .._model.observed import ANY_BYTE, Loss, Observed
from .._model.text import counted, one_line

_SILENT = 0.95  # of a call's time


def failure(observed: Observed, *, expects_error: bool) -> str:
    """Why the call itself is no success, if it is not."""
    if observed.loss:
        return _lost(observed, observed.loss)
    if observed.error and not expects_error:
        return (
            f"The call ended in an error after {roughly(observed.takes_s)}: "
            f"{one_line(' '.join(observed.texts), 300).removesuffix('.')}. If that is the call you "
            "mean, add --error."
        )
    return ""


def summary(observed: Observed) -> str:
    connect, takes, silence = (
        show(round(seconds, 2))
        for seconds in (observed.connect_s, observed.takes_s, observed.longest_gap(*ANY_BYTE))
    )
    if observed.loss:
        return f"It connected in {connect}, and had {_signs_of_life(observed)} before the cut."
    return (
        f"It connected in {connect} and took {takes}, with {_signs_of_life(observed)} and a "
        f"longest silence of {silence}. It gave {observed.as_json()['chars']:,} characters. "
        "Any time below includes connecting."
    )


def warnings(observed: Observed, *, expects_error: bool) -> Iterator[str]:
    if observed.stray:
        yield f"The server {observed.stray.removesuffix('.')}. Logs belong on stderr."
    if expects_error and not observed.error:
        yield "--error expects an error, and the result was none."


def notes(observed: Observed) -> Iterator[str]:
    if observed.is_json_reply:
        yield "Its reply was application/json, which cannot carry progress or keep-alives."
    if observed.keepalives:
        yield "Keep-alives hold off a proxy's timer, but not one that waits for progress."
    if observed.probe_s:
        yield (
            "The server ignores `server/discover`. A host that tries it first waits longer to "
            "connect than is counted here: answer an unknown method with an error."
        )


def _signs_of_life(observed: Observed) -> str:
    said = (
        f"{counted(observed.progress, 'report')} of progress"
        if observed.progress
        else "no progress"
    )
    return f"{said}, {counted(observed.keepalives, 'keep-alive')}" if observed.keepalives else said


def _lost(observed: Observed, loss: Loss) -> str:
    after, silence = roughly(observed.takes_s), observed.last_silence_s
    when = f"{after} of silence"
    if silence < _SILENT * observed.takes_s:
        when = f"{after}, the last {roughly(silence)} of them silent"
    if loss.kind == "given up":
        return f"The call was given up after {when}, at --timeout."
    if loss.kind == "closed":
        return (
            f"The call was cut after {when}: its response ended with no result. A proxy's timer "
            "rang, or the server crashed."
        )
    author = pages.author(loss.page)
    if loss.page and (author or loss.page.status in (504, 524)):
        whose = f"; its error page is {author.owner}'s" if author else ""
        advice = f" The setting is {author.setting}. {author.remedy}" if author else ""
        return f"The call was cut after {when} by a proxy (HTTP {loss.page.status}{whose}).{advice}"
    return f"The call was cut after {when}: the server {loss.said}."
