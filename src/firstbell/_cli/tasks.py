import sys

import click

from .._model import durations
from .._model.text import counted, one_line
from .._runtime import require_posix
from .._runtime.detached.records import Records
from .._runtime.store import Store
from . import options, out, outcome


@click.group("tasks", invoke_without_command=True)
@options.as_json
@options.ignored_managed_dir
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """List the calls that `run` moved to the background, and those that are detached.

    \b
      firstbell tasks
      firstbell tasks wait ID --timeout 5m
    """
    require_posix()
    if ctx.invoked_subcommand:
        return
    tasks, warnings = Records().list()
    for warning in warnings:
        out.error(warning)
    if as_json:
        out.json({"tasks": tasks})
        return
    rows = [f"{'ID':12}{'STATUS':12}{'TIME':10}CALL"] if tasks else ["No tasks."]
    for task in tasks:
        elapsed = durations.show(round(task["elapsed_s"], 1))
        rows.append(f"{task['id']:12}{task['status']:12}{elapsed:10}{one_line(task['call'], 45)}")
    out.text("\n".join(rows))


@command.command()
@click.argument("task_id", metavar="ID")
@options.duration("--timeout", "Give up waiting after this long. The task runs on.")
@options.as_json
@options.ignored_managed_dir
def wait(task_id: str, timeout: float | None, as_json: bool) -> None:
    """Wait for a task, and exit as `run` would have."""
    records = Records()
    task = records.wait(task_id, timeout)
    outcome.report(task, as_json)
    ours = task["status"] == "failed" and records.failed_on_our_side(task_id)
    sys.exit(outcome.status(task, ours))


@command.command()
@click.argument("task_id", metavar="ID")
@options.as_json
@options.ignored_managed_dir
def stop(task_id: str, as_json: bool) -> None:
    """Stop a task and everything that it started."""
    outcome.report(Records().stop(task_id), as_json)


@command.command()
@click.argument("task_id", metavar="ID")
@options.as_json
@options.ignored_managed_dir
def show(task_id: str, as_json: bool) -> None:
    """Show a task's result, or its latest output."""
    outcome.report(Records().show(task_id), as_json)


@command.command()
@click.argument("task_id", metavar="ID")
@click.argument("line")
@click.option("--no-enter", is_flag=True, help="Type only that, as for a single key.")
@options.ignored_managed_dir
def write(task_id: str, line: str, no_enter: bool) -> None:
    """Type a line into the terminal of a task that has one."""
    import asyncio

    from .._runtime.detached.stored import Supervised

    asyncio.run(Supervised(Store(), task_id).write(line if no_enter else f"{line}\n"))


@command.command()
@options.as_json
@options.ignored_managed_dir
def clear(as_json: bool) -> None:
    """Delete saved output and finished tasks. Running tasks and logins stay."""
    files, size = Store().clear()
    if as_json:
        out.json({"files": files, "bytes": size})
    else:
        out.text(f"Deleted {counted(files, 'file')}, {size / 1e6:.1f} MB.")
