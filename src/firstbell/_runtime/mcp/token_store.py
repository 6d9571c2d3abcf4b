"""The SDK's store of tokens, less the locks of programs that were killed.

The SDK locks a login for over a minute while it refreshes the token, by a mark in the stored value.
Whoever sets such a mark here also holds a file lock, which does die with its holder.
"""

import hashlib
import os
import sys
from contextlib import suppress
from io import FileIO
from json import dumps

from mcp.client.oauth import FileOAuthStore, StoreKey

from ..._files.jsondoc import parsed, table
from ..shell import lifelines
from ..store import is_locked
from . import logins


class TokenStore(FileOAuthStore):
    def __init__(self) -> None:
        super().__init__(logins.folder(), encryption_key=None)
        self._held: dict[str, FileIO] = {}

    async def get(self, key: StoreKey) -> str | None:
        value = await super().get(key)
        path = _file_of_lock(value)
        # With no such file, an older firstbell holds the lock, and may be alive.
        if value and path and os.path.exists(path) and not is_locked(path):
            await self.compare_and_set(key, value, dumps(parsed(value) | {"lock": None}), None)
            return await super().get(key)
        return value

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        before, after = _file_of_lock(expected), _file_of_lock(value)
        if after and after != before:
            self._hold(after)
        is_stored = await super().compare_and_set(key, expected, value, ttl)
        if after != before:
            self._let_go(before if is_stored else after)
        return is_stored

    def _hold(self, path: str) -> None:
        if sys.platform != "win32" and path not in self._held:
            os.makedirs(logins.folder(), 0o700, exist_ok=True)
            self._held[path] = lifelines.locked(path)

    def _let_go(self, path: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(path)
        if file := self._held.pop(path, None):
            file.close()


def _file_of_lock(value: str | None) -> str:
    lock = table(table(parsed(value or "")).get("lock")).get("id")
    name = hashlib.sha256(str(lock).encode()).hexdigest()[:32]
    return os.path.join(logins.folder(), f"{name}.refresh") if lock else ""
