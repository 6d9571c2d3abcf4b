"""How `run` and `tasks` show a result."""

from typing import Any

from . import out


def report(result: dict[str, Any], as_json: bool) -> None:
    if as_json:
        out.json(result)
        return
    out.text(result["text"])
    for warning in result["warnings"]:
        out.error(warning)
    if count := len(result["attachments"]):
        out.error(f"{count} block(s) of the result are not text; --json has them.")
    if result["status"] == "background":
        out.error(f"follow it with: firstbell tasks wait {result['task']}")


def status(result: dict[str, Any], ours: bool) -> int:
    """`ours` says whether a failure with no exit code is firstbell's own."""
    if result["status"] == "stopped":
        return 124 if result["bell"] else 130
    if result["exit_code"] is not None:
        return int(result["exit_code"])
    return {"ok": 0, "background": 75}.get(result["status"], 125 if ours else 1)
