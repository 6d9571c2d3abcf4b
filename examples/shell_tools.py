"""A session as two plain async functions. Every framework here can make tools of those."""

import firstbell as fb


def shell_tools(session: fb.Session):
    async def bash(command: str, timeout: float = 120) -> str:
        """Run a shell command. After `timeout` seconds it moves to the background, with an ID."""
        return (await session.run(fb.Bash(command, timeout=timeout, on_timeout="background"))).text

    async def task_wait(task_id: str) -> str:
        """Wait up to a minute for a command in the background, and get its output."""
        for task in session.tasks:
            if task.id == task_id:
                return (await task.wait(timeout=60)).text
        return f"No task has the ID {task_id}."

    return [bash, task_wait]
