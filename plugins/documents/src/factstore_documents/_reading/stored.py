"""Which documents a store already has."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from factstore import Store

from .._document import Document


def in_store(store: Store, hashes: Sequence[str]) -> list[bool]:
    if "document/hash" not in store.attributes():
        return [False] * len(hashes)
    batches = (hashes[start : start + 5000] for start in range(0, len(hashes), 5000))
    return [e is not None for batch in batches for e in store.resolve(["document/hash", h] for h in batch)]


def all_hashes(document: Document) -> tuple[str, ...]:
    return (*document.hashes, document.whole_chat.hash) if document.whole_chat else document.hashes


def stored_hashes(store: Store, documents: Sequence[Document]) -> list[str | None]:
    """The hash under which the store has each document: its own, or that of another reading."""
    hashes = list(dict.fromkeys(hash for document in documents for hash in all_hashes(document)))
    held = set(compress(hashes, in_store(store, hashes)))
    return [next((hash for hash in all_hashes(document) if hash in held), None) for document in documents]


def as_stored(store: Store, document: Document) -> Document:
    """The document as the store knows it, so that it doesn't get a second one."""
    if len(all_hashes(document)) == 1 or not (hash := stored_hashes(store, [document])[0]):
        return document
    return replace(document, hash=hash) if hash in document.hashes else document.whole_chat or document
