"""A path's timers, from what became of a few calls through it. Nothing here does any I/O."""

from itertools import pairwise

from .._model.measured import Doubt, Limit, Measurement, Seen, Shape, Trace, beat_of

_RUNGS = 7
_APART_S = 0.2  # two cuts that are closer than this are one timer's
_TICK_S = 1.2  # some proxies look at their timers only once a second


def infer(seen: Seen) -> Measurement:
    calls, beat = seen.calls, beat_of(seen.window_s)
    found = Measurement(seen.window_s, page=calls["held"].page)
    found = found._replace(attempts=max(1, *(len(call.arrivals) for call in calls.values())))
    if doubt := _doubt(seen):
        return found._replace(doubt=doubt[0], doubt_s=doubt[1])

    buffers = not _flows(calls["busy"], beat)
    busy_cut, flood_cut = _cut_at(calls["busy"]), _cut_at(calls["flood"])
    found = found._replace(
        buffers=buffers,
        holds_headers=(calls["bare"].headers_s or 0) > calls["bare"].shape.takes - beat,
        header_unbuffers=buffers and _flows(calls["hinted"], beat),
        has_size_limit=flood_cut is not None and busy_cut is None,
    )
    # A wall is what cuts a call whose bytes keep reaching the client.
    wall = flood_cut if busy_cut is not None else None
    if wall is not None and not _flows(calls["flood"], beat):
        return found._replace(doubt="wall or starved", doubt_s=wall)
    if busy_cut is not None and (wall is None or busy_cut < wall - _TICK_S - beat):
        if not buffers:
            return found._replace(doubt="chance", doubt_s=busy_cut)
        found = found._replace(starved_s=busy_cut)
    elif busy_cut is not None and wall is not None and wall < busy_cut - _TICK_S - beat:
        found, wall = found._replace(has_size_limit=True), busy_cut
    return found._replace(
        wall_s=wall,
        first_byte=_limit(seen, "held", wall),
        idle=_limit(seen, "quiet", wall),
        inner_s=_heard_late(seen),
    )


def ladders(seen: Seen) -> dict[str, list[Shape]]:
    """A cut that the probe never heard of may have come long before the client learnt of it."""
    found: dict[str, list[Shape]] = {}
    for name in () if _doubt(seen) else ("held", "quiet"):
        call = seen.calls[name]
        if call.ending != "answered" and call.arrivals[-1].cut_s is None:
            top = min(call.ended_s, seen.window_s, _cut_at(seen.calls["flood"]) or seen.window_s)
            lengths = [top * rung / (_RUNGS + 1) for rung in range(1, _RUNGS + 1)]
            found[name] = [_shortened(call.shape, takes) for takes in lengths]
    return found


def _shortened(shape: Shape, takes: float) -> Shape:
    return shape._replace(takes=takes, first_byte=min(shape.first_byte, takes))


def _doubt(seen: Seen) -> tuple[Doubt, float] | None:
    """Why the long calls prove nothing."""
    calls, slack = seen.calls, max(1.0, 4 * beat_of(seen.window_s))
    if not seen.has_report:
        return "no report", 0
    arrivals = [call.arrivals[0].at_s for call in calls.values() if call.arrivals]
    if len(arrivals) < len(calls) or max(arrivals) - min(arrivals) > slack:
        return "queued", 0
    for short in (calls["bare"], calls["hinted"]):
        if short.ending != "answered":
            return "short call cut", min(short.ended_s, short.shape.takes)
        if short.ended_s > short.shape.takes + slack:
            return "queued", 0
    first, second = sorted((calls["quiet"], calls["quiet again"]), key=lambda call: call.ended_s)
    is_alike = (first.ending == "answered") == (second.ending == "answered")
    if not is_alike or second.ended_s - first.ended_s > _TICK_S:
        return "chance", first.ended_s
    return None


def _flows(call: Trace, beat: float) -> bool:
    """Whether keep-alives arrived about when they were sent."""
    times = [0, *call.bytes_s]
    if call.ending != "lost":
        times.append(call.ended_s)
    return len(times) > 1 and all(later - earlier < 4 * beat for earlier, later in pairwise(times))


def _cut_at(lively: Trace) -> float | None:
    if lively.ending == "lost":
        return lively.bytes_s[-1] if lively.bytes_s else lively.shape.takes
    if len(lively.arrivals) > 1:
        return lively.arrivals[1].at_s - lively.arrivals[0].at_s
    return lively.ended_s if lively.ending == "cut" else None


def _limit(seen: Seen, name: str, wall: float | None) -> Limit | None:
    """A silent call that ends before the wall has met a timer of its own."""
    call, beat = seen.calls[name], beat_of(seen.window_s)
    end = wall or seen.window_s
    if len(call.arrivals) > 1:
        return Limit(call.arrivals[1].at_s - call.arrivals[0].at_s)
    if call.ending == "answered":
        return None
    limit = Limit(min(call.ended_s, seen.window_s))
    rungs = seen.ladders.get(name, ())
    lost = [rung.shape.takes for rung in rungs if rung.ending != "answered"]
    if lost or (rungs and call.ended_s > seen.window_s - 2 * beat):
        high = min(lost, default=min(limit.seconds, end))
        low = max((rung.shape.takes for rung in rungs if rung.shape.takes < high), default=0)
        if wall and high > wall - 2 * beat:
            return None
        limit = Limit((low + high) / 2, (low, high))
    return limit if wall is None or limit.seconds < wall - _APART_S else None


def _heard_late(seen: Seen) -> float | None:
    """An inner proxy may ignore the hang-up of an outer one, and so show its own timer."""
    for call in (seen.calls["held"], seen.calls["quiet"]):
        heard = call.arrivals[0].cut_s
        if call.ending == "cut" and heard and heard > call.ended_s + _TICK_S:
            return heard
    return None
