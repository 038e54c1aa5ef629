"""The archive's index, in SQLite: each document's names, and its text in sections. It is rebuilt from the copies."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from .._document import Document, label, page_of
from .copies import Copy
from .terms import Phrase, evened, terms_of

# Raise it with any change to the tables or the terms, and each index is built again.
_VERSION = 1
_SECTION_CHARACTERS = 3_000
_TABLES = {
    "document": "TABLE document (hash TEXT PRIMARY KEY, entity INTEGER, title, sender, file_name, carries)",
    "section": "TABLE section (id INTEGER PRIMARY KEY, hash TEXT, page INTEGER, text TEXT)",
    "terms": "VIRTUAL TABLE terms USING fts5(body, names, tokenize = ascii)",
    "progress": "TABLE progress AS SELECT -1 AS excisions_seen",
}
_MATCHING = (
    "SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY bm25(terms, 1, 2), rowid DESC LIMIT ? OFFSET ?"
)
_SECTION = """
    SELECT hash, page, text, title, sender, file_name FROM section JOIN document USING (hash) WHERE id = ?
"""


class Section(NamedTuple):
    """Up to a page of a document's text, with the document's names."""

    hash: str
    page: int | None
    text: str
    title: str
    sender: str
    file_name: str


class Index:
    def __init__(self, path: Path, copies: Iterable[Copy]) -> None:
        self._db = sqlite3.connect(path, timeout=120, isolation_level=None)
        try:
            self._db.execute("PRAGMA secure_delete = on")  # or erased text would stay in free pages
            if self._version() != _VERSION:
                with self.writing():
                    if self._version() != _VERSION:  # another process may have built it meanwhile
                        self._build(copies)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def _version(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction, which also keeps other writers of the archive out."""
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def _build(self, copies: Iterable[Copy]) -> None:
        for name, definition in _TABLES.items():
            self._db.execute(f"DROP TABLE IF EXISTS {name}")
            self._db.execute(f"CREATE {definition}")
        self._db.execute("CREATE INDEX section_hash ON section (hash)")
        self._db.execute("CREATE INDEX document_entity ON document (entity)")
        for copy in copies:
            self.put(copy)
        self._db.execute(f"PRAGMA user_version = {_VERSION}")

    def put(self, copy: Copy) -> None:
        document = copy.document
        self.remove(document.hash)
        names = [
            text.encode(errors="replace").decode()
            for text in (document.title, document.sender, document.file_name)
        ]
        row = document.hash, copy.entity, *names, " ".join(copy.carries)
        self._db.execute("INSERT INTO document VALUES (?, ?, ?, ?, ?, ?)", row)
        name_terms = " ".join(terms_of(evened(f"{document.title} {document.sender}")))
        for page, text in _sections(document):
            added = self._db.execute(
                "INSERT INTO section VALUES (NULL, ?, ?, ?)", (document.hash, page, text)
            )
            terms = added.lastrowid, " ".join(terms_of(text)), name_terms
            self._db.execute("INSERT INTO terms (rowid, body, names) VALUES (?, ?, ?)", terms)

    def remove(self, hash: str) -> None:
        self._db.execute("DELETE FROM terms WHERE rowid IN (SELECT id FROM section WHERE hash = ?)", (hash,))
        self._db.execute("DELETE FROM section WHERE hash = ?", (hash,))
        self._db.execute("DELETE FROM document WHERE hash = ?", (hash,))

    def purge(self) -> None:
        """FTS5 only marks removed terms, until it merges its segments."""
        self._db.execute("INSERT INTO terms (terms) VALUES ('optimize')")

    @property
    def excisions_seen(self) -> int:
        """The last transaction whose excisions have been carried out here. It is -1 in a new index."""
        return int(self._db.execute("SELECT excisions_seen FROM progress").fetchone()[0])

    def saw_excisions(self, tx: int) -> None:
        self._db.execute("UPDATE progress SET excisions_seen = ?", (tx,))

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM document").fetchone()[0])

    def entities(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT hash, entity FROM document"))

    def hashes_of(self, entities: Iterable[int]) -> dict[int, str]:
        sql = "SELECT entity, hash FROM document WHERE entity = ?"
        return dict(row for e in entities for row in self._db.execute(sql, (e,)))

    def labels(self, entities: Iterable[int]) -> dict[int, str]:
        sql = "SELECT title, sender, file_name FROM document WHERE entity = ?"
        return {e: text for e in entities for names in self._db.execute(sql, (e,)) if (text := label(*names))}

    def titles_and_files(self, entities: Iterable[int]) -> dict[int, tuple[str, str]]:
        sql = "SELECT title, file_name FROM document WHERE entity = ?"
        return {e: names for e in entities for names in self._db.execute(sql, (e,))}

    def hashes_from(self, start: str) -> list[str]:
        sql = "SELECT hash FROM document WHERE hash >= ?1 AND hash < ?1 || '~' LIMIT 2"
        return [hash for (hash,) in self._db.execute(sql, (start,))]

    def carriers_of(self, hash: str) -> list[str]:
        return [
            one for (one,) in self._db.execute("SELECT hash FROM document WHERE instr(carries, ?)", (hash,))
        ]

    def matching(self, phrases: list[Phrase], operator: str, count: int, offset: int) -> list[Section]:
        """Sections with all (AND) or any (OR) of the phrases, best first. No term has a quote in it."""
        either = (" OR ".join(f'"{" ".join(form)}"' for form in one.forms) for one in phrases)
        query = f" {operator} ".join(f"({forms})" for forms in either)
        ids = self._db.execute(_MATCHING, (query, count, offset)).fetchall()
        return [Section(*row) for one in ids for row in self._db.execute(_SECTION, one)]


def _sections(document: Document) -> Iterator[tuple[int | None, str]]:
    """Each page, and each stretch of a long one, cut between lines. A document with no text has one, for its names."""
    text = document.text.encode(errors="replace").decode()
    cuts = {0, len(text), *document.page_starts}
    cuts |= {text.rfind("[", 0, start) for _, start, _ in document.ocr_spans}  # with the page's heading
    if not text:
        yield None, ""
    for start, last in pairwise(sorted(cuts)):
        while start < last:
            end = min(last, start + _SECTION_CHARACTERS)
            if end < last:
                middle = (start + end) // 2
                end = text.rfind("\n", middle, end) + 1 or text.rfind(" ", middle, end) + 1 or end
            if section := text[start:end].rstrip():
                yield page_of(document, start + len(section) - 1), evened(section)
            start = end
