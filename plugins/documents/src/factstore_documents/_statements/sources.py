"""Shows people the statements behind a value, and where documents disagree."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from factstore import Entity, Store
from factstore.files import url_of

from .._document import Document, UnreadableDocument
from .given import checksum, page_of
from .stored import Stored, statements_where
from .writing import PACK, require_pack

_SHOWN = 5
_MOST_FILES = 30
_CONTEXT = 60
_LOCATED = """select e, v from "document/location" where split_part(v, '#', 1) = %s"""
_PLACE = re.compile(r"char=(\d+),(\d+);check=(\w+)").fullmatch


def disagreements(store: Store, *, as_of: int | None = None) -> list[dict[str, Any]]:
    """Each entity and attribute for which documents give different values.

    Each has `e`, `a`, the `current` value as text, whether documents issued at the same instant are `tied`,
    and the `statements`, newest first.
    """
    require_pack(store)
    sql = """
        select d.e, d.a, (select v from facts f where f.e = d.e and f.a = d.a),
               tied, statement, v, issued_at, url, basis
        from documents.disagreements d order by d.e, d.a, issued_at desc, statement
    """
    found: dict[tuple[int, str], dict[str, Any]] = {}
    for e, a, current, tied, *rest in store.rows(sql, as_of=as_of):
        one = found.setdefault((e, a), {"e": e, "a": a, "current": current, "tied": False, "statements": []})
        one["tied"] |= bool(tied)
        one["statements"].append(
            dict(zip(("statement", "v", "issued_at", "url", "basis"), rest, strict=True))
        )
    return list(found.values())


def add_sources(store: Store, entity: Entity) -> None:
    """Notes on each value: the `sources` that state it, the `other_values` that documents give, and `upcoming` ones."""
    if PACK not in store.packs():
        return
    attributes = store.attributes()
    by_attribute: dict[str, list[Stored]] = defaultdict(list)
    for one in statements_where(store, attributes, "e", [entity.e], entity.as_of):
        if not (one.withdrawn or one.is_naming):
            by_attribute[one.a].append(one)
    if not by_attribute:
        return
    shelf = _Shelf(store, {one.document for group in by_attribute.values() for one in group}, entity.as_of)
    shown = {(value.a, value.v) for value in entity.values}
    upcoming = {(claim.a, claim.v, claim.valid_from) for claim in entity.upcoming}
    last = {value.a: value for value in entity.values if value.op == "assert"}
    for value in entity.values:
        stated = sorted(
            by_attribute[value.a], key=lambda one: (str(one.issued_at), one.statement), reverse=True
        )
        later = [one for one in stated if (one.a, one.v, one.valid_from) in upcoming]
        stated = [one for one in stated if one not in later]
        groups = {"sources": [one for one in stated if one.v == value.v]} if value.op == "assert" else {}
        if last.get(value.a) is value:
            groups["other_values"] = [one for one in stated if (one.a, one.v) not in shown]
            groups["upcoming"] = later
        for name, group in groups.items():
            if group:
                value.notes[name] = [
                    shelf.describe(one, with_value=name != "sources") for one in group[:_SHOWN]
                ]
            if len(group) > _SHOWN:
                value.notes[f"more_{name}"] = len(group) - _SHOWN


def quotes_in_context(store: Store, statements: Sequence[int], as_of: int) -> dict[int, tuple[str, str, str]]:
    """Each quote that can be found, between a little of the text before and after it."""
    found = statements_where(store, store.attributes(), "statement", list(statements), as_of)
    shelf = _Shelf(store, {one.document for one in found}, as_of)
    return {one.statement: parts for one in found if (parts := shelf.in_context(one))}


def documents_in(store: Store, path: Path) -> list[int]:
    """The documents of a file that the store has: a mailbox holds many, and a mail its attachments."""
    from .._reading import read

    if PACK not in store.packs():
        return []
    if not path.is_file():  # then they are known by their place, unless several files have had this path
        found = store.rows(_LOCATED, [url_of(path)])
        return [e for e, _ in found] if len({place for _, place in found}) == len(found) else []
    try:
        lookups = [
            ("document/hash", hash) for one in read(path, on_skip=lambda *_: None) for hash in one.hashes
        ]
    except UnreadableDocument:
        return []
    return list(dict.fromkeys(filter(None, store.resolve(lookups))))


class _Shelf:
    """The documents behind some statements, kept open between their passages."""

    def __init__(self, store: Store, documents: set[int], as_of: int) -> None:
        self._facts: dict[int, dict[str, str]] = defaultdict(dict)
        self._opened: dict[int, Document | None] = {}
        for e, a, v in store.rows(
            "select e, a, v from facts where e = any (%s::bigint[])", [sorted(documents)], as_of=as_of
        ):
            self._facts[e][a] = v

    def describe(self, one: Stored, with_value: bool) -> dict[str, Any]:
        described: dict[str, Any] = {"v": one.v} if with_value else {}
        described |= {"statement": one.statement, "document": one.document}
        described |= {"url": self._facts[one.document].get("document/url")}
        described |= {"issued_at": one.issued_at, "basis": one.basis}
        if one.confidence is not None:
            described["confidence"] = one.confidence
        if one.valid_from is not None:
            described["valid_from"] = one.valid_from
        return described | self._passage(one)

    def _passage(self, one: Stored) -> dict[str, Any]:
        place = _PLACE(one.place or "")
        if place is None:
            return {"page": int(one.place.removeprefix("page="))} if one.place else {}
        if one.document not in self._opened and len(self._opened) >= _MOST_FILES:
            return {"no_passage": "too many files to open"}
        start, end = int(place[1]), int(place[2])

        def fits(document: Document) -> bool:
            return checksum(document.text[start:end]) == place[3]

        document = self._open(one.document, fits)
        if document is None:
            return {"no_passage": "the file has moved or changed"}
        if not fits(document):
            return {"no_passage": "this version reads the file's text differently"}
        page = page_of(document, start)
        return {"passage": document.text[start:end]} | ({"page": page} if page else {})

    def in_context(self, one: Stored) -> tuple[str, str, str] | None:
        place = _PLACE(one.place or "")
        if (
            place is None
            or "passage" not in self._passage(one)
            or not (document := self._opened[one.document])
        ):
            return None
        start, end, text = int(place[1]), int(place[2]), document.text
        before = re.sub(r"\s+", " ", text[max(0, start - _CONTEXT) : start])
        after = re.sub(r"\s+", " ", text[end : end + _CONTEXT])
        if start > _CONTEXT:
            before = re.sub(r"^[!-~]{0,20}", "…", before, count=1)  # not from the middle of a word
        if end + _CONTEXT < len(text):
            after = re.sub(r"[!-~]{0,20}$", "…", after, count=1)
        return before.lstrip(), text[start:end], after.rstrip()

    def _open(self, e: int, fits: Callable[[Document], bool]) -> Document | None:
        from .._reading import find

        # Statements about one document may have been recorded under different charsets.
        if e not in self._opened or ((held := self._opened[e]) and held.charset_in_doubt and not fits(held)):
            facts = self._facts[e]
            places = filter(None, (facts.get("document/location"), facts.get("document/url")))
            found = (find(place, facts.get("document/hash", ""), fits) for place in places)
            self._opened[e] = next(filter(None, found), None)
        return self._opened[e]
