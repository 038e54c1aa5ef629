"""Reads the files that are new to the store or the archive, and records or archives their documents."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from factstore import Store
from factstore.files import printable_path

from .._archive.settings import settings_of
from .._document import Document, UnreadableDocument
from .._reading.ocr import with_ocr
from .._reading.options import Options
from .._reading.stored import UNREAD, all_hashes, as_stored, unread_hashes
from .._reading.walk import Found, Walk
from .._statements import evidence
from .._statements.given import StatementsRefused
from .._statements.parsing import Parsed, parse, reason_of, record_parsed
from .._statements.writing import fact, write
from .shared import TABLES, Line, Note, some_of, stored_among

_BATCH_DOCUMENTS, _BATCH_BYTES = 200, 20_000_000


class Run:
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
        is_table = path.suffix.lower() in TABLES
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
            note["skipped"] += [] if is_table else [f"{printable_path(path)}: {error}"]
        return note | {"is_unfinished": not walk.is_repeatable}

    def flush(self) -> None:
        batch, self._batch, self._bytes = self._batch, {}, 0
        before = stored_among(self._store, list(batch))
        for hash in evidence.erased_among(self._store, [hash for hash in batch if hash not in before]) or ():
            self._counts["erased"] += 1
            del batch[hash]
        read = before.keys() - unread_hashes(self._store, list(before))
        for hash, (found, parsed, path) in batch.items():
            if parsed and not parsed.needs and not (hash in before and before[hash][1]):
                problem = parsed.problem or self._record(found.document, parsed, path)
                if problem and not (parsed.problem and hash in read):  # unless an agent has stepped in
                    self._lines.append(("problems", f"{_name(found, path)} was not recorded. {problem}"))
        described = stored_among(self._store, list(batch))
        self._describe([found.document for hash, (found, *_) in batch.items() if hash not in described])
        entities = stored_among(self._store, list(batch))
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
        self._lines += [("waiting", f"{printable_path(path)}: {note}") for note in recorded.notes]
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
            yield "changed", f"E-invoices recorded: {len(recorded):,}. {some_of(recorded)}"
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
    return f"{found.document.title} in {printable_path(path)}" if found.route else printable_path(path)
