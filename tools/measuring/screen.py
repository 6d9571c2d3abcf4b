"""A host in a terminal, and the words that it shows there."""

import os
import pty
import re
import subprocess
import termios
import threading
from contextlib import suppress

from firstbell._model import terminal

# What a host asks a terminal before it draws, with the answers.
_QUESTIONS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


class Screen:
    def __init__(self, command, folder, env):
        self._shown = b""
        self._near, far = pty.openpty()
        termios.tcsetwinsize(far, (120, 400))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), far)
        env = env | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen(command, cwd=folder, env=env, **streams)
        threading.Thread(target=self._watch, daemon=True).start()

    def type(self, keys):
        os.write(self._near, keys)

    def words(self):
        """A host redraws by moving the cursor, so only the order of the words can be relied on."""
        text = re.sub(r"\x1b\[[0-9;]*[A-HJK]", " ", self._shown.decode(errors="replace"))
        return " ".join(terminal.render(text.replace("\r", " ")).split())

    def _watch(self):
        with suppress(OSError):
            while piece := os.read(self._near, 1 << 16):
                self._shown += piece
                for question, answer in _QUESTIONS.items():
                    if question in piece:
                        self.type(answer)
