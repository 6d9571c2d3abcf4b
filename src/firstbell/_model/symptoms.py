"""Other programs' messages, known by short fragments, and what each can mean."""

from typing import Literal, NamedTuple

# A pattern may capture `time` (with units), `server`, `tool` and `path`.
TIME = r"(?P<time>-?(?:[0-9.]{1,12} ?(?:ms|minutes?|seconds?|[hms])\b ?){1,3})"
WRAP = "No setting changes it. Put the server behind `firstbell wrap`, which answers early."

Fate = Literal["moved", "killed", "unknown", "unsent", "saved", "lost"]
FATES: dict[Fate, tuple[bool | None, str]] = {
    "moved": (
        True,
        "The work is still running, so a retry would run it twice. Its output is kept.",
    ),
    "killed": (
        False,
        "The work was ended part way, so a retry may repeat a write. What it printed before then "
        "is all the output there is.",
    ),
    "unknown": (
        None,
        "The work may still be running, so a retry may repeat a write. Its result is lost, unless "
        "the server keeps it.",
    ),
    "unsent": (False, "The work never began, so a retry is safe."),
    "saved": (False, "The work finished, so do not repeat it: its output is in a file."),
    "lost": (
        False,
        "The work finished, so a retry repeats any write. The part that was left out is not kept.",
    ),
}


class Cause(NamedTuple):
    name: str
    owner: str
    setting: str  # its key, unit and file
    fate: Fate
    remedy: str
    usual: tuple[float, ...] = ()  # its default seconds, over the releases
    evidence: Literal["measured", "source", "documented", "reports only", "inferred"] = "measured"
    tell: str = ""  # how to tell it from others with the same message
    twin: str = ""  # the same timer's name in a layer that wraps this program


class Symptom(NamedTuple):
    fragment: str
    pattern: str
    causes: tuple[Cause, ...]
    needs_time: bool = False  # a crash reads the same, so only a matching time makes it a timer
