"""Pairs of entities that may be one thing."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from factstore import Store

from ._queue import Item, wants_duplicates


def duplicate_items(store: Store) -> Iterator[Item]:
    is_wanted = wants_duplicates.get() and "core/not_same_as" in store.attributes()
    pairs = store.suggest_duplicates() if is_wanted else []
    for place, pair in enumerate(pairs):
        yield {
            "kind": "duplicate",
            "identity": sorted([pair["duplicate"], pair["survivor"]]),
            "weight": 0.45 - place / 1e7,  # they come with the likeliest first
            "e": pair["duplicate"],
            "a": "core/same_as",
            "v": pair["survivor"],
            "reason": f"They may be one thing: {pair['reason']}. Accepting merges them.",
            "verdicts": ("accept", "reject"),
            "decide": partial(_decide, store, pair["duplicate"], pair["survivor"]),
        }


def _decide(
    store: Store, duplicate: int, survivor: int, verdict: str, value: object, stamp: list[dict[str, Any]]
) -> int | None:
    relation = {"a": "core/same_as", "was": None} if verdict == "accept" else {"a": "core/not_same_as"}
    return store.transact([{"e": duplicate, "v": survivor} | relation, *stamp]).tx
