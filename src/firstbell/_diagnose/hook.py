"""Which bells really rang in a call that a hook tells of, and what would have saved it.

The host's words are not enough, since a tool can pass on the same words from elsewhere. A timer's
message must also have come when that timer would ring.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from .._config import Config
from .._files import disk
from .._model import output
from .._model.calls import Bash, Tool
from .._model.hooks import Happening, ReadBack
from .._model.output import Cut, Limit, Produced, Sample
from .._model.plan import Plan
from .._model.symptoms import FATES, Cause, Sighting
from .._model.timeline import Behaviour
from .._model.timers import Timer
from . import advice, described
from . import subject as subjects
from .advice import Step
from .described import Ending
from .subject import Subject
from .why import needs
from .why.needs import Need

_EARLY = 1.0  # a message gives whole seconds
_LATE = 3.0  # the host's own work around a call
_SOCKET_SHARE = 0.35  # it has rung from 248 s to 400 s
_TRIMMED = 4  # bytes of white space that the host may have taken off the end
_NEARLY = 0.95


class Rung(NamedTuple):
    cause: Cause
    timer: Timer | None = None  # None if what rang is not what the files give
    seconds: float | None = None
    need: Need | None = None
    limit: Limit | None = None
    ending: Ending | None = None  # the output that the limit cut, if its size is known
    extent: tuple[int, int] | None = None  # its bytes and lines, if they are all that counts
    is_sure: bool = True
    read_back: ReadBack | None = None
    window: int | None = None  # the bytes that were read back, if the real end lies past them
    steps: tuple[Step, ...] = ()


def rung(config: Config, happening: Happening) -> list[Rung]:
    if not (happening.seen or happening.whole or happening.read_back):
        return []
    subject = _subject(config, happening.call)
    found = [*_timers(happening, subject.plan), *_limits(config, happening, subject)]
    return [each._replace(steps=_steps(config, subject, each)) for each in found]


def safe_size(config: Config) -> int:
    """No limit of the host's cuts an output of this many bytes."""
    return min(subject.plan.output.always_inline for subject in subjects.every(config))


def _subject(config: Config, call: Bash | Tool) -> Subject:
    if isinstance(call, Tool) and call.server not in config._host.servers():
        return subjects.unconfigured(config, call, "http")  # a connector, or given by a flag
    return subjects.of(config, call)


def _steps(config: Config, subject: Subject, bell: Rung) -> tuple[Step, ...]:
    """The same changes as `why` and `explain` give for that call."""
    if bell.need and bell.need.role != "mcp.background":
        return needs.steps_for(config, subject, bell.need)
    return advice.to_finish(config, subject, Behaviour(), bell.ending) if bell.ending else ()


def _timers(happening: Happening, plan: Plan) -> Iterator[Rung]:
    for seen in happening.seen:
        if FATES[seen.causes[0].fate].timed and (bell := _timer(seen, happening, plan)):
            yield bell


def _timer(seen: Sighting, happening: Happening, plan: Plan) -> Rung | None:
    said, lasted = seen.seconds, happening.lasted
    if said is not None and lasted is not None and lasted < said - max(_EARLY, happening.rounding):
        return None  # it is only quoted
    for cause in seen.causes:
        timer = plan.timer(cause.name_in_plans)
        if timer and _could_ring(timer, seen, happening):
            return Rung(cause, timer, timer.seconds, Need(timer.name, said or timer.seconds))
    # With no time in the message, only a timer that fits shows that the words are the host's.
    if said is not None or (lasted is None and not seen.needs_time):
        return Rung(seen.causes[0], seconds=said)
    return None


def _could_ring(timer: Timer, seen: Sighting, happening: Happening) -> bool:
    if seen.seconds is not None:
        time, early, late = seen.seconds, max(_EARLY, happening.rounding), happening.rounding
    elif happening.lasted is not None:
        time, early, late = happening.lasted, _EARLY, _LATE
    else:
        return False
    if timer._quirks.socket:
        early = late = timer.seconds * _SOCKET_SHARE
    # Where a crash reads the same, a time that is merely long enough shows nothing.
    is_open_ended = seen.seconds is None and happening.may_have_waited and not seen.needs_time
    over = time - timer.seconds
    return over > -early and (is_open_ended or over <= late + timer._quirks.poll)


