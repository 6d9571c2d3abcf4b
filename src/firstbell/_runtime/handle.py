"""What can be done with a call by whoever holds its id, whether this process runs it or another."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import cached_property

from .._model import durations, output, terminal
from .._model.errors import FirstbellError
from .._model.results import Result, Task
from .._model.text import one_line
from .store import Store


class Handle(ABC):
    has_terminal = False
    is_plain = False  # its text is what a terminal would show
    is_task = False  # someone holds its task, so its output is kept
    waits = 0  # how often a model has waited for it
    observer: Callable[..., None] | None = None  # hears each kind of event, with details
    # Places in its output, in bytes.
    looked_to = 0  # what a model has been shown
    matched_to = 0

    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def id(self) -> str:
        return self._store.new_id()

    @cached_property
    def path(self) -> str:
        return self._store.output(self.id)

    @cached_property
    def task(self) -> Task:
        return Task(self)

    @property
    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.exists(self.path) else 0

    @property
    @abstractmethod
    def done(self) -> bool: ...

    @abstractmethod
    def result(self) -> Result:
        """Once it is done."""

    @abstractmethod
    def news(self) -> "asyncio.Future[None]":
        """Resolves when there may be more output, or the call has ended."""

    @abstractmethod
    async def stop(self) -> Result: ...

    @abstractmethod
    async def settle(self, timeout: float | None) -> None:
        """Wait for its end, or for that long."""

    @abstractmethod
    def _bare_receipt(self) -> Result: ...

    async def wait(
        self, *, timeout: float | None = None, until: str | None = None, only_new: bool = False
    ) -> Result:
        durations.require("timeout", timeout)
        if not isinstance(until, str | None):
            raise FirstbellError("until is a pattern, as a string")
        matched = None
        if until and not self.done:
            from .tools import matching

            matched = await matching.wait(self, until, timeout)
        elif not self.done:
            await self.settle(timeout)
        return self.result() if self.done else self.receipt(only_new=only_new, matched=matched)

    def receipt(self, *, only_new: bool = False, matched: str | None = None) -> Result:
        """The `background` result for this moment. `only_new` is for a model, which remembers."""
        bare = self._bare_receipt()
        parts = [bare.text, self._about_prompt()]
        if matched is not None:
            parts.append(f"The pattern has matched: {one_line(matched, 300)}")
        if bare.path:
            parts.append(self._new_output() if only_new else self._latest_output())
        return replace(bare, text="\n".join(filter(None, parts)))

    def stream(self) -> AsyncIterator[str]:
        from .tools import reading

        return reading.Follower(self)

    async def read(self, offset: int, limit: int | None, pattern: str | None) -> str:
        from .tools import reading

        path = self.path if os.path.exists(self.path) else os.devnull
        if limit == 0:
            return ""
        most = reading.PAGE if limit is None else 2**62
        return (await reading.read(path, offset, limit, pattern, most=most)).text

    async def write(self, text: str) -> None:
        from .shell import keyboard

        if not isinstance(text, str):
            raise FirstbellError("what is typed is a string")
        ended = FirstbellError(f"the task {self.id} has ended, so nothing was typed")
        if self.done:
            raise ended
        if not self.has_terminal:
            raise FirstbellError(f"the task {self.id} has no terminal: start it with tty")
        async with self._typing:
            try:
                await keyboard.type_into(keyboard.path_of(self.path), output.encode(text))
            except OSError:
                raise ended from None

    @cached_property
    def _typing(self) -> asyncio.Lock:
        return asyncio.Lock()

    def _about_prompt(self) -> str:
        """Only a command with a terminal can be waiting for a person."""
        line = terminal.prompt(self._store.latest(self.id)) if self.has_terminal else ""
        return f"It seems to be waiting for input, at: {line}" if line else ""

    def _latest_output(self) -> str:
        latest = self._shown(self._store.latest(self.id))
        return f"Latest output:\n{latest}" if latest else ""

    def _new_output(self) -> str:
        start, self.looked_to = self.looked_to, self.size
        if start >= self.looked_to:
            return "No new output." if start else ""
        text, left_out = self._store.between(self.id, start, self.looked_to)
        gap = f", after {left_out} bytes that are left out" if left_out else ""
        return f"{'New' if start else 'Latest'} output{gap}:\n{self._shown(text)}"

    def _shown(self, text: str) -> str:
        return terminal.render(text) if self.is_plain else text
