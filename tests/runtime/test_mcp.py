"""The MCP timers and limits, against a real server on each transport and protocol generation."""

import asyncio
import json
import os
from pathlib import Path

import pytest
from helpers import PROBE, faulty

import firstbell as fb

pytestmark = pytest.mark.anyio
LINKS = [(t, g) for t in ("stdio", "http", "ws") for g in ("auto", "legacy")] + [("sse", "legacy")]
IDLE, MOVE = "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT", "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"


@pytest.fixture(params=LINKS, ids="-".join)
def connect(request, entries):
    def opened(env=None, timers=(), **keys):
        transport, generation = request.param
        env = {"MCP_PROTOCOL_NEGOTIATION": generation, **(env or {})}
        return fb.Session(
            fb.Config(env=env, servers={"s": entries[transport] | keys}, timers=timers)
        )

    opened.transport = request.param[0]
    return opened


def work(**arguments):
    return fb.Tool("s", "work", arguments)


async def fate(session, tag):
    for _ in range(200):
        if "cancelled" in (said := (await session.run(fb.Tool("s", "fate", {"tag": tag}))).text):
            break
        await asyncio.sleep(0.05)
    return said


async def test_wall_stops_a_call_cancels_it_once_and_leaves_the_connection_usable(connect):
    tag = os.urandom(8).hex()
    async with connect(timeout=1000) as session:
        result = await session.run(work(takes=60, progress=0.1, tag=tag))
        assert (result.status, result.bell) == ("stopped", "mcp.wall")
        assert "timeout=1000" in result.text and "outcome is unknown" in result.text
        assert await fate(session, tag) == "started cancelled"


async def test_progress_resets_idle_and_other_messages_do_not(connect):
    async with connect({IDLE: "1500"}) as session:
        busy, quiet = await asyncio.gather(
            session.run(work(takes=2.5, progress=0.1)), session.run(work(takes=60, logs=0.1))
        )
    assert (busy.status, busy.text, busy.structured) == ("ok", "done", {"result": "done"})
    assert (quiet.status, quiet.bell) == ("stopped", "mcp.idle")


async def test_a_call_moves_and_wall_keeps_counting(connect):
    async with connect({MOVE: "200"}, timeout=4000) as session:
        slow, quick = await asyncio.gather(session.run(work(takes=60)), session.run(work(takes=1)))
        assert (slow.status, slow.bell) == ("background", "mcp.background")
        assert f"(ID: {slow.task.id})" in slow.text
        assert (await quick.task.wait()).text == "done"
        assert (await slow.task.wait()).bell == "mcp.wall"


async def test_first_byte_rings_for_held_headers_and_does_not_block_later_calls(connect):
    async with connect(timers=[fb.Timer("mcp.first_byte", "first_byte", 1.5)]) as session:
        stalled = await session.run(work(stall=60, takes=2))
        assert stalled.bell == ("mcp.first_byte" if connect.transport in ("http", "sse") else None)
        assert (await session.run(work(takes=2, progress=0.1))).status == "ok"


async def test_cancelling_run_cancels_the_request(connect):
    tag = os.urandom(8).hex()
    async with connect() as session:
        running = asyncio.ensure_future(session.run(work(takes=60, tag=tag)))
        while not (await session.run(fb.Tool("s", "fate", {"tag": tag}))).text:
            await asyncio.sleep(0.02)
        running.cancel()
        assert await fate(session, tag) == "started cancelled"


async def test_a_result_past_the_sdks_own_limits_is_saved_whole(connect):
    async with connect() as session:
        result = await session.run(fb.Tool("s", "text", {"size": 3_000_000}))
    assert (result.status, result.bell) == ("ok", "mcp.tokens")
    assert Path(result.path).read_text() == "x" * 3_000_000 and len(result.text) < 2500


@pytest.mark.parametrize("transport", ["http", "sse", "ws", "stdio"])
async def test_connect_rings_when_the_handshake_hangs(transport):
    held = []
    async with await asyncio.start_server(
        lambda _, writer: held.append(writer), "127.0.0.1", 0
    ) as mute:
        url = f"{'ws' if transport == 'ws' else 'http'}://127.0.0.1:{mute.sockets[0].getsockname()[1]}/"
        entry = faulty("mute") if transport == "stdio" else {"type": transport, "url": url}
        async with fb.Session(
            fb.Config(env={"MCP_TIMEOUT": "300"}, servers={"s": entry})
        ) as session:
            result = await session.run(work())
        for writer in held:
            writer.close()
    assert (result.status, result.bell) == ("stopped", "mcp.connect")
    assert "never sent" in result.text and "MCP_TIMEOUT=300" in result.text


