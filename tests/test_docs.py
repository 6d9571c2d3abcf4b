import re
import subprocess
import sys
from contextlib import ExitStack

import clone
import pages
import pytest
from helpers import ROOT, eventually, free_port, is_listening

from firstbell._cli import VERBS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These need a network, a real host or a person. `tools/try_plugin.py` runs those of `claude`.
ONLY_SHOWN = re.compile(
    r"tools/|benchmarks/|\.venv/|claude |pip |.*(npx |firstbell log(in|out)|wrap .*--url)"
)


def blocks(*languages):
    return [
        pytest.param(page, text, id=f"{page.stem}-{at}")
        for page in PAGES
        for at, (language, text) in enumerate(
            re.findall(r"(?s)```(\w+)\n(.*?)```", page.read_text())
        )
        if language in languages
    ]


def untimed(text):
    """How long a server took to start differs from run to run, and moves the columns."""
    return re.sub(r'\b[0-9]+\.[0-9]s\b|x="[0-9.]+"', "", " ".join(text.split()))


def steps_in(block):
    """Each command, with the paragraphs that are shown of its answer."""
    if block.startswith("$ "):
        steps = (each.partition("\n") for each in re.split(r"(?m)^\$ ", block)[1:])
        return [(command, shown.split("\n\n")) for command, _, shown in steps]
    if block.startswith("- run:"):
        return [(" ".join(each.strip(" >").split()), []) for each in block.split("- run:")[1:]]
    return [(line, []) for line in block.splitlines()]


def test_the_generated_parts_are_current():
    current = pages.current().items()
    stale = [path.name for path, text in current if untimed(path.read_text()) != untimed(text)]
    assert stale == [], "run tools/pages.py"


@pytest.mark.parametrize(("page", "code"), blocks("python"))
def test_each_program_runs(page, code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout


@pytest.mark.parametrize(
    ("page", "block"),
    [
        each
        for each in blocks("sh", "console", "yaml")
        if re.search(r"(?m)^[ $]*(- run: )?firstbell", each.values[1])
    ],
)
def test_each_command_runs_and_gives_the_answer_shown(project, page, block):
    folder = "slow_server" if "server.py" in block else "project"
    options = {"cwd": project.home / folder, "env": clone.made_in(project.home), "text": True}
    port = free_port()
    block = re.sub(r"\b8000\b", str(port), block)
    block = block.replace(
        "https://mcp.example.com/probe", f"http://127.0.0.1:{port}/mcp --window 8s"
    )
    with ExitStack() as stack:
        for command, shown in steps_in(block):
            if command.endswith("&"):
                server = stack.enter_context(
                    subprocess.Popen(["sh", "-c", f"exec {command[:-1]}"], **options)
                )
                stack.callback(server.kill)
                eventually(lambda: is_listening(port))
            elif not ONLY_SHOWN.match(command):
                done = subprocess.run(command, shell=True, input="", capture_output=True, **options)
                assert done.returncode in (0, 1) and "Traceback" not in done.stderr, (command, done)
                for paragraph in shown:
                    assert untimed(paragraph) in untimed(done.stdout)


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
