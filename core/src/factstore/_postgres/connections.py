"""Connections to Postgres: opening them with clear errors, and with the settings that our calls need."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from .._model.errors import ConnectionFailed
from .._plugins.manager import plugin_manager

# Whatever the server, the role or PGOPTIONS say, values must arrive in the forms that we parse.
_FORMS = {
    "TimeZone": "UTC",
    "DateStyle": "ISO, YMD",
    "IntervalStyle": "postgres",
    "standard_conforming_strings": "on",
}
_PRESENT = {"factstore.as_of": "", "factstore.known_at": "", "factstore.checked": ""}


def _setting(values: Mapping[str, str | None], *, is_local: bool) -> str:
    """A select list that sets these. None stands for the default."""
    literals = {name: "NULL" if value is None else f"'{value}'" for name, value in values.items()}
    return ", ".join(
        f"pg_catalog.set_config('{name}', {text}, {is_local})" for name, text in literals.items()
    )


SESSION_SETTINGS = _setting(
    _FORMS | _PRESENT | {"default_transaction_isolation": "read committed"}, is_local=False
)
# Behind a pooler, each transaction may get a server connection on which another client has left anything.
LOCAL_SETTINGS = _setting({**_FORMS, "search_path": None, "extra_float_digits": None}, is_local=True)
_BEFORE_A_STATEMENT = f"SELECT {LOCAL_SETTINGS}, {_setting(_PRESENT, is_local=True)}"


class Connection(psycopg.Connection[tuple[Any, ...]]):
    # False behind a pooler or a proxy, where nothing that we set or prepare may outlast its transaction.
    is_direct = True

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        """Runs one statement under our settings, in one round trip. It may not commit."""
        if self.is_direct:
            return self.execute(sql, parameters).fetchall()
        # One message is one transaction. psycopg's pipeline would send a Flush after its end, and when that comes
        # late, PgBouncer gives the client a server connection and never takes it back.
        cursor = psycopg.ClientCursor(self).execute(f"{_BEFORE_A_STATEMENT}; {sql}", parameters)
        return cursor.set_result(-1).fetchall()

    @cached_property
    def kept_cursor(self) -> psycopg.RawCursor[tuple[Any, ...]]:
        """For small writes, of which making a cursor would be a twentieth."""
        return psycopg.RawCursor(self)


_DEFAULTS = {
    "connect_timeout": "10",
    "application_name": "factstore",
    # So that a link that dies silently ends a call within about a minute.
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}

# How to reach a server. The rest of a connection string belongs to its login.
_ADDRESS = ("host", "hostaddr", "port", "sslmode", "sslrootcert", "channel_binding", "target_session_attrs")
# In `options`, Neon and Supabase take the name of the server that the connection is for.
_ROUTE = re.compile(r"(?<!\S)(?:endpoint|project|reference)=\S+")
# libpq would take the rest of such a password for a host or a database, and errors name those.
_UNESCAPED_PASSWORD = re.compile(r"postgres(ql)?://[^:/@?]*:[^@?]*[/@][^?]*@")


def parse_dsn(dsn: str) -> dict[str, Any]:
    try:
        if isinstance(dsn, str) and dsn.strip():
            if _UNESCAPED_PASSWORD.match(dsn.strip()):
                raise ConnectionFailed("In a connection string's password, write @ as %40 and / as %2F.")
            return conninfo_to_dict(dsn.strip())
    except (psycopg.Error, UnicodeError):
        pass  # libpq's message would quote the string, password and all
    raise ConnectionFailed(
        "That is not a connection string. Use the line that `factstore actor STORE NAME` prints, "
        "which starts with postgresql://."
    )


def address_in(parameters: Mapping[str, Any]) -> dict[str, Any]:
    address = {key: parameters[key] for key in _ADDRESS if parameters.get(key)}
    if route := _ROUTE.findall(parameters.get("options") or ""):
        address["options"] = " ".join(route)
    return address


def user_name(role: str, own_user: str, own_role: str) -> str:
    """The name under which a role logs in, beside a known login. Supabase's pooler wants ROLE.PROJECT-REF."""
    return role + own_user.removeprefix(own_role) if own_user.startswith(f"{own_role}.") else role


def open_connection(dsn: str, **overrides: str) -> Connection:
    """An autocommit connection. If the server is one that a plugin can start, it is started."""
    parameters = {**_DEFAULTS, **parse_dsn(dsn), **overrides, "client_encoding": "UTF8"}
    try:
        try:
            return _connect(parameters)
        except psycopg.OperationalError:
            port = str(parameters.get("port", "5432"))
            host = parameters.get("host")
            if not (
                host and port.isdecimal() and plugin_manager().hook.start_server(host=host, port=int(port))
            ):
                raise
            return _connect(parameters)
    except psycopg.Error as error:
        raise ConnectionFailed(_explain(error)) from None


def _connect(parameters: dict[str, Any]) -> Connection:
    connection = Connection.connect(autocommit=True, **parameters)
    try:
        # A pooler makes up the process ID that it gives a client.
        ours = f"SELECT {SESSION_SETTINGS} WHERE pg_catalog.pg_backend_pid() = {connection.info.backend_pid}"
        if not connection.execute(ours).rowcount:
            connection.is_direct, connection.prepare_threshold = False, None
            _ask_for_iso_dates(connection)
    except BaseException:
        connection.close()
        raise
    return connection


def _ask_for_iso_dates(connection: Connection) -> None:
    """psycopg parses dates by the session's style. PgBouncer keeps that setting for each client."""
    if not (connection.info.parameter_status("DateStyle") or "ISO").startswith("ISO"):
        connection.execute("SET DateStyle = 'ISO'")


def _explain(error: psycopg.Error) -> str:
    reason = " ".join(str(error).split("\n")[0].split())
    if re.search("(password|SASL) authentication failed|does not exist|not permitted to log in", reason):
        advice = (
            "The credential is wrong or revoked, or its store is gone. "
            "`factstore credential STORE ACTOR` makes a new one."
        )
    elif "permission denied for database" in reason:
        advice = "A credential opens only the store that it was made for."
    elif re.search("too many clients|connection slots|no more connections", reason):
        advice = "Try again soon. If it lasts, raise the server's limit, or connect through a pooler."
    else:
        advice = "Check that the server is running and that the connection string names it."
    return f"Could not connect to Postgres: {reason}. {advice}"
