"""The layers that `--via` can name, and their messages."""

import os
import sys
from importlib import import_module
from types import ModuleType

from .._files import disk
from .._model.errors import FirstbellError, TemplateError
from .._model.findings import Finding, Spot
from .._model.path import Layer, LayerFile
from .._model.symptoms import Symptom
from . import folder

# Each has `claims`, `recognises`, `alone`, `read` and a module `symptoms`. The first to claim a
# file wins.
LAYERS = ("measured", "kubernetes", "jdbc", "nginx")
_MOST_FILES = 20_000
_SKIPPED = ("node_modules", "venv", "target", "__pycache__")


def read(via: str) -> Layer:
    return _read(via, _gather(via))


def _read(via: str, given: list[LayerFile]) -> Layer:
    for name in LAYERS:
        module = import_module(f"{__package__}.{name}")
        if claimed := [each for each in given if module.claims(each)]:
            layer: Layer = module.read(claimed)
            if left := [each for each in given if each not in claimed and _is_claimed(each)]:
                said = f"Only the {name} files of that folder are read, and not {left[0].path}."
                advice = "Name each layer with a --via of its own, outermost first."
                layer.findings.append(Spot("--via", via).finding("incomplete", said, advice))
            return layer
    raise FirstbellError(
        f"is not the configuration of a known layer ({', '.join(LAYERS)})",
        path=via if via != "-" else "stdin",
    )


def read_each(via: str) -> Layer:
    """For `check`: whatever is there, and a note for what cannot be judged."""
    unread: list[FirstbellError] = []
    given = _gather(via, unread)
    if not os.path.isdir(via):
        try:
            return _read(via, given)
        except TemplateError as error:
            return folder.Unrelated([], [folder.unjudged(error), *_literals(given[0])])
    layers: list[Layer] = []
    findings = list(map(folder.unjudged, unread))
    for name in LAYERS:
        module = import_module(f"{__package__}.{name}")
        claimed = [each for each in given if module.claims(each)]
        given = [each for each in given if each not in claimed]
        for group in module.alone(claimed):
            if not any(group[0].path in layer.files for layer in layers):
                layers += _readable(module, group, findings)
    if len(layers) == 1:  # the calls are taken to go through it
        layers[0].findings += findings
        return layers[0]
    return folder.Unrelated(layers, findings)


def _readable(module: ModuleType, group: list[LayerFile], findings: list[Finding]) -> list[Layer]:
    """The layer of those files that can be read."""
    while group:
        try:
            return [module.read(group)]
        except FirstbellError as error:
            bad = next((each for each in group if each.path == error.path), group[0])
            findings += [
                folder.unjudged(error),
                *(_literals(bad) if isinstance(error, TemplateError) else ()),
            ]
            group = [each for each in group if each is not bad]
    return []


def _literals(template: LayerFile) -> list[Finding]:
    from . import kubernetes

    try:
        return kubernetes.literals(template)
    except FirstbellError:
        return []


def recognises(file: LayerFile) -> bool:
    """Whether a file that nobody has called a layer's is one. That takes more than a claim."""
    return any(import_module(f"{__package__}.{name}").recognises(file) for name in LAYERS)


def _is_claimed(given: LayerFile) -> bool:
    return any(import_module(f"{__package__}.{name}").claims(given) for name in LAYERS)


def _gather(via: str, unread: list[FirstbellError] | None = None) -> list[LayerFile]:
    if via.lower().startswith("jdbc:"):
        return [LayerFile("--via", via.encode(errors="replace"))]
    if via == "-":
        return [LayerFile("stdin", disk.read_stream(sys.stdin.buffer, "stdin"))]
    if not os.path.isdir(via):
        # What is not a file may be a mistyped URL, with a password in it.
        if not os.path.exists(via) and any(mark in via for mark in ("://", "=", "@")):
            raise FirstbellError("--via takes a file, a folder or a URL that starts with jdbc:")
        return [LayerFile(os.path.abspath(via), disk.read(via))]
    paths = []
    for parent, below, names in os.walk(os.path.abspath(via)):
        below[:] = sorted(name for name in below if name[0] != "." and name not in _SKIPPED)
        wanted = (".yaml", ".yml", ".json", ".conf", ".properties")
        paths += [
            os.path.join(parent, name) for name in sorted(names) if name.lower().endswith(wanted)
        ]
        if len(paths) > _MOST_FILES:
            raise FirstbellError(f"holds more than {_MOST_FILES} files to read", path=via)
    found = []
    for path in paths:
        try:
            found.append(LayerFile(path, disk.read(path), in_folder=True))
        except FirstbellError as error:
            if unread is None:
                raise
            unread.append(error)
    return found


def symptoms() -> dict[str, tuple[Symptom, ...]]:
    """By owner."""
    modules = [import_module(f"{__package__}.{name}.symptoms") for name in (*LAYERS, "proxies")]
    return {module.TITLE: module.SYMPTOMS for module in modules}
