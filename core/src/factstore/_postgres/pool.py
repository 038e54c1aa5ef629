"""Reuses connections across threads, within a limit, and closes those that are left idle."""

import os
import select
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psycopg

from .._model.errors import ConnectionFailed
from .connections import Connection

_IDLE_SECONDS = 15.0


def _has_hung_up(connection: Connection) -> bool:
    """An idle connection has nothing to read, unless the server has said goodbye."""
    if connection.closed:
        return True
    if not hasattr(select, "poll"):  # Windows. Elsewhere, select fails on a descriptor above 1023.
        return bool(select.select([connection.fileno()], [], [], 0)[0])
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))


class ConnectionLimit:
    """The most connections, in use or idle, that the pools which share it may have together.

    Users' queries, which may be slow, leave the last `reserved` of them to the other calls.
    """

    def __init__(self, size: int, reserved: int = 0) -> None:
        self._size, self._reserved = size, reserved
        self._reset()

    def _reset(self) -> None:
        self._process = os.getpid()
        self._changed = threading.Condition()
        self._in_use = 0
        self._idle: list[
            tuple[Pool, Connection, float]
        ] = []  # with the time it came back, the earliest first
        self._timer: threading.Timer | None = None

    def _reset_after_fork(self) -> None:
        if self._process != os.getpid():
            self._reset()  # after a fork, the idle connections are the parent's

    def take(self, pool: "Pool") -> Connection | None:
        """Wait for a free connection. Returns an idle one of the pool's, or None with room made for a new one."""
        self._reset_after_fork()
        most = self._size - self._reserved if pool.is_for_queries else self._size
        with self._changed:
            while self._in_use >= most:
                self._changed.wait()
            self._in_use += 1
            for index in reversed(range(len(self._idle))):
                if self._idle[index][0] is pool:
                    return self._idle.pop(index)[1]
            if self._in_use + len(self._idle) > self._size:
                self._idle.pop(0)[1].close()
            return None

    def give_back(self, pool: "Pool", connection: Connection | None) -> None:
        with self._changed:
            if connection and connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE:
                self._idle.append((pool, connection, time.monotonic()))
                if self._timer is None:
                    self._close_idle_in(_IDLE_SECONDS)
            elif connection:
                connection.close()
            self._in_use -= 1
            self._changed.notify_all()

    def _close_idle_in(self, seconds: float) -> None:
        timer = threading.Timer(seconds, self._close_idle)
        timer.name, timer.daemon = "factstore idle connections", True
        with suppress(RuntimeError):  # no thread can start while Python exits
            timer.start()
            self._timer = timer

    def _close_idle(self) -> None:
        with self._changed:
            if self._timer is not threading.current_thread():
                return  # it was cancelled while it waited for the lock
            self._timer = None
            earliest = time.monotonic() - _IDLE_SECONDS
            while self._idle and self._idle[0][2] <= earliest:
                self._idle.pop(0)[1].close()
            if self._idle:
                self._close_idle_in(self._idle[0][2] - earliest)

    def discard_idle(self, pool: "Pool") -> None:
        self._reset_after_fork()
        with self._changed:
            for owner, connection, _ in self._idle:
                if owner is pool:
                    connection.close()
            self._idle = [entry for entry in self._idle if entry[0] is not pool]
            if self._timer and not self._idle:
                self._timer.cancel()
                self._timer = None


class Pool:
    """Connections opened on demand.

    psycopg_pool connects in the background, which turns a wrong password into a timeout, and it
    tests a connection with a round trip. This one reports at once, and tests with a poll.
    """

    def __init__(
        self, open_new: Callable[[], Connection], limit: ConnectionLimit, *, is_for_queries: bool = False
    ) -> None:
        self.is_for_queries = is_for_queries
        self._open_new = open_new
        self._limit = limit
        self._closed = False

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        if self._closed:
            raise ConnectionFailed("This Store is closed. Open another with factstore.connect().")
        connection = self._limit.take(self)
        try:
            if connection and _has_hung_up(connection):
                connection.close()
            if connection is None or connection.closed:
                connection = self._open_new()
            yield connection
        finally:
            self._limit.give_back(self, connection)
            if self._closed:
                self.discard_idle()

    def discard_idle(self) -> None:
        self._limit.discard_idle(self)

    def close(self) -> None:
        self._closed = True
        self.discard_idle()
