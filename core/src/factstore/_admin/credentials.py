"""Actors and their logins."""

import hashlib
import re
import secrets
import unicodedata
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote, urlencode

from psycopg.sql import SQL, Identifier, Literal

from .._home import home
from .._model.errors import AdminError
from .._model.values import BadValue, encode_identity_string, show
from .._postgres import tokens
from .._postgres.connections import Connection, address_in, parse_dsn, user_name
from ..files import atomic_write
from .server import Roles

GROUP_OF_KIND = {"read-only": "readers", "writer": "writers", "owner": "writers", "excise": "erasers"}


@dataclass(frozen=True)
class Credential:
    """A login for one actor on one store. `dsn` holds its password, which is stored nowhere else."""

    actor: int
    name: str
    kind: str
    dsn: str = field(repr=False)


@dataclass(frozen=True)
class Token:
    """A bearer token for one actor on one store. The store keeps only a hash of `token`."""

    id: str
    actor: int
    name: str
    kind: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class CredentialInfo:
    """A login or a token, without its secret. `type` says which. A login's `id` ends its user name."""

    id: str
    actor: int
    name: str
    kind: str
    type: str
    created_at: datetime


def _refuse_secret(name: object) -> None:
    """One that is pasted in the wrong place must not be shown back, nor kept in the log as a name."""
    if re.search(rf"postgres(ql)?://|password=|{tokens.PREFIX}[0-9a-f]{{32}}", str(name)):
        raise AdminError(
            "That is a credential, not an actor's name. `factstore credentials STORE` lists both."
        )


def add_actor(connection: Connection, name: object) -> int:
    """The actor of that name, created if there is none."""
    _refuse_secret(name)
    try:
        text = encode_identity_string(name)
    except BadValue as problem:
        raise AdminError(f"That cannot name an actor: {problem}.") from None
    if text.isdecimal() or not text.isprintable():
        raise AdminError(f"{show(text)} cannot name an actor. Use printable text that isn't just a number.")
    return int(connection.execute("SELECT fs.add_actor(%s)", [text]).fetchall()[0][0])


def find_actor(connection: Connection, actor: int | str) -> tuple[int, str]:
    _refuse_secret(actor)
    names: dict[int, str] = dict(
        connection.execute('SELECT e, v FROM current."fs/name" ORDER BY e').fetchall()
    )
    wanted = unicodedata.normalize("NFC", str(actor))
    for e, name in names.items():
        if wanted in (str(e), name):
            return e, name
    raise AdminError(
        f"There is no actor {show(actor)}. `factstore actor` makes one. There are: {', '.join(names.values())}."
    )


def issue(connection: Connection, roles: Roles, admin_dsn: str, actor: int | str, kind: str) -> Credential:
    if kind not in GROUP_OF_KIND:
        raise AdminError(f"A credential's kind is one of {', '.join(GROUP_OF_KIND)}, not {show(kind)}.")
    role, e, name = _enrol(connection, roles, actor, kind)
    password = secrets.token_hex(20)
    _create_role(connection, roles, role, password, kind)
    [(admin,)] = connection.execute("SELECT session_user")
    user = quote(user_name(role, connection.info.user, admin), safe="")
    return Credential(e, name, kind, f"postgresql://{user}:{password}@{_address(connection, admin_dsn)}")


def issue_token(connection: Connection, roles: Roles, actor: int | str, kind: str) -> Token:
    if kind not in ("writer", "read-only"):
        raise AdminError(f"A token's kind is writer or read-only, not {show(kind)}.")
    role, e, name = _enrol(connection, roles, actor, kind)
    token = tokens.new_token()
    # Postgres makes the salt, because what it is sent may reach its log.
    [(salt,)] = connection.execute(
        """UPDATE fs.login
           SET token_hash = %s, token_salt = sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()))
           WHERE role = %s RETURNING token_salt""",
        [tokens.hash_of(token), role],
    )
    _create_role(connection, roles, role, tokens.password_of(token, salt), kind)
    return Token(_id_of(role), e, name, kind, token)


