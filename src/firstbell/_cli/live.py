"""The latest output and a countdown, redrawn in place on a terminal."""

import math
import re
import shutil
import sys
from typing import Self

from .._model import durations
from .._model.text import escape
from .._runtime.store import Store

_ROWS = 6
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_WRAP_OFF, _WRAP_ON, _ERASE_BELOW = "\x1b[?7l", "\x1b[?7h", "\r\x1b[J"


class Display:
    def __init__(self) -> None:
        self._store = Store()
        self._rows = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._show([])

    def draw(self, task_id: str, due: tuple[float, str, str] | None) -> None:
        rows = _COLOUR.sub("", self._store.latest(task_id)).splitlines()[-_ROWS:]
        status = "no timer is counting"
        if due:
            does = "stops it" if due[2] == "stop" else "moves it to the background"
            status = f"{due[1]} {does} in {durations.show(max(0, math.ceil(due[0])))}"
        self._show([*(escape(row).expandtabs() for row in rows), f"[{status}; Ctrl-C stops it]"])

    def _show(self, rows: list[str]) -> None:
        width = shutil.get_terminal_size().columns - 1
        up = f"\x1b[{self._rows - 1}A" if self._rows > 1 else ""
        body = "\n".join(row[:width] for row in rows)
        sys.stderr.write(f"{up}{_ERASE_BELOW}{_WRAP_OFF}{body}{_WRAP_ON}")
        sys.stderr.flush()
        self._rows = len(rows)
