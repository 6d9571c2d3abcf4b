import sys

import click

from .. import _config
from .._config import Config
from .._diagnose.check import mending, named
from .._hosts import registry
from .._hosts.host import Host
from .._model.edits import Fix
from .._model.errors import FirstbellError
from .._model.findings import CODES
from .._model.findings import as_json as finding_as_json
from .._report import findings as report
from .._report.style import Style
from . import options, out

_LEFT = """--fix leaves those, since it chooses no value. Edit them as shown. Or try
`firstbell doctor --fix` for a server; and for a limit, say what a call needs:
`firstbell explain --bash make --takes 10m --fix`, or with --server NAME."""


def _known_codes(ctx: click.Context, _: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    codes = tuple(code.strip().lower() for each in given for code in each.split(","))
    if unknown := [code for code in codes if code not in CODES]:
        raise click.BadParameter(f"{unknown[0][:40]!r} is not one of {', '.join(CODES)}")
    return codes


@click.command("check")
@click.option("--fix", "mend", is_flag=True, help="Make the edits that are certain, and list them.")
@options.output_format
@click.option(
    "--ignore",
    multiple=True,
    callback=_known_codes,
    metavar="CODE",
    help="Leave out findings with this code, such as no-effect. Repeatable.",
)
@options.as_json
@click.argument("paths", nargs=-1, metavar="[FILE|FOLDER]...")
@options.where("claude-code", if_broken="go on", every_host=True)
def command(
    config: Config,
    mend: bool,
    style: str,
    ignore: tuple[str, ...],
    as_json: bool,
    paths: tuple[str, ...],
) -> None:
    """Find settings that do not do what they seem to.

    With files or folders, only those are checked, each by the rules of the program that owns it.
    With neither and no --host, every host's files here are. The exit status is 1 if there is an
    error or a warning. Nothing is executed or contacted.

    \b
      firstbell check --fix
      firstbell check --ignore no-effect .github/workflows Dockerfile
    """
    fixes: list[Fix] = []
    failure = None
    try:
        for made in mending.mend(config, paths) if mend else ():
            fixes.append(report.as_fix(made))
    except FirstbellError as error:
        if not fixes:
            raise
        failure = error  # what was changed before it must still be listed
    if fixes:
        config = _config.reading(config, None)
    files = named.sort(config, paths) if paths else None
    findings = [each for each in report.check_sorted(config, files) if each.code not in ignore]
    hosts = _hosts(config, files)
    assumptions = [said for host in hosts for said in host.assumptions()]
    if as_json:
        answer: dict[str, object] = {
            "findings": list(map(finding_as_json, findings)),
            "assumptions": assumptions,
        }
        if failure:
            answer["error"] = {key: getattr(failure, key) for key in ("message", "path", "line")}
        out.json(answer | {"fixed": [each._asdict() for each in fixes]} if mend else answer)
    elif style == "github":
        out.text("\n".join(map(report.annotation, findings)))
        for each in fixes:
            out.error(
                " ".join(report.fixed(each).splitlines())
            )  # a line of its own could be a command
    else:
        read = {file.path for host in hosts for file in host.files()}
        read = {file.path for file in files.of_hosts} if files else read
        where = report.in_files(len(read), [host.title for host in hosts])
        out.lines(
            report.lines(Style.of(config), findings, fixes, assumptions if findings else [], where)
        )
        if mend and any(finding.severity != "note" for finding in findings):
            out.text(_LEFT)
    if failure:
        out.error(str(failure))
        sys.exit(2)
    sys.exit(1 if any(finding.severity != "note" for finding in findings) else 0)


def _hosts(config: Config, files: named.Sorted | None) -> list[Host]:
    """Those that own the files, or else the one that was asked for."""
    if files is not None:
        owners = dict.fromkeys(file.host for file in files.of_hosts)
        if files.with_variables:
            owners[registry.DEFAULT] = None
        hosts = [_config.for_host(config, name)._host for name in owners]
    else:
        here = [each._host for each in _config.hosts_in_use(config) if each._host.files()]
        hosts = here or [config._host]
    return hosts
