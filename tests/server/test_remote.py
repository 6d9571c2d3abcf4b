"""A remote server that works directly works wrapped: restarts, odd bytes and old transports."""

import asyncio
import json
import os
import ssl
import subprocess
from contextlib import suppress
from importlib.util import find_spec
from urllib.parse import urlsplit

import pytest
from helpers import call, soon

import firstbell as fb
from firstbell._runtime.mcp import child

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("refusal", [404, 400])
async def test_calls_go_on_after_a_restart_and_each_runs_once(serve, connect, refusal):
    remote = serve(refusal=refusal)
    async with connect(remote.url) as session:
        assert await call(session, "odd") == "half \ufffd"
        remote.sessions.clear()
        assert await asyncio.gather(*(call(session) for _ in range(3))) == ["done"] * 3
        assert "bad arguments" in await call(session, "invalid")
        assert len(remote.sessions) == 1
    assert remote.calls == ["odd", *["work"] * 3, "invalid"]


async def test_a_broken_stream_is_resumed_and_a_call_that_ran_is_never_repeated(serve, connect):
    remote = serve()
    async with connect(remote.url) as session:
        assert await call(session, "breaks") == "resumed"
        assert "unknown" in await call(session, "breaks for good")
    assert remote.calls == ["breaks", "breaks for good"]


async def test_a_stream_that_the_server_keeps_ending_is_followed_to_its_result(serve, connect):
    remote = serve()
    remote.empty_resumes = 3
    async with connect(remote.url) as session:
        assert await call(session, "breaks") == "resumed"


async def test_a_new_session_is_not_used_until_its_handshake_is_whole(serve, connect):
    remote = serve()
    async with connect(remote.url) as session:
        assert await call(session, "strict") == "done"
        remote.sessions.clear()
        remote.lost_notifications = 1
        assert "The call was not run" in await call(session, "strict")
        assert await call(session, "strict") == "done"


async def test_a_websockets_headers_go_to_no_other_server_and_into_no_text(serve):
    other = serve()

    async def redirect(reader, writer):
        await reader.read(1 << 16)
        writer.write(
            f"HTTP/1.1 302 Found\r\nLocation: ws://127.0.0.1:{other.port}/mcp\r\n\r\n".encode()
        )
        writer.close()

    async with await asyncio.start_server(redirect, "127.0.0.1") as server:
        url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        for key in ("hunter2", "hunter2\x01"):
            entry = {"type": "ws", "url": url, "headers": {"X-Key": key}}
            async with fb.Session(fb.Config(servers={"s": entry})) as session:
                said = await call(session)
            assert "never sent" in said and "hunter2" not in said
    assert other.headers == []


@pytest.mark.parametrize("knows_ping", [True, False])
async def test_a_tools_own_error_is_not_taken_for_a_lost_session(serve, connect, knows_ping):
    remote, names = serve(), ["no order 12", "browser session 7 has expired"]
    remote.knows_ping = knows_ping
    async with connect(remote.url) as session:
        for name in names:
            assert name in await call(session, name)
        assert remote.calls == names and len(remote.sessions) == 1


async def test_a_call_that_ran_just_before_its_session_was_lost_is_not_repeated(serve, connect):
    remote = serve()
    async with connect(remote.url) as session:
        assert "no browser to close" in await call(session, "no browser to close")
        assert await call(session) == "done"
    assert remote.calls == ["no browser to close", "work"]


async def test_an_argument_that_cannot_be_encoded_harms_no_other_call(serve, connect):
    remote = serve()
    async with connect(remote.url) as session:
        held = await session.start(fb.Tool("s", "held"))
        await soon(lambda: remote.calls)
        assert await call(session, text="cut \ud83d") == "done"
        with pytest.raises(fb.FirstbellError, match="arguments"):
            await call(session, deep=json.loads("[" * 300 + "]" * 300))
        remote.released.set()
        assert (await held.wait()).text == "done"


