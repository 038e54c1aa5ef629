"""For the review queue: records that the links' rules left in doubt, and where exports may tie."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from factstore import Store

from ._linking import Links, apply_rules, identity_of
from ._mapping import Remembered, pack_mappings
from ._report import Doubt, Report
from ._writing import Exports, LoadLock


class _Unwritten(Links):
    def settle(self, *arguments: Any, **options: Any) -> None:
        pass


def contested(store: Store) -> list[tuple[str, None]]:
    """The attributes that several exports of one date have."""
    by_date: dict[object, Counter[str]] = defaultdict(Counter)
    for export in Exports(store).newest_first:
        if export.stands and export.exported_at:
            by_date[export.exported_at].update(export.covers)
    shared = {pair for covers in by_date.values() for pair, count in covers.items() if count > 1}
    return [(ident, None) for ident in {pair.split()[-1] for pair in shared}]


def unlinked_items(store: Store) -> Iterator[dict[str, Any]]:
    mappings, report = [*Remembered(store).mappings, *pack_mappings()], Report()
    apply_rules(_Unwritten(store, LoadLock(store, lambda: None), [], report), mappings)
    targets = {
        (link.of, link.ref): [match.to for match in link.match] for one in mappings for link in one.link
    }
    for doubt, e in zip(report.review, store.resolve(doubt.entity for doubt in report.review), strict=True):
        if e is not None:
            only = _only_candidate(store, doubt, targets[doubt.entity[0], doubt.attribute])
            like = f" It is like: {', '.join(doubt.candidates)}." if doubt.candidates else ""
            yield ({"v": only} if only else {}) | {
                **identity_of(e, doubt),
                "weight": 0.4 if doubt.candidates else 0.2,
                "e": e,
                "a": doubt.attribute,
                "reason": f"It is not linked, since {doubt.reason}.{like}",
                "verdicts": ("accept", "correct", "reject") if only else ("correct", "reject"),
                "sources": partial(_sources, store, e, doubt.entity[0]),
                "decide": partial(_decide, store, e, doubt.attribute, only),
            }


def _sources(store: Store, e: int, key: str) -> list[dict[str, int]]:
    sql = "select source from factstore.claims(%s, array[%s::bigint]) where source is not null order by rank desc"
    return [{"document": source} for (source,) in store.rows(sql, [key, e])[:1]]


def _only_candidate(store: Store, doubt: Doubt, attributes: Collection[str]) -> int | None:
    if len(doubt.candidates) != 1:
        return None
    sql = " union ".join(f'select e from "{ident}" where v = %(code)s' for ident in attributes)
    found = store.rows(sql, {"code": doubt.candidates[0]})
    return int(found[0][0]) if len(found) == 1 else None


def _decide(
    store: Store,
    e: int,
    ident: str,
    candidate: int | None,
    verdict: str,
    value: object,
    stamp: list[dict[str, Any]],
) -> int | None:
    link = {"e": e, "a": ident, "v": value or candidate, "was": None}
    return store.transact(stamp + [link] * (verdict != "reject")).tx
