"""Keeps recorded documents' evidence whole: their copies in the archive, their locations, and their quotes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from factstore import FormatMismatch, Guard, PermissionDenied, Store, TransactError, retry_on_conflict

from .._archive import Archive, ArchiveError, opened
from .._archive.copies import Copy
from .._archive.settings import settings_of
from .._document import Document, UnreadableDocument
from .._reading.formats import clean
from .._reading.index import Entry, load
from .._reading.ocr import with_ocr
from .._reading.opening import find, is_at
from .._reading.options import Options
from .._reading.walk import Found, Walk
from .earlier_text import found_again
from .masking import masked_quote
from .places import Place
from .writing import MENDED, PACK, PARSED_SERIES, QUOTE, Fact, fact, write

_BATCH = 500
# The catalogue cites exports by hash too. They are full of personal data, and no evidence for statements.
_KNOWN = f"""
    select given, h.e, (select v from "document/url" where e = h.e), (select v from "document/location" where e = h.e),
           exists (select from "fs/excised_entity" where v = h.e)
    from unnest(%s::text[]) given, lateral (select e from "document/hash" where v = given offset 0) h
    where h.e not in (select source from factstore.readings where series <> '{PARSED_SERIES}' and source is not null)
       or exists (select from "statement/document" where v = h.e)
"""
_UNQUOTED = """
    select document, statement, a, place from documents.statements
    where document = any (%s::bigint[]) and passage is null and place like 'char=%%'
      and statement not in (select v from "fs/excised_entity")
"""


@dataclass
class Mended:
    """How many `locations` and `quotes` were written to the store, and `copies` to the archive."""

    locations: int = 0
    quotes: int = 0
    copies: int = 0
    notes: list[str] = field(default_factory=list)

    def sentences(self) -> list[str]:
        counts = {"New locations": self.locations, "Quotes filled in": self.quotes, "Archived": self.copies}
        done = " ".join(f"{what}: {count:,}." for what, count in counts.items() if count)
        return list(dict.fromkeys(filter(None, [done, *self.notes])))


class _Known(NamedTuple):
    """A document as it was just read, but under the hash that the store has, and what the store says of it."""

    document: Document
    e: int
    url: str | None
    location: str | None
    is_partly_erased: bool


def keep(store: Store, document: Document, e: int, is_new: bool) -> list[str]:
    """After a recording. Returns notes on what could not be done: the statements stand without it."""
    return keep_all(store, [(Found(document, ()), e)], [] if is_new else [document]).notes


def keep_all(store: Store, copies: Sequence[tuple[Found, int]], known: list[Document]) -> Mended:
    """Archives documents with their entities, and mends those that the store had before."""
    mended = Mended()
    if copies and settings_of(store).keeps_copies:
        try:
            with opened(store, to_add=True) as archive:
                for found, e in copies:
                    _archive(archive, found.document, e, found if found.content else None)
        except ArchiveError as error:
            mended.notes.append(f"No copy of the document was kept. {error}")
    if known:
        _mend_store(store, known, mended)
    return mended


def mend(store: Store, entries: Sequence[Entry], options: Options) -> Mended:
    """After a listing, for those of its documents that the store has."""
    mended = Mended()
    try:
        store.require_claims("Mending")
    except FormatMismatch:
        return mended  # doctor advises the upgrade
    if PACK not in store.packs():
        return mended
    wholes = {whole.document.hash: whole for entry in entries if (whole := entry.whole_chat())}
    entries = [*entries, *wholes.values()]
    for start in range(0, len(entries), _BATCH):
        batch = entries[start : start + _BATCH]
        if known := _known(store, [entry.document for entry in batch]):
            _mend_store(store, [one.document for one in known], mended)
            if settings_of(store).keeps_copies:
                _mend_archive(store, known, batch, options, mended)
    return mended


def _known(store: Store, documents: list[Document]) -> list[_Known]:
    by_hash = {hash: document for document in documents for hash in document.hashes}
    return [
        _Known(replace(by_hash[hash], hash=hash), *held)
        for hash, *held in store.rows(_KNOWN, [list(by_hash)])
    ]


def _mend_archive(
    store: Store, known: list[_Known], entries: Sequence[Entry], options: Options, mended: Mended
) -> None:
    by_location = {entry.document.location: entry for entry in entries}
    try:
        with opened(store, to_add=True) as archive:
            for one in known:
                held, entry = archive.copies.get(one.document.hash), by_location[one.document.location]
                if (
                    held
                    and held.entity == one.e
                    and not _lacks_original(archive, held)
                    and not (_lacks_ocr(held) or held.is_outdated)
                ):
                    continue
                with suppress(UnreadableDocument):
                    found = load(entry.path, entry.route, options)
                    if found and one.document.hash in found.document.hashes:
                        document = replace(with_ocr(found.document, found.content), hash=one.document.hash)
                        mended.copies += _archive(archive, document, one.e, found)
    except ArchiveError as error:
        mended.notes.append(str(error))


def _lacks_original(archive: Archive, copy: Copy) -> bool:
    document = copy.document
    return not (document.kind == "chat" or copy.is_original_erased or archive.copies.original(document.hash))


def _lacks_ocr(copy: Copy) -> bool:
    return bool(copy.document.scanned_pages) and not copy.document.ocr_spans


def _archive(archive: Archive, document: Document, e: int, found: Found | None = None) -> bool:
    """Returns whether it added anything. A reading without OCR doesn't replace one with it."""
    held = archive.copies.get(document.hash)
    location = document.location
    copy = held.updated(document, e, is_from_file=found is not None) if held else Copy(document, e)
    original = b""
    if _lacks_original(archive, copy) and (found := found or find(location or "", document.hash)):
        original = found.content
        if document.kind == "mail" and "\nAttachments: " in document.text.partition("\n\n")[0]:
            inside = Walk(Path(), Options(), lambda *_: None).inside(original)[1:]
            copy = replace(copy, carries=[hash for one in inside for hash in one.hashes])
            if (erased := erased_among(archive.store, copy.carries)) != []:
                copy, original = replace(copy, is_original_erased=bool(erased)), b""
    if copy == held and not original:
        return False
    archive.put(copy, original)
    return True


