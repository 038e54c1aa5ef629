"""The map, and the table of one kind's entities."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .. import _layout
from .._kinds import Kind, Kinds
from .._visit import NotFound, Visit

_DRAWN, _LISTED, _PAGE, _COLUMNS, _VALUES = 40, 200, 50, 8, 4


def overview(visit: Visit) -> dict[str, Any]:
    kinds = Kinds(visit)
    listed = sorted(kinds.all, key=_largest_first)[:_LISTED]
    omitted = len(kinds.all) - len(listed)
    if visit.time != "now":
        _count_again(visit, kinds, listed)
        listed = [kind for kind in listed if kind.count]
        listed.sort(key=_largest_first)
    drawn = [kind for kind in listed if not kind.is_metadata][:_DRAWN]
    labels: dict[tuple[Kind, Kind], list[str]] = defaultdict(list)
    refs = defaultdict(list)
    for (source, attribute, target), count in kinds.refs.most_common():
        if target in listed:
            refs[source].append((attribute, target, count))
        if source in drawn and target in drawn:
            labels[source, target].append(attribute)
    drawing = _layout.draw(drawn, list(labels))
    box = {"width": _layout.WIDTH, "height": _layout.HEIGHT}
    return {
        "kinds": listed,
        "omitted": omitted,
        "refs": refs,
        "drawing": drawing,
        "labels": labels,
        "box": box,
    }


def _largest_first(kind: Kind) -> tuple[bool, int]:
    return kind.is_metadata, -kind.count


def _count_again(visit: Visit, kinds: Kinds, listed: list[Kind]) -> None:
    """`stats` knows only the present."""

    def count(kind: Kind) -> None:
        sql = f"select count(distinct m.e) {kinds.members(kind)}"
        kind.count = visit.rows(sql)[0][0] if visit.can_read(kind.leaders[0]) else 0

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, listed))


def members(visit: Visit) -> dict[str, Any]:
    kinds, target = Kinds(visit), visit.number("to")
    kind = _kind_asked_for(visit, kinds)
    sql = kinds.members(kind) + (f" and m.v = {target}" if target else "")
    after = visit.number("after")
    paged = f"select distinct m.e {sql} and m.e > {after} order by 1 limit {_PAGE + 1}"
    is_counted = (kind.relation or kind in kinds.all) and visit.time == "now"
    counting = str(kind.count) if is_counted else f"(select count(distinct m.e) {sql})"
    [[found, kind.count]] = visit.rows(f"select array({paged}), {counting}")
    entities = found[:_PAGE]
    headings = {column.attribute: column.name for column in kind.relation.columns} if kind.relation else {}
    columns = _columns(kind, headings)
    if headings and not visit.known_at:  # there, the relation would be worked out for all its entities
        cells = _cells_of_relation(visit, kind, entities, columns[:_COLUMNS])
    else:
        cells = _cells(visit, kinds, entities, columns[:_COLUMNS])
    refs = {ident for ident in columns if visit.attributes[ident].type == "ref"}
    linked = {int(v) for (_, ident), values in cells.items() if ident in refs for v in values}
    return {
        "kind": kind,
        "target": target,
        "entities": entities,
        "columns": columns[:_COLUMNS],
        "headings": headings,
        "other_columns": columns[_COLUMNS:],
        "cells": cells,
        "most_values": _VALUES,
        "refs": refs,
        "names": visit.names({*linked, *([target] if target else [])}),
        "next": entities[-1] if len(found) > _PAGE else None,
    }


def _kind_asked_for(visit: Visit, kinds: Kinds) -> Kind:
    if attribute := visit.attributes.get(visit.text("attribute")):
        if visit.number("to") and attribute.type != "ref":
            raise NotFound(f"{attribute.ident} is not a ref.")
        uses = sum((kind.uses for kind in kinds.all if attribute.ident in kind.uses), Counter[str]())
        return Kind(attribute.ident, [attribute.ident], attribute.doc, uses=uses)
    if (kind := kinds.named(visit.text("name"))) and not visit.number("to"):
        return kind
    raise NotFound("The store has no such kind or attribute. The map shows those that it has.")


def _columns(kind: Kind, headings: dict[str, str]) -> list[str]:
    """The attributes in use, after the key that people know it by."""
    used = [ident for ident, _ in kind.uses.most_common() if ident in headings or not headings]
    first = kind.needs or [key for key in kind.leaders if key in used][:1]
    return list(dict.fromkeys([*first, *used])) or list(headings)


def _cells_of_relation(
    visit: Visit, kind: Kind, entities: list[int], columns: list[str]
) -> dict[tuple[int, str], list[str]]:
    assert kind.relation
    by_attribute = {column.attribute: column for column in kind.relation.columns}
    arrays = (
        f'"{c.name}"' if c.is_array else f'array["{c.name}"]' for c in map(by_attribute.__getitem__, columns)
    )
    lists = (
        f"array(select left(v::text, 300) from unnest({array}) v where v is not null limit {_VALUES + 1})"
        for array in arrays
    )
    rows = visit.rows(
        f"select e, {', '.join(lists)} from {kind.table} where e = any (%s::bigint[])", [entities]
    )
    return {(e, ident): values for e, *cells in rows for ident, values in zip(columns, cells, strict=True)}


def _cells(
    visit: Visit, kinds: Kinds, entities: list[int], columns: list[str]
) -> dict[tuple[int, str], list[str]]:
    """One value more than is shown, to tell that there are more."""
    parts = [
        f"""select e, '{ident}', (array_agg(left(v::text, 300) order by v))[:{_VALUES + 1}]
            from {kinds.view(ident, entities)} x group by e"""
        for ident in columns
    ]
    return (
        {(e, ident): values for e, ident, values in visit.rows(" union all ".join(parts))} if entities else {}
    )
