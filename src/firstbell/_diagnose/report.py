"""Explanations as text for 80 columns."""

import math
import os
from collections.abc import Callable, Iterable, Sequence

from .._config import Config
from .._layers.claude_code.host import home
from .._model import durations
from .._model.output import Limit
from .._model.text import Line, wrapped
from .._model.timers import Origin, cite
from .explain import dropped
from .explanation import Explanation, Ring

Shorten = Callable[[str], str]
BAR = "█"
_COLUMNS_PER_DECADE = 6
_TICKS = {1: "1s", 10: "10s", 60: "1m", 600: "10m", 3600: "1h", 86400: "1d"}
_WIDEST_BAR = 31


def shortener(config: Config) -> Shorten:
    """Paths from the project, or from `~`."""
    where = config._setup.where
    roots = [(where.project, ""), (home(where.environ), "~" + os.sep)] if where else []

    def shorten(text: str) -> str:
        for root, short in roots:
            text = text.replace(root + os.sep, short) if len(root) > 1 else text
        return text

    return shorten


def overview(config: Config, calls: Sequence[Explanation]) -> list[Line]:
    shorten, setup = shortener(config), config._setup
    lines = [Line(f"{config.host}, {setup.mode} mode. The first bell is marked >.")]
    for call in calls:
        lines += [Line(), *_chart(call, shorten)]
        if call.outcome == "unavailable":
            lines += wrapped(shorten(call.warnings[0]), "  ", "error")
        else:
            lead = "Silent" if call._ends is None else f"Taking {durations.show(call._ends)}"
            lines += wrapped(f"{lead}: {_bells(call.rings)}.", "  ", hang=2)
        lines += _alternatives(call, shorten)
    limits = {limit.name: limit for call in calls for limit in call.limits}
    lines += [Line(), Line("Output limits", "title"), *_limits(limits.values(), shorten)]
    lines += [Line(), Line("Files read", "title")]
    for source in setup.sources:
        state: str = "never read by the host" if source.scope == "unread" else source.scope
        state = (
            f"dropped: {source.fault.message}, line {source.fault.line}" if source.fault else state
        )
        lines += wrapped(
            shorten(f"{source.doc.path} ({state})"), "  ", "error" if source.fault else "", 2
        )
    for file in (file for layer in config._layers for file in layer.files):
        lines += wrapped(shorten(file), "  ")
    if not setup.sources and not config._layers:
        lines.append(Line("  none was found"))
    lines.append(Line("  Plugins and claude.ai connectors are not read.", "faint"))
    told = set(dropped(config))  # in the list of files
    loaded = [call for call in calls if call.outcome != "unavailable"]
    warnings = [text for call in loaded for text in call.warnings if text not in told]
    return lines + _remarks(
        warnings, [text for call in calls for text in call.assumptions], shorten
    )


def one_call(call: Explanation, shorten: Shorten) -> list[Line]:
    lines = [*_chart(call, shorten), Line()]
    if call.outcome == "unavailable":
        lines.append(Line(f"Outcome under {call.host}: unavailable", "error"))
        return lines + _remarks(call.warnings, call.assumptions, shorten)
    lines.append(Line(f"Timeline under {call.host}", "title"))
    for ring in call.rings:
        does = "stops the call" if ring.action == "stop" else "moves the call to the background"
        lines.append(Line(f"  {durations.show(ring.after_s):>10}  {ring.timer} {does}", "bell"))
    caveat = ", but see the warnings" if call.warnings else ""
    if call.outcome == "stopped":
        lines.append(Line("Outcome: stopped", "error"))
    elif call._ends is None:
        lines.append(Line(f"Outcome: no timer stops it, however long it takes{caveat}", "good"))
    else:
        lines.append(Line(f"  {durations.show(call._ends):>10}  the call ends"))
        lines.append(Line(f"Outcome: completed{caveat}", "good"))
    lines += _alternatives(call, shorten)
    if call.output:
        over = f" ({call.output.limit})" if call.output.limit else ""
        lines += [Line(), Line(f"Output: {call.output.verdict}, {call.output.form}{over}", "title")]
        lines += wrapped(call._seen, "  ")
        lines += _limits(
            [limit for limit in call.limits if limit.name == call.output.limit], shorten
        )
    if call.changes:
        goal = "finish" if call.outcome == "stopped" else "finish in the foreground"
        lines += [Line(), Line(f"To let it {goal}", "title")]
    for change in call.changes:
        lines += wrapped(shorten(change.advice) + (":" if change.snippet else "."), "  ")
        lines += [Line(f"    {row}", "good") for row in change.snippet.splitlines()]
    return lines + _remarks(call.warnings, call.assumptions, shorten)


