"""Cuts a stream of bytes into lines, however its pieces arrive."""

PIECE = 1 << 16  # to read at a time; a larger buffer would be mapped anew for each read


class Lines:
    def __init__(self) -> None:
        self.unfinished = bytearray()

    def add(self, piece: bytes) -> list[bytes]:
        """The lines that this piece completes, without the blank ones."""
        *lines, rest = bytes(piece).split(b"\n")  # Windows gives a bytearray
        if lines and self.unfinished:
            self.unfinished += lines[0]
            lines[0], self.unfinished = bytes(self.unfinished), bytearray()
        self.unfinished += rest
        return [line for line in lines if line and not line.isspace()]

    def end(self) -> list[bytes]:
        """The last line, if the stream ends without a newline."""
        return self.add(b"\n")
