"""Work that follows large writes, on a thread of its own."""

import threading
import time
from collections.abc import Callable

from .connections import Connection

_POLL_SECONDS = 0.005
_PAUSE_SECONDS = 0.5


class Job:
    """Runs `work` once more after each request. Requests that come while it runs count as one.

    It first waits for a pause in the requests, for at most `patience` seconds, or until it is joined.
    """

    def __init__(self, name: str, work: Callable[[], None], patience: float = 0) -> None:
        self._name, self._work, self._patience = name, work, patience
        self._is_joined = threading.Event()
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
            self._wait_for_a_pause()
            self._work()

    def _wait_for_a_pause(self) -> None:
        latest = time.monotonic() + self._patience
        while time.monotonic() < latest and not self._is_joined.wait(_PAUSE_SECONDS) and self._is_wanted:
            self._is_wanted = False
        self._is_wanted = False

    def join(self) -> None:
        self._is_joined.set()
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
