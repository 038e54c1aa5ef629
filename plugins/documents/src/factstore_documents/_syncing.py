"""The documents' part in `factstore sync`: e-invoices are recorded, and the rest is archived and left unread."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any

from factstore import FactstoreError, Store

from ._archive.archive import at_hand
from ._archive.settings import settings_of
from ._document import Document, UnreadableDocument
from ._reading.disk import printable
from ._reading.index import program_version
from ._reading.ocr import is_available, with_ocr
from ._reading.options import Options
from ._reading.stored import UNREAD, all_hashes, as_stored, unread_hashes
from ._reading.walk import Found, Walk
from ._statements import evidence
from ._statements.given import StatementsRefused
from ._statements.parsing import Parsed, parse, reason_of, record_parsed
from ._statements.writing import PARSED, fact, write

# An export is full of personal data, so one that awaits its mapping stays out of the archive. It may be a chat, though.
_TABLES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson")
_BATCH_DOCUMENTS, _BATCH_BYTES = 200, 20_000_000
_NAMED = 5
_STORED = f"""
    select given, h.e, exists (select from "{PARSED}" where e = h.e)
    from unnest(%s::text[]) given, lateral (select e from "document/hash" where v = given offset 0) h
"""

Note = dict[str, Any]
Line = tuple[str, str]


def sync_documents(
    store: Store,
    files: MutableMapping[Path, Note],
    options: Mapping[str, Any],
    progress: Callable[[str, float], object],
) -> list[Line]:
    if UNREAD not in store.attributes():
        raise FactstoreError(f"sync needs a newer pack. Run: factstore install {store.name} documents")
    run = _Run(store, Options.of(timezone=options["timezone"], day_first=options["day_first"]))
    version = ascii([program_version(), sorted(store.packs().items()), is_available()])
    stale = _stale(store, files, version)
    for done, path in enumerate(stale):
        progress(printable(path.name), done / len(stale))
        files[path]["documents"] = run.read(path) | {"version": version}
    run.flush()
    notes = {path: kept["documents"] for path, kept in files.items()}
    for path, note in notes.items():
        if note["hashes"] or path.suffix.lower() not in _TABLES:
            del files[path]
    return [*run.lines(), *_waiting(store, notes)]


def _stored(store: Store, hashes: Sequence[str]) -> dict[str, tuple[int, bool]]:
    """The entity of each that the store has, and whether a plugin's statements of it stand."""
    return {hash: (e, is_parsed) for hash, e, is_parsed in store.rows(_STORED, [list(hashes)])}


def _stale(store: Store, files: Mapping[Path, Note], version: str) -> list[Path]:
    """The files that are new, or have a document that the store or the archive has lost since."""
    notes = {path: note for path, kept in files.items() if (note := kept.get("documents"))}
    stored = _stored(store, [hash for note in notes.values() for one in note["hashes"] for hash in one])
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


