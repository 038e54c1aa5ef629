"""Work that follows large writes, on a thread of its own."""

import threading
from collections.abc import Callable

from .connections import Connection

_POLL_SECONDS = 0.005


class Job:
    """Runs `work` once more after each request. Requests that come while it runs count as one."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self._name, self._work = name, work
        self._thread: threading.Thread | None = None
        self._is_wanted = False
        self._lock = threading.Lock()

    def request(self) -> None:
        with self._lock:
            self._is_wanted = True
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._run, name=self._name, daemon=True)
                self._thread.start()

    def _run(self) -> None:
        while True:
            with self._lock:
                if not self._is_wanted:
                    self._thread = None
                    return
                self._is_wanted = False
            self._work()

    def join(self) -> None:
        if thread := self._thread:
            thread.join()


def run_until(leaving: threading.Event, connection: Connection, statement: bytes) -> None:
    """Runs a statement and ignores its result. Once `leaving` is set it hangs up, and Postgres finishes by itself."""
    link = connection.pgconn
    link.send_query(statement)
    while link.is_busy() or link.get_result():
        if link.is_busy() and leaving.wait(_POLL_SECONDS):
            connection.close()
            return
        link.consume_input()
