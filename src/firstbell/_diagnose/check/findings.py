"""Which settings do not do what they seem to."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from ... import _config
from ..._config import Config
from ..._files import variables
from ..._files.variables import VariableFile
from ..._hosts import registry
from ..._model.errors import FirstbellError
from ..._model.findings import Finding
from . import entries, named, outrun
from .entries import BadEntry
from .outrun import Outrun


class Unjudged(NamedTuple):
    reason: Literal["unreadable", "unknown owner"]
    error: FirstbellError


class IfOwnedBy(NamedTuple):
    """What holds if that host reads the file, which is not known."""

    title: str
    found: Finding | Outrun | BadEntry


Found = Finding | Outrun | BadEntry | Unjudged | IfOwnedBy


def find(config: Config, files: named.Sorted | None) -> Iterator[Found]:
    """Of the named files alone or, with None, of the configuration."""
    for layer in config._layers:
        yield from layer.findings
    if files is not None:
        yield from _of_named(config, files)
        if config._layers:
            yield from outrun.find(config)
        return
    unread: list[FirstbellError] = []
    in_use = _config.hosts_in_use(config, unread)
    yield from (Unjudged("unreadable", error) for error in unread)
    for each in in_use:
        yield from _if_used(each)
        yield from entries.find(each)
        yield from outrun.find(each, with_routes=each is config)
    if where := config._host.launch.where:
        yield from _of_variables(config, list(variables.usual_files(where.project, where.home)))


def by_project(
    config: Config, files: list[named.HostFile], unread: list[FirstbellError]
) -> Iterator[tuple[Config, bool]]:
    """A configuration that has read nothing else, for each set of files that belong together."""
    groups: dict[tuple[str, str, bool], list[str]] = {}
    for path, host, sure in files:
        groups.setdefault((host, registry.kind(host).judged_with(path), sure), []).append(path)
    owners = {host: _config.for_host(config, host)._host for host, _, _ in groups}
    for (host, _, sure), paths in groups.items():
        try:
            yield _config.only(owners[host].with_only(tuple(paths))), sure
        except FirstbellError as error:
            if len(groups) == 1:  # there is nothing else to report
                raise
            unread.append(error)


def _if_used(config: Config) -> Iterator[Finding]:
    """A repository has files for hosts that this user may never run, and so has never trusted."""
    host = config._host
    is_used = host.launch.name == registry.DEFAULT or any(f.role == "user" for f in host.files())
    for finding in host.findings():
        if config._every_host and not is_used and finding.code == "file-not-read":
            finding = replace(finding, severity="note")
        yield finding


def _of_named(config: Config, files: named.Sorted) -> Iterator[Found]:
    for each, is_sure in by_project(config, files.of_hosts, files.unread):
        its_own: list[Finding | Outrun | BadEntry] = [*each._host.findings(), *outrun.find(each)]
        its_own += entries.find(each)
        for found in its_own:
            yield found if is_sure else IfOwnedBy(each._host.title, found)
    yield from (Unjudged("unreadable", error) for error in files.unread)
    for path in files.of_layers:
        yield from _of_layer(path)
    yield from _of_variables(_config.for_every_host(config), files.with_variables)
    for path in files.unknown:
        yield Unjudged("unknown owner", FirstbellError("", path=path))


def _of_layer(path: str) -> Iterator[Found]:
    from ..._layers import registry as layers

    yield from layers.read_each(path).findings


def _with_variables(config: Config) -> list[Config]:
    """A variable's name says whose it is, so its host need not be in use."""
    if not config._every_host:
        return [config]
    found = []
    for name, kind in registry.kinds():
        with suppress(FirstbellError):  # it has a finding of its own
            found += [_config.for_host(config, name)] if kind.limit_variables else []
    return found


def _of_variables(config: Config, files: list[VariableFile]) -> Iterator[Finding]:
    owners = _with_variables(config) if files else []
    for file in files:
        for owner in owners:
            yield from owner._host.variable_findings(file)