def _chart(call: Explanation, shorten: Shorten) -> list[Line]:
    lines = wrapped(call.call, style="title", hang=2)
    width = max([21, *(len(timer.name) for timer in call.timers)])
    axis = ""
    for seconds, label in _TICKS.items():
        axis = axis.ljust(_columns(seconds) - 1) + label
    if call.timers and len(call.call) < width + 13:
        lines = [Line(call.call.ljust(width + 14) + axis, "title")]
    elif call.timers:
        lines.append(Line(" " * (width + 14) + axis, "faint"))
    first = call.rings[0].timer if call.rings else None
    for timer in sorted(call.timers, key=lambda timer: timer.seconds):
        rings_first, limit = timer.name == first, durations.show(timer.seconds)
        first = None if rings_first else first
        # A plain default takes no line of its own, so that a project fits on one screen.
        origins = [o for o in timer.origins if o.effect != "default" or o.note]
        usual = any(origin.effect == "default" for origin in timer.origins[:1])
        tags = ["default"] * usual + ["moves"] * (timer.action == "background")
        bar = f"{BAR * _columns(timer.seconds)} {', '.join(tags)}".rstrip()
        row = f"{'>' if rings_first else ' '} {timer.name:{width}} {limit:>9}  {bar}"
        lines.append(Line(row, "bell" if rings_first else ""))
        lines += _origins(origins, shorten)
    return lines


def _columns(seconds: float) -> int:
    return min(_WIDEST_BAR, 1 + round(_COLUMNS_PER_DECADE * math.log10(max(1, seconds))))


def _origins(origins: Iterable[Origin], shorten: Shorten) -> list[Line]:
    lines = []
    for origin in origins:
        lost = origin.effect in ("ignored", "shadowed")
        text = (f"{origin.effect}: " if lost else "") + cite(origin)
        text += f" ({origin.note})" if origin.note else ""
        style = "warning" if lost else "faint" if origin.effect == "default" else ""
        lines += wrapped(shorten(text), "      ", style, 2)
    return lines


def _limits(limits: Iterable[Limit], shorten: Shorten) -> list[Line]:
    lines = []
    for limit in limits:
        size = (
            f"{limit.size >> 30} GiB" if limit.size >= 1 << 30 else f"{limit.size:,} {limit.unit}"
        )
        lines.append(Line(f"  {limit.name:22}{'none' if limit.size >= 1 << 60 else size}"))
        lines += _origins((o for o in limit.origins if o.effect != "default"), shorten)
    return lines


def _alternatives(call: Explanation, shorten: Shorten) -> list[Line]:
    lines = []
    for other in call.alternatives:
        then = f" ({other.rings[0].timer})" if other.between_s else f": {_bells(other.rings)}"
        lines += wrapped(shorten(f"If {other.when}{then}."), "  ", hang=2)
    return lines


def _bells(rings: Sequence[Ring]) -> str:
    verbs = {"stop": "stops it", "background": "moves it"}
    told = [
        f"{ring.timer} {verbs[ring.action]} at {durations.show(ring.after_s)}" for ring in rings
    ]
    return ", then ".join(told) or "no bell rings"


def _remarks(warnings: Iterable[str], assumptions: Iterable[str], shorten: Shorten) -> list[Line]:
    lines = []
    for title, texts, style in (
        ("Warnings", warnings, "warning"),
        ("Assumptions", assumptions, "faint"),
    ):
        body = [
            line for text in dict.fromkeys(texts) for line in wrapped(shorten(text), "  - ", style)
        ]
        lines += [Line(), Line(title, "title"), *body] if body else []
    return lines
