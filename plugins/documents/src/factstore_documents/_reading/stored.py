"""Which documents a store already has."""

from collections.abc import Sequence
from itertools import compress

from factstore import Store

from .._document import Document


def in_store(store: Store, hashes: Sequence[str]) -> list[bool]:
    if "document/hash" not in store.attributes():
        return [False] * len(hashes)
    batches = (hashes[start : start + 5000] for start in range(0, len(hashes), 5000))
    return [e is not None for batch in batches for e in store.resolve(["document/hash", h] for h in batch)]


def stored_hashes(store: Store, documents: Sequence[Document]) -> list[str | None]:
    """The hash under which the store has each document: its own, or that of a reading in another charset."""
    hashes = [hash for document in documents for hash in document.hashes]
    held = set(compress(hashes, in_store(store, hashes)))
    return [next((hash for hash in document.hashes if hash in held), None) for document in documents]
