"""The layers that `--via` can name, and their messages."""

import os
import sys
from importlib import import_module

from .._files import disk
from .._model.errors import FirstbellError
from .._model.findings import Spot
from .._model.path import Layer, LayerFile
from .._model.symptoms import Symptom

# Each has `claims`, `recognises`, `read` and a module `symptoms`. The first to claim a file wins.
LAYERS = ("kubernetes", "jdbc", "nginx")
_MOST_FILES = 2_000


def read(via: str) -> Layer:
    given = _gather(via)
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


def recognises(file: LayerFile) -> bool:
    """Whether a file that nobody has called a layer's is one. That takes more than a claim."""
    return any(import_module(f"{__package__}.{name}").recognises(file) for name in LAYERS)


def _is_claimed(given: LayerFile) -> bool:
    return any(import_module(f"{__package__}.{name}").claims(given) for name in LAYERS)


def _gather(via: str) -> list[LayerFile]:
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
    for folder, below, names in os.walk(os.path.abspath(via)):
        below[:] = sorted(name for name in below if name[0] != "." and name != "node_modules")
        wanted = (".yaml", ".yml", ".json", ".conf", ".properties")
        paths += [
            os.path.join(folder, name) for name in sorted(names) if name.lower().endswith(wanted)
        ]
        if len(paths) > _MOST_FILES:
            raise FirstbellError(f"holds more than {_MOST_FILES} files to read", path=via)
    return [LayerFile(path, disk.read(path), in_folder=True) for path in paths]


def symptoms() -> dict[str, tuple[Symptom, ...]]:
    """By owner."""
    modules = [import_module(f"{__package__}.{name}.symptoms") for name in (*LAYERS, "proxies")]
    return {module.TITLE: module.SYMPTOMS for module in modules}
