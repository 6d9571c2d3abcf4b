"""The README's picture: what `firstbell explain` prints for a project, as SVG."""

import html
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_COLOURS = {"31": "#ff7b72", "32": "#7ee787", "33": "#e3b341", "2": "#8b949e"}
_CELL, _ROW, _MARGIN = 8.4, 19, 16
_ARGUMENTS = ["explain", "--server", "reports", "--takes", "10m"]
_IN_COLOUR = "from firstbell._cli import cli; cli(color=True)"


def of_explain(project):
    with tempfile.TemporaryDirectory() as home:
        folder = shutil.copytree(project, Path(home).resolve() / "project")
        argv = [sys.executable, "-X", "utf8", "-c", _IN_COLOUR, *_ARGUMENTS, "--managed-dir", home]
        printed = subprocess.check_output(argv, cwd=folder, env={"HOME": str(folder.parent)})
    lines = [f"$ firstbell {' '.join(_ARGUMENTS)}", *printed.decode().splitlines()]
    width, height = round(80 * _CELL) + 2 * _MARGIN, len(lines) * _ROW + 2 * _MARGIN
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
