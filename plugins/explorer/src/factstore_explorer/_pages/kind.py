"""The table of one kind's entities."""

from collections import Counter
from typing import Any

from starlette.responses import PlainTextResponse, Response

from .._kinds import Kind, Kinds
from .._known_members import first_members
from .._visit import NotFound, Visit

_PAGE, _COLUMNS, _VALUES, _CHARACTERS = 50, 8, 4, 300


def page(visit: Visit) -> dict[str, Any]:
    kinds, target = Kinds(visit), visit.number("to")
    kind = _kind_asked_for(visit, kinds)
    content = {"kind": kind, "target": target, "is_counted": True, "is_readable": kinds.is_readable(kind)}
    if not kinds.is_readable(kind):
        return content | {"entities": [], "names": visit.names([target] if target else [])}
    is_counted = bool(target) or not kinds.slow_to_count([kind])
    found = _members(visit, kinds, kind, is_counted)
    entities = found[:_PAGE]
    headings = {column.attribute: column.name for column in kind.relation.columns} if kind.relation else {}
    every = [a for a in _columns(kind, headings) if a not in visit.shown_as["internal"] and visit.can_read(a)]
    columns = every[: visit.most(_COLUMNS)]
    if not (entities and columns):
        texts = {}
    elif headings and not visit.known_at:  # there, the relation would be worked out for all its entities
        texts = _cells_of_relation(visit, kind, entities, columns)
    else:
        texts = _cells(visit, kinds, entities, columns)
    cells = {
        (e, a): [text if len(text) >= _CHARACTERS else visit.attributes[a].parse(text) for text in values]
        for (e, a), values in texts.items()
    }
    linked = {int(v) for (_, ident), values in cells.items() if ident in visit.refs for v in values}
    names = visit.names({*entities, *linked, *([target] if target else [])})
    # Each row starts with its name, so a column that only repeats the names gives way to them.
    naming = next((a for a in columns if all(cells.get((e, a)) == [names[e]] for e in entities)), None)
    return content | {
        "is_counted": is_counted,
        "entities": entities,
        "naming": naming,
        "columns": [a for a in columns if a != naming],
        "headings": headings,
        "other_columns": every[len(columns) :],
        "column_count": len(every),
        "cells": cells,
        "most_values": _VALUES,
        "names": names,
        "next": entities[-1] if len(found) > _PAGE else None,
    }


def count(visit: Visit) -> Response:
    """For a page that was shown without waiting for it."""
    kinds = Kinds(visit)
    kinds.count_again([kind := _kind_asked_for(visit, kinds)])
    return PlainTextResponse(f"{kind.count:,}")


def _members(visit: Visit, kinds: Kinds, kind: Kind, is_counted: bool) -> list[int]:
    """The page's entities, and one more if there is one. With `is_counted`, it also sets the kind's count."""
    after, target = visit.number("after"), visit.number("to")
    if not is_counted and (found := first_members(visit, kinds, kind, after, _PAGE + 1)) is not None:
        return found
    sql = kinds.referrers(kind.name, target) if target else kinds.members(kind)
    paged = f"select distinct m.e {sql} and m.e > {after} order by 1 limit {_PAGE + 1}"
    has_count = (kind.relation or kind in kinds.all) and visit.time == "now"
    counting = f"select count(distinct m.e) {sql}" if target else kinds.counting(kind)
    [[found, kind.count]] = visit.rows(f"select array({paged}), ({kind.count if has_count else counting})")
    return list(found)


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
        f"array(select left(v::text, {_CHARACTERS}) from unnest({array}) v where v is not null limit {_VALUES + 1})"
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
        f"""select e, '{ident}', (array_agg(left(v::text, {_CHARACTERS}) order by v))[:{_VALUES + 1}]
            from {kinds.view(ident, entities)} x group by e"""
        for ident in columns
    ]
    return {(e, ident): values for e, ident, values in visit.rows(" union all ".join(parts))}
