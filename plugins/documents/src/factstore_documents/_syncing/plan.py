"""Which files need reading, and what is waiting afterwards."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any

from factstore import FactstoreError, Store
from factstore.files import printable_path

from .._archive.archive import at_hand
from .._archive.settings import settings_of
from .._reading.index import program_version
from .._reading.ocr import is_available
from .._reading.options import Options
from .._reading.stored import UNREAD, unread_hashes
from .shared import TABLES, Line, Note, some_of, stored_among

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def sync_documents(
    store: Store,
    files: MutableMapping[Path, Note],
    options: Mapping[str, Any],
    progress: Callable[[str, float], object],
) -> list[Line]:
    if UNREAD not in store.attributes():
        raise FactstoreError(f"sync needs a newer pack. Run: factstore install {store.name} documents")
    reading = Options.of(timezone=options["timezone"], day_first=options["day_first"])
    version = ascii([program_version(), sorted(store.packs().items()), is_available()])
    lines: list[Line] = []
    if stale := _stale(store, files, version):
        from .run import Run  # its imports take as long as a run with nothing new

        run = Run(store, reading)
        for done, path in enumerate(stale):
            progress(printable_path(path.name), done / len(stale))
            files[path]["documents"] = run.read(path) | {"version": version}
        run.flush()
        lines += run.lines()
    notes = {path: kept["documents"] for path, kept in files.items()}
    tables = {
        path for path, kept in files.items() if "why_left" in kept
    }  # the catalogue knows no layout for them
    for path, note in notes.items():
        if note["hashes"] or path.suffix.lower() not in TABLES:
            del files[path]
    return [*lines, *_waiting(store, notes, tables)]


def _stale(store: Store, files: Mapping[Path, Note], version: str) -> list[Path]:
    """The files that are new, or have a document that the store or the archive has lost since."""
    notes = {path: note for path, kept in files.items() if (note := kept.get("documents"))}
    stored = stored_among(store, [hash for note in notes.values() for one in note["hashes"] for hash in one])
    archived = set(stored)
    if settings_of(store).keeps_copies:
        with at_hand(store) as archive:
            archived &= archive.index.entities().keys() if archive else set()
    parsed = {hash for hash, (_, is_parsed) in stored.items() if is_parsed}

    def is_done(note: Note | None) -> bool:
        if note is None or note["version"] != version or note["is_unfinished"]:
            return False
        return parsed.issuperset(note["parsed"]) and not any(map(archived.isdisjoint, note["hashes"]))

    return [path for path in files if not is_done(notes.get(path))]


def _waiting(store: Store, notes: Mapping[Path, Note], tables: set[Path]) -> Iterator[Line]:
    for advice, count in Counter(advice for note in notes.values() for advice in note["needs"]).items():
        yield "waiting", f"E-invoices that are not recorded: {count:,}. {advice}"
    hashes = {path: [hash for one in note["hashes"] for hash in one] for path, note in notes.items()}
    if unread := unread_hashes(store, [hash for own in hashes.values() for hash in own]):
        paths = [path for path, own in hashes.items() if not unread.isdisjoint(own)]
        names = [printable_path(path.name) for path in paths]
        yield (
            "waiting",
            f"Documents for an agent to read (read_documents): {len(unread):,}, in {some_of(names)}",
        )
        if books := [
            printable_path(one.name) for one in paths if one in tables and one.suffix.lower() in _WORKBOOKS
        ]:
            yield (
                "waiting",
                f"Workbooks with a new layout: {some_of(books)} If one is an export or a bank statement, load it "
                f"once with `factstore profile FILE --store {store.name} --save m.toml` and `factstore catalogue "
                f"FILE --store {store.name} --mapping m.toml`.",
            )
    yield from (("waiting", f"Cannot read {one}") for note in notes.values() for one in note["skipped"])
