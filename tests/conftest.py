import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from helpers import FIRSTBELL, SERVERS, Project
from hypothesis import HealthCheck, settings
from servers.remote import Remote

import firstbell as fb

SLOW = (
    "runtime/",
    "server/",
    "cli/test_run",
    "cli/test_compare",
    "cli/test_measure",
    "cli/test_plugins",
    "test_agreement",
    "test_docs",
    "test_examples",
    "test_portable",
    "test_public",
)

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """Every test has a scratch home and managed folder, and none of this machine's variables."""
    root = tmp_path.resolve()
    for name in list(os.environ):
        if not name.startswith(("PYTEST", "SYSTEMROOT", "COMSPEC", "PATHEXT", "WINE")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(root / "home"))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin")
    if sys.platform == "win32":
        monkeypatch.setenv("USERPROFILE", str(root / "home"))
        monkeypatch.setenv("LOCALAPPDATA", str(root / "home/AppData/Local"))
        monkeypatch.setenv("PATH", rf"{Path(sys.executable).parent};C:\windows\system32")
    made = Project(root)
    monkeypatch.chdir(made.folder)
    return made


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def entries():
    """A `.mcp.json` entry for each transport, to one server built on the official SDK."""
    script = [sys.executable, str(SERVERS / "sdk.py")]
    with subprocess.Popen([*script, "network"], stdout=subprocess.PIPE, text=True) as server:
        address = f"127.0.0.1:{server.stdout.readline().strip()}"
        yield {
            "stdio": {"command": script[0], "args": script[1:]},
            "http": {"type": "http", "url": f"http://{address}/mcp"},
            "sse": {"type": "sse", "url": f"http://{address}/sse"},
            "ws": {"type": "ws", "url": f"ws://{address}/ws"},
        }
        server.kill()


@pytest.fixture
def serve():
    started = []

    def start(**options):
        started.append(Remote(**options))
        return started[-1]

    yield start
    for remote in started:
        remote.stop()


@pytest.fixture(params=["direct", "wrapped"])
def connect(request, project):
    def session(url, **headers):
        entry = {"type": "http", "url": url, "headers": headers}
        if request.param == "wrapped":
            flags = [f"--header={name}: {value}" for name, value in headers.items()]
            entry = {
                "command": FIRSTBELL[0],
                "args": project.argv("wrap", "--url", url, *flags)[1:],
            }
        return fb.Session(fb.Config(servers={"s": entry}))

    return session


@pytest.fixture
def probe(project):
    with subprocess.Popen(
        project.argv("probe", "--http=0"), stderr=subprocess.PIPE, text=True
    ) as process:
        process.url = process.stderr.readline().split()[-1]
        process.port = urlsplit(process.url).port
        yield process
        process.kill()


def pytest_collection_modifyitems(items):
    """The quick tier starts few processes, and has every tenth of the recorded cases."""
    for number, item in enumerate(items):
        name = item.nodeid.removeprefix("tests/")
        is_skipped_case = name.startswith("test_cases") and number % 10
        if is_skipped_case or name.startswith(SLOW):
            item.add_marker("slow")
