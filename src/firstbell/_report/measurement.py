"""What `measure` answers, in words and as the JSON that `--via` reads."""

from collections.abc import Iterator
from typing import Any

from .._diagnose import pages
from .._model.durations import roughly
from .._model.measured import FORMAT, Limit, Measurement
from .._model.text import Line, wrapped

_SAME_S = 1.2  # two limits this close are taken for one timer, which counts from the request
_DOUBTS = {
    "no report": "After the calls the probe could not be reached for its report. A proxy may have "
    "taken it for dead.",
    "queued": "The calls did not all reach the probe at once, so the path has a queue or a limit "
    "on connections. Measure when it is idle, or raise that limit.",
    "short call cut": "Even a short call was cut, within {}, so the long ones prove nothing. Try "
    "a shorter --window.",
    "chance": "One call was cut after {}, and another like it was not. Measure again.",
    "wall or starved": "Every call is cut after {}, and nothing reaches the client before a call "
    "ends. A limit on the whole call and a limit on silence look alike then. Turn the buffering "
    "off, and measure again.",
}


def as_json(found: Measurement, url: str) -> dict[str, Any]:
    author = pages.author(found.page)
    return {
        "format": FORMAT,
        "url": url,
        "window_s": found.window_s,
        "first_byte_s": _rounded(found.first_byte and found.first_byte.seconds),
        "idle_s": _rounded(found.idle and found.idle.seconds),
        "wall_s": _rounded(found.wall_s),
        "buffers": found.buffers,
        "retried": found.attempts > 1,
        "proxy": author and author.name.partition(".")[0],
        "conclusive": found.doubt is None,
        "notes": [*_doubt(found), *_notes(found)],
        "attempts": found.attempts,
        "holds_headers": found.holds_headers,
        "header_unbuffers": found.header_unbuffers,
        "starved_s": _rounded(found.starved_s),
    }


def lines(found: Measurement) -> list[Line]:
    if found.doubt:
        said = wrapped(
            f"Cannot tell what limits this path has. {next(_doubt(found))}", "", "warning"
        )
    elif cuts := list(_cuts(found)):
        said = [line for cut in cuts for line in wrapped(cut, style="bell")]
    else:
        said = wrapped(
            f"Nothing on this path cut a call within {roughly(found.window_s)}.", "", "good"
        )
    said += [Line(), *(line for note in _notes(found) for line in wrapped(note, "  - "))]
    if not found.doubt:
        hint = "With --json, this can be saved as a layer: --via FILE in explain, compare and why."
        said += wrapped(hint, style="faint")
    return said


def _cuts(found: Measurement) -> Iterator[str]:
    """Each limit, with what to do about it."""
    first, idle, author = found.first_byte, found.idle, pages.author(found.page)
    whose = f"; its error page is {author.owner}'s" if author else ""
    if first and idle and abs(first.seconds - idle.seconds) < min(_SAME_S, idle.seconds / 3):
        yield f"Something on this path cuts a call {_when(idle)} of silence{whose}. {_beat(idle)}"
    else:
        if first:
            yield (
                f"Something on this path cuts a call {_when(first)} with no HTTP headers{whose}. "
                "Send the headers at once, with a first keep-alive."
            )
        if idle:
            yield f"Something on this path cuts a stream {_when(idle)} of silence. {_beat(idle)}"
    if found.wall_s:
        yield (
            f"Something on this path cuts every call after {roughly(found.wall_s)}"
            f"{'' if first else whose}. Keep-alives do not help: answer sooner, with a handle to "
            "poll."
        )
    if found.starved_s:
        yield (
            f"Keep-alives stay in a buffer, so a call that sends them is still cut after "
            f"{roughly(found.starved_s)}. {_unbuffer(found)}"
        )


def _when(limit: Limit) -> str:
    if limit.between:
        return f"after between {roughly(limit.between[0])} and {roughly(limit.between[1])}"
    return f"after {roughly(limit.seconds)}"


def _beat(idle: Limit) -> str:
    safe = (idle.between[0] or idle.between[1] / 4) if idle.between else idle.seconds
    return f"Send a keep-alive every {roughly(safe / 3)}."


def _unbuffer(found: Measurement) -> str:
    if found.header_unbuffers:
        return "Have the server send X-Accel-Buffering: no, which was seen to help."
    return "Turn off buffering or compression for this route: X-Accel-Buffering: no does not help."


def _doubt(found: Measurement) -> Iterator[str]:
    if found.doubt:
        yield _DOUBTS[found.doubt].format(roughly(found.doubt_s))


def _notes(found: Measurement) -> Iterator[str]:
    if found.attempts > 1:
        yield (
            f"The path sent one call to the server {found.attempts} times, so a tool can run twice."
        )
    if found.buffers and not found.starved_s:
        yield f"The path holds small events back, so a client hears no progress. {_unbuffer(found)}"
    elif found.holds_headers and not found.buffers:
        yield "The path holds the headers until the body's first byte. Send a keep-alive with them."
    if found.has_size_limit:
        yield "A call that sent 64 kB with each keep-alive was cut, probably for its size."
    if found.inner_s:
        yield f"A timer further in ended the server's side after {roughly(found.inner_s)}."
    if found.doubt:
        return
    if any(limit and limit.between for limit in (found.first_byte, found.idle)):
        yield (
            "Neither end is told of the cut, as behind a NAT or a firewall. Its time is bracketed."
        )
    if (found.idle or found.wall_s) and not (found.first_byte and found.page):
        yield "Who cuts a stream after its headers cannot be known: it leaves no mark."
    hidden = (
        ", nor one behind a shorter limit" if found.first_byte or found.idle or found.wall_s else ""
    )
    yield f"A limit beyond {roughly(found.window_s)} (--window) cannot be seen{hidden}."


def _rounded(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 2)
