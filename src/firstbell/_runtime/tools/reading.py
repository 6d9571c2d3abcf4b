"""Reading a call's saved output: as it grows, page by page, by a pattern, or as plain text.

Every reader has the file to itself, so none can hold back the command or another reader.
"""

import asyncio
import codecs
import math
import os
import sys
from collections.abc import Callable, Iterator
from subprocess import DEVNULL, PIPE
from typing import NamedTuple, Protocol, Self

from ..._files import disk
from ..._model import output, terminal
from ..._model.errors import FirstbellError
from .. import threads
from . import pager

PAGE = 20_000  # characters
SEARCH_S = 20.0
_CHUNK = 1 << 18
_RENDERED_PIECE, _LAST_RENDERED = 1 << 15, 1 << 16


class Growing(Protocol):
    @property
    def path(self) -> str: ...

    @property
    def done(self) -> bool: ...

    def news(self) -> "asyncio.Future[None]":
        """Resolves when there is more output, or the call has ended."""


class Page(NamedTuple):
    text: str
    goes_on_at: int | None = None  # the offset of the next page, if there is one


class Follower:
    """The output from its start, as it arrives.

    It is no generator, since one ends for good when a wait for it is cancelled or its loop closes.
    """

    def __init__(self, job: Growing) -> None:
        self._job = job
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._offset = 0
        self._last_size: int | None = None  # what a command leaves running may write for ever
        self._is_over = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        while not self._is_over:
            await asyncio.sleep(0)  # a long file is no reason to hold up a timer
            # This is asked for before the read, so that no write falls between the two.
            news = self._job.news()
            data = self._more()
            self._is_over = self._job.done and not data
            if text := self._decoder.decode(data, final=self._is_over):
                return text
            if not data and not news.done():
                await asyncio.wait([news])
        raise StopAsyncIteration

    async def aclose(self) -> None:
        self._is_over = True

    def _more(self) -> bytes:
        if not self._offset and not os.path.exists(self._job.path):
            return b""
        with disk.open_regular(self._job.path, buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            if self._job.done and self._last_size is None:
                self._last_size = size
            end = size if self._last_size is None else self._last_size
            file.seek(self._offset)
            data = file.read(min(max(0, end - self._offset), _CHUNK))
        self._offset += len(data)
        return data


async def read(
    path: str,
    offset: object,
    limit: object,
    pattern: object,
    *,
    most: int,
    within: float = SEARCH_S,
) -> Page:
    """The arguments may come from a model, so they can be anything."""
    start, count = _count("offset", offset), min(_count("limit", limit) or most, most)
    if pattern:
        return Page(await _search(path, start, count, str(pattern), within))
    try:
        text, more = await threads.run(pager.page, path, start, count)
    except OSError as error:
        raise FirstbellError(f"cannot be read: {error.strerror}", path=path) from None
    return Page(text, start + len(text) if more else None)


def plain_sample(path: str, wanted: int, size: int, is_late: Callable[[], bool]) -> output.Sample:
    """The two ends of what a terminal would show of a file's first `size` bytes."""
    head, tail, total = b"", b"", 0
    for text in _rendered(path, size, is_late):
        shown = output.encode(text)
        head += shown[: wanted - len(head)]
        tail, total = (tail + shown)[-wanted:], total + len(shown)
    return output.Sample(head, tail, total)


def _rendered(path: str, size: int, is_late: Callable[[], bool]) -> Iterator[str]:
    """A runaway display takes a second a megabyte. Once it is late, only the end is still read."""
    decoder, screen = codecs.getincrementaldecoder("utf-8")("replace"), terminal.Screen()
    with disk.open_regular(path) as file:
        unread = min(size, os.fstat(file.fileno()).st_size)
        while data := file.read(min(unread, _RENDERED_PIECE)):
            unread -= len(data)
            yield screen.feed(decoder.decode(data))
            if unread > _LAST_RENDERED and is_late():
                skipped, unread = unread - _LAST_RENDERED, _LAST_RENDERED
                yield f"{screen.close()}\n[{skipped} bytes left out here. All are in {path}]\n"
                file.seek(skipped, os.SEEK_CUR)
                decoder.reset()
                screen = terminal.Screen()
    yield screen.feed(decoder.decode(b"", final=True)) + screen.close()


async def _search(path: str, offset: int, limit: int, pattern: str, within: float) -> str:
    argv = [sys.executable, "-I", "-S", pager.__file__, path, str(offset), str(limit), str(within)]
    process = await asyncio.create_subprocess_exec(*argv, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    try:
        async with asyncio.timeout(within):
            found, _ = await process.communicate(pattern.encode(errors="replace"))
    except TimeoutError:
        raise FirstbellError("The search took too long. Try a simpler pattern.") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    # An empty answer is a failure: the status is lost to a caller that ignores SIGCHLD.
    if not found:
        raise FirstbellError("The search failed. Try a simpler pattern.")
    return found.decode(errors="replace")


def _count(name: str, given: object) -> int:
    value = given or 0
    if not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise FirstbellError(f"{name} is a number of characters, 0 or more.")
    return int(value)
