"""Typing into a command's terminal, through the named pipe that its keeper reads."""

import asyncio
import os
from contextlib import suppress
from io import FileIO

from ..._model.errors import FirstbellError

_PAUSE_S, _PATIENCE_S = 0.002, 2.0  # with a pipe that is full


def path_of(output: str) -> str:
    return f"{output}.keys"


def make(path: str) -> FileIO:
    """While this is open, what is typed waits for the command's start."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    os.mkfifo(path, 0o600)
    return FileIO(os.open(path, os.O_RDWR | os.O_NONBLOCK), "r+")


def remove(path: str, pipe: FileIO) -> None:
    pipe.close()
    with suppress(OSError):
        os.unlink(path)


async def type_into(path: str, data: bytes) -> None:
    """Raises OSError if nobody keeps the terminal any more."""
    loop, rest = asyncio.get_running_loop(), memoryview(data)
    with FileIO(os.open(path, os.O_WRONLY | os.O_NONBLOCK), "w") as pipe:
        moved_at = loop.time()
        while rest:
            if count := pipe.write(rest):
                rest, moved_at = rest[count:], loop.time()
            elif loop.time() - moved_at > _PATIENCE_S:
                raise FirstbellError(
                    f"the command is not reading its input: {len(rest)} bytes were not typed"
                )
            if rest:
                await asyncio.sleep(_PAUSE_S)
