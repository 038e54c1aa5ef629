"""Each order's successive ETDs, from the claims in the order of their rank."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from typing import Any

from ._snapshot import Snapshot
from ._sources import Cited

# Within a rank, what ends a value comes first: a claim that comes with a new value says nothing against it.
_CLAIMS = """
    select rank, tx, counts_from, e, kind, v::date, series from factstore.claims('po/etd') where not upcoming
    order by rank collate "C", kind = 'stated', e
"""


@dataclass
class _Promise:
    """One entity's latest ETD, its `place` in the ranking and its `tx`, and the series that still state each date."""

    latest: date | None = None
    place: int = 0
    tx: int = 0
    stated_by: dict[date, set[str | None]] = field(default_factory=dict)

    @property
    def etd(self) -> date | None:
        return self.latest if self.latest and self.stated_by.get(self.latest) else None

    def take(self, place: int, tx: int, kind: str, etd: date, series: str | None) -> None:
        if kind == "stated":
            self.latest, self.place, self.tx = etd, place, tx
            self.stated_by.setdefault(etd, set()).add(series)
        elif kind == "retracted":
            self.stated_by.pop(etd, None)
        elif kind == "cleared":
            self.stated_by.clear()
        elif kind == "blank":
            for stating in self.stated_by.values():
                stating.discard(series)


def etd_histories(snapshot: Snapshot) -> dict[int, list[dict[str, Any]]]:
    """By survivor. Replaying with its own date on top keeps a stale date on a duplicate from looking like a move."""
    snapshot.require_claims("late_orders")
    promises: dict[int, dict[int, _Promise]] = defaultdict(lambda: defaultdict(_Promise))
    histories: dict[int, list[dict[str, Any]]] = {}
    for place, ((_, tx, since), claims) in enumerate(groupby(snapshot.query(_CLAIMS), lambda row: row[:3])):
        touched = set()
        for *_, e, kind, etd, series in claims:
            touched.add(order := snapshot.survivor(e))
            promises[order][e].take(place, tx, kind, etd, series)
        for order in touched:
            if held := [
                (snapshot.distance(e), -p.place, e, p.etd, p.tx) for e, p in promises[order].items() if p.etd
            ]:
                *_, holder, etd, stated_in = min(held)
                history = histories.setdefault(order, [])
                if not history or history[-1]["etd"] != etd:
                    history.append(
                        {"etd": etd, "tx": tx, "since": since, "source": Cited("po/etd", [holder], stated_in)}
                    )
    return histories
