"""The timers and output limits of a Bash call."""

from functools import lru_cache
from typing import NamedTuple

from ..._model import durations
from ..._model.calls import Bash
from ..._model.output import BashLimits, Limit
from ..._model.timers import THE_CALL, Action, Binding, Origin, Quirks, Timer, default
from . import names, rules, syntax
from .settings import Settings, recast
from .setup import Setup

ANY_COMMAND = Bash("make")  # one that no rule singles out
_LIFE = {
    "interactive": rules.LIFE_INTERACTIVE,
    "print": rules.LIFE_PRINT,
    "stream-json": rules.LIFE_STREAM,
}


class _Asked(NamedTuple):
    timeout: float | None = None
    idle: float | None = None
    background: bool = False


class BashPlan(NamedTuple):
    timers: tuple[Timer, ...]
    limits: BashLimits
    background: bool  # it starts there
    why_stopped: str  # why `bash.timeout` stops this command and does not move it
    warnings: tuple[str, ...]


def ceiling(settings: Settings) -> tuple[float, tuple[Origin, ...]]:
    """The most that a call can ask for, in seconds."""
    rule = settings.host.rule
    usual, usual_from = settings.read(names.BASH_DEFAULT).otherwise(
        names.BASH_DEFAULT, rule(rules.BASH_DEFAULT_MS)
    )
    most, most_from = settings.read(names.BASH_MAX).otherwise(
        names.BASH_MAX, rule(rules.BASH_MAX_MS)
    )
    if usual > most:
        lost = recast(most_from, "ignored", "the default timeout is larger")
        return _seconds(usual), usual_from + lost
    return _seconds(most), most_from


def usual_timeout(settings: Settings) -> float:
    return _timeout(settings, _Asked())[0]


def plan(setup: Setup, call: Bash) -> BashPlan:
    asked = _Asked(call.timeout, call.idle, call.background)
    return _plan(setup, asked, _why_stopped(setup, call))


@lru_cache(maxsize=64)  # most of a session's calls differ only in their command
def _plan(setup: Setup, call: _Asked, why_stopped: str) -> BashPlan:
    settings = setup.settings
    switch = settings.read(names.NO_BACKGROUND)
    background = call.background and not switch.number
    warnings = []
    if call.background and not background:
        warnings.append(f"{names.NO_BACKGROUND} is on, so the command runs in the foreground.")

    seconds, origins = _timeout(settings, call)
    if call.timeout and call.timeout > seconds and not background:
        warnings.append(
            f"The timeout of {durations.show(call.timeout)} is clamped to the ceiling of "
            f"{durations.show(seconds)}; {names.BASH_MAX} raises it."
        )
    why_stopped = f"{names.NO_BACKGROUND} is on" if switch.number else why_stopped
    action: Action = "stop" if why_stopped else "background"
    quirks = Quirks(earliest=0 if why_stopped else setup.host.rule(rules.EARLIEST_MOVE))
    timers = []
    if not background:
        timers.append(Timer("bash.timeout", Binding.WALL, seconds, action, origins, _quirks=quirks))
    if background or not why_stopped:
        timers += _life(setup, call, seconds, background)
    if background and timers and (call.timeout or 0) > timers[0].seconds:
        most = durations.show(timers[0].seconds)
        warnings.append(f"The timeout is clamped to {most}; {names.BASH_MAX} raises that.")
    if call.idle:
        asked = Origin("idle", durations.show(call.idle), THE_CALL, None, "applied")
        timers.append(
            Timer("bash.idle", Binding.IDLE, call.idle, "stop", (asked,), activity="byte")
        )
    return BashPlan(tuple(timers), limits(settings), background, why_stopped, tuple(warnings))


def _seconds(milliseconds: float) -> float:
    return min(milliseconds / 1000, durations.LONGEST)


def _asked(call: _Asked, granted: float) -> Origin:
    assert call.timeout
    shown = durations.show(call.timeout)
    if granted < call.timeout:
        return Origin("timeout", shown, THE_CALL, None, "adjusted", "clamped to the ceiling")
    return Origin("timeout", shown, THE_CALL, None, "applied")


