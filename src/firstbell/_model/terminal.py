"""What a terminal would be left showing of a command's output.

Colour codes and titles are dropped, and a line that was overwritten keeps only its last state.
Only the latest rows can still be changed by the cursor, so the rest is handed on as it settles,
and output of any size takes little memory. Lines are never wrapped.
"""

import re

_ROWS = 200  # taller than any progress display
_LONGEST_ROW = 1 << 16  # of a longer one, only the end can still be overwritten
_LONGEST_SEQUENCE = 4096
_MOST_COLUMNS = 1000  # that the cursor can be sent to

_INVISIBLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@EFHILMNOP-~]"  # colour, and moves that need a fixed screen
    r"|\x1b[\]P_^X][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles and links
    r"|\x1b(?:[ -/]+[0-~]|[0-OQ-WYZ\\`-~])"  # character sets and modes
    r"|[\x00\x07\x0e\x0f]+"
)
_MOVE = re.compile(r"(\r|\x08|\x1b\[[0-?]*[ -/]*[ABCDGJK])")
_LINE_MOVE = re.compile(r"\x1b\[([0-9]*)([EF])")
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[\]P_^X][^\x07\x1b\n]*\x1b?|[ -/]*)\Z")
_LONGEST_PROMPT = 300
_PROMPT = (
    r"(?i)(?:[?:>$#\u203a\u276f]|^\.\.\.|^\(\w+\)|[\[(][a-z]+(?:[/|,] ?[a-z?]+)+[\])])\s*$"
    r"|[?:] [\[(][^\])]{0,60}[\])] $|press (?:enter|return|any key)"
)
_PROGRESS_BAR = r"(?:##|[=-]{2}>)\s*$"
_ANY_CONTROL = re.compile(r"[\x00\x07\x08\r\x0e\x0f\x1b]")


def prompt(text: str) -> str:
    """The last line, if it is unfinished and ends as a question to the user does."""
    line = render(text).rpartition("\n")[2][-_LONGEST_PROMPT:]
    is_one = re.search(_PROMPT, line) and not re.search(_PROGRESS_BAR, line)
    return line.strip() if is_one else ""


def render(text: str) -> str:
    if not _ANY_CONTROL.search(text):
        return text
    screen = Screen()
    return screen.feed(text) + screen.close()


class Screen:
    def __init__(self) -> None:
        self._rows = [""]
        self._row = 0
        self._column = 0
        self._held = ""  # the start of a sequence, whose end is still to come

    def feed(self, text: str) -> str:
        """Take more output, and give back what can no longer change."""
        text, self._held = self._held + text, ""
        if unfinished := _UNFINISHED.search(text, max(0, len(text) - _LONGEST_SEQUENCE)):
            text, self._held = text[: unfinished.start()], unfinished[0]
        pieces = [text]
        if _ANY_CONTROL.search(text):
            # "Next line" and "previous line" are a return, then a move down or up.
            text = _LINE_MOVE.sub(lambda m: f"\r\x1b[{m[1]}{'B' if m[2] == 'E' else 'A'}", text)
            pieces = _MOVE.split(_INVISIBLE.sub("", text).replace("\r\n", "\n"))
        for index, piece in enumerate(pieces):
            if index % 2:
                self._move(piece)
            elif piece:
                self._print(piece.replace("\x1b", ""))
        return self._settled()

    def close(self) -> str:
        return "\n".join(self._rows)

    def _print(self, text: str) -> None:
        first, *lines = text.split("\n")
        self._overwrite(first)
        below = len(self._rows) - 1 - self._row
        for line in lines[:below]:
            self._row, self._column = self._row + 1, 0
            self._overwrite(line)
        if new := lines[below:]:
            self._rows += new
            self._row, self._column = len(self._rows) - 1, len(new[-1])

    def _overwrite(self, text: str) -> None:
        if text:
            row, start = self._rows[self._row], self._column
            self._column += len(text)
            self._rows[self._row] = row[:start].ljust(start) + text + row[self._column :]

    def _move(self, sequence: str) -> None:
        digits = sequence[2:-1]
        number = int(digits[:4]) if digits.isdigit() else 0
        steps, row = min(max(1, number), _MOST_COLUMNS), self._rows[self._row]
        match sequence[-1]:
            case "\r":
                self._column = 0
            case "\b" | "D":
                self._column = max(0, self._column - steps)
            case "C":
                self._column = min(self._column + steps, max(self._column, len(row), _MOST_COLUMNS))
            case "G":
                self._column = steps - 1
            case "A":
                self._row = max(0, self._row - steps)
            case "B":
                self._row = min(len(self._rows) - 1, self._row + steps)
            case "K" if number == 0:
                self._rows[self._row] = row[: self._column]
            case "K" if number == 1:
                self._rows[self._row] = " " * (self._column + 1) + row[self._column + 1 :]
            case "K":
                self._rows[self._row] = ""
            case "J" if number == 0:  # clearing the whole screen is ignored: it would lose output
                self._rows[self._row :] = [row[: self._column]]

    def _settled(self) -> str:
        count = max(0, len(self._rows) - _ROWS)
        if len(self._rows[-1]) > _LONGEST_ROW:
            count = len(self._rows) - 1
        settled = "\n".join([*self._rows[:count], ""])
        del self._rows[:count]
        self._row = max(0, self._row - count)
        if len(self._rows) == 1 and (over := len(self._rows[0]) - _LONGEST_ROW) > 0:
            settled += self._rows[0][:over]
            self._rows[0], self._column = self._rows[0][over:], max(0, self._column - over)
        return settled
