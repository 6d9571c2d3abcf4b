"""An MCP tool's result under the output limits."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._files.jsondoc import items, table
from .._model import output
from .store import Store

Json = dict[str, Any]
DECLARED_CHARS = "anthropic/maxResultSizeChars"


class Fitted(NamedTuple):
    shown: output.Shown
    attachments: list[Json]  # the blocks that are not text
    structured: Any
    rest: str | None  # the file that holds the blocks and structured content that did not fit
    warnings: list[str]


def declared_chars(meta: object) -> int | None:
    size = table(meta).get(DECLARED_CHARS)
    return int(size) if isinstance(size, int | float) and 1 <= size < 1e18 else None


def fit(
    result: Mapping[str, Any],
    limits: output.McpLimits,
    declared: int | None,
    store: Store,
    task_id: str,
    *,
    structured_wins: bool = False,
) -> Fitted:
    """Judge a result, and save whatever is not shown. `shown.text` is a preview in that case."""
    blocks = [table(block) for block in items(result.get("content"))]
    texts = [text for block in blocks if (text := _text_of(block)) is not None]
    attachments = [block for block in blocks if _text_of(block) is None]
    text, structured = "\n".join(texts), result.get("structuredContent")
    dumped = "" if structured is None else json.dumps(structured, ensure_ascii=False)
    if dumped and (structured_wins or not texts):
        text = dumped
    verdict: output.Verdict = "failure" if result.get("isError") else "valid"
    images = sum(block.get("type") == "image" for block in attachments)
    path = store.output(task_id)

    def show(text: str, images: int) -> output.Shown:
        return output.show_mcp(limits, text, verdict, images=images, declared=declared, path=path)

    shown, warnings = show(text, images), []
    repeats = text == dumped or structured == {"result": text}
    big_structure = not repeats and len(dumped) > len(text) and show(dumped, 0).form != "inline"
    if shown.form == "inline" and not big_structure:
        if not declared and (size := output.tokens(limits, text, images)) > output.WARN_TOKENS:
            warnings.append(
                f"The result is large: an estimated {size} tokens, over {output.WARN_TOKENS}."
            )
        return Fitted(shown, attachments, structured, None, warnings)

    # The text is on disk now, so images have the token limit to themselves.
    room = max(0, limits.tokens.size - output.PREVIEW // 4) // output.IMAGE_TOKENS
    rest: Json = {"content": attachments[room:]} if attachments[room:] else {}
    if dumped and not repeats:
        rest["structuredContent"] = structured
    rest_path = store.output(f"{task_id}-rest") if rest else None
    try:
        store.save(path, output.encode(text))
        if rest_path:
            store.save(rest_path, output.encode(json.dumps(rest, ensure_ascii=False)))
            warnings.append(
                f"The parts of the result that are not text and did not fit are in {rest_path}"
            )
    except OSError as error:
        warning = (
            f"The result is oversized, but is given whole: it cannot be saved ({error.strerror})."
        )
        return Fitted(
            output.Shown(verdict, "inline", None, text), attachments, structured, None, [warning]
        )
    if shown.form == "inline":
        shown = shown._replace(form="saved", limit=show(dumped, 0).limit)
    elif len(text) <= output.PREVIEW and show(text, 0).form == "inline":
        shown = shown._replace(text=text)  # only the images are over
    return Fitted(shown, attachments[:room], None, rest_path, warnings)


def _text_of(block: Json) -> str | None:
    text = (
        table(block.get("resource")).get("text")
        if block.get("type") == "resource"
        else block.get("text")
    )
    return text if isinstance(text, str) else None
