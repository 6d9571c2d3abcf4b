"""What Gemini CLI leaves out: all of a folder that is not trusted, and servers that are off."""

import json
import os
import stat
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..._files import disk
from ..._files.jsondoc import items, table
from ..._model.calls import Bash, Tool
from ..._model.errors import FirstbellError
from ..._model.plan import Plan
from ..._model.servers import Server
from ..engine import levers
from ..engine.reader import Reader
from ..engine.stack import File

_NOT_TRUSTED = "the folder is not trusted by Gemini CLI"
_CURE = "Trust the folder when Gemini CLI asks, or set GEMINI_CLI_TRUST_WORKSPACE=true."


def of_file(reader: Reader, file: File) -> File:
    if file.role == "project" and not _is_trusted(reader):
        return file._replace(ignored=_NOT_TRUSTED, cure=_CURE)
    if file.role in ("system", "managed") and _is_open_to_others(file.doc.path):
        reason = "anyone may write to a folder above it"
        return file._replace(ignored=reason, cure="Take that right away, with chmod o-w.")
    return file


def starts_no_server(reader: Reader) -> tuple[str, str] | None:
    return None if _is_trusted(reader) else (_NOT_TRUSTED, _CURE)


def with_warning(reader: Reader, plan: Plan, call: Bash | Tool, server: str) -> Plan:
    """The user's servers keep their timers, since a flag can skip trust."""
    if _is_trusted(reader):
        return plan
    warnings = []
    if reader.launch.mode != "interactive" and any(file.ignored for file in reader.stack.files):
        warnings.append("In a folder that is not trusted, `gemini -p` runs only with --skip-trust.")
    if server in reader.entries:
        warnings.append(
            "This folder is not trusted, so Gemini CLI starts no MCP server here, unless it is "
            f"run with --skip-trust. {_CURE}"
        )
    return replace(plan, warnings=(*warnings, *plan.warnings))


def switched_off(reader: Reader, server: Server) -> str:
    allowed = reader.stack.first("mcp", "allowed")
    if allowed and items(allowed.value) and server.name not in allowed.value:
        return "mcp.allowed does not list it"
    if any(server.name in items(each.value) for each in reader.stack.written("mcp", "excluded")):
        return "mcp.excluded lists it"
    switches = _json(_beside_settings(reader, "mcp-server-enablement.json"))
    is_off = table(switches.get(server.name.lower())).get("enabled") is False
    return "`gemini mcp disable` has turned it off" if is_off else ""


def env_file(reader: Reader) -> str:
    """Only the nearest is loaded."""
    where = reader.launch.where
    assert where
    for folder in (*(where.upwards() if _is_trusted(reader) else ()), where.home):
        for path in (os.path.join(folder, ".gemini", ".env"), os.path.join(folder, ".env")):
            if os.path.isfile(path):
                return path
    return ""


def _is_trusted(reader: Reader) -> bool:
    where = reader.launch.where
    if where is None or where.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return True
    switches = reader.stack.written("security", "folderTrust", "enabled")
    if next((each.value for each in switches if each.file.role != "project"), True) is False:
        return True
    moved = where.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    levels = {}
    for folder, level in _json(moved or _beside_settings(reader, "trustedFolders.json")).items():
        is_parent = level == "TRUST_PARENT"
        levels[os.path.dirname(folder) if is_parent else os.path.normpath(folder)] = level
    nearest = next((levels[folder] for folder in where.upwards() if folder in levels), None)
    return nearest in ("TRUST_FOLDER", "TRUST_PARENT")


def _is_open_to_others(path: str) -> bool:
    """In a sticky folder, such as /tmp, nobody can replace another's file. That was not tried."""
    modes = [folder.stat().st_mode for folder in Path(path).parents if folder.exists()]
    return os.name == "posix" and any(m & stat.S_IWOTH and not m & stat.S_ISVTX for m in modes)


def _beside_settings(reader: Reader, name: str) -> str:
    settings = levers.usual_file(reader) if reader.launch.where else None
    return os.path.join(os.path.dirname(settings), name) if settings else ""


def _json(path: str) -> dict[str, Any]:
    try:
        return table(json.loads(disk.read(path)))
    except (FirstbellError, ValueError, RecursionError):
        return {}
