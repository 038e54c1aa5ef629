"""Finds entities by ID, key or name, and documents and attributes by their words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from typing import Any
from urllib.parse import quote

from factstore import FactstoreError

from .._visit import Visit

_HITS, _PASSAGES, _MOST_PASSAGES, _LONGEST = 50, 10, 100, 500
_OF_EACH_ATTRIBUTE = 5
_LARGE = 5000  # values of an attribute
_START_OF_A_HASH = re.compile("[0-9a-f]{8,}").fullmatch


def page(visit: Visit) -> dict[str, Any]:
    text = visit.text("q")
    if len(text) > _LONGEST:
        raise FactstoreError(f"Search for at most {_LONGEST} characters.")
    if not text:
        return {"text": "", "hits": [], "attributes": [], "passages": [], "names": {}}
    most, most_passages = visit.most(_HITS), min(visit.most(_PASSAGES), _MOST_PASSAGES)
    hits, has_more = _entities(visit, text, most)
    passages = _passages(visit, text)
    found = [e for e, _, _ in hits]
    return {
        "text": text,
        "hits": hits,
        "more_hits": has_more and most * 10,
        "passages": passages and passages[:most_passages],
        "has_more_passages": len(passages or ()) > most_passages,
        "more_passages": most_passages < _MOST_PASSAGES and _MOST_PASSAGES,
        "subtitles": visit.subtitles(found),
        "names": visit.names([*found, *(one["document"] for one in (passages or [])[:most_passages])]),
        "attributes": visit.store.search_attributes(text),
    }


def _entities(visit: Visit, text: str, most: int) -> tuple[list[list[Any]], bool]:
    """Each entity once, with its best match, and whether there are more."""
    sizes = {
        usage.ident: usage.values for usage in visit.store.stats(limit=1, include_kernel=True).attributes
    }
    naming = {*visit.keys, *visit.titles, *visit.places} - {"fs/ident"}
    if not _START_OF_A_HASH(text.lower()):  # any few digits are somewhere in some hash
        naming -= {"document/hash", *visit.shown_as["internal"]}
    searched = sorted(a for a in naming if visit.can_read(a) and (visit.when or a in sizes))
    # Every value is read, so each large attribute gets a query of its own, and they run side by side.
    groups = [[a] for a in searched if sizes.get(a, 0) > _LARGE]
    groups.append([a for a in searched if [a] not in groups])
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(partial(_matching, visit, text, most), groups))
    rows = [row for some, _ in answers for row in some]
    folded = text.casefold()
    rows.sort(key=lambda row: (not row[2].casefold().startswith(folded), len(row[2]), row[2], row[0]))
    # Each attribute's best few come first, or a product's order lines would bury its name.
    places: dict[str, Iterator[int]] = defaultdict(count)
    rows.sort(key=lambda row: next(places[row[1]]) >= _OF_EACH_ATTRIBUTE)
    if (number := re.fullmatch(r"#?([0-9]{1,18})", text)) and 0 < int(number[1]) <= visit.tx:
        rows.insert(sum(row[2] == text for row in rows), [int(number[1]), None, f"ID {number[1]}"])
    best: dict[int, list[Any]] = {}
    for row in rows:
        best.setdefault(row[0], row)
    return list(best.values())[:most], len(best) > most or any(is_cut for _, is_cut in answers)


def _matching(visit: Visit, text: str, most: int, idents: list[str]) -> tuple[list[list[Any]], bool]:
    """Rows of entity, attribute and value, and whether an attribute has further matches."""
    # Folding takes most of the time. Digits need none, and ASCII's is twice as quick.
    folded = "lower(v::text)" if not text.isascii() else 'lower(v::text collate "C")'
    place = f"strpos({'v::text' if text.isdecimal() else folded}, lower(%(text)s))"
    # As known on a date, each match that is read gets ranked. So a large attribute gives a few, and the exact ones.
    is_sampled = visit.known_at and len(idents) == 1
    most = most // 5 if is_sampled else most
    parts = []
    for ident in idents:
        has_it = f"{place} > 0"
        if ident in visit.places:
            has_it += f" or strpos({folded}, lower(%(encoded)s)) > 0"
        tests = [f"{has_it} order by {place} <> 1, length(v::text), v"]
        if is_sampled:
            tests = [has_it, "v::text in (%(text)s, upper(%(text)s), lower(%(text)s))"]
        select = f"""select e, '{ident}', left(v::text, 300) from "{ident}" where"""
        parts.append(" union ".join(f"({select} {test} limit {most + 1})" for test in tests))
    rows = visit.rows(" union all ".join(parts), {"text": text, "encoded": quote(text)}) if parts else []
    return rows, any(found > most for found in Counter(ident for _, ident, _ in rows).values())


def _passages(visit: Visit, text: str) -> list[Any] | None:
    """None if there is no archive to search."""
    found = visit.ask("explorer_search", text=text)
    if not (found and visit.when):
        return None if found is None else list(found)
    known = visit.known_documents(one["document"] for one in found)  # the archive knows only the present
    if len(found) > _MOST_PASSAGES:
        visit.notes.append("More documents have these words than were looked at for that time. Add a word.")
    return [one for one in found if one["document"] in known]
