"""What `explain` answers."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .._model.findings import Change
from .._model.output import Form, Limit, Verdict
from .._model.timers import Action, Origin, Timer

Outcome = Literal["completed", "stopped", "unavailable"]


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
    _ends: float | None = field(default=None, repr=False)
    _seen: str = field(default="", repr=False)  # what the model sees of the output

    def __str__(self) -> str:
        from .report import one_call

        return "\n".join(line.text for line in one_call(self, str))


def as_json(explanation: Explanation) -> dict[str, Any]:
    return {key: _plain(value) for key, value in vars(explanation).items() if key[0] != "_"}


def _plain(value: Any) -> Any:
    if isinstance(value, Timer):
        keys = ("name", "binding", "seconds", "action", "origins")
        return {key: _plain(getattr(value, key)) for key in keys}
    if isinstance(value, Origin):
        return vars(value)
    if hasattr(value, "_asdict"):
        return {key: _plain(each) for key, each in value._asdict().items()}
    return [_plain(each) for each in value] if isinstance(value, tuple) else value
