import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import anyio
import pytest
from helpers import FIRSTBELL, PROBE, alive, eventually, faulty, pids
from mcp import Client, MCPError, StdioServerParameters
from mcp_types import ElicitResult

from firstbell._runtime.tools import pager
from firstbell._server.mirrored import Mirror

pytestmark = pytest.mark.anyio
GENERATIONS = ["auto", "legacy"]


def behind(entry):
    return ["--url", entry["url"]] if "url" in entry else ["--", entry["command"], *entry["args"]]


def client(argv, **options):
    return Client(
        StdioServerParameters(command=argv[0], args=argv[1:], env=dict(os.environ)), **options
    )


def task_in(result):
    return re.search(r"\(ID: (\w+)\)", result.content[0].text)[1]


async def waited(session, receipt):
    result = receipt
    while "still running" in getattr(result.content[0], "text", ""):
        result = await session.call_tool("task_wait", {"id": task_in(receipt)})
    return result


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_a_slow_tool_fails_directly_and_finishes_through_wrap(project, mode):
    async with client([*FIRSTBELL, "probe"], mode=mode) as direct:
        with pytest.raises(MCPError, match="timed out"):
            await direct.call_tool("work", {"takes": 4}, read_timeout_seconds=2)
    async with client(
        project.argv("wrap", "--answer-within=300ms", *behind(PROBE)), mode=mode
    ) as wrapped:
        result = await wrapped.call_tool("work", {"takes": 4}, read_timeout_seconds=2)
        task = {"id": task_in(result)}
        while "still running" in result.content[0].text:
            result = await wrapped.call_tool("task_wait", task, read_timeout_seconds=2)
        assert "Finished after 4" in result.content[0].text
        assert (await wrapped.call_tool("task_wait", task)).content == result.content


@pytest.mark.parametrize(
    ("transport", "mode"),
    [
        *((t, m) for t in ("stdio", "http") for m in GENERATIONS),
        ("sse", "legacy"),
        ("ws", "legacy"),
    ],
)
async def test_everything_passes_through(project, entries, transport, mode):
    heard, tag = [], os.urandom(8).hex()

    async def hear(*progress):
        heard.append(progress)

    async with client(
        project.argv("wrap", "--answer-within=1s", *behind(entries[transport])), mode=mode
    ) as session:
        assert (session.protocol_version == "2026-07-28") == (mode == "auto")
        tools = (await session.list_tools()).tools
        assert [tool.name for tool in tools][:1] + [tool.name for tool in tools][-3:] == [
            "work",
            "task_wait",
            "task_stop",
            "task_read",
        ]
        assert not any(tool.output_schema for tool in tools)
        assert (await session.read_resource("note://one")).contents[0].text == "a note"
        assert (await session.get_prompt("greeting", {"name": "you"})).messages[
            0
        ].content.text == "Greet you"
        await session.call_tool("work", {"takes": 0.3, "progress": 0.1})
        await session.call_tool("work", {"takes": 0.3}, progress_callback=hear)
        assert heard == []
        await waited(
            session,
            await session.call_tool(
                "work", {"takes": 0.5, "progress": 0.1}, progress_callback=hear
            ),
        )
        assert heard
        late = await waited(session, await session.call_tool("report", {"takes": 1.3}))
        assert late.structured_content == {"count": 3}

    async with client(project.argv("wrap", *behind(entries[transport])), mode=mode) as session:

        async def until(fate):
            while fate not in (await session.call_tool("fate", {"tag": tag})).content[0].text:
                await anyio.sleep(0.05)

        async with anyio.create_task_group() as group:
            group.start_soon(session.call_tool, "work", {"takes": 60, "tag": tag})
            await until("started")
            group.cancel_scope.cancel()
        await until("cancelled")


async def test_a_call_that_waits_for_the_user_is_not_moved(project, entries):
    async def answer(context, params):
        await anyio.sleep(4)
        return ElicitResult(action="accept", content={"name": "you"})

    argv = project.argv("wrap", "--answer-within=2500ms", "--idle=3s", *behind(entries["stdio"]))
    async with client(argv, mode="legacy", elicitation_callback=answer) as session:
        result = await session.call_tool("ask")
        assert (await waited(session, result)).content[0].text == "hello you"
        assert "still running" not in result.content[0].text


