"""A slow tool with a large result, in a form that every client can use. Run: python server.py PORT

It reports progress, answers early with a handle to poll, and gives its result in pages. Jobs live
in this process, so with several replicas they belong in a shared store.
"""

import asyncio
import secrets
import sys
from dataclasses import dataclass, field

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

ANSWER_WITHIN = 3  # seconds: the shortest limit among the clients is 5
PAGE = 6_000  # characters: the smallest limit among the clients is 8,000
KEEP = 3600  # seconds, after a job has ended


@dataclass
class Job:
    rows: int
    lines: list[str] = field(default_factory=list)
    task: asyncio.Task = field(init=False)


server = MCPServer("reports", log_level="WARNING")
jobs: dict[str, Job] = {}


async def build(job: Job) -> None:
    """The slow work: put yours here."""
    for row in range(job.rows):
        await asyncio.sleep(0.01)
        job.lines.append(f"{row},{row * row}")


@server.tool(structured_output=False)
async def export(rows: int, ctx: Context) -> str:
    """Export a report. A long one gives a handle for export_result."""
    handle, job = secrets.token_urlsafe(16), Job(rows)
    jobs[handle] = job
    job.task = asyncio.create_task(build(job))  # it outlives this request
    job.task.add_done_callback(lambda task: task.get_loop().call_later(KEEP, jobs.pop, handle))
    return await export_result(handle, ctx)


@server.tool(structured_output=False)
async def export_result(handle: str, ctx: Context, offset: int = 0) -> str:
    """Wait for an export, and read a page of it."""
    if handle not in jobs:
        raise ToolError("No export has that handle. Start it again.")
    job = jobs[handle]
    for _ in range(ANSWER_WITHIN):
        if not job.task.done():
            await ctx.report_progress(len(job.lines), job.rows)
            await asyncio.wait([job.task], timeout=1)
    if not job.task.done():
        return f"Still running. Call export_result with handle={handle}. Do not export again."
    job.task.result()  # which raises if the work did
    text, end = "\n".join(job.lines), offset + PAGE
    more = f"\n[More: call export_result with handle={handle} and offset={end}.]"
    return text[offset:end] + (more if end < len(text) else "")


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1]))
