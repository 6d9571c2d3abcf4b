"""What a hook event says has happened. A message counts only where the host puts its own."""

import json
import os
import re
from typing import Any

from ..._files.jsondoc import as_seconds, is_number, items, table
from ..._files.snapshot import Snapshot
from ..._model import output
from ..._model.calls import Bash, Tool
from ..._model.hooks import Happening, ReadBack
from ..._model.rules import is_version
from ..._model.symptoms import Recogniser, Sighting
from ..host import Launch
from . import names, symptoms
from .config import installed, numbers, sources
from .config.setup import Setup
from .records import outcomes, transcripts
from .records.transcripts import Answer, Use

Json = dict[str, Any]
_TASK_OF = re.compile(r"<summary>MCP task \w+ \(([^/()]{1,200})/")
_RELEASE = re.compile(r"claude-code_([0-9-]+)_")


def as_launched(launch: Launch) -> Launch:
    """A hook's environment has the values in force, merged. The files say who set each."""
    assert launch.where
    where, environ = launch.where, launch.where.environ
    if project := environ.get("CLAUDE_PROJECT_DIR"):
        where = where._replace(project=os.path.realpath(project))
    named = _RELEASE.match(environ.get("AI_AGENT", ""))
    version = named[1].replace("-", ".") if named else ""
    is_attended = environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") == "cli"
    launch = Launch(
        launch.name,
        version if is_version(version) else launch.version,
        "interactive" if is_attended else "print",
        where,
    )
    release = installed.release(launch)
    settings = Setup(release, launch, sources.places(where, release), Snapshot()).settings

    # A value that no file has is the shell's. One that beats a file's came with `--settings`.
    from_shell, from_flag = {}, {}
    for name in filter(environ.__contains__, names.VARIABLES):
        if (written := settings.winner(name)) is None:
            from_shell[name] = environ[name]
        elif numbers.spelled(written.value) != environ[name]:
            from_flag[name] = environ[name]
    flag = json.dumps({"env": from_flag}) if from_flag else None
    return launch._replace(variables=from_shell, where=where._replace(settings=flag))


def read(event: Json) -> Happening | None:
    match event.get("hook_event_name"):
        case "PostToolUse" | "PostToolUseFailure" if not event.get("is_interrupt"):
            return _of_call(event)
        case "UserPromptSubmit":
            return _of_notice(str(event.get("prompt")))
    return None


def _recognise(text: str) -> list[Sighting]:
    return Recogniser(symptoms.SYMPTOMS)(text)


def _of_call(event: Json) -> Happening | None:
    tool, given = str(event.get("tool_name")), table(event.get("tool_input"))
    call: Bash | Tool
    if tool == "Bash":
        command = str(given.get("command")).replace("\0", "")
        timeout, background = as_seconds(given.get("timeout")), bool(given.get("run_in_background"))
        call = Bash(command, timeout=timeout, background=background)
    elif tool.startswith("mcp__"):
        call = Tool(str(table(event.get("mcp_server")).get("name") or tool.split("__")[1]), "")
    else:
        return None
    response, error = event.get("tool_response"), str(event.get("error") or "")
    blocks = [table(block) for block in items(response)]
    result = "".join(str(block.get("text", "")) for block in blocks)
    text = error or (response if isinstance(response, str) else result)
    lasted = as_seconds(event["duration_ms"]) if is_number(event.get("duration_ms")) else 0
    use = Use("", tool, "", None, call.background, 0, "", 0)
    seen = outcomes.sightings(Answer(use, lasted, bool(error), text, response), _recognise)
    if isinstance(call, Bash) and not error and not table(response).get("timedOutAfterMs"):
        seen = [each for each in seen if each.causes[0] is symptoms.INLINE]  # not a move by a timer
    elif blocks:  # the host puts a string in the place of a result that it has saved
        seen = [each for each in seen if each.causes[0] is symptoms.BACKGROUND]
    if isinstance(call, Bash):
        return Happening(call, seen, lasted, read_back=_read_back(error) if error else None)
    is_only_text = all(block.get("type") == "text" for block in blocks)
    return Happening(call, seen, lasted, whole=result if is_only_text and not seen else "")


def _read_back(error: str) -> ReadBack:
    """An excerpt gives its gap in characters, so beyond ASCII its bytes are an estimate."""
    body = error.partition("\n")[2]
    size = float(len(output.encode(body)))
    left_out, marker = outcomes.gap_in(error)
    if marker:
        size += (left_out * size / len(body)) - marker
    return ReadBack(size, is_exact=body.isascii() or not marker)


def _of_notice(prompt: str) -> Happening | None:
    notice = transcripts.notice_in(prompt, at=0)
    if notice is None or not (seen := outcomes.ending(notice, _recognise)):
        return None
    task = _TASK_OF.search(prompt[:2000])
    return Happening(Tool(task[1], "") if task else Bash("true", background=True), seen)
