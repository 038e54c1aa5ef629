"""Opening a store's archive, adding to it, and carrying out the store's excisions in it."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from factstore import FactstoreError, Store

from .._document import Document
from .._reading import cache
from .copies import Copies, Copy
from .index import Index
from .settings import settings_of

INDEX_NAME = ".index.sqlite"  # the dot keeps it out of backups

# Each excised entity, and whether it has lost any hash that it had.
_EXCISED = """
    select x.v, x.tx, not exists (select from history."document/hash" h where h.e = x.v)
    from "fs/excised_entity" x where x.tx > %s
"""


class ArchiveError(FactstoreError):
    """The archive is switched off, not shared with this caller, or cannot be read or written."""


def folder_of(store: Store) -> Path:
    return store.folder() / "archive"


class Archive:
    """An open archive. Erased documents have been dropped from it."""

    def __init__(self, store: Store, folder: Path, index: Index) -> None:
        self.store, self.folder, self.copies, self.index = store, folder, Copies(folder), index

    def document(self, entity: int) -> Document | None:
        copies = map(self.copies.get, self.index.hashes_of([entity]).values())
        return next((copy.document for copy in copies if copy), None)

    def put(self, copy: Copy, original: bytes) -> None:
        # The index comes first, since excision finds the files through it.
        with self.index.writing():
            self.index.put(copy)
        self.copies.put(copy, original)
        sql = 'select from history."document/hash" where e = %s limit 1'
        if not self.store.query(sql, [copy.entity]).rows:  # it was excised meanwhile
            self._remove([copy.document.hash])

    def drop_erased(self) -> None:
        if self.index.excisions_seen < 0:
            self._drop_strangers()
        if excised := self.store.rows(_EXCISED, [self.index.excisions_seen]):
            if gone := self.index.hashes_of(e for e, _, is_gone in excised if is_gone):
                self._remove(list(gone.values()))
            self.index.saw_excisions(max(tx for _, tx, _ in excised))

    def _drop_strangers(self) -> None:
        """A restored store may get copies that are newer than its backup, and gives their IDs to other entities."""
        held = self.index.entities()
        sql = 'select v, e from history."document/hash" where e = any (%s::bigint[])'
        known = set(map(tuple, self.store.rows(sql, [list(held.values())]))) if held else set()
        if strangers := held.items() - known:
            self._remove([hash for hash, _ in strangers])
        self.index.saw_excisions(0)

    def _remove(self, hashes: list[str]) -> None:
        cache.clear()
        with self.index.writing():
            for hash in hashes:
                self.copies.remove(hash)
                for carrier in filter(None, map(self.copies.get, self.index.carriers_of(hash))):
                    self.copies.put(replace(carrier, is_original_erased=True))
                self.index.remove(hash)
            self.index.purge()


@contextmanager
def _as_it_is(store: Store, folder: Path) -> Iterator[Archive]:
    try:
        if folder.is_symlink() and not folder.exists():
            raise ArchiveError(
                f"The archive was moved to {folder.readlink()}, which is not there. Attach that disk."
            )
        for place in (folder.parents[2], folder.parents[1], folder.parent, folder):
            place.mkdir(0o700, parents=True, exist_ok=True)
        with closing(Index(folder / INDEX_NAME, Copies(folder))) as index:
            (archive := Archive(store, folder, index)).drop_erased()
            yield archive
    except OSError as error:
        raise ArchiveError(f"Cannot use the archive in {folder}: {error.strerror}.") from None
    except sqlite3.Error as error:
        raise ArchiveError(
            f"Cannot use the archive's index in {folder}: {error}. "
            f"If it is damaged, run: factstore archive --reindex --store {store.name}"
        ) from None


@contextmanager
def opened(store: Store, *, to_add: bool = False) -> Iterator[Archive]:
    """The archive, or an ArchiveError. A bearer token may add to it, and may read it only if it is shared."""
    settings = settings_of(store)
    if not settings.keeps_copies:
        raise ArchiveError(
            f"The archive is switched off. An owner can run: factstore archive --on --store {store.name}"
        )
    if store.is_remote and not (settings.is_shared or to_add):
        raise ArchiveError(
            "Documents' full text has names in it, so it is not served to tokens. "
            f"An owner can allow that with: factstore archive --share --store {store.name}"
        )
    with _as_it_is(store, folder_of(store)) as archive:
        yield archive


@contextmanager
def at_hand(store: Store) -> Iterator[Archive | None]:
    """For what can do without: the archive, if this machine has one and the caller may read it."""
    settings, archive = settings_of(store), None
    with ExitStack() as stack:
        if settings.keeps_copies and (settings.is_shared or not store.is_remote):
            try:
                if (folder := folder_of(store)).exists():
                    archive = stack.enter_context(_as_it_is(store, folder))
            except ArchiveError as error:
                logging.getLogger("factstore.documents").warning("%s", error)
        yield archive


def titles_of(store: Store, documents: Iterable[int]) -> dict[int, str] | None:
    """What people can tell these documents by, or None if no archive is at hand."""
    with at_hand(store) as archive:
        return archive.index.labels(documents) if archive else None


def drop_erased(store: Store) -> None:
    """Also in an archive that is switched off."""
    if (folder := folder_of(store)).exists() or folder.is_symlink():
        with _as_it_is(store, folder):
            pass
