"""A session as plain functions. Agent frameworks make tools of their types and docstrings."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, ParamSpec

from ..._model.errors import FirstbellError
from ..runner import Runner
from .bash_tool import BashTool
from .task_tools import Description

P = ParamSpec("P")
Function = Callable[..., Coroutine[Any, Any, str]]


def of(runner: Runner, *, interactive: bool) -> list[Function]:
    shell = BashTool(runner, interactive=interactive)
    tasks = shell.tasks

    async def ask(name: str, **arguments: object) -> str:
        return "".join((await tasks.call(name, arguments)).texts)

    async def bash(
        command: str, timeout: float | None = None, run_in_background: bool = False
    ) -> str:
        return await bash_with_tty(command, timeout, run_in_background)

    async def bash_with_tty(
        command: str,
        timeout: float | None = None,
        run_in_background: bool = False,
        tty: bool = False,
    ) -> str:
        arguments = {"command": command, "timeout": timeout, "run_in_background": run_in_background}
        return "".join((await shell.call(arguments | {"tty": tty})).texts)

    async def task_wait(
        id: str, round: int | None = None, until: str | None = None, timeout: float | None = None
    ) -> str:
        return await ask(tasks.wait, id=id, until=until, timeout=timeout)

    async def task_write(id: str, text: str) -> str:
        return await ask(tasks.write, id=id, text=text)

    async def task_stop(id: str) -> str:
        return await ask(tasks.stop, id=id)

    async def task_read(
        id: str, offset: int | None = None, limit: int | None = None, pattern: str | None = None
    ) -> str:
        return await ask(tasks.read, id=id, offset=offset, limit=limit, pattern=pattern)

    descriptions = [shell.description(), *tasks.descriptions()]
    functions: list[Function] = [bash, task_wait, task_stop, task_read]
    if interactive:
        functions = [bash_with_tty, *functions[1:], task_write]
    return [_as_tool(*pair) for pair in zip(functions, descriptions, strict=True)]


def _as_tool(function: Callable[P, Awaitable[str]], description: Description) -> Function:
    signature = inspect.signature(function)

    @functools.wraps(function)
    async def tool(*args: P.args, **kwargs: P.kwargs) -> str:
        # A model's mistake comes back as text, so that it can mend it.
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            return f"{description.name} takes {', '.join(signature.parameters)}: {error}."
        try:
            return await function(*args, **kwargs)
        except FirstbellError as error:
            return str(error)

    arguments = [f"    {name}: {about}" for name, (_, about) in description.parameters.items()]
    tool.__name__ = tool.__qualname__ = description.name
    tool.__doc__ = "\n".join([description.text, "", "Args:", *arguments])
    return tool
