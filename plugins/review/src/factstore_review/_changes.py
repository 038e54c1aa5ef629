"""Values that a person has settled, and that something other than a newer source has changed since."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from factstore import Attribute, Store, plugin_manager

from . import _marks
from ._marks import Verdict
from ._queue import Item

_LATER = """
    select given.e, given.a, h.v, h.op, h.tx
    from unnest(%s::bigint[], %s::text[], %s::bigint[]) given (e, a, since),
         lateral (select v, op, tx from history.facts where e = given.e and a = given.a and tx > since offset 0) h
    where exists (select from facts where e = given.e offset 0) order by h.tx, h.op desc
"""
_WRITERS = """
    select t.tx, who.v, r.source, t.tx in (select factstore.voided()) from factstore.transactions t
    left join "fs/name" who on who.e = t.actor left join factstore.readings r on r.tx = t.tx
    where t.tx = any (%s::bigint[])
"""
_CITED = 'select e, array_agg(v) from "core/evidence" where e = any (%s::bigint[]) group by e'
_STORE_ITSELF = "admin"  # it logs the values that fall due


class _Event(NamedTuple):
    v: Any
    op: str
    tx: int


def change_items(store: Store) -> Iterator[Item]:
    attributes, verdicts = store.attributes(), _marks.read_verdicts(store)
    settled = _last_words(attributes, verdicts)
    if not (events := _events_since(store, attributes, settled)):
        return
    writers = {
        tx: rest for tx, *rest in store.rows(_WRITERS, [[one.tx for own in events.values() for one in own]])
    }
    cited = dict(map(tuple, store.rows(_CITED, [[one.tx for p in events for one in settled[p].values()]])))
    by_people = {one.tx for one in verdicts}

    def is_ordinary(tx: int, verdict: Verdict) -> bool:
        who, source, is_void = writers[tx]
        is_news = source is not None and source not in cited.get(verdict.tx, ())
        return not is_void and (is_news or who == _STORE_ITSELF or tx in by_people)

    for (e, ident), later in events.items():
        attribute = attributes[ident]
        # Where a checked value has given way to a rejected one, the item is about the checked one.
        for mark, verdict in sorted(settled[e, ident].items(), key=lambda pair: pair[0] != pair[1].checked):
            own = [one for one in later if one.tx > verdict.tx and _marks.checksum(e, ident, one.v) == mark]
            if not own or own[-1].op != ("retract" if mark == verdict.checked else "assert"):
                continue
            since = (
                [one for one in later if one.tx >= own[-1].tx] if attribute.cardinality == "one" else own[-1:]
            )
            if not any(is_ordinary(one.tx, verdict) for one in since):
                who = writers[own[-1].tx][0]
                yield _item(store, e, attribute, verdict, cited.get(verdict.tx, []), own[-1], since, who)
                if attribute.cardinality == "one":
                    break


def _last_words(
    attributes: dict[str, Attribute], verdicts: list[Verdict]
) -> dict[tuple[int, str], dict[str, Verdict]]:
    """For each entity and attribute, the last verdict on each value's checksum."""
    found: dict[tuple[int, str], dict[str, Verdict]] = defaultdict(dict)
    for verdict in verdicts:
        if pair := verdict.subject:
            if verdict.checked and attributes[pair[1]].cardinality == "one":  # it outdates earlier checks
                found[pair] = {mark: old for mark, old in found[pair].items() if mark != old.checked}
            found[pair] |= {mark: verdict for mark in (verdict.checked, verdict.rejected) if mark}
    return found


def _events_since(
    store: Store, attributes: dict[str, Attribute], settled: dict[tuple[int, str], dict[str, Verdict]]
) -> dict[tuple[int, str], list[_Event]]:
    """Of the entities that are still there."""
    starts = [(e, a, min(one.tx for one in marks.values())) for (e, a), marks in settled.items()]
    found = defaultdict(list)
    for e, a, text, op, tx in (
        store.rows(_LATER, list(map(list, zip(*starts, strict=True)))) if starts else ()
    ):
        found[e, a].append(_Event(attributes[a].parse(text), op, tx))
    return found


def _item(
    store: Store,
    e: int,
    attribute: Attribute,
    verdict: Verdict,
    cited: list[int],
    undoing: _Event,
    since: list[_Event],
    who: str | None,
) -> Item:
    """`since` starts with the undoing's own transaction, in which a value's retraction comes first."""
    now = since[-1].v if since[-1].op == "assert" else None
    before = since[0].v if since[0].op == "retract" else None
    if undoing.op == "retract":
        shown = store.names([undoing.v])[undoing.v] if attribute.type == "ref" else str(undoing.v)[:200]
        did, undid = f"checked the value {shown}", "removed" if now is None else "replaced"
    else:
        did, undid = "ruled this value out", "brought back"
    reason = (
        f"{verdict.by} {did} on {verdict.on}. It was {undid} by {who} in transaction {undoing.tx}, "
        "with no newer source. Rejecting undoes that."
    )
    fact = {"e": e, "a": attribute.ident}
    return ({} if now is None else {"v": now}) | {
        "kind": "change",
        "identity": (e, attribute.ident, verdict.tx, since[-1].tx),
        "weight": 0.82,
        **fact,
        "reason": reason,
        "verdicts": ("accept", "correct", "reject"),
        "sources": partial(_sources, store, e, attribute.ident, cited),
        "decide": partial(_decide, store, fact, attribute.cardinality == "one", before, now, cited),
    }


def _sources(store: Store, e: int, ident: str, cited: list[int]) -> list[dict[str, Any]]:
    said = plugin_manager().hook.review_statements(store=store, entity=e, attribute=ident) or ()
    quoted = {one["document"]: one for one in said}
    return [quoted.get(document, {"document": document}) for document in cited[:3]]


def _decide(
    store: Store,
    fact: dict[str, Any],
    is_one: bool,
    before: object,
    now: object,
    cited: list[int],
    verdict: str,
    value: object,
    stamp: list[dict[str, Any]],
) -> int | None:
    """It cites what the first verdict did, so that it gives way to a later source as that one would."""
    facts = [*stamp, *({"e": "tmp:tx", "a": "core/evidence", "v": document} for document in cited)]
    wanted = {"accept": now, "correct": value, "reject": before}[verdict]
    if wanted != now:
        if wanted is not None:
            facts.append(fact | {"v": wanted} | ({"was": now} if is_one else {}))
        if now is not None and (wanted is None or not is_one):
            facts.append(fact | {"v": now, "op": "retract"})
    return store.transact(facts).tx
