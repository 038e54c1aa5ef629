"""One credential's link to a store: its connections, its cached vocabulary, and Postgres's errors in words."""

import logging
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import psycopg

from .._model.errors import (
    ConnectionFailed,
    FactstoreError,
    FormatMismatch,
    OutcomeUnknown,
    PermissionDenied,
    QueryError,
)
from .._plugins.manager import plugin_manager
from .._reading.loaders import load_exactly
from .._vocabulary.catalog import Vocabulary
from .background import Job, run_until
from .connections import Connection, open_connection, parse_dsn
from .format import current_format, require_usable
from .pool import ConnectionLimit, Pool

log = logging.getLogger("factstore")

_CONNECTIONS = 8
_KEPT_CHARACTERS = 100_000  # a cursor holds on to its last parameters
_REFRESH_KINDS = "CALL factstore.refresh_kinds()"
_OVERTAKEN_BY_AN_UPGRADE = (
    psycopg.errors.SerializationFailure,
    psycopg.errors.UndefinedTable,
    psycopg.errors.DeadlockDetected,
)

T = TypeVar("T")


class Prepared(str):
    """A procedure's call with the parameters $1, $2 and so on. Each is sent as its `str`.

    On a direct connection it is prepared at first use. The procedure commits, so it makes its own settings.
    """


class TimeLimitReached(QueryError):
    """A query ran out of time. Asking another server would only take as long again."""


def is_disconnection(error: psycopg.Error) -> bool:
    state = error.sqlstate or ""
    return isinstance(error, psycopg.OperationalError) and (not state or state.startswith(("08", "57P")))


def reason_of(error: psycopg.Error) -> str:
    return error.diag.message_primary or str(error).split("\n")[0]


def offer_upgrade(connection: Connection, store: str) -> bool:
    """Whether a plugin that looks after this server has upgraded the store."""
    address = connection.info
    return bool(plugin_manager().hook.upgrade_store(host=address.host, port=address.port, store=store))


