"""A store on its server: the database and its roles, from creation to removal."""

import logging
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg
from psycopg.sql import SQL, Identifier, Literal

from .._model.errors import AdminError, ConnectionFailed
from .._model.values import show
from .._postgres.connections import SESSION_SETTINGS, Connection, open_connection, parse_dsn
from .._postgres.format import refuse_newer
from .._postgres.poolers import is_pooled_by_transaction
from .._postgres.session import reason_of

log = logging.getLogger("factstore")

OWNER_PATTERN = "^fs_[0-9a-f]{12}_owner$"
_STORE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}").fullmatch
# On the owner role while a store is half made or half dropped, so that a later run can clear it away.
_UNFINISHED = "factstore: unfinished"
# C sorts by code point and never changes under an index. The ctype lets lower() and pg_trgm see beyond ASCII.
_CTYPES = ("C.UTF-8", "en_US.UTF-8", "C")


@dataclass(frozen=True)
class Roles:
    """The names of a store's Postgres roles. Roles belong to the whole server, so they share a random prefix."""

    prefix: str

    def __getitem__(self, group: str) -> Identifier:
        return Identifier(f"{self.prefix}_{group}")

    def fill_in(self, script: str) -> str:
        return re.sub(r':"(readers|writers|erasers|sandbox|packs)"', rf"{self.prefix}_\1", script)


def check_dsn(dsn: str) -> None:
    try:
        parse_dsn(dsn)
    except ConnectionFailed:
        raise ConnectionFailed(
            "The admin DSN is not a connection string. Give --admin-dsn or FACTSTORE_ADMIN_DSN one such as "
            "postgresql://USER:PASSWORD@HOST:5432/postgres, or leave both out to use the local Postgres."
        ) from None


def _open_as_admin(dsn: str, **overrides: str) -> Connection:
    try:
        return open_connection(dsn, **overrides)
    except ConnectionFailed as error:
        if not isinstance(cause := error.__context__, psycopg.Error):
            raise
        # The usual advice is about credentials, which can't help here.
        raise ConnectionFailed(
            f"Could not connect to Postgres as the admin: {' '.join(reason_of(cause).split())}. "
            "Check that the server is running, and that --admin-dsn or FACTSTORE_ADMIN_DSN is right."
        ) from None


@contextmanager
def admin_connection(dsn: str, **overrides: str) -> Iterator[Connection]:
    try:
        with _open_as_admin(dsn, **overrides) as connection:
            if connection.info.server_version < 160000:
                version = connection.info.parameter_status("server_version")
                raise AdminError(
                    f"factstore needs Postgres 16 or later, and this server is {version}. "
                    "Name another, or unset FACTSTORE_ADMIN_DSN to use the local one."
                )
            if is_pooled_by_transaction(connection, lambda: _open_as_admin(dsn, **overrides)):
                raise AdminError(
                    "The admin DSN goes through a pooler in transaction mode, and admin commands need a session "
                    "of their own. Give --admin-dsn or FACTSTORE_ADMIN_DSN a direct connection: on Neon the host "
                    "without -pooler, on Supabase port 5432. Credentials can still use the pooler."
                )
            # Without being a superuser, the admin must be able to act as the roles it creates.
            connection.execute("SET createrole_self_grant = 'set, inherit'; SET search_path = pg_catalog")
            if not connection.is_direct:
                connection.execute(f"SELECT {SESSION_SETTINGS}")
            yield connection
    except psycopg.errors.InsufficientPrivilege as error:
        raise AdminError(
            f"Postgres refused: {reason_of(error)}. The admin needs CREATEDB and CREATEROLE, "
            "and must be the role that created the store, or a superuser."
        ) from None
    except psycopg.errors.LockNotAvailable:
        raise AdminError(
            "Another connection is holding the store's tables, so nothing was changed. "
            "End long queries and open transactions, then try again."
        ) from None
    except psycopg.Error as error:
        raise AdminError(f"Postgres refused: {reason_of(error).rstrip('.')}.") from None


def check_name(store: object) -> str:
    if not isinstance(store, str) or not _STORE_NAME(store):
        raise AdminError(
            f"{show(store)} cannot name a store. Use up to 63 letters, digits, _ and -, such as acme."
        )
    return store


