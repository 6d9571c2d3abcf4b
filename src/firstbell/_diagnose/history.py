"""The incidents in transcripts, and their summary."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from .._config import Config, reread
from .._files.jsondoc import is_number
from .._layers.claude_code import bash, names
from .._model import durations
from .._model.calls import Bash
from .._model.symptoms import FATES
from . import needs, outcomes
from .incident import Incident, Judge, Sighting
from .redaction import shorten
from .transcripts import Answer, Notice, Reader, Use

BUCKETS = (1, 3, 10, 30, 60, 120, 300, 600, 1800, 3600)
_MOST_TASKS = 10_000


class History:
    def __init__(
        self, config: Config, since: float = 0, advance: Callable[[int], None] = lambda _: None
    ) -> None:
        self._config = config
        self._since = since
        self._reader = Reader(advance)
        self._judges: dict[str, tuple[Config, Judge]] = {}
        # A resumed session copies earlier rows, so a call is known by its id and time.
        self._incidents: dict[tuple[str, float], Incident] = {}
        self._lost: dict[tuple[str, float], float] = {}
        self._needs: dict[needs.Kind, needs.Time] = {}
        self._times = {kind: [0] * (len(BUCKETS) + 1) for kind in ("bash", "mcp")}
        self._files = 0

    @property
    def incidents(self) -> list[Incident]:
        return [self._incidents[key] for key in sorted(self._incidents, key=lambda key: key[1])]

    def read(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._files += 1
            tasks: dict[str, tuple[Use, list[Sighting]]] = {}
            for event in self._reader.events(path):
                if isinstance(event, Notice):
                    if event.task in tasks:
                        self._ended(path, *tasks.pop(event.task), event)
                elif event.use.at >= self._since:
                    self._answered(path, event, tasks)

    def _answered(
        self, path: str, answer: Answer, tasks: dict[str, tuple[Use, list[Sighting]]]
    ) -> None:
        use = answer.use
        seen = outcomes.sightings(answer)
        moved = bool(seen) and seen[0].causes[0].fate == "moved"
        if (
            (moved or use.background)
            and (task := outcomes.task_of(answer))
            and len(tasks) < _MOST_TASKS
        ):
            tasks[task] = use, seen
        if not use.background:
            self._times["bash" if use.tool == "Bash" else "mcp"][
                bisect_left(BUCKETS, answer.at - use.at)
            ] += 1
        if seen and (use.id, use.at) not in self._incidents:
            self._record(path, use, seen, answer.at - use.at)

    def _ended(self, path: str, use: Use, earlier: list[Sighting], notice: Notice) -> None:
        took = max(0, notice.at - use.at)
        if stops := outcomes.ending(notice):
            self._record(path, use, stops, took, earlier)
        elif (incident := self._incidents.get((use.id, use.at))) and incident.still_running:
            ending = (
                f"It then ended in the background, {durations.show(round(took, 1))} after it began."
            )
            message = incident.message.replace(FATES["moved"][1], ending)
            self._incidents[use.id, use.at] = replace(
                incident, still_running=False, message=message
            )
            if notice.status in ("completed", "failed"):
                self._need(use, incident.causes[0], took, known=True)

    def _record(
        self,
        path: str,
        use: Use,
        seen: list[Sighting],
        after: float,
        earlier: Iterable[Sighting] = (),
    ) -> None:
        if use.version not in self._judges:
            config = reread(self._config, use.version)
            self._judges[use.version] = config, Judge(config, past=True)
        config, judge = self._judges[use.version]
        first, after = seen[0]._replace(server=_server(use)), round(max(0, after), 2)
        causes = judge.rank(first, after)
        if not causes:
            return
        timed = causes[0].fate not in ("saved", "lost")
        incident = judge.tell(first, causes, after if timed else None)
        also = [each.causes[0].name for each in (*seen[1:], *earlier)]
        incident = replace(
            incident,
            causes=tuple(dict.fromkeys([causes[0].name, *also, *incident.causes])),
            after_s=incident.after_s if timed else after,
            tool=use.tool[:200],
            call=shorten(use.command) or None,
            at=datetime.fromtimestamp(use.at, UTC).isoformat(timespec="seconds"),
            path=path,
            line=use.line,
        )
        if causes[0].name in ("bash.timeout", "bash.background_limit"):
            incident = _about_command(config, use, incident, causes[0].fate == "killed")
        self._incidents[use.id, use.at] = incident
        if timed and causes[0].fate != "moved":
            self._lost[use.id, use.at] = incident.after_s or 0
            self._need(use, causes[0].name, incident.after_s or 0, known=False)

    def _need(self, use: Use, cause: str, seconds: float, *, known: bool) -> None:
        asked = _own_timeout(use)
        kind = needs.Kind(cause, _server(use), bool(asked), asked > seconds + 1)
        time = needs.Time(min(seconds, 1e6), known)
        self._needs[kind] = max(self._needs.get(kind, time), time)

    def summary(self) -> dict[str, Any]:
        incidents = self.incidents
        repeats = Counter(each.call or each.tool for each in incidents)
        return {
            "files": self._files,
            "rows": self._reader.rows,
            "skipped_rows": self._reader.skipped,
            "calls": sum(map(sum, self._times.values())),
            "by_cause": dict(Counter(each.causes[0] for each in incidents).most_common()),
            "time_lost_s": round(sum(self._lost.values()), 2),
            "repeats": [{"call": call, "count": n} for call, n in repeats.most_common(10) if n > 1],
            "histogram": {"up_to_s": [*BUCKETS, None], **self._times},
            "changes": [
                change._asdict() for change in needs.changes(self._config._setup, self._needs)
            ],
        }


def _server(use: Use) -> str | None:
    return use.tool.split("__")[1][:100] if use.tool.startswith("mcp__") else None


def _own_timeout(use: Use) -> float:
    asked: Any = use.timeout_ms
    return (
        min(asked / 1000, durations.LONGEST)
        if use.command and is_number(asked) and 0 < asked < 1e300
        else 0
    )


def _about_command(config: Config, use: Use, incident: Incident, stopped: bool) -> Incident:
    name, said, suggestion = incident.causes[0], incident.message, incident.suggestion
    if asked := _own_timeout(use):
        clamped = name == "bash.timeout" and (incident.after_s or 0) < asked - 1
        said = f"{name} rang after {durations.show(incident.after_s or 0)}. "
        if clamped:
            said += (
                f"The model asked for {durations.show(asked)}, which was clamped to the ceiling."
            )
            suggestion = f"Raise {names.BASH_MAX}."
        else:
            said += f"The model's own timeout argument, {durations.show(asked)}, was the cause."
            suggestion = (
                f"Tell the model to ask for a longer timeout. {names.BASH_DEFAULT} does not apply "
                "when it gives its own."
            )
        said += f" {FATES['killed' if stopped else 'moved'][1]}"
    if stopped and name == "bash.timeout":
        why = bash.plan(config._setup, Bash(use.command.replace("\0", ""))).why_stopped
        said += (
            f" Under {config.host} it was stopped, not moved: "
            f"{why or f'{names.NO_BACKGROUND} was probably on'}."
        )
    return replace(incident, message=said, suggestion=suggestion)
