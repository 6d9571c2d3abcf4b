"""What Codex's configured model does to a plan.

Most models write a script that calls the tools. The script yields after a while and runs on, and
the output limits apply to what it prints. Other models call each tool directly. On neither is a
command killed: it yields, and the model polls it.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from ..._model import durations
from ..._model.calls import Bash, Tool
from ..._model.edits import Lever, Remedy, models_argument
from ..._model.output import Cut, Limit, OutputRules
from ..._model.plan import Plan, SlowStart
from ..._model.timers import Quirks, Timer, asked_for, default, recast
from ..engine import levers, plans
from ..engine.reader import Reader

_BYTES_PER_TOKEN = 4
_OUTPUT = "output.tokens"


class _Model(NamedTuple):
    writes_scripts: bool
    tokens: float  # its default limit on output
    assumption: str


def for_the_model(reader: Reader, plan: Plan, call: Bash | Tool, server: str) -> Plan:
    model = _model(reader)
    plan = plan.assuming(model.assumption)
    if isinstance(call, Bash):
        return _with_output(reader, _of_command(reader, plan, call, model), model)
    plan = _with_slow_start(reader, plan, server)
    plan = plan.with_timer(
        "mcp.background", _script_yield(reader) if model.writes_scripts else None
    )
    if (reader.read(reader.spec.settings["tool"], server).number or 0) > reader.rule(
        "most_usable_seconds"
    ):
        plan = replace(
            plan, unavailable="tool_timeout_sec is so large that Codex aborts every call."
        )
    if model.writes_scripts:
        plan = _with_output(reader, plan, model)
        direct = f"a model that calls tools directly, such as {reader.rule('direct_models')[0]}"
        return replace(plan, output=replace(plan.output, structured_wins_with=direct))
    return _with_tools_output(reader, plan, model, server, call.name)


def _model(reader: Reader) -> _Model:
    written = reader.stack.first("model")
    name = str(written.value)[:60] if written else reader.rule("default_model")
    which = f"The model is taken to be {name}{'' if written else ', the default'}"
    tokens = reader.spec.settings["tokens"].default_in(reader.release) or 0
    if name in reader.rule("script_models"):
        return _Model(True, tokens, f"{which}, which calls tools from a script.")
    if name in reader.rule("direct_models"):
        return _Model(False, tokens, f"{which}, which calls tools directly.")
    unlisted = "This release does not list it, so it calls tools directly, with less output."
    return _Model(False, reader.rule("unknown_model_tokens"), f"{which}. {unlisted}")


def _of_command(reader: Reader, plan: Plan, call: Bash, model: _Model) -> Plan:
    timer, switch = plan.timer("bash.timeout"), reader.apart.first("features", "unified_exec")
    if timer and switch and switch.value is False:
        seconds = call.timeout or reader.rule("one_shot")
        origin = default("the model's timeout_ms", seconds * 1000)
        origins = (asked_for("timeout_ms", seconds) if call.timeout else origin,)
        timer = replace(timer, seconds=seconds, action=call.on_timeout or "stop", origins=origins)
        plan = plan.with_timer(timer.name, timer, Remedy((models_argument("timeout_ms"),)))
        return replace(plan, why_stopped="requirements.toml turns unified_exec off", ceiling=None)
    if timer and model.writes_scripts and (script := _script_yield(reader)).seconds < timer.seconds:
        remedy = Remedy(otherwise=reader.spec.timers[timer.name].otherwise)
        timer = replace(timer, seconds=script.seconds, origins=script.origins)
        plan = plan.with_timer(timer.name, timer, remedy)
    if reader.launch.mode == "interactive":
        return plan
    return plan.assuming("A command that has yielded is killed when `codex exec` ends.")


def _script_yield(reader: Reader) -> Timer:
    timer = plans.timer(reader, reader.spec.timers["mcp.background"])
    assert timer
    is_late = timer.seconds >= (reader.rule("late_from") or math.inf)
    return replace(timer, _quirks=Quirks(earliest=timer.seconds + 1)) if is_late else timer


def _with_slow_start(reader: Reader, plan: Plan, server: str) -> Plan:
    setting = reader.spec.settings["grace"]
    grace, _ = reader.read(setting).otherwise(setting.name, setting.default_in(reader.release) or 0)
    required = reader.stack.first("mcp_servers", server, "required")
    if not grace or (required and required.value is True):
        return plan
    seconds = min(grace / 1000, durations.LONGEST)
    warning = (
        f"A turn waits only {durations.show(seconds)} for this server, and then starts without "
        f"its tools. Set {setting.name} = 0 at the top of config.toml, or required = true for the "
        "server; startup_timeout_sec does not lengthen that wait."
    )
    before = plan.remedy

    def remedies(name: str) -> Remedy:
        if name != "mcp.connect":
            return before(name)
        waits = setting._replace(side_effect="a turn then waits for its servers to start")
        return Remedy((*before(name).levers, levers.of(reader, waits)._replace(fixed=0)))

    return replace(plan, slow_start=SlowStart(seconds, warning), remedies=remedies)


def _with_output(reader: Reader, plan: Plan, model: _Model) -> Plan:
    """Of a command or a script, which the model's own `max_output_tokens` also bounds."""
    setting = reader.spec.settings["tokens"]
    tokens, origins = reader.read(setting).otherwise(setting.name, model.tokens)
    lever = levers.of(reader, setting)._replace(per_unit=_BYTES_PER_TOKEN)
    if model.writes_scripts:
        lever = _with_slack(reader, lever, "script_heading")
    asked = reader.rule("call_tokens") * _BYTES_PER_TOKEN
    if tokens * _BYTES_PER_TOKEN > asked:
        origins = recast(origins, "adjusted", "the model's max_output_tokens is smaller")
    more = (
        f"Past {asked:,} bytes, raise {setting.name} and have the model give a larger "
        "max_output_tokens"
    )
    limit = Limit(_OUTPUT, min(_bytes(lever, tokens), asked), "bytes", origins)
    return _with_cut(plan, limit, Remedy((lever._replace(most=asked),), otherwise=more), more)


