"""The explorer's page: what there are memories about, and one entity's memories by layer."""

import json
from collections.abc import Mapping
from typing import Any

import factstore

from ._model import LAYERS, PACK
from ._search.terms import parsed

_PAGE, _DEEPEST = 100, 8

_ENTITIES = f"""
    select x.id, x.name, x.kind, most.count
    from (select v, count(*), max(e) from "memory/entity"
          where %(words)s = '' or v in (
              select id from memory.entities where strpos(lower(concat_ws(' ', name, kind, key)), lower(%(words)s)) > 0)
          group by 1 order by 3 desc offset %(skipped)s limit {_PAGE + 1}) most,
         lateral (select * from memory.entities where id = most.v offset 0) x
    order by most.max desc
"""
_MEMORIES = f"""
    select m.id, m.content, m.learned_by, m.occurred_at, m.importance, m.done, m.superseded_by from (
        select about.e from "memory/entity" about
        where about.v = %(entity)s and coalesce((select v from "memory/layer" where e = about.e), 'context') = %(layer)s
          and (%(words)s = ''
               or strpos(lower((select v from "memory/content" where e = about.e)), lower(%(words)s)) > 0)
        order by 1 desc offset %(skipped)s limit {_PAGE + 1}
    ) newest, lateral (select * from memory.memories where id = newest.e offset 0) m
    order by 1 desc
"""


def page(store: factstore.Store, parameters: Mapping[str, str], as_of: int) -> dict[str, Any]:
    entity, skipped = (_number(parameters.get(name, "0")) for name in ("about", "skip"))
    words = parameters.get("filter", "").strip()
    if not entity:
        return _overview(store, words, skipped, as_of) | {"filter": "Filter by name or kind"}
    named = store.query("select name, kind from memory.entities where id = %s", [entity], as_of=as_of).rows
    if not named:
        return {"note": "Nothing is remembered about that."}
    sections = []
    for layer in LAYERS:
        if parameters.get("layer", layer) == layer:
            wanted = {"entity": entity, "layer": layer, "words": words, "skipped": skipped}
            older = {"about": entity, "layer": layer, "filter": words, "skip": skipped + _PAGE}
            items = _paged([_item(*row) for row in store.rows(_MEMORIES, wanted, as_of=as_of)], older)
            sections += [{"title": layer, "items": items}] if items else []
    [[name, kind]] = named
    note = f"Memories about this {kind}, newest first." if sections else "No memory fits."
    return {"heading": name, "note": note, "sections": sections, "filter": "Filter by text"}


def links(store: factstore.Store, entity: int, as_of: int) -> list[tuple[str, str, dict[str, int]]]:
    if PACK not in store.packs():
        return []
    [[count]] = store.rows('select count(*) from "memory/entity" where v = %s', [entity], as_of=as_of)
    return [(f"Memories about it: {count:,}", "Memory", {"about": entity})] if count else []


def _number(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise factstore.FactstoreError(f"{text[:40]!r} is not a number.")
    return int(text)


def _paged(items: list[dict[str, Any]], next_page: dict[str, Any]) -> list[dict[str, Any]]:
    return items if len(items) <= _PAGE else [*items[:_PAGE], {"text": "Older", "parameters": next_page}]


def _overview(store: factstore.Store, words: str, skipped: int, as_of: int) -> dict[str, Any]:
    items = [
        {
            "text": name,
            "detail": f"{kind} · memories: {count:,}",
            "parameters": {"about": e},
        }
        for e, name, kind, count in store.rows(_ENTITIES, {"words": words, "skipped": skipped}, as_of=as_of)
    ]
    if words and not items:
        return {"note": "No name or kind fits."}
    if not items:
        return {"note": "Nothing is remembered yet. `factstore memory setup` connects an agent."}
    older = {"filter": words, "skip": skipped + _PAGE}
    return {"sections": [{"title": "Latest first", "items": _paged(items, older)}]}


def _labelled(data: Any, depth: int = 0) -> str:
    """JSON as indented lines. Its keys stay, since they tell a failure from a success and a belief from a lesson."""
    if not (isinstance(data, dict | list) and data) or depth > _DEEPEST:
        return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    if isinstance(data, list):
        return "\n".join("- " + _labelled(item, depth + 1).replace("\n", "\n  ") for item in data)
    lines = []
    for key, value in data.items():
        text = _labelled(value, depth + 1)
        gap = "\n" if isinstance(value, dict | list) and value else " "
        lines.append(f"{key.replace('_', ' ')}:{gap}{text}".replace("\n", "\n  "))
    return "\n".join(lines)


def _item(
    e: int, content: str, by: str, at: Any, importance: Any, done: bool, successor: int | None
) -> dict[str, Any]:
    details = (
        [by, str(at.date()), f"importance {importance}"] + ["done"] * done + ["superseded"] * bool(successor)
    )
    return {"text": _labelled(parsed(content)), "detail": " · ".join(details), "entity": e}
