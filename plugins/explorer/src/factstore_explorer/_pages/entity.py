"""One entity: its values with their reasons, its links, and its changes."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from factstore import Claim, QueryError, Value

from .._as_known import known_referrers, known_values
from .._held import Held
from .._visit import NotFound, Visit

_VALUES, _REFERRERS = 50, 12


def page(visit: Visit) -> dict[str, Any]:
    e = visit.number("e")
    try:
        past = visit.store.entity(e, as_of=visit.tx, history=True, limit=_VALUES, duplicates=False)
    except QueryError:
        raise NotFound(f"There is no entity {e}{' at that time' if visit.when else ''}.") from None
    if visit.known_at:
        entity = replace(past, values=[], upcoming=[], omitted={})
        held, referrers = known_values(visit, past, _VALUES), known_referrers(visit, past, _REFERRERS)
    else:
        entity = visit.store.entity(e, as_of=visit.tx, limit=_VALUES)
        held, referrers = list(map(Held.of, entity.values)), entity.referrers
    referrers = [
        replace(group, entities=group.entities[:_REFERRERS])
        for group in referrers
        if group.a not in visit.shown_as["hidden"]
    ]
    shadowed = list(map(Held.of, entity.shadowed))
    changes = [] if visit.known_at else sorted(past.values, key=lambda value: -value.tx)
    refs = {ident for ident, attribute in visit.attributes.items() if attribute.type == "ref"}
    linked = _linked([*held, *shadowed], changes, entity.upcoming, refs)
    names = visit.names(
        {e, *linked, *entity.duplicates[:_VALUES], *(e for g in referrers for e in g.entities)}
    )
    return {
        "e": e,
        "held": held,
        "omitted": entity.omitted,
        "upcoming": entity.upcoming,
        "duplicates": entity.duplicates[:_VALUES],
        "shadowed": shadowed,
        "referrers": referrers,
        "timeline": [list(values) for _, values in groupby(changes, lambda value: value.tx)],
        "earlier": sum(past.omitted.values()),
        "refs": refs,
        "names": names,
        "key": next((one.a for one in held if one.a in visit.keys and str(one.v) == names[e]), None),
        "subtitle": visit.subtitles([e]).get(e),
        "document": visit.ask("explorer_document", entity=e)
        if any(one.a == "document/hash" for one in held)
        else None,
        "passages": _passages(visit, [*held, *shadowed]),
    }


def _linked(held: list[Held], changes: list[Value], upcoming: list[Claim], refs: set[str]) -> set[int]:
    written = [*changes, *(one.wrote for one in held)]
    claims = [*upcoming, *(claim for one in held for claim in one.unquoted)]
    pairs = [(one.a, rival["v"]) for one in held for rival in one.rivals]
    pairs += [(value.a, value.v) for value in written] + [(claim.a, claim.v) for claim in claims]
    pairs += [(fact.a, fact.v) for value in written for fact in value.tx_facts]
    documents = {note["document"] for one in held for note in (*one.sources, *one.rivals)}
    return documents | {claim.source for claim in claims} | {v for a, v in pairs if a in refs}


def _passages(visit: Visit, held: list[Held]) -> dict[int, tuple[str, str, str]]:
    statements = [
        note["statement"] for one in held for note in (*one.sources, *one.rivals) if "passage" in note
    ]
    return dict((statements and visit.ask("explorer_passages", statements=statements, as_of=visit.tx)) or {})
