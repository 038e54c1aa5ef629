"""Statements' quotes for showing: from the store, and with the text around them from the archive."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from factstore import Store

from .._archive import Archive, at_hand
from .._document import Document, page_of
from .earlier_text import found_again
from .masking import masked_quote
from .places import Place
from .stored import Stored
from .writing import QUOTE

_MOST_FILES = 30
_CONTEXT = 60
_NOT_KEPT = "its quote was never kept; list the document's file again to fill it in"


@contextmanager
def passages_of(store: Store, statements: list[Stored], as_of: int) -> Iterator["Passages"]:
    with at_hand(store) as archive:
        yield Passages(store, archive, statements, as_of)


class Passages:
    """A statement from before the store kept quotes gets its passage from the document, if that is on this machine."""

    def __init__(self, store: Store, archive: Archive | None, statements: list[Stored], as_of: int) -> None:
        self._store, self._archive = store, archive
        documents = sorted({one.document for one in statements})
        self._titles = archive.index.labels(documents) if archive else {}
        self._opened: dict[int, Document | None] = {}
        self._facts: dict[int, dict[str, str]] = defaultdict(dict)
        for e, a, v in store.rows(
            "select e, a, v from facts where e = any (%s::bigint[])", [documents], as_of=as_of
        ):
            self._facts[e][a] = v
        self._quotes = {one.statement: one.passage for one in statements if one.passage is not None}
        self._erased: set[int] = set()
        self._files_left = _MOST_FILES
        if lacking := [one.statement for one in statements if one.passage is None]:
            erased = 'select v from "fs/excised_entity" where v = any (%s::bigint[])'
            self._erased = {e for (e,) in store.rows(erased, [lacking])}
            if QUOTE in store.attributes():  # it may have been filled in since `as_of`
                self._quotes |= map(
                    tuple, store.rows(f'select e, v from "{QUOTE}" where e = any (%s::bigint[])', [lacking])
                )

    def describe(self, one: Stored, with_value: bool) -> dict[str, Any]:
        described: dict[str, Any] = {"v": one.v} if with_value else {}
        described |= {"statement": one.statement, "document": one.document}
        described |= {"url": self._facts[one.document].get("document/url")}
        described |= {"issued_at": one.issued_at, "basis": one.basis}
        at_times: dict[str, Any] = {"title": self._titles.get(one.document), "confidence": one.confidence}
        at_times |= {"valid_from": one.valid_from, "page": Place.parse(one.place).page} | self._passage(one)
        return described | {name: value for name, value in at_times.items() if value is not None}

    def _passage(self, one: Stored) -> dict[str, Any]:
        place = Place.parse(one.place)
        if one.statement in self._erased:
            return {"no_passage": "its quote was erased"}
        if one.statement in self._quotes:
            archived = not place.page and self._archive and self._find(one, files_too=False)
            page = {"page": page_of(archived[0], archived[1].start)} if archived else {}
            return {"passage": self._quotes[one.statement]} | page
        if not place.check:
            return {}
        if not (found := self._find(one, files_too=True)):
            is_at_hand = self._opened[one.document]
            return {
                "no_passage": "this version reads the file's text differently" if is_at_hand else _NOT_KEPT
            }
        document, place = found
        passage = masked_quote(self._store, document.text, place, one.a)
        return {"passage": passage, "page": page_of(document, place.start)}

    def in_context(self, one: Stored) -> tuple[str, str, str] | None:
        """Unmasked, like the document itself."""
        is_quoted = Place.parse(one.place).check and one.statement not in self._erased
        if not (found := is_quoted and self._find(one, files_too=True)):
            return None
        document, place = found
        start, end, text = place.start, place.end, document.text
        before = re.sub(r"\s+", " ", text[max(0, start - _CONTEXT) : start])
        after = re.sub(r"\s+", " ", text[end : end + _CONTEXT])
        if start > _CONTEXT:
            before = re.sub(r"^[!-~]{0,20}", "…", before, count=1)  # not from the middle of a word
        if end + _CONTEXT < len(text):
            after = re.sub(r"[!-~]{0,20}$", "…", after, count=1)
        return before.lstrip(), text[start:end], after.rstrip()

    def _find(self, one: Stored, *, files_too: bool) -> tuple[Document, Place] | None:
        """Its place in the archive's copy, else in its file, which no bearer token gets to read."""
        e = one.document

        def place_in(document: Document | None) -> Place | None:
            quote = self._quotes.get(one.statement)
            return found_again(Place.parse(one.place), document, quote) if document else None

        if e not in self._opened:
            self._opened[e] = self._archive.document(e) if self._archive else None
        place = place_in(document := self._opened[e])
        # Statements about one document may have been recorded under different charsets.
        if files_too and not place and not self._store.is_remote and self._files_left:
            from .._reading import find

            self._files_left -= 1
            facts = self._facts[e]
            locations = filter(None, (facts.get("document/location"), facts.get("document/url")))
            files = (find(url, facts.get("document/hash", ""), place_in) for url in locations)
            if found := next(filter(None, files), None):
                self._opened[e] = document = found.document
                place = place_in(document)
        return (document, place) if document and place else None
