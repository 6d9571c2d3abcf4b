"""Which bell rings first, who set it, and what to change."""

import math
import os
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from .._config import Config
from .._files import disk
from .._layers.claude_code import bash, rules
from .._layers.claude_code.verdict import verdict
from .._model import durations, output, path
from .._model.calls import Bash, Tool
from .._model.errors import FirstbellError, place
from .._model.findings import Change
from .._model.path import Hop
from .._model.timeline import Behaviour, Bell
from .._model.timers import Binding
from . import subject as subjects
from .explanation import Alternative, Explanation, Outcome, Output, Ring
from .subject import Subject

Content = str | bytes | os.PathLike[str]
_AS_ASSUMED: path.Flipped = frozenset()
_BEAT = 10.0
_MOST_RESULT_BYTES = 256 << 20
_FILE = "(a file)"


class Ending(NamedTuple):
    """How the described call ends."""

    exit_code: int | None = None
    error: bool = False
    content: bytes | str | None = None  # the output, or the path of a file that holds it
    max_result_chars: int | None = None


def explain(
    config: Config,
    call: Bash | Tool | str,
    *,
    takes: float | None = None,
    connect_takes: float = 0,
    first_byte: float = 0,
    progress_every: float | None = None,
    keepalive_every: float | None = None,
    exit_code: int | None = None,
    error: bool = False,
    output: Content | None = None,
    max_result_chars: int | None = None,
) -> Explanation:
    """Predict a call. A string is a URL, called through the `via` layers only.

    Without `takes` the call never ends. `output` is the text itself, or a `Path` to it.
    """
    behaviour = describe(takes, connect_takes, first_byte, progress_every, keepalive_every)
    content = output.encode(errors="replace") if isinstance(output, str) else output
    ending = Ending(
        exit_code, error, None if content is None else os.fspath(content), max_result_chars
    )
    return predict(config, subjects.of(config, call), behaviour, ending)


def describe(
    takes: float | None,
    connect_takes: float,
    first_byte: float,
    progress_every: float | None,
    keepalive_every: float | None,
) -> Behaviour:
    given = (takes, connect_takes, first_byte, progress_every, keepalive_every)
    for name, seconds in zip(Behaviour._fields, given, strict=True):
        durations.require(name, seconds)
    return Behaviour(
        math.inf if takes is None else max(takes, first_byte or 0),
        connect_takes or 0,
        first_byte or 0,
        progress_every or math.inf,
        keepalive_every or math.inf,
    )


def predict(config: Config, subject: Subject, call: Behaviour, ending: Ending) -> Explanation:
    for layer in config._layers:
        if rejected := layer.rejected:
            raise FirstbellError(
                f"{rejected.message} {rejected.suggestion}", path=rejected.path, line=rejected.line
            )
    warnings = [*dropped(config), *subject.warnings]
    warnings += [
        f.message for each in config._layers for f in each.findings if f.setting == "--via"
    ]
    if subject.unavailable:
        return Explanation(
            call=subject.title,
            host=config.host,
            outcome="unavailable",
            assumptions=subject.assumptions,
            warnings=(subject.unavailable, *warnings),
        )
    if isinstance(subject.call, Bash):
        # A command's first byte is its first output.
        first = call.first_byte or min(call.takes, call.progress_every, call.keepalive_every)
        watched = any(timer.binding is Binding.FIRST_BYTE for timer in subject.timers)
        call = call._replace(connect_takes=0, first_byte=first if watched else call.first_byte)
    hops = subject.hops(_AS_ASSUMED)
    bells = path.race(hops, call, _AS_ASSUMED, background=subject.background)
    rings, outcome = _summary(bells)
    unknowns = list(dict.fromkeys(unknown for hop in hops for unknown in hop.unknowns))
    alternatives = [
        *_other_calls(config, subject, call, rings),
        *_other_worlds(subject, call, unknowns, rings),
    ]
    ends = rings[-1].after_s if outcome == "stopped" else call.connect_takes + call.takes
    alternatives += [
        Alternative(
            risk.when,
            (Ring(risk.timer, "stop", risk.earliest),),
            "stopped",
            (risk.earliest, risk.latest),
        )
        for hop in hops
        for risk in hop.risks
        if risk.earliest < ends or risk.from_earlier
    ]
    assumptions = [*subject.assumptions, *(note for hop in hops for note in hop.notes)]
    assumptions += [f"It is assumed that {unknown.assumed}." for unknown in unknowns]
    shown = _output(config, subject, ending)
    if isinstance(subject.limits, output.McpLimits) and shown:
        assumptions.append("Token counts are estimates.")
    return Explanation(
        call=subject.title,
        host=config.host,
        timers=tuple(timer for hop in hops for timer in hop.timers),
        rings=rings,
        outcome=outcome,
        output=Output(*shown[:3]) if shown else None,
        alternatives=tuple(alternatives),
        changes=tuple(_changes(subject, hops, call)),
        limits=tuple(limit for limit in subject.limits or () if isinstance(limit, output.Limit)),
        assumptions=tuple(dict.fromkeys(assumptions)),
        warnings=tuple(dict.fromkeys([*warnings, *(w for hop in hops for w in hop.warnings)])),
        _ends=None if call.takes == math.inf else call.connect_takes + call.takes,
        _seen=_seen(config, subject, shown) if shown else "",
    )


