import re
import subprocess
import sys

import pages
import pytest
from helpers import ROOT

from firstbell._cli import VERBS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
]


def test_the_generated_parts_are_current():
    stale = [path.name for path, text in pages.current().items() if path.read_text() != text]
    assert stale == [], "run tools/pages.py"


@pytest.mark.parametrize("code", PROGRAMS)
def test_each_program_runs(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles]


@pytest.mark.parametrize("verb", VERBS)
def test_each_verbs_help_has_an_example(project, verb):
    assert re.search(rf"(?m)^    .*firstbell {verb}\b", project.ask(verb, "--help").stdout)
