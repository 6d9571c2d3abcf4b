import math
from contextlib import suppress

import click

from .. import _config
from .._config import Config
from .._diagnose import subject
from .._diagnose.described import Ending
from .._diagnose.explain.predict import predict
from .._diagnose.explain.prediction import Prediction
from .._model.calls import Bash, Tool
from .._model.errors import FirstbellError
from .._model.text import Line
from .._model.timeline import Behaviour
from .._model.timers import Action
from .._report import changes, chart, explanation
from .._report.explanation import Explanation
from .._report.style import Style
from . import described, fixing, options


@click.command("explain")
@click.option("--bash", metavar="COMMAND", help="The call: a shell command.")
@click.option("--server", metavar="NAME", help="The call: a tool of this MCP server.")
@click.option(
    "--url", metavar="URL", help="The call: an HTTP request with no agent, through --via."
)
@options.duration("--timeout", "The timeout that the call asks for.")
@options.duration("--idle", "The idle limit that the call asks for, as in `run`.")
@click.option("--background", is_flag=True, help="The call starts in the background.")
@click.option(
    "--on-timeout",
    type=click.Choice(["stop", "background"]),
    help="What the command's timeout does, as in `run`.",
)
@described.call_options
@fixing.options
@options.verbose("Show every timer, limit, file and assumption.")
@options.as_json
@options.where("claude-code")
def command(
    config: Config,
    bash: str | None,
    server: str | None,
    url: str | None,
    timeout: float | None,
    idle: float | None,
    background: bool,
    on_timeout: Action | None,
    behaviour: Behaviour,
    ending: Ending,
    fix: bool,
    diff: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Say what will happen to a call: which timer rings first, and who set it.

    With no call named, every kind of call is explained. A duration D has a unit: 500ms, 4.8s, 2m,
    1h30m. Nothing is executed or contacted.

    \b
      firstbell explain --bash 'pytest -q' --takes 7m --fix
      firstbell explain --server docs --takes 10m --via nginx.conf
    """
    if sum(each is not None for each in (bash, server, url)) > 1:
        raise click.UsageError("Name one call: --bash, --server or --url.")
    if bash is None and (on_timeout or (server is None and (timeout or idle or background))):
        raise click.UsageError(
            "--timeout, --idle, --background and --on-timeout describe a --bash call."
        )
    call: Bash | Tool | str | None = url
    if bash is not None:
        call = Bash(bash, timeout=timeout, idle=idle, background=background, on_timeout=on_timeout)
    elif server is not None:
        call = Tool(server, "", timeout=timeout, idle=idle, background=background)
    if (fix or diff) and behaviour.takes == math.inf and ending.content is None:
        raise click.UsageError("Say what the call needs, with --takes, --output or --output-bytes.")

    if not options.is_given("host") and url is None:
        config = _likeliest_host(config, server, wants_shell=bash is not None)

    def diagnose(config: Config) -> list[Prediction]:
        return [predict(config, each, behaviour, ending) for each in _subjects(config, call)]

    def advised(predictions: list[Prediction]) -> fixing.Advised:
        return [(each.config, each.steps) for each in predictions]

    outcome = fixing.run(config, diagnose, advised, fix=fix, diff=diff)
    if (fix or diff) and server and (hint := _other_hosts(config, server)):
        outcome = outcome._replace(
            notes=[*outcome.notes, f"That is for {config._host.title}. {hint}"]
        )
    answers = list(map(explanation.worded, outcome.answer))
    as_data = None
    if as_json:
        calls = list(map(explanation.as_json, answers))
        as_data = {"calls": calls} if call is None else calls[0]
    is_one_call = call is not None
    others = []
    if not (is_one_call or verbose or as_json or fix or diff or options.is_given("host")):
        for other in _others_in_use(config):
            with suppress(FirstbellError):  # `check` says what is wrong with its files
                others.append((other, list(map(explanation.worded, diagnose(other)))))
    outcome.show(
        as_data, lambda: _lines(outcome.config, answers, others, is_one_call, verbose, fix)
    )


def _others_in_use(config: Config) -> list[Config]:
    every = _config.hosts_in_use(_config.for_every_host(config))
    return [each for each in every if each._host.is_here and each.host != config.host]


def _likeliest_host(config: Config, server: str | None, *, wants_shell: bool) -> Config:
    """For someone who named none: the default, unless only another is here or has that server."""
    host, where = config._host, config._host.launch.where
    has_flags = where and (where.settings or where.mcp_config)
    if has_flags or (server in host.servers() if server else host.is_here):
        return config
    others = [
        each for each in _others_in_use(config) if not server or server in each._host.servers()
    ]
    others = [each for each in others if each._host.runs_commands or not wants_shell]
    return others[0] if len(others) == 1 else config


def _subjects(config: Config, call: Bash | Tool | str | None) -> list[subject.Subject]:
    try:
        return subject.every(config) if call is None else [subject.of(config, call)]
    except FirstbellError as error:
        if not isinstance(call, Tool) or not (hint := _other_hosts(config, call.server)):
            raise
        raise FirstbellError(f"{error.message} {hint}", path=error.path, line=error.line) from None


def _lines(
    config: Config,
    answers: list[Explanation],
    others: list[tuple[Config, list[Explanation]]],
    is_one_call: bool,
    verbose: bool,
    fix: bool,
) -> list[Line]:
    style = Style.of(config, verbose=verbose)
    if is_one_call and not verbose:
        return chart.one_call(answers[0], style)
    from .._report import overview
    from .._report.findings import check

    if is_one_call:
        return chart.one_call(answers[0], style) + overview.files(config, style)
    if verbose:
        return overview.full(config, answers, style)
    left = [change for answer in answers for change in answer.changes] if fix else []
    by_hand = [*changes.lines(dict.fromkeys(left), style), Line()] if left else []
    hosts = [(config, answers), *others] if config._host.is_here or not others else others
    findings = check(_config.for_every_host(config) if others else config)
    return by_hand + overview.brief(hosts, findings, style)


def _other_hosts(config: Config, server: str) -> str:
    """For someone who named no host: which others have that server."""
    others = [] if options.is_given("host") else _others_in_use(config)
    names = [each._host.launch.name for each in others if server in each._host.servers()]
    flags = " or ".join(f"--host {name}" for name in names)
    return f"Other hosts have a server of that name: add {flags}." if names else ""
