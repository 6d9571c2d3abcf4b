import cases
import pytest
from helpers import DATA, rings, seconds

import firstbell as fb

URL = "http://app.test/"
ROWS = cases.read(DATA / "jdbc-measured.jsonl")


def described(row):
    """The row as `explain`'s options, or None if they cannot say what happened."""
    does = dict(row["behaviour"])
    peer, sql = does.pop("peer"), does.pop("sql", "")
    does.pop("give_up_s", None)
    does.pop("query_timeout_s", None)
    if does == {"pool_exhausted": 1} or (peer == "backlog_full" and not does):
        return {"connect_takes": 40, "takes": 0}
    if peer != "postgres" or does:
        return None
    if "1,8" in sql or "1..8" in sql:  # small rows stay in the server's buffer
        return {"takes": 3.2, "keepalive_every": 0.4 if "20000" in sql or "notice" in sql else None}
    return {"takes": float(sql.partition("(")[2].rstrip(")") or 0)}


@pytest.mark.parametrize("row", [row for row in ROWS if described(row)], ids=lambda row: row["id"])
def test_measured_rows(project, row):
    query = row["behaviour"].get("query_timeout_s")
    text = row["config"] + (f"spring.jdbc.template.query-timeout={query}" if query else "")
    config = project.load(via=project.write("pool.properties", text))
    outcome = row["observed"]["outcome"].removeprefix("hikari.")
    if outcome == "config_rejected":
        assert fb.check(config)[0].code == "config-rejected"
        return
    expected = (
        []
        if outcome in ("completed", "still_waiting")
        else [(f"jdbc.{outcome}", "stop", pytest.approx(row["observed"]["after_s"], abs=0.15))]
    )
    assert rings(fb.explain(config, URL, **described(row))) == expected


@pytest.mark.parametrize(
    "row",
    [row for row in ROWS if "imeout" in row["observed"]["outcome"]],
    ids=lambda row: row["id"],
)
def test_why_knows_each_measured_symptom(row):
    observed = row["observed"]
    name = observed["outcome"].removeprefix("hikari.").replace("setNetworkTimeout", "socketTimeout")
    [incident] = fb.why(fb.Config(), observed["symptom"], after=observed["after_s"])
    assert incident.causes[0] == f"jdbc.{name}"


@pytest.mark.parametrize(
    ("url", "limit"),
    [
        ("jdbc:postgresql://h/d?socketTimeout=30", 30),
        ("jdbc:mysql://h/d?socketTimeout=30", 0.03),
        ("jdbc:sqlserver://h;password={a;socketTimeout=9};SOCKETTIMEOUT=30", 0.03),
    ],
)
def test_each_driver_has_its_own_unit(project, url, limit):
    config = project.load(via=url)
    assert seconds(fb.explain(config, URL))["jdbc.socketTimeout"] == limit
    assert [each.code for each in fb.check(config)] == ["wrong-unit"] * (limit < 1)


@pytest.mark.parametrize(
    ("key", "code"),
    [
        ("sockettimeout", "wrong-case"),
        ("socket-timeout", "wrong-case"),
        ("statement_timeout", "unknown-name"),
        ("queryTimeout", "too-new"),
    ],
)
def test_keys_that_are_silently_ignored(project, key, code):
    assert [
        (f.code, f.setting) for f in fb.check(project.load(via=f"jdbc:postgresql://h/d?{key}=5"))
    ] == [(code, key)]


SPRING = """\
spring:
  datasource:
    url: jdbc:postgresql://${HOST}/d?password=hunter2&socketTimeout=${SOCKET:${app.socket}}
    password: hunter2
    hikari:
      connection_timeout: ${POOL:5000}
      dataSourceProperties: {loginTimeout: 3}
  jdbc.template.queryTimeout: PT1M30S
app: {socket: 45}
replica.hikari.connectionTimeout: 700
---
spring.config.activate.on-profile: dev
spring.datasource.hikari.connection-timeout: 9000
"""


def test_spring_relaxed_names_placeholders_profiles_and_a_second_pool(project):
    path = project.write("application.yml", SPRING)
    answer = fb.explain(project.load(via=path), URL, takes=100)
    assert seconds(answer) == {
        "jdbc.connectionTimeout": 5,
        "jdbc.connectTimeout": 10,
        "jdbc.loginTimeout": 3,
        "jdbc.socketTimeout": 45,
        "jdbc.queryTimeout": 90,
    }
    assert answer.timers[0].origins[0].line == 6
    assert project.json("explain", "--via", path)["calls"][-1]["timers"][0]["seconds"] == 0.7


@pytest.mark.parametrize(
    "via",
    [
        SPRING,
        SPRING + "x: [hunter2\n",
        "jdbc:postgresql://u:hunter2@h/d?socketTimeout=5;password=hunter2",
        "jdbc:mysql://h?password=hunter2&timeout=1",
        "postgres://u:hunter2@h/d",
    ],
)
def test_no_password_is_ever_shown(project, via):
    via = project.write("application.yml", via) if "\n" in via else via
    for verb in (
        ["explain"],
        ["explain", "--json"],
        ["check"],
        ["explain", f"--url={URL}", "--takes=1h"],
    ):
        assert "hunter2" not in project.ask(*verb, "--via", via).output


def test_the_servers_progress_does_not_reset_the_databases_socket(project):
    project.servers(s={"command": "server"})
    config = project.load(via="jdbc:postgresql://h/d?socketTimeout=30")
    assert rings(fb.explain(config, fb.Tool("s", "t"), progress_every=1)) == [
        ("jdbc.socketTimeout", "stop", 30)
    ]


def test_a_maven_placeholder_and_a_url_from_the_environment_hide_no_trap(project):
    text = """spring:
  application:
    name: @project.name@
  datasource:
    url: ${DB_URL}
    driver-class-name: com.mysql.cj.jdbc.Driver
    hikari.data-source-properties.socketTimeout: 30
"""
    found = fb.check(project.load(via=project.write("application.yml", text)))
    assert [(each.code, each.line) for each in found] == [("wrong-unit", 7)]


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("postgresql://db/a?password=hunter2;socketTimeout=30", "wrong-place"),
        ("postgresql://db/a?ssl=true&amp;socketTimeout=30", "wrong-place"),
        ("sqlserver://db?loginTimeout=30", "wrong-place"),
        ("mariadb://db/a?password=hunter2&socketTimeout=30", "incomplete"),
    ],
)
def test_a_timer_that_the_url_loses_is_reported(project, url, code):
    found = fb.check(project.load(via=f"jdbc:{url}"))
    assert [each.code for each in found] == [code] and "hunter2" not in str(found)
