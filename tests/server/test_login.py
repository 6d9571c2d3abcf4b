"""Signing in to a remote server, directly and behind `wrap`."""

import asyncio
import json
import os
import re
import shlex
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest
from helpers import call, eventually

pytestmark = pytest.mark.anyio
VISIT = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
BROWSER = f"{sys.executable} -c {shlex.quote(VISIT)} %s"


def sign_in(project, remote):
    return project.run("login", remote.url, env=os.environ | {"BROWSER": BROWSER})


async def test_wrap_starts_without_the_sdk_and_with_a_login_too(project, serve):
    remote = serve(oauth=True)
    sign_in(project, remote)
    asked = [{"id": 1, "method": "initialize"}, {"id": 2, "method": "tools/list"}]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in asked)
    argv = [sys.executable, "-X", "importtime", *project.argv("wrap", "--url", remote.url)[1:]]
    done = subprocess.run(argv, input=lines, capture_output=True, text=True)
    assert "task_wait" in done.stdout and "httpx2" in done.stderr and "pydantic" not in done.stderr


def test_signing_out_leaves_no_token_or_says_so(project, serve):
    remote = serve(oauth=True)
    sign_in(project, remote)
    database = project.state / "logins/oauth.sqlite3"
    sound = database.read_bytes()
    database.write_bytes(b"not a database" * 100)
    for done in (sign_in(project, remote), project.run("logout", remote.url)):
        assert done.returncode and "oauth.sqlite3" in done.stderr and "Delete it" in done.stderr
    database.write_bytes(sound)
    next((project.state / "logins").glob("*.json")).write_text("")
    assert project.run("logout", remote.url).stdout == "Signed out.\n"
    with closing(sqlite3.connect(database)) as tokens:
        kept = "".join(tokens.iterdump())
    assert [path.name for path in database.parent.iterdir()] == [database.name]
    assert not any(t in kept or t.encode().hex() in kept.lower() for t in remote.refresh_tokens)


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


def follow(project, said, **env):
    """Run the command that a refused call advises."""
    words = shlex.split(re.search(r"`firstbell (login [^`]+)`", said)[1])
    done = project.run(*words, env=os.environ | {"BROWSER": BROWSER} | env)
    assert done.returncode == 0, done.stderr


async def test_the_advised_login_works_where_only_a_call_is_refused(project, serve, connect):
    remote = serve(oauth=True)
    remote.asks_only_at_calls = True
    async with connect(remote.url) as session:
        follow(project, await call(session))
        assert await call(session) == "done"


@pytest.mark.parametrize("with_secret", [False, True])
async def test_a_missing_scope_is_named_and_the_advice_gets_it(
    project, serve, connect, with_secret
):
    remote = serve(oauth=True)
    remote.needed_scope = "write"
    env = os.environ | {"FIRSTBELL_CLIENT_SECRET": "s", "BROWSER": BROWSER}
    project.run("login", remote.url, "--scope=read", *["--client-id=me"] * with_secret, env=env)
    async with connect(remote.url) as session:
        said = await call(session)
        assert "HTTP 403" in said and "--scope read --scope write" in said and "not run" in said
        follow(project, said)
    async with connect(remote.url) as session:
        assert await call(session) == "done"


def test_a_kill_during_a_refresh_blocks_nobody(project, serve):
    remote = serve(oauth=True)
    sign_in(project, remote)
    remote.tokens.clear()
    remote.holds_refresh = True
    with subprocess.Popen(project.argv("wrap", "--url", remote.url), stdin=subprocess.PIPE) as wrap:
        wrap.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"initialize"}\n')
        wrap.stdin.flush()
        eventually(lambda: "refresh_token" in remote.grants)
        remote.holds_refresh = False
        hurried = os.environ | {"MCP_TIMEOUT": "4000"}
        waited = project.run("run", "--url", remote.url, "--tool=work", env=hurried)
        assert "mcp.connect" in waited.stdout  # a living holder keeps its lock
        wrap.kill()
    assert project.run("run", "--url", remote.url, "--tool=work").stdout == "done\n"
    remote.released.set()
    assert not list(project.state.glob("logins/*.refresh"))
