"""Whether a transcript's answer is an incident. Quoting a timer's message does not make one."""

import re

from .._files.jsondoc import is_number, table
from .._layers.claude_code import symptoms
from .._model.symptoms import Cause
from . import messages
from .incident import Sighting
from .transcripts import Answer, Notice

_STOPPED = re.compile(
    r"(?:Error: )?(?:Exit code (?:143|137)\n)?Command timed out after [^\n]{1,30}"
)
_CUT = re.compile(r"\n\.\.\. \[[0-9,]+ (?:characters|lines) truncated\] \.\.\.\n")
_TASK = re.compile(r"(?:\(ID: |with ID: |as task )(\w+)")
_SAVED = "<persisted-output>"
_EXCERPT_AT_LEAST = 9_000


def sightings(answer: Answer) -> list[Sighting]:
    return _command(answer) if answer.use.tool == "Bash" else _tool(answer)


def task_of(answer: Answer) -> str | None:
    recorded = table(answer.record).get("backgroundTaskId")
    found = _TASK.findall(answer.text[-1500:])
    return str(recorded) if recorded else found[-1] if found else None


def ending(notice: Notice) -> list[Sighting]:
    """The timer, if any, that ended a background task."""
    if notice.status == "completed":
        return []
    # A summary quotes the command, which may say anything.
    own = notice.text if notice.text.startswith("Task failed") else notice.text.rpartition('"')[2]
    return messages.in_message(own)


def _only(text: str, *causes: Cause) -> list[Sighting]:
    return [seen for seen in messages.in_message(text) if seen.causes[0] in causes]


def _waited(answer: Answer, receipts: list[Sighting]) -> list[Sighting]:
    """A receipt that came sooner than its own time is only quoted."""
    return [seen for seen in receipts if answer.at - answer.use.at >= (seen.seconds or 0) - 1]


def _is_cut(text: str) -> bool:
    middle = len(text) // 2
    return len(text) > _EXCERPT_AT_LEAST and bool(_CUT.search(text, middle - 200, middle + 200))


def _command(answer: Answer) -> list[Sighting]:
    text, record = answer.text, answer.record
    if answer.error:
        stopped = _STOPPED.match(text)
        found = messages.in_message(stopped[0]) if stopped else []
        if text.startswith("Exit code 137\nCommand killed"):
            found += _only(text[:200], symptoms.CAP)
        return found + [Sighting((symptoms.EXCERPT,))] * _is_cut(text)
    if not isinstance(record, dict):  # a subagent's rows may have no record
        receipts = _only(text[-1200:], symptoms.MOVED) if "moved to the background" in text else []
        return _waited(answer, receipts) or [Sighting((symptoms.INLINE,))] * text.startswith(_SAVED)
    if is_number(record.get("timedOutAfterMs")):
        return [Sighting((symptoms.MOVED,), min(max(0, record["timedOutAfterMs"]), 1e12) / 1000)]
    if record.get("backgroundTaskId") and not answer.use.background:
        by_hand = record.get("backgroundedByUser") or "manually" in text[-1200:]
        return (
            [] if by_hand else _only(text[-1200:], symptoms.MOVED) or [Sighting((symptoms.MOVED,))]
        )
    if saved := record.get("persistedOutputPath"):
        return [Sighting((symptoms.INLINE,), path=str(saved)[:500])]
    return []


def _tool(answer: Answer) -> list[Sighting]:
    text = answer.text
    if answer.error:
        # A tool that runs commands may well say that one of them timed out.
        found = messages.in_message(text[:600])
        found = [seen for seen in found if not seen.causes[0].name.startswith("bash.")]
        return found or [Sighting((symptoms.ERROR_EXCERPT,))] * _is_cut(text)
    if text.startswith('MCP tool "'):
        return _waited(answer, _only(text[:400], symptoms.BACKGROUND))
    if text.startswith("Error: result ("):
        return _only(text[:900], symptoms.TOKENS)
    if text.startswith(_SAVED):
        found = _only(text[:900].partition("Preview")[0], symptoms.CHARS, symptoms.INLINE)
        return [seen._replace(causes=(symptoms.CHARS,)) for seen in found]
    return _only(text[-500:], symptoms.TOKENS_CUT) if "\n[OUTPUT TRUNCATED" in text[-500:] else []
