"""The little that a load must know of the records that the store already has."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from factstore import Store

from .._records import Lookup, Thing

_HELD = """
    select given, held.v::text from unnest(%s::bigint[]) given,
         lateral (select v from "{ident}" where e = given offset 0) held
"""
_WITH_FOREIGN_PARTS = """
    select count(distinct given) from unnest(%s::bigint[]) given,
         lateral (select e, tx from "core/part_of" where v = given offset 0) part
    where (select series from factstore.readings where tx = part.tx) is null and part.e <> all (%s::bigint[]) {unkeyed}
"""


def fixed_values(
    store: Store, things: Iterable[Thing], ids: dict[Lookup, int]
) -> dict[tuple[Lookup, str], str]:
    """What the store has for each value that the things give and that their mapping says never changes."""
    wanted: dict[str, dict[int, Lookup]] = defaultdict(dict)
    for thing in things:
        for ident in thing.kind.fixed:
            if thing.lookup in ids and thing.values.get(ident) is not None:
                wanted[ident][ids[thing.lookup]] = thing.lookup
    return {
        (lookups[e], ident): text
        for ident, lookups in wanted.items()
        for e, text in store.rows(_HELD.format(ident=ident), [_array(lookups)])
    }


def count_with_foreign_parts(
    store: Store, records: Collection[int], keys: Iterable[str], adopted: Iterable[int]
) -> int:
    """The records with another importer's part, under a key that this file can't match. It may be a repeat."""
    if not records:
        return 0
    unkeyed = "".join(f' and not exists (select from "{key}" where e = part.e offset 0)' for key in keys)
    [[count]] = store.rows(_WITH_FOREIGN_PARTS.format(unkeyed=unkeyed), [_array(records), _array(adopted)])
    return int(count)


def _array(entities: Iterable[int]) -> str:
    return f"{{{','.join(map(str, entities))}}}"
