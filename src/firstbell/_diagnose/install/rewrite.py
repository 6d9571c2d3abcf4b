"""The edits of `wrap --install` and `--uninstall`, made in memory and read again."""

import math
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ... import _config
from ..._config import Config
from ..._files import editor
from ..._files.jsondoc import items, table
from ..._files.snapshot import Snapshot
from ..._model import durations, wrapping
from ..._model.calls import Tool
from ..._model.edits import Edit
from ..._model.errors import FirstbellError
from ..._model.servers import Entry, EntryFormat, Server
from ..._model.timers import Binding, set_by_user
from .. import advice, wrapped
from .. import subject as subjects
from . import forms
from .forms import Fields

TASK_TOOLS = ["task_wait", "task_stop", "task_read"]
_SHARE_OF_LIMIT = 0.8
_LEAST_WALL_S = 3600


class Rewrite(NamedTuple):
    """`snapshot` has no drafts if the server is as it should be already."""

    config: Config  # as it would then be
    server: Server  # as it was
    snapshot: Snapshot
    entry: Entry
    plain: list[str]  # the words that it adds or removes, and that are no secret
    answer_within: float = 0
    misses_first_turn: str = ""  # the host's warning
    stops_after: str = ""  # its --timeout, as written


def owner(config: Config, name: str) -> Config:
    """The host that has the server."""
    having = [each for each in _config.hosts_in_use(config) if name in each._host.servers()]
    # Where hosts share a file, the entry is one, and is written as the first would have it.
    if len({each._host.servers()[name].path for each in having}) > 1:
        flags = " or ".join(f"--host {each._host.launch.name}" for each in having)
        raise FirstbellError(f"several hosts have a server named {name[:60]!r}: add {flags}")
    if not having:
        known = {known for each in _config.hosts_in_use(config) for known in each._host.servers()}
        listed = ", ".join(sorted(known)) or "none"
        raise FirstbellError(f"no MCP server is named {name[:60]!r} (configured: {listed})")
    return having[0]


def install(config: Config, name: str, within: float | None, more: list[str]) -> Rewrite:
    """`more` are further options for wrap."""
    server, entry = _defined(config, name)
    if wrapped.invocation(server.words):
        return Rewrite(config, server, config._host.snapshot, entry, [])
    form = config._host.entry_format
    within = within or _answer_within(config, name)
    words = [*_program(server, entry, form), "wrap", "--answer-within", durations.show(within)]
    words += more if "--timeout" in more else [*more, *_own_timeout(config)]
    words += [] if "--max-tokens" in more else _own_size(config, name)
    if server.transport == "stdio":
        if entry.fields.get("args") == []:
            words += [forms.WAS, f"{forms.WAS_VERSION},args,"]
        plain, fields = (
            [*words, "--"],
            forms.running(form, [*words, "--", *forms.command(entry, form)]),
        )
    else:
        options, fields = forms.to_stdio(server, entry, form, config._host.environ)
        plain = [word for word in (*words, *options) if word != server.url]
        fields |= forms.running(form, [*words, *options])
    snapshot = _edited(config, name, entry, fields, partial(_with_task_tools, wanted=True))
    after = _config.reading(config, snapshot)
    warning = ""
    subject = subjects.of(after, Tool(name, ""))
    if subject.plan.unavailable or not subject.wrapper:
        reason = subject.plan.unavailable or "Another entry of that name would still apply."
        raise FirstbellError(f"the entry was left as it is. {reason}", path=entry.path)
    slow_start = subject.plan.slow_start
    if slow_start and subject.wrapper.starts_in > slow_start.after:
        warning = slow_start.warning
    given = wrapped.invocation(words)
    stops_after = dict(given.options).get("--timeout", "") if given else ""
    return Rewrite(after, server, snapshot, entry, [*plain, *fields], within, warning, stops_after)


def uninstall(config: Config, name: str) -> Rewrite:
    server, entry = _defined(config, name)
    form = config._host.entry_format
    words = forms.command(entry, form)
    given = wrapped.invocation(list(map(str, words)))
    if given is None:
        return Rewrite(config, server, config._host.snapshot, entry, [])
    was = dict(given.options).get(forms.WAS, forms.WAS_VERSION)
    version, _, rest = was.partition(",")
    url_key, _, kind = rest.partition(",")
    if version != forms.WAS_VERSION:
        raise FirstbellError("a later firstbell wrapped that server", path=entry.path)
    if given.server:
        fields = forms.running(form, words[-len(given.server) :])
        if url_key == "args":
            fields["args"] = []
    else:
        fields = forms.to_remote(entry, form, given.options, url_key, kind)
    snapshot = _edited(config, name, entry, fields, partial(_with_task_tools, wanted=False))
    plain = ["wrap", "--", *fields, *(flag for flag, _ in given.options)]
    return Rewrite(_config.reading(config, snapshot), server, snapshot, entry, plain)


