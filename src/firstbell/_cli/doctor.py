import shlex
import sys
from typing import Any

import click

from .. import _config
from .._config import Config
from .._diagnose.doctor import patient as patients
from .._diagnose.doctor.masking import masked
from .._diagnose.doctor.patient import Patient
from .._diagnose.doctor.verdict import Verdict
from .._files.disk import ChangedError
from .._files.jsondoc import table
from .._live import doctor, treatment
from .._live.treatment import Treated
from .._model.errors import FirstbellError
from .._model.findings import Finding, Spot
from .._model.findings import as_json as finding_as_json
from .._model.text import WIDTH, Line, one_line
from .._report import diff as diffs
from .._report import doctor as report
from .._report import findings, fixes
from .._report.style import Style
from . import fixing, options, out


@click.command("doctor")
@click.option(
    "--trust",
    multiple=True,
    metavar="NAME",
    help="Start this server, though the project's files define or reach it. Repeatable.",
)
@options.duration("--timeout", "How long to wait for a server that misses its host's limit.")
@fixing.options
@options.verbose("Show every note, and each server's tools.")
@options.as_json
@click.argument("names", nargs=-1, metavar="[NAME]...")
@options.where("claude-code", if_broken="go on", predicts=False, every_host=True)
def command(
    config: Config,
    trust: tuple[str, ...],
    timeout: float | None,
    fix: bool,
    diff: bool,
    verbose: bool,
    as_json: bool,
    names: tuple[str, ...],
) -> None:
    """Say why an MCP server does not start.

    Each configured server is started as its host would start it, asked for its tools, and ended.
    No tool is called. With no --host, every host here is tried. The exit status is 1 if a host
    would not get a server's tools.

    \b
      firstbell doctor
      firstbell doctor github --trust github --fix
    """
    if fix and diff:
        raise click.UsageError("Give --fix or --diff: the one writes, and the other does not.")
    chosen, broken = _servers(config, names)
    trusted = set(trust)
    if not names:
        for unknown in sorted(trusted - {name for _, name in chosen}):
            out.error(f"--trust takes one server's name, and none is named {unknown[:60]!r}")

    def admitted(servers: list[tuple[Config, str]]) -> list[Patient]:
        return [patients.admit(each, name, trusted, timeout) for each, name in servers]

    def examine(servers: list[tuple[Config, str]]) -> list[Verdict]:
        return doctor.examine(admitted(servers), _show_progress)

    if sys.stdin.isatty() and sys.stderr.isatty() and not as_json:
        trusted |= _ask_for_trust(admitted(chosen))
    verdicts, snapshot = examine(chosen), config._host.snapshot
    outcome = fixing.Outcome(verdicts, config)
    if diff:
        outcome = _diff(outcome, treatment.proposed(verdicts, snapshot))
    elif fix:
        outcome = _saved(outcome, treatment.treat(verdicts, snapshot, examine))
    verdicts, style = outcome.answer, Style.of(config, verbose=verbose)
    as_data: dict[str, Any] = {
        "servers": list(map(report.as_json, verdicts)),
        "findings": list(map(finding_as_json, broken)),
    }

    def lines() -> list[Line]:
        files = findings.lines(style, broken, [], [])[:-1]
        if not verdicts:
            return [*files, Line("No MCP server is configured here.")]
        return files + report.lines(verdicts, style, may_fix=not fix)

    outcome.show(as_data if as_json else None, lines)
    is_named_and_off = any(verdict.works is False for verdict in verdicts) and names
    sys.exit(1 if broken or is_named_and_off or any(map(report.is_failure, verdicts)) else 0)


def _servers(
    config: Config, names: tuple[str, ...]
) -> tuple[list[tuple[Config, str]], list[Finding]]:
    """Each server with its host, and the files whose servers are lost as a whole."""
    unread: list[FirstbellError] = []
    found, broken = [], []
    for each in _config.hosts_in_use(config, unread):
        try:
            found += [(each, name) for name in each._host.servers()]
            fatal = ("file-dropped", "config-rejected")
            broken += [
                f for f in each._host.findings() if f.code in fatal and f.severity == "error"
            ]
        except FirstbellError as error:
            unread.append(error)
    for problem in unread:
        message = f"It {problem.message}, so its servers are not known."
        spot = Spot(None, problem.path, problem.line)
        broken.append(spot.finding("file-dropped", message, "Mend that, and try again."))
    known = {name for _, name in found}
    if missing := [name for name in names if name not in known and not broken]:
        listed = ", ".join(sorted(known)) or "none"
        raise FirstbellError(f"no MCP server is named {missing[0][:60]!r} (configured: {listed})")
    return [(each, name) for each, name in found if name in names or not names], broken


def _ask_for_trust(admitted: list[Patient]) -> set[str]:
    waiting = [each for each in admitted if each.fault and each.fault.reason == "needs trust"]
    if not waiting:
        return set()
    out.text("These would run this project's files, or are defined by them:", err=True)
    for line in dict.fromkeys(map(_what_it_runs, waiting)):
        out.text(line, err=True)
    is_allowed = click.confirm("Start them?", default=False, err=True)
    return {each.server.name for each in waiting} if is_allowed else set()


def _what_it_runs(patient: Patient) -> str:
    """A project's entry is shown whole, as written: the answer rests on it."""
    server, fields = patient.server, patient.launch.fields
    form = patient.config._host.entry_format
    runs = shlex.join(server.words) if patient.endpoint.argv else server.url
    for key in (form.env, form.headers):
        runs += "".join(f", with {name} set" for name in table(fields.get(key)))
    if helper := patient.endpoint.headers_helper:
        runs += f", after running {helper}"
    shown = runs if server.from_project else masked(runs, patient.launch)
    return f"  {one_line(server.name)}: {' '.join(shown.split())}"


def _show_progress(total: int, awaited: list[str]) -> None:
    if sys.stderr.isatty():
        said = f"{total - len(awaited)} of {total} done; waiting for {', '.join(awaited)}"
        click.echo(f"\r\x1b[K{one_line(said, WIDTH - 1) if awaited else ''}", nl=False, err=True)


def _diff(outcome: fixing.Outcome[list[Verdict]], made: Treated) -> fixing.Outcome[list[Verdict]]:
    plain = report.plain_words(cure for _, cure in made.cures)
    plain |= fixes.plain_words(step for _, step in made.steps)
    text = "\n".join(line for draft in made.snapshot.drafts for line in diffs.of(draft, plain))
    return outcome._replace(diff=text, notes=[] if text else ["no edit is advised"])


def _saved(outcome: fixing.Outcome[list[Verdict]], made: Treated) -> fixing.Outcome[list[Verdict]]:
    if not made.snapshot.drafts:
        return outcome._replace(fixes=[], notes=["Nothing was changed: no edit was seen to help."])
    try:
        made.snapshot.save()
    except ChangedError as error:
        message = "was left alone, because another program has saved it meanwhile. Try again"
        raise FirstbellError(message, path=error.args[0]) from None
    done = fixes.of_steps(made.snapshot, [step for _, step in made.steps])
    for verdict, cure in made.cures:
        said = report.what_a_cure_did(verdict, cure)
        done.append(fixes.at(made.snapshot, cure.edits[0], cure.syntax, said))
    hosts = [verdict.patient.config._host for verdict, _ in (*made.cures, *made.steps)]
    notes = list(dict.fromkeys(map(fixes.restart, hosts)))
    return outcome._replace(answer=made.verdicts, fixes=done, notes=notes)