def _enrol(connection: Connection, roles: Roles, actor: int | str, kind: str) -> tuple[str, int, str]:
    """Lists a new login. Returns its role, and its actor's ID and name."""
    e, name = find_actor(connection, actor)
    if connection.execute("SELECT FROM fs.pack WHERE actor = %s", [e]).rowcount:
        raise AdminError(
            f"The actor {name} is a pack, and writes only when it is installed. Choose another name."
        )
    role = f"{roles.prefix}_{secrets.token_hex(4)}"
    connection.execute("INSERT INTO fs.login (role, actor, kind) VALUES (%s, %s, %s)", [role, e, kind])
    return role, e, name


def _create_role(connection: Connection, roles: Roles, role: str, password: str, kind: str) -> None:
    # Hashed here, so that the password can't reach the server's log. But Neon takes it only in plain text.
    if not connection.execute("SELECT FROM pg_roles WHERE rolname = 'neon_superuser'").rowcount:
        password = connection.pgconn.encrypt_password(
            password.encode(), role.encode(), b"scram-sha-256"
        ).decode()
    statement = SQL("SET LOCAL ROLE NONE; CREATE ROLE {} LOGIN PASSWORD {} IN ROLE {}")
    connection.execute(statement.format(Identifier(role), Literal(password), roles[GROUP_OF_KIND[kind]]))
    # The store's own admin must be able to revoke what a superuser issues.
    admins = connection.execute(
        """SELECT pg_get_userbyid(member) FROM pg_auth_members
           WHERE roleid = %s::regrole AND admin_option AND pg_get_userbyid(member) <> session_user""",
        [f"{roles.prefix}_owner"],
    )
    for (admin,) in admins.fetchall():
        grant = SQL("GRANT {} TO {} WITH ADMIN TRUE, INHERIT TRUE")
        connection.execute(grant.format(Identifier(role), Identifier(admin)))


def _id_of(role: str) -> str:
    return role.rpartition("_")[2]


def listed(connection: Connection) -> dict[str, CredentialInfo]:
    """Every login and token by its role, oldest first."""
    rows = connection.execute(
        """SELECT l.role, l.actor, n.v, l.kind::text,
                  CASE WHEN l.token_hash IS NULL THEN 'login' ELSE 'token' END, l.created_at
           FROM fs.login l LEFT JOIN current."fs/name" n ON n.e = l.actor ORDER BY l.created_at, l.role"""
    )
    return {
        role: CredentialInfo(_id_of(role), e, name, kind, type_, created_at.astimezone(UTC))
        for role, e, name, kind, type_, created_at in rows
    }


def _address(connection: Connection, admin_dsn: str) -> str:
    given = {"host": connection.info.host, "port": connection.info.port, **parse_dsn(admin_dsn)}
    shared = address_in(given)
    # A socket folder, an IPv6 address or a list of hosts goes in the query instead.
    is_plain = re.fullmatch(r"[\w.-]+:\d+", f"{shared.get('host')}:{shared.get('port')}")
    server = f"{shared.pop('host')}:{shared.pop('port')}" if is_plain else ""
    return f"{server}/{connection.info.dbname}?{urlencode(shared, quote_via=quote, safe='/')}".rstrip("?")


def _digest(value: object) -> str:
    """Actors' names and servers' addresses may not be fit for a file name."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def saved_folder(admin_dsn: str | None, store: str) -> Path:
    server = parse_dsn(admin_dsn) if admin_dsn else {}
    address = [server.get(part) for part in ("host", "hostaddr", "port", "service")]
    # One host may serve many projects, which it tells apart by these.
    address += filter(None, [server.get("user", "").partition(".")[2], address_in(server).get("options")])
    return home() / "credentials" / f"{store}.{_digest(address)}"


def saved_name(actor: str, kind: str) -> str:
    return f"{kind}.{_digest(actor)}"


def load(path: Path) -> str:
    """The saved credential, or "" if there is none."""
    try:
        return path.read_text("utf-8", errors="replace").strip()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise AdminError(
            f"Cannot read a credential in {path.parent}: {error.strerror}. Set FACTSTORE_HOME."
        ) from None


def save(path: Path, dsn: str) -> None:
    try:
        for folder in reversed(path.parents[:2]):  # mkdir gives its mode to the last folder only
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(path) as draft:
            draft.write_text(dsn, "utf-8")
    except OSError as error:
        raise AdminError(
            f"Cannot keep a credential in {path.parent}: {error.strerror}. Set FACTSTORE_HOME."
        ) from None
