"""`task_wait`, `task_stop` and their kin, for `session.functions()`, `serve` and `wrap`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ..._model import durations, terminal
from ..._model.errors import FirstbellError
from ..._model.output import OutputRules
from ..._model.results import Result
from ..handle import Handle
from ..store import Store
from ..tasks import TaskTable
from . import reading

_ID = ("string", "The ID from the receipt, or from the notice of a saved output.")
_UNTIL = (
    "string",
    "Return as soon as the output matches this regular expression, such as a server's "
    "'listening on' or a prompt. The search goes on from the last match, or from what you typed.",
)
_TIMEOUT = ("number", "Return sooner: after this many milliseconds.")
_WRITE = "Type into the terminal of a command that was started with tty. Then wait for its answer."
_TEXT = ("string", "End a line with \\n. The character U+0003 is Ctrl-C, and U+0004 is Ctrl-D.")
_SUSPICIOUS_MS = 100


class Description(NamedTuple):
    name: str
    text: str
    parameters: Mapping[str, tuple[str, str]]  # each with its JSON type
    required: int = 1  # how many of them


class Reply(NamedTuple):
    """What a model is told."""

    texts: list[str]
    is_error: bool = False


class TaskTools:
    """Each tool's name starts with `prefix`. A wait returns after `within` seconds at most.

    Only a command has output while it runs, and so only its wait takes a pattern.
    """

    def __init__(
        self,
        table: TaskTable,
        store: Store,
        within: float,
        rules: OutputRules,
        prefix: str = "",
        *,
        of_commands: bool = False,
        is_interactive: bool = False,
    ) -> None:
        self.table = table
        self.within = within
        self.wait = f"{prefix}task_wait"
        self.stop = f"{prefix}task_stop"
        self.read = f"{prefix}task_read"
        self.write = f"{prefix}task_write"
        self.names = (self.wait, self.stop, self.read, *[self.write] * is_interactive)
        self._of_commands = of_commands
        self._store = store
        # A page must itself fit under the limit that made the output be saved.
        cuts = [cut for cut in rules.cuts if cut.only != "failure" and cut.limit.unit != "lines"]
        self.page = max(1, min([reading.PAGE, *(cut.limit.size for cut in cuts)]))

    def descriptions(self) -> list[Description]:
        wait = (
            "Wait for a call that was moved to the background, and get its result. This returns "
            f"within {durations.show(self.within)}. If it says that the call is still running, "
            "call it again. It never restarts the work, and can be repeated after the end."
        )
        read = (
            "Read a saved output page by page, or search it. Use it when a result was too large "
            "to show whole, or to see what a running command has written so far."
        )
        a_round = "As the latest receipt gives it. It only tells one wait from the next."
        of_read = {
            "id": _ID,
            "offset": ("integer", "The character to start at. Default 0."),
            "limit": ("integer", f"How many characters. The default and the most is {self.page}."),
            "pattern": (
                "string",
                "A regular expression. Matching lines are given, with their offsets.",
            ),
        }
        of_wait = {"id": _ID, "round": ("integer", a_round)}
        if self._of_commands:
            wait += " While it runs, you get the output that is new since you last looked."
            of_wait |= {"until": _UNTIL, "timeout": _TIMEOUT}
        found = [
            Description(self.wait, wait, of_wait),
            Description(self.stop, "Stop a call that is running in the background.", {"id": _ID}),
            Description(self.read, read, of_read),
            Description(self.write, _WRITE, {"id": _ID, "text": _TEXT}, required=2),
        ]
        return found[: len(self.names)]

    def next_step(self, task_id: str, waits: int = 0) -> str:
        """Hosts take a few equal calls in a row for a loop, and end the turn. So no two are."""
        arguments = f'"id": "{task_id}", "round": {waits + 1}' if waits else f'"id": "{task_id}"'
        return (
            f"Next, call {self.wait} with {{{arguments}}}, and go on so until the result comes. "
            "Do not make the original call again: that would run it twice."
        )

    def how_to_read(self, task_id: str) -> str:
        return f'Read or search all of it with {self.read}, {{"id": "{task_id}"}} (ID: {task_id}).'

    async def call(self, name: str, arguments: Mapping[str, object]) -> Reply:
        """A model's mistake raises `FirstbellError`."""
        task_id = str(arguments.get("id"))
        if not (task_id in self.table or (self._of_commands and self.table.recall(task_id))):
            raise FirstbellError(
                f"No task has the id {task_id[:40]!r}. Saved tasks are kept for a week."
            )
        job = self.table.get(task_id)
        if name == self.read:
            return await self._page(task_id, arguments, job)
        if job is None:
            return Reply([f"That call has ended. {self.how_to_read(task_id)}"])
        if name == self.stop:
            return self.present(job, await job.stop())._replace(is_error=False)
        if name == self.write:
            return await self._type(job, arguments.get("text"))
        job.waits += 1
        return await self._wait(job, arguments.get("until"), arguments.get("timeout"))

    def present(self, job: Handle, result: Result) -> Reply:
        notes = [warning for warning in result.warnings if warning not in result.text]
        if result.status == "background":
            return Reply(["\n".join([result.text, *notes, self._what_next(job)])])
        if result.path and result.bell:
            notes.append(self.how_to_read(job.id))
        # The notes go first, so that the end of the output stays last.
        text = "\n".join(filter(None, [*notes, result.text])) or "(no output)"
        return Reply([text], is_error=result.status != "ok")

    def _what_next(self, job: Handle) -> str:
        said = self.next_step(job.id, job.waits)
        if not self._of_commands:
            return said
        if job.has_terminal and self.write in self.names:
            return f"{self.write} answers it, if it asks for input. {said}"
        return f"If it never ends, as a server, wait only with until. {said}"

    async def _wait(self, job: Handle, until: object, timeout: object) -> Reply:
        if not isinstance(until, str | None) or not isinstance(timeout, int | float | None):
            raise FirstbellError("until is a string, and timeout a number of milliseconds.")
        seconds = min(timeout / 1000, self.within) if timeout and timeout > 0 else self.within
        matched_to = job.matched_to
        result = await job.wait(timeout=seconds, until=until, only_new=True)
        if result.status == "background" and job.matched_to > matched_to:
            return Reply([result.text])  # it has what it waited for
        if timeout and 0 < timeout < _SUSPICIOUS_MS and result.status == "background":
            result = replace(result, warnings=(*result.warnings, "timeout is in milliseconds."))
        return self.present(job, result)

    async def _type(self, job: Handle, text: object) -> Reply:
        if not isinstance(text, str):
            raise FirstbellError(f"{self.write} takes text, as a string.")
        before = job.size
        await job.write(text)
        job.matched_to = max(job.matched_to, before)  # an earlier prompt is no answer to this
        return Reply([f"Typed. {self.wait}, with until or a timeout, gives what it prints."])

    async def _page(
        self, task_id: str, arguments: Mapping[str, object], job: Handle | None
    ) -> Reply:
        """The text, then a note if that is not all."""
        path, is_running = self._store.output(task_id), bool(job and not job.done)
        running = " The call is still running." if is_running else ""
        if not os.path.exists(path):
            raise FirstbellError(
                f"No output is saved for that call.{running} {self.wait} gives its result."
            )
        offset, limit, pattern = map(arguments.get, ("offset", "limit", "pattern"))
        within = min(reading.SEARCH_S, max(2, self.within))
        page = await reading.read(path, offset, limit, pattern, most=self.page, within=within)
        if job and job.has_terminal:
            page = page._replace(text=terminal.render(page.text))
        if pattern or (page.text and page.goes_on_at is None and not is_running):
            return Reply([page.text])
        if page.goes_on_at is not None:
            note = f"More follows: go on from offset {page.goes_on_at}."
        elif is_running:
            note = "That is all so far."
        else:
            note = "That offset is past the end."
        return Reply([part for part in (page.text, f"\n[{note}{running}]") if part])
