"""Puts a host's plugin in place, and takes it away again."""

import json
import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from .._files import disk, documents, editor
from .._files.jsondoc import items, table
from .._files.snapshot import Snapshot
from .._model import VERSION
from .._model.edits import Edit
from .._model.errors import FirstbellError
from .._model.hooks import Plugin

_TEMPLATES = os.path.dirname(__file__)
_FILTER = "filter.sh"


def paths(plugin: Plugin) -> list[str]:
    """Of the files that are firstbell's alone."""
    return [os.path.join(plugin.folder, name) for name in plugin.files]


def is_there(plugin: Plugin) -> bool:
    return any(map(os.path.exists, paths(plugin)))


def installed(plugin: Plugin, command: list[str], notes: str) -> Snapshot:
    """The files as they should be. `command` answers an event, and keeps its `notes` there."""
    values = {
        "VERSION": VERSION,
        "NOTES": shlex.quote(notes),
        "COMMAND": shlex.join(command),
        "SIGNS": shlex.join(plugin.signs),
        "SIGNS_IN_RECORD": shlex.join(f"-e{sign}" for sign in plugin.signs_in_record),
        "SIZE_UNTIL": shlex.quote(plugin.size_until),
        "COMMAND_AS_JSON": json.dumps(command),
        "SIGNS_AS_JSON": json.dumps(plugin.signs),
    }
    snapshot = Snapshot()
    for path, template in zip(paths(plugin), plugin.files.values(), strict=True):
        text = disk.read(os.path.join(_TEMPLATES, template)).decode()
        text = re.sub(r"@([A-Z_]+)@", lambda name: values[name[1]], text)
        snapshot = snapshot.edited(path, _replacing_with(text))
    if plugin.hooks_file:
        snapshot = snapshot.edited(plugin.hooks_file, partial(_with_hooks, plugin))
    return snapshot


def remove(plugin: Plugin) -> list[str]:
    """Gives the paths that were removed or changed."""
    changed: list[str] = []
    doomed = list(filter(os.path.lexists, paths(plugin)))
    if os.path.exists(plugin.hooks_file):
        snapshot = Snapshot().edited(plugin.hooks_file, partial(_without_hooks, plugin))
        snapshot.save()
        for draft in snapshot.drafts:
            is_empty = "".join(disk.decode(draft.after).split()) == '{"hooks":{}}'
            (doomed if is_empty and not os.path.islink(draft.path) else changed).append(draft.path)
    for path in doomed:
        os.unlink(path)
    for folder in (os.path.join(plugin.folder, "hooks"), plugin.folder):
        with suppress(OSError):  # it holds something of someone else's
            os.rmdir(folder)
    return doomed + changed


def _replacing_with(text: str) -> Callable[[str], str]:
    return lambda _: text


def _with_hooks(plugin: Plugin, text: str) -> str:
    """Ours go last, since a host may know the hooks that a user has approved by their places."""
    for event, matcher in plugin.events.items():
        hook = {"type": "command", "command": _command(plugin, event), "timeout": plugin.timeout}
        ours = {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}
        if ours not in _groups(plugin, text, event):
            text = _without_ours(plugin, text, event)
            text = _edited(plugin, text, event, [*_groups(plugin, text, event), ours])
    return text


def _without_hooks(plugin: Plugin, text: str) -> str:
    for event in plugin.events:
        text = _without_ours(plugin, text, event)
    return text


def _without_ours(plugin: Plugin, text: str, event: str) -> str:
    groups, command = _groups(plugin, text, event), _command(plugin, event)
    others = []
    for group in groups:
        commands = [table(hook).get("command") for hook in items(table(group).get("hooks"))]
        if commands != [command]:
            others.append(group)
    return text if others == groups else _edited(plugin, text, event, others or None)


def _command(plugin: Plugin, event: str) -> str:
    """Any status but 0 would be shown as an error, and 2 would block the call's result."""
    return shlex.join(["sh", os.path.join(plugin.folder, _FILTER), event]) + " || true"


def _groups(plugin: Plugin, text: str, event: str) -> list[Any]:
    doc = documents.parse(plugin.hooks_file, text, "json", documents.EVERY_SLIP)
    if doc.fault:
        raise FirstbellError(
            f"has {doc.fault.message}", path=plugin.hooks_file, line=doc.fault.line
        )
    hooks = table(doc.data).get("hooks", {})
    if not isinstance(hooks, dict):
        line = doc.line("hooks")
        raise FirstbellError("has hooks that are no object", path=plugin.hooks_file, line=line)
    groups = hooks.get(event, [])
    if not isinstance(groups, list):
        line = doc.line("hooks", event)
        raise FirstbellError(f"has a {event} that is no list", path=plugin.hooks_file, line=line)
    return groups


def _edited(plugin: Plugin, text: str, event: str, groups: list[Any] | None) -> str:
    edit = Edit(plugin.hooks_file, ("hooks", event), groups)
    return editor.edited(text, edit, "json", goes_last=True)