async def test_an_oversized_result_is_paged_and_searched(project):
    async with client(project.argv("wrap", *behind(PROBE))) as session:
        task = task_in(await session.call_tool("work", {"output_chars": 150_000}))

        async def read(**arguments):
            return (await session.call_tool("task_read", {"id": task, **arguments})).content[0].text

        pages = [await read(offset=offset, limit=20_000) for offset in range(0, 150_000, 20_000)]
        assert "".join(pages) == "".join(f"line {n:044}\n" for n in range(3000))
        assert await read(pattern=r"0+2999$") == f"offset 149950: line {2999:044}"
        assert "taken as plain text" in await read(pattern="(")
        assert "0 or more" in await read(offset=-1)
        assert (await session.call_tool("task_read", {"id": "../../etc/passwd"})).is_error


async def test_a_search_that_never_ends_is_cut_short(project):
    async with client(project.argv("wrap", "--answer-within=2s", *behind(PROBE))) as session:
        task = task_in(
            await waited(session, await session.call_tool("work", {"output_chars": 150_000}))
        )
        result = await session.call_tool("task_read", {"id": task, "pattern": "(0+)+x"})
    assert result.is_error and "too long" in result.content[0].text


async def test_images_of_an_oversized_result_stay(project, entries):
    async with client(project.argv("wrap", *behind(entries["stdio"]))) as session:
        result = await session.call_tool("text", {"size": 200_000, "images": 1})
    assert [block.type for block in result.content] == ["text", "image"]


async def test_headers_are_expanded_and_a_refusal_says_how_to_sign_in(
    project, entries, monkeypatch
):
    monkeypatch.setenv("KEY", "sesame")
    async with client(
        project.argv("wrap", "--header=X-Key: ${KEY}", *behind(entries["http"]))
    ) as session:
        assert (await session.call_tool("header", {"name": "x-key"})).content[0].text == "sesame"
    with raw(project, {"url": entries["http"]["url"] + "?status=401"}, greet=False) as wire:
        assert "firstbell login" in wire.ask("initialize")["error"]["message"]
    assert (
        "${ABSENT} is not set"
        in project.run("wrap", "--url=http://x", "--header=A: ${ABSENT}").stderr
    )


class Wire:
    def __init__(self, process):
        self.process = process
        self.count = 0
        self.other = []

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def ask(self, method, request_id=None, **params):
        self.count += 1
        self.send(id=request_id or self.count, method=method, params=params)
        while (message := json.loads(self.process.stdout.readline())).get("id") != (
            request_id or self.count
        ):
            self.other.append(message)
        return message

    def text(self, name, request_id=None, **arguments):
        return self.ask("tools/call", request_id, name=name, arguments=arguments)["result"][
            "content"
        ][0]["text"]


@contextmanager
def raw(project, entry, *options, greet=True):
    argv = project.argv("wrap", *options, *behind(entry))
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        wire = Wire(process)
        if greet:
            wire.ask("initialize")
        yield wire


def test_unknown_methods_pass_both_ways_and_stray_prints_do_not(project):
    with raw(project, faulty("banner")) as wire:
        assert wire.ask("vendor/novel", a=[1])["result"] == {"heard": {"a": [1]}}
        assert [wire.text(name) for name in ("chatty", "twice", "progress")] == [
            "chatty",
            "first",
            "progress",
        ]
        assert wire.ask("tools/call", name="refuse")["error"] == {
            "code": -32602,
            "message": "no such thing",
        }
    assert wire.other == [{"jsonrpc": "2.0", "method": "vendor/news", "params": {"x": 1}}]


