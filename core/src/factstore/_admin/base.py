"""What every part of `Admin` works with: the server, and a transaction inside one store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from .._model.errors import AdminError
from .._plugins.manager import plugin_manager
from .._postgres.connections import Connection
from .._postgres.format import require_usable
from . import server


class AdminBase:
    """The connection to a server, which the parts of `Admin` share."""

    def __init__(self, dsn: str | None = None) -> None:
        # An empty `dsn`, as from an unset shell variable, must not quietly mean another server.
        self._named = (os.environ.get("FACTSTORE_ADMIN_DSN") or None) if dsn is None else dsn
        if self._named is not None:
            server.check_dsn(self._named)

    def _dsn(self) -> str:
        if dsn := self._named or plugin_manager().hook.provide_admin_dsn():
            return str(dsn)
        raise AdminError("No Postgres is named. Pass --admin-dsn, or set FACTSTORE_ADMIN_DSN.")

    @contextmanager
    def _current(self, store: str) -> Iterator[Connection]:
        with server.inside(self._dsn(), store) as (connection, _, version):
            require_usable(store, version)
            yield connection

    @contextmanager
    def _transaction(self, store: str) -> Iterator[tuple[Connection, server.Roles]]:
        with server.inside(self._dsn(), store) as (connection, roles, version), connection.transaction():
            require_usable(store, version)
            yield connection, roles
