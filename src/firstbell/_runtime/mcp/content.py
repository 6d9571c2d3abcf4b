"""An MCP tool's result under the output limits."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._files.jsondoc import items, table
from ..._model import output
from ..store import Store

Json = dict[str, Any]
DECLARED_CHARS = "anthropic/maxResultSizeChars"
_LARGE_TOKENS = 10_000  # a result past this gets a warning


class Fitted(NamedTuple):
    shown: output.Shown
    attachments: list[Json]  # the blocks that are not text
    structured: Any
    rest: str | None  # the file that holds the blocks and structured content that did not fit
    warnings: list[str]


def declared_chars(meta: object) -> int | None:
    size = table(meta).get(DECLARED_CHARS)
    return int(size) if isinstance(size, int | float) and 1 <= size < 1e18 else None


def split(result: Mapping[str, Any]) -> tuple[list[str], list[Json]]:
    """A result's texts, and its other blocks."""
    texts, attachments = [], []
    for block in map(table, items(result.get("content"))):
        if (text := _text_of(block)) is None:
            attachments.append(block)
        else:
            texts.append(text)
    return texts, attachments


def short_text(result: Mapping[str, Any], rules: output.OutputRules) -> str | None:
    """The text of the usual result: one block, too short for any limit or warning."""
    if result.get("isError") or result.get("structuredContent") is not None:
        return None
    blocks = items(result.get("content"))
    text = _text_of(table(blocks[0])) if len(blocks) == 1 else None
    most = min(rules.always_inline // output.MOST_BYTES_PER_CHARACTER, _LARGE_TOKENS)
    return text if text is not None and len(text) <= most else None


def fit(
    result: Mapping[str, Any],
    rules: output.OutputRules,
    declared: int | None,
    store: Store,
    task_id: str,
) -> Fitted:
    """Judge a result, and save whatever is not shown. `shown.text` is a preview in that case."""
    texts, attachments = split(result)
    text, structured = rules.between_blocks.join(texts), result.get("structuredContent")
    dumped = "" if structured is None else json.dumps(structured, ensure_ascii=False)
    if dumped and (rules.structured_wins or not texts):
        text, texts = dumped, [dumped]
    images = sum(block.get("type") == "image" for block in attachments)
    path = store.output(task_id)

    def judged(text: str, images: int = 0) -> output.Shown:
        produced = output.Produced(
            output.Sample.of_text(text, rules.wanted),
            failed=bool(result.get("isError")),
            blocks=len(texts),
            images=images,
            declared=declared,
        )
        return output.judge(rules, produced, path)

    shown = judged(text, images)
    whole = output.Shown(shown.verdict, "inline", None, text)
    repeats = text == dumped or structured == {"result": text}
    structure_limit = judged(dumped).limit if len(dumped) > len(text) and not repeats else None
    if shown.form == "inline" and not structure_limit:
        warnings = [] if declared else _if_large(rules, text, images)
        return Fitted(whole, attachments, structured, None, warnings)

    room = _room_for_images(rules, len(attachments))
    rest: Json = {"content": attachments[room:]} if attachments[room:] else {}
    if dumped and not repeats:
        rest["structuredContent"] = structured
    rest_path = store.output(f"{task_id}-rest") if rest else None
    warnings = []
    try:
        store.save(path, output.pieces(text))
        if rest_path:
            store.save(rest_path, output.encode(json.dumps(rest, ensure_ascii=False)))
            warnings.append(
                f"The parts of the result that are not text and did not fit are in {rest_path}"
            )
    except OSError as error:
        warning = (
            f"The result is oversized, but is given whole: it cannot be saved ({error.strerror})."
        )
        return Fitted(whole, attachments, structured, None, [warning])
    if shown.form == "inline":
        shown = shown._replace(form="saved", limit=structure_limit)
    elif len(text) <= output.PREVIEW and judged(text).form == "inline":
        shown = shown._replace(text=text)  # only the images are over
    return Fitted(shown, attachments[:room], None, rest_path, warnings)


def _if_large(rules: output.OutputRules, text: str, images: int) -> list[str]:
    # A character is never more than a token, so a short text needs no counting.
    if rules.token_cut is None or (len(text) <= _LARGE_TOKENS and not images):
        return []
    size = output.size_of(rules.token_cut, text, images)
    if size <= _LARGE_TOKENS:
        return []
    return [f"The result is large: an estimated {size} tokens, over {_LARGE_TOKENS}."]


def _room_for_images(rules: output.OutputRules, count: int) -> int:
    """Once the text is on disk, images have the token limit to themselves, less the preview."""
    if rules.token_cut is None:
        return count
    return max(0, rules.token_cut.limit.size - output.PREVIEW // 4) // output.IMAGE_TOKENS


def _text_of(block: Json) -> str | None:
    text = (
        table(block.get("resource")).get("text")
        if block.get("type") == "resource"
        else block.get("text")
    )
    return text if isinstance(text, str) else None
