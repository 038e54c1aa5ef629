"""Finds out whether a pooler hands one server connection from client to client between transactions."""

from collections.abc import Callable

from .connections import Connection

_ROUNDS = 3


def is_pooled_by_transaction(connection: Connection, open_another: Callable[[], Connection]) -> bool:
    """A proxy, or a pooler in session mode, keeps each client on a server process of its own.

    Whether a pooler lends the last one used or the next in turn, two clients soon share one or change theirs.
    """
    if connection.is_direct:
        return False
    with open_another() as another:
        asked = [connection, connection, another, another] * _ROUNDS
        seen = {(one, one.execute("SELECT pg_backend_pid()").fetchall()[0][0]) for one in asked}
    return len(seen) > 2 or len({process for _, process in seen}) == 1
