"""Find timers' messages in pasted text or a log."""

import re
from collections.abc import Iterator
from functools import cache

from .._layers import registry
from .._model import durations
from .._model.symptoms import TIME, Symptom
from .incident import Sighting

_DECORATION = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[⎿│┃▌\ufeff]|^>+ ", re.MULTILINE)
_ENTRY = re.compile(r"^(?=\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:|(?:DEBUG|ERROR)\]))", re.MULTILINE)
_DEBUG = re.compile(r'\[(?:DEBUG|ERROR)\] MCP server "(?P<server>[^"]+)"')
# Claude Code's debug log tells of one fault several times. These entries have its time.
_FAILED = re.compile(
    r'MCP server "(?P<server>[^"]+)": '
    rf"(?:Tool '(?P<tool>[^']+)'|Connection) failed after {TIME}"
)
_WORTH_A_LOOK = re.compile(
    r"(?i)time|truncat|exceed|large|progress|result|running|fail|answer|stream|cancel|stopped|upstream|mid-call|background|terminat|clos|I/O|deadline|bytes"
)


@cache
def _table() -> list[tuple[re.Pattern[str], Symptom]]:
    table = registry.symptoms()
    return [(re.compile(s.pattern, re.IGNORECASE), s) for group in table.values() for s in group]


def sightings(text: str) -> Iterator[tuple[Sighting, float | None]]:
    """Each message in a text, with the time that its log entry says the call lasted."""
    text = _DECORATION.sub(" ", text).replace('\\"', '"').replace("\\n", "\n")
    entries = _ENTRY.split(text.translate({0x201C: '"', 0x201D: '"'}))
    timed = {failed["server"] for failed in _FAILED.finditer(text)}
    for entry in filter(_WORTH_A_LOOK.search, entries):
        failed, logged = _FAILED.search(entry), _DEBUG.search(entry)
        if logged and logged["server"] in timed and not failed:
            continue
        # A terminal wraps lines anywhere, in a word too.
        unwrapped = re.sub(r"\r?\n *", "", entry)
        for seen in in_message(entry) or (in_message(unwrapped) if unwrapped != entry else ()):
            if failed:
                seen = seen._replace(server=failed["server"], tool=failed["tool"])
            yield seen, durations.read(failed["time"]) if failed else None


def in_message(text: str) -> list[Sighting]:
    text = " ".join(text.split())
    taken = bytearray(len(text))
    found: dict[object, tuple[int, Sighting]] = {}
    for pattern, symptom in _table():
        for match in pattern.finditer(text):
            start, end = match.span()
            if 1 not in taken[start:end]:
                taken[start:end] = b"\1" * (end - start)
                seen = _read(symptom, match.groupdict())
                found.setdefault((seen.causes[0].name, seen.seconds, seen.server), (start, seen))
    # One fault often shows twice, once without its details.
    detailed = {seen.causes[0].name for _, seen in found.values() if seen.seconds or seen.server}
    kept = [
        (at, seen)
        for at, seen in found.values()
        if seen.seconds or seen.server or seen.causes[0].name not in detailed
    ]
    sure = [each for each in kept if not each[1].needs_time]
    return [seen for _, seen in sorted(sure or kept, key=lambda each: each[0])]


def _read(symptom: Symptom, groups: dict[str, str | None]) -> Sighting:
    time, path = groups.get("time"), groups.get("path")
    return Sighting(
        symptom.causes,
        durations.read(time.lstrip("-")) if time else None,
        groups.get("server"),
        groups.get("tool"),
        path.rstrip(".")[:500] if path else None,
        symptom.needs_time,
    )
