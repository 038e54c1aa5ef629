"""An entity's values and referrers under known_at. They may come from claims that were never current."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import Any

from factstore import Claim, Entity, Referrers, Value

from ._held import Held, Source
from ._visit import Visit

_CLAIMS_OF_A_VALUE = 5
_CLAIMS = """
    select a, v, source, counts_from, valid_from, tx from factstore.claims(null, array[%s::bigint])
    where kind in ('stated', 'named') and source is not null and counts_from <= %s order by rank desc
"""
# Only the entities that were ever said to refer to it are ranked, however many those are.
_REFERRERS = """
    select ident, count(*), (array_agg(known.e order by known.e))[:%(most)s]
    from unnest(%(idents)s::text[]) ident, factstore.known(
        ident, %(moment)s, array(select e from factstore.ever_claimed(array[%(e)s::bigint], ident))) known
    where known.v = %(e)s::text group by 1 order by 1
"""


def known_values(visit: Visit, past: Entity, most: int) -> tuple[list[Held], dict[str, int]]:
    """The values, and by attribute how many `most` left out.

    `past` is the entity with its history, whose notes have the statements.
    """

    @cache
    def stamp(tx: int) -> Value:
        values = visit.store.entity(tx, as_of=visit.tx, limit=most, duplicates=False).values
        return next(value for value in values if value.a == "fs/at")

    logged = {value.tx: value for value in past.values}
    claims = _claims(visit, past.e)
    held, omitted = [], {}
    for ident in sorted(filter(visit.can_read, {value.a for value in past.values} | {a for a, _ in claims})):
        statements = _statements(visit, past, ident)
        known = visit.rows(f"select v, tx from {visit.values_of(ident, [past.e])} one order by 1")
        if len(known) > most:
            omitted[ident] = len(known) - most
        for v, tx in known[:most]:
            sources = [note for note in statements if note["v"] == v]
            rivals = [note for note in statements if note["v"] != v] if len(known) == 1 else []
            wrote = replace(
                logged.get(tx) or stamp(tx),
                a=ident,
                v=v,
                notes={"sources": sources} if sources else {},
                claims=list(claims[ident, v].values())[:_CLAIMS_OF_A_VALUE],
            )
            held.append(Held(wrote, sources, rivals))
    return held, omitted


def known_referrers(visit: Visit, entity: Entity, most: int) -> list[Referrers]:
    """The kernel's own refs have no sources, and are the same at any date."""
    idents = [ident for ident in visit.refs if visit.can_read(ident) and not ident.startswith("fs/")]
    rows = visit.recorded(
        _REFERRERS, {"e": entity.e, "idents": idents, "moment": visit.known_at, "most": most}
    )
    return [*(Referrers(*row) for row in rows), *(g for g in entity.referrers if g.a.startswith("fs/"))]


def _claims(visit: Visit, e: int) -> dict[tuple[str, Any], dict[int, Claim]]:
    """For each attribute and value, each source's highest claim."""
    claims: dict[tuple[str, Any], dict[int, Claim]] = defaultdict(dict)
    for a, text, source, *rest in visit.recorded(_CLAIMS, [e, visit.known_at]):
        v = visit.attributes[a].parse(text)
        claims[a, v].setdefault(source, Claim(e, a, v, source, *rest))
    return claims


def _statements(visit: Visit, past: Entity, ident: str) -> list[Source]:
    notes = {
        note["statement"]: {"v": value.v} | note
        for value in past.values
        if value.a == ident
        for group in ("sources", "other_values", "upcoming")
        for note in value.notes.get(group, ())
    }
    return [
        note
        for note in notes.values()
        if all(time <= visit.known_at for time in (note["issued_at"], note.get("valid_from")) if time)
    ]
