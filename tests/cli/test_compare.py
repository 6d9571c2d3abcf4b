import json

import pytest
from helpers import PROBE, faulty
from servers.proxies import STREAMS, nginx

FOUR = [f"--host={host}" for host in ("claude-code", "codex", "gemini", "opencode")]
SERVER = ["--", PROBE["command"], *PROBE["args"]]


def by_host(answer, key):
    return {row["host"].partition("@")[0]: row[key] for row in answer["hosts"]}


def real(project, *arguments):
    done = project.run("compare", "--json", *arguments)
    return done.returncode, json.loads(done.stdout)


def test_a_described_call_is_judged_at_the_defaults_whatever_the_files_say(project):
    project.write("opencode.json", {"experimental": {"mcp_timeout": 900_000}})
    silent = project.json("compare", *FOUR, "--takes=400s")
    lively = project.json("compare", *FOUR, "--takes=400s", "--progress-every=10s")
    assert silent["observed"] is None
    assert [
        host for host, outcome in by_host(silent, "outcome").items() if outcome == "stopped"
    ] == ["codex", "opencode"]
    assert [
        host for host, outcome in by_host(lively, "outcome").items() if outcome == "stopped"
    ] == ["codex"]
    assert by_host(silent, "for_author")["opencode"] == ["Send progress every 10s or so."]
    assert by_host(silent, "for_author")["codex"][0].startswith("Progress does not help")


def test_the_exit_status_is_for_a_stop_or_a_loss(project):
    large = project.write("large", "a" * 60_000)
    assert project.ask("compare", "--takes=1s").exit_code == 0
    assert project.ask("compare", "--host=gemini", "--output", large).exit_code == 0
    assert project.ask("compare", "--host=codex", "--output", large).exit_code == 1
    assert project.ask("compare", "--host=opencode", "--takes=61s").exit_code == 1


def test_a_command_is_compared_only_where_there_is_a_shell(project):
    answer = project.json("compare", "--bash=make", "--takes=200s")
    assert by_host(answer, "outcome") == {
        "claude-code": "completed",
        "codex": "completed",
        "gemini": "completed",
        "opencode": "stopped",
        "cline": "stopped",
        "copilot": "completed",
        "kilo": "stopped",
        "qwen": "stopped",
    }


def test_an_unknown_limit_is_never_survived_and_all_hosts_fit_a_screen(project):
    done = project.ask("compare", "--takes=1s", "--host=cursor", "--json")
    assert (by_host(json.loads(done.stdout), "outcome"), done.exit_code) == (
        {"cursor": "unknown"},
        0,
    )
    assert len(project.ask("compare", "--takes=4m").stdout.splitlines()) <= 24


def test_each_row_says_how_it_is_known(project):
    evidence = by_host(project.json("compare", "--takes=1s"), "evidence")
    assert [evidence[host] for host in ("codex", "zed", "claude-desktop")] == [
        "measured",
        "source",
        "reported",
    ]
    shown = project.ask("compare", "--takes=90s").stdout
    assert shown.startswith("The call is stopped on") and max(map(len, shown.splitlines())) <= 80


def test_a_real_call_is_recorded_whole(project):
    arguments = json.dumps({"takes": 1, "progress_every": 0.2, "output_chars": 120_000})
    status, answer = real(project, *FOUR, "--tool=work", "--arguments", arguments, *SERVER)
    observed = answer["observed"]
    assert (status, observed["chars"], observed["error"]) == (1, 120_000, False)
    assert observed["progress"] > 0 and observed["longest_silence_s"] < observed["takes_s"] >= 1
    forms = {host: output["form"] for host, output in by_host(answer, "output").items()}
    assert forms == {"claude-code": "saved", "codex": "cut", "gemini": "saved", "opencode": "saved"}


def test_a_real_calls_own_gaps_are_replayed():
    from firstbell._diagnose import compare
    from firstbell._model.calls import Tool
    from firstbell._model.observed import Observed

    def rings(*progress_at):
        events = tuple((at, "progress") for at in progress_at)
        observed = Observed(
            "stdio", 0, progress_at[0], 150, events, len(events), ("",), "", 0, None, False
        )
        configs = compare.at_defaults(["opencode"], "print", for_commands=False)
        [row] = compare.compare(
            configs, Tool("s", ""), compare.Way("stdio"), *compare.replay(observed)
        )
        return tuple((timer.name, timer.action, at) for at, timer in row.prediction.bells)

    assert rings(50, 100) == () and rings(10, 20, 30, 100) == (("mcp.idle", "stop", 90),)


