"""Output limits: a pure function from what a call produced to what the model is shown.

Every host's limits are a chain of cuts. A cut has a size in some unit, keeps a head, a tail or
both, and either saves the whole output or loses the rest. `judge` is the only place that applies
them, so a prediction, a real run and a relayed call share one set of rules.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from .timers import Origin

Verdict = Literal["valid", "failure"]
Form = Literal["inline", "saved", "cut"]

PREVIEW = 2_000  # characters of a saved or still growing output that are shown
IMAGE_TOKENS = 1_600  # about what a full-size image costs
TOKENS = "estimated tokens"
PLAIN_UNITS = {"UTF-16 units": "characters", TOKENS: "tokens"}  # for people
_BYTES_PER_TOKEN = 4
_PIECE = 1 << 20
MOST_BYTES_PER_CHARACTER = 4


class Limit(NamedTuple):
    """`unit` is characters, UTF-16 units, bytes, lines or estimated tokens."""

    name: str
    size: int
    unit: str
    origins: tuple[Origin, ...] = ()


class Estimate(NamedTuple):
    """How a host guesses tokens: a quarter of the length in `unit`."""

    unit: str = "bytes"
    rounds_up: bool = True


@dataclass(frozen=True)
class Cut:
    """A limit, and what becomes of an output that is over it.

    `head` and `tail` are how much of each end is kept: bytes or lines if the limit counts those,
    and otherwise characters.
    """

    limit: Limit
    form: Literal["saved", "cut"]
    _: KW_ONLY
    head: int = 0
    tail: int = 0
    only: Verdict | None = None
    whole_lines: bool = False  # a line that does not fit is left out
    window: int | None = None  # only this many bytes are read back, and the rest is never seen
    trims: bool = False  # trailing white space is not counted
    wrapper: int = 0  # the host's own text around each block, which is counted too
    exit_line: str = ""  # counted for a failure, with the exit status in place of {}
    one_block_only: bool = False
    estimate: Estimate = field(default_factory=Estimate)
    effect: str = ""  # what the model then sees, and what to do about it
    effect_in_window: str = ""  # in its place, for an output that the window holds


def _zero_is_valid(command: str, code: int) -> bool:
    return code == 0


@dataclass(frozen=True)
class OutputRules:
    """All that a host does to one kind of call's output."""

    cuts: tuple[Cut, ...] = ()
    _: KW_ONLY
    cap: Limit | None = None  # a command that prints more is killed
    declarable: Cut | None = None  # replaces the cuts of a valid text, at a size the tool declares
    structured_wins: bool = False
    structured_wins_with: str = ""  # or else, with which of the host's models it does
    between_blocks: str = "\n"
    exit_is_valid: Callable[[str, int], bool] = _zero_is_valid

    @property
    def limits(self) -> tuple[Limit, ...]:
        found = tuple(cut.limit for cut in self.cuts)
        return (*found, self.cap) if self.cap else found

    @cached_property
    def token_cut(self) -> Cut | None:
        return next((cut for cut in self.cuts if cut.limit.unit == TOKENS), None)

    @cached_property
    def wanted(self) -> int:
        """How many bytes from each end of an output decide everything."""
        cuts = (*self.cuts, self.declarable) if self.declarable else self.cuts
        return max(map(_bytes_that_decide, cuts), default=2**62)

    @cached_property
    def always_inline(self) -> int:
        """A size in bytes that no cut can apply to. Most outputs are this short."""
        rooms = (
            min(cut.limit.size, cut.window or cut.limit.size) - cut.wrapper for cut in self.cuts
        )
        return min(rooms, default=2**62) - 1


class Sample(NamedTuple):
    """The two ends of an output of any size. They overlap when it is short."""

    head: bytes
    tail: bytes
    size: int

    @classmethod
    def of(cls, data: bytes) -> "Sample":
        return cls(data, data, len(data))

    @classmethod
    def of_text(cls, text: str, wanted: int) -> "Sample":
        """At least `wanted` bytes of each end, with no copy of the whole."""
        if len(text) <= wanted:
            return cls.of(encode(text))
        return cls(encode(text[:wanted]), encode(text[-wanted:]), sum(map(len, pieces(text))))


