"""Archived documents for readers: by hash for the tools and commands, and by entity for the explorer."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from factstore import FactstoreError, Image, Store

from .._document import Document
from .._reading import formats
from .._reading.isolation import isolated
from .._reading.options import Options
from .._reading.walk import Found, Walk
from .archive import ArchiveError, at_hand, opened
from .copies import Copy
from .search import search

_ISSUED = (
    """select (select v from "document/issued_at" where e = h.e) from "document/hash" h where h.v = %s"""
)


def archived(store: Store, hash: str) -> Found:
    """The document whose hash starts so, with its original if the archive has that."""
    if not re.fullmatch("[0-9a-f]{8,64}", hash := hash.strip().lower()):
        raise ArchiveError(f"{hash[:80]!r} is not a hash. Give its first 8 to 64 hex digits.")
    with opened(store) as archive:
        copies = list(filter(None, map(archive.copies.get, archive.index.hashes_from(hash))))
        if len(copies) > 1:
            raise ArchiveError(f"Several hashes in the archive start with {hash}. Give the whole hash.")
        for copy in copies:
            for (issued_at,) in store.rows(_ISSUED, [copy.document.hash]):
                original = archive.copies.original(copy.document.hash) or b""
                return Found(replace(_as_read_now(copy, original), issued_at=issued_at), (), original)
    raise ArchiveError(
        f"This machine's archive has no document {hash}. Give its file's path, or list that file."
    )


def _as_read_now(copy: Copy, original: bytes) -> Document:
    """An earlier release's text lacks marks, so that struck-out words could be quoted from it."""
    held = copy.document
    if not (copy.is_outdated and original):
        return held
    inside = Walk(Path(), Options(), lambda *_: None).inside(original, is_mail=held.kind == "mail")
    if not inside or inside[0].charset_in_doubt:  # the copy may have been read in a charset that was given
        return held
    reading = replace(held, text=inside[0].text, page_starts=inside[0].page_starts, ocr_spans=())
    return copy.updated(reading, copy.entity, is_from_file=True).document


def original_name(document: Document, content: bytes) -> str:
    """A name for the original, with no folder in it."""
    name = (
        re.sub(r"[^\w .,()+-]+", "_", document.title).encode()[-150:].decode(errors="ignore").strip(" .-")
        or document.hash[:12]
    )
    if document.kind != "mail":
        return name
    return name + (".msg" if content.startswith(formats.COMPOUND_FILE) else ".eml")


def page_image(content: bytes, page: int) -> Image:
    if not content:
        raise ArchiveError("The archive has only the text of this document.")
    return isolated(formats.page_image, content, page)


def matches_at_hand(store: Store, text: str) -> list[dict[str, Any]] | None:
    with at_hand(store) as archive, suppress(FactstoreError):  # the text may have no words
        return search(store, text) if archive else None
    return None


def described(store: Store, entity: int) -> dict[str, Any] | None:
    with at_hand(store) as archive:
        if not (archive and (document := archive.document(entity))):
            return None
        has_original = archive.copies.has_original(document.hash)
    pages = len(document.page_starts) if has_original and document.kind in ("pdf", "image") else 0
    return {"text": document.text, "pages": pages, "has_original": has_original}


def file_of(store: Store, entity: int, page: int | None) -> tuple[bytes, str] | None:
    """The original and its name, or a page's image and its media type."""
    with at_hand(store) as archive:
        document = archive and archive.document(entity)
        if not (archive and document and (content := archive.copies.original(document.hash))):
            return None
    if page is None:
        return content, original_name(document, content)
    image = page_image(content, page)
    return image.data, image.mime_type
