"""Runs calls under the model's timers."""

import sys

from .._model.errors import MachineError


def require_posix(what: str = "shell commands and their tasks need") -> None:
    if sys.platform == "win32":
        raise MachineError(f"{what} Linux, macOS or WSL; MCP calls do not")
