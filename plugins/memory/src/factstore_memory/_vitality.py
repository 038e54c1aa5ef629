"""How alive a memory is: its heat, its entity's momentum, and its risk of being forgotten.

The scales are linksee-memory's, so that its users' numbers keep their meaning.
"""

from bisect import bisect_left
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import factstore

from ._search.entries import Entry, id_array
from ._search.index import DAY, Index

PINNED = 0.9
_WEEK = 7 * DAY


class Warmth(NamedTuple):
    heat: float  # from 0 to 100
    idle_days: float

    @property
    def band(self) -> str:
        return _band(self.heat, {70: "hot", 40: "warm", 20: "cold"}, "frozen")


def _band(value: float, floors: dict[float, str], lowest: str) -> str:
    return next((name for floor, name in floors.items() if value >= floor), lowest)


def warmth_of(store: factstore.Store, entries: Sequence[Entry], now: float) -> dict[int, Warmth]:
    rows = store.call("memory.accesses", id_array(entry.memory for entry in entries)) if entries else []
    accesses = {memory: (count, last_at) for memory, count, last_at in rows}
    return {
        entry.memory: _warmth(entry, *accesses.get(entry.memory, (0, entry.at)), now) for entry in entries
    }


def _warmth(entry: Entry, count: int, last_at: float, now: float) -> Warmth:
    days = max(0.0, now - max(last_at, entry.at)) / DAY
    use = min(3 * count, 30) * (days < 30) + min(count, 20) * (days < 90) + min(count / 2, 15)
    recency = 20 if days <= 7 else 10 if days <= 30 else 0 if days <= 90 else -10
    return Warmth(min(100.0, max(0.0, use + recency + 15 * entry.importance)), days)


def is_kept(index: Index, entry: Entry) -> bool:
    """Whether only a `forget` by ID can remove it."""
    is_active_goal = entry.layer == "goal" and not entry.done
    is_protected = entry.protected or entry.layer in ("caveat", "learning") or entry.importance >= PINNED
    return is_active_goal or is_protected or entry.memory in index.summary_of


def forgetting_risk(entry: Entry, warmth: Warmth) -> float:
    days = warmth.idle_days
    return (1 - warmth.heat / 100) * (1 - entry.importance) * days * (1 + days / 30)


def momentum_of(index: Index, entity: int | None, now: float) -> float:
    """From 0 to 10: how important, how frequent and how unusually many the entity's recent memories are."""
    timeline = index.by_entity.get(entity)
    if not timeline:
        return 0.0
    today, this_week = (
        len(timeline) - bisect_left(timeline, (now - span, 0), key=index.moment) for span in (DAY, _WEEK)
    )
    latest = timeline[-min(this_week, 100) :]
    quality = 10 * fmean(index.entries[memory].importance for memory in latest) if this_week else 0
    velocity = 10 if today >= 3 else 7 if today else 4 if this_week >= 3 else 2 if this_week else 0
    weeks = (now - index.entries[timeline[0]].at) / _WEEK
    ratio = this_week * weeks / len(timeline)
    volume = 5 if weeks < 1 else 10 if ratio >= 3 else 7 if ratio >= 2 else min(4, 4 * ratio)
    return round(0.4 * quality + 0.3 * velocity + 0.3 * volume, 1)


def momentum_band(momentum: float) -> str:
    return _band(momentum, {7: "surging", 4: "active", 1.5: "quiet"}, "dormant")