def _owner_of(server: Connection, database: str) -> str | None:
    row = server.execute(
        "SELECT pg_get_userbyid(datdba) FROM pg_database WHERE datname = %s", [database]
    ).fetchone()
    return row[0] if row else None


def roles_of(server: Connection, store: str) -> Roles:
    owner = _owner_of(server, check_name(store))
    if owner is None:
        raise AdminError(
            f"There is no store {store}. `factstore stores` lists them; `factstore init {store}` makes it."
        )
    if not re.match(OWNER_PATTERN, owner):
        raise AdminError(f"The database {store} is not a store, so factstore leaves it alone.")
    return Roles(owner.removesuffix("_owner"))


@contextmanager
def inside(dsn: str, store: str) -> Iterator[tuple[Connection, Roles, int]]:
    """A connection to the store as the owner of its tables, and the store's format."""
    with admin_connection(dsn) as server:
        roles = roles_of(server, store)
    with admin_connection(dsn, dbname=store) as connection:
        [(version,)] = connection.execute("SELECT factstore.format()").fetchall()
        refuse_newer(store, version)
        connection.execute(SQL("SET ROLE {}").format(roles["owner"]))
        yield connection, roles, version


def create(dsn: str, store: str, fill: Callable[[Connection, Roles], None]) -> None:
    """CREATE DATABASE can't be rolled back, so the store is built under another name and renamed last."""
    check_name(store)
    roles = Roles(f"fs_{secrets.token_hex(6)}")
    draft = f"{roles.prefix}_new"
    with admin_connection(dsn, application_name=roles.prefix) as server:
        _refuse_existing(server, store)
        clear_unfinished(server)
        try:
            _create_roles(server, roles)
            _create_database(server, draft, roles)
            with admin_connection(dsn, dbname=draft) as connection:
                _lock_down(connection, draft, roles)
                fill(connection, roles)
            if (
                not server.is_direct
            ):  # a pooler keeps its connection to the draft, which prevents the renaming
                server.execute(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                    "WHERE datname = %s AND usename = session_user",
                    [draft],
                )
            with server.transaction():
                server.execute(
                    SQL("ALTER DATABASE {} RENAME TO {}").format(Identifier(draft), Identifier(store))
                )
                server.execute(SQL("COMMENT ON ROLE {} IS NULL").format(roles["owner"]))
        except BaseException as error:
            if not server.closed:
                _remove(server, roles)
                if isinstance(error, psycopg.errors.DuplicateDatabase | psycopg.errors.UniqueViolation):
                    _refuse_existing(server, store)
            raise


def _refuse_existing(server: Connection, store: str) -> None:
    if owner := _owner_of(server, store):
        if re.match(OWNER_PATTERN, owner):
            raise AdminError(f"The store {store} exists already. Use it, or choose another name.") from None
        raise AdminError(
            f"A database named {store} exists, and it is not a store. Choose another name."
        ) from None


def _create_roles(server: Connection, roles: Roles) -> None:
    statement = SQL("""
        CREATE ROLE {owner}; COMMENT ON ROLE {owner} IS {unfinished};
        CREATE ROLE {readers};
        CREATE ROLE {writers} IN ROLE {readers};
        CREATE ROLE {erasers} IN ROLE {readers};
        CREATE ROLE {sandbox} IN ROLE {readers} ROLE {owner};
        CREATE ROLE {packs} IN ROLE {readers} ROLE {owner}
    """)
    names = {group: roles[group] for group in ("owner", "readers", "writers", "erasers", "sandbox", "packs")}
    server.execute(statement.format(unfinished=Literal(_UNFINISHED), **names))


def _create_database(server: Connection, name: str, roles: Roles) -> None:
    statement = SQL(
        "CREATE DATABASE {} OWNER {} TEMPLATE template0 ENCODING 'UTF8' LOCALE_PROVIDER libc LC_COLLATE 'C' LC_CTYPE {}"
    )
    for ctype in _CTYPES:
        try:
            server.execute(statement.format(Identifier(name), roles["owner"], Literal(ctype)))
            return
        except psycopg.errors.WrongObjectType:  # the server's system lacks this locale
            if ctype == _CTYPES[-1]:
                raise


def clone_for_a_test(dsn: str, template: str, store: str) -> None:
    """Far quicker than `create`. The two share their roles, so a login of one can read the other."""
    with admin_connection(dsn) as server:
        roles = roles_of(server, template)
        statement = SQL("CREATE DATABASE {} OWNER {} TEMPLATE {}")
        server.execute(statement.format(Identifier(store), roles["owner"], Identifier(template)))
        _configure(server, store, roles)


