"""Keep foreign text as text."""

import re
import textwrap
from typing import NamedTuple

WIDTH = 80
BAR = "█"

# C0 and C1 controls but tab and newline, the bidi controls, line separators and lone surrogates.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


class Line(NamedTuple):
    """A line of a report. A terminal turns the style into colour; nothing else depends on it."""

    text: str = ""
    style: str = ""


def wrapped(text: str, indent: str = "", style: str = "", hang: int = 0) -> list[Line]:
    """A paragraph in `WIDTH` columns. Paths and names are never split."""
    rows = textwrap.wrap(
        escape(text),
        WIDTH - 1,
        initial_indent=indent,
        subsequent_indent=" " * (len(indent) + hang),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [Line(row, style) for row in rows]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def escape(text: str) -> str:
    text = text.replace("\r\n", "\n")
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, width: int = 60) -> str:
    text = escape(" ".join(text[: 20 * width].split()))
    return text if len(text) <= width else text[: width - 3] + "..."


def bare_url(url: str) -> str:
    """A URL without its user, password, query or fragment, any of which may be a secret."""
    head, at, tail = url.rpartition("@")
    # A password may hold ? or #, and a query may hold @. If either could be so, show neither.
    if re.search(r"[?#]", head):
        return re.sub(r"//.*", "//...", url, flags=re.DOTALL)
    return re.split(r"[?#;]", head.partition("//")[0] + "//" + tail if at else url)[0]
