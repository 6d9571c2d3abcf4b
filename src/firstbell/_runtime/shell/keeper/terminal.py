"""A command's terminal, and what is typed into it.

The typing comes through a named pipe, so any program of the user's can do it, and none has to wait
for the command to read.
"""

import fcntl
import os
import select
import struct
import sys
import termios

ROWS, COLUMNS = 50, 200
_PIECE = 1 << 16
_MOST_WAITING = 4 << 20  # bytes; past this the pipe fills, and its writer is told
_LONGEST_LINE = 4095 if sys.platform == "linux" else 1000  # bytes that a terminal can edit
# Enter, and the keys that hand a line on or discard it: Ctrl-C, -D, -U, -Z and -backslash.
_LINE_ENDS = b"\n\r\x03\x04\x15\x1a\x1c"


class Terminal:
    def __init__(self, keyboard: str) -> None:
        self._keyboard = os.open(keyboard, os.O_RDWR | os.O_NONBLOCK)
        try:
            self.screen, self.device = os.openpty()
        except OSError:
            os.close(self._keyboard)
            raise
        fcntl.ioctl(self.screen, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        self._waiting = bytearray()
        self._column = 0  # how much of the present line has been typed

    def watch(self, poll: "select.poll") -> None:
        """Ask for the events that `pump` can now use."""
        poll.register(self._keyboard, select.POLLIN if len(self._waiting) < _MOST_WAITING else 0)
        poll.register(self.screen, select.POLLIN | (select.POLLOUT if self._waiting else 0))

    def pump(self) -> None:
        try:
            if len(self._waiting) < _MOST_WAITING:
                self._waiting += os.read(self._keyboard, _PIECE)
        except BlockingIOError:
            pass
        try:
            if self._waiting:
                self._type()
        except BlockingIOError:
            pass
        except OSError:  # nobody has the terminal any more
            self._waiting.clear()

    def _type(self) -> None:
        """A terminal that edits lines drops the rest of a long one, unless Ctrl-D hands it on."""
        _, _, _, modes, _, _, keys = termios.tcgetattr(self.device)
        if not modes & termios.ICANON:
            del self._waiting[: os.write(self.screen, self._waiting[:_PIECE])]
            self._column = 0
            return
        if self._column == _LONGEST_LINE and self._waiting[0] not in _LINE_ENDS:
            os.write(self.screen, keys[termios.VEOF])
            self._column = 0
        room = max(1, _LONGEST_LINE - self._column)
        count = os.write(self.screen, self._waiting[:room])
        last_end = max(self._waiting.rfind(key, 0, count) for key in _LINE_ENDS)
        self._column = self._column + count if last_end < 0 else count - last_end - 1
        del self._waiting[:count]

    def close(self, poll: "select.poll") -> None:
        """The screen is its spool's to close.

        The device was kept open until now, as a command may close it and then open /dev/tty.
        """
        poll.unregister(self._keyboard)
        os.close(self._keyboard)
        os.close(self.device)