def test_a_real_call_over_http(project, entries):
    arguments = ["--tool=work", "--arguments", '{"takes": 0.2}', "--url", entries["http"]["url"]]
    status, answer = real(project, *FOUR, *arguments)
    assert status == 0 and answer["observed"]["first_byte_s"] <= answer["observed"]["takes_s"]
    assert project.run("run", *arguments).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--tool=wrok", *SERVER], "no tool named 'wrok'"),
        (["--tool=work", "--", "false"], "exited with status 1"),
        (["--tool=work", "--takes=1s", *SERVER], "cannot be described too"),
        (SERVER, "only with --tool"),
    ],
)
def test_a_call_that_cannot_be_judged_is_an_error(project, arguments, said):
    status, answer = real(project, *arguments)
    assert status == 2 and said in answer["error"]["message"]


def on_faulty(project, tool, *options, start=(), **arguments):
    server = faulty(*start)
    call = ["--tool", tool, "--arguments", json.dumps(arguments)]
    return project.run("compare", *call, *options, "--", server["command"], *server["args"])


def test_an_error_fails_the_gate_unless_it_is_expected(project):
    done = on_faulty(project, "refuse")
    assert done.returncode == 1 and done.stdout.startswith("The call ended in an error")
    assert on_faulty(project, "refuse", "--error").returncode == 0


@pytest.mark.parametrize(("tool", "said"), [("die", "the last words"), ("silent", "at --timeout")])
def test_a_call_with_no_answer_is_a_result(project, tool, said):
    done = on_faulty(project, tool, "--json", "--error", "--timeout=3s")
    answer = json.loads(done.stdout)
    assert done.returncode == 1 and answer["observed"]["cut"] and said in answer["notes"][0]
    assert set(by_host(answer, "outcome").values()) == {"stopped"}


@pytest.mark.parametrize("buffering", [STREAMS, ""], ids=["streamed", "buffered"])
def test_a_proxys_cut_has_its_time_its_silence_and_its_author(project, probe, buffering):
    with nginx(probe.port, f"{buffering} proxy_read_timeout 2s;") as port:
        call = ["--tool=work", "--url", f"http://127.0.0.1:{port}/mcp", "--arguments"]
        held = project.run("compare", *call, '{"first_byte": 60}')
        status, answer = real(project, *call, '{"takes": 60}')
    assert (
        held.returncode == 1 and "of silence by a proxy" in held.stdout and "nginx" in held.stdout
    )
    cut = answer["observed"]["cut"]
    assert (status, cut["status"]) == (1, 200) and cut["after_s"] >= cut["silence_s"] > 1.5


@pytest.mark.parametrize(
    ("text", "structure", "is_lost"),
    [
        ("a row of the report\n" * 300, {"rows": 3}, True),
        ("Found 3 rows", {"rows": [1, 2, 3]}, False),
        ("z\u00fcrich\n" * 900, {"result": "z\u00fcrich\n" * 900}, False),
        (
            json.dumps({"a": ["z\u00fcrich\n"] * 300}, indent=2),
            {"a": ["z\u00fcrich\n"] * 300},
            False,
        ),
    ],
    ids=["more", "a summary", "the same", "the same as JSON"],
)
def test_text_beside_a_structure_is_lost_only_if_it_says_more(project, text, structure, is_lost):
    result = json.dumps(
        {"content": [{"type": "text", "text": text}], "structuredContent": structure}
    )
    done = on_faulty(project, "raw", "--host=claude-code", "--host=codex", result=result)
    assert done.returncode == is_lost
    assert " ".join(done.stdout.split()).count("text is never seen") == 2 * is_lost


def test_a_direct_call_is_replayed_through_a_layer(project, probe):
    def replayed(location, *options, **arguments):
        via = project.write("nginx.conf", f"location / {{\nproxy_pass http://a;\n{location}\n}}")
        call = ["--tool=work", "--arguments", json.dumps({"takes": 2.5} | arguments)]
        return project.run("compare", *call, "--url", probe.url, "--via", via, *options)

    silent = replayed("proxy_read_timeout 2s;", "--format=github")
    assert silent.returncode == 1 and "::error file=nginx.conf,line=3," in silent.stdout
    lively = replayed("proxy_read_timeout 2s;", keepalive_every=0.4)
    assert lively.returncode == 0 and "keep-alives" in lively.stdout


