"""Reads on a streaming replica, with the answers that the primary would give.

Before each read the primary says how far it is, and the replica serves the read only if it has come as
far. So a caller sees every committed write, also its own from another process, and may write on what it read.
"""

import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import make_conninfo

from .._model.errors import ConnectionFailed, FactstoreError
from .connections import address_in, parse_dsn
from .deadlines import deadline
from .pool import ConnectionLimit
from .session import Session, TimeLimitReached, reason_of

log = logging.getLogger("factstore")

T = TypeVar("T")

_CATCH_UP_SECONDS = 0.05
_ANSWER_SECONDS = 2
_SKIP_SECONDS = 10.0

# A physical copy keeps both, and the owner's name is random.
_STORE = "(SELECT oid || ' ' || pg_get_userbyid(datdba) FROM pg_database WHERE datname = current_database())"
# The WAL position covers packs' tables. The newest transaction covers a commit that is not yet flushed,
# and its time tells a replica that has followed another history.
_PRIMARY = f"""
    SELECT {_STORE}, pg_current_wal_flush_lsn()::text, tx, at
    FROM factstore.transactions WHERE tx = (SELECT factstore.transaction_at(NULL))
"""
_REPLICA = f"""
    SELECT {_STORE}, pg_is_in_recovery(), pg_last_wal_replay_lsn() >= %s::pg_lsn
           AND EXISTS (SELECT FROM factstore.transactions WHERE tx = %s AND at = %s)
"""


def session_for(dsn: str, read_dsn: str | None, limit: ConnectionLimit | None = None) -> Session:
    """`read_dsn` defaults to FACTSTORE_READ_DSN. An empty one means no replica."""
    if read_dsn is None:
        read_dsn = os.environ.get("FACTSTORE_READ_DSN", "")
    return Session(dsn, limit) if read_dsn == "" else _Replicated(dsn, read_dsn, limit)


def trouble_with_replica(dsn: str, read_dsn: str) -> str | None:
    with closing(_Replicated(dsn, read_dsn, None)) as session:
        session.offers_upgrade = False
        return None if session.replica_is_current(_ANSWER_SECONDS) else session.trouble or "It is behind."


def _another_store() -> ConnectionFailed:
    return ConnectionFailed(
        "FACTSTORE_READ_DSN (or read_dsn) names another store than the credential's. Give only the host and "
        "port of a streaming replica of this store's server, such as postgresql://replica.example.com:5432."
    )


def _completed(read_dsn: str, dsn: str) -> str:
    """The replica's connection string, with what it leaves out taken from the credential."""
    own = parse_dsn(dsn)
    try:
        given = parse_dsn(read_dsn)
    except ConnectionFailed:
        given = {}
    if not given.keys() & {"host", "hostaddr", "service"}:
        raise ConnectionFailed(
            "FACTSTORE_READ_DSN (or read_dsn) is not a connection string that names a host. "
            "Give one such as postgresql://replica.example.com:5432."
        )
    if "dbname" in given and given["dbname"] != own.get("dbname", given["dbname"]):
        raise _another_store()
    not_lent = {"host", "hostaddr", "port", "service", "target_session_attrs"}
    if "options" in address_in(own):
        not_lent.add("options")  # they name the primary
    if "user" in given and given["user"] != own.get("user"):
        not_lent |= own.keys() - address_in(own).keys() - {"dbname"}
    lent = {key: value for key, value in own.items() if key not in not_lent}
    return make_conninfo(**{**lent, "connect_timeout": _ANSWER_SECONDS, **given})


class _Replica(Session):
    """The session on the replica itself."""

    def state(self, position: Sequence[object]) -> tuple[Any, ...]:
        """Its store, whether it is a replica at all, and whether it has reached the position."""
        try:
            with self._pool.connection() as connection, deadline(connection, _ANSWER_SECONDS):
                return connection.rows(_REPLICA, position)[0]
        except psycopg.Error as error:
            raise ConnectionFailed(f"It did not answer: {reason_of(error)}.") from None


class _Replicated(Session):
    """A session on the primary, which sends reads to the replica while that is up to date."""

    def __init__(self, dsn: str, read_dsn: str, limit: ConnectionLimit | None) -> None:
        super().__init__(dsn, limit)
        self._replica = _Replica(_completed(read_dsn, dsn), limit)
        self._skipped_until = 0.0
        self._is_behind = False
        self.trouble: str | None = None

    def connect(self) -> None:
        super().connect()
        self.replica_is_current(0)

    def on_replica(self, read: Callable[[Session], T]) -> T:
        # One that was behind the last time is asked, but not waited for.
        if self.replica_is_current(0 if self._is_behind else _CATCH_UP_SECONDS):
            try:
                return read(self._replica)
            except TimeLimitReached:
                raise
            except FactstoreError as error:
                # Replay can cancel a read. If the fault is the caller's, the primary says so too.
                log.debug("Asking the primary, since the replica failed: %s", error)
        return read(self)

    def replica_is_current(self, seconds: float) -> bool:
        if time.monotonic() < self._skipped_until:
            return False
        [(store, *position)] = self.read(_PRIMARY)
        give_up_at = time.monotonic() + seconds
        while True:
            try:
                its_store, is_replica, is_current = self._replica.state(position)
            except FactstoreError as error:
                return self._skip_for_a_while(str(error))
            if its_store != store:
                raise _another_store()
            if not is_replica:
                return self._skip_for_a_while("That server is not a standby.")
            if is_current or time.monotonic() >= give_up_at:
                self._is_behind, self.trouble = not is_current, None
                return bool(is_current)
            time.sleep(0.002)

    def _skip_for_a_while(self, reason: str) -> bool:
        self._skipped_until = time.monotonic() + _SKIP_SECONDS
        if not self.trouble:
            log.warning("Reading from the primary until the replica can be used. %s", reason)
        self.trouble = reason
        return False

    def close(self) -> None:
        super().close()
        self._replica.close()
