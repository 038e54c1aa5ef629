"""Connections to Postgres: opening them with clear errors, and reusing them across threads."""

import os
import re
import select
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from .._model.errors import ConnectionFailed
from .._plugins.manager import plugin_manager


class Connection(psycopg.Connection[tuple[Any, ...]]):
    @cached_property
    def kept_cursor(self) -> psycopg.RawCursor[tuple[Any, ...]]:
        """For small writes, of which making a cursor would be a twentieth."""
        return psycopg.RawCursor(self)


_DEFAULTS = {
    "connect_timeout": "10",
    "application_name": "factstore",
    # So that a link that dies silently ends a call within about a minute.
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}

# How to reach a server. The rest of a connection string belongs to its login.
_ADDRESS = ("host", "hostaddr", "port", "sslmode", "sslrootcert", "channel_binding", "target_session_attrs")
# libpq would take the rest of such a password for a host or a database, and errors name those.
_UNESCAPED_PASSWORD = re.compile(r"postgres(ql)?://[^:/@?]*:[^@?]*[/@][^?]*@")

# Whatever the server, the role or PGOPTIONS say, values must arrive in the forms that we parse.
_SESSION = """
    SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD'; SET IntervalStyle = 'postgres';
    SET standard_conforming_strings = on; SET default_transaction_isolation = 'read committed';
    SET factstore.as_of = ''; SET factstore.known_at = ''
"""


def parse_dsn(dsn: str) -> dict[str, Any]:
    try:
        if isinstance(dsn, str) and dsn.strip():
            if _UNESCAPED_PASSWORD.match(dsn.strip()):
                raise ConnectionFailed("In a connection string's password, write @ as %40 and / as %2F.")
            return conninfo_to_dict(dsn.strip())
    except (psycopg.Error, UnicodeError):
        pass  # libpq's message would quote the string, password and all
    raise ConnectionFailed(
        "That is not a connection string. Use the line that `factstore actor STORE NAME` prints, "
        "which starts with postgresql://."
    )


def address_in(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {key: parameters[key] for key in _ADDRESS if parameters.get(key)}


def open_connection(dsn: str, **overrides: str) -> Connection:
    """An autocommit connection. If the server is one that a plugin can start, it is started."""
    parameters = {**_DEFAULTS, **parse_dsn(dsn), **overrides, "client_encoding": "UTF8"}
    try:
        try:
            return _connect(parameters)
        except psycopg.OperationalError:
            port = str(parameters.get("port", "5432"))
            host = parameters.get("host")
            if not (
                host and port.isdecimal() and plugin_manager().hook.start_server(host=host, port=int(port))
            ):
                raise
            return _connect(parameters)
    except psycopg.Error as error:
        raise ConnectionFailed(_explain(error)) from None


def _connect(parameters: dict[str, Any]) -> Connection:
    connection = Connection.connect(autocommit=True, **parameters)
    connection.execute(_SESSION)
    return connection


def _explain(error: psycopg.Error) -> str:
    reason = " ".join(str(error).split("\n")[0].split())
    if re.search("password authentication failed|does not exist|not permitted to log in", reason):
        advice = (
            "The credential is wrong or revoked, or its store is gone. "
            "`factstore credential STORE ACTOR` makes a new one."
        )
    elif "permission denied for database" in reason:
        advice = "A credential opens only the store that it was made for."
    else:
        advice = "Check that the server is running and that the connection string names it."
    return f"Could not connect to Postgres: {reason}. {advice}"


def _has_hung_up(connection: Connection) -> bool:
    """An idle connection has nothing to read, unless the server has said goodbye."""
    if connection.closed:
        return True
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))


class ConnectionLimit:
    """The most connections, in use or idle, that the pools which share it may have together."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._reset()

    def _reset(self) -> None:
        self._process = os.getpid()
        self._changed = threading.Condition()
        self._in_use = 0
        self._idle: list[tuple[Pool, Connection]] = []  # the longest idle first

    def _reset_after_fork(self) -> None:
        if self._process != os.getpid():
            self._reset()  # after a fork, the idle connections are the parent's

    def take(self, pool: "Pool") -> Connection | None:
        """Wait for a free connection. Returns an idle one of the pool's, or None with room made for a new one."""
        self._reset_after_fork()
        with self._changed:
            self._changed.wait_for(lambda: self._in_use < self._size)
            self._in_use += 1
            for index in reversed(range(len(self._idle))):
                if self._idle[index][0] is pool:
                    return self._idle.pop(index)[1]
            if self._in_use + len(self._idle) > self._size:
                self._idle.pop(0)[1].close()
            return None

    def give_back(self, pool: "Pool", connection: Connection | None) -> None:
        with self._changed:
            if connection and connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
                self._idle.append((pool, connection))
            elif connection:
                connection.close()
            self._in_use -= 1
            self._changed.notify()

    def discard_idle(self, pool: "Pool") -> None:
        self._reset_after_fork()
        with self._changed:
            for owner, connection in self._idle:
                if owner is pool:
                    connection.close()
            self._idle = [entry for entry in self._idle if entry[0] is not pool]


class Pool:
    """Connections opened on demand.

    psycopg_pool connects in the background, which turns a wrong password into a timeout, and it
    tests a connection with a round trip. This one reports at once, and tests with a poll.
    """

    def __init__(self, open_new: Callable[[], Connection], limit: ConnectionLimit) -> None:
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