@pytest.mark.parametrize(
    ("option", "bell"), [("--timeout=300ms", "mcp.wall"), ("--idle=300ms", "mcp.idle")]
)
def test_a_hung_call_is_stopped_by_a_named_timer_after_its_receipt(project, option, bell):
    with raw(project, faulty(), "--answer-within=50ms", option) as wire:
        task = re.search(r"ID: (\w+)", wire.text("silent"))[1]
        eventually(lambda: f"by {bell}" in wire.text("task_wait", id=task))
        eventually(lambda: "notifications/cancelled" in Path("received").read_text())


def test_a_result_that_was_cleared_away_is_said_to_be_so(project):
    with raw(project, PROBE, "--answer-within=100ms") as wire:
        task = re.search(r"ID: (\w+)", wire.text("work", takes=0.3, output_chars=20_000))[1]
        eventually(lambda: "still running" not in wire.text("task_wait", id=task))
        project.ask("tasks", "clear")
        assert "has been deleted" in wire.text("task_wait", id=task)


def test_a_reused_id_loses_neither_result(project):
    with raw(project, faulty(), "--answer-within=2s") as wire:
        task = re.search(r"ID: (\w+)", wire.text("late", "same", takes=2.5))[1]
        assert wire.text("fine", "same") == "fine"
        assert wire.text("task_wait", id=task) == "late"


def test_only_task_stop_cancels_a_call_that_has_its_receipt(project):
    with raw(project, faulty(), "--answer-within=2s") as wire:
        task = re.search(r"ID: (\w+)", wire.text("silent", "same"))[1]
        assert wire.text("fine", "same") == "fine"
        wire.send(method="notifications/cancelled", params={"requestId": "same"})
        assert "still running" in wire.text("task_wait", id=task)
        assert "Stopped on request" in wire.text("task_stop", id=task)


def test_a_question_that_comes_after_the_receipt_is_asked_and_answered_through_task_wait(project):
    with raw(project, faulty(), "--answer-within=500ms") as wire:
        task = {"id": re.search(r"ID: (\w+)", wire.text("question", takes=1))[1]}
        eventually(
            lambda: wire.ask("tools/call", name="task_wait", arguments=task)["result"].get(
                "requestState"
            )
        )
        reply = wire.ask(
            "tools/call", name="task_wait", arguments=task, inputResponses={}, requestState="s1"
        )
    sent = json.loads(reply["result"]["content"][0]["text"])["params"]
    assert (sent["name"], sent["requestState"]) == ("question", "s1")


def test_a_crash_is_a_clear_error_and_the_next_call_starts_the_server_again(project):
    with raw(project, faulty()) as wire:
        said = wire.text("die")
        assert "exited with status 1" in said and "the last words" in said
        assert wire.text("fine") == "fine" and wire.other == []
    assert Path("received").read_text().count('"initialize"') == 2


def test_a_question_that_nobody_answers_does_not_hold_up_later_calls(project):
    with raw(project, faulty(), "--answer-within=300ms") as wire:
        wire.text("asks")
        eventually(lambda: wire.text("fine") == "fine")
        assert wire.other[0]["method"] == "elicitation/create"
        assert "still running" in wire.text("silent")


def test_a_hung_read_is_stopped_by_a_named_timer(project):
    with raw(project, faulty(), "--idle=300ms") as wire:
        assert "by mcp.idle" in wire.ask("resources/read")["error"]["message"]


@pytest.mark.parametrize(
    ("status", "said"), [(500, "HTTP 500 (it is locked)"), (404, "it is locked (HTTP 404)")]
)
def test_an_http_error_keeps_the_servers_words_and_the_connection(project, entries, status, said):
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    with raw(project, entries["http"], greet=False) as wire:
        for _ in "ab":
            reply = wire.ask("tools/call", name="work", arguments={"refuse": status}, _meta=meta)
            assert said in reply["error"]["message"]


async def test_a_redirect_is_followed(project, entries):
    async with client(project.argv("wrap", "--url", entries["http"]["url"] + "/")) as session:
        assert (await session.call_tool("work")).content[0].text == "done"


@pytest.mark.parametrize(
    ("pattern", "found"),
    [("^$", "offset 3: "), (r"\s$|[^0-9é]", "No line matches."), ("é$", "offset 4: 2é")],
)
def test_a_search_does_not_see_the_ends_of_lines(project, pattern, found):
    assert pager.search(str(project.write("out", "1\r\n\n2é\n")), 0, 100, pattern) == found


