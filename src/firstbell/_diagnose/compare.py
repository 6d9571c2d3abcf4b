"""One call, judged for every host at its defaults: on which of them does it survive?"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from .. import _config
from .._config import Config
from .._files.jsondoc import parsed
from .._hosts import registry
from .._hosts.host import Launch, Mode
from .._model import output
from .._model.calls import Bash, Tool
from .._model.edits import Remedy
from .._model.findings import Finding
from .._model.observed import Observed
from .._model.path import Flipped, Hop, Layer, Route, through
from .._model.timeline import Behaviour, Bell
from .._model.timers import Binding, Timer, default
from . import subject as subjects
from .described import Ending
from .explain import alternatives
from .explain.predict import predict
from .explain.prediction import Prediction

SERVER = "NAME"  # stands for the server in a snippet
LOST = "call.cut"  # stands for whatever ended a real call with no answer
STRUCTURED = "structuredContent"
_SUMMARY = 500  # characters of text that are taken to say no more than the structure does


class Cure(NamedTuple):
    """What the server, or the command, could do within so many seconds."""

    kind: Literal[
        "first turn",
        "start",
        "print",
        "progress",
        "headers",
        "split",
        "answer early",
        "stream",
        "unbuffer",
    ]
    seconds: float


class Row(NamedTuple):
    prediction: Prediction
    cures: tuple[Cure, ...]
    text_unseen: bool = False  # `structuredContent` takes its place, and lacks much of it

    @property
    def is_stopped(self) -> bool:
        return self.prediction.is_stopped or bool(self.prediction.subject.plan.unavailable)

    @property
    def is_unknown(self) -> bool:
        return not self.is_stopped and any(hop.unmodelled for hop in self.prediction.hops)

    @property
    def loses_output(self) -> bool:
        shown = self.prediction.shown
        return not self.is_stopped and shown is not None and shown.form == "cut"

    @property
    def is_stopped_on_the_way(self) -> bool:
        """By a layer, and not by the host."""
        prediction = self.prediction
        return (
            prediction.is_stopped
            and prediction.bells[-1].timer not in prediction.subject.plan.timers
        )


def at_defaults(names: Iterable[str], mode: Mode, *, for_commands: bool) -> list[Config]:
    """The named hosts or, with none named, all. None reads a file."""
    chosen = list(dict.fromkeys(names)) or [
        name for name, kind in registry.kinds() if kind.runs_commands or not for_commands
    ]
    return [_config.only(registry.start(Launch(*registry.parse(name), mode))) for name in chosen]


class Way(NamedTuple):
    """How the call reaches its server."""

    transport: str
    layers: tuple[Layer, ...] = ()
    url: str = ""


def compare(
    configs: list[Config], call: Bash | Tool, way: Way, behaviour: Behaviour, ending: Ending
) -> list[Row]:
    rows = []
    for config in configs:
        config._layers = way.layers
        if isinstance(call, Bash):
            subject = subjects.of(config, call)
        else:  # a bridge reaches only a URL
            transport = "http" if config._host.is_bridge else way.transport
            subject = subjects.unconfigured(config, call, transport)
            subject = subject._replace(route=through(way.layers, way.url))
        prediction = predict(config, subject, behaviour, ending)
        rows.append(Row(prediction, _cures(prediction)))
    return rows


def of_real_call(configs: list[Config], way: Way, observed: Observed) -> list[Row]:
    behaviour, ending = replay(observed)
    if observed.loss:  # it is no host's doing, but a host may stop the call sooner
        way = way._replace(layers=(*way.layers, _Lost(observed.takes_s)))
        behaviour, ending = behaviour._replace(takes=observed.takes_s + 0.001), Ending()
    rows = compare(configs, Tool(SERVER, ""), way, behaviour, ending)
    if observed.is_json_reply:
        rows = [row._replace(cures=tuple(map(_as_a_stream, row.cures))) for row in rows]
    if not says_more_as_text(observed):
        return rows
    return [
        _without_text(row) if row.prediction.subject.plan.output.structured_wins else row
        for row in rows
    ]


def says_more_as_text(observed: Observed) -> bool:
    """The text is usually the structure once more, or a line about it. Then nothing is lost."""
    if not observed.structured:
        return False
    given = _words(parsed(observed.structured))
    as_text = list(observed.texts)
    as_json = [parsed(text) or text for text in as_text]
    for reading in (as_text, as_json):
        missing = _words(reading) - given
        if sum(len(word) * count for word, count in missing.items()) <= _SUMMARY:
            return False
    return True


def _words(value: object) -> Counter[str]:
    """Of a JSON value's keys and scalars, however they were escaped or laid out."""
    words: Counter[str] = Counter()
    todo = [value]
    for part in todo:
        if isinstance(part, dict):
            todo += [*part, *part.values()]
        elif isinstance(part, list):
            todo += part
        else:
            words.update(re.findall(r"\w+", str(part).lower()))
    return words


