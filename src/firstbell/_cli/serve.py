import click

from .._config import Config
from . import options


@click.command("serve")
@options.answer_within
@options.where("firstbell", if_broken="defaults", predicts=False)
def command(config: Config, answer_within: float) -> None:
    """Serve the Bash tool and its tasks to an MCP client, on stdio.

    This is not a sandbox: the client can run whatever you can.

    \b
      claude mcp add shell -- firstbell serve
    """
    import asyncio

    from .._server.serve import serve

    asyncio.run(serve(config, answer_within))
