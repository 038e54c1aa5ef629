"""The part of `Admin` that says who may use a store."""

from .._model.errors import AdminError, ConnectionFailed
from .._postgres.connections import open_connection
from .._postgres.format import require_usable
from . import credentials, server
from .base import AdminBase
from .credentials import Credential, CredentialInfo, Token
from .revoke import end_logins


class Access(AdminBase):
    """Issues, lists and revokes credentials and tokens."""

    def actor(self, store: str, name: str, *, kind: str = "writer") -> Credential:
        """A new credential for the actor of that name, which is created if there is none.

        `kind` is writer, read-only, excise or owner.
        """
        with self._transaction(store) as (connection, roles):
            return credentials.issue(
                connection, roles, self._dsn(), credentials.add_actor(connection, name), kind
            )

    def credential(self, store: str, actor: int | str, *, kind: str = "writer") -> Credential:
        """A new credential for an actor that exists, named by ID or name."""
        with self._transaction(store) as (connection, roles):
            return credentials.issue(connection, roles, self._dsn(), actor, kind)

    def token(self, store: str, name: str, *, kind: str = "writer") -> Token:
        """A new bearer token for `factstore mcp --http`. The actor is created if there is none of that name.

        `kind` is writer or read-only.
        """
        with self._transaction(store) as (connection, roles):
            return credentials.issue_token(connection, roles, credentials.add_actor(connection, name), kind)

    def credentials(self, store: str) -> list[CredentialInfo]:
        """The store's logins and tokens, oldest first, without their secrets."""
        with self._transaction(store) as (connection, _):
            return list(credentials.listed(connection).values())

    def revoke(self, store: str, actor: int | str, *, id: str | None = None) -> list[CredentialInfo]:
        """End all of an actor's logins and tokens, or the one with that ID, and return them.

        Their connections are closed before it returns. The actor and what it wrote stay.
        """
        dsn = self._dsn()
        with server.inside(dsn, store) as (inside, roles, version), server.admin_connection(dsn) as outside:
            require_usable(store, version)
            e, name = credentials.find_actor(inside, actor)
            held = {role: one for role, one in credentials.listed(inside).items() if one.actor == e}
            chosen = {role: one for role, one in held.items() if id is None or one.id == id}
            if id is not None and not chosen:
                ids = ", ".join(one.id for one in held.values()) or "none"
                raise AdminError(
                    f"Nothing was revoked: {name} has no credential with that ID. It has: {ids}."
                )
            end_logins(outside, inside, roles, list(chosen))
        return list(chosen.values())

    def saved_credential(self, store: str, name: str, *, kind: str = "writer") -> str:
        """Like `actor`, but the credential is made once, and kept in a 0600 file under `factstore.home()`."""
        path = credentials.saved_folder(self._named, server.check_name(store)) / credentials.saved_name(
            name, kind
        )
        if dsn := credentials.load(path):
            try:
                open_connection(dsn).close()
                return dsn
            except ConnectionFailed as error:
                with self._transaction(store) as (connection, roles):
                    # Only a store that was dropped and made again gets a new one unasked.
                    if roles.prefix in dsn:
                        is_listed = any(role in dsn for role in credentials.listed(connection))
                        reason = error if is_listed else f"The credential of {name} on {store} was revoked."
                        raise ConnectionFailed(
                            f"{reason} To replace the saved credential, delete {path}."
                        ) from None
        dsn = self.actor(store, name, kind=kind).dsn
        credentials.save(path, dsn)
        return dsn