class _Run:
    """Documents are described and archived in batches, since a mailbox has thousands."""

    def __init__(self, store: Store, options: Options) -> None:
        self._store, self._options = store, options
        self._batch: dict[str, tuple[Found, Parsed | None, Path]] = {}
        self._bytes = 0
        self._recorded: list[str] = []
        self._counts: Counter[str] = Counter()
        self._lines: list[Line] = []

    def read(self, path: Path) -> Note:
        note: Note = {"hashes": [], "parsed": [], "skipped": [], "needs": [], "is_unfinished": False}
        is_table = path.suffix.lower() in _TABLES
        walk = Walk(path, self._options, lambda name, why: note["skipped"].append(f"{name}: {why}"))
        try:
            for found in walk:
                if is_table and found.document.kind != "chat":
                    break
                document = as_stored(self._store, with_ocr(found.document, found.content))
                parsed = parse(self._store, document)
                note["hashes"].append(all_hashes(document))
                if parsed and parsed.needs:
                    note["needs"].append(parsed.needs)
                elif parsed:
                    note["parsed"].append(document.hash)
                self._batch.setdefault(document.hash, (found._replace(document=document), parsed, path))
                self._bytes += len(found.content)
                if len(self._batch) >= _BATCH_DOCUMENTS or self._bytes > _BATCH_BYTES:
                    self.flush()
        except UnreadableDocument as error:
            note["skipped"] += [] if is_table else [f"{printable(path)}: {error}"]
        return note | {"is_unfinished": not walk.is_repeatable}

    def flush(self) -> None:
        batch, self._batch, self._bytes = self._batch, {}, 0
        before = _stored(self._store, list(batch))
        for hash in evidence.erased_among(self._store, [hash for hash in batch if hash not in before]) or ():
            self._counts["erased"] += 1
            del batch[hash]
        read = before.keys() - unread_hashes(self._store, list(before))
        for hash, (found, parsed, path) in batch.items():
            if parsed and not parsed.needs and not (hash in before and before[hash][1]):
                problem = parsed.problem or self._record(found.document, parsed, path)
                if problem and not (parsed.problem and hash in read):  # unless an agent has stepped in
                    self._lines.append(("problems", f"{_name(found, path)} was not recorded. {problem}"))
        described = _stored(self._store, list(batch))
        self._describe([found.document for hash, (found, *_) in batch.items() if hash not in described])
        entities = _stored(self._store, list(batch))
        copies = [(found, entities[hash][0]) for hash, (found, *_) in batch.items() if hash in entities]
        known = [found.document for hash, (found, *_) in batch.items() if hash in before]
        mended = evidence.keep_all(self._store, copies, known)
        self._counts["moved"] += mended.locations
        self._lines += [("problems", note) for note in mended.notes]

    def _record(self, document: Document, parsed: Parsed, path: Path) -> str | None:
        """Returns why it was refused, if it was."""
        try:
            recorded = record_parsed(self._store, document, parsed, self._options, archives=False)
        except StatementsRefused as refusal:
            return reason_of(refusal)
        self._recorded.append(parsed.summary)
        self._lines += [("waiting", f"{printable(path)}: {note}") for note in recorded.notes]
        return None

    def _describe(self, documents: list[Document]) -> None:
        facts = []
        for document in documents:
            values: dict[str, object] = {"document/url": document.url, UNREAD: True}
            if document.location not in (None, document.url):
                values["document/location"] = document.location
            if document.issued_at:
                values["document/issued_at"] = document.issued_at
            facts += [fact(("document/hash", document.hash), a, v) for a, v in values.items()]
        if facts:
            write(self._store, facts, None)
            self._counts["archived"] += len(documents)

    def lines(self) -> Iterator[Line]:
        if recorded := self._recorded:
            yield "changed", f"E-invoices recorded: {len(recorded):,}. {_some(recorded)}"
        new = "archived for search" if settings_of(self._store).keeps_copies else "noted (the archive is off)"
        for kind, count, text in (
            ("changed", "archived", f"Documents {new}"),
            ("changed", "moved", "Documents found in a new place"),
            (
                "waiting",
                "erased",
                "Documents that were erased from the store, and whose files are still here",
            ),
        ):
            if self._counts[count]:
                yield kind, f"{text}: {self._counts[count]:,}."
        yield from dict.fromkeys(self._lines)


def _name(found: Found, path: Path) -> str:
    return f"{found.document.title} in {printable(path)}" if found.route else printable(path)


def _some(texts: Sequence[str]) -> str:
    return "; ".join(texts[:_NAMED]) + (f"; and {len(texts) - _NAMED:,} more." if texts[_NAMED:] else ".")


def _waiting(store: Store, notes: Mapping[Path, Note]) -> Iterator[Line]:
    for advice, count in Counter(advice for note in notes.values() for advice in note["needs"]).items():
        yield "waiting", f"E-invoices that are not recorded: {count:,}. {advice}"
    hashes = {path: [hash for one in note["hashes"] for hash in one] for path, note in notes.items()}
    if unread := unread_hashes(store, [hash for own in hashes.values() for hash in own]):
        names = [printable(path.name) for path, own in hashes.items() if not unread.isdisjoint(own)]
        yield (
            "waiting",
            f"Documents for an agent to read (read_documents): {len(unread):,}, in {_some(names)}",
        )
    yield from (("waiting", f"Cannot read {one}") for note in notes.values() for one in note["skipped"])
