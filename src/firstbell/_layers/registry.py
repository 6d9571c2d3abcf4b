"""The layers that `--via` can name, and everyone's messages."""

import os
import sys
from importlib import import_module

from .._files import disk
from .._model.errors import FirstbellError
from .._model.findings import Finding
from .._model.path import Given, Layer
from .._model.symptoms import Symptom
from .claude_code import symptoms as claude_code
from .other_hosts import symptoms as other_hosts

# Each has `claims(given)`, `read(list of given)` and a module `symptoms`. The first to claim wins.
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
                layer.findings.append(
                    Finding("incomplete", "note", "--via", via, None, said, advice)
                )
            return layer
    raise FirstbellError(
        f"is not the configuration of a known layer ({', '.join(LAYERS)})",
        path=via if via != "-" else "stdin",
    )


def _is_claimed(given: Given) -> bool:
    return any(import_module(f"{__package__}.{name}").claims(given) for name in LAYERS)


def _gather(via: str) -> list[Given]:
    if via.lower().startswith("jdbc:"):
        return [Given("--via", via.encode(errors="replace"))]
    if via == "-":
        return [Given("stdin", disk.read_stream(sys.stdin.buffer, "stdin"))]
    if not os.path.isdir(via):
        # What is not a file may be a mistyped URL, with a password in it.
        if not os.path.exists(via) and any(mark in via for mark in ("://", "=", "@")):
            raise FirstbellError("--via takes a file, a folder or a URL that starts with jdbc:")
        return [Given(os.path.abspath(via), disk.read(via))]
    paths = []
    for folder, below, names in os.walk(os.path.abspath(via)):
        below[:] = sorted(name for name in below if name[0] != "." and name != "node_modules")
        wanted = (".yaml", ".yml", ".json", ".conf", ".properties")
        paths += [
            os.path.join(folder, name) for name in sorted(names) if name.lower().endswith(wanted)
        ]
        if len(paths) > _MOST_FILES:
            raise FirstbellError(f"holds more than {_MOST_FILES} files to read", path=via)
    return [Given(path, disk.read(path), in_folder=True) for path in paths]


def symptoms() -> dict[str, tuple[Symptom, ...]]:
    """By owner. Where two match the same words, the earlier wins."""
    layers = {name: import_module(f"{__package__}.{name}.symptoms") for name in LAYERS}
    return {
        "firstbell": claude_code.OWN_SYMPTOMS,
        "Claude Code": claude_code.SYMPTOMS,
        "Other hosts and SDKs": other_hosts.SYMPTOMS,
        **{module.TITLE: module.SYMPTOMS for module in layers.values()},
    }
