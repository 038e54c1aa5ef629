"""The queue for a server that shows it again and again."""

import time
from threading import Lock
from typing import Any, NamedTuple

from factstore import Store

from . import _marks
from ._queue import Item, counts_of, id_of, open_items, page_of

_QUICK_SECONDS = 0.2
_SINCE = f"""
    select count(*) = count(verdict.tx), array_agg(verdict.v) from factstore.transactions t
    left join "{_marks.ITEM}" verdict using (tx)
    where t.tx > %s and t.tx <= %s and t.tx not in (select tx from "fs/ident")
"""


class _Gathered(NamedTuple):
    head: int
    items: list[Item]
    was_slow: bool


_lock = Lock()
_queues: dict[Store, _Gathered] = {}


def remembered_queue(store: Store, kind: str | None, limit: int) -> dict[str, Any]:
    """`counts` are those of all kinds."""
    notes: list[str] = []
    with _lock:
        head, last = store.head(), _queues.pop(store, None)
        if last and (items := _still_open(store, last, head)) is not None:
            _queues[store] = _Gathered(head, items, last.was_slow)
        else:
            start = time.monotonic()
            items = open_items(store, None, notes)
            if not notes:
                _queues[store] = _Gathered(head, items, time.monotonic() - start > _QUICK_SECONDS)
    page = page_of(store, [item for item in items if kind in (None, item["kind"])], notes, limit, 0)
    return page | {"counts": counts_of(items)}


def _still_open(store: Store, last: _Gathered, head: int) -> list[Item] | None:
    """None if it must be gathered again.

    On a large store that takes seconds. So while only verdicts are written, it waits until the list has run out.
    An item that they have made pointless does no harm meanwhile, since each verdict looks for its item afresh.
    """
    if head == last.head:
        return last.items
    if not (last.was_slow and _marks.ITEM in store.attributes()):
        return None
    [(only_verdicts, settled)] = store.rows(_SINCE, [last.head, head])
    items = [item for item in last.items if id_of(item) not in (settled or ())]
    return items if only_verdicts and items else None


def forget() -> None:
    with _lock:
        _queues.clear()
