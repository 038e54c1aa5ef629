"""Claims with no cleverness: a list of writes, replayed in time order for every question. The tests' oracle.

Entities go by their keys. It knows nothing of how the store keeps or ranks claims.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

EARLIEST = datetime.min.replace(tzinfo=UTC)


class Said(NamedTuple):
    kind: str  # stated, retracted, blank, or parts with the listed ones in `v`
    e: str
    a: str | None = None
    v: Any = None
    valid_from: datetime | None = None


@dataclass
class Write:
    tx: int
    at: datetime
    said: list[Said] = field(default_factory=list)
    source: str | None = None
    series: str | None = None
    issued_at: datetime | None = None  # None: it follows its source's date
    read_at: datetime | None = None
    dates: dict[str, datetime] = field(default_factory=dict)  # that it gave to sources
    found_date: datetime | None = None  # that its source had straight afterwards
    withdraws: list[tuple[str, Said]] = field(default_factory=list)
    reverts: list[int] = field(default_factory=list)

    def __str__(self):
        """One line of a failed history."""
        parts = [
            self.tx,
            (self.source or "")[:4],
            self.issued_at,
            self.dates and "dates",
            *self.dates.values(),
        ]
        parts += [
            *self.reverts,
            *(part for said in [*self.said, *(one for _, one in self.withdraws)] for part in ("|", *said)),
        ]
        return " ".join(
            f"{part:%Y-%m}" if isinstance(part, datetime) else str(part) for part in parts if part
        )


class Model:
    def __init__(self, many):
        self.many, self.writes, self.erased = many, [], set()

    def standing(self):
        undone = set()
        for write in reversed(self.writes):
            if write.tx not in undone:
                undone.update(write.reverts)
        return [write for write in self.writes if write.tx not in undone]

    def add(self, write):
        same = [w for w in self.standing() if (w.source, w.issued_at) == (write.source, write.issued_at)]
        write.read_at = min((w.read_at for w in same if write.source), default=write.at)
        self.writes.append(write)

    def time_of(self, write):
        if write.source is None:
            return write.at
        dates = [w.dates[write.source] for w in self.standing() if write.source in w.dates]
        date = write.issued_at or (dates[-1] if dates else write.found_date)
        return min(date or write.read_at, write.read_at)

    def ranked(self):
        """Each standing claim, with its rank and its write."""
        standing, timed = self.standing(), []
        for write in standing:
            issued = self.time_of(write)
            withdrawn = [one for later in standing if later.tx > write.tx for one in later.withdraws]
            for said in write.said:
                if (write.source, said) not in withdrawn and not {write.source, said.e} & self.erased:
                    since = max(issued, said.valid_from or issued)
                    rank = since, issued, write.source or "", said.valid_from or EARLIEST, write.tx
                    timed.append((rank, write, said))
        return timed

    def timeline(self, moment):
        """The claims that count by then, lowest first."""
        timed = [one for one in self.ranked() if one[0][0] <= moment]
        retractions = [
            (rank, said) for rank, write, said in timed if said.kind == "retracted" and write.source
        ]

        def is_called_off(rank, said):
            return said.valid_from and any(
                other[1:4] == said[1:4]
                and its[0] <= said.valid_from
                and (*its[1:3], its[4]) > (*rank[1:3], rank[4])
                for its, other in retractions
            )

        ordered = sorted(timed, key=lambda one: one[0])
        return [(write, said) for rank, write, said in ordered if not is_called_off(rank, said)]

    def values(self, moment):
        """Each (entity, attribute, value) that holds."""
        latest, parts = {}, defaultdict(set)
        backers = set()  # of (entity, attribute, value, series), for the claims that nothing has ended
        for write, (kind, e, a, v, _) in self.timeline(moment):
            same = {one for one in backers if one[:2] == (e, a)}
            own = {one for one in same if write.series and one[3] == write.series}
            is_absolute = not write.source and a not in self.many
            if kind == "stated":
                latest[e, a, a in self.many and v] = v
                backers -= same if is_absolute else set() if a in self.many else own
                backers.add((e, a, v, write.series))
            elif kind == "retracted":
                backers -= {one for one in same if one[2] == v or is_absolute}
            elif kind == "blank":
                backers -= own
            else:
                backers -= {one for one in backers if one[3] and one[0] in parts[e] - set(v)}
                parts[e] = set(v)
        return {(e, a, v) for (e, a, _), v in latest.items()} & {one[:3] for one in backers}

    def mentioned(self, moment):
        """The entities that may have their key. An upcoming value's entity has it at once."""
        claims = [said for rank, _, said in self.ranked() if rank[1] <= moment]
        return {said.e for said in claims} | {said.v for said in claims if said.a == "core/same_as"}