class Produced(NamedTuple):
    """What a call gave."""

    output: Sample
    command: str = ""
    exit_code: int | None = None
    failed: bool = False  # a tool's error, or a call that was stopped
    blocks: int = 1  # of text
    images: int = 0
    declared: int | None = None  # the tool's own `anthropic/maxResultSizeChars`


class Shown(NamedTuple):
    verdict: Verdict
    form: Form
    limit: str | None
    text: str
    effect: str = ""


def judge(rules: OutputRules, produced: Produced, path: str) -> Shown:
    """What the model gets. `path` is where the whole output is said to be."""
    output, code = produced.output, produced.exit_code
    failed = produced.failed or (code and not rules.exit_is_valid(produced.command, code))
    verdict: Verdict = "failure" if failed else "valid"
    ordinary = not (failed or produced.images or produced.declared or produced.blocks > 1)
    if ordinary and output.size <= rules.always_inline:
        return Shown(verdict, "inline", None, _text(output.head))
    if rules.cap and output.size > rules.cap.size:
        effect = "The command is killed when its output reaches the cap."
        return Shown("failure", "cut", rules.cap.name, "", effect)

    applied: list[Cut] = []
    head, tail = output.head, output.tail
    for cut in _chain(rules, produced, verdict):
        # A loss is judged on the whole output. Otherwise a cut judges what earlier ones kept.
        if applied and cut.form == "cut":
            if _is_over(cut, output, produced, verdict):
                head, tail = head if cut.head else b"", tail if cut.tail else b""
                applied.append(cut)
            continue
        judged = Sample.of(head + tail) if applied else output
        if not _is_over(cut, judged, produced, verdict):
            continue
        if cut.window is not None:
            head = tail = output.head[: cut.window]
            judged = Sample.of(head)
        if cut.form == "saved" or _is_over(cut, judged, produced, verdict):
            head, tail = _head(cut, head), _tail(cut, tail)
        # Ends that overlap would show some of the output twice.
        overlap = len(head) + len(tail) - judged.size
        tail = tail[max(0, overlap) :]
        applied.append(cut)
        produced = produced._replace(images=0)
    if not applied:
        return Shown(verdict, "inline", None, _text(output.head))

    # A loss matters more than a save, so it is the one that is named.
    named = next((cut for cut in applied if cut.form == "cut"), applied[0])
    present = _saved if named.form == "saved" else _excerpt
    text = present(named, head, tail, output.size, path)
    is_in_window = named.effect_in_window and output.size <= (named.window or 0)
    effect = named.effect_in_window if is_in_window else named.effect
    return Shown(verdict, named.form, named.limit.name, text, effect)


def size_of(cut: Cut, text: str, images: int = 0) -> int:
    """A text's size as a cut counts it. Tokens are an estimate: only the model knows."""
    if cut.limit.unit != TOKENS:
        return _length(text, cut.limit.unit)
    rounding = _BYTES_PER_TOKEN - 1 if cut.estimate.rounds_up else _BYTES_PER_TOKEN // 2
    length = _length(text, cut.estimate.unit)
    return (length + rounding) // _BYTES_PER_TOKEN + images * IMAGE_TOKENS


def room_for(cut: Cut, produced: Produced, verdict: Verdict) -> int:
    """The least limit under which this cut leaves an output alone. The sample must be all of it."""
    size = _counted(cut, produced.output, produced, verdict)
    return size if cut.window is None else max(size, produced.output.size)


def with_margin(size: float) -> int:
    """A limit of two digits and zeros, at least a twentieth above a size that must fit under it."""
    step: int = 10 ** max(0, len(f"{size:.0f}") - 2)
    return math.ceil(size * 1.05 / step) * step


def encode(text: str) -> bytes:
    return text.encode(errors="replace")


