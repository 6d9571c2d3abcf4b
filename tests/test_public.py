"""The public face is a promise. `UPDATE_PUBLIC=1` rewrites the snapshot, which may only grow."""

import dataclasses
import enum
import inspect
import json
import os
import re
import subprocess
import typing

import click
from helpers import DATA, FIRSTBELL, HTTP, NEWEST, PROBE, ROOT, STDIO
from mcp import Client, StdioServerParameters

import firstbell as fb
from firstbell._cli import cli
from firstbell._diagnose.why import messages
from firstbell._model.edits import Change
from firstbell._model.findings import CODES
from firstbell._model.output import Limit
from firstbell._report.explanation import Alternative, Output, Ring

SNAPSHOT = ROOT / "tests/public.json"
UPDATE = os.environ.get("UPDATE_PUBLIC")


def agrees(part, found):
    snapshot, found = json.loads(SNAPSHOT.read_text()), set(found)
    if UPDATE:
        snapshot[part] = sorted({*snapshot.get(part, ()), *found})
        SNAPSHOT.write_text(json.dumps(snapshot, indent=1, sort_keys=True) + "\n")
    # A `Literal` that has gained a value still offers the ones that it had.
    widened = {old for old in snapshot[part] if any(new.startswith(f"{old} | '") for new in found)}
    assert sorted(found | widened) == snapshot[part]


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
    agrees(
        "python",
        found + [f"{part.__name__}.{key}" for part in parts for key in typing.get_type_hints(part)],
    )
    assert {name for name in dir(fb) if name[0] != "_"} == set(fb.__all__)


def spelled(hint):
    """A type, the same on every Python, with each value of a `Literal`."""
    origin, inside = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        return " | ".join(map(repr, inside))
    if origin in (typing.Union, type(int | str)):
        return " | ".join(map(spelled, inside))
    if isinstance(hint, list):
        return f"[{', '.join(map(spelled, hint))}]"
    name = getattr(origin or hint, "__name__", str(hint))
    return f"{name}[{', '.join(map(spelled, inside))}]" if inside else name


def test_types():
    """Each function's result, each record's fields, and that it is frozen."""
    found = []
    parts = (Ring, Alternative, Output, Limit, Change)
    for thing in (*(getattr(fb, name) for name in fb.__all__), *parts):
        name = thing.__name__
        functions = {name: thing} if inspect.isfunction(thing) else {}
        for key, member in vars(thing).items():
            member = member.fget if isinstance(member, property) else member
            if inspect.isfunction(member) and key[0] != "_":
                functions[f"{name}.{key}"] = member
        found += [
            f"{key} -> {spelled(typing.get_type_hints(each)['return'])}"
            for key, each in functions.items()
        ]
        if dataclasses.is_dataclass(thing) or thing in parts:
            frozen = thing in parts or thing.__dataclass_params__.frozen
            found.append(f"{name} is {'frozen' if frozen else 'mutable'}")
            hints = typing.get_type_hints(thing).items()
            found += [f"{name}.{key}: {spelled(hint)}" for key, hint in hints if key[0] != "_"]
        if isinstance(thing, type):
            found += [
                f"{name} is a {each.__name__}"
                for each in (Exception, str, tuple)
                if issubclass(thing, each)
            ]
    agrees("types", found)


def repeatable(name, command):
    yield from (f"{name} {each.opts[0]}" for each in command.params if each.multiple)
    yield from (f"{name} ARGUMENTS" for each in command.params if each.nargs == -1)
    if isinstance(command, click.Group):
        for verb in command.list_commands(None):
            yield from repeatable(f"{name} {verb}", command.get_command(None, verb))


def test_what_can_be_repeated():
    agrees("repeatable", repeatable("firstbell", cli))


def test_exit_statuses_and_the_values_beside_them(project):
    project.servers(s=STDIO, dropped=STDIO | {"timeout": "1"})
    host = f"--host={NEWEST}"
    runs = {
        "run, ends well": ["run", "true"],
        "run, exits 3": ["run", "exit 3"],
        "run, moves": ["run", "--background", "true"],
        "run, is stopped": ["run", "--timeout=10ms", "sleep 30"],
        "run, bad input": ["run", "--server=nope", "--tool=t"],
        "explain, completes": ["explain", host, "--server=s", "--takes=1s"],
        "explain, is stopped": ["explain", host, "--server=s"],
        "explain, is not loaded": ["explain", host, "--server=dropped"],
        "check, finds": ["check", host],
        "check, is quiet": ["check", host, "--ignore=server-dropped"],
        "compare, survives": ["compare", "--takes=1s"],
        "compare, is stopped": ["compare", "--takes=1h"],
    }
    found = []
    for name, (verb, *arguments) in runs.items():
        done = project.run(verb, "--json", *arguments)
        said = json.loads(done.stdout)
        values = [f"{key} {said[key]}" for key in ("status", "outcome", "bell") if key in said]
        found.append(", ".join([f"{name}: exit {done.returncode}", *values]))
    project.write("a-file", "")
    unusable = project.run("run", "true", env=os.environ | {"XDG_STATE_HOME": "a-file"})
    agrees("statuses", [*found, f"run, cannot start: exit {unusable.returncode}"])


def test_timers_and_limits_of_each_host():
    found = []
    for host in ("firstbell", NEWEST, "codex@0.177.3", "gemini@0.72.0", "opencode@1.19.5"):
        config = fb.Config(servers={"s": HTTP}, host=host, mode="interactive")
        for call in (fb.Bash("make", idle=5), fb.Tool("s", "t")):
            answer = fb.explain(config, call)
            found += [f"{host} {t.name} {t.binding} {t.action}" for t in answer.timers]
            found += [f"{host} {limit.name} {limit.unit}" for limit in answer.limits]
    agrees("timers", found)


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


def test_json_keys(project, probe):
    measure = [*FIRSTBELL, "measure", "--json", "--window=8s", probe.url]
    project.write("../.codex/config.toml", '[mcp_servers.dead]\ncommand = "not-there"')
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
        "compare": [
            json.loads(project.run("compare", "--json", *arguments).stdout)
            for arguments in (
                ["--takes=1h", "--error"],
                ["--tool=work", "--", PROBE["command"], *PROBE["args"]],
            )
        ],
        "doctor": [json.loads(project.run("doctor", "--json", "--host=codex").stdout)],
        "measure": [json.loads(subprocess.check_output(measure))],
        "plugin": [project.json("plugin")],
        "run": [started],
        "task": [json.loads(project.run("tasks", "wait", started["task"], "--json").stdout)],
        "tasks": [project.json("tasks")],
        "error": [project.json("explain", "--server=nope")],
    }
    project.write(".claude/settings.json", '{"MCP_TIMEOUT": "90000"}')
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
