import os
import sys
from collections import Counter

import click

from .._config import Config, reread
from .._diagnose.check import check
from .._diagnose.fix import Fix, fix
from .._diagnose.report import shortener
from .._model.errors import place
from .._model.findings import Finding
from .._model.text import Line, escape, wrapped
from . import options, out


@click.command("check")
@click.option("--fix", "mend", is_flag=True, help="Make the edits that are certain, and list them.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "github"]),
    default="text",
    help="github prints workflow annotations.",
)
@options.as_json
@click.argument("paths", nargs=-1, metavar="[FILE|FOLDER]...")
@options.where("claude-code", strict=False)
def command(config: Config, mend: bool, style: str, as_json: bool, paths: tuple[str, ...]) -> None:
    """Find settings that do not do what they seem to.

    With files or folders, only those are checked. The exit status is 1 if there is an error or a
    warning. Nothing is executed or contacted.
    """
    fixes = fix(config, paths) if mend else []
    findings = check(reread(config) if fixes else config, paths)
    if as_json:
        fixed = {"fixed": [each._asdict() for each in fixes]} if mend else {}
        out.json({"findings": [vars(finding) for finding in findings], **fixed})
    elif style == "github":
        out.text("\n".join(map(_annotation, findings)))
        for each in fixes:
            out.error(f"{place(each.path, each.line)}: fixed: {each.message}")
    else:
        out.lines(_report(config, findings, fixes))
    sys.exit(any(finding.severity != "note" for finding in findings) + 0)


def _report(config: Config, findings: list[Finding], fixes: list[Fix]) -> list[Line]:
    shorten = shortener(config)
    lines = [
        line
        for each in fixes
        for line in wrapped(
            shorten(f"{place(each.path, each.line)}: fixed: {each.message}"), style="good"
        )
    ]
    for finding in findings:
        heading = f"{place(finding.path, finding.line)}: {finding.severity} [{finding.code}]"
        lines += wrapped(
            shorten(heading), style="faint" if finding.severity == "note" else finding.severity
        )
        lines += wrapped(shorten(finding.message), "  ") + wrapped(
            shorten(finding.suggestion), "  -> "
        )
        lines.append(Line())
    counts = Counter(finding.severity for finding in findings)
    total = ", ".join(f"{count} {name}{'s' * (count > 1)}" for name, count in counts.items())
    lines.append(Line(f"{total or 'No findings'}.", "title" if total else "good"))
    for assumption in config._setup.host.assumptions():
        lines += wrapped(shorten(assumption), style="faint")
    return lines


def _annotation(finding: Finding) -> str:
    def quoted(text: str, special: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in escape(text))

    fields = {"title": f"firstbell {finding.code}"}
    if finding.path:
        fields = {"file": os.path.relpath(finding.path), "line": str(finding.line or 1), **fields}
    level = "notice" if finding.severity == "note" else finding.severity
    properties = ",".join(
        f"{key}={quoted(value, '%:,' + chr(10))}" for key, value in fields.items()
    )
    return f"::{level} {properties}::" + quoted(f"{finding.message} {finding.suggestion}", "%\n")
