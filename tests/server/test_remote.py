"""A remote server that works directly works wrapped: restarts, old transports and signing in."""

import asyncio
import os
import shlex
import ssl
import stat
import subprocess
import sys

import pytest
from helpers import FIRSTBELL, soon
from servers.remote import Remote

import firstbell as fb

pytestmark = pytest.mark.anyio
VISIT = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
BROWSER = f"{sys.executable} -c {shlex.quote(VISIT)} %s"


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


async def call(session, name="work", **arguments):
    return (await session.run(fb.Tool("s", name, arguments))).text


@pytest.mark.parametrize("refusal", [404, 400])
async def test_calls_go_on_after_a_restart_and_each_runs_once(serve, connect, refusal):
    remote = serve(refusal=refusal)
    async with connect(remote.url) as session:
        assert await call(session, "odd") == "half \ufffd"
        remote.sessions.clear()
        assert await asyncio.gather(*(call(session) for _ in range(3))) == ["done"] * 3
        assert "bad arguments" in await call(session, "invalid")
    assert remote.calls == ["odd", *["work"] * 3, "invalid"] and len(remote.sessions) == 1


async def test_a_broken_stream_is_resumed_and_a_call_that_ran_is_never_repeated(serve, connect):
    remote = serve()
    async with connect(remote.url) as session:
        assert await call(session, "breaks") == "resumed"
        assert "unknown" in await call(session, "breaks for good")
    assert remote.calls == ["breaks", "breaks for good"]


async def test_the_notification_stream_comes_back_after_an_outage(serve, connect):
    remote = serve()
    async with connect(remote.url) as session:
        await call(session)
        await soon(lambda: remote.streams)
        remote.stop()
        await asyncio.sleep(2.5)  # the SDK alone has given up by then
        remote.start()
        await soon(lambda: remote.streams)
        assert await call(session) == "done"


async def test_the_old_transport_is_found_by_trying(entries, connect):
    async with connect(entries["sse"]["url"]) as session:
        assert await call(session) == "done"


async def test_nodes_extra_certificates_are_trusted(serve, connect, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    subprocess.run(
        [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], capture_output=True, check=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert", "key")
    remote = serve(tls=tls)
    async with connect(remote.url) as session:
        assert "CERTIFICATE_VERIFY_FAILED" in await call(session)
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", os.path.abspath("cert"))
    async with connect(remote.url) as session:
        assert await call(session) == "done"


async def test_signing_in_and_out(project, serve, connect):
    remote = serve(oauth=True)
    async with connect(remote.url) as one, connect(remote.url) as other:
        assert f"`firstbell login {remote.url}`" in await call(one)
        login = project.run("login", remote.url, env=os.environ | {"BROWSER": BROWSER})
        assert login.stdout == "Signed in.\n" and f"{remote.origin}/authorization?" in login.stderr
        for _ in range(2):
            assert await asyncio.gather(call(one), call(other)) == ["done", "done"]
            remote.tokens.clear()
        assert remote.grants == ["authorization_code", "refresh_token"]
        stored = [path for path in project.state.rglob("*") if path.is_file()]
        assert {stat.S_IMODE(path.stat().st_mode) for path in stored} == {0o600}
        assert project.run("logout", remote.url).stdout == "Signed out.\n"
        assert "firstbell login" in await call(one)
    assert "secret-" not in login.stdout + login.stderr


async def test_a_client_secret_needs_no_browser_and_a_users_header_wins(project, serve, connect):
    remote = serve(oauth=True)
    env = os.environ | {"FIRSTBELL_CLIENT_SECRET": "s", "BROWSER": "false"}
    assert project.run("login", remote.url, "--client-id=me", env=env).returncode == 0
    remote.tokens.clear()
    async with connect(remote.url) as session:
        assert await call(session) == "done"
    assert remote.grants[0] == "client_credentials" and len(remote.grants) == 2
    async with connect(remote.url, Authorization="Bearer mine") as session:
        assert "refused the Authorization header" in await call(session)
    assert remote.headers[-1]["authorization"] == "Bearer mine"


def test_a_headers_helper_runs_only_with_trust(project, serve):
    remote = serve()
    helper = """touch ran; echo '{"x-who": "'$CLAUDE_CODE_MCP_SERVER_NAME'"}'"""
    entry = {
        "type": "http",
        "url": remote.url,
        "headers": {"X-Who": "fixed"},
        "headersHelper": helper,
    }
    broken = entry | {"headersHelper": "echo secret-token"}
    project.write("../.claude.json", {"mcpServers": {"s": entry, "broken": broken}})
    assert "--trust s" in project.run("run", "--server=s", "--tool=t").stderr
    assert not os.path.exists("ran")
    assert project.run("run", "--server=s", "--tool=t", "--trust=s").stdout == "done\n"
    assert remote.headers[0].get_all("x-who") == ["s"]
    said = project.run("run", "--server=broken", "--tool=t", "--trust=broken").stdout
    assert "did not print a JSON object" in said and "secret" not in said
