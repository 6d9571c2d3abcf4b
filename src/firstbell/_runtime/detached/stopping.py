"""How a stop reaches a task's supervisor from another process.

A process id can name a stranger, as it does from another container with the same home. So the
request goes through a named pipe beside the record, and a signal only to a process that is seen to
hold the task's lock.
"""

import os
import signal
from contextlib import suppress

from ..store import Store


def listen(store: Store, task_id: str) -> int | None:
    """A descriptor that becomes readable when a stop is asked for."""
    try:
        os.mkfifo(store.stop_pipe(task_id), 0o600)
        return os.open(store.stop_pipe(task_id), os.O_RDWR | os.O_NONBLOCK)
    except OSError:  # some file systems have no such pipes
        return None


def ask(store: Store, task_id: str, pid: int) -> bool:
    """Whether the request could be delivered."""
    delivered = False
    with suppress(OSError):
        pipe = os.open(store.stop_pipe(task_id), os.O_WRONLY | os.O_NONBLOCK)
        try:
            delivered = bool(os.write(pipe, b"stop"))
        finally:
            os.close(pipe)
    if _holds(pid, store.lock(task_id)):
        with suppress(OSError):
            if not delivered:  # a signal would also end any other task that it has
                os.kill(pid, signal.SIGTERM)
            os.kill(pid, signal.SIGCONT)  # it may be frozen
            delivered = True
    return delivered


def _holds(pid: int, lock: str) -> bool:
    if not os.path.isdir("/proc/self/fd"):
        return True  # such systems have no namespaces, and the lock shows that it lives
    with suppress(OSError):
        for entry in list(os.scandir(f"/proc/{pid}/fd")):
            with suppress(OSError):
                if pid != os.getpid() and os.path.samefile(entry.path, lock):
                    return True
    return False
