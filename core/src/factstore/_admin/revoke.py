"""Ending logins. A login can change its own password and settings, but not whether it may log in."""

import logging
from collections.abc import Sequence

import psycopg
from psycopg.sql import SQL, Composable, Identifier

from .._model.errors import AdminError
from .._postgres.connections import Connection
from .._postgres.session import reason_of
from .server import Roles

log = logging.getLogger("factstore")

_ATTEMPTS = 20
_SESSIONS = "FROM pg_stat_activity WHERE usename = ANY (%s)"


def end_logins(server: Connection, store: Connection, roles: Roles, logins: Sequence[str]) -> None:
    """`server` is the admin's own database, where it may signal whoever made the store."""
    store.execute("SET ROLE NONE; SET lock_timeout = '250ms'")
    # Someone may have dropped a role by hand.
    found = store.execute("SELECT rolname FROM pg_roles WHERE rolname = ANY (%s)", [logins])
    existing = [name for (name,) in found]
    for _ in range(_ATTEMPTS):
        try:
            _lock_out(store, roles, logins, existing)
            break
        except (psycopg.errors.LockNotAvailable, psycopg.errors.InternalError_):
            _hang_up(server, existing)  # it is changing its own role, in a transaction that it keeps open
    else:
        raise AdminError("Nothing was revoked: something keeps changing the login's role. Try again.")

    _hang_up(server, existing)
    for login in existing:
        try:
            store.execute(SQL("DROP OWNED BY {0}; DROP ROLE {0}").format(Identifier(login)))
        except psycopg.DatabaseError as error:
            log.warning("The role %s can no longer log in, but it remains: %s", login, reason_of(error))


def _lock_out(store: Connection, roles: Roles, logins: Sequence[str], existing: Sequence[str]) -> None:
    """One transaction, so that a login is never missing from the list while it still works."""
    groups: Composable = SQL(", ").join(roles[group] for group in ("readers", "writers", "erasers"))
    with store.transaction():
        store.execute("DELETE FROM fs.login WHERE role = ANY (%s)", [logins])
        for login in existing:
            statement = SQL("ALTER ROLE {login} NOLOGIN PASSWORD NULL; REVOKE {groups} FROM {login}")
            store.execute(statement.format(login=Identifier(login), groups=groups))


def _hang_up(server: Connection, logins: Sequence[str]) -> None:
    """Ends their connections to any database, and waits: a write in flight rolls back as its own ends."""
    server.execute(f"SELECT pg_terminate_backend(pid) {_SESSIONS}", [logins])
    server.execute(f"SELECT pg_terminate_backend(pid, 10000) {_SESSIONS}", [logins])
