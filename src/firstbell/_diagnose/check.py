"""Which settings do not do what they seem to."""

import os
from collections.abc import Iterable, Iterator, Sequence

from .._config import Config, PathLike, several
from .._files.jsondoc import table
from .._layers.claude_code import check_servers, check_settings, servers, sources
from .._layers.claude_code.host import Host
from .._layers.claude_code.settings import Settings
from .._layers.claude_code.sources import Source
from .._model.errors import FirstbellError
from .._model.findings import Finding
from . import inversions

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
_NAMES = ("settings.json", "settings.local.json", "managed-settings.json")
_SKIPPED = (".git", "node_modules", ".venv", "venv", "__pycache__")
_SEVERITIES = ("error", "warning", "note")


def check(config: Config, paths: PathLike | Iterable[PathLike] = ()) -> list[Finding]:
    """Findings for a configuration or, if `paths` are given, for those files and folders alone."""
    setup = config._setup
    findings = [finding for layer in config._layers for finding in layer.findings]
    if given := several(paths):
        for source in named(given, setup.host):
            settings = Settings(setup.host, [source], {})
            findings += _files([source], settings)
            if source.kind != "settings":
                for server in servers.servers_of(
                    source, setup.host, list(table(source.doc.data.get("projects")))
                ):
                    findings += check_servers.entry(server, setup.host)
    else:
        findings += _files(setup.sources, setup.settings)
        for winner in setup.servers.values():
            for server in (winner, *winner.shadows):
                findings += check_servers.entry(server, setup.host)
            if not winner.fault and setup.settings.readable():
                findings += check_servers.outrun(setup, winner)
    if not any(layer.rejected for layer in config._layers) and setup.settings.readable():
        findings += inversions.find(config)
    unique = {
        (f.code, f.setting, f.path, f.line, f.code == "outrun" or f.message): f
        for f in reversed(findings)
    }
    return sorted(
        unique.values(), key=lambda f: (_SEVERITIES.index(f.severity), f.path or "", f.line or 0)
    )


def _files(read: Sequence[Source], settings: Settings) -> Iterator[Finding]:
    for source in read:
        yield from check_settings.dropped(source, settings)
        yield from check_servers.file(source)
        if source.kind != "servers" and source.scope != "unread":
            yield from check_settings.unknown_names(source, settings)
            yield from check_settings.hooks(source.doc)
    yield from check_settings.entries(settings)


def named(paths: Iterable[str], host: Host) -> Iterator[Source]:
    for given in paths:
        if not os.path.exists(given):
            raise FirstbellError("does not exist", path=given)
        for path in _walk(given) if os.path.isdir(given) else [given]:
            yield sources.read_named(os.path.abspath(path), host)


def _walk(top: str) -> Iterator[str]:
    for folder, below, files in os.walk(os.path.abspath(top)):
        below[:] = sorted(name for name in below if name not in _SKIPPED)
        parent = os.path.basename(folder)
        for name in sorted(files):
            # Other programs have a settings.json and an mcp.json too, each in a dot folder.
            foreign = parent.startswith(".") and not parent.startswith(".claude")
            if name in (".mcp.json", "managed-mcp.json", "managed-settings.json") or (
                not foreign
                and (
                    (name in _NAMES and (parent == ".claude" or folder == os.path.abspath(top)))
                    or (parent, name)
                    in (("hooks", "hooks.json"), (".claude-plugin", "plugin.json"))
                    or (parent == "managed-settings.d" and name.endswith(".json"))
                )
            ):
                yield os.path.join(folder, name)
