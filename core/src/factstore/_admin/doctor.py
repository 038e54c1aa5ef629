"""Checks a set-up, and says what to do about each thing that is wrong. It changes nothing."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from packaging.version import Version

from .._home import home
from .._model.errors import FactstoreError
from .._packs.manifest import available_packs
from .._plugins.calling import collect
from .._plugins.manager import load_failures
from .._postgres.connections import Connection, open_connection
from .._postgres.format import KINDS_FORMAT, current_format, require_usable
from .._postgres.poolers import is_pooled_by_transaction
from .._postgres.replica import trouble_with_replica
from .._sdk.store import as_it_is
from .._writing.checks import provided_checks
from . import server
from .kinds import kind_warnings
from .upgrade import count_differing, describe_differing

_LEAST_FREE_BYTES = 1_000_000_000
_OPEN_TRANSACTIONS = """
    SELECT s.pid, coalesce(name.v, s.usename), extract(epoch FROM now() - s.xact_start)::integer,
           EXISTS (SELECT FROM pg_locks l WHERE l.pid = s.pid AND l.granted AND l.relation = 'fs.writer_lock'::regclass
                                            AND l.mode <> 'AccessShareLock')
    FROM pg_stat_activity s LEFT JOIN fs.login ON login.role = s.usename
    LEFT JOIN current."fs/name" name ON name.e = login.actor
    WHERE s.datname = current_database() AND s.backend_type = 'client backend' AND s.xact_start IS NOT NULL
      AND (s.state LIKE 'idle in transaction%' OR s.xact_start < now() - interval '10 minutes')
