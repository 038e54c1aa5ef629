"""Names the documents behind an answer. Rows say what to cite, and only those on show are looked up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from factstore import FormatMismatch

from ._snapshot import Snapshot

_NAMED = 3
_STATED = """
    select e, v, tx from factstore.claims(%s, %s::bigint[]) where kind = 'stated' and not upcoming
    order by rank collate "C"
"""
_EVIDENCE = 'select e, v from "core/evidence" where e = any (%s::bigint[]) order by v'
_UNSURE = 'select e from "core/confidence" where e = any (%s::bigint[]) and v < 1'


@dataclass(eq=False)
class Cited:
    """Stands for the documents that give these entities' values of an attribute: now, or in `tx`."""

    attribute: str
    entities: Iterable[int]
    tx: int | None = None


def name_sources(snapshot: Snapshot, rows: list[dict[str, Any]]) -> None:
    """Puts names in place of each `Cited`. What no document gives is left out, as is a `sources` with nothing in it."""
    holders = [holder for row in rows for holder in _dicts_in(row)]
    places = [(holder, key, v) for holder in holders for key, v in holder.items() if isinstance(v, Cited)]
    wanted: dict[str, set[int]] = defaultdict(set)
    for *_, cited in places:
        wanted[cited.attribute].update(() if cited.tx else cited.entities)
    claimed = {a: _claimed_in(snapshot, a, entities) for a, entities in wanted.items() if entities}

    def claims(cited: Cited) -> list[tuple[int, int, str]]:
        by_entity = claimed.get(cited.attribute, {})
        stated = ((cited.tx or by_entity.get(e), e) for e in cited.entities)
        return [(tx, snapshot.survivor(e), cited.attribute) for tx, e in stated if tx]

    every = {claim for *_, one in places for claim in claims(one)}
    evidence = defaultdict(list)
    for tx, e in snapshot.query(_EVIDENCE, [list({tx for tx, _, _ in every})]):
        evidence[tx].append(e)
    doubts = _doubts(snapshot, every)
    names = snapshot.names({e for documents in evidence.values() for e in documents})
    for holder, key, cited in places:
        named = (names[it] + doubts.get((e, a, it), "") for tx, e, a in claims(cited) for it in evidence[tx])
        found = list(dict.fromkeys(named))
        more = f" and {len(found) - _NAMED} more" if len(found) > _NAMED else ""
        holder[key] = "; ".join(found[:_NAMED]) + more
        if not found:
            del holder[key]
    for holder in holders:
        if holder.get("sources") == {}:
            del holder["sources"]


def _doubts(snapshot: Snapshot, claims: set[tuple[int, int, str]]) -> dict[tuple[int, str, int], str]:
    """By entity, attribute and document, a mark for each value that was worked out or could not be checked."""
    unsure = {tx for (tx,) in snapshot.query(_UNSURE, [list({tx for tx, _, _ in claims})])}
    return {
        (e, value.a, note["document"]): f" ({note['basis']})"
        for e in {e for tx, e, _ in claims if tx in unsure}
        for value in snapshot.entity(e).values
        for note in (*value.notes.get("sources", ()), *value.notes.get("other_values", ()))
        if note.get("basis") in ("interpreted", "unchecked")
    }


def _dicts_in(data: object) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict):
        yield data
        data = list(data.values())
    for item in data if isinstance(data, list) else ():
        yield from _dicts_in(item)


def _claimed_in(snapshot: Snapshot, attribute: str, survivors: set[int]) -> dict[int, int]:
    """The transaction of each value's highest claim. The one that logged it may have been reverted since."""
    used = {e: held[0] for e, held in snapshot.all_held(attribute).items() if e in survivors}
    try:
        snapshot.require_claims("Naming sources")
    except FormatMismatch:
        stated = {(e, v): tx for e, v, tx in snapshot.rows(attribute)}
    else:
        parse = snapshot.attribute(attribute).parse
        claims = snapshot.query(_STATED, [attribute, [held.holder for held in used.values()]])
        stated = {(e, parse(text)): tx for e, text, tx in claims}
    return {e: stated[held] for e, held in used.items() if held in stated}