def _configure(connection: Connection, database: str, roles: Roles) -> None:
    statement = SQL("""
        REVOKE ALL ON DATABASE {database} FROM PUBLIC;
        GRANT CONNECT ON DATABASE {database} TO {readers};
        ALTER DATABASE {database} SET search_path = current, public;
        ALTER DATABASE {database} SET TimeZone = 'UTC';
        ALTER DATABASE {database} SET jit = off
    """)
    connection.execute(statement.format(database=Identifier(database), readers=roles["readers"]))


def _lock_down(connection: Connection, database: str, roles: Roles) -> None:
    _configure(connection, database, roles)
    if connection.info.parameter_status("is_superuser") == "on":
        # Open to everyone by default: they fill the lock table, write outside any table, or signal.
        [(functions,)] = connection.execute("""
            SELECT string_agg(oid::regprocedure::text, ', ') FROM pg_proc
            WHERE proname ~ '^pg_(try_)?advisory(_xact)?_lock' OR proname IN (
                'lo_creat', 'lo_create', 'lo_from_bytea', 'pg_logical_emit_message',
                'pg_cancel_backend', 'pg_terminate_backend')
        """).fetchall()
        connection.execute(f"REVOKE EXECUTE ON FUNCTION {functions} FROM PUBLIC")
    connection.execute(SQL("SET ROLE {}").format(roles["owner"]))
    # For fuzzy matching in users' queries. The kernel doesn't need it.
    if connection.execute("SELECT FROM pg_available_extensions WHERE name = 'pg_trgm'").rowcount:
        try:
            connection.execute("CREATE EXTENSION pg_trgm SCHEMA public")
        except psycopg.DatabaseError as error:
            log.debug("pg_trgm is not installed: %s", reason_of(error))


def drop(dsn: str, store: str) -> str:
    """Returns the ID that the store had."""
    with admin_connection(dsn) as server:
        roles = roles_of(server, store)
        if server.info.dbname == store:
            raise AdminError(
                f"The admin connection string names {store} itself. Name another database, such as postgres."
            )
        server.execute(SQL("SET application_name = {}").format(Literal(roles.prefix)))
        server.execute(SQL("COMMENT ON ROLE {} IS {}").format(roles["owner"], Literal(_UNFINISHED)))
        server.execute(SQL("DROP DATABASE {} WITH (FORCE)").format(Identifier(store)))
        _remove(server, roles)
    return id_of(store, roles)


def id_of(store: str, roles: Roles) -> str:
    """What the query STORE_ID gives inside that store."""
    return f"{store}-{roles.prefix.removeprefix('fs_')}"


def clear_unfinished(server: Connection) -> None:
    """Removes what a killed `init` or `drop` left. A running one shows its prefix as its application name."""
    marked = server.execute(
        "SELECT rolname FROM pg_roles WHERE rolname ~ %s AND shobj_description(oid, 'pg_authid') = %s "
        "AND pg_has_role(oid, 'USAGE')",
        [OWNER_PATTERN, _UNFINISHED],
    ).fetchall()
    running = {name for (name,) in server.execute("SELECT application_name FROM pg_stat_activity")}
    for prefix in {owner.removesuffix("_owner") for (owner,) in marked} - running:
        _remove(server, Roles(prefix))


def _remove(server: Connection, roles: Roles) -> None:
    """Drops the draft database and the roles, unless they own a store."""
    try:
        server.execute(SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)").format(roles["new"]))
        owned = server.execute(
            "SELECT FROM pg_database WHERE pg_get_userbyid(datdba) = %s", [f"{roles.prefix}_owner"]
        )
        names = server.execute(
            "SELECT rolname FROM pg_roles WHERE starts_with(rolname, %s)", [f"{roles.prefix}_"]
        ).fetchall()
        if names and not owned.rowcount:
            server.execute(
                SQL("DROP ROLE IF EXISTS {}").format(SQL(", ").join(Identifier(name) for (name,) in names))
            )
    except psycopg.Error as error:
        log.warning(
            "The roles %s_* remain, and the next `init` will try again: %s", roles.prefix, reason_of(error)
        )
