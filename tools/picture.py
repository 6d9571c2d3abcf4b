"""The README's picture: a run in `examples/project`, as SVG."""

import html
import re
import subprocess
import tempfile
from pathlib import Path

import clone

_COLOURS = {"31": "#ff7b72", "32": "#7ee787", "33": "#e3b341", "2": "#8b949e"}
_CELL, _ROW, _MARGIN = 8.4, 19, 16
_WHY = """firstbell why 'MCP server "reports" tool "export" timed out after 60s' --takes 10m"""
# Each command, with how many paragraphs of its answer are shown.
_COMMANDS = {
    _WHY: 1,
    f"{_WHY} --fix": 2,
    "firstbell doctor notes --trust notes": 2,
    "firstbell doctor notes --trust notes --fix": 2,
}


def of_a_run():
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        options = {"cwd": home / "project", "env": clone.made_in(home, coloured=True)}
        for command, shown in _COMMANDS.items():
            printed = subprocess.run(command, shell=True, stdout=subprocess.PIPE, **options).stdout
            paragraphs = printed.decode().strip().split("\n\n")[:shown]
            lines += ["", f"\x1b[1m$ {command}", *"\n".join(paragraphs).splitlines()]
    del lines[0]
    width, height = round(91 * _CELL) + 2 * _MARGIN, len(lines) * _ROW + 2 * _MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14">\n'
        '<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n'
        + "".join(_line(row, line) for row, line in enumerate(lines))
        + "</svg>\n"
    )


def _line(row, line):
    """Each run of words has its own place, so that columns line up in any font."""
    codes = re.findall(r"\x1b\[(\d+)m", line)
    fill = next((_COLOURS[code] for code in codes if code in _COLOURS), "#e6edf3")
    top, drawn = _MARGIN + row * _ROW, ""
    for run in re.finditer(r"█+|[^ █]+(?: [^ █]+)*", re.sub(r"\x1b\[\d+m", "", line)):
        x = f'x="{_MARGIN + run.start() * _CELL:.1f}"'
        if run[0].startswith("█"):
            drawn += f'<rect {x} y="{top + 3}" width="{len(run[0]) * _CELL:.1f}" height="13"/>'
        else:
            drawn += f'<text {x} y="{top + 14}">{html.escape(run[0])}</text>'
    bold = ' font-weight="bold"' * ("1" in codes)
    return f'<g fill="{fill}"{bold}>{drawn}</g>\n' if drawn else ""
