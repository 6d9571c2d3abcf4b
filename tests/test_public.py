"""The public face is a promise. `UPDATE_PUBLIC=1` rewrites the snapshot, which may only grow."""

import enum
import inspect
import json
import os
import re

import click
from helpers import DATA, FIRSTBELL, HTTP, NEWEST, PROBE, ROOT
from mcp import Client, StdioServerParameters

import firstbell as fb
from firstbell._cli import cli
from firstbell._diagnose import messages
from firstbell._diagnose.prediction import Alternative, Output, Ring
from firstbell._model.findings import CODES, Change
from firstbell._model.output import Limit

SNAPSHOT = ROOT / "tests/public.json"
UPDATE = os.environ.get("UPDATE_PUBLIC")


def agrees(part, found):
    snapshot, found = json.loads(SNAPSHOT.read_text()), set(found)
    if UPDATE:
        snapshot[part] = sorted({*snapshot.get(part, ()), *found})
        SNAPSHOT.write_text(json.dumps(snapshot, indent=1, sort_keys=True) + "\n")
    assert sorted(found) == snapshot[part]


def parameters(name, function):
    yield f"{name}()" + " async" * inspect.iscoroutinefunction(function)
    for at, each in enumerate(inspect.signature(function).parameters.values()):
        if not each.name.startswith("_") and each.name != "self":
            place = "keyword" if each.kind is each.KEYWORD_ONLY else f"at {at}"
            default = "" if each.default is each.empty else f" = {each.default!r}"
            yield f"{name}({each.name}{default}) {place}"


def test_python():
    found = []
    for name in fb.__all__:
        thing = getattr(fb, name)
        if isinstance(thing, enum.EnumType):
            found += [f"{name}.{each.name} = {each.value}" for each in thing]
        elif name != "Task":  # only a session makes one
            found += parameters(name, thing)
        for key, member in vars(thing).items():
            if isinstance(member, property) and key[0] != "_":
                found.append(f"{name}.{key}")
            elif inspect.isfunction(member) and key[0] != "_":
                found += parameters(f"{name}.{key}", member)
    parts = (Ring, Alternative, Output, Limit, Change)  # reached through an Explanation
    agrees("python", found + [f"{part.__name__}.{key}" for part in parts for key in part._fields])
    assert {name for name in dir(fb) if name[0] != "_"} == set(fb.__all__)


def options(name, command):
    for each in command.params:
        choices = "|".join(getattr(each.type, "choices", ())) or each.type.name
        default = f" = {each.default}" if isinstance(each.default, str) else ""
        word = each.opts[0] if isinstance(each, click.Option) else "ARGUMENT"
        yield f"{name} {word} {choices}{default}"
    if isinstance(command, click.Group):
        for verb in command.list_commands(None):
            yield from options(f"{name} {verb}", command.get_command(None, verb))


def test_options():
    agrees("options", options("firstbell", cli))


def test_finding_codes():
    agrees("codes", CODES)


def test_names_of_timers_and_limits():
    symptoms = [each for group in messages.symptoms().values() for each in group]
    agrees("causes", [cause.name for each in symptoms for cause in each.causes])


def keys(name, value):
    if isinstance(value, list) and value:
        return [key for each in value for key in keys(f"{name}[]", each)]
    if isinstance(value, dict) and not name.endswith("by_cause"):
        return [found for key, each in value.items() for found in keys(f"{name}.{key}", each)]
    return [name]


def test_json_keys(project):
    project.settings(BASH_DEFAULT_TIMEOUT_MS="5m", MCP_TOOL_TIMEOUT="1000000")
    project.servers(demo=HTTP)
    host = f"--host={NEWEST}"
    started = json.loads(project.run("run", "--json", "--background", "true").stdout)
    answers = {
        "explain": [
            project.json("explain", host, "--server=demo", "--takes=1h", "--error"),
            project.json("explain", host, "--server=demo"),
        ],
        "overview": [dict.fromkeys(project.json("explain", host))],
        "check": [project.json("check", project.write("a/.mcp.json", "{,}"))],
        "why": [
            project.json("why", "Command timed out after 2m"),
            project.json("why", DATA / "transcripts"),
        ],
        "run": [started],
        "task": [json.loads(project.run("tasks", "wait", started["task"], "--json").stdout)],
        "tasks": [project.json("tasks")],
        "error": [project.json("explain", "--server=nope")],
    }
    project.write(".claude/settings.json", '{"MCP_TIMEOUT": "9000"}')
    answers["check"].append(project.json("check", "--fix"))
    found = [key for verb, said in answers.items() for each in said for key in keys(verb, each)]
    agrees("json", [re.sub(r"\[\]$", "", key) for key in found])


async def test_mcp_tools(project, anyio_backend):
    servers = {
        "serve": project.argv("serve"),
        "wrap": project.argv("wrap", "--", PROBE["command"], *PROBE["args"]),
        "probe": [*FIRSTBELL, "probe"],
    }
    found = []
    for name, (command, *args) in servers.items():
        server = StdioServerParameters(command=command, args=args, env=dict(os.environ))
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            for tool in [each for each in tools if name != "wrap" or "task_" in each.name]:
                schema = tool.input_schema
                found.append(f"{name} {tool.name} needs {schema['required']}")
                found += [
                    f"{name} {tool.name} {key}: {about['type']}"
                    for key, about in schema["properties"].items()
                ]
    agrees("tools", found)
