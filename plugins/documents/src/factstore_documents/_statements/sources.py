"""Shows people the statements behind a value, and where documents disagree."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from factstore import Entity, Store
from factstore.files import url_of

from .._archive import titles_of
from .._document import UnreadableDocument
from .passages import Passages, passages_of
from .stored import Stored, statements_where
from .writing import PACK, require_pack

_SHOWN = 5
_LOCATED = """select e, v from "document/location" where split_part(v, '#', 1) = %s"""


def disagreements(store: Store, *, as_of: int | None = None) -> list[dict[str, Any]]:
    """Each entity and attribute for which documents give different values.

    Each has `e`, `a`, the `current` value as text, whether documents issued at the same instant are `tied`,
    and the `statements`, newest first.
    """
    require_pack(store)
    sql = """
        select d.e, d.a, (select v from facts f where f.e = d.e and f.a = d.a),
               tied, statement, v, issued_at, url, basis, document
        from documents.disagreements d order by d.e, d.a, issued_at desc, statement
    """
    found: dict[tuple[int, str], dict[str, Any]] = {}
    for e, a, current, tied, *rest in store.rows(sql, as_of=as_of):
        one = found.setdefault((e, a), {"e": e, "a": a, "current": current, "tied": False, "statements": []})
        one["tied"] |= bool(tied)
        one["statements"].append(
            dict(zip(("statement", "v", "issued_at", "url", "basis", "document"), rest, strict=True))
        )
    stated = [said for one in found.values() for said in one["statements"]]
    titles = titles_of(store, {said["document"] for said in stated}) or {}
    for said in stated:
        said |= {"title": titles[said["document"]]} if said["document"] in titles else {}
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
    with passages_of(
        store, [one for group in by_attribute.values() for one in group], entity.as_of
    ) as passages:
        _add_notes(entity, by_attribute, passages)


def _add_notes(entity: Entity, by_attribute: dict[str, list[Stored]], passages: Passages) -> None:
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
                    passages.describe(one, with_value=name != "sources") for one in group[:_SHOWN]
                ]
            if len(group) > _SHOWN:
                value.notes[f"more_{name}"] = len(group) - _SHOWN


def quotes_in_context(store: Store, statements: Sequence[int], as_of: int) -> dict[int, tuple[str, str, str]]:
    """Each quote that can be found, between a little of the text before and after it."""
    found = statements_where(store, store.attributes(), "statement", list(statements), as_of)
    with passages_of(store, found, as_of) as passages:
        return {one.statement: parts for one in found if (parts := passages.in_context(one))}


def documents_in(store: Store, path: Path) -> list[int]:
    """The documents of a file that the store has: a mailbox holds many, and a mail its attachments."""
    from .._reading import read
    from .._reading.stored import all_hashes

    if PACK not in store.packs():
        return []
    if not path.is_file():  # then they are known by their place, unless several files have had this path
        found = store.rows(_LOCATED, [url_of(path)])
        return [e for e, _ in found] if len({place for _, place in found}) == len(found) else []
    try:
        lookups = [
            ("document/hash", hash) for one in read(path, on_skip=lambda *_: None) for hash in all_hashes(one)
        ]
    except UnreadableDocument:
        return []
    return list(dict.fromkeys(filter(None, store.resolve(lookups))))
