"""The files that `check` is pointed at."""

import os
import re
from collections.abc import Iterable, Iterator

from .._files import disk
from .._layers.claude_code import sources
from .._layers.claude_code.host import Host
from .._layers.claude_code.sources import Source
from .._model.errors import FirstbellError

_LAYER_ENDINGS = (".conf", ".yaml", ".yml", ".properties")
_SETTINGS = ("settings.local.json", "settings.json")  # the higher first
_SKIPPED = (".git", "node_modules", ".venv", "venv", "__pycache__")
_ANYWHERE = (".mcp.json", "managed-mcp.json", "managed-settings.json")
_IN_FOLDER = {
    ".claude": (*_SETTINGS, "mcp.json"),
    ".claude-plugin": ("plugin.json",),
    "hooks": ("hooks.json",),
}
_CLAUDES = re.compile(
    r'"(?:permissions|hooks|mcpServers|bashOutputMaxChars|(?:BASH|MCP|CLAUDE)_\w+)"'
)


def is_layer(path: str) -> bool:
    return path.lower().endswith(_LAYER_ENDINGS) and not os.path.isdir(path)


def read(paths: Iterable[str], host: Host) -> Iterator[Source]:
    for given in paths:
        if not os.path.exists(given):
            raise FirstbellError("does not exist", path=given)
        if not is_layer(given):
            for path in _walk(os.path.abspath(given)) if os.path.isdir(given) else [given]:
                yield sources.read_named(os.path.abspath(path), host)


def grouped(found: Iterable[Source]) -> list[list[Source]]:
    """A project's settings and servers are judged together, and any other file alone."""
    groups: dict[str, list[Source]] = {}
    for source in sorted(found, key=lambda each: not each.doc.path.endswith(_SETTINGS[0])):
        folder, name = os.path.split(key := source.doc.path)
        if name == ".mcp.json":
            key = folder
        elif name in _SETTINGS and os.path.basename(folder) == ".claude":
            key = os.path.dirname(folder)
        groups.setdefault(key, []).append(source)
    return list(groups.values())


def _walk(top: str) -> Iterator[str]:
    for folder, below, files in os.walk(top):
        below[:] = sorted(name for name in below if name not in _SKIPPED)
        parent = os.path.basename(folder)
        for name in sorted(files):
            path = os.path.join(folder, name)
            if (
                name in (*_ANYWHERE, *_IN_FOLDER.get(parent, ()))
                or (parent == "managed-settings.d" and name.endswith(".json"))
                # Other programs have a settings.json too.
                or (folder == top and name in _SETTINGS and _is_claudes(path))
            ):
                yield path


def _is_claudes(path: str) -> bool:
    return bool(_CLAUDES.search(disk.decode(disk.read(path))))
