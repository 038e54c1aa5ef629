"""The locks that keep a store still."""

from .._postgres.connections import Connection
from .._postgres.format import KINDS_FORMAT


def lock_out_changes(connection: Connection, version: int) -> None:
    """Stop counting, the refreshing of kinds, and writing, until the transaction ends. Excision locks in this order."""
    tables = "fs.stats_lock, fs.kinds_lock" if version >= KINDS_FORMAT else "fs.stats_lock"
    connection.execute(f"LOCK {tables} IN SHARE UPDATE EXCLUSIVE MODE; SELECT fs.lock_for_writing()")
