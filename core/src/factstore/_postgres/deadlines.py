"""Hangs up on a server that hasn't answered in time. One thread watches all calls: a timer each is slower."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .connections import Connection

_TICK_SECONDS = 0.1
_IDLE_TICKS = 50


class _Watch:
    """The calls under way, and the thread that shuts the socket of each that is overdue."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._calls: dict[socket.socket, tuple[float, threading.Event | None]] = {}
        self._is_running = False

    def add(self, line: socket.socket, seconds: float, overdue: threading.Event | None) -> None:
        with self._lock:
            self._calls[line] = time.monotonic() + seconds, overdue
            if not self._is_running:
                threading.Thread(target=self._run, name="factstore deadlines", daemon=True).start()
                self._is_running = True

    def remove(self, line: socket.socket) -> None:
        with self._lock:
            self._calls.pop(line, None)

    def _run(self) -> None:
        idle = 0
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                idle = 0 if self._calls else idle + 1
                if idle >= _IDLE_TICKS:
                    self._is_running = False
                    return
                for line, (due, overdue) in self._calls.items():
                    if time.monotonic() >= due:
                        if overdue:
                            overdue.set()
                        with suppress(OSError):
                            line.shutdown(socket.SHUT_RDWR)


_watch = _Watch()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_watch.reset)


@contextmanager
def deadline(
    connection: Connection, seconds: float, overdue: threading.Event | None = None
) -> Iterator[None]:
    """Cut the connection if the block takes longer than `seconds`, and then set `overdue`."""
    with socket.socket(fileno=socket.dup(connection.fileno())) as line:
        _watch.add(line, seconds, overdue)
        try:
            yield
        finally:
            _watch.remove(line)
