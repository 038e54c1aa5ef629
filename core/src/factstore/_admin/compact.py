"""Rewrites a store's tables, so that rows which were erased leave its files."""

import time

import psycopg

from .._model.errors import AdminError
from .._postgres.connections import Connection

_PATIENCE_SECONDS = 15

# The planner's statistics hold samples of values.
_TABLES = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relkind = 'r' AND (oid = 'pg_statistic'::regclass OR relnamespace IN (
        SELECT oid FROM pg_namespace WHERE nspname = 'fs' OR nspname IN (SELECT schema FROM fs.pack)))
    ORDER BY relnamespace DESC, oid
"""
# Postgres copies a deleted row for as long as some snapshot can see it. Replicas' connections name no database.
_IS_HELD_BACK = """
    SELECT pg_snapshot_xmin(pg_current_snapshot()) <= %(now)s::xid8 OR EXISTS (
        SELECT FROM pg_stat_activity
        WHERE coalesce(datname = current_database(), true) AND age(backend_xmin) >= age(%(now)s::xid8::xid)
        UNION ALL SELECT FROM pg_replication_slots WHERE age(xmin) >= age(%(now)s::xid8::xid))
"""


def compact(connection: Connection) -> tuple[int, int]:
    before = _size(connection)
    _outwait_older_snapshots(connection)
    # Waiting for a table would make writers wait behind us, so each try is short.
    connection.execute("SET lock_timeout = '250ms'")
    for (table,) in connection.execute(_TABLES).fetchall():
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                connection.execute(f"VACUUM (FULL) {table}")
                break
            except psycopg.errors.LockNotAvailable:
                if time.monotonic() > give_up_at:
                    raise _in_use() from None
                time.sleep(0.25)
    connection.execute("VACUUM (SKIP_LOCKED) fs.span")  # for index-only scans
    return before, _size(connection)


def _outwait_older_snapshots(connection: Connection) -> None:
    [(now,)] = connection.execute("SELECT pg_current_xact_id()::text")
    give_up_at = time.monotonic() + _PATIENCE_SECONDS
    while connection.execute(_IS_HELD_BACK, {"now": now}).fetchone() == (True,):
        if time.monotonic() > give_up_at:
            raise _in_use()
        time.sleep(0.05)


def _in_use() -> AdminError:
    return AdminError(
        "An open transaction, a backup or a replica is still using the old rows, so not every table was "
        "rewritten. `factstore doctor` names open transactions. End them, and run this again."
    )


def _size(connection: Connection) -> int:
    [(size,)] = connection.execute("SELECT pg_database_size(current_database())")
    return int(size)
