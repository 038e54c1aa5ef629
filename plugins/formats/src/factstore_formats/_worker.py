"""The process that `run_isolated` starts. It answers calls on its standard input, a socket, until it is left idle."""

import resource
import signal
from contextlib import suppress
from multiprocessing.connection import Connection

from . import _isolation


def serve() -> None:
    _isolation.is_worker = True
    connection = Connection(0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while connection.poll(_isolation.IDLE_SECONDS):
        function, arguments, memory, seconds = connection.recv()
        # The caller enforces the limits. These looser ones hold if it has been killed.
        signal.alarm(int(seconds) + 10)
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_DATA, (4 * memory, resource.getrlimit(resource.RLIMIT_DATA)[1])
            )
        result = error = None
        try:
            result = function(*arguments)
        except Exception as raised:
            error = raised.with_traceback(None)
        signal.alarm(0)
        connection.send((result, error))
        del arguments, result, error
