"""Which bell rings first, who set it, and what to change.

A call is described, never made: how long it takes, when it sends what, how it ends. That is played
against the host's plan and each hop behind it, with the same race and the same judge of output that
a real run uses.
"""

import math

from ..._config import Config
from ..._model import path
from ..._model.calls import Bash
from ..._model.errors import FirstbellError
from ..._model.path import AS_ASSUMED, Hop
from ..._model.timeline import Behaviour, Bell, play
from ..._model.timers import Binding
from .. import advice, described
from ..described import Ending
from ..subject import Subject
from . import alternatives
from .prediction import Prediction

# When no time to connect is given: the least that starting a process, or a handshake, takes.
_LEAST_TO_START, _LEAST_TO_REACH = 1.0, 0.1


def predict(config: Config, subject: Subject, given: Behaviour, ending: Ending) -> Prediction:
    _refuse_rejected_layers(config)
    plan = subject.plan
    if plan.unavailable:
        return Prediction(config, subject, given)
    hops, call = subject.hops(AS_ASSUMED), _as_it_would_be(subject, given)
    bells = path.race(hops, call, AS_ASSUMED, background=plan.background)
    stop = bells[-1] if bells and bells[-1].timer.action == "stop" else None
    ends = stop.at if stop else call.connect_takes + call.takes
    for at, hop in enumerate(hops):
        if ends - call.connect_takes > hop.known_for:
            hops[at] = hop._replace(unmodelled=(*hop.unmodelled, hop.beyond))
    unknowns = tuple(dict.fromkeys(unknown for hop in hops for unknown in hop.unknowns))
    risks = [risk for hop in hops for risk in hop.risks]
    starts_in = max(call.connect_takes, subject.wrapper.starts_in if subject.wrapper else 0)
    return Prediction(
        config,
        subject,
        call,
        tuple(hops),
        tuple(bells),
        shown=described.shown(subject, ending, cut_short=bool(stop) and call.takes < math.inf),
        steps=advice.to_finish(config, subject, call, ending),
        variations=(
            *alternatives.of_other_calls(config, subject, call, bells),
            *alternatives.of_keepalives(subject, call, bells),
            *alternatives.of_other_start(subject, call, bells),
            *alternatives.of_other_worlds(subject, call, unknowns, bells),
        ),
        risks=tuple(risk for risk in risks if risk.earliest < ends or risk.from_earlier),
        unknowns=unknowns,
        hangs_until=_hangs_until(hops, call, stop) if stop else None,
        is_start_assumed=call.connect_takes > given.connect_takes,
        misses_first_turn=bool(plan.slow_start and starts_in > plan.slow_start.after),
    )


def _refuse_rejected_layers(config: Config) -> None:
    for layer in config._layers:
        if rejected := layer.rejected:
            raise FirstbellError(
                f"{rejected.message} {rejected.suggestion}", path=rejected.path, line=rejected.line
            )


def _as_it_would_be(subject: Subject, call: Behaviour) -> Behaviour:
    """The described call, with what its kind implies."""
    timers = subject.plan.timers
    if isinstance(subject.call, Bash):
        # A command's first byte is its first output.
        first = call.first_byte or min(call.takes, call.progress_every, call.keepalive_every)
        watched = any(timer.binding is Binding.FIRST_BYTE for timer in timers)
        return call._replace(connect_takes=0, first_byte=first if watched else call.first_byte)
    least = _LEAST_TO_START if subject.transport == "stdio" else _LEAST_TO_REACH
    connect = subject.plan.timer("mcp.connect")
    if connect and connect.seconds < least and not call.connect_takes:
        return call._replace(connect_takes=least)
    return call


def _hangs_until(hops: list[Hop], call: Behaviour, stop: Bell) -> Bell | None:
    """The bell that ends the wait, if the host does not notice the one that lost the answer."""
    had_headers = call.connect_takes + call.first_byte < stop.at
    if not (stop.timer._quirks.unnoticed and had_headers):
        return None
    others = [timer for timer in hops[0].timers if timer is not stop.timer]
    bells = play(others, Behaviour(connect_takes=call.connect_takes, first_byte=call.first_byte))
    return bells[-1] if bells and bells[-1].timer.action == "stop" else None
