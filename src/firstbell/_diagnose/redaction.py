"""How much of a transcript's command is safe to show."""

import re

_PLAIN_WORD = re.compile(r"(?:[A-Za-z_./-]{1,32}[0-9]?|[0-9.]{1,6}[smh]?);?|&&|\|\|?")
# What follows one of these is a value, however plain it looks.
_TAKES_A_VALUE = re.compile(r"(?i)^-|^(echo|printf|yes|set|login)$|auth|pass|secret|token|key")


def shorten(command: str) -> str:
    """The start of a command, up to the first word that could be a secret."""
    words = command[:400].split()
    kept: list[str] = []
    for word in words[:8]:
        if assignment := re.match(r"\w{1,40}=", word):
            kept.append(f"{assignment[0]}...")
            if not re.search(r"['\"(`\\]", word):
                continue
            return " ".join(kept)
        if not _PLAIN_WORD.fullmatch(word) or re.match(r"-[^-].", word):
            break
        kept.append(word)
        if _TAKES_A_VALUE.search(word):
            break
    return " ".join(kept + ["..."] * (len(kept) < len(words)))[:70]