def _as_a_stream(cure: Cure) -> Cure:
    return (
        cure._replace(kind="stream") if cure.kind in ("progress", "headers", "unbuffer") else cure
    )


def _without_text(row: Row) -> Row:
    shown = row.prediction.shown
    lost = shown and shown._replace(form="cut", limit=shown.limit or STRUCTURED)
    return row._replace(prediction=row.prediction._replace(shown=lost), text_unseen=True)


class _Lost:
    """The end of a real call that got no answer, as a layer with one timer."""

    rejected: Finding | None = None

    def __init__(self, seconds: float) -> None:
        self.files: list[str] = []
        self.findings: list[Finding] = []
        self._timer = Timer(LOST, Binding.WALL, seconds, origins=(default("", None),))

    def route(self, url: str | None, flipped: Flipped) -> list[Hop]:
        remedy = Remedy(otherwise="The real call got no answer, whatever the host")
        return [Hop((self._timer,), lambda _: remedy)]

    def survey(self) -> list[tuple[str, Route]]:
        return []


def replay(observed: Observed) -> tuple[Behaviour, Ending]:
    """A recorded call as one to predict, with its real gaps."""
    behaviour = Behaviour(
        observed.takes_s,
        observed.connect_s,
        observed.first_byte_s,
        recorded=observed.events,
        unbuffered=observed.unbuffered,
    )
    ending = Ending(
        error=observed.error,
        content=output.encode("\n".join(observed.texts) or observed.structured),
        max_result_chars=observed.declared,
        structured=output.encode(observed.structured),
        blocks=max(1, len(observed.texts)),
        images=observed.images,
    )
    return behaviour, ending


def _cures(prediction: Prediction) -> tuple[Cure, ...]:
    """The least that would do, found by trying it."""
    subject, call = prediction.subject, prediction.call
    first_turn: tuple[Cure, ...] = ()
    if subject.plan.slow_start and prediction.misses_first_turn:
        first_turn = (Cure("first turn", subject.plan.slow_start.after),)
    if not prediction.is_stopped:
        return first_turn
    at, timer = prediction.bells[-1]
    if timer.name == LOST:
        return first_turn
    if timer.binding is Binding.CONNECT or at < call.connect_takes:
        return (Cure("start", timer.seconds),)
    beat = min(alternatives.BEAT, timer.seconds / 2)
    lively = Behaviour(call.takes, progress_every=beat, unbuffered=call.unbuffered)
    is_command = isinstance(subject.call, Bash)
    if stop := _stop_of(subject, lively):
        if not _stop_of(subject, lively._replace(unbuffered=True)):
            return (*first_turn, Cure("unbuffer", beat))
        return (*first_turn, Cure("split" if is_command else "answer early", stop.at))
    if is_command:
        return (Cure("print", timer.seconds),)
    return (
        *first_turn,
        Cure("headers" if timer.binding is Binding.FIRST_BYTE else "progress", beat),
    )


def _stop_of(subject: subjects.Subject, call: Behaviour) -> Bell | None:
    """The bell that would stop that call, other than the loss of the real one."""
    bells = [bell for bell in alternatives.played(subject, call) if bell.timer.name != LOST]
    return bells[-1] if bells and bells[-1].timer.action == "stop" else None
