"""One line on stderr that says how long work is going."""

import sys
import time
from typing import Self

from . import out

_LOG_EVERY = 30  # seconds, where there is no terminal to redraw


class Meter:
    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._logged = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._on_terminal:
            sys.stderr.write("\r\x1b[K")

    def show(self, said: str, *, at_once: bool = False) -> None:
        if self._on_terminal:
            sys.stderr.write(f"\r\x1b[K{said}")
        elif at_once or time.monotonic() - self._logged >= _LOG_EVERY:
            self._logged = time.monotonic()
            out.error(said)