def _defined(config: Config, name: str) -> tuple[Server, Entry]:
    """A server, and the entry that has its command or URL."""
    host = config._host
    server, keys = host.servers()[name], {host.entry_format.command, *host.entry_format.url}
    entry = next((entry for entry in host.entries(name) if keys & set(entry.fields)), None)
    if entry is None or advice.obstacle_to_writing(config, entry.path):
        reason = "that file is not one that firstbell may write"
        if entry is None:
            reason = server.fault or "its entry is a plugin's, or has a form that is not rewritten"
        raise FirstbellError(
            f"the server {name[:60]!r} was left as it is: {reason}. By hand, put `firstbell wrap "
            "--` before its command",
            path=server.path,
            line=server.line,
        )
    return server, entry


def _edited(
    config: Config,
    name: str,
    entry: Entry,
    fields: Fields,
    filtered: Callable[[list[Any]], list[Any]],
) -> Snapshot:
    host = config._host
    # New keys go first in their entry, so the last is written first. An entry is never left empty.
    changes = [(entry, key, value) for key, value in reversed(fields.items()) if value is not None]
    changes += [(entry, key, None) for key, value in fields.items() if value is None]
    key = host.entry_format.tool_filter
    holder = next((each for each in host.entries(name) if key in each.fields), None)
    if holder and "*" not in (tools := items(holder.fields[key])) and tools:
        changes.append((holder, key, filtered(tools)))
    snapshot = host.snapshot
    for where, key, value in changes:
        if advice.obstacle_to_writing(config, where.path):
            raise FirstbellError(
                f"may not be written, and its {key} would hide task_wait", path=where.path
            )
        edit = Edit(where.path, (*where.keys, key), value)
        snapshot = snapshot.edited(
            where.path, partial(editor.edited, edit=edit, syntax=where.syntax)
        )
    return snapshot


def _with_task_tools(tools: list[Any], *, wanted: bool) -> list[Any]:
    own = [tool for tool in tools if tool not in TASK_TOOLS]
    return own + TASK_TOOLS if wanted else own


def _program(server: Server, entry: Entry, form: EntryFormat) -> list[str]:
    """A project's file is shared, so it gets the bare name if that is found.

    Elsewhere the whole path is safer: a host that is opened from the desktop has another PATH.
    """
    on_path = shutil.which("firstbell")
    if on_path and server.from_project and "PATH" not in table(entry.fields.get(form.env)):
        return ["firstbell"]
    beside = shutil.which("firstbell", path=os.path.dirname(sys.executable))
    return [beside] if beside else [sys.executable, "-m", "firstbell"]


def _answer_within(config: Config, name: str) -> float:
    """Well before the first of the host's timers that would stop a silent call on stdio."""
    host, limit = config._host, math.inf
    for timer in host.plan_tool(Tool(name, "")).timers:
        is_for_http = timer.binding is Binding.FIRST_BYTE or timer._quirks.socket
        if timer.action == "stop" and timer.binding is not Binding.CONNECT and not is_for_http:
            limit = min(limit, timer.seconds)
    return max(0.1, min(wrapping.ANSWER_WITHIN, round(limit * _SHARE_OF_LIMIT, 1)))


def _own_size(config: Config, name: str) -> list[str]:
    """Or a result that is too large for the host, and not for wrap, would be cut all the same."""
    most = wrapping.tokens_within(config._host.plan_tool(Tool(name, "")).output)
    usual = wrapped.own_plan(config, {}, Tool("any", "")).output.token_cut
    return ["--max-tokens", str(most)] if most and usual and most < usual.limit.size else []


def _own_timeout(config: Config) -> list[str]:
    """wrap obeys the same limit variables as the host, which would stop the call all the same."""
    plan = wrapped.own_plan(config, {}, Tool("any", ""))
    for timer in wrapping.enforced(plan):
        is_lowered = set_by_user(timer.origins) and timer.seconds < _LEAST_WALL_S
        if is_lowered and timer.binding is not Binding.CONNECT:
            return ["--timeout", durations.show(_LEAST_WALL_S)]
    return []
