"""Reading a client's lines from stdin, without holding up the event loop and its timers."""

import asyncio
import os
import stat
import threading
from collections.abc import Callable
from contextlib import suppress

from .._runtime.lines import PIECE, Lines


def read(hear: Callable[[bytes], None], ended: Callable[[], None]) -> Callable[[], object]:
    """Start to hand over each line. Call what this returns to stop."""
    loop = asyncio.get_running_loop()
    lines = Lines()

    def take(piece: bytes) -> None:
        for line in lines.add(piece) if piece else lines.end():
            # Each is a callback of its own, so that a fault in one loses no other.
            loop.call_soon(hear, line)
        if not piece:
            loop.call_soon(ended)

    def when_readable() -> None:
        if not (piece := _next_piece()):
            loop.remove_reader(0)
        take(piece)

    def in_a_thread() -> None:
        with suppress(RuntimeError):  # the loop has closed
            while piece := _next_piece():
                loop.call_soon_threadsafe(take, piece)
            loop.call_soon_threadsafe(take, b"")

    if not _can_be_polled():
        threading.Thread(target=in_a_thread, daemon=True).start()
        return lambda: None
    loop.add_reader(0, when_readable)  # which spares each message a thread's turn
    return lambda: loop.remove_reader(0)


def _can_be_polled() -> bool:
    """A file cannot be, nor a terminal on macOS, nor anything on Windows."""
    mode = os.fstat(0).st_mode
    return os.name == "posix" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


def _next_piece() -> bytes:
    try:
        return os.read(0, PIECE)
    except OSError:
        return b""
