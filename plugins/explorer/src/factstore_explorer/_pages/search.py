"""Finds entities by ID, key or name, and documents and attributes by their words."""

import re
from typing import Any

from .._visit import Visit

_MOST = 50


def page(visit: Visit) -> dict[str, Any]:
    text = visit.text("q")[:500]
    if not text:
        return {"text": "", "hits": [], "attributes": [], "passages": [], "names": {}, "is_cut": False}
    in_use = {usage.ident for usage in visit.store.stats(limit=1, include_kernel=True).attributes}
    naming = [a for a in (*visit.keys, *visit.titles) if a != "fs/ident" and visit.can_read(a)]
    searched = [a for a in naming if visit.when or a in in_use]
    escaped = re.sub(r"([\\%_])", r"\\\1", text)
    # What starts with it is found by index. Only when nothing does are all keys read.
    hits = _matching(visit, searched, "like", f"{escaped}%") or _matching(
        visit, searched, "ilike", f"%{escaped}%"
    )
    hits.sort(key=lambda hit: (hit[2] != text, len(hit[2]), hit[2]))
    if (number := re.fullmatch(r"#?([0-9]{1,18})", text)) and 0 < int(number[1]) <= visit.tx:
        hits.insert(sum(hit[2] == text for hit in hits), [int(number[1]), None, f"ID {number[1]}"])
    # The archive knows only the present.
    passages = (not visit.when and visit.ask("explorer_search", text=text)) or []
    return {
        "text": text,
        "passages": passages,
        "hits": hits[:_MOST],
        "is_cut": len(hits) > _MOST,
        "subtitles": visit.subtitles([e for e, _, _ in hits[:_MOST]]),
        "names": visit.names([*(e for e, _, _ in hits[:_MOST]), *(one["document"] for one in passages)]),
        "attributes": visit.store.search_attributes(text),
    }


def _matching(visit: Visit, idents: list[str], operator: str, pattern: str) -> list[list[Any]]:
    folding = 'collate "C"' * (operator == "ilike" and pattern.isascii())  # twice as quick
    parts = [
        f"""(select e, '{ident}', left(v::text, 300) from "{ident}"
             where v::text {folding} {operator} %s {"order by v" * (operator == "like")} limit {_MOST + 1})"""
        for ident in idents
    ]
    if visit.known_at:  # together, many matches in one attribute would have all of them ranked whole
        return [hit for part in parts for hit in visit.rows(part, [pattern])]
    return visit.rows(" union all ".join(parts), [pattern] * len(parts)) if parts else []
