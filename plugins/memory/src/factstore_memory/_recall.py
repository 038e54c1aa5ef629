"""`recall`: finds the memories that fit a question, and shows as many as the budget allows."""

import heapq
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import factstore

from ._budget import MOST_TOKENS, excerpt, sure_to_fit, tokens_in
from ._cleaning import clean_name
from ._model import MemoryRefused, layer_named
from ._search.entries import Entry, Stored, id_array, read_memories
from ._search.index import Index, current_index
from ._search.question import parse_question
from ._search.ranking import Match, Search
from ._search.terms import parsed, prose_of, terms_of
from ._vitality import Warmth, momentum_of, warmth_of

MOST_RESULTS = 200
_FEWEST_TOKENS = 100
_ENVELOPE_TOKENS = 30
_MOST_LINKS = 12
_EXAMPLES = 3
_BANDS = ("hot", "warm", "cold", "frozen")
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass
class _Result:
    match: Match
    warmth: Warmth
    momentum: float
    composite: float


def recall(
    store: factstore.Store,
    query: str,
    *,
    entity_name: str | None = None,
    layer: str | None = None,
    band: str | None = None,
    max_tokens: int = 2000,
    limit: int = 20,
    offset: int = 0,
    mark_accessed: bool = True,
) -> dict[str, Any]:
    """The memories that fit the query, best first, as the MCP tool of this name returns them.

    A blank query or "*" lists all that the filters let through. It works with a read-only credential.
    """
    if max_tokens < _FEWEST_TOKENS or limit < 1 or offset < 0:
        raise MemoryRefused(f"max_tokens must be at least {_FEWEST_TOKENS}, limit 1 and offset 0.")
    if band and band not in _BANDS:
        raise MemoryRefused(f"There is no band {band[:40]!r}. Use one of: {', '.join(_BANDS)}.")
    now, end = time.time(), offset + min(limit, MOST_RESULTS)
    question = parse_question(query, datetime.now(UTC).date())
    with current_index(store) as index:
        entities = _entities_called(index, entity_name) if entity_name and entity_name.strip() else None
        allowed = _filter(store, index, entities, layer_named(layer) if layer else None, band, now)
        search = Search(index, question, allowed)
        is_listing = query.strip() in ("", "*")
        matches = _listing(index, allowed, end + 1) if is_listing else search.ranked(end + 1)
        results = _ordered(store, index, matches, end + 1, now)

        page = {result.match.entry.memory: result for result in results[offset:end]}
        about = [*(entities or ()), *search.named, *(result.match.entry.entity for result in page.values())]
        room = min(max_tokens, MOST_TOKENS) - _ENVELOPE_TOKENS
        links = _links(store, index, about, min(room // 5 if page else room, sure_to_fit()))
        room -= tokens_in(links)
        shown: list[dict[str, Any]] = []
        stopped_by = "limit" if len(results) > end else None
        for memory in read_memories(store, list(page)):
            result = page[memory.id]
            item = _describe(
                store, index, memory, result, ["filter"] if is_listing else search.reasons(result.match)
            )
            if sure_to_fit(links, shown, item) < 0:
                room = min(room, sure_to_fit(links, shown))
            if tokens_in(item) > room:
                shown += _shortened(item, memory, room, [term.word for term in question.terms], not shown)
                stopped_by = "tokens"
                break
            room -= tokens_in(item)
            shown.append(item)
        if shown and mark_accessed:
            _note_accesses(store, index, [item["id"] for item in shown])

    reply = {"ok": True, "count": len(shown), "memories": shown, "has_more": stopped_by is not None}
    extras = {"stopped_by": stopped_by, "links": links, "note": entities == [] and "No entity has that name."}
    return reply | {name: value for name, value in extras.items() if value}


def _entities_called(index: Index, name: str) -> list[int]:
    """Those with that name or key, else those whose names have all of its words."""
    name = clean_name("entity_name", name)
    folded, terms = name.casefold(), set(terms_of(name))
    exact = [e for e, named in index.entities.items() if named.key == name or named.name.casefold() == folded]
    return exact or [e for e, named in index.entities.items() if terms and terms <= named.terms]


def _filter(
    store: factstore.Store,
    index: Index,
    entities: list[int] | None,
    layer: str | None,
    band: str | None,
    now: float,
) -> Callable[[Entry], bool] | None:
    if entities is None and not layer and not band:
        return None
    about = set(entities or ())

    def passes(entry: Entry) -> bool:
        return (entities is None or entry.entity in about) and (not layer or entry.layer == layer)

    if not band:
        return passes
    warmths = warmth_of(store, list(filter(passes, index.entries.values())), now)
    in_band = {memory for memory, warmth in warmths.items() if warmth.band == band}
    return lambda entry: entry.memory in in_band


def _listing(index: Index, allowed: Callable[[Entry], bool] | None, wanted: int) -> list[Match]:
    entries = filter(allowed, index.entries.values())
    best = heapq.nlargest(
        wanted, entries, key=lambda entry: (not entry.done, entry.importance, entry.at, entry.memory)
    )
    return [Match(entry, {}) for entry in best]


def _ordered(
    store: factstore.Store, index: Index, matches: list[Match], wanted: int, now: float
) -> list[_Result]:
    """Relevance leads. Heat settles only near ties, so that being recalled cannot crowd out a better answer."""
    if len(matches) > wanted:
        matches = [match for match in matches if match.relevance >= 0.75 * matches[wanted - 1].relevance]
    warmths = warmth_of(store, [match.entry for match in matches], now)
    momentums = {
        entity: momentum_of(index, entity, now) for entity in {match.entry.entity for match in matches}
    }
    results = []
    for match in matches:
        entry = match.entry
        warmth, momentum = warmths[entry.memory], momentums[entry.entity]
        standing = 0.89 + 0.09 * entry.importance + 0.01 * warmth.heat / 100 + 0.01 * momentum / 10
        if entry.done or entry.memory in index.summary_of:
            standing *= 0.9
        results.append(
            _Result(match, warmth, momentum, standing * match.relevance / (matches[0].relevance or 1))
        )
    return sorted(results, key=lambda result: -result.composite)


def _describe(
    store: factstore.Store, index: Index, memory: Stored, result: _Result, reasons: list[str]
) -> dict[str, Any]:
    entity = index.entity_of(result.match.entry)
    item = {
        "id": memory.id,
        "entity": {"name": entity.name, "kind": entity.kind, "momentum": result.momentum}
        | ({"key": entity.key} if entity.key else {}),
        "layer": memory.layer,
        "content": parsed(memory.content),
        "importance": memory.importance,
        "heat": round(result.warmth.heat),
        "band": result.warmth.band,
        "composite": round(result.composite, 2),
        "at": (_UNIX_EPOCH + timedelta(seconds=int(memory.at)))
        .isoformat(timespec="minutes")
        .replace("+00:00", "Z"),
        "by": memory.learned_by,
        "match_reasons": reasons,
    }
    extras = {"done": memory.done, "summarized_by": index.summary_of.get(memory.id)}
    return item | {name: value for name, value in extras.items() if value} | _originals(store, index, memory)


def _originals(store: factstore.Store, index: Index, summary: Stored) -> dict[str, Any]:
    """A summary stores no quotes, since they would outlive the forgetting of what they quote."""
    originals = [memory for memory in summary.summarizes if memory in index.entries]
    if not originals:
        return {}
    best = heapq.nlargest(_EXAMPLES, originals, key=lambda memory: index.entries[memory].importance)
    examples = [excerpt(prose_of(memory.content), 60, []) for memory in read_memories(store, best)]
    return {"summarizes": originals, "examples": examples}


def _shortened(
    item: dict[str, Any], memory: Stored, room: int, words: list[str], is_first: bool
) -> list[dict[str, Any]]:
    """The memory cut to fit, if enough of it would be left."""
    short = {name: item[name] for name in ("id", "entity", "layer", "at", "by", "match_reasons")}
    short |= {"content": "", "truncated": True}
    room -= tokens_in(short)
    if room < (5 if is_first else 100):
        return []
    if tokens_in(item["content"]) <= room:
        return [short | {"content": item["content"], "truncated": False}]
    return [short | {"content": excerpt(prose_of(memory.content), room, words)}]


def _links(
    store: factstore.Store, index: Index, entities: Sequence[int | None], room: int
) -> list[dict[str, Any]]:
    ids = [e for e in dict.fromkeys(entities) if e is not None]
    links: list[dict[str, Any]] = []
    for link, source, relation, target in (
        store.call("memory.links_of", id_array(ids), _MOST_LINKS) if ids else ()
    ):
        if source in index.entities and target in index.entities:
            shown = {
                "id": link,
                "from": index.entities[source].name,
                "relation": relation,
                "to": index.entities[target].name,
            }
            if (room := room - tokens_in(shown)) < 0:
                break
            links.append(shown)
    return links


def _note_accesses(store: factstore.Store, index: Index, memories: list[int]) -> None:
    if index.may_write:
        try:
            store.call("memory.note_accesses", id_array(memories))
        except factstore.PermissionDenied:
            index.may_write = False
