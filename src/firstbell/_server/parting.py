"""For `wrap --detach`: the relay runs apart from the process that the client started.

A client ends its server with signals, to the whole group or tree. That process only stands in for
the relay, which has the same stdin and stdout, and can go on when both are gone.
"""

import os
import signal
import socket

from .._runtime.detached.detach import let_go_of_streams
from .._runtime.shell import lifelines


def part() -> socket.socket:
    """Only the relay returns. Its socket becomes readable if the stand-in is ended."""
    near, far = socket.socketpair()
    if child := os.fork():
        far.close()
        os.waitpid(child, 0)
        let_go_of_streams()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        near.recv(1)  # until the relay has finished with the client
        os._exit(0)
    near.close()
    os.setsid()
    if os.fork():
        os._exit(0)
    lifelines.OPEN.add(far)
    return far
