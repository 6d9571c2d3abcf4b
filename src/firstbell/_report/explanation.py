"""What `explain` answers: a prediction, in words and as JSON."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .._config import Config
from .._diagnose import subject as subjects
from .._diagnose.described import Ending, describe
from .._diagnose.explain.predict import predict
from .._diagnose.explain.prediction import Prediction, Variation
from .._model import durations
from .._model.calls import Bash, Tool
from .._model.edits import Change
from .._model.output import Form, Limit, Verdict
from .._model.timeline import Bell
from .._model.timers import Action, Origin, Timer
from . import changes

Outcome = Literal["completed", "stopped", "unavailable", "unknown"]
Content = str | bytes | os.PathLike[str]

_DOUBTS = {
    "no layer": "No layer is given, so no timer applies: add --via.",
    "on stdio": "{0.server} is on stdio, so no proxy is taken to be on its path.",
    "taken to relay": (
        "{0.server} is taken to relay to the URL in its arguments, with no timer of its own."
    ),
    "unset variable": (
        "${{{0.variable}}} in {0.server}'s URL is not set here, so the route is a guess."
    ),
}


class Ring(NamedTuple):
    timer: str
    action: Action
    after_s: float


class Alternative(NamedTuple):
    when: str
    rings: tuple[Ring, ...]
    outcome: Outcome
    between_s: tuple[float, float] | None = None  # for a bell that rings somewhere in a range


class Output(NamedTuple):
    verdict: Verdict
    form: Form
    limit: str | None


class Detail(NamedTuple):
    """What the screens need of a prediction, and its JSON does not have."""

    noun: str = "call"
    server: str = ""
    bells: tuple[Bell, ...] = ()
    ends: float | None = None  # None if the call's length is not given
    silent: bool = True
    why_stopped: str = ""
    hangs_until: Bell | None = None  # the bell that ends the wait, after an answer is lost
    unmodelled: tuple[str, ...] = ()
    seen: str = ""  # what the model sees of the output
    usual_limits: tuple[Limit, ...] = ()  # those on an ordinary, valid output
    release: tuple[str, ...] = ()  # the assumptions that are about the host's release
    in_verdict: tuple[str, ...] = ()  # the warnings that the verdict tells
    without_headers: tuple[Ring, ...] = ()  # what rings if the server sends none, if that differs


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Which bells ring for one call. `print` shows it as the command line does."""

    call: str
    host: str
    timers: tuple[Timer, ...] = ()
    rings: tuple[Ring, ...] = ()
    outcome: Outcome
    output: Output | None = None
    alternatives: tuple[Alternative, ...] = ()
    changes: tuple[Change, ...] = ()
    limits: tuple[Limit, ...] = ()
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    _detail: Detail = field(default=Detail(), repr=False)

    def __str__(self) -> str:
        from . import chart, style

        return "\n".join(line.text for line in chart.one_call(self, style.Style()))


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
    return worded(predict(config, subjects.of(config, call), behaviour, ending))


def worded(facts: Prediction) -> Explanation:
    config, subject, call, shown = facts.config, facts.subject, facts.call, facts.shown
    plan = subject.plan
    unmodelled = tuple(said for hop in facts.hops for said in hop.unmodelled)
    in_verdict = [plan.unavailable, _hangs(facts), *(() if facts.is_stopped else unmodelled[:1])]
    no_headers = [other.bells for other in facts.variations if other.kind == "no headers"]
    detail = Detail(
        noun="command" if isinstance(subject.call, Bash) else "call",
        server=subject.call.server if isinstance(subject.call, Tool) else "",
        bells=facts.bells,
        ends=None if call.takes == math.inf else call.connect_takes + call.takes,
        silent=call.progress_every == call.keepalive_every == math.inf,
        why_stopped=plan.why_stopped,
        hangs_until=facts.hangs_until,
        unmodelled=unmodelled,
        seen=shown.effect if shown else "",
        usual_limits=tuple(cut.limit for cut in plan.output.cuts if cut.only != "failure"),
        release=tuple(config._host.assumptions()) if subject.call else (),
        in_verdict=tuple(in_verdict),
        without_headers=_rings(no_headers[0]) if no_headers else (),
    )
    outcome = _outcome(_rings(facts.bells))
    if outcome == "completed" and plan.unknown and not subject.wrapper:
        outcome = "unknown"
    rules = [] if plan.unavailable else subject.output
    return Explanation(
        call=subject.title,
        host=config.host,
        timers=tuple(timer for hop in facts.hops for timer in hop.timers),
        rings=_rings(facts.bells),
        outcome="unavailable" if plan.unavailable else outcome,
        output=Output(shown.verdict, shown.form, shown.limit) if shown else None,
        alternatives=tuple(_alternatives(facts)),
        changes=changes.of(facts.steps),
        limits=tuple(limit for each in rules for limit in each.limits),
        assumptions=tuple(dict.fromkeys(_assumptions(facts))),
        warnings=tuple(dict.fromkeys(filter(None, _warnings(facts)))),
        _detail=detail,
    )


