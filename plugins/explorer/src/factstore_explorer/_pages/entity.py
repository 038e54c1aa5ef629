"""One entity: its values with their reasons, its links, and its changes."""

from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import factstore
from factstore import Entity, QueryError, Referrers, Value

from .._visit import NotFound, Visit

_VALUES, _REFERRERS = 50, 12

Source = dict[str, Any]


@dataclass
class Held:
    """A value, the transaction that `wrote` it, the `sources` that state it, and the `rivals` that don't."""

    a: str
    v: Any
    wrote: Value | None
    sources: list[Source] = field(default_factory=list)
    rivals: list[Source] = field(default_factory=list)
    more: int = 0


def page(visit: Visit) -> dict[str, Any]:
    e = visit.number("e")
    try:
        entity = visit.store.entity(e, as_of=visit.tx, limit=_VALUES)
    except QueryError:
        raise NotFound(f"There is no entity {e}{' at that time' if visit.when else ''}.") from None
    past = visit.store.entity(e, as_of=visit.tx, history=True, limit=_VALUES)
    held = _as_known(visit, entity, past) if visit.known_at else list(map(_as_held, entity.values))
    # Statements are shown with the values that they state.
    referrers = [group for group in entity.referrers if group.a not in ("statement/entity", "statement/ref")]
    if visit.known_at:
        referrers = [_known_referrers(visit, e, group) for group in referrers if _has_dates(group.a)]
    referrers = [replace(group, entities=group.entities[:_REFERRERS]) for group in referrers if group.count]
    changes = [] if visit.known_at else sorted(past.values, key=lambda value: -value.tx)
    refs = {ident for ident, attribute in visit.attributes.items() if attribute.type == "ref"}
    return {
        "e": e,
        "held": held,
        "omitted": entity.omitted,
        "referrers": referrers,
        "timeline": [list(values) for _, values in groupby(changes, lambda value: value.tx)],
        "earlier": sum(past.omitted.values()),
        "refs": refs,
        "names": visit.names({e, *_linked(held, past, refs), *(e for g in referrers for e in g.entities)}),
        "passages": _passages(visit, held),
    }


def _as_held(value: Value) -> Held:
    notes = value.notes
    more = notes.get("more_sources", 0) + notes.get("more_other_values", 0)
    return Held(value.a, value.v, value, notes.get("sources", []), notes.get("other_values", []), more)


def _has_dates(ident: str) -> bool:
    return not ident.startswith("statement/")


def _as_known(visit: Visit, entity: Entity, past: Entity) -> list[Held]:
    """The values come from `known_at`. Their reasons are among those of all the values that it has had."""
    held = []
    for ident in filter(_has_dates, dict.fromkeys(value.a for value in past.values)):
        values = [value for value in past.values if value.a == ident and value.op == "assert"]
        notes = [{"v": value.v} | note for value in values for note in _all_sources(value)]
        issued = {n["statement"]: n for n in notes if not n["issued_at"] or n["issued_at"] <= visit.known_at}
        known = visit.rows(
            f"select v, tx from {visit.values_of(ident, [entity.e])} x order by 1 limit {_VALUES}"
        )
        for v, tx in known:
            wrote = next((value for value in values if (value.v, value.tx) == (v, tx)), None)
            sources = [note for note in issued.values() if note["v"] == v]
            rivals = [note for note in issued.values() if note["v"] != v] if len(known) == 1 else []
            held.append(Held(ident, v, wrote, sources, rivals))
    return held


def _all_sources(value: Value) -> list[Source]:
    return [*value.notes.get("sources", ()), *value.notes.get("other_values", ())]


def _known_referrers(visit: Visit, e: int, group: Referrers) -> Referrers:
    if not (values := visit.values_where([group.a], "v = %s", e).get(group.a)):
        return Referrers(group.a, 0, [])
    sql = f"select count(*), (array_agg(e order by e))[:{_REFERRERS}] from {values} x where v = {e}"
    [[count, first]] = visit.rows(sql)
    return Referrers(group.a, count, first or [])


def _linked(held: list[Held], past: Entity, refs: set[str]) -> set[int]:
    written = [*past.values, *(one.wrote for one in held if one.wrote)]
    pairs = [(one.a, v) for one in held for v in (one.v, *(rival["v"] for rival in one.rivals))]
    pairs += [(value.a, value.v) for value in written]
    pairs += [(fact.a, fact.v) for value in written for fact in value.tx_facts]
    documents = {note["document"] for one in held for note in (*one.sources, *one.rivals)}
    return documents | {v for a, v in pairs if a in refs}


def _passages(visit: Visit, held: list[Held]) -> dict[int, tuple[str, str, str]]:
    statements = [
        note["statement"] for one in held for note in (*one.sources, *one.rivals) if "passage" in note
    ]
    hook = factstore.plugin_manager().hook.explorer_passages
    return dict((statements and hook(store=visit.store, statements=statements, as_of=visit.tx)) or {})
