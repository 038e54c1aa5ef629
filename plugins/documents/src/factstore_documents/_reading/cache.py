"""What took long to read, kept for the next process: large files' listings, and the text that OCR found.

It has subjects and text in it, so it is private, expires, and is emptied whenever a document is erased.
Nothing depends on it, so its failures are ignored.
"""

import pickle
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from factstore import home

KEPT_SECONDS = 30 * 24 * 3600
_SCHEMA = """
    PRAGMA synchronous = off; PRAGMA secure_delete = on;
    CREATE TABLE IF NOT EXISTS entry (key TEXT PRIMARY KEY, expires REAL, version TEXT, value BLOB)
"""


def _path() -> Path:
    return home() / "documents-cache" / "cache.sqlite"


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    home().mkdir(0o700, parents=True, exist_ok=True)
    _path().parent.mkdir(0o700, exist_ok=True)
    try:
        with closing(sqlite3.connect(_path())) as cache, cache:
            cache.executescript(_SCHEMA)
            yield cache
    except sqlite3.DatabaseError as error:
        if not isinstance(error, sqlite3.OperationalError):  # damaged, and not only busy
            clear()
        raise


def get(key: str, version: str) -> Any:
    """What was put under this key with this version, or None."""
    with suppress(Exception):
        _path().stat()  # a read makes no folder
        with _opened() as cache:
            sql = "SELECT value FROM entry WHERE key = ? AND version = ? AND expires > ?"
            return next(
                (pickle.loads(value) for (value,) in cache.execute(sql, (key, version, time.time()))), None
            )
    return None


def put(key: str, version: str, value: object) -> None:
    with suppress(Exception), _opened() as cache:
        cache.execute("DELETE FROM entry WHERE expires < ?", (now := time.time(),))
        cache.execute(
            "REPLACE INTO entry VALUES (?, ?, ?, ?)", (key, now + KEPT_SECONDS, version, pickle.dumps(value))
        )


def clear() -> None:
    for path in _path().parent.glob("*"):
        path.unlink(missing_ok=True)
