"""`measure` through real proxies, its inference on made-up traces, and its result as a layer."""

import json

import pytest
from servers.proxies import STREAMS, haproxy, nginx

from firstbell._diagnose import measure, pages
from firstbell._model import measured
from firstbell._model.measured import Arrival, Page, Seen, Trace

TIMERS = ("first_byte_s", "idle_s", "wall_s")
SAVED = {
    "format": 1,
    "url": "https://example.com/probe",
    "window_s": 130,
    "first_byte_s": 100,
    "idle_s": 60,
    "wall_s": None,
    "buffers": False,
    "retried": False,
    "proxy": None,
    "conclusive": True,
    "notes": [],
}


def through(project, port, *options):
    return project.run("measure", f"http://127.0.0.1:{port}/mcp", "--window=8s", *options)


def test_an_idle_limit_is_found_and_the_answer_comes_first(project, probe):
    with nginx(probe.port, f"{STREAMS} proxy_read_timeout 3s;") as port:
        done = through(project, port)
    said = " ".join(done.stdout.split())
    assert said.startswith("Something on this path cuts a call after 3") and done.returncode == 0
    assert "of silence; its error page is nginx's. Send a keep-alive every 1" in said


def test_a_buffer_that_starves_an_outer_timer_and_the_layer_that_it_makes(project, probe):
    with nginx(probe.port, "") as inner, haproxy(inner, "timeout server 3s") as port:
        done = through(project, port, "--json")
    found = json.loads(done.stdout)
    assert [found[key] for key in TIMERS] == [
        pytest.approx(3, abs=1),
        pytest.approx(3, abs=1),
        None,
    ]
    assert (found["buffers"], found["retried"], found["proxy"]) == (True, False, "haproxy")
    via = project.write("path.json", done.stdout)
    told = project.json(
        "explain", "--url=http://127.0.0.1/", "--takes=6s", "--keepalive-every=1s", "--via", via
    )
    assert told["rings"][0]["timer"] == "path.buffered"
    assert [other["outcome"] for other in told["alternatives"]] == ["completed"]


def test_a_retry_is_seen(project, probe):
    retries = ("retries 1", "retry-on all-retryable-errors", "option http-buffer-request")
    with haproxy(probe.port, "timeout server 2s", *retries) as port:
        found = json.loads(through(project, port, "--json").stdout)
    assert found["retried"] and found["first_byte_s"] == pytest.approx(2, abs=1)


def test_any_other_server_gets_one_request_and_no_call(project, serve):
    remote = serve()
    done = project.run("measure", remote.url + "?key=hunter2")
    assert done.returncode == 2 and "probe" in done.stderr and "hunter2" not in done.stderr
    done = project.run("measure", remote.url)
    assert "another MCP server" in done.stderr and (len(remote.headers), remote.calls) == (2, [])


def test_the_token_is_sent(project, monkeypatch, request):
    monkeypatch.setenv("FIRSTBELL_PROBE_TOKEN", "s")
    url = request.getfixturevalue("probe").url
    assert project.run("measure", url, "--window=2s").returncode != 2
    monkeypatch.delenv("FIRSTBELL_PROBE_TOKEN")
    assert "Set FIRSTBELL_PROBE_TOKEN" in project.run("measure", url).stderr


def trace(shape, first_byte, idle, wall, tells=True):
    """What a call of that shape meets on a path with those limits."""
    limits = [wall, shape.takes]
    if shape.first_byte:
        limits.append(first_byte)
    elif not shape.keepalive_every:
        limits.append(idle)
    end = min(limit for limit in limits if limit)
    beats = range(int(end / shape.keepalive_every)) if shape.keepalive_every else ()
    made = Trace(shape, "answered", end, 0, tuple(n * shape.keepalive_every for n in beats))
    if end == shape.takes:
        return made._replace(arrivals=(Arrival(0, None),))
    if not tells:
        return made._replace(ending="lost", ended_s=shape.takes + 2, arrivals=(Arrival(0, None),))
    return made._replace(ending="cut", arrivals=(Arrival(0, end),))


def seen(*limits, **changed):
    calls = {name: trace(shape, *limits) for name, shape in measured.shapes(130).items()}
    return Seen(130, calls | {name: change(calls[name]) for name, change in changed.items()})


