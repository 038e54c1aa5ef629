"""Brings a store to this program's format. A new store takes the same steps, from format 0."""

import json
from dataclasses import asdict

from psycopg import errors

from .._postgres.connections import Connection
from .._postgres.format import KINDS_FORMAT, current_format, refuse_newer, scripts
from .._vocabulary.specs import KERNEL_ATTRIBUTES
from .locks import lock_out_changes
from .server import Roles

# Postgres looks for a deadlock after a second, and only then makes autovacuum give way.
_LOCK_MILLISECONDS = (*[300] * 10, 3000, 9000)
_VIEWS = """
    SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
    WHERE relkind = 'v' AND pg_get_userbyid(relowner) = current_user
      AND relnamespace::regnamespace::text
          ~ '^(fs|fs_present|fs_short|fs_known|fs_stored|factstore|kinds|current|history|asof)$'
"""


def migrate(connection: Connection, roles: Roles, version: int) -> int:
    """Returns the format that the store had. Call it in a transaction, so that it is wholly at one or the other."""
    if version:
        _lock_everything(connection, version)
        # Another program may have upgraded the store while we waited for the lock.
        [(version,)] = connection.execute("SELECT format FROM fs.store").fetchall()
        refuse_newer(connection.info.dbname, version)
    bring_up_to_date(connection, roles, version)
    return version


def _lock_everything(connection: Connection, version: int) -> None:
    """Readers lock views in any order. So a try that has to wait lets go of all, and ends no reader's call."""
    for patience in _LOCK_MILLISECONDS:
        try:
            with connection.transaction():
                connection.execute(f"SET LOCAL lock_timeout = {patience}")
                lock_out_changes(connection, version)
                [(views,)] = connection.execute(_VIEWS).fetchall()
                connection.execute(f"LOCK {views}")  # and the tables under them
            connection.execute("SET LOCAL lock_timeout = '15s'")
            return
        except (errors.LockNotAvailable, errors.DeadlockDetected):
            continue
    raise errors.LockNotAvailable


def resize_views(connection: Connection) -> None:
    """For views that were just made. See sql/routines/82_sizes.sql."""
    if current_format() >= KINDS_FORMAT:  # the tests make stores of earlier formats with those releases' SQL
        connection.execute("ANALYZE fs.sized_100; SELECT fs.resize_views()")


def create_asof(connection: Connection) -> None:
    """For a store in which the name has become free. See sql/routines/51_asof.sql."""
    if current_format() >= KINDS_FORMAT:
        connection.execute("SELECT fs.create_asof()")


def create_tables(connection: Connection, roles: Roles, version: int) -> None:
    """The empty tables of a format, with no routines, for a backup of that format to be loaded into."""
    for script in scripts("migrations")[:version]:
        connection.execute(roles.fill_in(script))


def bring_up_to_date(connection: Connection, roles: Roles, version: int) -> None:
    # Routines refer to each other in any order.
    connection.execute("SET LOCAL check_function_bodies = off")
    for script in (*scripts("migrations")[version:], *scripts("routines")):
        connection.execute(roles.fill_in(script))
    connection.execute("SELECT fs.create_views(t) FROM fs.attribute t")
    specs = json.dumps([asdict(spec) for spec in KERNEL_ATTRIBUTES])
    connection.execute("SELECT fs.add_kernel_attributes(%s)", [specs])
    connection.execute("UPDATE fs.store SET format = %s, revision = revision + 1", [current_format()])