"""


@dataclass(frozen=True)
class Finding:
    """One result of `doctor`."""

    level: Literal["ok", "warning", "problem"]
    subject: str
    message: str


def attempted(subject: str, check: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from check()
    except FactstoreError as error:
        yield Finding("problem", subject, str(error))


def check_machine() -> Iterator[Finding]:
    for plugin, error in load_failures().items():
        yield Finding("problem", f"plugin {plugin}", f"It failed to load: {error}. Reinstall or remove it.")
    folder = home()
    # Windows has no such modes.
    if sys.platform != "win32" and any(
        path.stat().st_mode & 0o077 for path in folder.glob("credentials/*/*")
    ):
        yield Finding(
            "problem", "home", f"Others can read saved credentials. Run: chmod -R go= {folder}/credentials"
        )
    if folder.is_dir() and (free := shutil.disk_usage(folder).free) < _LEAST_FREE_BYTES:
        yield Finding("warning", "home", f"{folder} has {free // 10**6} MB free. Make room before it fills.")


def check_credential(variable: str) -> Iterator[Finding]:
    with as_it_is(os.environ[variable]) as store:
        store.attributes()
        yield Finding("ok", variable, f"It opens the store {store.name}.")
    open_one = partial(open_connection, os.environ[variable])
    with open_one() as connection:
        if is_pooled_by_transaction(connection, open_one):
            message = (
                "It goes through a pooler in transaction mode, which suits factstore's own calls. Other SQL "
                "clients must use SET LOCAL there: a plain SET factstore.as_of stays for the login's next client."
            )
            yield Finding("ok", variable, message)
    if variable == "FACTSTORE_DSN" and (replica := os.environ.get("FACTSTORE_READ_DSN")):
        trouble = trouble_with_replica(os.environ[variable], replica)
        message = f"{trouble} Reads go to the primary." if trouble else "The replica is up to date."
        yield Finding("warning" if trouble else "ok", "FACTSTORE_READ_DSN", message)


def check_with_plugins(dsn: str) -> Iterator[Finding]:
    with as_it_is(dsn) as store:
        if store._session.vocabulary().format == current_format():
            yield from (found.item for found in collect("check_store", store=store))


def check_server(dsn: str) -> Iterator[Finding]:
    with server.admin_connection(dsn) as connection:
        settings = dict(connection.execute("SELECT name, setting FROM pg_settings").fetchall())
        [(may_create, connections)] = connection.execute(
            """SELECT rolsuper OR (rolcreatedb AND rolcreaterole), (SELECT sum(numbackends) FROM pg_stat_database)
               FROM pg_roles WHERE rolname = session_user"""
        )
    yield Finding("ok", "Postgres", f"Version {settings['server_version']} answers.")
    if not may_create:
        yield Finding("problem", "Postgres", "The admin cannot make stores. Give it CREATEDB and CREATEROLE.")
    for name in ("fsync", "full_page_writes", "synchronous_commit"):
        if settings[name] == "off":
            yield Finding("warning", "Postgres", f"{name} is off, so a crash can lose writes. Turn it on.")
    if settings["log_statement"] == "all" or settings["log_min_duration_statement"] != "-1":
        message = "It logs statements with their values, which excision cannot reach. Keep its logs briefly."
        yield Finding("warning", "Postgres", message)
    if connections > 0.8 * int(settings["max_connections"]):
        message = (
            f"{connections} of {settings['max_connections']} connections are in use. Raise max_connections."
        )
        yield Finding("warning", "Postgres", message)


def check_store(dsn: str, store: str) -> Iterator[Finding]:
    subject = f"store {store}"
    with server.inside(dsn, store) as (connection, roles, version):
        require_usable(store, version)
        yield Finding("ok", subject, f"It opens, in format {version}.")
        if version < current_format():
            message = (
                f"There is a newer format, {current_format()}, which earlier releases cannot open. "
                f"Once every program that uses the store has this release, run: factstore upgrade {store}"
            )
            yield Finding("warning", subject, message)
        if count := count_differing(connection):
            yield Finding("warning", subject, describe_differing(store, count))
        if version >= KINDS_FORMAT:
            yield from (Finding("warning", subject, message) for message in kind_warnings(connection))
            yield from _check_asof(connection, store)
        connection.execute("SET ROLE NONE")  # the owner of the tables cannot see what logins are doing
        yield from _check_packs(connection, store, version)
        for pid, who, seconds, is_writing in connection.execute(_OPEN_TRANSACTIONS).fetchall():
            if is_writing or seconds >= 60:
                harm = "holds up every writer" if is_writing else "keeps Postgres from reusing space"
                message = (
                    f"A transaction of {who} has been open for {seconds} s, and {harm}. "
                    f"End it, or run in psql: SELECT pg_terminate_backend({pid})"
                )
                yield Finding("problem" if is_writing else "warning", subject, message)
        may_lock = "SELECT WHERE has_function_privilege(%s, 'pg_advisory_lock(bigint)', 'EXECUTE')"
        if connection.execute(may_lock, [f"{roles.prefix}_readers"]).rowcount:
            message = (
                "Logins can take advisory locks, and so fill the lock table. Give agents tokens instead."
            )
            yield Finding("warning", subject, message)


def _check_asof(connection: Connection, store: str) -> Iterator[Finding]:
    if connection.execute("SELECT WHERE NOT fs.has_asof()").rowcount:
        message = (
            "The schema asof is not factstore's, so it has no attributes' views. Those in current follow "
            f"factstore.as_of too. Once the name is free, this makes them: factstore upgrade {store}"
        )
        yield Finding("warning", f"store {store}", message)


def _check_packs(connection: Connection, store: str, store_format: int) -> Iterator[Finding]:
    provided, available = {check.name for check in provided_checks()}, available_packs()
    for name, pack in connection.execute(
        "SELECT name, pack FROM fs.required_check WHERE NOT retired"
    ).fetchall():
        if name not in provided:
            message = (
                f"The check {name} is missing here, so the writes that it judges are refused. "
                f"Install the package that provides {pack}, or run: factstore retire-check {store} {name}"
            )
            yield Finding("problem", f"store {store}", message)
    if store_format < current_format():
        return  # the upgrade comes first, and sees to the built-in packs
    for name, version in connection.execute("SELECT name, version FROM fs.pack").fetchall():
        if name in available and Version(newer := available[name].manifest.version) > Version(version):
            message = f"It has {name} {version}, and {newer} is here. Run: factstore install {store} {name}"
            yield Finding("warning", f"store {store}", message)