async def test_odd_bytes_lose_no_result_and_a_lost_one_is_explained(serve, connect):
    remote = serve()
    async with connect(remote.url) as session:
        for name in (
            "gzip",
            "marked",
            "marked event",
            "junk first",
            "two lines",
            "long lines",
            "batch",
            "id as a float",
        ):
            assert await call(session, name) == "half \ufffd", name
        assert "a web page" in await call(session, "page")
        assert "The call was not run" in await call(session, "forbidden")
        for name in ("cut", "hangs up"):  # and the refusal before them is not blamed
            said = await call(session, name)
            assert "proxy's timer" in said and "unknown" in said and "HTTP" not in said


async def test_a_call_to_a_server_that_has_stopped_was_never_sent(serve, connect):
    remote = serve()
    async with connect(remote.url) as session:
        await call(session)
        remote.stop()
        assert "refused the connection. The call was never sent" in await call(session)
        remote.start()


@pytest.mark.parametrize("name", ["long event", "long body"])
async def test_a_message_over_the_limit_is_refused(serve, monkeypatch, name):
    monkeypatch.setattr(child, "MOST_MESSAGE_BYTES", 1 << 20)
    async with fb.Session(
        fb.Config(servers={"s": {"type": "http", "url": serve().url}})
    ) as session:
        assert "a message of over 1 MiB" in await call(session, name)


async def test_a_call_that_the_old_transport_refuses_ends_at_once(serve, connect):
    async with connect(f"{serve().origin}/sse") as session:
        assert "HTTP 502" in await call(session, "502")
        assert await call(session) == "done"


async def test_a_key_in_the_url_is_not_repeated(serve, connect):
    async with connect(serve(oauth=True).url + "?key=hunter2") as session:
        said = await call(session)
    assert "firstbell login" in said and "hunter2" not in said


async def test_a_missing_file_of_certificates_is_named(serve, connect, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    async with connect(serve().url) as session:
        said = await call(session)
    assert "SSL_CERT_FILE" in said and "unknown" not in said


async def test_the_notification_stream_comes_back_after_an_outage(serve, connect):
    remote = serve()
    async with connect(remote.url) as session:
        await call(session)
        await soon(lambda: remote.streams)
        remote.stop()
        await asyncio.sleep(2.5)  # longer than the first few tries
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


async def test_an_old_server_is_found_again_after_calls_during_its_outage(serve, connect):
    remote = serve()
    async with connect(f"{remote.origin}/sse") as session:
        assert await call(session) == "done"
        remote.stop()
        said = [await call(session) for _ in range(5)]
        assert "refused the connection" in said[-1] and "never sent" in said[-1]
        remote.start()
        assert await call(session) == "done"


async def test_a_late_answer_on_another_calls_stream_is_not_that_calls_result(serve, connect):
    async with connect(serve().url) as session:
        assert await call(session, "stray answer first") == "half \ufffd"


@pytest.mark.parametrize("status", [409, 429, 503])
async def test_a_cut_stream_is_asked_for_again_after_a_refusal_that_passes(serve, connect, status):
    remote = serve()
    async with connect(remote.url) as session:
        await call(session)
        await soon(lambda: remote.streams)
        remote.stream_refusals = [status]
        assert await call(session, "breaks") == "resumed"
        remote.stream_refusals = [status]
        remote.streams.pop().put(None)
        await soon(lambda: remote.streams)


@pytest.mark.parametrize("name", ["413", "429", "cut", "hangs up"])
async def test_one_calls_failure_does_not_cost_the_servers_session(serve, connect, name):
    remote = serve()
    async with connect(remote.url) as session:
        await call(session)
        before = set(remote.sessions)
        assert await call(session, name) != "done"
        assert await call(session) == "done"
        assert remote.sessions == before


@pytest.mark.parametrize(
    "proxy", ["socks5://127.0.0.1:1", "socks://127.0.0.1:1", "http://me:hunter2#@127.0.0.1:1"]
)
async def test_a_proxy_that_cannot_be_used_is_named(serve, connect, monkeypatch, proxy):
    if proxy.startswith("socks5") and find_spec("socksio"):
        pytest.skip("this one can be used")
    monkeypatch.setenv("ALL_PROXY", proxy)
    async with connect(serve().url) as session:
        said = await call(session)
    assert "ALL_PROXY" in said and "hunter2" not in said and "unknown" not in said


async def test_a_helper_is_asked_again_when_its_token_has_expired(project, serve):
    remote = serve(oauth=True)
    entry = {"type": "http", "url": remote.url, "headersHelper": "cat headers"}

    def rotate(token):
        remote.tokens = {token}
        project.write("headers", {"Authorization": f"Bearer {token}"})

    async with fb.Session(fb.Config(servers={"s": entry})) as session:
        rotate("first")
        assert await call(session) == "done"
        rotate("second")
        assert "The call was not run" in await call(session)
        assert await call(session) == "done"


async def test_no_header_follows_a_redirect_or_an_old_stream_to_another_server(serve, connect):
    remote, other = serve(), serve()
    remote.redirect, remote.posts_to = (307, f"{other.url}?key=hunter2"), other.url
    async with connect(remote.url, Authorization="Bearer mine") as session:
        said = await call(session)
        assert f"redirects to a URL at {other.origin} " in said and "hunter2" not in said
    async with connect(f"{remote.origin}/sse", Authorization="Bearer mine") as session:
        assert "never sent" in await call(session)
    assert other.headers == []


async def test_a_status_that_may_follow_a_run_is_an_unknown_outcome(serve, connect):
    remote, names = serve(), ["500", "502", "504", "work"]
    remote.redirect = 303, "/mcp"
    async with connect(remote.url) as session:
        for name in names:
            assert "The outcome of the call is unknown" in await call(session, name), name
    assert remote.calls == names


async def test_a_session_is_used_with_its_version_and_ended_at_the_close(serve, connect):
    remote = serve()
    async with connect(remote.url) as session:
        assert await call(session, "strict") == "done"
        assert remote.headers[-1]["mcp-protocol-version"] == "2025-11-25"
    assert remote.sessions == set()


def test_wrap_keeps_the_order_and_version_of_a_handshake_that_comes_all_at_once(project, serve):
    remote = serve()
    asked = [
        {"id": 1, "method": "initialize"},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "strict"}},
    ]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in asked)
    assert '"done"' in project.run("wrap", "--url", remote.url, input=lines).stdout
    assert remote.headers[-1]["mcp-protocol-version"] == "2025-11-25"