def _with_tools_output(reader: Reader, plan: Plan, model: _Model, server: str, tool: str) -> Plan:
    """If no tool is named and just one has a limit of its own, it is taken to be that."""
    setting = reader.spec.settings["tool_tokens"]
    limited = {each.keys[-2] for each in reader.values(setting, server) if not each.file.ignored}
    if not tool and len(limited) == 1:
        [tool] = limited
        plan = plan.assuming(
            f"The tool is taken to be {tool[:60]}, which has an output limit of its own."
        )
    elif not tool and limited:
        plan = plan.assuming(f"The tool is taken to have no {setting.name} of its own.")
    if tool not in limited:
        setting = reader.spec.settings["tokens"]
    tokens, origins = reader.read(setting, server, tool).otherwise(setting.name, model.tokens)
    lever = _with_slack(reader, levers.of(reader, setting, server, tool), "tool_heading")
    limit = Limit(_OUTPUT, _bytes(lever, tokens), "bytes", origins)
    plan = _with_cut(plan, limit, Remedy((lever,)), f"{setting.name} raises the limit")
    return replace(plan, output=replace(plan.output, structured_wins=True))


def _with_slack(reader: Reader, lever: Lever, heading: str) -> Lever:
    per_token = _BYTES_PER_TOKEN * (100 + reader.rule("slack_percent")) / 100
    return lever._replace(per_unit=per_token, extra=reader.rule(heading))


def _bytes(lever: Lever, tokens: float) -> int:
    return max(0, int(round(tokens * (lever.per_unit or 1), 6) - lever.extra))


def _with_cut(plan: Plan, limit: Limit, remedy: Remedy, raises: str) -> Plan:
    effect = f"The model sees the head and the tail, and no file is kept. {raises}."
    cut = Cut(limit, "cut", head=limit.size // 2, tail=limit.size // 2, effect=effect)
    return replace(plan.with_remedy(limit.name, remedy), output=OutputRules((cut,)))
