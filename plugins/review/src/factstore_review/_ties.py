"""Values on which sources of one moment differ, so that only their hashes decide."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

from factstore import Store, collect, plugin_manager

from ._queue import Item, ReviewError

# What scripts and agents wrote with a source whose date another has too. Plugins name their own through the hook.
_WRITTEN = """
    with reading as (
        select tx, source, series, coalesce(issued_at, (select v from "document/issued_at" where e = source)) as at
        from factstore.readings where source is not null
    )
    select a, array_agg(distinct e) from (
        select tx from reading where series is null and tx not in (select e from facts where a = any (%s::text[]))
          and at in (select at from reading group by at having count(distinct source) > 1)
    ) shared, lateral (select e, a from factstore.log where tx = shared.tx offset 0) logged group by a
"""
_CLAIMS = """
    select e, v, source, counts_from, tx from (
        select *, first_value(counts_from) over best as top, first_value(source) over best as winner,
               count(*) over (partition by e) as claims
        from factstore.claims(%s, %s::bigint[]) where kind = 'stated' and not upcoming
        window best as (partition by e order by rank desc)
    ) claim
    where claims > 1 and counts_from = top and source is not null and winner is not null
      and exists (select from facts where e = claim.e and a = claim.a)
    order by e, rank desc
"""


def tie_items(store: Store) -> Iterator[Item]:
    attributes = store.attributes()
    for ident, entities in _contested(store).items():
        if (attribute := attributes.get(ident)) is None or attribute.cardinality != "one" or attribute.role:
            continue
        for e, rows in groupby(
            store.rows(_CLAIMS, [ident, entities and sorted(entities)]), lambda row: row[0]
        ):
            latest: dict[int, dict[str, Any]] = {}
            for _, text, source, at, tx in rows:
                latest.setdefault(
                    source, {"document": source, "v": attribute.parse(text), "issued_at": at, "tx": tx}
                )
            claims = list(latest.values())
            if rivals := list(dict.fromkeys(one["v"] for one in claims if one["v"] != claims[0]["v"])):
                yield {
                    "kind": "tie",
                    "identity": (e, ident, sorted(latest), claims[0]["issued_at"].timestamp()),
                    "weight": 0.8,
                    "e": e,
                    "a": ident,
                    "v": claims[0]["v"],
                    "reason": "Sources of the same date differ, and chance has chosen between them.",
                    "verdicts": ("accept", "correct", "reject")
                    if len(rivals) == 1
                    else ("accept", "correct"),
                    "sources": partial(_sources, store, e, ident, claims),
                    "decide": partial(_decide, store, e, ident, claims, rivals[0]),
                }


def _contested(store: Store) -> dict[str, set[int] | None]:
    """Ranking every claim would take too long, so these are where a tie may be. None stands for all entities."""
    marks = [
        ident
        for ident, one in store.attributes().items()
        if one.role == "bookkeeping" and one.type == "boolean"
    ]
    failed: set[str] = set()
    pairs = [one.item for one in collect("review_contested", failed, store=store)]
    if failed:
        raise ReviewError(f"the plugin {min(failed)} could not say where ties may be")
    found: dict[str, set[int] | None] = defaultdict(set)
    for ident, entities in (*pairs, *store.rows(_WRITTEN, [marks])):
        held = found[ident]
        found[ident] = None if entities is None or held is None else held.union(entities)
    return found


def _sources(store: Store, e: int, ident: str, claims: list[dict[str, Any]]) -> list[dict[str, Any]]:
    said = plugin_manager().hook.review_statements(store=store, entity=e, attribute=ident) or ()
    quoted = {(one["document"], one["v"]): one for one in said}
    return [one | quoted.get((one["document"], one["v"]), {}) for one in claims]


def _decide(
    store: Store,
    e: int,
    ident: str,
    claims: list[dict[str, Any]],
    rival: object,
    verdict: str,
    value: object,
    stamp: list[dict[str, Any]],
) -> int | None:
    """A direct write that cites the sources outranks them, and gives way to any later one."""
    cited = [{"e": "tmp:tx", "a": "core/evidence", "v": one["document"]} for one in claims]
    chosen = {"accept": claims[0]["v"], "correct": value, "reject": rival}[verdict]
    return store.transact([{"e": e, "a": ident, "v": chosen, "was": claims[0]["v"]}, *cited, *stamp]).tx
