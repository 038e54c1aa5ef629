"""What goes with an excised entity, and which documents still speak of it."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

from factstore import Erasure, Reader, Store, ToErase

from .._archive import at_hand
from .._archive.search import MOST_MATCHES, best_sections, coverage_note
from .._archive.terms import phrase
from .._reading import find
from .earlier_text import found_again
from .places import Place
from .values import is_a_name
from .writing import PACK, QUOTE

_TELLING_CHARACTERS = 12
_MADE = """
    select s.e from history."statement/entity" s join history."statement/attribute" a using (e)
    where s.v = %(e)s and (%(whole)s or a.v = any (%(idents)s::text[]))
    union select e from history."statement/document" where v = %(e)s and %(whole)s
"""
_BESIDE = f"""
    select distinct d.v, d.e, p.v, d.tx, (select v from history."{QUOTE}" where e = d.e order by tx limit 1)
    from history."statement/document" d join history."statement/place" p using (e)
    where d.op = 'assert' and d.v in (select v from history."statement/document" where e = any (%s::bigint[]))
"""
_STRINGS = """
    select distinct f.a, f.v, u.v = 'identity' from unnest(%s::bigint[]) given,
    lateral (select a, v from history.facts where e = given offset 0) f
    join "fs/ident" i on i.v = f.a join "fs/type" t on t.e = i.e and t.v = 'string' left join "fs/unique" u on u.e = i.e
"""
_QUOTING = f"""
    select e, v from history."{QUOTE}"
    where op = 'assert' and exists (select from unnest(%s::text[]) name where strpos(lower(v), lower(name)) > 0)
"""
_UNQUOTED = """
    select h.v, coalesce(l.v, u.v), s.statement, s.place from documents.statements s
    join "document/hash" h on h.e = s.document left join "document/url" u on u.e = h.e
    left join "document/location" l on l.e = h.e where s.passage is null and s.place like 'char=%' order by 1
"""
_CITING = """
    select distinct s.document, coalesce(u.v, '') from documents.statements s
    left join "document/url" u on u.e = s.document
    where s.statement = any (%s::bigint[])
       or s.statement in (select e from "statement/ref" where v = any (%s::bigint[]))
"""


class _Quote(NamedTuple):
    place: Place
    tx: int
    words: str

    def overlaps(self, other: "_Quote") -> bool:
        """Two recordings may have had different texts of the document, so their words count too."""
        if self.tx == other.tx:
            return self.place.overlaps(other.place)
        shared = max(_shared(self.words, other.words), _shared(other.words, self.words))
        is_verbatim = self.place.is_of(self.words) and other.place.is_of(other.words)
        return shared >= _TELLING_CHARACTERS or (
            self.place.overlaps(other.place) and bool(shared or not is_verbatim)
        )


def _shared(first: str, second: str) -> int:
    """How many letters and digits the second has inside the first, or carries on from its end."""
    first, second = (re.sub(r"\[struck out: |\[=[^\]]*|[\W_]", "", words) for words in (first, second))
    if second in first:
        return len(second)
    return next(
        (size for size in range(min(len(first), len(second)), 0, -1) if first.endswith(second[:size])), 0
    )


def erased_with(reader: Reader, entity: int, attributes: Sequence[str] | None) -> list[Erasure]:
    """The statements about the entity, or that it makes; and other statements' quotes that would give it away."""
    has_statements, has_quotes = reader.resolve([["fs/ident", "statement/settled"], ["fs/ident", QUOTE]])
    if not has_statements or list(attributes or ()) == [QUOTE]:
        return []

    def rows(sql: str, params: Any) -> list[list[Any]]:
        return reader.query(sql, params, reads=["statement/entity", *[QUOTE] * bool(has_quotes)]).rows

    params = {"e": entity, "whole": attributes is None, "idents": [str(a) for a in attributes or ()]}
    made = {e for (e,) in rows(_MADE, params)}
    quotes = set(_telling_quotes(rows, entity, attributes, made)) - made if has_quotes else set()
    return [*map(Erasure, sorted(made)), *(Erasure(e, [QUOTE]) for e in sorted(quotes))]


def _telling_quotes(
    rows: Callable[[str, Any], list[list[Any]]], entity: int, attributes: Sequence[str] | None, made: set[int]
) -> Iterator[int]:
    """Those that share words with an erased statement's quote, lead to the entity, or spell out a key or name of it."""
    by_document: dict[int, dict[int, _Quote]] = defaultdict(dict)
    for document, statement, place, tx, words in rows(_BESIDE, [list(made)]):
        by_document[document][statement] = _Quote(Place.parse(place), tx, words or "")
    for quoted in by_document.values():
        erased = {quote for statement, quote in quoted.items() if statement in made}
        yield from (e for e, quote in quoted.items() if e not in made and any(map(quote.overlaps, erased)))
    if attributes is None:
        yield from (e for (e,) in rows('select e from history."statement/ref" where v = %s', [entity]))
    if names := _names(rows(_STRINGS, [[entity]]), attributes):
        spells_one = _spelling(names)
        quotes = rows(_QUOTING, [[max(name.split(), key=len) for name in names]])
        yield from (e for e, quote in chain(quotes, _unquoted(rows)) if spells_one(quote))


def _unquoted(rows: Callable[[str, Any], list[list[Any]]]) -> Iterator[tuple[int, str]]:
    """The passages of statements from before the store kept quotes, which a listing would otherwise fill in."""
    for (hash, location), statements in groupby(rows(_UNQUOTED, None), key=lambda row: row[:2]):
        if found := find(location or "", hash):
            for *_, e, text in statements:
                place = found_again(stored := Place.parse(text), found.document) or stored
                yield e, found.document.text[place.start : place.end]


def _spelling(names: list[str]) -> Callable[[str], object]:
    """Finds one of the names as a whole, in any case."""
    either = "|".join(r"\s+".join(map(re.escape, name.split())) for name in names)
    return re.compile(rf"(?<![a-z0-9])(?:{either})(?![a-z0-9])", re.IGNORECASE).search


def _names(strings: list[list[Any]], attributes: Sequence[str] | None) -> list[str]:
    """The keys and names among the values that go. A short one, or a short number, could as well be anything else."""
    return [
        v
        for a, v, is_key in strings
        if (is_key or is_a_name(a)) and (attributes is None or a in attributes)
        if len(v.strip()) >= (7 if v.isdigit() else 4 if v.isascii() else 2)
    ]


def mentions(store: Store, going: Sequence[ToErase]) -> list[dict[str, Any]]:
    """The documents that made a statement which goes, or refers to what goes, and those whose text has its names."""
    if PACK not in store.packs():
        return []
    statements = {one.e for one in going if any(a.startswith("statement/") for a in one.facts)}
    others = [one for one in going if one.e not in statements]
    found: dict[int, str] = dict(
        map(tuple, store.rows(_CITING, [list(statements), [one.e for one in others]]))
    )
    names = _names(
        store.rows(_STRINGS, [[one.e for one in others]]), [a for one in others for a in one.facts]
    )
    with at_hand(store) as archive:
        if archive and (phrases := [one for one in map(phrase, names) if one.terms]):
            sections = islice(best_sections(archive, phrases, "OR", MOST_MATCHES, _spelling(names)), 10_000)
            found = {e: section.hash for section, e, _ in sections} | found
        found |= archive.index.labels(found) if archive else {}
    if names and (note := coverage_note(store)):
        logging.getLogger("factstore.documents").warning("More documents may speak of it. %s", note)
    for one in others:
        found.pop(one.e, None)
    return [{"e": e, "title": title} for e, title in sorted(found.items())]
