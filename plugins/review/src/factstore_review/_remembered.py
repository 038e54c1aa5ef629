"""The queue for a server that shows it again and again."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock, Thread
from typing import Any, NamedTuple

from factstore import Store

from . import _marks
from ._queue import Item, counts_of, id_of, in_order, open_items, page_of

_QUICK_SECONDS = 0.2
_LARGE = 20_000  # entities and transactions
_SINCE = f"""
    select count(*) = count(verdict.tx), array_agg(verdict.v) from factstore.transactions t
    left join "{_marks.ITEM}" verdict using (tx)
    where t.tx > %s and t.tx <= %s and t.tx not in (select tx from "fs/ident")
"""
_STILL_LOOKING = "Likely duplicates are still being looked for, and are not listed yet. Reload in a moment."


class _Gathered(NamedTuple):
    head: int
    items: list[Item]
    notes: list[str]
    was_slow: bool


@dataclass
class _Queue:
    """Finding duplicates compares every key and name. On a large store a page doesn't wait for that."""

    lock: Lock = field(default_factory=Lock)
    others: _Gathered | None = None
    duplicates: _Gathered | None = None
    search: Thread | None = None


_queues: dict[Store, _Queue] = {}


def remembered_queue(store: Store, kind: str | None, limit: int) -> dict[str, Any]:
    """`counts` are those of all kinds."""
    queue, head = _queues.setdefault(store, _Queue()), store.head()

    def find_duplicates() -> None:
        queue.duplicates = _gather(head, lambda notes: open_items(store, "duplicate", notes))

    with queue.lock:
        others = _still_open(store, queue.others, head)
        # Once verdicts have emptied the list, it is time to see what they have brought up.
        if others is None or others.notes or not (others.items or others is queue.others):
            others = _gather(head, lambda notes: open_items(store, None, notes, duplicates=False))
        queue.others, duplicates = others, _still_open(store, queue.duplicates, head)
        if (duplicates is None or duplicates.notes) and (head < _LARGE or kind == "duplicate"):
            find_duplicates()
            duplicates = queue.duplicates

    notes = [*others.notes, *(duplicates.notes if duplicates else [_STILL_LOOKING])]
    items = in_order([*others.items, *(duplicates.items if duplicates else ())])
    page = page_of(store, [item for item in items if kind in (None, item["kind"])], notes, limit, 0)
    with queue.lock:  # only now, or the search would slow the page down
        if duplicates is None and not (queue.search and queue.search.is_alive()):
            queue.search = Thread(target=find_duplicates, daemon=True)
            queue.search.start()
    return page | {"counts": counts_of(items), "notes": list(dict.fromkeys(notes))}


def _gather(head: int, find: Callable[[list[str]], list[Item]]) -> _Gathered:
    notes, start = list[str](), time.monotonic()
    items = find(notes)
    return _Gathered(head, items, notes, time.monotonic() - start > _QUICK_SECONDS)


def _still_open(store: Store, last: _Gathered | None, head: int) -> _Gathered | None:
    """None if it must be gathered again.

    On a large store that takes seconds. So while only verdicts are written, the settled items are just taken out.
    An item that they have made pointless does no harm meanwhile, since each verdict looks for its item afresh.
    """
    if last is None or head == last.head:
        return last
    if not ((last.was_slow or head >= _LARGE) and _marks.ITEM in store.attributes()):
        return None
    [(only_verdicts, settled)] = store.rows(_SINCE, [last.head, head])
    items = [item for item in last.items if id_of(item) not in (settled or ())]
    return last._replace(head=head, items=items) if only_verdicts else None


def forget() -> None:
    _queues.clear()
