"""The Bash tool and its tasks, as an MCP server on stdio."""

from .._config import Config
from .._layers.claude_code import bash
from .._model import durations
from .._model.calls import Bash
from .._model.errors import FirstbellError
from .._model.results import Result
from .._runtime.job import Job
from .._runtime.session import Session
from . import rpc, stdio, tasks
from .rpc import Json


class _Command:
    def __init__(self, job: Job) -> None:
        self._job = job

    @property
    def done(self) -> bool:
        return self._job.work.done()

    async def wait(self, request: Json, seconds: float) -> Json:
        return _present(await self._job.wait(timeout=seconds), self._job.id)

    async def stop(self) -> Json:
        return _present(await self._job.stop(), self._job.id) | {"isError": False}


def _present(result: Result, task_id: str) -> Json:
    notes = list(result.warnings)
    if result.status == "background":
        notes.append(tasks.next_step(task_id))
    elif result.path and result.bell:
        notes.append(tasks.how_to_read(task_id))
    # Notes go first when the text ends with the end of an output, which must stay last.
    parts = [result.text, *notes] if result.status == "background" else [*notes, result.text]
    text = "\n".join(filter(None, parts)) or "(no output)"
    return rpc.text(text, error=result.status in ("failed", "stopped"))


def _tool(session: Session, within: float) -> Json:
    session._refresh()
    setup = session._setup
    plan = bash.plan(setup, bash.ANY_COMMAND)
    usual, most = plan.timers[0].seconds, bash.ceiling(setup.settings)[0]
    life = "".join(
        f" There it is stopped after {durations.show(t.seconds)}." for t in plan.timers[1:]
    )
    stopped = (
        "A command is stopped at its timeout."
        if plan.why_stopped
        else (
            "A command that starts with sleep, runs git or has complex syntax may be stopped at "
            "its timeout; any other runs on."
        )
    )
    return rpc.tool(
        "bash",
        "Run a command in bash, and get its output with stdout and stderr together. It reads no "
        "input. The working folder carries over between calls; variables do not. If it is still "
        f"running after {durations.show(min(usual, within))}, it moves to the background and you "
        f"get an ID: call task_wait with it, and do not run the command again.{life} {stopped} "
        f"Output over {plan.limits.inline.size} characters, or {plan.limits.failure_excerpt.size} "
        "for a failure, is shortened and saved whole: task_read pages and searches it.",
        ["command"],
        command=("string", "The shell command."),
        timeout=(
            "number",
            f"In milliseconds. Default {usual * 1000:.0f}, at most {most * 1000:.0f}.",
        ),
        run_in_background=("boolean", "Get an ID at once, as for a server or a watcher."),
    )


def _call(arguments: Json) -> Bash:
    command, timeout = arguments.get("command"), arguments.get("timeout") or 0
    background = arguments.get("run_in_background") or False
    if not (
        isinstance(command, str)
        and isinstance(timeout, int | float)
        and isinstance(background, bool)
    ):
        raise FirstbellError(
            "bash takes command (a string), timeout (milliseconds) and run_in_background (a "
            "boolean)."
        )
    return Bash(command, timeout=min(timeout, durations.LONGEST) / 1000, background=background)


async def serve(config: Config, within: float) -> None:
    async with Session(config) as session:
        known = tasks.Tasks(session._store, within, bash.limits(config._setup.settings).inline.size)

        async def run(arguments: Json) -> Json:
            job = session._start(_call(arguments), tasks.answer_early(within))
            result = await session._follow(job)
            if result.path:
                known.add(job.id, _Command(job))
            return _present(result, job.id)

        async def handle(request: Json) -> Json:
            if request["method"] != "tools/call":
                listed = (
                    [_tool(session, within), *known.tools()]
                    if request["method"] == "tools/list"
                    else []
                )
                return rpc.routine(request, "firstbell", listed)
            name = rpc.params(request).get("name")
            if name in tasks.NAMES:
                return rpc.answer(request, await known.call(request))
            if name != "bash":
                return rpc.refuse(request, rpc.INVALID_PARAMS, "Unknown tool")
            try:
                return rpc.answer(request, await run(rpc.arguments(request)))
            except FirstbellError as error:
                return rpc.answer(request, rpc.text(str(error), error=True))

        await stdio.serve(handle)
