"""Timers as the hosts with a stack of files make them."""

from dataclasses import replace

from .._model import durations
from .._model.calls import Bash
from .._model.timers import Action, Binding, Origin, Quirks, Timer, asked_for, default, recast
from .reading import Reading

LONGEST_JS_MS = 2**31 - 1  # a JavaScript timer that is set beyond this rings at once
AT_ONCE = 0.001
_NO_QUIRKS = Quirks()


def timer(
    name: str,
    binding: Binding,
    seconds: float,
    origins: tuple[Origin, ...],
    action: Action = "stop",
    quirks: Quirks = _NO_QUIRKS,
) -> Timer:
    """Any byte resets an idle timer, but for `mcp.idle`, which wants progress."""
    seconds = min(seconds, durations.LONGEST)
    if name == "mcp.idle":
        return Timer(name, binding, seconds, action, origins)
    return Timer(name, binding, seconds, action, origins, activity="byte", _quirks=quirks)


def socket(seconds: float, origins: tuple[Origin, ...] = ()) -> Timer:
    """One that the host does not notice once a stream of events has begun."""
    quirks = Quirks(socket=True, unnoticed=True)
    return timer(
        "mcp.socket", Binding.IDLE, seconds, origins or (default("", None),), quirks=quirks
    )


def or_the_calls(seconds: float | None, setting: str, reading: Reading, unit: float = 1) -> Reading:
    """The call's own limit in place of a setting's, whose unit is so many seconds."""
    if not seconds:
        return reading
    lost = recast(reading.origins, "shadowed", "the call gives its own")
    return Reading(seconds / unit, (asked_for(setting, seconds), *lost))


def as_javascript(reading: Reading) -> Reading:
    """Milliseconds as a JavaScript timer takes them."""
    number = reading.number
    if number is None or 1 <= number <= LONGEST_JS_MS:
        return reading
    return Reading(AT_ONCE * 1000, recast(reading.origins, "adjusted", "it rings at once"))


def with_options(timers: list[Timer], call: Bash) -> tuple[Timer, ...]:
    """With `idle` and `on_timeout`, which are firstbell's own and hold on every host."""
    found = {each.name: each for each in timers}
    if call.on_timeout and "bash.timeout" in found:
        found["bash.timeout"] = replace(found["bash.timeout"], action=call.on_timeout)
    if call.idle:
        found["bash.idle"] = timer(
            "bash.idle", Binding.IDLE, call.idle, (asked_for("idle", call.idle),)
        )
    return tuple(found.values())
