"""`factstore memory prompt-hook`. The user waits for it at every prompt, so it only watches the clock.

A child does the work, imports included. If that has no answer in time, nothing is added.
"""

import os
import select
import sys
import time
from contextlib import suppress

# Of 300 ms. The rest is for a shell to start, and for a busy machine to get round to ending this process.
_SECONDS = 0.2


def main(arguments: list[str]) -> int:
    """Always 0, since 2 would block the prompt."""
    if sys.platform == "win32":
        return 0
    with suppress(OSError, KeyboardInterrupt):
        deadline = time.monotonic() + _SECONDS - _age()
        answer, received = _start_asking(arguments), b""
        while select.select([answer], [], [], max(0, deadline - time.monotonic()))[0]:
            if not (more := os.read(answer, 1 << 16)):
                os.write(1, received)
                break
            received += more
    os._exit(0)  # Python's own ending would only add to the wait


def _start_asking(arguments: list[str]) -> int:
    """The pipe that the answer comes through. The child goes on without us, so a late one still starts the listener."""
    reading, writing = os.pipe()
    if os.fork():
        os.close(writing)
        return reading
    try:
        # In a session of its own and without the client's output pipes, so that the client neither awaits nor ends it.
        os.setsid()
        os.dup2(writing, 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        os.close(reading)
        os.close(writing)
        from .asking import output_for

        os.write(1, output_for(arguments).encode())
        os.close(1)
    finally:
        os._exit(0)


def _age() -> float:
    """Of this process, in seconds. Without Linux's /proc its processor time must do, which is less when it is busy."""
    if sys.platform == "linux":
        with suppress(OSError), open("/proc/self/stat", "rb") as stat:  # noqa: PTH123
            ticks = int(stat.read().rpartition(b")")[2].split()[19])
            return max(0.0, time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK"))
    return time.process_time()
