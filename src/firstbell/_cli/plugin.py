"""`firstbell plugin`: puts the hooks that name a cut into a host, and takes them out."""

import os
import shutil
import sys
from typing import Any

import click

from .._files.snapshot import Snapshot, until_saved
from .._hosts import installing, registry
from .._hosts.host import Host, Launch, Where
from .._model.errors import FirstbellError
from .._model.hooks import Plugin
from .._report import plugin as report
from .._runtime import notes
from . import options, out


@click.command("plugin")
@click.argument("action", type=click.Choice(["install", "uninstall"]), required=False)
@click.argument("names", metavar="[HOST]...", nargs=-1, shell_complete=options.hosts_that_begin)
@options.as_json
@options.managed_dir
def command(
    action: str | None, names: tuple[str, ...], as_json: bool, managed_dir: str | None
) -> None:
    """Have your agent name a timeout or output limit the moment it cuts a call.

    HOST is gemini, opencode or codex; without one, it is each that you use. For claude-code, its
    own commands are shown. With no action, this says where the plugin is installed.

    \b
      firstbell plugin install gemini
      firstbell plugin uninstall
    """
    managed = os.path.abspath(managed_dir) if managed_dir else None
    hosts = _hosts(names, Where(os.getcwd(), dict(os.environ), managed))
    if action == "install" and not names:
        hosts = [host for host in hosts if _is_in_use(host)]
        if not hosts:
            raise FirstbellError("none of the hosts that have a plugin was found here. Name one")
    elif action == "uninstall" and not names:
        hosts = [host for host in hosts if _is_in_use(host)] or hosts
    states = [_carry_out(action, host) for host in hosts]
    if as_json:
        out.json({"plugins": states})
    else:
        out.lines(report.lines(action, list(zip(hosts, states, strict=True))))


def _hosts(names: tuple[str, ...], where: Where) -> list[Host]:
    every = (registry.start(Launch(name, where=where)) for name in registry.with_a_plugin())
    known = {host.launch.name: host for host in every}
    for name in names:
        if name.lower() not in known:
            raise FirstbellError(f"there is a plugin for {', '.join(known)}; not for {name[:40]!r}")
    return [known[name.lower()] for name in names] or list(known.values())


def _is_in_use(host: Host) -> bool:
    plugin = host.plugin()
    return host.is_here or host.is_installed or bool(plugin and installing.is_there(plugin))


def _carry_out(action: str | None, host: Host) -> dict[str, Any]:
    plugin, changed = host.plugin(), []
    if plugin is None:
        return {"host": host.launch.name, "state": "unknown", "folder": None, "changed": []}
    if action == "install":
        if plugin.hooks_file and (sys.platform == "win32" or not shutil.which("sh")):
            raise FirstbellError(f"the plugin for {host.title} needs a POSIX system with sh")
        changed = until_saved(lambda: _saved(_wanted(host, plugin)))
    elif action == "uninstall":
        changed = until_saved(lambda: installing.remove(plugin))
    if not installing.is_there(plugin):
        state = "not installed"
    else:
        state = "out of date" if _wanted(host, plugin).drafts else "installed"
    return {"host": host.launch.name, "state": state, "folder": plugin.folder, "changed": changed}


def _wanted(host: Host, plugin: Plugin) -> Snapshot:
    """A host's PATH may lack firstbell. And with -P, a project's own modules are not imported."""
    folder = notes.usual_folder()
    words = [sys.executable, "-P", "-m", "firstbell", "hook"]
    words += ["--host", host.launch.name, "--notes", folder]
    if host.launch.where and host.launch.where.managed:
        words += ["--managed-dir", host.launch.where.managed]
    return installing.installed(plugin, words, folder)


def _saved(snapshot: Snapshot) -> list[str]:
    snapshot.save()
    return [draft.path for draft in snapshot.drafts]
