"""Starting a process tree, and ending all of it."""

from __future__ import annotations

import os
import select
import signal
import sys
import time

from . import GRACE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping, Sequence

_PR_SET_CHILD_SUBREAPER = 36
_ENDING = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_DEFAULT_IN_CHILDREN = (*_ENDING, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ)
_UNKILLABLE_AFTER = 3.0  # such as a child that became another user


class Tree:
    """This process's descendants. On Linux, orphans stay among them; elsewhere, a group must do."""

    def __init__(self, portable: bool) -> None:
        self.adopts = not portable and sys.platform == "linux" and _adopt_orphans()
        self.leader = 0
        self.status: int | None = None
        self.signalled = False
        self.wakeup, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in _ENDING:
            signal.signal(number, self._note_signal)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        self._writer = writer

    def forget(self) -> None:
        """Drop what a fork inherited from its parent's tree."""
        signal.set_wakeup_fd(-1)
        os.close(self.wakeup)
        os.close(self._writer)

    def spawn(
        self,
        argv: list[str],
        env: Mapping[bytes, bytes],
        actions: Sequence[tuple[object, ...]] = (),
    ) -> None:
        """Start a session of its own. `actions` give it its descriptors, as for `posix_spawn`."""
        self.status = None
        self.leader = os.posix_spawnp(
            argv[0], argv, env, file_actions=actions, setsid=True, setsigdef=_DEFAULT_IN_CHILDREN
        )

    def reap(self) -> bool:
        """Collect the dead, and say whether anything lives on."""
        try:
            while (found := os.waitpid(-1, os.WNOHANG))[0]:
                if found[0] == self.leader:
                    code = os.waitstatus_to_exitcode(found[1])
                    self.status = code if code >= 0 else 128 - code
        except ChildProcessError:
            return not self.adopts and _signal(-self.leader, 0)
        return True

    def pause(self, seconds: float) -> None:
        if select.select([self.wakeup], [], [], seconds)[0]:
            os.read(self.wakeup, 4096)

    def end(self, pause: Callable[[float], object]) -> None:
        """TERM, a grace, then KILL until nothing is left. `pause` keeps output moving."""
        if not self.reap():
            return
        # A stopped process sees TERM only once it continues.
        self._signal_all(signal.SIGTERM, signal.SIGCONT)
        grace = time.monotonic() + GRACE
        while self.reap() and (now := time.monotonic()) < grace + _UNKILLABLE_AFTER:
            if now >= grace:
                self._signal_all(signal.SIGKILL)
            pause(0.02)

    def _signal_all(self, *numbers: int) -> None:
        # Once the leader is reaped, its number may come to name a stranger's group.
        group = self.status is None or not self.adopts
        others = descendants() if self.adopts else []
        targets = [pid for pid in others if not (group and _group_of(pid) == self.leader)]
        if group:
            targets.insert(0, -self.leader)
        for number in numbers:
            for target in targets:
                _signal(target, number)

    def _note_signal(self, *_: object) -> None:
        self.signalled = True


def descendants(spare: Collection[int] = ()) -> list[int]:
    """Every process below this one on Linux, but for those at and below `spare`."""
    me = os.getpid()
    scanned = None if os.path.exists(f"/proc/{me}/task/{me}/children") else _scan()
    found = [me]
    for pid in found:
        children = _children(pid) if scanned is None else scanned.get(pid, [])
        found += [child for child in children if child not in spare]
    return found[1:]


def kill_strays(spare: Collection[int]) -> bool:
    return sum(_signal(pid, signal.SIGKILL) for pid in descendants(spare)) > 0


def _children(pid: int) -> list[int]:
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []
    return [
        int(child) for t in threads for child in _read(f"/proc/{pid}/task/{t}/children").split()
    ]


def _scan() -> dict[int, list[int]]:
    children: dict[int, list[int]] = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        if fields := _read(f"/proc/{pid}/stat").rpartition(b")")[2].split():
            children.setdefault(int(fields[1]), []).append(int(pid))
    return children


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def _group_of(pid: int) -> int:
    try:
        return os.getpgid(pid)
    except OSError:
        return -1


def _signal(target: int, number: int) -> bool:
    try:
        if target:
            os.kill(target, number)
    except OSError:
        return False
    return bool(target)


def _adopt_orphans() -> bool:
    import ctypes

    one, zero = ctypes.c_ulong(1), ctypes.c_ulong(0)
    return not ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, one, zero, zero, zero)