async def test_a_server_that_goes_while_it_lists_its_tools_was_not_called(serve):
    remote = serve()
    remote.cuts_listing = True
    entry = {"type": "sse", "url": f"{remote.origin}/sse"}
    async with fb.Session(fb.Config(servers={"s": entry})) as session:
        assert "proxy's timer rang. The call was never sent" in await call(session)
        assert await call(session) == "done"


@pytest.mark.parametrize(
    ("written", "advised"), [("${KEY}", "?key=${KEY}'`"), ("$KEY", "login ITS_URL`")]
)
def test_the_advised_url_is_one_that_login_can_fill_in(project, serve, written, advised):
    entry = {"httpUrl": f"{serve(oauth=True).url}?key={written}"}
    project.write("../.gemini/settings.json", {"mcpServers": {"s": entry}})
    project.write("../.gemini/trustedFolders.json", {str(project.folder): "TRUST_FOLDER"})
    env = os.environ | {"KEY": "hunter2"}
    said = project.run("run", "--host=gemini", "--server=s", "--tool=work", env=env).stdout
    assert advised in said and "hunter2" not in said


@pytest.mark.parametrize("connect", ["direct"], indirect=True)
async def test_a_call_does_not_cross_the_servers_closing_of_an_idle_connection(entries, connect):
    """uvicorn closes one after 5 s, and the news of that is half a second late here."""
    port, loop = urlsplit(entries["http"]["url"]).port, asyncio.get_running_loop()

    async def delay(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                loop.call_later(0.25, writer.write, data)
        loop.call_later(0.26, writer.close)

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(delay(from_client, to_server), delay(from_server, to_client))

    async with await asyncio.start_server(relay, "127.0.0.1") as far:
        async with connect(f"http://127.0.0.1:{far.sockets[0].getsockname()[1]}/mcp") as session:
            await session.tools("s")
            await asyncio.sleep(4.75)
            assert await call(session) == "done"
        await asyncio.sleep(1)  # for the relay's connections to close