def dropped(config: Config) -> Iterator[str]:
    for source in config._setup.sources:
        if source.fault and source.scope != "unread":
            where = place(source.doc.path, source.fault.line)
            yield f"{where} has {source.fault.message}, so the whole file is dropped."


def _summary(bells: list[Bell]) -> tuple[tuple[Ring, ...], Outcome]:
    rings = tuple(Ring(timer.name, timer.action, round(at, 3)) for at, timer in bells)
    return rings, "stopped" if rings and rings[-1].action == "stop" else "completed"


def _other_calls(
    config: Config, subject: Subject, call: Behaviour, rings: tuple[Ring, ...]
) -> Iterator[Alternative]:
    """What else a call of unknown length might do."""
    if call.takes != math.inf:
        return
    others: list[tuple[str, Subject, Behaviour]] = []
    hops = subject.hops(_AS_ASSUMED)
    idle = [
        t.seconds for hop in hops for t in hop.timers if t.binding is Binding.IDLE and t.seconds
    ]
    if idle and call.progress_every == math.inf:
        beat = min(_BEAT, min(idle) / 2)
        does = "reports progress" if isinstance(subject.call, Tool) else "sends output"
        others.append(
            (f"it {does} every {durations.show(beat)}", subject, call._replace(progress_every=beat))
        )
    if subject.over_http and not call.first_byte:
        others.append(
            ("it sends no headers until it is done", subject, call._replace(first_byte=math.inf))
        )
    if subject.call is bash.ANY_COMMAND:
        others += [
            (f"the command {does}", subjects.of(config, Bash(command)), call)
            for does, command in (
                ("starts with sleep", "sleep 1"),
                ("runs git or cannot be split", "git gc"),
            )
        ]
    for when, other, behaviour in others:
        bells = path.race(
            other.hops(_AS_ASSUMED), behaviour, _AS_ASSUMED, background=other.background
        )
        alternative = Alternative(when, *_summary(bells))
        if alternative.rings != rings or behaviour.progress_every != call.progress_every:
            yield alternative


def _other_worlds(
    subject: Subject, call: Behaviour, unknowns: list[path.Unknown], rings: tuple[Ring, ...]
) -> Iterator[Alternative]:
    """The outcomes that differ if an assumption is wrong, or only if two are."""
    differing: list[path.Flipped] = []
    for chosen in (*combinations(unknowns, 1), *combinations(unknowns, 2)):
        flipped = frozenset(chosen)
        if not any(smaller < flipped for smaller in differing):
            bells = path.race(subject.hops(flipped), call, flipped, background=subject.background)
            alternative = Alternative(", and ".join(u.otherwise for u in chosen), *_summary(bells))
            if alternative.rings != rings:
                differing.append(flipped)
                yield alternative


