"""From a bearer token to the store as its actor sees it. sql/routines/95_tokens.sql says how."""

import threading

from psycopg.conninfo import make_conninfo

from .._postgres import tokens
from .._postgres.connections import address_in, parse_dsn, user_name
from .._postgres.pool import ConnectionLimit
from .._postgres.replica import session_for
from .._postgres.session import Session
from .store import Store

_CONNECTIONS = 32  # for all tokens together, which must not take all of Postgres's
_RESERVED = 8  # of them, for calls other than users' queries


class TokenStores:
    """For a server: opens one store for each bearer token. It needs an owner's credential. Threads may share it."""

    def __init__(self, owner_dsn: str) -> None:
        self._session = Session(owner_dsn)
        given = parse_dsn(owner_dsn)
        self._address = {**address_in(given), "dbname": given.get("dbname")}
        self._user = given.get("user", "")
        self._limit = ConnectionLimit(_CONNECTIONS, _RESERVED)
        self._stores: dict[bytes, Store] = {}
        self._lock = threading.Lock()

    def store_for(self, token: str) -> Store | None:
        """The store as the token's actor, or None. Postgres is asked each time, so revoking works at once."""
        hashed = tokens.hash_of(token)
        found = self._session.read(
            "SELECT *, session_user FROM factstore.token_login(%s)",
            [hashed],
            denied="Serving over HTTP needs --store, or an owner credential in FACTSTORE_DSN.",
        )
        if not found:
            with self._lock:
                revoked = self._stores.pop(hashed, None)
            if revoked:
                revoked.close()  # it may wait, so not under the lock
            return None
        with self._lock:
            if hashed not in self._stores:
                [(role, salt, own_role)] = found
                user = user_name(role, self._user, own_role)
                dsn = make_conninfo(**self._address, user=user, password=tokens.password_of(token, salt))
                store = Store.__new__(Store)
                store._session, store._is_remote = session_for(dsn, None, self._limit), True
                self._stores[hashed] = store
            return self._stores[hashed]

    def close(self) -> None:
        """Close every store that was opened."""
        for store in self._stores.values():
            store.close()
        self._session.close()
