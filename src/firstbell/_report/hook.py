"""A bell in one line for the person, and in a few facts for the model.

The model's part reaches it as the host's own words, so nothing of a tool's output may get into it.
"""

import shlex
from typing import Any

from .._config import Config
from .._diagnose.hook import Rung
from .._hosts import registry
from .._model.calls import Bash, Tool
from .._model.durations import show
from .._model.errors import place
from .._model.hooks import Happening
from .._model.output import PLAIN_UNITS
from .._model.symptoms import FATES
from .._model.text import counted, escape, one_line
from .._model.timers import Origin, cite, set_by_user
from . import changes, findings
from .style import Style

_DID = {
    "moved": "moved the call to the background",
    "saved": "put the output in a file",
    "lost": "cut the output",
}
_FOR_THE_MIDDLE = "The end shown is the real one. To see the middle, send the output to a file."
_LONGEST_LINE = 900


def at_the_start(config: Config) -> dict[str, Any] | None:
    problems = [each for each in findings.check(config) if each.severity != "note"]
    if not problems:
        return None
    first = problems[0]
    where = f"{place(first.path, first.line)}: " if first.path else ""
    said = (
        f"firstbell: {counted(len(problems), 'problem')} with timeouts or output limits; "
        f"`firstbell check` has the remedies.\n"
        f"{one_line(Style.of(config).short(where + first.message), 300)}"
    )
    return {"systemMessage": escape(said)}


def of_calls(
    config: Config, event: str, calls: list[tuple[Happening, list[Rung]]]
) -> dict[str, Any] | None:
    if not calls:
        return None
    lines = dict.fromkeys(_line(config, each.call, rung) for each, rung in calls)
    answer: dict[str, Any] = {"systemMessage": escape("\n".join(lines))}
    told = [bell for each, rung in calls if each.tells_the_model for bell in rung]
    if told and event != "Stop":  # the turn is then over, and a host refuses words for the model
        facts = " ".join(dict.fromkeys(map(_for_model, told)))
        context = {"hookEventName": event, "additionalContext": f"firstbell: {facts}"}
        answer["hookSpecificOutput"] = context
    return answer


def _line(config: Config, call: Bash | Tool, rung: list[Rung]) -> str:
    """It ends with the command that mends the call, which must stay whole."""
    mendable = [bell for bell in rung if _command(config, call, bell)][:1]
    sentences = [_what_rang(bell) for bell in rung if bell.timer]
    for bell in rung:
        if not bell.timer:
            sentences.append(_what_rang(bell))
        if bell not in mendable:
            sentences.append(_by_hand(bell))
    sentences += map(_to_mend, mendable)
    line = one_line(Style.of(config).short(" ".join(["firstbell:", *sentences])), _LONGEST_LINE)
    return " ".join([line, *(_command(config, call, bell) for bell in mendable)])


def _name(bell: Rung) -> str:
    known = bell.timer or bell.limit
    return known.name if known else bell.cause.name_in_plans


def _did(bell: Rung) -> str:
    did = _DID.get(bell.cause.fate, "stopped the call")
    return did if bell.is_sure else f"{did}, unless the tool declares a larger size"


def _what_rang(bell: Rung) -> str:
    name = _name(bell)
    if bell.window:
        said = f"{name} kept only the ends of the first {bell.window:,} bytes"
        return f"{said}, so the real end is {_maybe(bell)}missing."
    if limit := bell.limit:
        size = f"{limit.size:,} {PLAIN_UNITS.get(limit.unit, limit.unit)}"
        return f"{name} ({size}, {_set_by(limit.origins)}) {_did(bell)}."
    if timer := bell.timer:
        return f"{name} ({show(timer.seconds)}, {_set_by(timer.origins)}) {_did(bell)}."
    return f"{name} {_did(bell)}{_after(bell)}. Which setting gave that limit is not known."


def _by_hand(bell: Rung) -> str:
    if bell.read_back and not bell.window:
        return _FOR_THE_MIDDLE
    if bell.timer and bell.steps:
        return " ".join(map(str, changes.of(bell.steps)))
    return bell.cause.remedy


def _to_mend(bell: Rung) -> str:
    if stuck := [step.limit for step in bell.steps if not step.lever]:
        return f"No setting lifts {stuck[0]}. To get past it:"
    raised = " and ".join(map(changes.from_to, bell.steps))
    if bell.timer:
        return f"To raise {raised}, which is a guess at what it needs:"
    return f"To raise {raised}, so that such an output arrives whole:"


def _command(config: Config, call: Bash | Tool, bell: Rung) -> str:
    """It describes the call, so it mends only that, and needs no record of the session."""
    stuck = [step for step in bell.steps if step.install and not step.lever]
    if bell.timer and stuck:
        return changes.install_command(stuck[0])
    if not (bell.steps and all(step.verified for step in bell.steps)):
        return ""
    host = config._host.launch.name
    words = [] if host == registry.DEFAULT else ["--host", host]
    words += ["--server", call.server] if isinstance(call, Tool) else ["--bash", "any"]
    if call.timeout:
        words += ["--timeout", show(call.timeout)]
    if call.background:
        words.append("--background")
    if bell.need:
        if bell.need.role == "mcp.first_byte":
            words += ["--first-byte", show(bell.need.seconds)]
        words += ["--takes", show(bell.need.seconds)]
    elif bell.extent:
        words += ["--output-bytes", str(bell.extent[0]), "--output-lines", str(bell.extent[1])]
    elif bell.ending and isinstance(bell.ending.content, str):
        words += ["--output", bell.ending.content]
    elif bell.ending and bell.ending.content:
        words += ["--output-bytes", str(len(bell.ending.content))]
    return shlex.join(["firstbell", "explain", *words, "--fix"])


def _for_model(bell: Rung) -> str:
    """Only firstbell's own words. They state facts: orders would read as an injection."""
    name, fate = _name(bell), FATES[bell.cause.fate]
    if bell.window:
        return (
            f"The limit {name} cut the output. Its real end is {_maybe(bell)}missing: the "
            f"last lines shown are only those at byte {bell.window}, and no file has the rest. "
            "The end can be had only from another run, with its output sent to a file."
        )
    if bell.read_back:
        return f"The limit {name} left out the middle of the output. The end shown is the real one."
    if not fate.timed:
        return f"The limit {name} {_did(bell)}. {fate.text}"
    return f"The timer {name} {_did(bell)}{_after(bell)}. {fate.text}"


def _set_by(origins: tuple[Origin, ...]) -> str:
    origin = set_by_user(origins)
    return f"set by {cite(origin)}" if origin else "the default"


def _maybe(bell: Rung) -> str:
    return "" if bell.is_sure else "probably "


def _after(bell: Rung) -> str:
    return f" after {show(bell.seconds)}" if bell.seconds else ""
