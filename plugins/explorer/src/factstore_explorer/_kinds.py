"""The kinds on the map: the store's own, those that plugins name, and groups by attribute for what is in neither."""

from collections import Counter
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import accumulate

import factstore
from factstore import AttributeUsage, Signature, collect

from ._visit import Visit

_QUICKLY_RANKED = 1000  # values


@dataclass(eq=False)
class Kind:
    """Its entities are its `relation`'s rows, or else those with all of `needs` that no rival takes."""

    name: str
    needs: list[str]
    doc: str | None = None
    is_confirmed: bool = False
    relation: factstore.Kind | None = None
    is_metadata: bool = False  # it describes the other kinds, and would be linked to all of them
    count: int = 0
    uses: Counter[str] = field(default_factory=Counter)
    rivals: list["Kind"] = field(default_factory=list)

    @classmethod
    def of(cls, kind: factstore.Kind) -> "Kind":
        return cls(kind.title or kind.name, kind.needs, kind.doc, bool(kind.title), kind, count=kind.count)

    @property
    def id(self) -> str:
        return (
            self.relation.name if self.relation else f"shape:{self.name}" if self.is_confirmed else self.name
        )

    @property
    def leaders(self) -> list[str]:
        """Each of its entities has one of these."""
        return self.needs[:1] or (self.relation.keys if self.relation else [])

    @property
    def table(self) -> str:
        return f'kinds."{self.id}"'

    def includes(self, attributes: Collection[str]) -> bool:
        return (
            self.relation.includes(attributes) if self.relation else all(a in attributes for a in self.needs)
        )