class Session:
    """The connections of one credential, and the calls that turn Postgres's errors into the SDK's."""

    def __init__(self, dsn: str, limit: ConnectionLimit | None = None) -> None:
        """Sessions that are given the same `limit` share it."""
        self.name = str(parse_dsn(dsn).get("dbname", ""))
        self._dsn = dsn
        self._pool = Pool(self._open, limit or ConnectionLimit(_CONNECTIONS))
        # Users' SQL never shares a connection with the kernel's own calls.
        self.query_pool = Pool(
            lambda: load_exactly(self._open()), limit or ConnectionLimit(_CONNECTIONS), is_for_queries=True
        )
        # Nor does upkeep, or the next write would often have to open one and plan its statements anew.
        self._statistics_pool = Pool(self._open, limit or ConnectionLimit(1))
        self._kinds_pool = Pool(self._open, limit or ConnectionLimit(1))
        self._vocabulary: Vocabulary | None = None
        self.offers_upgrade = True
        self.written_together: set[tuple[frozenset[str], str]] = set()  # see _writing/upkeep.py
        self._closing = threading.Event()
        self._jobs = (
            Job("factstore statistics", self.update_statistics),
            # Fewer and larger steps cost less, and leave the processor to the writes.
            Job("factstore kinds", self._refresh_kinds_until_closed, patience=5),
        )

    def _open(self) -> Connection:
        connection = open_connection(self._dsn)
        self.name = connection.info.dbname
        try:
            try:
                [(version,)] = connection.execute("SELECT factstore.format()").fetchall()
            except psycopg.ProgrammingError:
                raise ConnectionFailed(
                    f"The database {self.name} is not a store that this login can open. "
                    "`factstore init STORE` makes a store, and `factstore actor STORE NAME` a credential."
                ) from None
            except psycopg.Error as error:
                raise ConnectionFailed(f"Could not open the store {self.name}: {reason_of(error)}") from None
            if version < current_format() and self.offers_upgrade:
                self.offers_upgrade = False
                if offer_upgrade(connection, self.name):
                    version = current_format()
            require_usable(self.name, version)
        except BaseException:
            connection.close()
            raise
        return connection

    def read(
        self,
        sql: str,
        parameters: Sequence[object] = (),
        *,
        denied: str = "This credential may not read that.",
    ) -> list[tuple[Any, ...]]:
        """Run a statement that is safe to repeat. A lost connection or an upgrade gets it one more try."""
        try:
            try:
                return self._run(sql, parameters)
            except psycopg.Error as error:
                if not (is_disconnection(error) or isinstance(error, _OVERTAKEN_BY_AN_UPGRADE)):
                    raise
                self._pool.discard_idle()
                return self._run(sql, parameters)
        except psycopg.errors.InsufficientPrivilege:
            raise PermissionDenied(denied) from None
        except psycopg.Error as error:
            if is_disconnection(error):
                raise ConnectionFailed(f"The connection to Postgres was lost: {reason_of(error)}") from None
            raise QueryError(reason_of(error)) from None

    def connect(self) -> None:
        """Connect now, so that a wrong credential or replica is reported before the first call."""
        self.vocabulary()

    def on_replica(self, read: Callable[["Session"], T]) -> T:
        """Run a read that a replica may serve. This session has none."""
        return read(self)

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        return self.read(sql, parameters)[0][0]

    def write(
        self,
        sql: str,
        parameters: Sequence[object],
        *,
        denied: str,
        invalid: type[FactstoreError] = FactstoreError,
    ) -> list[tuple[Any, ...]]:
        """Run a statement that writes. It is never repeated."""
        try:
            return self._run(sql, parameters)
        except psycopg.errors.InsufficientPrivilege:
            raise PermissionDenied(denied) from None
        except psycopg.errors.InvalidParameterValue as error:
            raise invalid(reason_of(error)) from None
        except psycopg.Error as error:
            # A cancellation can also arrive between the commit and the reply.
            # So can a server's end, which a full disk under its write-ahead log brings about.
            is_fatal = error.diag.severity_nonlocalized in ("FATAL", "PANIC")
            if is_fatal or is_disconnection(error) or isinstance(error, psycopg.errors.QueryCanceled):
                self._pool.discard_idle()
                raise OutcomeUnknown(
                    f"The write was cut off ({reason_of(error)}), and may or may not have been committed. "
                    "Look for it with `changes` before you repeat it. A call that names its entities "
                    "only by lookup or ID is safe to repeat."
                ) from None
            advice = ". Make room on its disk." if isinstance(error, psycopg.errors.DiskFull) else ""
            raise FactstoreError(
                f"Postgres refused the write, and nothing was written: {reason_of(error)}{advice}"
            ) from None

    def _run(self, sql: str, parameters: Sequence[object]) -> list[tuple[Any, ...]]:
        with self._pool.connection() as connection:
            if isinstance(sql, Prepared):
                texts = [None if parameter is None else str(parameter) for parameter in parameters]
                is_small = sum(map(len, filter(None, texts))) < _KEPT_CHARACTERS
                cursor = connection.kept_cursor if is_small else psycopg.RawCursor(connection)
                return cursor.execute(sql, texts, prepare=True).fetchall()
            return connection.rows(sql, parameters)

    def cached_vocabulary(self) -> Vocabulary:
        """For writes, which the store sends back if the vocabulary has changed since."""
        return self._vocabulary or self.vocabulary()

    def vocabulary(self) -> Vocabulary:
        known = self._vocabulary
        fresh = self.value("SELECT factstore.vocabulary(%s)", [known and known.revision])
        if fresh is None and known is not None:
            return known
        require_usable(self.name, fresh["format"])
        self._vocabulary = loaded = Vocabulary(fresh)
        return loaded

    def has_claims(self) -> bool:
        """An earlier format is asked about again, since the store may have been upgraded."""
        return self.cached_vocabulary().has_claims or self.vocabulary().has_claims

    def require_claims(self, action: str) -> None:
        if not self.has_claims():
            raise self._too_old_for(action)

    def has_kinds(self) -> bool:
        return self.cached_vocabulary().has_kinds or self.vocabulary().has_kinds

    def require_kinds(self, action: str) -> None:
        if not self.has_kinds():
            raise self._too_old_for(action)

    def _too_old_for(self, action: str) -> FormatMismatch:
        return FormatMismatch(
            f"{action} needs a newer format than the store {self.name} has. "
            f"Its owner can run: factstore upgrade {self.name}"
        )

    def refresh_kinds(self) -> None:
        """Bring the kinds' columns and stored rows up to date. Their rows are right without it, only slower to read."""
        try:
            if self.cached_vocabulary().has_kinds:
                with self._pool.connection() as connection:
                    connection.execute(_REFRESH_KINDS)
        except (FactstoreError, psycopg.Error) as error:
            log.debug("The kinds were not refreshed: %s", error)

    def define_kinds(self, written: int | None = None) -> None:
        """Bring their columns up to date, also with what that transaction wrote. Stored rows follow later."""
        try:
            if self.cached_vocabulary().has_kinds and self.value(
                "SELECT factstore.define_kinds(%s)", [written]
            ):
                self.catch_up_later()
        except FactstoreError as error:
            log.debug("The kinds' columns are left to the next refresh: %s", error)

    def settle(self) -> bool:
        """Let the values that have fallen due take effect. False if the server takes no write just now."""
        try:
            self.read("SELECT factstore.settle()")
        except (QueryError, PermissionDenied) as error:
            log.debug("Values that are due have not taken effect: %s", error)
            return False
        return True

    def update_statistics(self) -> None:
        """Update the counts behind `stats`, and the planner's statistics."""
        try:
            with self._statistics_pool.connection() as connection:
                connection.execute("SELECT factstore.catch_up(true)")
        except (FactstoreError, psycopg.Error) as error:
            log.debug("Counting was put off until the next bulk write or `stats`: %s", error)

    def catch_up_later(self) -> None:
        """Run `update_statistics` and `refresh_kinds` beside whatever the caller writes next."""
        for job in self._jobs:
            job.request()

    def _refresh_kinds_until_closed(self) -> None:
        try:
            if self.cached_vocabulary().has_kinds:
                with self._kinds_pool.connection() as connection:
                    run_until(self._closing, connection, _REFRESH_KINDS.encode())
        except (FactstoreError, psycopg.Error) as error:
            log.debug("The kinds were not refreshed: %s", error)

    def close(self) -> None:
        """It waits for the counting, which plans depend on, and leaves the kinds to Postgres."""
        self._closing.set()
        for job in self._jobs:
            job.join()
        for pool in (self._pool, self.query_pool, self._statistics_pool, self._kinds_pool):
            pool.close()
