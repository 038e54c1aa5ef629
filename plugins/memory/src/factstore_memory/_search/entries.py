"""What the search knows of each memory: made from its facts, and saved in Postgres so that servers start quickly."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

import factstore

from .._model import PACK
from .terms import VERSION, prose_of, terms_of

log = logging.getLogger("factstore")

_PAGE = 5000


class Stored(NamedTuple):
    """A memory as its facts have it. `at` is Unix time."""

    id: int
    entity: int | None
    layer: str
    content: str
    importance: float
    thread: str | None
    at: float
    protected: bool
    done: bool
    learned_by: str | None
    summarizes: list[int]


class Entry(NamedTuple):
    """A row of the table memory.entry."""

    memory: int
    entity: int | None
    at: float
    importance: float
    protected: bool
    done: bool
    asks: bool
    layer: str
    thread: str | None
    terms: str
    summarizes: list[int] | None


class Changes(NamedTuple):
    """The result of the function memory.changes."""

    since_at: datetime | None
    head: int
    head_at: datetime
    saved_until: int
    memories: list[int] | None
    entities: list[int] | None


def id_array(ids: Iterable[int]) -> str:
    """Postgres reads this far sooner than psycopg writes a list."""
    return f"{{{','.join(map(str, ids))}}}"


def read_memories(store: factstore.Store, ids: Sequence[int]) -> Iterator[Stored]:
    """Those that are neither forgotten, superseded nor excised, in the order given."""
    for start in range(0, len(ids), _PAGE):
        yield from map(Stored._make, store.call("memory.read", id_array(ids[start : start + _PAGE])))


def entries_of(store: factstore.Store, ids: Sequence[int]) -> list[Entry]:
    return [_entry_of(memory) for memory in read_memories(store, ids)]


def _entry_of(memory: Stored) -> Entry:
    prose = prose_of(memory.content)
    return Entry(
        memory=memory.id,
        entity=memory.entity,
        at=memory.at,
        importance=memory.importance,
        protected=memory.protected,
        done=memory.done,
        asks="?" in prose[-100:] or "？" in prose[-100:],
        layer=memory.layer,
        thread=memory.thread,
        terms=" ".join(terms_of(prose)),
        summarizes=memory.summarizes or None,
    )


def changes_since(store: factstore.Store, tx: int) -> Changes:
    return Changes._make(store.call("memory.changes", tx, VERSION)[0])


def saved_entries(store: factstore.Store) -> tuple[int, list[Entry]]:
    """The transaction up to which entries are saved, and those entries. Some may be of a later one."""
    match store.packs()[PACK]:  # the quickest way that the store's version of the pack has
        case "0.1.0":
            [(tx, rows)] = store.call("memory.saved_entries", VERSION)
        case "0.2.0":
            [(tx, *columns)] = store.call("memory.saved_columns", VERSION)
            rows = zip(*columns, strict=True) if columns[0] else ()
        case _:
            [(tx,)] = store.call("memory.saved_until", VERSION)
            rows = store.call("memory.saved_rows", VERSION) if tx else []
            tx = tx if rows else 0
    return tx, list(map(partial(tuple.__new__, Entry), rows))  # as Entry._make, in half the time


def save_entries(store: factstore.Store, since: int, changes: Changes, entries: Iterable[Entry]) -> None:
    """Saving only spares the next server some work, so a failure is no error, unless the credential may not write."""
    rows = json.dumps([entry._asdict() for entry in entries])
    try:
        store.call(
            "memory.save_entries", since, changes.head, VERSION, id_array(changes.memories or ()), rows
        )
    except factstore.PermissionDenied:
        raise
    except factstore.FactstoreError as error:
        log.warning("The memory index was not saved, and will be later: %s", error)


def catch_up_saved_entries(store: factstore.Store) -> None:
    [(since,)] = store.call("memory.saved_until", VERSION)
    changes = changes_since(store, since)
    save_entries(store, since, changes, entries_of(store, changes.memories or []))
