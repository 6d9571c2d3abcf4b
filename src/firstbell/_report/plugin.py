"""Where the plugin is installed, and what `firstbell plugin` has done."""

import json
import shlex
from contextlib import suppress
from importlib import metadata
from typing import Any
from urllib.parse import unquote, urlsplit

from .._hosts.host import Host
from .._model.text import Line
from . import fixes
from .style import Style


def lines(action: str | None, states: list[tuple[Host, dict[str, Any]]]) -> list[Line]:
    found = []
    for host, state in states:
        style = Style(home=host.launch.where.home if host.launch.where else "")
        if plugin := host.plugin():
            said, colour = _state(action, host, state), "good" if state["changed"] else ""
            if action and state["changed"]:
                then = plugin.then if action == "install" else ""
                said += f" {then or fixes.restart(host)}"
            found += style.paragraph(f"{host.title}: {said}", style=colour, hang=2)
        else:
            commands = host.own_commands[action or "list"]
            found.append(Line(f"{host.title} keeps its plugins itself. Run:"))
            found += [Line(f"  {command.replace('SOURCE', _source())}") for command in commands]
    return found


def _source() -> str:
    """The clone or the repository that pip installed firstbell from, or else a stand-in for it."""
    with suppress(metadata.PackageNotFoundError, ValueError):
        origin = json.loads(metadata.distribution("firstbell").read_text("direct_url.json") or "")
        url = urlsplit(origin["url"])
        if "archive_info" not in origin:
            return shlex.quote(unquote(url.path) if url.scheme == "file" else origin["url"])
    return "./    # in firstbell's clone; or give its git URL"


def _state(action: str | None, host: Host, state: dict[str, Any]) -> str:
    install = f"`firstbell plugin install {host.launch.name}`"
    if state["state"] == "installed":
        already = " already" if action and not state["changed"] else ""
        return f"installed{already}, in {state['folder']}."
    if state["state"] == "out of date":
        return f"installed by another copy of firstbell, or changed since. {install} renews it."
    if action:
        return "uninstalled." if state["changed"] else "not installed."
    return f"not installed. {install} does that."
