"""Runs a parser in a worker process, so that a file which exhausts or crashes it costs only itself."""

import atexit
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar, cast

import psutil

from factstore import FactstoreError

Result = TypeVar("Result")

_LEAST_BYTES, _MOST_BYTES, _BYTES_PER_BYTE = 1_000_000_000, 2_500_000_000, 30
_SECONDS, _SECONDS_PER_BYTE = 20, 5 / 1_000_000
_WATCH_SECONDS = 0.02
IDLE_SECONDS, _MOST_IDLE_BYTES = 60, 600_000_000
_ADVICE = "It may be damaged. Open it and save it again, or split it."

is_worker = False


class TooCostly(FactstoreError):
    """A parser ran out of memory or time, or crashed. `reason` reads on from the file's name: "needs over..."."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"The file {reason}")
        self.reason = reason


def run_isolated(
    function: Callable[..., Result], *arguments: object, size: int, seconds: float = 0
) -> Result:
    """Call a module's function in a worker, and return its result or raise its error. All of these are pickled.

    It may use 1 GB and 20 s, more for a file of `size` bytes, and further `seconds`. Past that it raises TooCostly.
    """
    if is_worker:
        return function(*arguments)
    if sys.platform == "win32":
        raise FactstoreError("On Windows, factstore cannot read this kind of file. Run it in WSL.")
    memory = min(_MOST_BYTES, _LEAST_BYTES + _BYTES_PER_BYTE * size)
    with _pool.slots:
        worker = _pool.take()
        try:
            result, error = worker.call(
                function, arguments, memory, seconds + _SECONDS + _SECONDS_PER_BYTE * size
            )
        except BaseException:
            worker.stop()
            raise
        _pool.idle.append(worker)
    if error:
        raise _out_of_memory(memory) if isinstance(error, MemoryError) else error
    return cast(Result, result)


def _out_of_memory(limit: int) -> TooCostly:
    return TooCostly(f"needs more memory to read than one file may have, {limit / 1e9:.1f} GB. {_ADVICE}")


class _Worker:
    """A process that runs _worker.py, and the connection to it."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        start = "import sys; sys.path[:] = sys.argv[1:]; from factstore_formats._worker import serve; serve()"
        with theirs:
            # Not multiprocessing, which would fork our threads or run the user's script again.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", start, *sys.path],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._connection = Connection(ours.detach())
        self._used_at, self._idle_bytes = time.monotonic(), 0

    def is_usable(self) -> bool:
        """Python seldom gives memory back, so one that has grown is replaced. So is one that is about to end."""
        is_fresh = time.monotonic() - self._used_at < IDLE_SECONDS - 5 and self._idle_bytes < _MOST_IDLE_BYTES
        return is_fresh and self._process.poll() is None

    def call(
        self, function: object, arguments: object, memory: int, seconds: float
    ) -> tuple[object, Exception | None]:
        """The function's result and its error."""
        deadline = time.monotonic() + seconds
        try:
            self._connection.send((function, arguments, memory, seconds))
            while not self._connection.poll(_WATCH_SECONDS):
                if self._resident_bytes() - self._idle_bytes > memory:
                    raise _out_of_memory(memory)
                if time.monotonic() > deadline:
                    raise TooCostly(f"takes longer to read than one file may, {seconds:.0f} s. {_ADVICE}")
            result, error = self._connection.recv()
        except (EOFError, OSError):
            raise TooCostly(f"crashed its reader, or needs more memory than there is. {_ADVICE}") from None
        self._used_at, self._idle_bytes = time.monotonic(), self._resident_bytes()
        return result, error

    def _resident_bytes(self) -> int:
        """Watched from outside, because macOS enforces no limit on memory."""
        try:
            return psutil.Process(self._process.pid).memory_info().rss
        except psutil.Error:
            return 0

    def stop(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.wait()


class _Pool:
    """The idle workers. At most two are busy, so that many bad files at once cannot fill the memory either."""

    def __init__(self) -> None:
        self.reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.reset)
        atexit.register(self.close)

    def reset(self) -> None:
        self.idle: list[_Worker] = []
        self.slots = threading.Semaphore(2)

    def take(self) -> _Worker:
        while True:
            try:
                worker = self.idle.pop()
            except IndexError:
                return _Worker()
            if worker.is_usable():
                return worker
            worker.stop()

    def close(self) -> None:
        while self.idle:
            self.idle.pop().stop()


_pool = _Pool()
