"""A stdio MCP server's process, as lines in and out."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from typing import Any, Protocol, cast

from ..._model.errors import FirstbellError
from ..._model.servers import Endpoint
from ..._model.text import one_line
from ..lines import PIECE, Lines
from ..shell import keeper, lifelines
from ..shell.keeper import wire

MOST_MESSAGE_BYTES = 512 << 20
_STDERR_KEPT = 2_000
_GOODBYE = 0.5  # for a server to leave by itself once its stdin closes


class _Lifeline(Protocol):
    def close(self) -> None: ...


class Child(asyncio.SubprocessProtocol):
    """`hear` gets each line of stdout. `ended` resolves to why there will be no more."""

    def __init__(self, hear: Callable[[bytes], None], log: Callable[[bytes], None] | None) -> None:
        self._hear = hear
        self._log = log
        self._lines = Lines()
        self._stderr = b""
        self._lifeline: _Lifeline | None = None
        self._cause = ""
        self.was_sent_away = False  # so its end explains nothing
        self._loop = asyncio.get_running_loop()
        self.ended: asyncio.Future[str] = self._loop.create_future()

    async def start(self, endpoint: Endpoint, folder: str | None) -> None:
        """The server's whole tree ends when the lifeline is closed, or this process is killed."""
        if endpoint.cwd and not os.path.isdir(endpoint.cwd):
            raise FirstbellError("its cwd is not a folder")
        folder = endpoint.cwd or folder
        if sys.platform == "win32":
            from . import windows

            # Only `which` knows that `npx` is `npx.cmd`.
            path = next((v for name, v in endpoint.env.items() if name.upper() == "PATH"), None)
            argv = [
                shutil.which(endpoint.argv[0], path=path) or endpoint.argv[0],
                *endpoint.argv[1:],
            ]
            await self._spawn(argv, cwd=folder, env=endpoint.env, creationflags=windows.SUSPENDED)
            self._lifeline = windows.JobObject(self._process.get_pid())
        else:
            await self._start_under_a_guard(endpoint, folder)

    async def _start_under_a_guard(self, endpoint: Endpoint, folder: str | None) -> None:
        reader, writer = os.pipe()
        self._lifeline = lifeline = FileIO(writer, "w")
        lifelines.OPEN.add(lifeline)
        try:
            await self._spawn(
                keeper.command("guard", str(reader)),
                cwd=folder,
                env=keeper.environment(),
                pass_fds=[reader],
                start_new_session=True,
            )
        except BaseException:
            self._cut_lifeline()
            raise
        finally:
            os.close(reader)
        if not lifeline.closed:
            env = {os.fsencode(name): os.fsencode(value) for name, value in endpoint.env.items()}
            wire.send(writer, list(endpoint.argv), env)

    async def _spawn(self, argv: list[str], **options: Any) -> None:
        await self._loop.subprocess_exec(lambda: self, *argv, stderr=subprocess.PIPE, **options)

    def send(self, line: bytes) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(line)

    @property
    def status(self) -> int | None:
        """Its exit status, once it has one."""
        return self._process.get_returncode()

    @property
    def is_stdin_unread(self) -> bool:
        """Whether what was sent still lies in the pipe. False where the system does not tell."""
        if sys.platform == "win32" or self._stdin.is_closing():
            return False
        import fcntl
        import termios

        pipe = self._stdin.get_extra_info("pipe")
        for request in (termios.FIONREAD, termios.TIOCOUTQ):  # of a pipe, and of a socket
            with suppress(OSError):
                if any(fcntl.ioctl(pipe, request, bytes(4))):
                    return True
        return False

    @property
    def unfinished_line(self) -> bytes:
        return bytes(self._lines.unfinished)

    def last_words(self) -> str:
        text = self._stderr.decode(errors="replace").strip()
        return f"\nThe end of the server's stderr:\n{text}" if text else ""

    async def close(self) -> None:
        self.was_sent_away = not self.ended.done()
        self._stdin.close()
        await asyncio.wait([self.ended], timeout=_GOODBYE)
        self._cut_lifeline()
        await asyncio.wait([self.ended], timeout=keeper.GRACE + 4)
        self._process.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))
        cast(Any, self._process.get_pipe_transport(1)).max_size = PIECE

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._stderr = (self._stderr + data)[-_STDERR_KEPT:]
            if self._log:
                self._log(data)
            return
        lines = self._lines.add(data)
        if len(self._lines.unfinished) > MOST_MESSAGE_BYTES:
            self._lines.unfinished.clear()
            self._cause = f"sent a message of over {MOST_MESSAGE_BYTES >> 20} MiB"
            self._cut_lifeline()
        for line in lines:
            self._hear(line)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            for line in self._lines.end():
                self._hear(line)
            self._loop.call_later(_GOODBYE, self._cut_lifeline)

    def process_exited(self) -> None:
        # Something that escaped the tree may hold the pipes open.
        self._loop.call_later(_GOODBYE, self._process.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._cut_lifeline()
        self._process.close()
        if not self.ended.done():
            cause = self._cause or f"exited with status {self.status}"
            self.ended.set_result(cause)

    def _cut_lifeline(self) -> None:
        if self._lifeline is not None:
            self._lifeline.close()
            self._lifeline = None


def junk(text: str) -> str:
    return f"wrote something that is not JSON-RPC to stdout: {one_line(text[:400], 200)}"
