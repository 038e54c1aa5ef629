"""Which documents a store already has, and which of those have been read."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from factstore import Store

from .._document import Document

UNREAD = "document/is_unread"
# An export or a script that cites a document has read it too.
_UNREAD = f"""
    select h.v from "{UNREAD}" join "document/hash" h using (e) where h.v = any (%s::text[]) and e not in (
        select source from factstore.readings where source is not null and tx not in (select factstore.voided())
    )
"""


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


def unread_hashes(store: Store, hashes: Sequence[str]) -> set[str]:
    """Those that the store has only because `sync` archived them."""
    rows = store.rows(_UNREAD, [list(hashes)]) if hashes and UNREAD in store.attributes() else []
    return {hash for (hash,) in rows}


def were_read(store: Store, documents: Sequence[Document]) -> list[bool]:
    hashes = stored_hashes(store, documents)
    unread = unread_hashes(store, list(filter(None, hashes)))
    return [hash is not None and hash not in unread for hash in hashes]


def as_stored(store: Store, document: Document) -> Document:
    """The document as the store knows it, so that it doesn't get a second one."""
    if len(all_hashes(document)) == 1 or not (hash := stored_hashes(store, [document])[0]):
        return document
    return replace(document, hash=hash) if hash in document.hashes else document.whole_chat or document
