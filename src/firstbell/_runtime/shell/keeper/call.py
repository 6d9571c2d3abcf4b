"""A keeper: runs one command at a time for a session, and outlives none of them.

It hears `("env", mapping)`, `("run", watch, argv, folder, env, stdin, path, cap, keyboard,
tells_exports)`, `("watch",)` and `("stop",)`. It says `("ready", pid)` whenever it is free,
`("active",)` on output if asked to watch, and for each run `("failed", reason)` or `("ended", code,
size, stopped, capped, held, exports, lingering)`.
"""

from __future__ import annotations

import os
import select
import time

from . import wire
from .exports import FD as EXPORTS_FD
from .exports import Exports
from .spool import Spool
from .tree import Tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .terminal import Terminal

_REPORT_EVERY = 0.005
_STRAGGLERS = 0.025  # for the last words of `cmd > >(tee log)`
_GROUP_POLL = 0.1


class Keeper:
    def __init__(self, line: int, portable: bool, has_input: bool) -> None:
        self._has_input = has_input  # of its own, for commands to inherit
        self._line = line
        self._tree = Tree(portable)
        self._env: dict[bytes, bytes] = {}
        self._poll = select.poll()
        self._poll.register(line, select.POLLIN)
        self._poll.register(self._tree.wakeup, select.POLLIN)
        self._spool: Spool | None = None
        self._terminal: Terminal | None = None
        self._exports: Exports | None = None
        self._caller_gone = False
        self._stop = False
        self._watch = False
        self._request: tuple[Any, ...] | None = None

    def serve(self) -> None:
        self._say("ready", os.getpid())
        while not self._leaving():
            self._wait(None)
            if request := self._request:
                self._request = None
                self._run(*request)

    def _run(
        self,
        argv: list[str],
        folder: str,
        own_env: dict[bytes, bytes | None],
        stdin: str | None,
        path: str,
        cap: int,
        keyboard: str | None,
        tells_exports: bool,
    ) -> None:
        try:
            spool = self._open(path, cap, keyboard, tells_exports)
            try:
                os.chdir(folder)
                self._env[b"PWD"] = os.fsencode(folder)
                self._tree.spawn(argv, self._env_with(own_env), self._descriptors(spool, stdin))
                if stdin:
                    os.unlink(stdin)
            finally:
                if not self._terminal:
                    os.close(spool.inlet)
                if self._exports:
                    os.close(self._exports.inlet)
        except (OSError, ValueError) as error:
            self._say("failed", str(error))
        else:
            self._keep(spool)
        finally:
            self._close()

    def _open(self, path: str, cap: int, keyboard: str | None, tells_exports: bool) -> Spool:
        if keyboard:
            from .terminal import Terminal

            self._terminal = Terminal(keyboard)
            spool = Spool(path, cap, False, (self._terminal.screen, self._terminal.device))
            self._terminal.watch(self._poll)
        else:
            spool = Spool(path, cap, self._tree.adopts, os.pipe())
            self._poll.register(spool.pipe, select.POLLIN)
        self._spool = spool
        if tells_exports:
            self._exports = Exports()
            self._poll.register(self._exports.pipe, select.POLLIN)
        return spool

    def _descriptors(self, spool: Spool, stdin: str | None) -> list[tuple[object, ...]]:
        actions: list[tuple[object, ...]] = []
        if self._terminal:  # a session's leader gets control of a terminal by opening it
            actions.append((os.POSIX_SPAWN_OPEN, 1, os.ttyname(spool.inlet), os.O_RDWR, 0))
        else:
            actions.append((os.POSIX_SPAWN_DUP2, spool.inlet, 1))
        actions.append((os.POSIX_SPAWN_DUP2, 1, 2))
        if stdin:
            actions.append((os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0))
        elif self._terminal and not self._has_input:
            actions.append((os.POSIX_SPAWN_DUP2, 1, 0))
        if self._exports:
            actions.append((os.POSIX_SPAWN_DUP2, self._exports.inlet, EXPORTS_FD))
        return actions

    def _close(self) -> None:
        if self._terminal:
            self._terminal.close(self._poll)
        for source in (self._spool, self._exports):
            if source and source.open:
                self._poll.unregister(source.pipe)
            if source:
                source.close()
        self._terminal = self._spool = self._exports = None

    def _env_with(self, own: dict[bytes, bytes | None]) -> dict[bytes, bytes]:
        if not own:
            return self._env
        return {name: value for name, value in (self._env | own).items() if value is not None}

    def _keep(self, spool: Spool) -> None:
        tree = self._tree
        alive, reported, quiet_until = True, 0, 0.0
        while tree.status is None and not (self._stop or spool.is_capped or self._leaving()):
            if self._wait(_REPORT_EVERY if self._watch and reported < spool.size else None):
                alive = tree.reap()
            if self._watch and reported < spool.size and time.monotonic() >= quiet_until:
                reported, quiet_until = spool.size, time.monotonic() + _REPORT_EVERY
                self._say("active")
        if tree.status is None:
            alive = tree.reap()
        stopped = tree.status is None
        if alive and not stopped:
            until = time.monotonic() + _STRAGGLERS
            while (alive := tree.reap()) and (left := until - time.monotonic()) > 0:
                self._wait(left)
        if stopped or (alive and spool.is_capped):
            tree.end(self._wait)
            alive = False
        self._drain(spool)
        ending = tree.status, spool.size, stopped, spool.is_capped, spool.held, self._last_exports()
        self._say("ended", *ending, alive)
        if alive:
            while tree.reap() and not (spool.is_capped or self._leaving()):
                self._wait(None if tree.adopts else _GROUP_POLL)
            tree.end(self._wait)
            self._drain(spool)
            self._say("ready", os.getpid())

    def _pump(self, spool: Spool) -> None:
        if spool.open:
            spool.pump()
            self._release(spool)
        if self._terminal:
            self._terminal.pump()
            if spool.open:
                self._terminal.watch(self._poll)

    def _drain(self, spool: Spool) -> None:
        if spool.open:
            spool.drain()
            self._release(spool)

    def _release(self, spool: Spool) -> None:
        if not spool.open:
            self._poll.unregister(spool.pipe)

    def _pump_exports(self, exports: Exports) -> None:
        exports.pump()
        if not exports.open:
            self._poll.unregister(exports.pipe)

    def _last_exports(self) -> bytes:
        if self._exports and self._exports.open:
            self._pump_exports(self._exports)  # the rest fits one read, as it fitted the pipe
        return self._exports.said if self._exports else b""

    def _wait(self, seconds: float | None) -> bool:
        """Handle whatever happens next, and say whether a signal came."""
        signalled = False
        for fd, _ in self._poll.poll(None if seconds is None else seconds * 1000):
            if fd == self._tree.wakeup:
                signalled = bool(os.read(fd, 4096))
            elif fd == self._line:
                self._hear()
            elif self._exports and fd == self._exports.pipe:
                self._pump_exports(self._exports)
            elif self._spool:
                self._pump(self._spool)
        return signalled

    def _hear(self) -> None:
        message = wire.receive(self._line)
        if message is None:
            self._caller_gone = True
            self._poll.unregister(self._line)
        elif message[0] == "env":
            self._env = message[1]
        elif message[0] == "run":
            self._watch, self._request, self._stop = message[1], message[2:], False
        elif message[0] == "watch":
            self._watch = True
        else:
            self._stop = True

    def _say(self, *message: object) -> None:
        try:
            wire.send(self._line, *message)
        except OSError:
            self._caller_gone = True

    def _leaving(self) -> bool:
        return self._caller_gone or self._tree.signalled