def test_a_buffer_hides_a_real_calls_progress_unless_it_sent_the_header(project):
    from firstbell import _config
    from firstbell._diagnose import compare
    from firstbell._model.observed import Observed

    layers = _config.layers(project.write("nginx.conf", "location / { proxy_pass http://a; }"))
    events = ((0, "headers"), *((at, "progress") for at in range(10, 100, 10)))
    observed = Observed("http", 0, 0, 100, events, 9, ("",), "", 0, None, False)

    def is_stopped(observed):
        configs = compare.at_defaults(["opencode"], "print", for_commands=False)
        return compare.of_real_call(configs, compare.Way("http", layers, "http://a/"), observed)[
            0
        ].is_stopped

    assert is_stopped(observed) and not is_stopped(observed._replace(unbuffered=True))


def test_where_a_buffer_hides_progress_the_cure_is_the_header(project):
    def advice(more):
        via = project.write("nginx.conf", f"location / {{ proxy_pass http://a; {more} }}")
        call = ["--host=opencode", "--takes=100s", "--progress-every=10s", "--via", via]
        return " ".join(project.ask("compare", *call).stdout.split()).partition("Author")[2]

    assert "X-Accel-Buffering: no" in advice("")
    assert "Progress does not help" in advice("proxy_ignore_headers X-Accel-Buffering;")


def test_a_configured_server_needs_its_trust(project):
    project.write("opencode.json", {"mcp": {"p": {"type": "local", "command": SERVER[1:]}}})
    assert "--trust p" in project.run("compare", "--server=p", "--tool=work").stderr
    assert real(project, "--server=p", "--tool=work", "--trust=p")[0] == 0
    assert "they have: p" in project.run("compare", "--server=q", "--tool=work").stderr


def test_the_verdict_tells_of_stray_output_a_late_start_and_an_ignored_probe(project):
    assert "Server starting" in on_faulty(project, "fine", start=["banner"]).stdout.split("\n\n")[0]
    late = project.ask("compare", "--host=codex", "--connect-takes=3s").stdout
    assert "first turn" in late.split("\n\n")[0]
    answer = json.loads(on_faulty(project, "fine", "--json", start=["deaf"]).stdout)
    assert "server/discover" in answer["notes"][0] and answer["observed"]["cut"] is None


def test_a_reply_in_json_is_not_told_just_to_send_progress(project, serve):
    from firstbell._diagnose import compare
    from firstbell._model.observed import Observed

    assert (
        "cannot carry progress" in real(project, "--tool=work", "--url", serve().url)[1]["notes"][0]
    )
    observed = Observed("http", 0, 70, 70, (), 0, ("",), "", 0, None, False, is_json_reply=True)
    configs = compare.at_defaults(["opencode"], "print", for_commands=False)
    [row] = compare.of_real_call(configs, compare.Way("http"), observed)
    assert [cure.kind for cure in row.cures] == ["stream"]


@pytest.mark.parametrize("layer", ["nginx.conf", "path.json"])
def test_explain_gives_the_outcome_with_an_sdks_keepalives_and_run_warns_of_via(project, layer):
    """An SDK's keep-alives get through a buffer, as it also sends X-Accel-Buffering: no."""
    buffers = {"buffers": True, "holds_headers": True, "header_unbuffers": True}
    measured = {"format": 1, "window_s": 130, "conclusive": True, "idle_s": 60, **buffers}
    texts = {"nginx.conf": "location / { proxy_pass http://a; }", "path.json": measured}
    via = project.write(layer, texts[layer])
    project.servers(s={"type": "http", "url": "http://a/"})
    told = project.json("explain", "--server=s", "--takes=66s", "--via", via)
    [other] = [other for other in told["alternatives"] if "keep-alive" in other["when"]]
    assert (told["outcome"], other["outcome"]) == ("stopped", "completed")
    assert "--via is ignored" in project.run("run", "--via", via, "--", "true").stderr
