"""What `check` answers: findings in words, for a terminal or for a workflow."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from .. import _config
from .._config import Config, PathLike
from .._diagnose.check import named
from .._diagnose.check.entries import BadEntry
from .._diagnose.check.findings import Found, IfOwnedBy, Unjudged, find
from .._diagnose.check.outrun import Outrun
from .._hosts.host import Mend
from .._model import durations
from .._model.edits import Fix
from .._model.errors import place
from .._model.findings import Finding, Severity, Spot
from .._model.text import Line, counted, escape
from .._model.timers import describe
from . import changes
from .style import Style

_SEVERITIES = ("error", "warning", "note")
_MAY_BE_MEANT = ("ignored cwd", "token in arguments", "switched off", "folder not trusted")


def check(config: Config, paths: PathLike | Iterable[PathLike] = ()) -> list[Finding]:
    """Findings for a configuration or, if `paths` are given, for those files and folders alone."""
    given = _config.several(paths)
    return check_sorted(config, named.sort(config, given) if given else None)


def check_sorted(config: Config, files: named.Sorted | None) -> list[Finding]:
    """`check`, for a caller that has sorted the named files by owner. None means none was named."""
    findings = list(map(_worded, find(config, files)))
    findings.sort(key=lambda f: (_SEVERITIES.index(f.severity), f.path or "", f.line or 0))
    unique: dict[object, Finding] = {}
    for finding in findings:
        # One setting can be outrun on many paths, and the first says enough.
        detail = "" if finding.code in ("outrun", "inversion") else finding.message
        key = finding.code, finding.setting, finding.path, finding.line, detail
        unique.setdefault(key, finding)
    return list(unique.values())


def as_fix(mend: Mend) -> Fix:
    return Fix(mend.path, mend.line, mend.message or "removed a trailing comma")


def fixed(fix: Fix) -> str:
    return f"{place(fix.path, fix.line)}: fixed: {fix.message}"


def lines(
    style: Style, findings: list[Finding], fixes: list[Fix], assumptions: list[str], where: str = ""
) -> list[Line]:
    found = [line for each in fixes for line in style.paragraph(fixed(each), style="good")]
    for finding in findings:
        heading = f"{place(finding.path, finding.line)}: {finding.severity} [{finding.code}]"
        colour = "faint" if finding.severity == "note" else finding.severity
        found += style.paragraph(heading, style=colour)
        found += style.paragraph(finding.message, "  ")
        found += [*style.paragraph(finding.suggestion, "  -> "), Line()]
    counts = Counter(finding.severity for finding in findings)
    total = ", ".join(counted(count, name) for name, count in counts.items())
    found.append(Line(f"{total}.", "title") if total else Line(f"No findings{where}.", "good"))
    return found + [line for said in assumptions for line in style.paragraph(said, style="faint")]


def in_files(count: int, titles: list[str]) -> str:
    owners = ", ".join(titles) if len(titles) < 4 else counted(len(titles), "host")
    return f" in {counted(count, 'file')} ({owners})" if count else ""


def annotation(finding: Finding) -> str:
    level = "notice" if finding.severity == "note" else finding.severity
    said = f"{finding.message} {finding.suggestion}"
    return workflow_command(level, f"firstbell {finding.code}", said, finding.path, finding.line)


def workflow_command(
    level: str, title: str, said: str, path: str | None = None, line: int | None = None
) -> str:
    def quoted(text: str, special: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in escape(text))

    fields = {"title": title}
    if path:
        fields = {"file": os.path.relpath(path), "line": str(line or 1), **fields}
    properties = ",".join(
        f"{key}={quoted(value, '%:,' + chr(10))}" for key, value in fields.items()
    )
    return f"::{level} {properties}::" + quoted(said, "%\n")


def _worded(found: Found) -> Finding:
    if isinstance(found, IfOwnedBy):
        finding = _worded(found.found)
        doubt = f"Which program reads this file is not known. If {found.title} does:"
        return replace(finding, severity="note", message=f"{doubt} {finding.message}")
    if isinstance(found, BadEntry):
        return _bad_entry(found)
    if isinstance(found, Outrun):
        return _outrun(found)
    return _unjudged(found) if isinstance(found, Unjudged) else found


def _bad_entry(found: BadEntry) -> Finding:
    from . import faults

    said, cure = faults.words(found.fault, found.host)
    severity: Severity = "note" if found.fault.reason in _MAY_BE_MEANT else "warning"
    if found.fault.reason in ("holds arguments", "tilde") and found.host.start_rules.is_measured:
        severity = "error"
    about = f"Server {found.server[:60]!r}: " if found.server else ""
    return found.spot.finding(
        "bad-entry", about + said, cure or "Nothing, if that is meant.", severity
    )


def _outrun(found: Outrun) -> Finding:
    origin, (at, first) = found.origin, found.first
    return Spot(origin.setting, origin.path, origin.line).finding(
        "outrun" if found.is_the_hosts else "inversion",
        f"{origin.setting} allows {durations.show(found.raised.seconds)}, but a silent call is "
        f"stopped at {durations.show(at)} by {describe(first)}, on the path of "
        f"{found.subject.title}.",
        " ".join(map(str, changes.of(found.steps))),
        "note" if found.may_be_meant else "warning",
    )


def _unjudged(found: Unjudged) -> Finding:
    spot = Spot(None, found.error.path, found.error.line)
    if found.reason == "unreadable":
        message = f"It {found.error.message}, so it was not judged."
        return spot.finding("incomplete", message, "Mend that, and check again.", "warning")
    return spot.finding(
        "incomplete",
        "firstbell does not know which program reads this file, so it was not judged.",
        "If a host reads it, name it as that host would, or give it as --settings or --mcp-config.",
    )