def test_a_hung_handshake_is_stopped_by_mcp_connect(project):
    project.settings(MCP_TIMEOUT="200")
    with raw(project, faulty("mute"), greet=False) as wire:
        assert "by mcp.connect" in wire.ask("initialize")["error"]["message"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps orphans in the tree")
@pytest.mark.parametrize("leave", ["close", "terminate", "kill"])
def test_when_the_client_goes_so_does_everything_else(project, leave):
    with raw(project, faulty()) as wire:
        tree = wire.text("spawn").split()
        wire.send(id="h", method="tools/call", params={"name": "hang"})
        eventually(pids)
        getattr(wire.process.stdin if leave == "close" else wire.process, leave)()
        wire.process.wait()
    eventually(lambda: not any(map(alive, tree)))


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_serve_gives_any_client_bash_and_its_tasks(project, mode):
    project.settings(BASH_MAX_TIMEOUT_MS="900000")
    async with client(project.argv("serve", "--answer-within=1s"), mode=mode) as session:

        async def bash(command, **arguments):
            return await session.call_tool("bash", {"command": command, **arguments})

        tools = (await session.list_tools()).tools
        assert [tool.name for tool in tools] == ["bash", "task_wait", "task_stop", "task_read"]
        assert "at most 900000" in tools[0].input_schema["properties"]["timeout"]["description"]
        assert (await waited(session, await bash("echo hi"))).content[0].text == "hi\n"
        assert (await waited(session, await bash("sleep 1.5; echo late"))).content[
            0
        ].text == "late\n"
        stopped = await bash("sleep 60", timeout=100)
        assert stopped.is_error and "bash.timeout" in stopped.content[0].text

        failed = await waited(session, await bash("seq 100000; exit 1"))
        assert failed.is_error and failed.content[0].text.endswith("100000\n")
        found = await session.call_tool("task_read", {"id": task_in(failed), "pattern": "^54321$"})
        assert found.content[0].text.endswith(": 54321")

        task = {"id": task_in(await bash("echo $$ >pids; sleep 60", run_in_background=True))}
        eventually(pids)
        assert "Stopped on request" in (await session.call_tool("task_stop", task)).content[0].text
        assert not alive(pids()[0])
        assert (await bash(5)).is_error


def test_the_task_tools_are_listed_once_under_their_prefix(project):
    with raw(project, faulty("pages"), "--prefix=a_", "--answer-within=100ms") as wire:
        pages = [wire.ask("tools/list", **at) for at in ({}, {"cursor": ""}, {"cursor": "2"})]
        names = [tool["name"] for page in pages for tool in page["result"]["tools"]]
        assert sorted(names) == ["a", "a_task_read", "a_task_stop", "a_task_wait", "b", "c"]
        task = re.search(r'call a_task_wait with {"id": "(\w+)"', wire.text("late", takes=0.3))[1]
        eventually(lambda: wire.text("a_task_wait", id=task) == "late")


def test_a_tool_that_is_left_gets_no_receipt_and_no_limit(project, entries):
    left = ["--leave=late", "--leave=huge", "--leave=report", "--answer-within=50ms"]
    with raw(project, faulty(), *left) as wire:
        assert wire.text("late", takes=0.5) == "late"
        assert len(wire.text("huge", size=200_000)) == 200_000
    with raw(project, entries["stdio"], *left, greet=False) as wire:
        info = {"name": "test", "version": "1"}
        wire.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=info)
        tools = wire.ask("tools/list")["result"]["tools"]
        assert [tool["name"] for tool in tools if "outputSchema" in tool] == ["report"]


def test_a_servers_own_task_results_are_held_to_the_limits(project):
    with raw(project, faulty()) as wire:
        older = wire.ask("tasks/result", taskId="t")["result"]
        newer = wire.ask("tasks/get", taskId="t")["result"]["result"]
        for result in (older, newer):
            task = re.search(r"over mcp.tokens.*\(ID: (\w+)\)", result["content"][0]["text"])[1]
            assert wire.text("task_read", id=task, offset=199_990) == "x" * 10