def _timeout(settings: Settings, call: _Asked) -> tuple[float, tuple[Origin, ...]]:
    usual = settings.read(names.BASH_DEFAULT)
    if not call.timeout:
        number, origins = usual.otherwise(
            names.BASH_DEFAULT, settings.host.rule(rules.BASH_DEFAULT_MS)
        )
        idle_max = recast(
            settings.read(names.BASH_MAX).origins, "ignored", "it only caps what a call asks for"
        )
        return _seconds(number), origins + idle_max
    most, most_from = ceiling(settings)
    origins = (_asked(call, most), *(most_from if call.timeout > most else ()))
    if not any(origin.setting == names.BASH_DEFAULT for origin in origins):
        origins += recast(usual.origins, "shadowed", "the call gives its own timeout")
    return min(call.timeout, most), origins


def _why_stopped(setup: Setup, call: Bash) -> str:
    rule = setup.host.rule
    if call.on_timeout:
        return "the call asks for that" if call.on_timeout == "stop" else ""
    if not rule(rules.MOVES):
        return "this release moves no command"
    if not (rule(rules.STOPS_SLEEP) or rule(rules.STOPS_COMPOUND)):
        return ""
    kinds, reason, guess = syntax.judge(call.command)
    if "sleep" in kinds and rule(rules.STOPS_SLEEP):
        return "it starts with sleep"
    if "git" in kinds and rule(rules.STOPS_COMPOUND):
        return "it runs git"
    if "unsplittable" in kinds and rule(rules.STOPS_COMPOUND):
        doubt = "; that is a guess, as no such command was measured" if guess else ""
        return f"it cannot be split into simple commands ({reason}){doubt}"
    return ""


def _life(setup: Setup, call: _Asked, granted: float, background: bool) -> list[Timer]:
    rule, settings = setup.host.rule, setup.settings
    least = rule(_LIFE[setup.mode])
    if least is None:
        return []
    seconds: float = least
    origins: tuple[Origin, ...] = (default("", None),)
    usual = settings.read(names.BASH_DEFAULT)
    if usual.number and _seconds(usual.number) > least:
        seconds, origins = _seconds(usual.number), usual.origins
    if call.timeout:
        most = max(rule(rules.LIFE_MOST), ceiling(settings)[0])
        rest = call.timeout - granted if rule(rules.LIFE_KEEPS_REST) else 0
        if background or rest > seconds:
            seconds = min(call.timeout if background else rest, most)
            origins = (_asked(call, seconds),)
    quirks = Quirks(from_move=True)
    return [Timer("bash.background_limit", Binding.WALL, seconds, "stop", origins, _quirks=quirks)]


def limits(settings: Settings) -> BashLimits:
    rule = settings.host.rule
    inline, failure, unit = rule(rules.INLINE), rule(rules.FAILURE_INLINE), rule(rules.UNIT)
    variable, key = settings.read(names.BASH_OUTPUT), settings.read(names.MAX_CHARS)
    number, window_from = variable.otherwise(names.BASH_OUTPUT, inline)
    window = max(1, int(min(number, rule(rules.WINDOW_MOST))))
    key_from = key.origins
    if key.number and rule(rules.MAX_CHARS_KEY):
        low, high = rule(rules.MAX_CHARS_RANGE)
        inline = int(min(max(key.number, low), high))
        if inline != key.number:
            key_from = recast(key_from, "adjusted", f"clamped to {inline}")
        if variable.number is None or rule(rules.KEY_BEATS_VARIABLE):
            window = inline
            window_from = recast(window_from, "shadowed", f"{names.MAX_CHARS} is set")
    else:
        key_from = recast(key_from, "ignored", f"it is read from {rules.MAX_CHARS_KEY.changed_in}")
    if window > inline:
        window_from = recast(window_from, "ignored", "it cannot raise what arrives inline")
    origins = key_from + window_from
    byte_window = rule(rules.BYTE_WINDOW)
    return BashLimits(
        Limit("bash.inline", inline if byte_window else min(inline, window), unit, origins),
        Limit(
            "bash.failure_excerpt",
            failure if byte_window else min(failure, window),
            unit,
            origins if window < failure else (),
        ),
        Limit("bash.output_cap", rule(rules.OUTPUT_CAP), "bytes"),
        window,
        byte_window,
    )
