"""Runs calls under the model's timers."""

import sys

from .._model.errors import MachineError


def require_posix() -> None:
    if sys.platform == "win32":
        raise MachineError(
            "running calls needs Linux, macOS or WSL; explain, check, why, wrap and probe do not"
        )