def pieces(text: str) -> Iterator[bytes]:
    for start in range(0, len(text), _PIECE):
        yield encode(text[start : start + _PIECE])


def _chain(rules: OutputRules, produced: Produced, verdict: Verdict) -> list[Cut]:
    declarable = rules.declarable
    if declarable and produced.declared and verdict == "valid" and not produced.images:
        size = min(produced.declared, declarable.limit.size)
        limit = declarable.limit._replace(size=size)
        head, tail = min(declarable.head, size), min(declarable.tail, size)
        return [replace(declarable, limit=limit, head=head, tail=tail)]
    return [
        cut
        for cut in rules.cuts
        if cut.only in (None, verdict) and not (cut.one_block_only and produced.blocks > 1)
    ]


def _is_over(cut: Cut, output: Sample, produced: Produced, verdict: Verdict) -> bool:
    if cut.window is not None and output.size > cut.window:
        return True
    return _counted(cut, output, produced, verdict) > cut.limit.size


def _counted(cut: Cut, output: Sample, produced: Produced, verdict: Verdict) -> int:
    if cut.limit.unit == "bytes":
        size = output.size
    else:
        text = _text(output.head)
        size = size_of(cut, text.rstrip() if cut.trims else text, produced.images)
    size += cut.wrapper * produced.blocks
    if verdict == "failure":
        size += len(cut.exit_line.format(produced.exit_code or 0))
    return size


def _bytes_that_decide(cut: Cut) -> int:
    if cut.window is not None:
        return cut.window + 1
    if cut.limit.unit == "bytes":
        return cut.limit.size + 1
    characters = cut.limit.size * (_BYTES_PER_TOKEN if cut.limit.unit == TOKENS else 1)
    return MOST_BYTES_PER_CHARACTER * (characters + 1)


def _length(text: str, unit: str) -> int:
    if unit == "lines":
        return text.count("\n") + 1
    if unit == "characters" or text.isascii():
        return len(text)
    if unit == "bytes":
        return len(encode(text))
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _head(cut: Cut, data: bytes) -> bytes:
    if cut.limit.unit == "lines":
        return b"\n".join(data.split(b"\n", cut.head)[: cut.head])
    if cut.limit.unit == "bytes":
        kept = data[: cut.head]
        return kept.rpartition(b"\n")[0] if cut.whole_lines and kept != data else kept
    return _characters(data[: MOST_BYTES_PER_CHARACTER * (cut.head + 1)], slice(cut.head))


def _tail(cut: Cut, data: bytes) -> bytes:
    if not cut.tail:
        return b""
    if cut.limit.unit == "lines":
        return b"\n".join(data.rsplit(b"\n", cut.tail)[-cut.tail :])
    if cut.limit.unit == "bytes":
        return data[-cut.tail :]
    return _characters(data[-MOST_BYTES_PER_CHARACTER * (cut.tail + 1) :], slice(-cut.tail, None))


def _characters(data: bytes, which: slice) -> bytes:
    # Escaped bytes encode back to themselves, so a gap is exact even in output that is not UTF-8.
    return data.decode(errors="surrogateescape")[which].encode(errors="surrogateescape")


def _saved(cut: Cut, head: bytes, tail: bytes, size: int, path: str) -> str:
    limit = cut.limit
    text = (
        f"The output is {size} bytes, over {limit.name} ({limit.size} {limit.unit}). "
        f"All of it is in {path}"
    )
    if head:
        text += f"\nIt begins:\n{_text(head)}"
    if tail:
        text += f"\nIt ends:\n{_text(tail)}"
    return text


def _excerpt(cut: Cut, head: bytes, tail: bytes, size: int, path: str) -> str:
    name, read_back = cut.limit.name, min(size, cut.window or size)
    gap = read_back - len(head) - len(tail)
    marker = f"\n[{name}: {gap} bytes left out here. All of the output is in {path}]\n"
    text = _text(head) + marker + _text(tail) if gap else _text(head + tail)
    if read_back < size:
        text += f"\n[{name}: nothing past byte {read_back} is read back]"
    return text


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
