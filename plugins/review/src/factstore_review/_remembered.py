"""The queue for a server that shows it again and again."""

from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from factstore import Store

from ._queue import Item, open_items, page_of

_lock = Lock()
_queues: "WeakKeyDictionary[Store, tuple[int, list[Item]]]" = WeakKeyDictionary()


def remembered_queue(store: Store, kind: str | None, limit: int) -> dict[str, Any]:
    """It is gathered again after any write. `counts` are those of all kinds."""
    notes: list[str] = []
    with _lock:
        head, (seen, items) = store.head(), _queues.get(store, (-1, []))
        if seen != head:
            items = open_items(store, None, notes)
            _queues[store] = -1 if notes else head, items
    page = page_of(store, [item for item in items if kind in (None, item["kind"])], notes, limit, 0)
    return page | {"counts": page_of(store, items, notes, 0, 0)["counts"]}