def test_what_needs_no_change_passes_byte_for_byte_and_a_bad_byte_loses_nothing(project):
    odd = '{"content": [], "n": [1e400, 1.10, "\\ud83d"]}'
    with raw(project, faulty()) as wire:
        wire.send(id=7, method="tools/call", params={"name": "raw", "arguments": {"result": odd}})
        assert wire.process.stdout.readline() == f'{{"jsonrpc": "2.0", "id": 7, "result": {odd}}}\n'
        assert (
            wire.text("raw", result='{"content": [{"type": "text", "text": "\xe9"}]}') == "\ufffd"
        )
    assert '"name": "raw", "arguments": {' in Path("received").read_text()


@pytest.mark.parametrize("settings", ['{"env": {},}', '{"env": {"MCP_TIMEOUT": "soon"}}', None])
def test_settings_that_cannot_be_read_stop_no_server(project, settings):
    project.write(
        ".claude/settings.json" if settings else ".claude/settings.json/a", settings or ""
    )
    for verb in (["serve"], ["wrap", *behind(PROBE)]):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(project.argv(*verb), text=True, **pipes) as server:
            assert "task_wait" in str(Wire(server).ask("tools/list"))
            assert "The default limits apply" in server.communicate()[1]


def test_a_silent_remote_call_has_thirty_minutes(project, entries):
    with raw(project, entries["http"], "--answer-within=100ms", greet=False) as wire:
        info = {"name": "test", "version": "1"}
        wire.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=info)
        assert re.search("mcp.idle stops it in (30m|29m5)", wire.text("work", takes=60))


def test_a_call_refused_for_its_headers_is_sent_again_once_its_schema_is_known(project, entries):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    with raw(project, entries["http"], greet=False) as wire:
        reply = wire.ask("tools/call", name="routed", arguments={"region": "eu"}, _meta=meta)
    assert reply["result"]["content"][0]["text"] == "eu"


def test_a_task_request_is_routed_by_its_id():
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    request = {"method": "tasks/get", "params": {"taskId": "t1", "_meta": meta}}
    assert Mirror().headers(request)["mcp-name"] == "t1"


def test_a_tool_whose_header_is_invalid_is_left_out():
    def tool(header):
        region = {"type": "string", "x-mcp-header": header}
        return {"name": header, "inputSchema": {"type": "object", "properties": {"at": region}}}

    assert Mirror().learn({"tools": [tool("Region"), tool("No Spaces")]}) == [tool("Region")]


@pytest.mark.parametrize("source", ["pipe", "file"])
def test_each_request_is_heard_however_its_line_ends(project, source):
    pings = [json.dumps({"jsonrpc": "2.0", "id": n, "method": "ping"}) for n in range(3)]
    text = f"{pings[0]}\r\n\n{' ' * 200_000}{pings[1]}\n{pings[2]}"
    with project.write("requests", text).open() as file:
        given = {"input": text} if source == "pipe" else {"input": None, "stdin": file}
        answers = project.run("serve", **given).stdout.splitlines()
    assert [json.loads(line)["id"] for line in answers] == [0, 1, 2]


def test_a_server_from_claude_codes_files_is_told_the_project(project):
    script = 'printf %s "$CLAUDE_PROJECT_DIR" >told; exec "$@"'
    project.servers(s={"command": "sh", "args": ["-c", script, "sh", *FIRSTBELL, "probe"]})
    assert project.run("run", "--server=s", "--tool=work", "--trust=s").returncode == 0
    assert Path("told").read_text() == str(project.folder)


def test_a_handshake_that_follows_a_fatal_probe_goes_to_a_new_process(project):
    with raw(project, faulty("brittle"), greet=False) as wire:
        wire.send(id="probe", method="server/discover", params={})
        assert wire.ask("initialize")["result"]["serverInfo"]["name"] == "faulty"
        assert wire.text("quoted id") == "quoted id"


