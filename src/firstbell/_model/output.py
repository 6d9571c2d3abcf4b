"""Output limits: a pure function from an output and its verdict to what the model is shown."""

import codecs
from typing import Literal, NamedTuple

from .timers import Origin

Verdict = Literal["valid", "failure"]
Form = Literal["inline", "saved", "cut"]

PREVIEW = 2_000
EXCERPT = 10_000
WARN_TOKENS = 10_000
IMAGE_TOKENS = 1_600
MOST_DECLARED_CHARS = 500_000


class Limit(NamedTuple):
    name: str
    size: int
    unit: str
    origins: tuple[Origin, ...] = ()


class BashLimits(NamedTuple):
    inline: Limit
    failure_excerpt: Limit
    output_cap: Limit
    window: int
    byte_window: bool  # the window is the first bytes, and a failure's tail is the window's

    @property
    def wanted(self) -> int:
        """How many bytes from each end of an output decide everything."""
        return 4 * self.window + 4


class McpLimits(NamedTuple):
    tokens: Limit
    chars: Limit | None
    error_excerpt: Limit
    tokens_from_bytes: bool
    tokens_round_up: bool


class Sample(NamedTuple):
    """The two ends of an output of any size. They overlap when it is short."""

    head: bytes
    tail: bytes
    size: int


class Shown(NamedTuple):
    verdict: Verdict
    form: Form
    limit: str | None
    text: str


def show_bash(limits: BashLimits, output: Sample, verdict: Verdict, code: int, path: str) -> Shown:
    limit = limits.inline if verdict == "valid" else limits.failure_excerpt
    seen = output.head[: limits.window] if limits.byte_window else output.head
    whole = len(seen) == output.size
    text = seen.decode(errors="replace")
    counted = text.rstrip() if limits.byte_window else text
    if limits.byte_window and verdict == "failure":
        counted = f"Exit code {code}\n{counted}"
    fits = length(counted, limit.unit) <= limit.size
    if whole and fits:
        return Shown(verdict, "inline", None, text)
    if verdict == "valid":
        return Shown(verdict, "saved", limit.name, _preview(text, output.size, limit, path))
    if limits.byte_window:
        lost = "" if whole else f"\n[{limit.name}: nothing past byte {len(seen)} is read back]"
        text = text if fits else _excerpt(Sample(seen, seen, len(seen)), limit, path)
        return Shown(verdict, "cut", limit.name, text + lost)
    return Shown(verdict, "cut", limit.name, _excerpt(output, limit, path))


def show_mcp(
    limits: McpLimits, text: str, verdict: Verdict, *, images: int, declared: int | None, path: str
) -> Shown:
    """`declared` is the tool's own `anthropic/maxResultSizeChars`."""
    limit = limits.error_excerpt
    if verdict == "failure":
        if length(text, limit.unit) <= limit.size:
            return Shown(verdict, "inline", None, text)
        data = encode(text)
        return Shown(
            verdict, "cut", limit.name, _excerpt(Sample(data, data, len(data)), limit, path)
        )
    chars = limits.chars
    if declared and not images:
        chars = Limit("mcp.chars", min(declared, MOST_DECLARED_CHARS), limit.unit)
    if (images or not declared) and tokens(limits, text, images) > limits.tokens.size:
        limit = limits.tokens
    elif chars and length(text, chars.unit) > chars.size:
        limit = chars
    else:
        return Shown(verdict, "inline", None, text)
    return Shown(verdict, "saved", limit.name, _preview(text, len(encode(text)), limit, path))


def tokens(limits: McpLimits, text: str, images: int) -> int:
    """An estimate: only the model's tokenizer knows."""
    size = len(encode(text)) if limits.tokens_from_bytes else length(text, "UTF-16 units")
    return (size + (3 if limits.tokens_round_up else 2)) // 4 + images * IMAGE_TOKENS


def length(text: str, unit: str) -> int:
    if unit == "characters" or text.isascii():
        return len(text)
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def encode(text: str) -> bytes:
    return text.encode(errors="replace")


def _preview(text: str, size: int, limit: Limit, path: str) -> str:
    return (
        f"The output is {size} bytes, over {limit.name} ({limit.size} {limit.unit}). "
        f"All of it is in {path}\nIt begins:\n{text[: min(PREVIEW, limit.size)]}"
    )


def _excerpt(output: Sample, limit: Limit, path: str) -> str:
    size = min(limit.size, EXCERPT)
    front, back = size // 2, size - size // 2
    # Escaped bytes encode back to themselves, so the gap is exact even in output that is not UTF-8.
    head = _raw(output.head[: 4 * front + 4], slice(front))
    tail = _raw(output.tail[-4 * back - 4 :], slice(-back, None))
    tail = tail[max(0, len(head) + len(tail) - output.size) :]
    gap = output.size - len(head) - len(tail)
    marker = f"\n[{limit.name}: {gap} bytes left out here. All of the output is in {path}]\n"
    return head.decode(errors="replace") + marker + tail.decode(errors="replace")


def _raw(data: bytes, characters: slice) -> bytes:
    text = codecs.decode(data, errors="surrogateescape")
    return text[characters].encode(errors="surrogateescape")
