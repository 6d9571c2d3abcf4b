"""What else might happen to a call: if it behaves otherwise, or if an assumption is wrong."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from ..._config import Config
from ..._model import path
from ..._model.calls import Bash
from ..._model.path import AS_ASSUMED, Flipped, Unknown
from ..._model.plan import ANY_COMMAND
from ..._model.servers import HTTP_TRANSPORTS
from ..._model.timeline import Behaviour, Bell
from ..._model.timers import Binding
from .. import subject as subjects
from ..subject import Subject
from .prediction import Variation

BEAT = 10.0  # seconds: how often a call is supposed to report progress
SDK_KEEPALIVE = 15.0  # how often a server on either official SDK sends a keep-alive


def of_other_calls(
    config: Config, subject: Subject, call: Behaviour, bells: Sequence[Bell]
) -> Iterator[Variation]:
    """What else a call of unknown length might do."""
    if call.takes != math.inf:
        return
    timers = [timer for hop in subject.hops(AS_ASSUMED) for timer in hop.timers]
    idle = [timer.seconds for timer in timers if timer.binding is Binding.IDLE and timer.seconds]
    if idle and call.progress_every == math.inf:
        beat = min(BEAT, min(idle) / 2)
        yield Variation(played(subject, call._replace(progress_every=beat)), "progress", beat)
    others = []
    if subject.transport in HTTP_TRANSPORTS and not call.first_byte:
        others.append(Variation(played(subject, call._replace(first_byte=math.inf)), "no headers"))
    if subject.call is ANY_COMMAND:
        for does, command in config._host.odd_commands.items():
            odd = subjects.of(config, Bash(command))
            others.append(Variation(played(odd, call), "odd command", command_does=does))
    yield from (other for other in others if _differ(other.bells, bells))


def of_keepalives(subject: Subject, call: Behaviour, bells: Sequence[Bell]) -> Iterator[Variation]:
    """A call that is silent as its author sees it may not be so on the wire."""
    is_silent = call.keepalive_every == math.inf and not (call.first_byte or call.recorded)
    is_cut_on_the_way = bells and any(
        bells[-1].timer in hop.timers for hop in subject.route(AS_ASSUMED)
    )
    if is_silent and is_cut_on_the_way:
        # Both SDKs also send `X-Accel-Buffering: no`.
        others = played(subject, call._replace(keepalive_every=SDK_KEEPALIVE, unbuffered=True))
        if _differ(others, bells):
            yield Variation(others, "keep-alives", SDK_KEEPALIVE)


def of_other_start(subject: Subject, call: Behaviour, bells: Sequence[Bell]) -> Iterator[Variation]:
    """A host may give less time to a server that reads at once, and is then slow to answer."""
    connect = subject.plan.timer("mcp.connect")
    if connect and connect._quirks.if_slow_to_read > connect.seconds:
        longer = replace(connect, seconds=connect._quirks.if_slow_to_read)
        plan = subject.plan.with_timer(connect.name, longer)
        if _differ(others := played(subject._replace(plan=plan), call), bells):
            yield Variation(others, "slow to read", longer.seconds)


def of_other_worlds(
    subject: Subject, call: Behaviour, unknowns: Sequence[Unknown], bells: Sequence[Bell]
) -> Iterator[Variation]:
    """The outcomes that differ if an assumption is wrong, or only if two are."""
    differing: list[Flipped] = []
    for chosen in (*combinations(unknowns, 1), *combinations(unknowns, 2)):
        flipped = frozenset(chosen)
        if any(smaller < flipped for smaller in differing):
            continue
        if _differ(others := played(subject, call, flipped), bells):
            differing.append(flipped)
            yield Variation(others, "assumptions", unknowns=chosen)


def played(subject: Subject, call: Behaviour, flipped: Flipped = AS_ASSUMED) -> list[Bell]:
    return path.race(subject.hops(flipped), call, flipped, background=subject.plan.background)


def _differ(*runs: Sequence[Bell]) -> bool:
    first, second = ([(t.name, t.action, round(at, 3)) for at, t in bells] for bells in runs)
    return first != second
