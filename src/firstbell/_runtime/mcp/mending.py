"""Keeps a message that a strict parser would refuse whole for one odd character."""

import re

_MAY_BE_A_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# An escaped backslash and a whole pair are matched too, so that they are stepped over.
_SURROGATES = re.compile(
    r"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)


def mended(text: str) -> str:
    """JSON with U+FFFD for each half of an emoji. It is the same object if there is none."""
    if _MAY_BE_A_SURROGATE.search(text):
        return _SURROGATES.sub(lambda found: found[1] or r"\ufffd", text)
    return text
