"""The two calls that are made most, sent through libpq itself. A cursor would add a tenth to each."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from psycopg import errors, generators
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

from .connections import Connection

_prepared: WeakKeyDictionary[Connection, dict[str, bytes]] = WeakKeyDictionary()


class Prepared(str):
    """SQL that `Session` sends with `run_prepared`. It returns one value, which stays bytes."""


def run_script(connection: Connection, script: str) -> list[PGresult]:
    """Each statement's result."""
    connection.pgconn.send_query(script.encode())
    return _results(connection)


def run_prepared(connection: Connection, sql: str, parameters: Sequence[object]) -> PGresult:
    """Parameters are $1, $2 and so on, each sent as its `str`, or as NULL for None."""
    names = _prepared.setdefault(connection, {})
    if sql not in names:
        name = b"factstore_%d" % len(names)
        connection.pgconn.send_prepare(name, sql.encode())
        _results(connection)
        names[sql] = name
    texts = [None if parameter is None else str(parameter).encode() for parameter in parameters]
    connection.pgconn.send_query_prepared(names[sql], texts)
    return _results(connection)[0]


def _results(connection: Connection) -> list[PGresult]:
    # `wait` cancels the call on Ctrl-C.
    results: list[PGresult] = connection.wait(generators.execute(connection.pgconn))
    for result in results:
        if result.status == ExecStatus.FATAL_ERROR:
            raise errors.error_from_result(result)
    return results
