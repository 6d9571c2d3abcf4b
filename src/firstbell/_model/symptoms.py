"""Other programs' messages, known by short fragments, and what each can mean.

A symptom is a pattern with the causes that give that wording. Finding one in a text gives a
sighting, which holds whatever numbers and names the message had. Which cause it really was is
decided later, against the time that the call lasted and the user's configuration.
"""

import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from . import durations

# A pattern may capture `time` (with units), `server`, `tool`, `path`, and `size` with `most`.
TIME = r"(?P<time>-?(?:[0-9.]{1,12} ?(?:[nm]s|milliseconds?|minutes?|seconds?|[hms])\b ?){1,3})"
WRAP = (
    "No setting changes it. Put the server behind `firstbell wrap`, which answers early: "
    "`firstbell wrap --install NAME`."
)

_A_START = (
    r"(?i)\binitiali[sz](?:e|ation)\b|handshak|failed to (?:connect|start|load tools|fetch tools)"
    r"|error connecting|tools/list|tools fetch failed|\(connect\)|during discovery"
    r"|discovering tools"
    r"|server/discover|\bstart-?up\b"
)
_A_CALL = r"(?i)tools/call|call(?:ing)? (?:MCP )?tool|tool (?:call|execution)|function call"

Evidence = Literal["measured", "source", "documented", "reports only", "inferred"]
Fate = Literal["moved", "killed", "unknown", "unsent", "saved", "lost", "refused", "unstarted"]


class Aftermath(NamedTuple):
    still_running: bool | None
    timed: bool  # a timer did it, not an output limit
    text: str


FATES: dict[Fate, Aftermath] = {
    "moved": Aftermath(
        True, True, "The work is still running, so a retry would run it twice. Its output is kept."
    ),
    "killed": Aftermath(
        False,
        True,
        "The work was ended part way, so a retry may repeat a write. What it printed before then "
        "is all the output there is.",
    ),
    "unknown": Aftermath(
        None,
        True,
        "The work may still be running, so a retry may repeat a write. Its result is lost, unless "
        "the server keeps it.",
    ),
    "unsent": Aftermath(False, True, "The work never began, so a retry is safe."),
    "saved": Aftermath(
        False, False, "The work finished, so do not repeat it: its output is in a file."
    ),
    "lost": Aftermath(
        False,
        False,
        "The work finished, so a retry repeats any write. The part that was left out is not kept.",
    ),
    "unstarted": Aftermath(False, False, "The server never started, so no work was done."),
    "refused": Aftermath(False, False, "Nothing was returned and nothing changed."),
}


class Cause(NamedTuple):
    name: str
    owner: str
    setting: str  # its key, unit and file, or "none"
    fate: Fate
    remedy: str
    usual: tuple[float, ...] = ()  # its default seconds, over the releases
    evidence: Evidence = "measured"
    hint: str = ""  # how to tell it from others with the same message
    twins: tuple[Any, ...] = ()  # causes that read the same, if only their timers are here
    host: str = ""  # the host whose files can confirm it
    role: str = ""  # such as bash.timeout, if that is not its name
    is_author: bool = False  # of words that other programs pass on
    only_if_here: bool = False  # it is no suspect unless the configuration has its timer

    @property
    def name_in_plans(self) -> str:
        """Only its own host's plan has a cause's role. Any other program's timer keeps its name."""
        return self.role if self.host and self.role else self.name

    @property
    def is_about_a_command(self) -> bool:
        return (self.role or self.name).startswith("bash.")


class Symptom(NamedTuple):
    fragment: str
    pattern: str
    causes: tuple[Cause, ...] = ()
    needs_time: bool = False  # a crash reads the same, so only a matching time makes it a timer
    needs: str = ""  # a pattern that must occur somewhere in the same text
    unless: str = ""  # and one that must not
    time_unit: str = ""  # of a `time` that the message gives as a bare number
    size_unit: str = ""


class LogFormat(NamedTuple):
    """A host's log that tells of one fault several times. Both patterns capture `server`."""

    about_a_server: str
    with_its_time: str  # the entry that counts; it also captures `time`, and perhaps `tool`


class Size(NamedTuple):
    """How large an output was, and the limit that it broke, as far as a message says."""

    unit: str
    was: float | None
    most: float | None


class Sighting(NamedTuple):
    """What one message says."""

    causes: tuple[Cause, ...]
    seconds: float | None = None
    server: str | None = None
    tool: str | None = None
    path: str | None = None
    needs_time: bool = False
    size: Size | None = None
    is_start: bool = False  # the words around it speak of a server's start
    url: str = ""  # that a proxy's log gives for the request