async def test_wall_does_not_count_the_time_to_connect():
    slow = PROBE | {"args": [*PROBE["args"], "--connect-takes=1.5s"], "timeout": 1000}
    async with fb.Session(fb.Config(servers={"s": slow})) as session:
        result = await session.run(work())
    assert result.status == "ok" and result.elapsed_s > 1.5


async def test_the_token_warning_the_declared_size_and_the_image_exception(entries):
    async with fb.Session(fb.Config(servers={"s": entries["http"]})) as session:

        async def result(tool, size, images=0):
            return await session.run(fb.Tool("s", tool, {"size": size, "images": images}))

        assert (await result("text", 40_000)).warnings == ()
        assert "10001 tokens" in (await result("text", 40_001)).warnings[0]
        assert (await result("declared", 200_000)).text == "x" * 200_000
        assert (await result("declared", 200_001)).bell == "mcp.chars"
        pictured = await result("declared", 150_000, images=1)
        assert pictured.bell == "mcp.tokens" and pictured.attachments[0]["data"] == "cG5n"
        many = await result("text", 1, images=20)
    rest = json.loads(Path(many.warnings[0].split()[-1]).read_text())
    assert len(many.attachments) + len(rest["content"]) == 20


async def test_an_oversized_error_is_cut_and_saved():
    async with fb.Session(fb.Config(servers={"s": PROBE})) as session:
        result = await session.run(work(output_chars=50_000, error=True))
    whole = Path(result.path).read_text()
    assert (result.status, result.bell, len(whole)) == ("failed", "mcp.error_excerpt", 50_000)
    assert result.text.endswith(whole[-5000:])


async def test_variables_expand_from_the_shell_and_never_from_settings(
    project, monkeypatch, entries
):
    monkeypatch.setenv("TOKEN", "from-shell")
    project.settings(TOKEN="from-settings", ONLY_HERE="x")
    local = faulty("${ABSENT:-banner}") | {"env": {"A": "${TOKEN}", "B": "${ABSENT:-fallback}"}}
    project.servers(
        local=local,
        remote=entries["http"] | {"headers": {"X-Key": "${TOKEN}"}},
        lacking=faulty("${ONLY_HERE}"),
    )
    async with fb.Session(project.load(), trust=["local", "remote", "lacking"]) as session:
        env = json.loads((await session.run(fb.Tool("local", "env"))).text)
        assert (env["A"], env["B"], env.get("ONLY_HERE")) == ("from-shell", "fallback", None)
        assert (
            await session.run(fb.Tool("remote", "header", {"name": "x-key"}))
        ).text == "from-shell"
        with pytest.raises(fb.FirstbellError, match="ONLY_HERE"):
            await session.run(fb.Tool("lacking", "env"))


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_project_cannot_approve_its_own_server(project, entries, transport):
    project.servers(s=faulty() if transport == "stdio" else entries["http"])
    project.write(
        ".claude/settings.json",
        {"enableAllProjectMcpServers": True, "enabledMcpjsonServers": ["s"]},
    )
    async with fb.Session(project.load()) as session:
        with pytest.raises(fb.FirstbellError, match="--trust s"):
            await session.run(work())
    assert not Path("received").exists()


async def test_a_changed_entry_applies_to_the_next_call(project):
    project.servers(s=faulty() | {"env": {"N": "1"}})
    async with fb.Session(project.load(), trust=["s"]) as session:
        await session.run(fb.Tool("s", "env"))
        project.servers(s=faulty() | {"env": {"N": "2"}})
        assert json.loads((await session.run(fb.Tool("s", "env"))).text)["N"] == "2"


async def test_a_stopped_call_says_how_much_of_its_time_went_on_connecting(entries):
    server = entries["stdio"]
    late = ["-c", 'sleep 0.3; exec "$@"', "sh", server["command"], *server["args"]]
    entry = server | {"command": "sh", "args": late, "timeout": 1000}
    async with fb.Session(fb.Config(servers={"s": entry})) as session:
        first = await session.run(work(takes=60))
    assert first.bell == "mcp.wall"
    assert "went on connecting" in first.text
