"""Which settings do not do what they seem to."""

from collections.abc import Iterable, Iterator

from .._config import Config, PathLike, several
from .._layers.claude_code import check_names, check_servers, check_settings, servers
from .._layers.claude_code.setup import Setup
from .._model.findings import Finding
from . import inversions, named

CODES = {
    "file-dropped": "The host drops the whole file, with every limit in it.",
    "file-not-read": "The file, or this part of it, is never read.",
    "server-dropped": "The host does not load the server.",
    "wrong-unit": "The value is read in another unit than it seems to be written in.",
    "bad-value": "The value is not one that the setting takes.",
    "wrong-place": "The name is real, but nothing reads it here.",
    "wrong-case": "The name's letter case is wrong.",
    "unknown-name": "The name is not a real one.",
    "removed": "The name no longer does anything.",
    "too-new": "This release does not read the name yet.",
    "clamped": "The value is outside its range.",
    "no-effect": "Another rule makes the value moot.",
    "shadowed": "A higher layer sets the same thing.",
    "outrun": "A shorter timer rings before the one that was raised.",
    "inversion": "An outer layer gives up before an inner one that was raised.",
    "config-rejected": "nginx, Kubernetes or the driver would refuse this configuration.",
    "buffering": "A proxy can hide progress from the agent.",
    "incomplete": "A part of the configuration could not be seen, so it was not judged.",
}
_SEVERITIES = ("error", "warning", "note")


def check(config: Config, paths: PathLike | Iterable[PathLike] = ()) -> list[Finding]:
    """Findings for a configuration or, if `paths` are given, for those files and folders alone."""
    setup, given = config._setup, several(paths)
    findings = [finding for layer in config._layers for finding in layer.findings]
    for group in named.grouped(named.read(given, setup.host)):
        findings += _judged(Setup(setup.host, setup.mode, None, {}, {}, group))
    for path in filter(named.is_layer, given):
        from .._layers import registry

        findings += registry.read(path).findings
    if not given:
        findings += _judged(setup)
    if not any(layer.rejected for layer in config._layers) and setup.settings.readable():
        findings += inversions.find(config)
    findings.sort(key=lambda f: (_SEVERITIES.index(f.severity), f.path or "", f.line or 0))
    unique: dict[object, Finding] = {}
    for each in findings:
        # One setting can be outrun on many paths, and the first says enough.
        detail = each.code in ("outrun", "inversion") or each.message
        unique.setdefault((each.code, each.setting, each.path, each.line, detail), each)
    return list(unique.values())


def _judged(setup: Setup) -> Iterator[Finding]:
    host, settings = setup.host, setup.settings
    for source in setup.sources:
        yield from check_settings.dropped(source, settings)
        yield from check_servers.file(source)
        if source.kind != "servers" and source.scope != "unread":
            yield from check_names.in_file(source, settings)
            yield from check_settings.hooks(source.doc)
        if source.kind == "state" and not setup.where:  # it was named, so every project counts
            for server in servers.servers_of(source, host, servers.projects_of(source)):
                yield from check_servers.entry(server, host)
    yield from check_names.in_environment(setup.variables)
    yield from check_settings.entries(settings)
    for winner in setup.servers.values():
        for server in (winner, *winner.shadows):
            yield from check_servers.entry(server, host)
        if not winner.fault and settings.readable():
            yield from check_servers.outrun(setup, winner)
