"""Forks a keeper for each socket that a session sends, and clears up after any that is killed."""

import contextlib
import os
import select
import socket
import sys

from . import wire
from .call import Keeper
from .tree import Tree, kill_strays


def main() -> None:
    portable, inherited = sys.argv[1] == "portable", sys.argv[2:]
    control = socket.socket(fileno=os.dup(0))
    # Commands inherit this input.
    stdin = int(inherited[0]) if inherited else os.open(os.devnull, os.O_RDONLY)
    os.dup2(stdin, 0)
    os.close(stdin)
    os.chdir("/")
    tree = Tree(portable)
    keepers: set[int] = set()
    listening, strays = True, False
    while (listening and not tree.signalled) or keepers or strays:
        watched = [tree.wakeup, control.fileno()] if listening else [tree.wakeup]
        ready = select.select(watched, [], [], 0.05 if strays else None)[0]
        if tree.wakeup in ready:
            os.read(tree.wakeup, 4096)
        if _reap(keepers) or strays:
            strays = tree.adopts and kill_strays(keepers)
        if control.fileno() in ready:
            data, lines, _, _ = socket.recv_fds(control, 1, 1)
            listening = bool(data)
            for line in lines:
                keepers |= _fork(line, control, tree, portable, bool(inherited))
                os.close(line)
    os._exit(0)


def _fork(
    line: int, control: socket.socket, tree: Tree, portable: bool, has_input: bool
) -> set[int]:
    try:
        if pid := os.fork():
            return {pid}
    except OSError as error:
        with contextlib.suppress(OSError):
            wire.send(line, "failed", str(error))
        return set()
    status = 1
    try:
        control.close()
        tree.forget()
        os.set_inheritable(line, False)
        Keeper(line, portable, has_input).serve()
        status = 0
    finally:
        os._exit(status)


def _reap(keepers: set[int]) -> bool:
    """Collect the dead, and say whether a keeper ended badly."""
    badly = False
    with contextlib.suppress(ChildProcessError):
        while (found := os.waitpid(-1, os.WNOHANG))[0]:
            badly |= found[0] in keepers and found[1] != 0
            keepers.discard(found[0])
    return badly
