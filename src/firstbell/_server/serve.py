"""The Bash tool and its tasks, as an MCP server on stdio."""

from .._config import Config
from .._model import durations, wrapping
from .._model.calls import Bash
from .._model.errors import FirstbellError
from .._model.plan import ANY_COMMAND, Plan
from .._model.results import Result
from .._runtime.job import Job
from .._runtime.runner import Runner
from . import rpc, stdio, tasks
from .rpc import Json


class _Command:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._waits = 0

    @property
    def done(self) -> bool:
        return self._job.done

    async def collect(self, request: Json, seconds: float) -> Json:
        self._waits += 1
        return _present(await self._job.wait(timeout=seconds), self._job.id, self._waits)

    async def cancel(self) -> Json:
        return _present(await self._job.stop(), self._job.id) | {"isError": False}


def _present(result: Result, task_id: str, waits: int = 0) -> Json:
    notes = list(result.warnings)
    if result.status == "background":
        notes.append(tasks.next_step(task_id, waits))
    elif result.path and result.bell:
        notes.append(tasks.how_to_read(task_id))
    # Notes go first when the text ends with the end of an output, which must stay last.
    parts = [result.text, *notes] if result.status == "background" else [*notes, result.text]
    text = "\n".join(filter(None, parts)) or "(no output)"
    return rpc.text(text, error=result.status in ("failed", "stopped"))


def _tool(plan: Plan, within: float) -> Json:
    timeout, life = plan.timer("bash.timeout"), plan.timer("bash.background_limit")
    moves_after = min(timeout.seconds, within) if timeout else within
    said = [
        "Run a command in bash, and get its output with stdout and stderr together. It reads no "
        "input. The working folder carries over between calls; variables do not. If it is still "
        f"running after {durations.show(moves_after)}, it moves to the background and you "
        "get an ID: call task_wait with it, and do not run the command again."
    ]
    if life:
        said.append(f"There it is stopped after {durations.show(life.seconds)}.")
    if plan.why_stopped:
        said.append("A command is stopped at its timeout.")
    else:
        said.append(
            "A command that starts with sleep, runs git or has complex syntax may be stopped at "
            "its timeout; any other runs on."
        )
    sizes = [
        f"{cut.limit.size} {cut.limit.unit}{' for a failure' if cut.only == 'failure' else ''}"
        for cut in plan.output.cuts
    ]
    said.append(
        f"Output over {', or '.join(sizes)}, is shortened and saved whole: task_read pages and "
        "searches it."
    )
    about_timeout = "In milliseconds."
    if timeout:
        about_timeout += f" Default {timeout.seconds * 1000:.0f}"
        about_timeout += f", at most {plan.ceiling.seconds * 1000:.0f}." if plan.ceiling else "."
    return rpc.tool(
        "bash",
        " ".join(said),
        ["command"],
        command=("string", "The shell command."),
        timeout=("number", about_timeout),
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
    async with Runner(config) as runner:
        known = tasks.Tasks(runner.store, within, runner.plan_command(ANY_COMMAND).output)

        async def run(arguments: Json) -> Json:
            job = runner.start(_call(arguments), wrapping.answer_early(within))
            result = await runner.follow(job)
            if result.path:
                known.add(job.id, _Command(job))
            return _present(result, job.id)

        async def handle(request: Json) -> Json:
            if request["method"] != "tools/call":
                bash = _tool(runner.plan_command(ANY_COMMAND), within)
                return rpc.routine(request, "firstbell", [bash, *known.tools()])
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