class Kinds:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        stats = visit.store.stats(limit=100_000)
        self._usage: dict[str, AttributeUsage] = {usage.ident: usage for usage in stats.attributes}
        self._candidates = list(self._most_specific_first())
        by_leader: dict[str, list[int]] = {}
        for place, kind in enumerate(self._candidates):
            kind.is_metadata = kind.leaders[0] in visit.shown_as["metadata"]
            for ident in kind.leaders:
                by_leader.setdefault(ident, []).append(place)
        shown: set[Kind] = set()

        def gather(signature: Signature) -> Kind:
            places = sorted({place for ident in signature.attributes for place in by_leader.get(ident, ())})
            first, *others = [
                k for place in places if (k := self._candidates[place]).includes(signature.attributes)
            ]
            for kind in (first, *(other for other in others if other.relation)):
                kind.count += 0 if kind.relation else signature.entities
                kind.uses.update(dict.fromkeys(signature.attributes, signature.entities))
                if (
                    kind is first
                    or not first.is_confirmed
                    or (kind.relation and kind.relation.origin == "pack")
                ):
                    shown.add(kind)
            for other in others:
                other.rivals += [] if first in other.rivals else [first]
            return first

        of_signature = {signature.id: gather(signature) for signature in stats.signatures}
        # What has no entities today may have had some at another time.
        self.all = [
            k
            for k in self._candidates
            if (k in shown and k.count) or (visit.time != "now" and self._is_unused(k))
        ]
        self.refs: Counter[tuple[Kind, str, Kind]] = Counter()
        for ref in stats.refs:
            self.refs[of_signature[ref.source], ref.attribute, of_signature[ref.target]] += ref.count

    def _most_specific_first(self) -> Iterator[Kind]:
        own = [Kind.of(kind) for kind in sorted(self._visit.kinds, key=lambda kind: kind.origin != "pack")]
        titles = {kind.name for kind in own if kind.is_confirmed}
        named = (found.item for found in collect("explorer_kinds", store=self._visit.store))
        others = {name: Kind(name, needs, doc, True) for name, doc, needs in named if name not in titles}
        yield from sorted([*own, *others.values()], key=lambda kind: -len(kind.needs))
        keys = {key for kind in own if not kind.needs for key in kind.leaders}
        yield from (Kind(a, [a], self._visit.attributes[a].doc) for a in self._leaders() if a not in keys)

    def _is_unused(self, kind: Kind) -> bool:
        if kind.relation:
            return not kind.count
        return kind.name in self._visit.keys and kind.name not in self._usage and not kind.is_confirmed

    def _leaders(self) -> list[str]:
        """Keys first, and attributes that anything may have last. Among equals, the most used."""

        def rank(ident: str) -> tuple[bool, bool, int]:
            used = self._usage[ident].entities if ident in self._usage else 0
            return self._visit.attributes[ident].unique != "identity", ident.startswith("core/"), -used

        return sorted((ident for ident in self._visit.attributes if not ident.startswith("fs/")), key=rank)

    def named(self, name: str) -> Kind | None:
        """By its ID, its confirmed name or one of its keys."""
        for kind in self._candidates:
            if kind.relation and (
                name == f"shape:{kind.relation.title}" or (not kind.needs and name in kind.leaders)
            ):
                return kind
            if kind.id == name and (kind.relation or kind in self.all):
                return kind
        return None

    def with_replaced(self, ident: str) -> list[str]:
        """An attribute, and those of its type that it replaced."""
        replaced, attributes = (
            self._usage[ident].includes if ident in self._usage else [],
            self._visit.attributes,
        )
        return [ident, *(old for old in replaced if attributes[old].type == attributes[ident].type)]

    def view(self, ident: str, entities: list[int] | None = None) -> str:
        """An attribute's values as a subquery, with those of the attributes that it replaced."""
        views = [
            self._visit.values_of(a, entities) if entities else f'"{a}"' for a in self.with_replaced(ident)
        ]
        return "(" + " union all ".join(f"select e, v from {view} one" for view in views) + ")"

    def slow_to_count(self, kinds: list[Kind]) -> list[Kind]:
        """Those that a page should not wait for, once it has counted the smaller ones.

        As known on a date, counting ranks every value of the attributes that decide who belongs.
        """

        def size(kind: Kind) -> int:
            deciders = (kind, *([] if kind.relation else kind.rivals))
            deciding = {a for one in deciders for a in one.needs or one.leaders}
            return sum(self._usage[a].values for a in deciding if a in self._usage)

        ranked = sorted(filter(self.is_readable, kinds), key=size) if self._visit.known_at else []
        totals = accumulate(map(size, ranked))
        return [kind for kind, total in zip(ranked, totals, strict=True) if total > _QUICKLY_RANKED]

    def is_readable(self, kind: Kind) -> bool:
        return all(map(self._visit.can_read, kind.needs or kind.leaders))

    def count_again(self, kinds: list[Kind]) -> None:
        """Sets their counts to those of the page's time."""
        readable = list(filter(self.is_readable, kinds))
        # Most of a pack's kinds are never used, and this is far quicker than counting each.
        doubtful = sorted({a for kind in readable for a in kind.leaders} - self._usage.keys())
        tests = ", ".join(f'exists (select from "{a}")' for a in doubtful)
        [[had_values]] = self._visit.rows(f"select array[{tests}]::boolean[]")
        unused = {a for a, had in zip(doubtful, had_values, strict=True) if not had}

        def count(kind: Kind) -> None:
            is_possible = kind in readable and not unused.issuperset(kind.leaders)
            kind.count = self._visit.rows(self.counting(kind))[0][0] if is_possible else 0

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(count, kinds))

    def counting(self, kind: Kind) -> str:
        return f"select count({'*' if kind.relation else 'distinct m.e'}) {self.members(kind)}"

    def referrers(self, ident: str, target: int) -> str:
        """Like `members`, for the entities that refer to one."""
        claimed = "select e from unnest(%s::text[]) ident, factstore.ever_claimed(array[%s::bigint], ident)"
        rows = (
            self._visit.recorded(claimed, [self.with_replaced(ident), target]) if self._visit.known_at else []
        )
        return f"from {self.view(ident, [e for (e,) in rows])} m where m.v = {target}"

    def members(self, kind: Kind) -> str:
        """SQL for the entities of a kind, as `m.e`. It ends in its WHERE clause, and may repeat an entity."""
        if kind.relation:
            return f"from {kind.table} m where true"

        def has(idents: list[str], joint: str = " and ") -> str:
            return (
                joint.join(f"exists (select from {self.view(a)} x where x.e = m.e)" for a in idents) or "true"
            )

        rivals = filter(self.is_readable, kind.rivals)
        taken = (has(rival.needs) if rival.needs else has(rival.leaders, " or ") for rival in rivals)
        tests = [has(kind.needs[1:]), *(f"not ({test})" for test in taken)]
        return f"from {self.view(kind.needs[0])} m where {' and '.join(tests)}"
