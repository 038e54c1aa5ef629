"""Shows a survivor and the entities that are merged into it as one."""

from collections.abc import Callable, Collection
from dataclasses import replace

from .._model.results import Entity, Value
from .._postgres.session import Session
from .._vocabulary.catalog import Vocabulary
from .reader import Reader

_MOST_SHOWN = 50
_MERGED_INTO = """
    with recursive merged (survivor, e, distance) as (
        select e, e, 0 from unnest(%s::bigint[]) e
        union all
        select survivor, link.e, distance + 1
        from merged, lateral (select e from "{same_as}" where v = merged.e offset 0) link
    ) cycle e set is_cycle using path
    select survivor, e from merged where distance > 0 and not is_cycle order by distance, e desc
"""


def merged_into(reader: Reader, vocabulary: Vocabulary, survivors: Collection[int]) -> dict[int, list[int]]:
    """The duplicates of each, nearest first."""
    found: dict[int, list[int]] = {e: [] for e in survivors}
    if survivors and (same_as := vocabulary.with_role("same_as")):
        sql = _MERGED_INTO.format(same_as=same_as)
        for survivor, e in reader.query(sql, [list(survivors)], reads=[same_as]).rows:
            found[survivor].append(e)
    return found


def with_duplicates(session: Session, entity: Entity, read: Callable[[int], Entity]) -> Entity:
    """Where two have a value of a one-valued attribute, the one that is fewer merges from the survivor counts."""
    vocabulary = session.cached_vocabulary()
    same_as = vocabulary.with_role("same_as")
    if not any(group.a == same_as for group in entity.referrers):
        return entity
    entity.duplicates.extend(merged_into(Reader(session, entity.as_of), vocabulary, [entity.e])[entity.e])

    def slot(value: Value) -> tuple[str, object]:
        return value.a, value.v if vocabulary.attributes[value.a].cardinality == "many" else None

    for duplicate in map(read, entity.duplicates[:_MOST_SHOWN]):
        taken = set(map(slot, entity.values))
        for value in duplicate.values:
            is_shadowed = slot(value) in taken or value.a == same_as
            (entity.shadowed if is_shadowed else entity.values).append(replace(value, duplicate=duplicate.e))
        entity.referrers.extend(replace(group, duplicate=duplicate.e) for group in duplicate.referrers)
        entity.upcoming.extend(duplicate.upcoming)
        for e, described in duplicate.related.items():
            entity.related[e] = described | entity.related.get(e, {})
        for ident, count in duplicate.omitted.items():
            entity.omitted[ident] = entity.omitted.get(ident, 0) + count
    if same_as and (beyond := entity.duplicates[_MOST_SHOWN:]):
        entity.omitted[same_as] = entity.omitted.get(same_as, 0) + len(beyond)
    entity.values.sort(key=lambda value: value.a)
    return entity