def as_json(explanation: Explanation) -> dict[str, Any]:
    return {key: plain(value) for key, value in vars(explanation).items() if key[0] != "_"}


def plain(value: Any) -> Any:
    if isinstance(value, Timer):
        keys = ("name", "binding", "seconds", "action", "origins")
        return {key: plain(getattr(value, key)) for key in keys}
    if isinstance(value, Origin):
        return vars(value)
    if isinstance(value, Change):
        return changes.as_json(value)
    if hasattr(value, "_asdict"):
        return {key: plain(each) for key, each in value._asdict().items()}
    return [plain(each) for each in value] if isinstance(value, tuple) else value


def _rings(bells: Iterable[Bell]) -> tuple[Ring, ...]:
    return tuple(Ring(timer.name, timer.action, round(at, 3)) for at, timer in bells)


def _outcome(rings: tuple[Ring, ...]) -> Outcome:
    return "stopped" if rings and rings[-1].action == "stop" else "completed"


def _alternatives(facts: Prediction) -> Iterator[Alternative]:
    for other in facts.variations:
        rings = _rings(other.bells)
        yield Alternative(
            _when(other, isinstance(facts.subject.call, Tool)), rings, _outcome(rings)
        )
    for risk in facts.risks:
        ring = Ring(risk.timer, "stop", risk.earliest)
        yield Alternative(risk.when, (ring,), "stopped", (risk.earliest, risk.latest))


def _when(other: Variation, is_tool: bool) -> str:
    match other.kind:
        case "progress":
            does = "reports progress" if is_tool else "sends output"
            return f"it {does} every {durations.show(other.every)}"
        case "keep-alives":
            every = durations.show(other.every)
            return f"the server sends a keep-alive every {every}, as both official SDKs do"
        case "no headers":
            return "it sends no headers until it is done"
        case "slow to read":
            full = durations.show(other.every)
            return f"it is slow before its first read, as under npx, and so has the full {full}"
        case "odd command":
            return f"the command {other.command_does}"
    return ", and ".join(unknown.otherwise for unknown in other.unknowns)


def _assumptions(facts: Prediction) -> Iterator[str]:
    yield from facts.subject.plan.assumptions
    yield from (note for hop in facts.hops for note in hop.notes)
    yield from (f"It is assumed that {unknown.assumed}." for unknown in facts.unknowns)
    if facts.shown and facts.subject.plan.output.token_cut:
        yield "Token counts are estimates."


def _warnings(facts: Prediction) -> Iterator[str]:
    config, plan = facts.config, facts.subject.plan
    yield plan.unavailable
    yield from (file.problem for file in config._host.files())
    yield from plan.warnings
    yield from (_DOUBTS[doubt.kind].format(doubt) for doubt in facts.subject.doubts)
    for layer in config._layers:
        yield from (finding.message for finding in layer.findings if finding.setting == "--via")
    if facts.is_start_assumed and (connect := plan.timer("mcp.connect")):
        yield (
            f"mcp.connect is only {durations.show(connect.seconds)}, and a server is taken to need "
            f"{durations.show(facts.call.connect_takes)} to start. --connect-takes gives its "
            "real time."
        )
    yield _hangs(facts)
    if plan.slow_start and facts.misses_first_turn:
        yield plan.slow_start.warning
    yield from (said for hop in facts.hops for said in hop.unmodelled)
    yield from (said for hop in facts.hops for said in hop.warnings)


def _hangs(facts: Prediction) -> str:
    if not (until := facts.hangs_until):
        return ""
    return (
        f"The host does not notice {facts.bells[-1].timer.name}: the answer is lost, and the call "
        f"hangs on until {until.timer.name} rings at {durations.show(until.at)}."
    )
