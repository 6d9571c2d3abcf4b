"""PostgreSQL's and Spring's ways to write a time."""

import re

_POSTGRES = {"": 0.001, "us": 1e-6, "ms": 0.001, "s": 1, "min": 60, "h": 3600, "d": 86400}
_SPRING = {"": 1, "ns": 1e-9, "us": 1e-6, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_ISO = re.compile(
    r"p(?:(\d{1,9})d)?(?:t(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,9}(?:\.\d+)?)s)?)?", re.ASCII
)


def postgres(text: str) -> float | None:
    found = re.fullmatch(r"([0-9]{1,10}(?:\.[0-9]+)?)([a-z]*)", text)
    return (
        round(float(found[1]) * _POSTGRES[found[2]], 6) if found and found[2] in _POSTGRES else None
    )


def spring(text: str) -> float | None:
    """A `Duration` whose bare number is seconds."""
    if (found := re.fullmatch(r"([+-]?[0-9]{1,15})([a-z]*)", text.lower())) and found[2] in _SPRING:
        return int(found[1]) * _SPRING[found[2]]
    if (found := _ISO.fullmatch(text.lower())) and any(found.groups()):
        return sum(
            float(n or 0) * unit
            for n, unit in zip(found.groups(), (86400, 3600, 60, 1), strict=True)
        )
    return None
