"""Pages, searches and follows saved output, in constant memory.

A search runs this file as a program of its own: a pattern that never ends can then be killed.
"""

import faulthandler
import json
import os
import re
import select
import sys
from collections.abc import Iterator
from typing import TextIO

_CHUNK = 1 << 20
_AROUND = 150
_WINDOW = 1 << 16  # bytes: the longest match that is sure to be found in output that grows
_LOOK_EVERY_S, _ONE_SEARCH_S = 0.01, 5.0
_UNSEEN = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # colours and moves
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles and links
    r"|\x1b(?:[ -/]+[0-~]|[0-?])"  # character sets and modes
    r"|[\x00\x07\x0e\x0f]|\r+(?=\n)"
)
# A progress display goes back to the margin, and what it then writes is shown as a line.
_TO_THE_MARGIN = re.compile(r"\x1b\[[01]?G")


def _opened(path: str, offset: int) -> TextIO:
    file = open(path, encoding="utf-8", errors="replace", newline="\n")  # noqa: SIM115
    while offset > 0 and (skipped := file.read(min(offset, _CHUNK))):
        offset -= len(skipped)
    return file


def page(path: str, offset: int, limit: int) -> tuple[str, bool]:
    """`limit` characters from `offset`, and whether more follow."""
    with _opened(path, offset) as file:
        # Python sets memory aside for all that is asked for.
        return file.read(min(limit, os.path.getsize(path))), bool(file.read(1))


def search(path: str, offset: int, limit: int, pattern: str) -> str:
    wanted, fault = _compiled(pattern)
    nothing = "No line matches."
    if fault:
        nothing += f" The pattern was taken as plain text: it is no regular expression ({fault})."
    hits: list[str] = []
    with _opened(path, offset) as file:
        while line := file.readline(_CHUNK):
            at, end = 0, len(line.removesuffix("\n").removesuffix("\r"))
            while at < max(1, end) and (found := wanted.search(line, at, end)):
                start = max(at, found.start() - _AROUND)
                at = min(found.end(), found.start() + _AROUND) + _AROUND
                hit = f"offset {offset + start}: {line[start:at].rstrip()}"
                if hits and limit < len(hit):
                    return "\n".join(
                        [*hits, f"[More matches follow: go on from offset {offset + start}.]"]
                    )
                limit -= len(hit)
                hits.append(hit)
            offset += len(line)
    return "\n".join(hits) or nothing


def follow(path: str, start: int, pattern: str) -> Iterator[tuple[int, str] | None]:
    """The byte at which the first match ends, and its line. Before that, None at each dry spell."""
    wanted = _compiled(pattern)[0]
    # The byte before the place to search from tells `^` and `\b` where they stand.
    behind = min(start, 1)
    window, base = b"", start - behind
    while True:
        more = b""
        if os.path.exists(path):
            with open(path, "rb") as file:
                file.seek(base + len(window))
                more = file.read(_WINDOW * 4)
        if not more:
            yield None
            continue
        window += more
        faulthandler.dump_traceback_later(_ONE_SEARCH_S, exit=True)
        found = _first_match(wanted, window.decode(errors="surrogateescape"), behind)
        faulthandler.cancel_dump_traceback_later()
        if found:
            yield base + len(found[0].encode(errors="surrogateescape")), found[1]
            return
        if (over := len(window) - _WINDOW) > 0:
            window, base, behind = window[over:], base + over, 1


def _first_match(wanted: re.Pattern[str], raw: str, behind: int) -> tuple[str, str] | None:
    """The raw text up to the match's end, and the match's line. Colours are looked through."""
    # Each is replaced by as many characters, so that a place in one text is the same in the other.
    returned = _TO_THE_MARGIN.sub(lambda move: "\r" * len(move[0]), raw)
    plain = (returned[:behind] + _UNSEEN.sub("", returned[behind:])).replace("\r", "\n")
    for text in (plain,) if plain == raw else (plain, raw):
        if found := wanted.search(text, behind):
            end = found.end()
            for unseen in _UNSEEN.finditer(returned, behind) if text is plain else ():
                if unseen.start() >= end:
                    break
                end += len(unseen[0])
            before = text[max(0, found.start() - _AROUND) : found.start()].rpartition("\n")[2]
            after = text[found.end() :][:_AROUND].partition("\n")[0]
            return raw[:end], _UNSEEN.sub("", before + found[0][:_AROUND] + after)
    return None


def _compiled(pattern: str) -> tuple[re.Pattern[str], str]:
    """With the reason why it is taken as plain text, if it is."""
    try:
        return re.compile(pattern, re.MULTILINE), ""
    except (re.error, OverflowError, RecursionError) as error:
        return re.compile(re.escape(pattern)), str(error)


def _tell_of_match(path: str, start: int) -> None:
    """An empty line says that all so far is searched. It ends when its owner closes stdin."""
    has_looked = False
    for found in follow(path, start, json.loads(sys.stdin.readline())):
        if found or not has_looked:
            print(json.dumps(found) if found else "", flush=True)
            has_looked = True
        if not found and select.select([0], [], [], _LOOK_EVERY_S)[0]:
            return


if __name__ == "__main__" and sys.argv[1] == "follow":
    _tell_of_match(sys.argv[2], int(sys.argv[3]))
elif __name__ == "__main__":
    # A limit of its own, in case its owner is killed. This one needs no turn of the interpreter.
    faulthandler.dump_traceback_later(float(sys.argv[4]) + 1, exit=True)
    answer = search(
        sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.stdin.buffer.read().decode()
    )
    sys.stdout.buffer.write(answer.encode())
