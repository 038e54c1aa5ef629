"""Shows a survivor and the entities that are merged into it as one."""

from collections.abc import Callable
from dataclasses import replace

from .._model.results import Entity, Value
from .._postgres.session import Session
from .reader import Reader

_MOST_SHOWN = 50
_MERGED_INTO = """
    with recursive merged (e, distance) as (
        select %s::bigint, 0
        union all
        select link.e, distance + 1 from merged, lateral (select e from "{same_as}" where v = merged.e offset 0) link
    ) cycle e set is_cycle using path
    select e from merged where distance > 0 and not is_cycle order by distance, e desc
"""


def with_duplicates(session: Session, entity: Entity, read: Callable[[int], Entity]) -> Entity:
    """Where two have a value of a one-valued attribute, the one that is fewer merges from the survivor counts."""
    vocabulary = session.cached_vocabulary()
    same_as = vocabulary.with_role("same_as")
    if not any(group.a == same_as for group in entity.referrers):
        return entity
    found = Reader(session, entity.as_of).query(_MERGED_INTO.format(same_as=same_as), [entity.e], reads=[])
    entity.duplicates.extend(e for (e,) in found.rows)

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
