"""The tool `bash`, for `session.functions()` and `serve`. Its description comes from the plan."""

from collections.abc import Mapping

from ..._model import durations, wrapping
from ..._model.calls import Bash
from ..._model.errors import FirstbellError
from ..._model.plan import ANY_COMMAND, Plan
from ..runner import Runner
from .task_tools import Description, Reply, TaskTools

_TTY = (
    "Give it a terminal, for a prompt, a REPL, or a program that holds its output back without "
    "one. Use run_in_background with it, and then task_wait and task_write."
)


class BashTool:
    """With `within`, a call is answered after that many seconds at most, whatever its timeout."""

    def __init__(self, runner: Runner, within: float | None = None, *, interactive: bool) -> None:
        self._is_interactive = interactive
        self._runner = runner
        self._within = within
        rules = runner.plan_command(ANY_COMMAND).output
        longest_wait = wrapping.ANSWER_WITHIN if within is None else within
        self.tasks = TaskTools(
            runner.table,
            runner.store,
            longest_wait,
            rules,
            of_commands=True,
            is_interactive=interactive,
        )

    async def call(self, arguments: Mapping[str, object]) -> Reply:
        early = None if self._within is None else wrapping.answer_early(self._within)
        job = self._runner.start(_asked_for(arguments, self._is_interactive), early)
        result = await self._runner.follow(job, only_new=True)
        if result.path and not job.moved:
            self._runner.table.add(job)  # so that its saved output can be read
        return self.tasks.present(job, result)

    def description(self) -> Description:
        plan = self._runner.plan_command(ANY_COMMAND)
        keeps = self._runner.options.keep_env
        variables = "so do exported variables" if keeps else "variables do not"
        sentences = [
            "Run a command in bash, and get its output with stdout and stderr together.",
            "Without tty it reads no input." if self._is_interactive else "It reads no input.",
            f"The working folder carries over between calls; {variables}.",
            *self._about_timers(plan),
            _about_output(plan),
        ]
        parameters = {
            "command": ("string", "The shell command."),
            "timeout": ("number", _about_timeout(plan)),
            "run_in_background": ("boolean", "Get an ID at once, as for a server or a watcher."),
        }
        if self._is_interactive:
            parameters["tty"] = ("boolean", _TTY)
        return Description("bash", " ".join(sentences), parameters)

    def _about_timers(self, plan: Plan) -> list[str]:
        sentences = []
        moves = [timer.seconds for timer in plan.timers if timer.action == "background"]
        if self._within:
            moves.append(self._within)
        if moves:
            sentences.append(
                f"If it is still running after {durations.show(min(moves))}, it moves to the "
                "background and you get an ID: call task_wait with it, and do not run the command "
                "again."
            )
        if life := plan.timer("bash.background_limit"):
            sentences.append(
                f"In the background it is stopped after {durations.show(life.seconds)}."
            )
        if idle := plan.timer("bash.idle"):
            sentences.append(f"It is stopped after {durations.show(idle.seconds)} without output.")
        if plan.why_stopped:
            sentences.append("A command is stopped at its timeout.")
        elif kinds := self._runner.stopped_kinds():
            sentences.append(
                f"A command is stopped at its timeout if it {', or '.join(kinds)}. Others run on."
            )
        return sentences


def _about_output(plan: Plan) -> str:
    sizes = []
    for cut in plan.output.cuts:
        which = " for a failure" if cut.only == "failure" else ""
        sizes.append(f"{cut.limit.size} {cut.limit.unit}{which}")
    return (
        f"Output over {', or '.join(sizes)}, is shortened and saved whole: task_read pages and "
        "searches it."
    )


def _about_timeout(plan: Plan) -> str:
    timeout = plan.timer("bash.timeout")
    if timeout is None:
        return "It has no effect here."
    most = f", at most {plan.ceiling.seconds * 1000:.0f}" if plan.ceiling else ""
    return f"In milliseconds. Default {timeout.seconds * 1000:.0f}{most}."


def _asked_for(arguments: Mapping[str, object], is_interactive: bool) -> Bash:
    tty = is_interactive and (arguments.get("tty") or False)
    if not isinstance(tty, bool):
        raise FirstbellError("tty is a boolean.")
    command = arguments.get("command")
    timeout = arguments.get("timeout") or 0
    background = arguments.get("run_in_background") or False
    if not (
        isinstance(command, str)
        and isinstance(timeout, int | float)
        and timeout >= 0
        and isinstance(background, bool)
    ):
        raise FirstbellError(
            "bash takes command (a string), timeout (milliseconds, 0 or more) and "
            "run_in_background (a boolean)."
        )
    return Bash(
        command, timeout=min(timeout, durations.LONGEST) / 1000, background=background, tty=tty
    )
