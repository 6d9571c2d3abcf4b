"""Runs calls under the model's timers."""

import sys

from .._model.errors import MachineError


def require_posix() -> None:
    if sys.platform == "win32":
        raise MachineError(
            "shell commands and their tasks need Linux, macOS or WSL; MCP calls do not"
        )
