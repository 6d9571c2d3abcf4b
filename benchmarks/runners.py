"""Each way to run a command, as `await run(command, timeout)`, which gives what a model would see.

Each is used as its documentation shows. Only firstbell is asked to stop at the timeout, as the
others do, since its default is to move the command.
"""

import asyncio
import os
import subprocess
from contextlib import asynccontextmanager

import firstbell as fb


@asynccontextmanager
async def firstbell(tty=False):
    async with fb.Session(fb.load(".", managed_dir="managed")) as session:

        async def run(command, timeout):
            return (
                await session.run(fb.Bash(command, timeout=timeout, on_timeout="stop", tty=tty))
            ).text

        yield run


@asynccontextmanager
async def subprocess_run(threads=True):
    def blocking(command, timeout):
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        try:
            output = subprocess.run(["bash", "-c", command], timeout=timeout, **options).stdout
        except subprocess.TimeoutExpired as expired:
            output = expired.output or b""
        return output.decode(errors="replace")

    async def run(*call):
        return await asyncio.to_thread(blocking, *call) if threads else blocking(*call)

    yield run


@asynccontextmanager
async def asyncio_subprocess():
    async def run(command, timeout):
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        process = await asyncio.create_subprocess_exec("bash", "-c", command, **options)
        try:
            return (await asyncio.wait_for(process.communicate(), timeout))[0].decode(
                errors="replace"
            )
        except TimeoutError:
            return ""
        finally:
            if process.returncode is None:
                process.kill()

    yield run


@asynccontextmanager
async def openai_sandbox():
    from agents.sandbox import Manifest
    from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient

    client = UnixLocalSandboxClient()
    session = await client.create(manifest=Manifest())
    try:
        async with session:
            yield session
    finally:
        await client.delete(session)


@asynccontextmanager
async def openai_agents():
    from agents.sandbox.errors import ExecTimeoutError

    async def run(command, timeout):
        try:
            result = await session.exec(command, timeout=timeout, shell=["bash", "-c"])
        except ExecTimeoutError as error:
            return str(error.context.get("stdout", ""))
        return (result.stdout + result.stderr).decode(errors="replace")

    async with openai_sandbox() as session:
        yield run


@asynccontextmanager
async def _pydantic_ai(tool):
    """Its tools need a running agent, so one is held inside a tool call while we measure."""
    from pydantic_ai import Agent
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.models.test import TestModel
    from pydantic_ai_harness import Shell
    from pydantic_ai_harness.shell import _toolset

    # It names a job after its tool call. All of ours share one, which would replay the first job.
    _toolset._job_id = lambda *_: None
    context, release = asyncio.get_running_loop().create_future(), asyncio.Event()

    class Hold(AbstractCapability):
        async def wrap_tool_execute(self, ctx, *, handler, **_):
            context.set_result(handler)
            await release.wait()
            return ""

    shell = Shell(working_dir=os.getcwd(), denied_commands=[], tools=[tool])
    agent = Agent(TestModel(call_tools=[tool]), capabilities=[shell, Hold()])

    async def run(command, timeout):
        key = "timeout" if tool == "shell" else "timeout_seconds"
        result = await (await context)({"command": command, key: timeout})
        return getattr(result, "return_value", result)

    running = asyncio.ensure_future(agent.run("go"))
    await asyncio.wait([running, context], return_when=asyncio.FIRST_COMPLETED)
    try:
        yield run
    finally:
        release.set()
        await running


RUNNERS = {
    "firstbell": firstbell,
    "firstbell, tty": lambda: firstbell(tty=True),
    "subprocess.run": subprocess_run,
    "asyncio": asyncio_subprocess,
    "openai-agents exec": openai_agents,
    "pydantic-ai run_command": lambda: _pydantic_ai("run_command"),
    "pydantic-ai shell": lambda: _pydantic_ai("shell"),
}
