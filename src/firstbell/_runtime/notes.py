"""Small facts that one run of `firstbell hook` leaves for the next, and for a plugin's filter."""

import hashlib
import os
import re
import time
from contextlib import suppress

from .._files import disk
from .store import RETENTION_S, Store

_FORMAT = 1


def usual_folder() -> str:
    return os.path.join(Store().folder, f"hooks-{_FORMAT}")


class Notes:
    """Those of one of a host's sessions."""

    def __init__(self, folder: str, session: str) -> None:
        self._folder = folder
        self._session = session if re.fullmatch(r"[A-Za-z0-9-]{1,100}", session) else "unnamed"

    def has_said(self, key: str) -> bool:
        return os.path.exists(self._mark(key))

    def may_say(self, key: str) -> bool:
        """True the first time that it is asked, even if two hooks ask at once."""
        try:
            open(self._mark(key), "x", opener=disk.private).close()
        except FileExistsError:
            return False
        return True

    def keep_safe_size(self, size: int) -> None:
        """Of an output that no limit cuts."""
        disk.replace(self._path("safe"), b"%d\n" % size)

    def forget_old_sessions(self) -> None:
        with suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                is_a_note = entry.name.endswith((".said", ".safe", ".searched"))
                if is_a_note and entry.stat().st_mtime < time.time() - RETENTION_S:
                    os.unlink(entry.path)

    def _mark(self, key: str) -> str:
        return self._path(f"{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:20]}.said")

    def _path(self, ending: str) -> str:
        os.makedirs(os.path.dirname(self._folder), 0o700, exist_ok=True)
        os.makedirs(self._folder, 0o700, exist_ok=True)
        return os.path.join(self._folder, f"{self._session}.{ending}")
