"""Options that several verbs share."""

import functools
import os
from collections.abc import Callable
from typing import Any, Literal

import click

from .. import _config
from .._hosts import registry
from .._hosts.host import MODES
from .._model import durations
from .._model.calls import Tool
from .._model.errors import FirstbellError
from . import out

Verb = Callable[..., None]


class _Duration(click.ParamType[float]):
    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            return durations.parse(value)
        except FirstbellError as error:
            self.fail(str(error), param, ctx)


def duration(name: str, help: str, default: str | None = None) -> Callable[[Verb], Verb]:
    return click.option(
        name, type=_Duration(), metavar="D", default=default, show_default=True, help=help
    )


answer_within = duration(
    "--answer-within", "Answer with a receipt if a call is still running after this long.", "50s"
)


def _json_anywhere(ctx: click.Context, _: click.Parameter, value: bool) -> bool:
    """`tasks --json wait ID` means the same as `tasks wait ID --json`."""
    return value or bool(ctx.parent and ctx.parent.params.get("as_json"))


as_json = click.option(
    "--json", "as_json", is_flag=True, callback=_json_anywhere, help="Print one JSON object."
)


mode = click.option(
    "--mode",
    type=click.Choice(MODES),
    default="interactive",
    show_default=True,
    help="How the host is run.",
)
project = click.option("--project", default=".", metavar="DIR", help="The project's folder.")
managed_dir = click.option(
    "--managed-dir",
    metavar="DIR",
    help="Read managed settings from here, not from the system's folder.",
)
via = click.option(
    "--via",
    multiple=True,
    metavar="FILE|FOLDER|JDBC-URL",
    help="A layer on the call's path, outermost first: nginx, Kubernetes, JDBC, or what "
    "`measure --json` saved. Repeatable. - reads stdin.",
)
_unused_via = click.option("--via", multiple=True, hidden=True)
output_format = click.option(
    "--format",
    "style",
    type=click.Choice(["text", "github"]),
    default="text",
    help="github prints workflow annotations.",
)
# A verb that reads no settings accepts this all the same, so that one set of flags serves them all.
ignored_managed_dir = click.option("--managed-dir", hidden=True, expose_value=False)


def is_given(parameter: str) -> bool:
    source = click.get_current_context().get_parameter_source(parameter)
    return source is not click.core.ParameterSource.DEFAULT


def verbose(help: str) -> Callable[[Verb], Verb]:
    return click.option("--verbose", "-v", is_flag=True, help=help)


def where(
    host: str,
    *,
    if_broken: Literal["refuse", "go on", "defaults"] = "refuse",
    predicts: bool = True,
    every_host: bool = False,
    edits: tuple[str, ...] = (),
) -> Callable[[Verb], Verb]:
    """Add the options that say what to read, and hand the verb a `config`.

    So that one set of flags serves every verb, one that runs calls accepts `--via`, with a warning.
    With `every_host`, a verb that is given no `--host` looks at every host that is here.
    `edits` names the options with which it edits the hosts' files, and so reads them as they are.
    """
    usual = "each that is here" if every_host else host
    if host == registry.DEFAULT and not every_host:
        usual += ", unless only another is here"
    if edits:
        usual += f"; with --{edits[0]}, the one that has the server"
    options = [
        click.option(
            "--host",
            default=host,
            metavar="NAME[@VERSION]",
            shell_complete=hosts_that_begin,
            help=(
                f"Whose rules apply: {registry.OWN}, {', '.join(registry.names())}; or a "
                f"FILE.toml that describes another. By default: {usual}."
            ),
        ),
        mode,
        project,
        click.option("--settings", metavar="FILE|JSON", help="Settings above the project's own."),
        click.option(
            "--mcp-config", multiple=True, metavar="FILE", help="More MCP servers. Repeatable."
        ),
        click.option("--strict-mcp-config", is_flag=True, help="Use no other servers than those."),
        managed_dir,
        via if predicts else _unused_via,
    ]

    def decorate(verb: Verb) -> Verb:
        @functools.wraps(verb)
        def with_config(**given: Any) -> None:
            names = ("project", "host", "mode", "settings", "mcp_config", "managed_dir", "via")
            if given["via"] and not predicts:
                given["via"] = ()
                out.error(
                    "--via is ignored here, as a real call meets the real path. `explain` and "
                    "`compare` predict with it."
                )
            is_editing = any(given[name] for name in edits)
            if (every_host or is_editing) and not is_given("host"):
                given["host"] = None
            sources = [given.pop(name) for name in (*names, "strict_mcp_config")]
            must_start = if_broken == "defaults" and not is_editing
            if must_start:
                config = _usable(sources)
            else:
                config = _config.read(*sources, each_layer=if_broken == "go on")
            if if_broken == "refuse":
                config._host.validated()
            verb(config, **given)

        decorated: Verb = with_config
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def _usable(sources: list[Any]) -> _config.Config:
    """A server must start whatever the settings hold: its client may not even be their reader."""
    project, host, mode, *_ = sources
    try:
        config = _config.read(*sources)
        config._host.validated()
        if refusal := _config.plan(config, Tool("any", ""), "stdio").unavailable:
            raise FirstbellError(refusal)
    except FirstbellError as error:
        config = _config.Config(host=host, mode=mode)
        os.chdir(project)
        out.error(f"{str(error).removesuffix('.')}. The default limits apply.")
    return config


def hosts_that_begin(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    names = (registry.OWN, *registry.names())
    return [name for name in names if name.startswith(typed)]
