"""Spring's own limits on a query, which hold for every data source in the file."""

import re

from ..._model.errors import place
from ..._model.timers import Binding
from .drivers import S
from .reader import Property
from .sheet import Sheet

# For each key, the timer that it sets and the queries that it covers.
KEYS = {
    "spring.jdbc.template.querytimeout": ("queryTimeout", "made through JdbcTemplate"),
    "spring.transaction.defaulttimeout": ("transactionTimeout", "in a Spring transaction"),
}
_UNITS = {"": 1, "ns": 1e-9, "us": 1e-6, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_ISO = re.compile(
    r"p(?:(\d{1,9})d)?(?:t(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,9}(?:\.\d+)?)s)?)?", re.ASCII
)


def read(keys: dict[str, Property], sheet: Sheet) -> None:
    if at := keys.get("spring.mvc.async.requesttimeout"):
        where = place(at.path, at.line)
        sheet.notes.append(f"{at.key} ({where}) also ends a streamed request. It is not shown.")
    for key, (name, covered) in KEYS.items():
        if not (at := keys.get(key)) or at.unresolved:
            continue
        seconds = _seconds(at.value.lower())
        if seconds is None:
            message = f"Spring would refuse this: {at.shown!r} is not a duration."
            suggestion = "Write one whole number and a unit, as 90s, or PT1M30S."
            sheet.report(at, "config-rejected", message, suggestion)
        elif 0 < seconds < 1:
            message = f"{at.name} is cut to whole seconds, so {at.shown} sets no limit."
            sheet.report(at, "no-effect", message, "Write 1s or more.")
        elif seconds >= 1:
            sheet.add(name, Binding.WALL, int(seconds), [at.origin("applied")], unit=S)
            sheet.notes.append(
                f"The query is taken to be {covered}. Spring's rules were read, not measured."
            )


def _seconds(text: str) -> float | None:
    """A `Duration` whose bare number is seconds."""
    if (found := re.fullmatch(r"([+-]?[0-9]{1,15})([a-z]*)", text)) and found[2] in _UNITS:
        return int(found[1]) * _UNITS[found[2]]
    if (found := _ISO.fullmatch(text)) and any(found.groups()):
        days, hours, minutes, seconds = (float(part or 0) for part in found.groups())
        return days * 86400 + hours * 3600 + minutes * 60 + seconds
    return None
