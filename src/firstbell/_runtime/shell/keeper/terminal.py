"""A command's terminal, and what is typed into it.

The typing comes through a named pipe, so any program of the user's can do it, and none has to wait
for the command to read.
"""

import fcntl
import os
import select
import struct
import termios

ROWS, COLUMNS = 50, 200
_PIECE = 1 << 16
_MOST_WAITING = 4 << 20  # bytes; past this the pipe fills, and its writer is told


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
                del self._waiting[: os.write(self.screen, self._waiting[:_PIECE])]
        except BlockingIOError:
            pass
        except OSError:  # nobody has the terminal any more
            self._waiting.clear()

    def close(self, poll: "select.poll") -> None:
        """The screen is its spool's to close.

        The device was kept open until now, as a command may close it and then open /dev/tty.
        """
        poll.unregister(self._keyboard)
        os.close(self._keyboard)
        os.close(self.device)
