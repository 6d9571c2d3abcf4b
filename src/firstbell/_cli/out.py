"""The one exit for text. Whatever passes is escaped, and only firstbell adds colour."""

import json as _json
import os
import sys
from collections.abc import Iterable

import click

from .._model.text import BAR, Line, escape

_STYLES: dict[str, tuple[str | None, bool]] = {
    "title": (None, True),
    "bell": ("yellow", True),
    "error": ("red", True),
    "warning": ("yellow", False),
    "good": ("green", False),
}


def text(content: str, *, err: bool = False) -> None:
    if content:
        click.echo(escape(content), nl=not content.endswith("\n"), err=err)


def lines(content: Iterable[Line]) -> None:
    styled = []
    unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    for line in content:
        colour, bold = _STYLES.get(line.style, (None, False))
        safe = escape(line.text if unicode else line.text.replace(BAR, "#"))
        dim = line.style == "faint"
        styled.append(
            click.style(safe, fg=colour, bold=bold or None, dim=dim or None) if line.style else safe
        )
    click.echo("\n".join(styled), color=False if os.environ.get("NO_COLOR") else None)


def json(answer: object) -> None:
    click.echo(_json.dumps(answer, indent=2))


def error(message: str) -> None:
    text(f"firstbell: {message}", err=True)
