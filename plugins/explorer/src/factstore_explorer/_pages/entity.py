"""One entity: its values with their reasons, its links, and its changes."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from factstore import Claim, QueryError, Value

from .._as_known import known_referrers, known_values
from .._held import Held
from .._visit import NotFound, Visit
from . import contributed, statements

_VALUES, _REFERRERS = 50, 12


def page(visit: Visit) -> dict[str, Any]:
    e, most = visit.number("e"), visit.most(_VALUES)
    try:
        past = visit.store.entity(e, as_of=visit.tx, history=True, limit=most, duplicates=False)
    except QueryError:
        if visit.time == "as_of" and 0 < e <= visit.store.head():
            raise NotFound(f"The store did not have entity {e} yet at that time.") from None
        raise NotFound(f"There is no entity {e}.") from None
    if visit.known_at:
        held, omitted = known_values(visit, past, most)
        entity = replace(past, values=[], upcoming=[], omitted=omitted)
        referrers = known_referrers(visit, past, _REFERRERS)
    else:
        entity = visit.store.entity(e, as_of=visit.tx, limit=most)
        held, referrers = list(map(Held.of, entity.values)), entity.referrers
    referrers = [
        replace(group, entities=group.entities[:_REFERRERS])
        for group in referrers
        if group.a not in visit.shown_as["hidden"]
    ]
    internal = visit.shown_as["internal"]
    held = [one for one in held if one.a not in internal]
    shadowed = [Held.of(value) for value in entity.shadowed if value.a not in internal]
    changes = [] if visit.known_at else [value for value in past.values if value.a not in internal]
    changes.sort(key=lambda value: -value.tx)
    is_document = any(one.a == "document/hash" for one in held)
    said, named = statements.listed(
        visit, statements.said(visit, "document", e, visit.tx) if is_document else []
    )
    linked = _linked([*held, *shadowed], changes, entity.upcoming, visit.refs)
    names = visit.names(
        {e, *linked, *named, *entity.duplicates[:most], *(e for g in referrers for e in g.entities)}
    )
    # The kernel falls back on today's name, which a heading would pass off as known then.
    is_unnamed = visit.known_at and not any(one.a in (*visit.keys, *visit.titles, "fs/at") for one in held)
    return said | {
        "e": e,
        "heading": f"Entity {e}" if is_unnamed else names[e],
        "held": held,
        "omitted": entity.omitted,
        "upcoming": entity.upcoming,
        "duplicates": entity.duplicates[:most],
        "duplicate_count": len(entity.duplicates),
        "shadowed": shadowed,
        "referrers": referrers,
        "timeline": [list(values) for _, values in groupby(changes, lambda value: value.tx)],
        "reverted": visit.reverted({value.tx for value in changes}) if changes else set(),
        "earlier": sum(past.omitted.values()),
        "most": most,
        "names": names,
        "key": next((one.a for one in held if one.a in visit.keys and str(one.v) == names[e]), None),
        "subtitle": visit.subtitles([e]).get(e),
        "links": contributed.links_from(visit, e),
        "document": visit.ask("explorer_document", entity=e) if is_document else None,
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
