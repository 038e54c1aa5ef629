"""Gathers what plugins want a person to look at, and puts it in order."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

from factstore import FactstoreError, Store, collect

from . import _marks

Item = Mapping[str, Any]

# The hook review_items can be asked for one kind or for all, but not for all but one.
wants_duplicates = ContextVar("factstore_review duplicates", default=True)

_KEYS = (
    "select e, a, v from facts where e = any (%s::bigint[]) and a = any (%s::text[]) order by tx desc, a desc"
)


class ReviewError(FactstoreError):
    """An item is not in the queue, or can't take that verdict. Nothing was written."""


def id_of(item: Item) -> str:
    return f"{item['kind']}-{hashlib.sha256(ascii(item['identity']).encode()).hexdigest()[:10]}"


def settler_of(store: Store) -> Callable[[Item], dict[str, Any] | None]:
    """A function that gives the verdict on an item, or on its value. See the hook `review_settled`."""
    verdicts = _marks.read_verdicts(store)
    by_item, by_value = {one.item: one for one in verdicts}, {one.checked: one for one in verdicts}

    def verdict_on(item: Item) -> dict[str, Any] | None:
        found = by_item.get(id_of(item)) if verdicts and "identity" in item else None
        # A person who vouched for a value has not seen what disputes it afterwards.
        if verdicts and not found and "v" in item and item.get("kind") not in ("tie", "change"):
            found = by_value.get(_marks.checksum(item["e"], item["a"], item["v"]))
        return found.note if found else None

    return verdict_on


def open_items(store: Store, kind: str | None, notes: list[str], *, duplicates: bool = True) -> list[Item]:
    store.require_claims("Review")
    failed: set[str] = set()
    token = wants_duplicates.set(duplicates)
    try:
        found = [one.item for one in collect("review_items", failed, store=store, kind=kind)]
    finally:
        wants_duplicates.reset(token)
    notes += [
        f"The plugin {name} failed, so its items are missing. Its warning says why."
        for name in sorted(failed)
    ]
    verdict_on = settler_of(store)
    kinds = {item["kind"] for item in found if kind in (None, item["kind"])} - {
        None if duplicates else "duplicate"
    }
    return in_order(item for item in found if item["kind"] in kinds and not verdict_on(item))


def in_order(items: Iterable[Item]) -> list[Item]:
    """Most important first."""
    return sorted(items, key=lambda item: (-item["weight"], item["e"], item["a"]))


def queue(store: Store, *, kind: str | None = None, limit: int = 50, offset: int = 0) -> dict[str, Any]:
    """What deserves a person's look, most important first: `items`, their `total`, `counts` by kind, and `notes`."""
    notes: list[str] = []
    return page_of(store, open_items(store, kind, notes), notes, limit, offset)


def counts_of(items: list[Item]) -> dict[str, int]:
    return dict(Counter(item["kind"] for item in items))


def page_of(store: Store, items: list[Item], notes: list[str], limit: int, offset: int) -> dict[str, Any]:
    shown = list(_described(store, items[offset : offset + limit]))
    return {"items": shown, "total": len(items), "counts": counts_of(items), "notes": notes}


def _described(store: Store, items: list[Item]) -> Iterator[dict[str, Any]]:
    attributes = store.attributes()
    sources = [list(item["sources"]()) if "sources" in item else [] for item in items]
    entities = {item["e"] for item in items} | {one["document"] for own in sources for one in own}
    for item, own in zip(items, sources, strict=True):
        if attributes[item["a"]].type == "ref":
            entities |= {one["v"] for one in (item, *own) if "v" in one}
    names = store.names(entities)
    identities = [ident for ident, attribute in attributes.items() if attribute.unique == "identity"]
    keys = {e: [a, v] for e, a, v in store.rows(_KEYS, [[item["e"] for item in items], identities])}
    for item, own in zip(items, sources, strict=True):
        is_ref = attributes[item["a"]].type == "ref"
        described = {"id": id_of(item), "kind": item["kind"], "e": item["e"], "key": keys.get(item["e"])}
        described |= {"entity": item.get("name") or names[item["e"]], "a": item["a"], "v": item.get("v")}
        described |= {"v_name": names[item["v"]]} if is_ref and "v" in item else {}
        described |= {"reason": item["reason"], "verdicts": list(item["verdicts"])}
        for one in own:
            one |= {"name": names[one["document"]]} | (
                {"v_name": names[one["v"]]} if is_ref and "v" in one else {}
            )
        yield described | {"sources": own}
