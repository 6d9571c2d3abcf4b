import click

from .._config import Config
from . import options


@click.command("serve")
@options.answer_within
@click.option(
    "--interactive", is_flag=True, help="Offer a terminal, and task_write to type into it."
)
@click.option("--keep-env", is_flag=True, help="Let exported variables carry over between calls.")
@options.where("firstbell", if_broken="defaults", predicts=False)
def command(config: Config, answer_within: float, interactive: bool, keep_env: bool) -> None:
    """Serve the Bash tool and its tasks to an MCP client, on stdio.

    This is not a sandbox: the client can run whatever you can.

    \b
      claude mcp add shell -- firstbell serve
    """
    import asyncio

    from .._server.serve import serve

    asyncio.run(serve(config, answer_within, interactive=interactive, keep_env=keep_env))
