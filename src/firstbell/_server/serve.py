"""The Bash tool and its tasks, as an MCP server on stdio."""

from .._config import Config
from .._runtime import require_posix
from .._runtime.options import Options
from .._runtime.runner import Runner
from .._runtime.tools.bash_tool import BashTool
from . import rpc, stdio, tasks
from .rpc import Json


async def serve(config: Config, within: float, *, interactive: bool, keep_env: bool) -> None:
    require_posix()
    async with Runner(config, Options(keep_env=keep_env)) as runner:
        bash = BashTool(runner, within, interactive=interactive)

        async def handle(request: Json) -> Json:
            if request["method"] != "tools/call":
                tools = [tasks.as_tool(bash.description()), *tasks.listed(bash.tasks)]
                return rpc.routine(request, "firstbell", tools)
            name, arguments = rpc.params(request).get("name"), rpc.arguments(request)
            if name in bash.tasks.names:
                return rpc.answer(request, await tasks.as_result(bash.tasks.call(name, arguments)))
            if name == "bash":
                return rpc.answer(request, await tasks.as_result(bash.call(arguments)))
            return rpc.refuse(request, rpc.INVALID_PARAMS, "Unknown tool")

        await stdio.serve(handle)
