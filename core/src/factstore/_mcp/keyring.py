"""From a bearer token to the tools of its actor. sql/routines/95_tokens.sql says how."""

import threading

from psycopg.conninfo import make_conninfo

from .._admin import tokens
from .._postgres.connections import Places, address_in, parse_dsn
from .._postgres.session import Session
from .._sdk.store import Store, sharing_places
from .toolbox import Toolbox

_CONNECTIONS = 32  # for all tokens together


class Keyring:
    def __init__(self, owner_dsn: str, with_files: bool) -> None:
        self._session, self._with_files = Session(owner_dsn), with_files
        given = parse_dsn(owner_dsn)
        self._address = {**address_in(given), "dbname": given.get("dbname")}
        self._places = Places(_CONNECTIONS)
        self._toolboxes: dict[bytes, Toolbox] = {}
        self._lock = threading.Lock()

    def toolbox_for(self, token: str) -> Toolbox | None:
        """The store is asked every time, so a token that is revoked fails at its next request."""
        hashed = tokens.hash_of(token)
        found = self._session.read(
            "SELECT * FROM factstore.token_login(%s)",
            [hashed],
            denied="Serving over HTTP needs --store, or an owner credential in FACTSTORE_DSN.",
        )
        with self._lock:
            if not found:
                if revoked := self._toolboxes.pop(hashed, None):
                    revoked.close()
                return None
            if hashed not in self._toolboxes:
                [(role, salt)] = found
                dsn = make_conninfo(**self._address, user=role, password=tokens.password_of(token, salt))

                def open_store() -> Store:
                    return sharing_places(dsn, self._places)

                self._toolboxes[hashed] = Toolbox(
                    open_store, None, with_files=self._with_files, stateless=True
                )
            return self._toolboxes[hashed]

    def check(self) -> None:
        """Raises a FactstoreError unless tokens can be looked up."""
        self.toolbox_for("")

    def close(self) -> None:
        for toolbox in self._toolboxes.values():
            toolbox.close()
        self._session.close()
