"""Stores what a memory.db holds. Repeating it adds only what is new, and undoes nothing done here since."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from factstore import Store

from .._capture.edits import stored_among, write_edits
from .._capture.rechecking import recheck_imported
from .._entities import fact
from .._model import Entity, Link, Memory, Remembered
from .._remember import remember_all
from . import translation
from .database import Row, opened

T = TypeVar("T")

_BATCH = 2000
_TABLES = (
    "entities",
    "memories",
    "edges",
    "memory_edges",
    "session_file_edits",
    "file_facts",
    "drift_anchors",
)
_RELATIONS = {
    "resolves": "memory/resolves",
    "implements": "memory/implements",
    "contradicts": "memory/contradicts",
    "extends": "memory/extends",
}
_SUPERSEDED = 'select e, v from history."memory/superseded_by" order by tx, op desc'
_ENTITIES = """
    select kind, name, key, exists (
        select from "memory/entity" about, lateral (select v from "memory/source" where e = about.e offset 0) source
        where about.v = entity.id and source.v like 'linksee-memory%'
    ) from memory.entities entity order by id
"""


@dataclass
class Report:
    """`read` and `left_out` count rows by table. `memories` counts ours by what became of them."""

    read: dict[str, int]
    left_out: dict[str, int]
    memories: Counter[str] = field(default_factory=Counter)
    new_edits: int = 0
    problems: list[str] = field(default_factory=list)

    def note(self, count: int, what: str) -> None:
        if count:
            self.problems.append(f"{what}, and were left out: {count}.")


def import_file(store: Store, path: Path, progress: Callable[[int, int], object]) -> Report:
    """`progress` is told how many rows are done, and of how many."""
    with opened(path) as database:
        tables = {table: database.rows(table) for table in _TABLES}
        others = {
            table: database.count(table) for table in database.tables if table not in (*_TABLES, "meta")
        }
    report = Report(
        {table: len(rows) for table, rows in tables.items()}, {table: n for table, n in others.items() if n}
    )
    entities = _told_apart(store, {row.get("id"): translation.entity_of(row) for row in tables["entities"]})
    links = _links(tables["edges"], entities)
    report.note(len(tables["edges"]) - len(links), "Some edges lack an entity or a relation")
    remember_all(store, [], entities=entities.values(), links=links)

    planned = _planned(tables, entities)
    report.note(
        sum(not translation.text(row["content"]) for row in tables["memories"]), "Some memories are blank"
    )
    total = len(planned) + len(tables["session_file_edits"])
    ids: dict[object, list[int]] = defaultdict(list)
    for batch in _batches(planned):
        results = remember_all(store, [memory for _, memory in batch])
        report.memories.update(result.status for result in results)
        kept = [
            (row, result.memory_id)
            for (row, _), result in zip(batch, results, strict=True)
            if row and _is_kept(result)
        ]
        for row, e in kept:
            ids[row.get("id")].append(e or 0)
        _import_accesses(store, kept)
        progress(report.memories.total(), total)
    _relate(store, tables["memory_edges"], ids, report)
    if moved := recheck_imported(store):
        report.problems.append(
            f"Some caveats, goals and decisions were pasted, risky or about one task, and are now context: {moved}."
        )

    edits = list(translation.edits_of(tables["session_file_edits"], ids))
    report.note(len(tables["session_file_edits"]) - len(edits), "Some file edits lack a path or a time")
    for number, some in enumerate(_batches(edits)):
        stored = stored_among(store, [edit.hash for edit in some])
        report.new_edits += write_edits(
            store, [edit for edit in some if edit.hash not in stored], report.problems
        )
        progress(len(planned) + number * _BATCH + len(some), total)
    return report


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


def _is_kept(result: Remembered) -> bool:
    return result.status not in ("forgotten", "erased")


def _told_apart(store: Store, entities: Mapping[object, Entity]) -> dict[object, Entity]:
    """Gives a key to each entity that has none, where its name alone would not lead to it every time."""
    in_file = {entity.key for entity in entities.values() if entity.key}
    keyed = {(entity.kind, entity.name.casefold()) for entity in entities.values() if entity.key}
    namesakes: Counter[tuple[str, str]] = Counter()
    used_before: dict[tuple[str, str], str | None] = {}
    for kind, name, key, has_imports in store.rows(_ENTITIES):
        namesakes[kind, name.casefold()] += 1
        if has_imports and key not in in_file:
            used_before.setdefault((kind, name.casefold()), key)

    def key_of(entity: Entity) -> str | None:
        named = entity.kind, entity.name.casefold()
        is_ambiguous = named in keyed or namesakes[named] > 1
        return entity.key or used_before.get(
            named, f"linksee:{':'.join(named)}"[:500] if is_ambiguous else None
        )

    return {number: replace(entity, key=key_of(entity)) for number, entity in entities.items()}


def _links(rows: list[Row], entities: Mapping[object, Entity]) -> list[Link]:
    parts = (
        (
            entities.get(row.get("from_id")),
            translation.name(row.get("relation")),
            entities.get(row.get("to_id")),
        )
        for row in rows
    )
    return [
        Link(source, relation, target) for source, relation, target in parts if source and relation and target
    ]


def _planned(
    tables: Mapping[str, list[Row]], entities: Mapping[object, Entity]
) -> list[tuple[Row | None, Memory]]:
    """Each memory to store, with its row if it was a memory there too."""
    planned: list[tuple[Row | None, Memory]] = [
        (row, memory)
        for row in tables["memories"]
        for memory in translation.memories_of(row, entities.get(row["entity_id"], translation.UNKNOWN))
    ]
    others = [
        *(translation.attributes_of(row, entities[row.get("id")]) for row in tables["entities"]),
        *map(translation.file_fact_of, tables["file_facts"]),
        *map(translation.anchor_of, tables["drift_anchors"]),
    ]
    # Repeats become one memory, which must be as safe from a sweep as the safest of them.
    repeats = defaultdict(list)
    for _, memory in planned:
        repeats[memory.entity, memory.layer, memory.content].append(memory)
    strongest = {
        said: (max(m.importance or 0 for m in group), any(m.protected for m in group))
        for said, group in repeats.items()
    }
    for index, (row, memory) in enumerate(planned):
        importance, protected = strongest[memory.entity, memory.layer, memory.content]
        planned[index] = row, replace(memory, importance=importance, protected=protected)
    return planned + [(None, memory) for memories in others for memory in memories]


def _import_accesses(store: Store, kept: Sequence[tuple[Row, int | None]]) -> None:
    accesses = [
        (e, min(count, 2**31 - 1), at)
        for row, e in kept
        if isinstance(count := row.get("access_count"), int)
        and count > 0
        and (at := translation.instant(row.get("last_accessed_at")))
    ]
    if accesses:
        store.call("memory.import_accesses", *map(list, zip(*accesses, strict=True)))


def _relate(store: Store, rows: list[Row], ids: Mapping[object, list[int]], report: Report) -> None:
    """The links between memories. What was ever superseded here is left alone, even if that was undone."""
    successors = {row[0]: row[1] for row in store.rows(_SUPERSEDED)}
    facts, understood = [], 0
    for row in reversed(rows):
        newer, older = ids.get(row.get("from_memory_id")), ids.get(row.get("to_memory_id"))
        relation = translation.text(row.get("relation"))
        if not (newer and older and relation in ("supersedes", *_RELATIONS)):
            continue
        understood += 1
        if relation in _RELATIONS:
            facts.append(fact(newer[0], _RELATIONS[relation], older[0]))
            continue
        # Repeats are one memory here, so a change of mind and back would be a ring that hides both.
        for e in {*older} - successors.keys() - _and_successors(newer[0], successors):
            successors[e] = newer[0]
            facts.append(fact(e, "memory/superseded_by", newer[0]))
    if facts:
        store.transact(facts)
    report.note(len(rows) - understood, "Some links between memories lack a memory or a known relation")


def _and_successors(memory: int, successors: Mapping[int, int]) -> set[int]:
    chain = set()
    while memory not in chain:
        chain.add(memory)
        memory = successors.get(memory, memory)
    return chain
