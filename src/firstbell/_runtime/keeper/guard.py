"""Runs an MCP server on this process's stdio, and ends its tree when the lifeline closes."""

import os
import select
import sys

from . import wire
from .tree import Tree


def main() -> None:
    lifeline = int(sys.argv[1])
    os.set_inheritable(lifeline, False)
    # The server's command and environment come by pipe: Python would alter the one it was given.
    argv, env = wire.receive(lifeline) or sys.exit(1)
    tree = Tree(portable=False)
    os.environb[b"PATH"] = env.get(b"PATH", os.defpath.encode())
    try:
        tree.spawn(argv, env)
    except (OSError, ValueError) as error:
        print(
            f"its command could not be started: {getattr(error, 'strerror', error)}",
            file=sys.stderr,
        )
        sys.exit(127)
    nothing = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(nothing, fd)
    while tree.reap() and tree.status is None and not tree.signalled:
        if lifeline in select.select([lifeline, tree.wakeup], [], [])[0]:
            break
        tree.pause(0)
    tree.end(tree.pause)
    os._exit(1 if tree.status is None else tree.status)
