"""Finds the entity that a new key belongs on, so that an exact match makes one entity and not two."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from factstore import Store

from .._mapping import Link
from .._records import Kind, Lookup, Thing

# The entities that have each code in one attribute, and lack another.
_HOLDERS = """
    select code, holder.e from unnest(%s::text[]) code,
         lateral (select e from "{ident}" where v = code offset 0) holder
    where not exists (select from "{lacking}" where e = holder.e offset 0) {further}
"""


class Adoption:
    """Matches new keys with existing entities, by the links that are exact."""

    def __init__(self, store: Store, links: Iterable[Link]) -> None:
        self._store = store
        self._twins = [
            (link.of, match.from_, match.to)
            for link in links
            for match in link.match
            if link.ref == "core/same_as" and link.of != match.to and not link.known_by
        ]
        self._twinned = {ident for of, _, to in self._twins for ident in (of, to)}

    def may_adopt(self, thing: Thing) -> bool:
        return thing.lookup[0] in self._twinned or bool(_other_identities(thing))

    def stands_alone(self, kind: Kind, other_keys: set[str]) -> bool:
        """Whether nothing else that a file names can turn out to be an entity of this kind."""
        identities = {
            kind.key.ident,
            *(ident for ident, one in kind.fields.items() if one.attribute.identity),
        }
        return identities.isdisjoint(other_keys) and kind.key.ident not in self._twinned

    def find(self, things: Sequence[Thing], taken: Collection[int]) -> dict[Lookup, int]:
        """For things whose key names nothing yet: the one entity, if any, that each already is."""
        by_key: dict[str, list[Thing]] = defaultdict(list)
        for thing in things:
            by_key[thing.lookup[0]].append(thing)
        found: dict[Lookup, set[int]] = defaultdict(set)
        for key, alike in by_key.items():
            for (ident, further), wanted in self._searches(key, alike).items():
                sql = _HOLDERS.format(ident=ident, lacking=key, further=further)
                for code, e in self._store.rows(sql, [list(wanted)]):
                    found[wanted[code]].add(e)
        adopters = {min(entities): lookup for lookup, entities in found.items() if len(entities) == 1}
        return {lookup: e for e, lookup in adopters.items() if e not in taken}

    def _searches(self, key: str, things: list[Thing]) -> dict[tuple[str, str], dict[str, Lookup]]:
        searches: dict[tuple[str, str], dict[str, Lookup]] = defaultdict(dict)
        for thing in things:
            for ident, value in _other_identities(thing):
                searches[ident, ""].setdefault(value, thing.lookup)
        for of, codes, to in self._twins:
            for thing in things if key == of else ():
                values = {key: thing.lookup[1], **thing.values}
                if code := next((values[ident] for ident in codes if type(values.get(ident)) is str), None):
                    searches[to, ""].setdefault(code, thing.lookup)
            for place, ident in enumerate(codes if key == to else ()):
                # Only an entity's first code counts.
                tests = [f'exists (select from "{of}" where e = holder.e)']
                tests += [f'not exists (select from "{first}" where e = holder.e)' for first in codes[:place]]
                searches[ident, "".join(f" and {test}" for test in tests)] = {
                    t.lookup[1]: t.lookup for t in things
                }
        return searches


def _other_identities(thing: Thing) -> list[Lookup]:
    fields = thing.kind.fields
    return [
        (ident, value)
        for ident, value in thing.values.items()
        if type(value) is str and fields[ident].attribute == ("string", False, True)
    ]