def test_a_client_that_declares_tasks_gets_one_for_a_slow_call(project):
    extensions = {"io.modelcontextprotocol/tasks": {}}
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"extensions": extensions},
    }
    with raw(project, PROBE, "--answer-within=100ms", greet=False) as wire:

        def ask(method, **params):
            return wire.ask(method, _meta=meta, **params)["result"]

        def ending(task):
            state = ask("tasks/get", taskId=task["taskId"])
            return state["status"] != "working" and state

        assert ask("server/discover")["capabilities"]["extensions"] == extensions
        short, long = (ask("tools/call", name="work", arguments={"takes": s}) for s in (1, 300))
        assert (short["resultType"], short["status"]) == ("task", "working")
        assert eventually(lambda: ending(short))["result"]["content"][0]["text"].startswith("Fin")
        ask("tasks/cancel", taskId=long["taskId"])
        assert ending(long)["status"] == "cancelled"


def test_a_task_that_is_cancelled_between_rounds_is_not_called_again(project):
    declared = {"extensions": {"io.modelcontextprotocol/tasks": {}}}
    meta = {"io.modelcontextprotocol/clientCapabilities": declared}
    with raw(project, faulty(), "--answer-within=100ms") as wire:
        call = wire.ask("tools/call", name="question", arguments={"takes": 1}, _meta=meta)
        task = {"taskId": call["result"]["taskId"]}
        wire.ask("tools/list")  # the server answers in turn, so the round has now ended
        wire.ask("tasks/cancel", **task)
        assert wire.ask("tasks/get", **task)["result"]["status"] == "cancelled"
    assert Path("received").read_text().count("tools/call") == 1


def test_a_tasks_rounds_that_ask_nothing_go_on_with_the_servers_state(project):
    declared = {"extensions": {"io.modelcontextprotocol/tasks": {}}}
    meta = {"io.modelcontextprotocol/clientCapabilities": declared}
    with raw(project, faulty(), "--answer-within=100ms") as wire:
        wire.text("gated")
        task = wire.ask("tools/call", name="rounds", _meta=meta)["result"]["taskId"]
        Path("gate").touch()
        result = eventually(lambda: wire.ask("tasks/get", taskId=task)["result"].get("result"))
    assert result["content"][0]["text"] == "12"


@pytest.mark.parametrize(("name", "more"), [("question", {}), ("fine", {"inputResponses": {}})])
def test_a_wait_repeats_a_call_only_to_answer_its_question(project, name, more):
    with raw(project, faulty(), "--answer-within=100ms") as wire:
        wire.text("gated")
        task = {"id": re.search(r"ID: (\w+)", wire.text(name, takes=0))[1]}
        Path("gate").touch()
        wire.ask("tools/list")  # the server answers in turn, so the call has now ended
        wire.ask("tools/call", name="task_wait", arguments=task, **more)
        wire.ask("tools/list")
    assert Path("received").read_text().count(f'"{name}"') == 1


def test_an_error_that_comes_after_the_receipt_is_an_error(project):
    with raw(project, faulty(), "--answer-within=100ms") as wire:
        wire.text("gated")
        task = {"id": re.search(r"ID: (\w+)", wire.text("refuse"))[1]}
        Path("gate").touch()
        wire.ask("tools/list")  # the server answers in turn, so the call has now ended
        result = wire.ask("tools/call", name="task_wait", arguments=task)["result"]
    assert result["isError"] and "no such thing" in result["content"][0]["text"]


def test_any_request_may_reuse_the_id_of_a_call_that_has_its_receipt(project):
    with raw(project, faulty(), "--answer-within=100ms") as wire:
        assert "still running" in wire.text("silent", "same")
        assert wire.ask("vendor/novel", "same", a=1)["result"] == {"heard": {"a": 1}}


def test_the_server_is_told_of_a_call_whose_client_has_gone(project):
    with raw(project, faulty()) as wire:
        wire.send(id="left", method="tools/call", params={"name": "silent"})
    last = json.loads(Path("received").read_text().splitlines()[-1])
    assert (last["method"], last["params"]["requestId"]) == ("notifications/cancelled", "left")