def _changes(subject: Subject, hops: list[Hop], call: Behaviour) -> list[Change]:
    """Raise each timer that cuts the call, in turn, until none does."""
    changes: dict[tuple[str | None, str], Change] = {}
    for _ in range(sum(len(hop.timers) for hop in hops) if call.takes != math.inf else 0):
        bells = path.race(hops, call, _AS_ASSUMED, background=subject.background)
        timer = next((t for _, t in bells if t.action == "stop" or t.name == "bash.timeout"), None)
        if timer is None:
            break
        at, hop = next(
            (i, hop) for i, hop in enumerate(hops) if any(t is timer for t in hop.timers)
        )
        if unbuffer := [each.unbuffer for each in hops if each.unbuffer]:
            opened = [each._replace(relay=None) for each in hops]
            left = path.race(opened, call, _AS_ASSUMED, background=subject.background)
            if all(t.action != "stop" for _, t in left):
                return [*changes.values(), *unbuffer]
        needed = durations.with_margin(
            call.connect_takes if timer.binding is Binding.CONNECT else call.takes
        )
        if hop.remedy:
            found = [hop.remedy(timer, needed)]
        elif subject.remedy and timer.origins and timer.name.startswith(("bash.", "mcp.")):
            found = subject.remedy(timer.name, needed)
        else:
            found = [Change(timer.name, None, f"Raise {timer.name} to {durations.show(needed)}")]
        for change in found:
            changes.setdefault((change.path, change.snippet or change.advice), change)
        raised = hop._replace(timers=tuple(t for t in hop.timers if t is not timer))
        hops = [*hops[:at], raised, *hops[at + 1 :]]
    return list(changes.values())


def _output(config: Config, subject: Subject, ending: Ending) -> output.Shown | None:
    limits, content = subject.limits, ending.content or b""
    if ending == Ending() or limits is None:
        return None
    host, code = config._setup.host, ending.exit_code or int(ending.error)
    if isinstance(limits, output.BashLimits):
        assert isinstance(subject.call, Bash)
        judged = "failure" if ending.error else verdict(host, subject.call.command, code)
        if isinstance(content, bytes):
            sample = output.Sample(
                content[: limits.wanted], content[-limits.wanted :], len(content)
            )
        else:
            sample = disk.sample(content, limits.wanted)
        if sample.size > limits.output_cap.size:
            return output.Shown("failure", "cut", limits.output_cap.name, "")
        return output.show_bash(limits, sample, judged, code, _FILE)
    if not isinstance(content, bytes):
        content = disk.read(content, _MOST_RESULT_BYTES)
    declared = ending.max_result_chars if host.rule(rules.DECLARED_CHARS) else None
    text = content.decode(errors="replace")
    return output.show_mcp(
        limits, text, "failure" if code else "valid", images=0, declared=declared, path=_FILE
    )


def _seen(config: Config, subject: Subject, shown: output.Shown) -> str:
    limits = subject.limits
    if shown.form == "inline":
        return "The model sees all of it."
    if shown.limit == "bash.output_cap":
        return "The command is killed when its output reaches the cap."
    if shown.form == "saved":
        raises = (
            "bashOutputMaxChars"
            if shown.limit == "bash.inline"
            else "The tool's anthropic/maxResultSizeChars"
        )
        most = config._setup.host.rule(rules.SAVED_MOST) if shown.limit == "bash.inline" else None
        cut = f" The file is cut at {most >> 20} MiB." if most else ""
        return f"The model sees a file's path and a short preview.{cut} {raises} raises the limit."
    if isinstance(limits, output.BashLimits) and limits.byte_window:
        return (
            f"The model sees a head and a tail of the first {limits.window} bytes, and no file. "
            "Anything later, such as a test summary, is lost: have the command write to a "
            "file, and show that file's end."
        )
    return "The model sees the head and the tail, and not the middle."