class Recogniser:
    """Finds symptoms in text. Where two match the same words, the earlier wins.

    Symptoms that differ only in their causes become one, in the place of the last. A library's
    own cause then stands before those of the hosts that are built on it.
    """

    def __init__(self, symptoms: Iterable[Symptom]) -> None:
        joined: dict[Symptom, list[Cause]] = {}
        for symptom in symptoms:
            wording = symptom._replace(causes=())
            joined[wording] = [*joined.pop(wording, ()), *symptom.causes]
        self._table: list[tuple[Symptom, list[str]]] = []
        for wording, causes in joined.items():
            causes.sort(key=lambda cause: bool(cause.host) and not cause.is_author)
            self._table.append((wording._replace(causes=tuple(causes)), clues(wording.pattern)))

    def narrowed_to(self, text: str) -> "Recogniser":
        """One that knows only what may be in a long text, and so is quicker on its parts."""
        letters = "".join(text.lower().split())  # a line may be wrapped anywhere
        narrowed = Recogniser(())
        for symptom, its_clues in self._table:
            if any(clue.replace(" ", "") in letters for clue in its_clues):
                narrowed._table.append((symptom, its_clues))
        return narrowed

    def __call__(self, text: str) -> list[Sighting]:
        text = " ".join(text.split())
        taken = bytearray(len(text))
        found: dict[object, tuple[int, Sighting]] = {}
        lower = text.lower()
        for symptom, its_clues in self._table:
            if not any(clue in lower for clue in its_clues):
                continue
            matches = list(re.finditer(symptom.pattern, text, re.IGNORECASE))
            if not matches or not _fits_context(symptom, text):
                continue
            for match in matches:
                start, end = match.span()
                if 1 not in taken[start:end]:
                    taken[start:end] = b"\1" * (end - start)
                    seen = _read(symptom, match.groupdict())
                    seen = seen._replace(is_start=speaks_of_a_start(text, start, end))
                    key = seen.causes[0].name, seen.seconds, seen.server, seen.size
                    found.setdefault(key, (start, seen))
        in_order = [seen for _, seen in sorted(found.values(), key=lambda each: each[0])]
        # One fault often shows twice, once without its details.
        detailed = {seen.causes[0].name for seen in in_order if _is_detailed(seen)}
        kept = [s for s in in_order if _is_detailed(s) or s.causes[0].name not in detailed]
        return [seen for seen in kept if not seen.needs_time] or kept


def speaks_of_a_start(text: str, start: int, end: int) -> bool:
    """Of the words at that place, and those near them."""
    near = text[max(0, start - 200) : end + 40]
    return bool(re.search(_A_START, near)) and not re.search(_A_CALL, near)


def clues(pattern: str) -> list[str]:
    """Plain words, in lower case, one of which is in any text that the pattern matches.

    Most of a long log holds none, and looking for a word is far quicker than trying a pattern.
    Each alternative gives the longest that it has outside its groups, which may be none at all.
    """
    bare = re.sub(r"\\.|\[(?:\\.|[^\]\\])*\]", "~", pattern)
    groups = 1
    while groups:
        bare, groups = re.subn(r"\([^()]*\)", "~", bare)
    bare = re.sub(r".(?:[?*]|\{[0-9,]*\})", "~", bare)  # what may be left out, or repeated
    return [max(re.split(r"[^\w ]", part), key=len).lower() for part in bare.split("|")]


def _fits_context(symptom: Symptom, text: str) -> bool:
    if symptom.needs and not re.search(symptom.needs, text, re.IGNORECASE):
        return False
    return not (symptom.unless and re.search(symptom.unless, text, re.IGNORECASE))


def _is_detailed(seen: Sighting) -> bool:
    return bool(seen.seconds or seen.server or seen.size)


def _read(symptom: Symptom, groups: dict[str, str | None]) -> Sighting:
    time, path = groups.get("time"), groups.get("path")
    was, most = _number(groups.get("size")), _number(groups.get("most"))
    return Sighting(
        symptom.causes,
        durations.read(time.lstrip("-") + symptom.time_unit) if time else None,
        groups.get("server"),
        groups.get("tool"),
        path.rstrip(".]")[:500] if path else None,
        symptom.needs_time,
        Size(symptom.size_unit, was, most) if was or most else None,
    )


def _number(text: str | None) -> float | None:
    digits = (text or "").replace(",", "")
    return float(digits) if re.fullmatch(r"[0-9]{1,15}(\.[0-9]{1,6})?", digits) else None
