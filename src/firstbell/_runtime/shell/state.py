"""What a session's Bash calls share: their keepers, their folder and their variables."""

import os
import shutil
from collections.abc import Mapping

from ..options import Options
from . import environment
from .launch import Parent
from .pool import Pool


class Shell:
    def __init__(
        self, project: str, environ: Mapping[str, str], keepers: Parent | None, options: Options
    ) -> None:
        self.plain = options.plain
        self.keeps_env = options.keep_env
        self.inherited = environment.encoded(environ)
        self.exported: environment.Changes = {}  # by earlier commands
        self.project = self.folder = project
        self.pool = Pool(environ, keepers)
        self.program = shutil.which("bash", path=environ.get("PATH")) or "/bin/bash"

    def variables(self) -> dict[str, str]:
        """All that the next command would get."""
        now = self.inherited | self.exported
        return {
            os.fsdecode(name): os.fsdecode(now[name] or b"")
            for name in now
            if now[name] is not None
        }

    def enter(self, folder: str) -> list[str]:
        inside = os.path.commonpath([self.project, folder]) == self.project
        self.folder = folder if inside else self.project
        return [] if inside else [f"{folder} is outside the project. {self._back()}"]

    def recover(self) -> list[str]:
        if self.folder == self.project or os.path.isdir(self.folder):
            return []
        gone, self.folder = self.folder, self.project
        return [f"The working folder {gone} no longer exists. {self._back()}"]

    def _back(self) -> str:
        return f"The next command starts in {self.project}."
