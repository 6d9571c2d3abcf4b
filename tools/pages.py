#!/usr/bin/env python3
"""Rewrite the README's picture, and the parts of docs/reference that come from the code's tables.

A part stands between `<!-- generated: NAME -->` and `<!-- end -->`. A test fails if one is stale.
"""

import math
import re
from collections import defaultdict
from pathlib import Path

import cases
import picture

import firstbell
from firstbell._diagnose.why.messages import symptoms
from firstbell._hosts import registry
from firstbell._hosts.claude_code import names, rules
from firstbell._model import durations, timeline
from firstbell._model.findings import CODES
from firstbell._model.rules import version
from firstbell._model.symptoms import FATES
from firstbell._model.timeline import Behaviour

ROOT = Path(__file__).resolve().parent.parent
_PART = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_SETTING_HEADS = ("Setting", "Unit", "Default", "Notes")
_REACTIONS = {
    "ignored": "is ignored",
    "off": "turns the limit off",
    "rings": "rings at once",
    "fatal": "keeps the host from starting",
    "drops server": "drops the server",
    "drops file": "drops the whole file",
}
_RELEASE_HEADS = ("Release", "Trials", "Agree", "What differs")


def table(heads, rows):
    def line(cells):
        return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |\n"

    return line(heads) + "|---" * len(heads) + "|\n" + "".join(map(line, rows))


def value(given):
    if given is None or given == ():
        return "none"
    if isinstance(given, bool):
        return "yes" if given else "no"
    if isinstance(given, tuple | list):
        return "; ".join(map(value, given))
    if isinstance(given, str):
        return given
    return "none" if 2**62 <= given < 2**62 + 2 or given == float("inf") else f"{given:,.12g}"


def history(rule, unit=""):
    def when(step):
        if step.after:
            return f"after {step.after}, by {step.since}: "
        return "" if step is rule.steps[0] else f"from {step.since}: "

    def amount(step):
        said = value(step.value)
        return f"{said} {unit}" if unit and said != "none" else said

    return "<br>".join(f"{when(step)}{amount(step)} ({step.evidence})" for step in rule.steps)


def rule_table():
    grouped = defaultdict(list)
    for rule in rules.TABLE.rules:
        grouped[rule.about].append((rule.text, value(rule.ours), history(rule)))
    return "\n".join(
        f"### {about}\n\n" + table(("Rule", "firstbell", "Claude Code"), rows)
        for about, rows in grouped.items()
    )


def other_rule_tables():
    parts = []
    for name, kind in registry.kinds():
        if name != registry.DEFAULT and kind.spec.timers:
            spec = kind.spec
            rows = [timer_row(timer) for timer in spec.timers.values()]
            runs_commands = firstbell.Config(host=name)._host.runs_commands
            rows += [cut_row(cut) for cut in spec.output if runs_commands or cut.kind == "tool"]
            tables = [
                table(
                    (
                        "Timer or limit",
                        "For",
                        "Set by",
                        "Its value if unset, before any floor or addition",
                    ),
                    rows,
                )
            ]
            if spec.settings:
                tables.append(table(_SETTING_HEADS, map(setting_row, spec.settings.values())))
            if spec.rules:
                rows = [(f"`{r.about}`", r.text, history(r)) for r in spec.rules.values()]
                tables.append(table(("Of", "Rule", "Value"), rows))
            parts.append(f"### {spec.title[0].upper()}{spec.title[1:]}\n\n" + "\n".join(tables))
    return "\n".join(parts)


def set_by(settings):
    return ", else ".join(f"`{setting.full_name}`" for setting in settings) or "no setting"


