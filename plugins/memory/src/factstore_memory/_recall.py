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
from ._scope import PREFIX, USER, checked_project, keys_of
from ._search.asked import Match
from ._search.entries import Entry, Stored, id_array, read_memories
from ._search.finding import Found, find, scope_named
from ._search.index import Index, current_index
from ._search.terms import parsed, prose_of, terms_of
from ._vitality import Warmth, momentum_of, warmth_of

MOST_RESULTS = 200
_FEWEST_TOKENS = 100
_ENVELOPE_TOKENS = 30
_ROOM_FOR_REMARKS = 150
_PATIENCE_SECONDS = 30
_MOST_TO_WAIT_FOR = 10_000
_NOT_OF_THIS_PROJECT = 0.9
# This project's answer doesn't give way to another's for being a little less certain.
_NEARLY_SURE = 0.8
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
    project: str | None = None,
    scope: str | None = None,
    wait: float | None = None,
) -> dict[str, Any]:
    """The memories that fit the query, best first, as the MCP tool of this name returns them.

    A blank query or "*" lists all that the filters let through. It works with a read-only credential.
    `project` is the `project_key` of where the question is asked. `scope` is project, user, all or a project's name.
    It waits `wait` seconds at most for the model and its vectors: by default 30, or 0 past 10,000 memories.
    """
    if max_tokens < _FEWEST_TOKENS or limit < 1 or offset < 0:
        raise MemoryRefused(f"max_tokens must be at least {_FEWEST_TOKENS}, limit 1 and offset 0.")
    if band and band not in _BANDS:
        raise MemoryRefused(f"There is no band {band[:40]!r}. Use one of: {', '.join(_BANDS)}.")
    now, end, project = time.time(), offset + min(limit, MOST_RESULTS), checked_project(project)
    with current_index(store) as index:
        entities = _entities_called(index, entity_name) if entity_name and entity_name.strip() else None
        allowed = _filter(store, index, entities, layer_named(layer) if layer else None, band, now)
        if wait is None:
            wait = _PATIENCE_SECONDS if len(index.entries) <= _MOST_TO_WAIT_FOR else 0
        within = scope_named(index, scope, project)
        found = find(store, index, query, allowed, within, end + 1, wait, entities or ())
        results = _ordered(store, found, end + 1, now, project)
        page = results[offset:end] if results else _rated(store, index, found.nearest[:limit], now)

        room = min(max_tokens, MOST_TOKENS) - _ENVELOPE_TOKENS
        note = "No entity has that name." if entities == [] else found.note
        remarks = {"search": not found.is_list and ("words and meaning" if found.by_meaning else "words")}
        remarks = {name: text for name, text in (remarks | {"note": note}).items() if text}
        if page and room < _ROOM_FOR_REMARKS:
            remarks = {}
        room -= tokens_in(remarks) if remarks else 0
        about = [*(entities or ()), *found.asked.named, *(r.match.entry.entity for r in page if results)]
        links = _links(store, index, about, min(room // 5 if page else room, sure_to_fit()))
        shown, is_cut = _shown(store, found, page, project, room - tokens_in(links), links)
        memories, nearest = (shown, []) if results else ([], shown)
        if found.nearest and memories and len(memories) == len(results) < limit:
            guesses = _rated(store, index, found.nearest[: limit - len(memories)], now)
            nearest, _ = _shown(
                store, found, guesses, project, room - tokens_in([links, shown]), [links, shown]
            )
        if memories and mark_accessed:
            _note_accesses(store, index, [item["id"] for item in memories])

    stopped_by = "tokens" if results and is_cut else "limit" if len(results) > end else None
    reply = {"ok": True, "count": len(memories), "memories": memories, "has_more": stopped_by is not None}
    extras = {"stopped_by": stopped_by, "nearest": nearest, "links": links}
    return reply | {name: value for name, value in extras.items() if value} | remarks


def _shown(
    store: factstore.Store, found: Found, page: list[_Result], project: str | None, room: int, links: object
) -> tuple[list[dict[str, Any]], bool]:
    """As many as there is room for, and whether the room ran out."""
    index, results = found.asked.index, {result.match.entry.memory: result for result in page}
    shown: list[dict[str, Any]] = []
    may_overflow = room > sure_to_fit(links)
    for memory in read_memories(store, list(results)):
        match = results[memory.id].match
        reasons = ["filter"] if found.is_list else found.asked.reasons(match)
        item = _describe(store, index, memory, results[memory.id], reasons)
        item |= _owner(index, match.entry, project) | (
            {"unconfirmed": True} if match in found.nearest else {}
        )
        if may_overflow and sure_to_fit(links, shown, item) < 0:
            room = min(room, sure_to_fit(links, shown))
        if tokens_in(item) > room:
            words = [term.word for term in found.asked.question.terms]
            return shown + _shortened(item, memory, room, words, not shown), True
        room -= tokens_in(item)
        shown.append(item)
    return shown, False


def _owner(index: Index, entry: Entry, asked_in: str | None) -> dict[str, str]:
    """The memory's project, unless that goes without saying."""
    owner = index.project_of(entry)
    expected = keys_of(asked_in) if asked_in else {index.entity_of(entry).project}
    return {} if owner == USER or owner in expected else {"project": owner.removeprefix(PREFIX)}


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


def _ordered(
    store: factstore.Store, found: Found, wanted: int, now: float, project: str | None
) -> list[_Result]:
    """Relevance leads. Heat settles only near ties, so that being recalled cannot crowd out a better answer."""
    index, matches = found.asked.index, found.matches
    if len(matches) > wanted:
        least = 0.75 * matches[wanted - 1].relevance
        matches = [match for match in matches if match.relevance >= least or (found.later and match.is_sure)]
    results = _rated(store, index, matches, now)
    for result in results:
        if project and index.project_of(result.match.entry) not in keys_of(project):
            result.composite *= _NOT_OF_THIS_PROJECT

    def place(result: _Result) -> tuple[bool, bool, float]:
        is_later = result.match.entry.memory in found.later
        is_doubtful = bool(found.later) and result.match.certainty < (1 if is_later else _NEARLY_SURE)
        return is_doubtful, is_later, -result.composite

    return sorted(results, key=place)


def _rated(store: factstore.Store, index: Index, matches: list[Match], now: float) -> list[_Result]:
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
    return results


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
    kept = ("id", "entity", "layer", "at", "by", "match_reasons", "project", "unconfirmed")
    short = {name: item[name] for name in kept if name in item}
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
