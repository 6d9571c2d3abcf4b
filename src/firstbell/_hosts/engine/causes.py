"""A declared host's messages. A cause's setting, default and fate come from its timer or limit."""

import re
from typing import Any

from ..._model import wordings
from ..._model.settings import UNIT_NAMES, Setting
from ..._model.symptoms import TIME, WRAP, Cause, Fate, Recogniser, Symptom
from .spec import Data, Spec

_GRADES: dict[str, Any] = {"reported": "reports only"}
# A plain fragment is often followed by the time, as in "gave up after 60s".
_THEN_A_TIME = rf"(?:(?:.{{0,60}}?\b(?:after|in|within|of))?\W{{1,3}}{TIME})?"


def symptoms(spec: Spec, host: str) -> tuple[Symptom, ...]:
    """`host` is the name that the registry knows it by."""
    found: list[Symptom] = []
    for message in spec.messages:
        given = dict(message)
        its_cause = cause(spec, given.pop("timer", "") or given.pop("cause"), host)
        pattern = given.pop("pattern", "").replace("{TIME}", TIME)
        literal = re.escape(" ".join(given["fragment"].split()))
        found.append(
            Symptom(pattern=pattern or literal + _THEN_A_TIME, causes=(its_cause,), **given)
        )
    for wording, keys in spec.shares.items():
        found += wordings.shared(wording, *(cause(spec, key, host) for key in keys))
    return tuple(found)


def recogniser(spec: Spec) -> Recogniser:
    """One that knows only this host's messages."""
    return Recogniser(symptoms(spec, spec.name))


def cause(spec: Spec, key: str, host: str = "") -> Cause:
    """`key` is a timer's or limit's name, or that of a table under [causes], or both."""
    given: Data = dict(spec.causes.get(key, {}))
    if like := given.pop("like", None):
        derived = cause(spec, like, host)._replace(hint="")
    else:
        derived = _of_limit(spec, key, host or spec.name)
    if "name" in given and "." not in given["name"]:
        given["name"] = f"{spec.name}.{given['name']}"
    usual = (*given.pop("usual", derived.usual), *given.pop("also", ()))
    evidence: str = given.pop("evidence", derived.evidence)
    given |= {"usual": usual, "evidence": _GRADES.get(evidence, evidence)}
    return derived._replace(**given)


def _of_limit(spec: Spec, role: str, host: str) -> Cause:
    timer = spec.timers.get(role)
    cut = next((cut for cut in spec.output if cut.name == role), None)
    limit = timer or cut
    settings = limit.settings if limit else ()
    fate: Fate = "unknown"
    if cut:
        fate = "saved" if cut.form == "saved" else "lost"
    elif role == "mcp.background" or (timer and timer.action == "background"):
        fate = "moved"
    elif role == "mcp.connect":
        fate = "unsent"
    elif role.startswith("bash."):
        fate = "killed"
    own_name = settings[0].name if settings else role.rpartition(".")[2]
    own_name = re.findall(r"\w[\w-]*", own_name)[-1]  # an argument's name may be a few words
    return Cause(
        role if spec.is_users else f"{spec.name}.{own_name}",
        spec.title,
        ", else ".join(_described(spec, setting) for setting in settings) or "none",
        fate,
        _remedy(settings, fate),
        _defaults(spec, role),
        _GRADES.get(spec.evidence, spec.evidence),
        host=host,
        role=role if limit else "",
    )


def _defaults(spec: Spec, role: str) -> tuple[float, ...]:
    """A timer's default in each release, the newest first."""
    timer = spec.timers.get(role)
    if timer is None:
        return ()
    rule, scale = timer.seconds, 1.0
    if rule is None and timer.settings:
        rule, scale = timer.settings[0].default, timer.settings[0].scale
    steps = reversed(rule.steps) if rule else ()
    own = [max(step.value * scale, timer.least) + timer.plus for step in steps if step.value]
    others = [each for each in spec.timers if each.startswith(f"{role}/")]
    return (*own, *(seconds for each in others for seconds in _defaults(spec, each)))


def _described(spec: Spec, setting: Setting) -> str:
    named = f"{setting.full_name} ({UNIT_NAMES.get(setting.unit, setting.unit)})"
    if setting.is_variable and not setting.argument:
        return f"the variable {named}"
    usual = [location.paths[0] for location in spec.files if location.paths and location.is_usual]
    if not (setting.key and usual):
        return named
    path = re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", usual[0])
    return f"{named} in {path}"


def _remedy(settings: tuple[Setting, ...], fate: Fate) -> str:
    if not settings:
        return {"unsent": "Make the server start sooner.", "unknown": WRAP}.get(
            fate, "No setting changes it."
        )
    others = {
        "unsent": ", or make the server start sooner",
        "unknown": ", or put the server behind `firstbell wrap`",
        "killed": ", or start the command in the background",
    }
    return f"Raise {settings[0].full_name}{others.get(fate, '')}."