def timer_row(timer):
    by = set_by(timer.settings)
    if timer.argument:
        by = f"the model's `{timer.argument}`" + f", else {by}" * bool(timer.settings)
    if timer.plus:
        by += f"; plus {timer.plus} s"
    for setting in timer.capped_by:
        by += f"; never over `{setting.name}`, or {timer.cap} s without that"
    if timer.least:
        by += f"; never under {timer.least} s"
    if timer.most < math.inf:
        by += f"; never over {timer.most} s"
    usual = history(timer.seconds, "s") if timer.seconds else default_of_first(timer.settings)
    which = "a command" if timer.name.startswith("bash.") else "an MCP server"
    return f"`{timer.name}`", which + on_transports(timer.on), by, usual


def on_transports(names):
    return f" on {' or '.join(names)}" if names else ""


def default_of_first(settings):
    known = (history(each.default, each.unit) for each in settings if each.default)
    return next(known, "no limit")


def cut_row(cut):
    usual = history(cut.size, cut.unit) if cut.size else default_of_first(cut.settings)
    by = set_by(cut.settings) + (f"; plus {cut.plus:,}" if cut.plus else "")
    which = f"a {cut.kind}'s output{on_transports(cut.on)}"
    return f"`{cut.name}`", f"{which}, which is {cut.form}", by, usual


def setting_row(setting):
    notes = [setting.about] if setting.about else []
    if setting.range[1] < math.inf:
        verb = "only from" if setting.refuses_outside else "clamped to"
        notes.append(verb + " {:,} to {:,}".format(*setting.range))
    if setting.is_unread:
        notes.append("not known to be read")
    for what, reaction in (("a bad value", setting.bad), ("0", setting.zero)):
        notes += [f"{what} {_REACTIONS[reaction]}"] if reaction in _REACTIONS else []
    if setting.read_in:
        notes.append(f"read from {setting.read_in.changed_in}")
    default = history(setting.default) if setting.default else "none"
    name = setting.name if setting.is_variable else setting.full_name
    return f"`{name}`", setting.unit, default, "; ".join(notes)


def side_by_side():
    """What each host does at its defaults, as `explain` gives it."""
    tool = firstbell.Tool("s", "t")
    questions = {
        "Start-up": (tool, "stdio", {"connect_takes": 10**7}),
        "A silent MCP call": (tool, "stdio", {}),
        "One with progress": (tool, "stdio", {"progress_every": 1}),
        "One on HTTP, with no headers": (tool, "http", {"first_byte": 10**7}),
        "A silent command": (firstbell.Bash("make"), "stdio", {}),
    }
    rows = []
    for name, kind in registry.kinds():
        config = firstbell.Config(host=name)
        sizes = {}
        for transport in ("stdio", "http"):
            for cut in config._host.plan_tool(tool, transport).output.cuts:
                if cut.only != "failure":
                    size = f"{cut.form} past {cut.limit.size:,} {cut.limit.unit}"
                    sizes[size] = "" if size in sizes else f" on {transport}"
        large = "<br>".join(map("".join, sizes.items()))
        otherwise = "no limit" if kind.evidence == "measured" else "not known"
        cells = [bells(config, *question) for question in questions.values()]
        release = config.host.partition("@")[2] or kind.spec.measured_on
        rows.append((f"`{name}`", release, kind.evidence, *cells, large or otherwise))
    return table(("Client", "Release", "Evidence", *questions, "A large result"), rows)


def files_read():
    rows = []
    for name, kind in registry.kinds():
        if not kind.knows_releases and kind.spec.files:
            paths = [path for location in kind.spec.files for path in location.paths]
            shown = [f"`{re.sub(r'[$]{[A-Z_]+:-([^}]*)}', default_of, path)}`" for path in paths]
            rows.append((f"`{name}`", f"`{'.'.join(kind.spec.servers)}`", "<br>".join(shown)))
    return table(("Client", "Servers are under", "Files; a later one wins"), rows)


def default_of(variable):
    return variable[1]


