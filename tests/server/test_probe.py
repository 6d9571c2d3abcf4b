import httpx2
import pytest
from helpers import PROBE

import firstbell as fb

pytestmark = pytest.mark.anyio


def call(**arguments):
    return {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "work", "arguments": arguments},
    }


async def test_it_reports_how_the_client_gave_up_and_that_it_asked_for_progress():
    async with fb.Session(fb.Config(servers={"p": PROBE})) as session:
        await session.run(fb.Tool("p", "work", {"takes": "1m"}, timeout=0.3))
        await session.run(fb.Tool("p", "work"))
        report = (await session.run(fb.Tool("p", "report"))).text
        refused = await session.run(fb.Tool("p", "work", {"takes": "300"}))
    assert "it sent a cancellation. The client asked for progress." in report
    assert refused.status == "failed" and "needs a unit" in refused.text


def test_over_http_it_holds_its_headers_and_sees_a_hang_up(probe):
    with pytest.raises(httpx2.ReadTimeout):
        httpx2.post(probe.url, json=call(first_byte="1m", keepalive_every=0.05), timeout=0.5)
    assert (
        "it closed the connection. The client did not ask for progress." in probe.stderr.readline()
    )


def test_keep_alives_are_comments_and_progress_needs_a_token(probe):
    body = httpx2.post(
        probe.url, json=call(takes=0.35, keepalive_every=0.1, progress_every=0.1), timeout=30
    ).text
    assert ": keep-alive" in body and "notifications/progress" not in body


def test_a_web_page_cannot_reach_it(probe):
    assert (
        httpx2.post(probe.url, json=call(), headers={"origin": "https://example.com"}).status_code
        == 403
    )


def test_with_a_token_only_the_health_check_is_open(project, monkeypatch, request):
    refused = project.run("probe", "--http=0", "--bind=0.0.0.0")
    assert refused.returncode == 2 and "FIRSTBELL_PROBE_TOKEN" in refused.stderr
    monkeypatch.setenv("FIRSTBELL_PROBE_TOKEN", "open sesame")
    url = request.getfixturevalue("probe").url

    def post(token, **arguments):
        return httpx2.post(
            url, json=call(**arguments), headers={"authorization": f"Bearer {token}"}
        )

    assert httpx2.get(url.removesuffix("mcp")).status_code == 200
    assert [httpx2.get(url).status_code, post("open").status_code] == [401, 401]
    assert "Finished" in post("open sesame").text
    assert "at most 1h" in post("open sesame", takes="2h").text
    assert "up to 2000000" in post("open sesame", output_chars=3_000_000).text


@pytest.mark.parametrize(
    "arguments",
    [
        {"takes": "100h"},
        {"pad": 10**6},
        {"tag": "x" * 65},
        {"takes": "1h", "keepalive_every": 0.001, "pad": 60_000},
    ],
)
def test_a_call_past_a_cap_is_refused(probe, arguments):
    assert httpx2.post(probe.url, json=call(**arguments)).json()["result"]["isError"]
