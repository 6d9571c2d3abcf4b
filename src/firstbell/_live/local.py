"""A server on stdio. Its bytes tell apart the many faults that a host reports as a timeout."""

import json
import re
from typing import Any

from .._files.jsondoc import parsed
from .._model.servers import Endpoint
from .._model.starts import Watched
from .._runtime.mcp.child import Child
from .channel import Channel, Json

_MOST_KEPT = 64 << 10


class Local(Channel):
    def __init__(self, endpoint: Endpoint, folder: str) -> None:
        super().__init__(folder)
        self._endpoint = endpoint
        self._child = Child(self._hear_line, self._hear_stderr)
        self._child.ended.add_done_callback(lambda _: self._end())
        self._is_started = False
        self._messages = 0
        self._stray = b""
        self._stderr = b""
        self._stderr_bytes = 0
        self._framing: Any = ""

    async def open(self) -> None:
        try:
            await self._child.start(self._endpoint, self._folder)
        except (OSError, ValueError) as error:
            self._stderr = str(getattr(error, "strerror", error)).encode()
            self._end()
        else:
            self._is_started = True

    def send(self, message: Json) -> None:
        if self._is_started:
            self._child.send(json.dumps(message).encode() + b"\n")

    async def close(self, watched: Watched) -> Watched:
        if not self._is_started:
            return watched._replace(exit_status=127, stderr=self._stderr.decode())
        self._note_stray(self._child.unfinished_line)
        has_exited = self._child.ended.done()
        watched = watched._replace(
            exit_status=self._child.status if has_exited else None,
            stderr=self._stderr.decode(errors="replace"),
            stderr_bytes=self._stderr_bytes,
            stray=self._stray.decode(errors="replace").strip(),
            is_stdin_unread=not has_exited and self._child.is_stdin_unread,
        )
        is_silent_reader = not (self._messages or self._stray or watched.is_stdin_unread)
        await self._child.close()
        # What waits in a buffer comes out when the server leaves.
        is_unflushed = is_silent_reader and self._messages and self._child.status == 0
        return watched._replace(framing="unflushed" if is_unflushed else self._framing)

    def _hear_line(self, line: bytes) -> None:
        if self._hear(parsed(line.decode(errors="replace"))):
            self._messages += 1
        else:
            self._note_stray(line.rstrip(b"\r\n") + b"\n")

    def _note_stray(self, text: bytes) -> None:
        if len(self._stray) > _MOST_KEPT or not text.strip():
            return
        self._stray += text[:_MOST_KEPT]
        if re.match(rb"(?i)content-length: ?[0-9]+\s*$", text):
            self._framing = "content-length"
            self._end()  # waiting would change nothing
        elif re.match(rb'\s*"jsonrpc"\s*:\s*"2\.0"', text):
            self._framing = "indented"
            self._end()
        elif not self._framing and re.match(rb'[^{]+\{.*"jsonrpc"\s*:.*', text):
            is_answer = b'"result"' in text or b'"error"' in text
            self._framing = "glued" if is_answer else ""

    def _hear_stderr(self, data: bytes) -> None:
        self._stderr_bytes += len(data)
        self._stderr = (self._stderr + data)[-_MOST_KEPT:]