def erased_among(store: Store, hashes: list[str]) -> list[str] | None:
    """Those of these documents that were excised. Only a writer can ask that, so a reader may get None."""
    if not (hashes and store.query('select from "fs/excised_entity" limit 1').rows):
        return []
    try:
        tried = store.transact(
            [fact(["document/hash", hash], "document/hash", hash) for hash in hashes], dry_run=True
        )
    except PermissionDenied:
        return None
    return sorted({hashes[problem["index"]] for problem in tried.errors if problem.get("code") == "erased"})


def _mend_store(store: Store, documents: list[Document], mended: Mended) -> None:
    """A transaction for each document, which cites it, so that a revert of the document takes that along."""

    def attempt() -> None:
        guard = Guard(store.head(), ["fs/excised_entity", "fs/reverts"])  # or it could undo one of those
        known = _known(store, documents)
        by_document = {one.e: list(_new_location(one)) for one in known}
        for e, quote in _quotes(store, known, guard.basis):
            by_document[e].append(quote)
        for e, facts in by_document.items():
            if facts:
                marks = [fact("tmp:tx", MENDED, True)] * (MENDED in store.attributes())
                write(store, [*facts, *marks, fact("tmp:tx", "core/evidence", e)], guard)
                mended.quotes += sum(one["a"] == QUOTE for one in facts)
                mended.locations += sum(one["a"] == "document/location" for one in facts)

    try:
        retry_on_conflict(attempt)
    except PermissionDenied:
        mended.notes.append(
            "Some have moved, or lack their quotes. To mend that, list them with a writer's credential."
        )
    except TransactError as error:
        mended.notes.append(f"Locations and quotes were not mended: {error.errors[0]['message']}")


def _new_location(known: _Known) -> Iterator[Fact]:
    """Only if the old one leads nowhere: another copy is no news. A path that was excised must not come back."""
    document, old = known.document, known.location or known.url or ""
    if not known.is_partly_erased and document.location not in (None, old) and not is_at(old, document.hash):
        yield fact(known.e, "document/location", document.location)
        if document.url.startswith("file:") and (known.url or "").startswith("file:"):
            yield fact(known.e, "document/url", document.url)


def _quotes(store: Store, known: list[_Known], basis: int) -> Iterator[tuple[int, Fact]]:
    """For statements that were recorded before the store kept quotes."""
    if QUOTE not in store.attributes():
        return
    documents = {one.e: one.document for one in known}
    for e, statement, a, text in store.rows(_UNQUOTED, [list(documents)], as_of=basis):
        place_in, document = partial(found_again, Place.parse(text)), documents[e]
        if not place_in(document) and (found := find(document.location or "", document.hash, place_in)):
            documents[e] = document = replace(found.document, hash=document.hash)
        if place := place_in(document):
            yield e, fact(statement, QUOTE, clean(masked_quote(store, document.text, place, a)))
