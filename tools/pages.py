#!/usr/bin/env python3
"""Rewrite the parts of the docs that come from the code's own tables.

A part stands between `<!-- generated: NAME -->` and `<!-- end -->`. A test fails if one is stale.
"""

import re
from collections import defaultdict
from pathlib import Path

import cases
import picture

from firstbell._diagnose.messages import symptoms
from firstbell._hosts.claude_code import names, rules
from firstbell._hosts.rules import version
from firstbell._model.findings import CODES
from firstbell._model.symptoms import FATES

ROOT = Path(__file__).resolve().parent.parent
_PART = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(heads, rows):
    def line(cells):
        return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |\n"

    return line(heads) + "|---" * len(heads) + "|\n" + "".join(map(line, rows))


def value(given):
    if given is None or given == ():
        return "none"
    if isinstance(given, bool):
        return "yes" if given else "no"
    if isinstance(given, tuple):
        return "; ".join(map(value, given))
    if isinstance(given, str):
        return given
    return "none" if given >= 2**62 else f"{given:,.0f}"


def history(rule):
    def when(step):
        if step.after:
            return f"after {step.after}, by {step.since}: "
        return "" if step is rule.steps[0] else f"from {step.since}: "

    return "<br>".join(f"{when(step)}{value(step.value)} ({step.evidence})" for step in rule.steps)


def rule_table():
    grouped = defaultdict(list)
    for rule in rules.TABLE.rules:
        grouped[rule.about].append((rule.text, value(rule.ours), history(rule)))
    return "\n".join(
        f"### {about}\n\n" + table(("Rule", "firstbell", "Claude Code"), rows)
        for about, rows in grouped.items()
    )


def ranges():
    steps = [(step, rule) for rule in rules.TABLE.rules for step in rule.steps if step.after]
    steps.sort(key=lambda each: version(each[0].since))
    rows = [(s.after, s.since, f"`{r.about}`", r.text, value(s.value)) for s, r in steps]
    return table(("After", "By", "Of", "Rule", "Becomes"), rows)


def variables():
    units = {"time": "ms", "size": "count", "switch": "`1`", "word": "word"}
    rows = [(f"`{name}`", units[kind], about) for name, (kind, about) in names.VARIABLES.items()]
    return table(("Variable", "Takes", "Sets"), rows)


def releases():
    rows = []
    paths = (ROOT / "tests/cases/measured").glob("*.jsonl")
    for path in sorted(paths, key=lambda path: version(path.stem)):
        seen = cases.read(path)
        odd = [f"`{c['id'].split('/', 1)[1]}`: {c['differs']}" for c in seen if "differs" in c]
        rows.append((path.stem, len(seen), len(seen) - len(odd), "<br>".join(odd)))
    return table(("Release", "Trials", "Agree", "What differs"), rows)


def codes():
    return table(("Code", "Meaning"), [(f"`{code}`", about) for code, (_, about) in CODES.items()])


def messages():
    def cause_cell(cause):
        usual = f", default {cause.usual[0]:g} s" if cause.usual else ""
        tell = f" Likely if {cause.hint}." if cause.hint else ""
        return f"`{cause.name}` ({cause.owner}{usual}; evidence: {cause.evidence}).{tell}"

    def rows(symptom):
        unsure = " (a crash reads the same)" * symptom.needs_time
        for cause in symptom.causes:
            shown = f"`` {symptom.fragment} ``{unsure}" if cause is symptom.causes[0] else "(or)"
            yield shown, cause_cell(cause), cause.fate, cause.setting, cause.remedy

    heads = ("The message holds", "Cause", "The work", "Setting", "Remedy")
    owners = symptoms()
    owners["firstbell"] = owners.pop("firstbell")  # its messages need a lookup least
    return "\n".join(
        f"### {owner}\n\n" + table(heads, [row for each in found for row in rows(each)])
        for owner, found in owners.items()
    )


def fates():
    return table(("The work", "Meaning"), [(fate, each.text) for fate, each in FATES.items()])


PARTS = (rule_table, ranges, variables, releases, codes, messages, fates)


def current():
    """What each generated or partly generated file should hold."""
    makers = {part.__name__: part for part in PARTS}
    pages = {
        path: _PART.sub(lambda part: part[1] + makers[part[2]]() + part[3], path.read_text("utf-8"))
        for path in (ROOT / "docs").glob("*.md")
    }
    return pages | {ROOT / "docs/explain.svg": picture.of_explain(ROOT / "examples/project")}


if __name__ == "__main__":
    for path, text in current().items():
        path.write_text(text, "utf-8")
