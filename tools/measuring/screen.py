"""A host in a terminal, and the words that it shows there."""

import os
import pty
import re
import select
import subprocess
import sys
import termios
import threading
from contextlib import suppress

import pyte

_ROWS, _COLUMNS = 120, 400
# What a host asks a terminal before it draws, with the answers.
_QUESTIONS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}
_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<=>?][0-9;?]*[mnu]|\x1b[P_].*?\x1b\\")
_IN_A_BOX = re.compile(r"┃([^┃]{20,80})┃")


class Screen:
    def __init__(self, command, folder, env):
        self._screen = pyte.Screen(_COLUMNS, _ROWS)
        self._seen = {}  # each thing that has been shown, in order
        self._near, far = pty.openpty()
        termios.tcsetwinsize(far, (_ROWS, _COLUMNS))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), far)
        env = env | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen(command, cwd=folder, env=env, **streams)
        threading.Thread(target=self._watch, daemon=True).start()

    def type(self, keys):
        os.write(self._near, keys)

    def words(self):
        return " ".join(list(self._seen))

    def _watch(self):
        stream = pyte.ByteStream(self._screen)
        with suppress(OSError):
            while piece := os.read(self._near, 1 << 16):
                stream.feed(_UNKNOWN_TO_PYTE.sub(b"", piece))
                for question, answer in _QUESTIONS.items():
                    if question in piece:
                        self.type(answer)
                if not select.select([self._near], [], [], 0.01)[0]:
                    self._look()

    def _look(self):
        lines = self._screen.display
        boxed = [found[1] for line in lines if (found := _IN_A_BOX.search(line))]
        for line in (*lines, re.sub(r"(?<=-) +", "", " ".join(boxed))):  # it wraps at hyphens
            self._seen[" ".join(line.split())] = None


def conclude(checks, shown):
    """Print each check. If one has failed, exit with the end of what the terminal showed."""
    for name, passed in checks.items():
        print("ok    " if passed else "FAILED", name)
    if not all(checks.values()):
        sys.exit(f"the terminal showed: {shown[-20_000:]}")
