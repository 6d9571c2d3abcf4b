"""A pipe on which a shell says which variables it ends with. No file ever holds them."""

import os

FD = 97  # in the shell; scripts use the low numbers
_MOST = 16 << 20


class Exports:
    def __init__(self) -> None:
        self.pipe, self.inlet = os.pipe()
        os.set_blocking(self.pipe, False)
        self.said = b""
        self.open = True

    def pump(self) -> None:
        try:
            data = os.read(self.pipe, 1 << 20)
        except BlockingIOError:
            return
        self.open = bool(data)
        self.said = (self.said + data)[-_MOST:]

    def close(self) -> None:
        os.close(self.pipe)