@pytest.mark.parametrize("first_byte", [None, 30, 100])
@pytest.mark.parametrize("idle", [None, 30, 89, 100])
@pytest.mark.parametrize("wall", [None, 90])
def test_each_limit_is_found_unless_the_wall_hides_it(first_byte, idle, wall):
    found = measure.infer(seen(first_byte, idle, wall))
    expected = [limit if limit and limit < (wall or 130) else None for limit in (first_byte, idle)]
    assert [limit and limit.seconds for limit in (found.first_byte, found.idle)] == expected
    assert (found.wall_s, found.doubt, found.buffers) == (wall, None, False)


def test_a_cut_that_nobody_is_told_of_is_bracketed():
    first = seen(40, 40, None, False)
    ladders = {
        name: tuple(trace(shape, 40, 40, None, False) for shape in shapes)
        for name, shapes in measure.ladders(first).items()
    }
    assert measure.infer(first._replace(ladders=ladders)).idle.between == (32.5, 48.75)


def cut_at(seconds):
    return lambda call: call._replace(ending="cut", ended_s=seconds, bytes_s=call.bytes_s[:seconds])


def held_back(call):
    return cut_at(40)(call)._replace(bytes_s=())


@pytest.mark.parametrize(
    ("changed", "doubt"),
    [
        ({"quiet": cut_at(17)}, "chance"),
        ({"busy": cut_at(17)}, "chance"),
        ({"bare": cut_at(2)}, "short call cut"),
        ({"bare": lambda call: call._replace(arrivals=(Arrival(30, None),))}, "queued"),
        ({"busy": held_back, "flood": held_back}, "wall or starved"),
    ],
)
def test_what_cannot_be_told_is_not_guessed(changed, doubt):
    found = measure.infer(seen(None, None, None, **changed))
    assert (found.doubt, found.first_byte, found.idle, found.wall_s) == (doubt, None, None, None)


@pytest.mark.parametrize(
    ("page", "owner"),
    [
        (Page(504, {"server": "nginx"}, "The server didn't respond in time."), "HAProxy"),
        (Page(504, {"server": "Caddy"}, ""), "Caddy"),
        (Page(504, {"server": "nginx"}, ""), None),
        (Page(504, {}, "sorry"), None),
    ],
)
def test_a_page_is_its_authors_whatever_proxy_passed_it_on(page, owner):
    author = pages.author(page)
    assert (author and author.owner) == owner


def explained(project, *options, **changed):
    via = project.write("path.json", SAVED | changed)
    return project.json("explain", "--url=https://example.com/mcp", "--via", via, *options)


def test_as_a_layer_its_idle_limit_counts_from_the_headers(project):
    [ring] = explained(project, "--takes=70s")["rings"]
    assert (ring["timer"], ring["after_s"]) == ("path.idle", 60)
    assert explained(project, "--takes=90s", "--first-byte=80s")["rings"] == []
    assert explained(project, "--takes=2m", "--first-byte=2m")["rings"][0]["after_s"] == 100


def test_a_call_longer_than_the_window_gets_a_warning(project):
    assert explained(project, "--takes=2m", "--keepalive-every=9s")["warnings"] == []
    assert (
        "window of 130s" in explained(project, "--takes=3m", "--keepalive-every=9s")["warnings"][0]
    )
    assert "could not tell" in explained(project, "--takes=1s", conclusive=False)["warnings"][0]


@pytest.mark.parametrize(
    ("changed", "said", "line"),
    [({"format": 2}, "newer", 2), ({"idle_s": "60s"}, "number", 6), ({"buffers": 1}, "true", 8)],
)
def test_a_bad_file_is_refused_at_its_line(project, changed, said, line):
    error = explained(project, **changed)["error"]
    assert said in error["message"] and error["line"] == line


def test_why_suspects_it_only_where_it_is_named(project):
    cut = ["curl: (18) transfer closed with outstanding read data remaining", "--after=45s"]
    via = project.write("path.json", SAVED | {"idle_s": 45})
    assert project.json("why", *cut, "--via", via)["incidents"][0]["causes"][0] == "path.idle"
    assert "path." not in project.ask("why", *cut, "--json").stdout