def _limits(config: Config, happening: Happening, subject: Subject) -> Iterator[Rung]:
    seen = [each for each in happening.seen if not FATES[each.causes[0].fate].timed]
    windowed = [cut for cut in subject.plan.output.cuts if cut.window and cut.only == "failure"]
    if happening.read_back and windowed:
        name = windowed[0].limit.name
        is_cut = any(each.causes[0].name_in_plans == name for each in seen)
        seen = [each for each in seen if each.causes[0].name_in_plans != name]
        if cause := _cause(config, name):
            yield from _excerpt(cause, windowed[0], happening.read_back, is_cut)
    for each in seen:
        yield _named(each, subject)
    if happening.whole and not seen:
        yield from _foreseen(config, happening, subject.plan)


def _named(seen: Sighting, subject: Subject) -> Rung:
    """A limit that the host says it has applied."""
    cause, ending = seen.causes[0], None
    if seen.path and os.path.isfile(seen.path):
        ending = Ending(content=seen.path)
    elif seen.size and seen.size.was:
        ending = needs.of_size(seen.size)
    shown = described.shown(subject, ending) if ending else None
    limit = _limit(subject.plan, cause.name_in_plans)
    if limit is None and shown:  # one message stands for several limits
        limit = _limit(subject.plan, shown.limit)
    if shown and not shown.limit:  # by the files it would have fitted, so they are not what cut it
        return Rung(cause)
    return Rung(cause, limit=limit, ending=ending, extent=_extent(subject.plan, ending))


def _extent(plan: Plan, ending: Ending | None) -> tuple[int, int] | None:
    """Two numbers are easier to copy from a notice than the path of a saved output."""
    is_enough = all(limit.unit in ("bytes", "lines") for limit in plan.output.limits)
    if not (is_enough and ending and isinstance(ending.content, str)):
        return None
    saved = disk.sample(ending.content, advice.MOST_OUTPUT_BYTES)
    return (saved.size, saved.head.count(b"\n") + 1) if saved.size == len(saved.head) else None


def _foreseen(config: Config, happening: Happening, plan: Plan) -> Iterator[Rung]:
    """A limit that the host is about to apply. An estimate of tokens is too rough to speak on."""
    cuts = tuple(cut for cut in plan.output.cuts if cut.limit.unit != output.TOKENS)
    whole = output.encode(happening.whole)
    made = Produced(Sample.of(whole), exit_code=happening.exit_code, blocks=happening.blocks)
    name = output.judge(replace(plan.output, cuts=cuts), made, "").limit
    if name and (cause := _cause(config, name)):
        ending = Ending(exit_code=happening.exit_code or None, content=whole)
        is_sure = plan.output.declarable is None
        yield Rung(cause, limit=_limit(plan, name), ending=ending, is_sure=is_sure)


def _excerpt(cause: Cause, cut: Cut, read_back: ReadBack, is_cut: bool) -> Iterator[Rung]:
    """The host reads back only a window of bytes. An output that fills it went on past it."""
    size, window = read_back.size, cut.window or 0
    if read_back.is_exact:
        is_full = size >= window - _TRIMMED and (is_cut or size <= window + _TRIMMED)
    else:
        is_full = size >= window * _NEARLY
    if is_full or is_cut:
        bell = Rung(cause, limit=cut.limit, read_back=read_back)
        yield bell._replace(window=window, is_sure=read_back.is_exact) if is_full else bell


def _cause(config: Config, role: str) -> Cause | None:
    return config._host.cause_of(config._host.launch.name, role)


def _limit(plan: Plan, name: str | None) -> Limit | None:
    return next((limit for limit in plan.output.limits if limit.name == name), None)
