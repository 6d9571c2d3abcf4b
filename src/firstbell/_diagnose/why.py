"""What cut a call."""

import os
import time

from .._config import Config
from .._files import disk
from .._model import durations
from .._model.errors import FirstbellError
from . import messages, transcripts
from .history import History
from .incident import Incident, Judge

MOST_TEXT_BYTES = 16 << 20
NOT_A_TIMER = "This is not a timer's or an output limit's message, as far as firstbell knows."
_CUT_OFF = (
    "This is not a timer's message on its own: a crash or a lost connection reads the same. "
    "--after, the time that the call lasted, shows whether a timer fits."
)


def why(
    config: Config,
    source: str | os.PathLike[str] | None = None,
    *,
    after: float | None = None,
    since: float | None = None,
) -> list[Incident]:
    """Incidents in a message (a `str`), or in a log, transcript or folder (a `Path`).

    With no source, the project's transcripts are read; `since` keeps the last so many seconds.
    `after` is how long the call lasted, which tells causes with one wording apart.
    """
    durations.require("after", after)
    durations.require("since", since)
    if isinstance(source, str):  # it may be a tool's output, so it never names a file
        return from_text(config, source, after)[0]
    path = os.fspath(source) if source else None
    if path and not is_transcript(path):
        return from_text(config, read_log(path), after)[0]
    start = time.time() - since if since else 0
    history = History(config, start)
    history.read(transcript_files(config, path, start))
    return history.incidents


def from_text(config: Config, text: str, after: float | None) -> tuple[list[Incident], str]:
    """The incidents, or what to say if there is none."""
    if len(text) > MOST_TEXT_BYTES:
        raise FirstbellError(f"the text is over the limit of {MOST_TEXT_BYTES >> 20} MiB")
    judge, incidents, otherwise = Judge(config), [], NOT_A_TIMER
    for seen, logged in messages.sightings(text):
        lasted = after if logged is None else logged
        if causes := judge.rank(seen, lasted):
            incidents.append(judge.tell(seen, causes, lasted))
        else:
            otherwise = _CUT_OFF
    return incidents, "" if incidents else otherwise


def read_log(path: str) -> str:
    return disk.decode(disk.read(path, MOST_TEXT_BYTES))


def is_transcript(path: str) -> bool:
    if os.path.isdir(path) or path.lower().endswith(".jsonl"):
        return True
    return looks_like_rows(disk.sample(path, 4096).head)


def looks_like_rows(head: bytes) -> bool:
    return head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{") and b'"sessionId"' in head


def transcript_files(
    config: Config, path: str | None, since: float, *, everywhere: bool = False
) -> list[str]:
    where = config._setup.where
    if path is None and where is None:
        raise FirstbellError("a Config made in code has no transcripts: give a message or a path")
    if path is None and where:
        path = transcripts.project_folder(where.user_folder, where.project)
        path = os.path.dirname(path) if everywhere else path
    elif path and not os.path.isdir(path):
        # A session's subagents have files of their own, in a folder named after it.
        return [
            path,
            *transcripts.files_under(os.path.join(os.path.splitext(path)[0], "subagents")),
        ]
    return [each for each in transcripts.files_under(str(path)) if os.path.getmtime(each) >= since]
