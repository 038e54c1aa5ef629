"""The kinds of thing in a store. Signatures are too many to draw, so they are gathered by shape or by key."""

from collections import Counter
from dataclasses import dataclass, field

from factstore import AttributeUsage, Signature, collect

from ._visit import Visit


@dataclass(eq=False)
class Kind:
    """An entity is of the first kind whose attributes, `needs`, it has. `rivals` are those that take some of these."""

    name: str
    needs: list[str]
    doc: str | None = None
    is_confirmed: bool = False
    is_metadata: bool = False  # it describes the other kinds, and would be linked to all of them
    count: int = 0
    uses: Counter[str] = field(default_factory=Counter)
    rivals: list["Kind"] = field(default_factory=list)

    @property
    def id(self) -> str:
        return f"shape:{self.name}" if self.is_confirmed else self.name


class Kinds:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        stats = visit.store.stats(limit=100_000)
        self._usage: dict[str, AttributeUsage] = {usage.ident: usage for usage in stats.attributes}
        named = (found.item for found in collect("explorer_kinds", store=visit.store))
        candidates = [Kind(name, needs, doc, True) for name, doc, needs in named]
        candidates.sort(key=lambda kind: -len(kind.needs))  # the most specific first
        candidates += [Kind(ident, [ident], visit.attributes[ident].doc) for ident in self._leaders()]
        by_first_need: dict[str, list[tuple[int, Kind]]] = {}
        for place, kind in enumerate(candidates):
            kind.is_metadata = kind.needs[0] in visit.shown_as["metadata"]
            by_first_need.setdefault(kind.needs[0], []).append((place, kind))

        def gather(signature: Signature) -> Kind:
            possible = sorted(
                found for ident in signature.attributes for found in by_first_need.get(ident, ())
            )
            kind, *others = [kind for _, kind in possible if set(kind.needs) <= set(signature.attributes)]
            kind.count += signature.entities
            kind.uses.update(dict.fromkeys(signature.attributes, signature.entities))
            for other in others:
                other.rivals += [] if kind in other.rivals else [kind]
            return kind

        of_signature = {signature.id: gather(signature) for signature in stats.signatures}
        # A key that nothing has today may have been in use at another time.
        self.all = [k for k in candidates if k.count or (visit.time != "now" and self._is_unused_key(k))]
        self.refs: Counter[tuple[Kind, str, Kind]] = Counter()
        for ref in stats.refs:
            self.refs[of_signature[ref.source], ref.attribute, of_signature[ref.target]] += ref.count

    def _is_unused_key(self, kind: Kind) -> bool:
        return kind.name in self._visit.keys and kind.name not in self._usage and not kind.is_confirmed

    def _leaders(self) -> list[str]:
        """Keys first, and attributes that anything may have last. Among equals, the most used."""

        def rank(ident: str) -> tuple[bool, bool, int]:
            used = self._usage[ident].entities if ident in self._usage else 0
            return self._visit.attributes[ident].unique != "identity", ident.startswith("core/"), -used

        return sorted((ident for ident in self._visit.attributes if not ident.startswith("fs/")), key=rank)

    def view(self, ident: str, entities: list[int] | None = None) -> str:
        """An attribute's values as a subquery, with those of the attributes that it replaced."""
        replaced = self._usage[ident].includes if ident in self._usage else []
        same_type = [
            old for old in replaced if self._visit.attributes[old].type == self._visit.attributes[ident].type
        ]
        views = [self._visit.values_of(a, entities) if entities else f'"{a}"' for a in (ident, *same_type)]
        return "(" + " union all ".join(f"select e, v from {view} one" for view in views) + ")"

    def members(self, kind: Kind) -> str:
        """SQL for the entities of a kind, as `m.e`. It ends in its WHERE clause, and may repeat an entity."""

        def has(idents: list[str]) -> str:
            return (
                " and ".join(f"exists (select from {self.view(a)} x where x.e = m.e)" for a in idents)
                or "true"
            )

        tests = [has(kind.needs[1:]), *(f"not ({has(rival.needs)})" for rival in kind.rivals)]
        return f"from {self.view(kind.needs[0])} m where {' and '.join(tests)}"