def bells(config, call, transport, behaviour):
    host = config._host
    if isinstance(call, firstbell.Bash) and not host.runs_commands:
        return ""
    plan = (
        host.plan_command(call)
        if isinstance(call, firstbell.Bash)
        else host.plan_tool(call, "http" if host.is_bridge else transport)
    )
    takes = {"takes": 0} if "connect_takes" in behaviour else {}
    rung = timeline.play(plan.timers, Behaviour(**behaviour, **takes))
    verbs = {"stop": "stopped", "background": "moved"}
    said = [f"{verbs[timer.action]} at {durations.roughly(at)}" for at, timer in rung]
    is_unknown = plan.unknown or ("connect_takes" in behaviour and host.evidence != "measured")
    return ", ".join(said) or ("not known" if is_unknown else "never stopped")


def ranges():
    steps = [(step, rule) for rule in rules.TABLE.rules for step in rule.steps if step.after]
    steps.sort(key=lambda each: version(each[0].since))
    rows = [(s.after, s.since, f"`{r.about}`", r.text, value(s.value)) for s, r in steps]
    return table(("After", "By", "Of", "Rule", "Becomes"), rows)


def variables():
    return table(_SETTING_HEADS, map(setting_row, [*names.SETTINGS.values(), names.SERVER_TIMEOUT]))


def not_modelled():
    rows = [(f"`{name}`", *about) for name, about in names.NOT_MODELLED.items()]
    rows.append(("The Monitor tool's `timeout_ms`", "given with each call", "A monitor's command"))
    return table(("Setting", "Default", "Limits"), rows)


def releases():
    return table(_RELEASE_HEADS, trials_of(registry.DEFAULT))


def other_releases():
    others = [name for name in registry.names() if name != registry.DEFAULT]
    rows = [(f"{name}@{row[0]}", *row[1:]) for name in others for row in trials_of(name)]
    return table(_RELEASE_HEADS, rows)


def trials_of(host):
    rows = []
    paths = (ROOT / "tests/cases/measured" / host).glob("*.jsonl")
    for path in sorted(paths, key=lambda path: version(path.stem)):
        seen = cases.read(path)
        odd = [f"`{c['id'].split('/', 1)[1]}`: {c['differs']}" for c in seen if "differs" in c]
        rows.append((path.stem, len(seen), len(seen) - len(odd), "<br>".join(odd)))
    return rows


def codes():
    return table(("Code", "Meaning"), [(f"`{code}`", about) for code, (_, about) in CODES.items()])


def messages():
    def cause_cell(cause):
        times = " or ".join(f"{each:g}" for each in dict.fromkeys(cause.usual))
        usual = f", usually at {times} s" if times else ""
        tell = f" Known by: {cause.hint}." if cause.hint else ""
        return f"`{cause.name}` ({cause.owner}{usual}; evidence: {cause.evidence}).{tell}"

    def rows(symptom):
        unsure = " (a crash reads the same)" * symptom.needs_time
        for cause in symptom.causes:
            shown = f"`` {symptom.fragment} ``{unsure}"
            yield shown, cause_cell(cause), cause.fate, cause.setting, cause.remedy

    heads = ("The message holds, or is", "Cause", "The work", "Setting", "Remedy")
    owners = symptoms()
    owners["firstbell"] = owners.pop("firstbell")  # its messages need a lookup least
    return "\n".join(
        f"### {owner}\n\n" + table(heads, [row for each in found for row in rows(each)])
        for owner, found in owners.items()
    )


def fates():
    return table(("The work", "Meaning"), [(fate, each.text) for fate, each in FATES.items()])


PARTS = (
    rule_table,
    other_rule_tables,
    side_by_side,
    files_read,
    ranges,
    variables,
    not_modelled,
    releases,
    other_releases,
    codes,
    messages,
    fates,
)


def current():
    """What each generated or partly generated file should hold."""
    makers = {part.__name__: part for part in PARTS}
    pages = {
        path: _PART.sub(lambda part: part[1] + makers[part[2]]() + part[3], path.read_text("utf-8"))
        for path in (ROOT / "docs/reference").glob("*.md")
    }
    return pages | {ROOT / "docs/firstbell.svg": picture.of_a_run()}


if __name__ == "__main__":
    for path, text in current().items():
        path.write_text(text, "utf-8")
