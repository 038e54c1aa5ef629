"""Writes memories, entities and links as facts, with no duplicates."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC
from decimal import Decimal
from typing import Any

import factstore

from ._cleaning import clean_entity, clean_link, clean_memory
from ._entities import NAMING_ATTRIBUTES, Directory, Known, digest, fact
from ._model import EPISODIC_LAYERS, Entity, Link, Memory, MemoryRefused, Remembered, Status
from ._redaction import MASK
from ._scope import USER, checked_project, has_projects, is_folder_key, keys_of, with_its_key
from ._search.entries import catch_up_saved_entries

_BULK = 100
_SUMMARIES = """
    select e, v from "memory/summarizes" s
    where v = any(%s::bigint[]) and not exists (select from "memory/superseded_by" where e in (s.e, s.v))
"""


def remember_all(
    store: factstore.Store,
    memories: Iterable[Memory],
    *,
    entities: Iterable[Entity] = (),
    links: Iterable[Link] = (),
    restore: bool = False,
) -> list[Remembered]:
    """Store memories in one transaction, and say for each, in order, what became of it.

    Two memories are the same if entity, layer and content are. In the layers context, emotion and
    implementation, the day of `occurred_at` must be the same too. Repeating a call writes nothing.
    Each project gets its own copy, unless the user as a whole has it.
    `entities` and `links` adds those that no memory names.

    What has been stored before is left as it is, so that an import undoes nobody's changes. With `restore`,
    a forgotten memory or link comes back, and a stored memory takes the importance and `done` given.

    Bad input raises MemoryRefused, and nothing is written. About 2,000 memories make a good batch.
    """
    wanted = [clean_memory(memory) for memory in memories]
    if any(memory.project is not None for memory in wanted):
        wanted = [with_its_key(replace(memory, project=checked_project(memory.project))) for memory in wanted]
        if not has_projects(store):
            wanted = [replace(memory, project=None) for memory in wanted]
    joined = [*map(clean_link, links), *(link for memory in wanted for link in memory.links)]
    named = [*map(clean_entity, entities), *(memory.entity for memory in wanted)]
    named += [end for link in joined for end in (link.source, link.target)]
    erased: set[str] = set()

    def attempt() -> list[Remembered]:
        while True:
            plan = _Plan(store, named, erased, restore)
            plan.add_memories(wanted)
            plan.add_links(joined)
            try:
                return plan.write()
            except factstore.TransactError as error:
                if not (refused := plan.erased_in(error) - erased):
                    raise
                erased.update(refused)  # the next plan leaves them out

    results = factstore.retry_on_conflict(attempt, error=MemoryRefused)
    if len(wanted) >= _BULK:
        catch_up_saved_entries(store)  # so that the next recall doesn't wait for it
    return [
        replace(result, redacted=MASK in memory.content)
        for result, memory in zip(results, wanted, strict=True)
    ]


def memory_hash(entity_hash: str, memory: Memory) -> str:
    is_dated = memory.occurred_at and memory.layer in EPISODIC_LAYERS
    day = memory.occurred_at.astimezone(UTC).date().isoformat() if memory.occurred_at and is_dated else None
    return digest(entity_hash, memory.layer, _canonical(str(memory.content)), day)


def _canonical(content: str) -> str:
    """The same for texts that differ only in spacing, Unicode form, or the order of JSON's keys."""
    if content.startswith("{"):
        with suppress(ValueError, RecursionError):
            content = json.dumps(json.loads(content), sort_keys=True, ensure_ascii=False)
    return " ".join(unicodedata.normalize("NFC", content).split())


@dataclass
class _Stored:
    """What a hash names in the store. `content` is None once it is forgotten."""

    id: int
    entity: int | None
    layer: str | None
    content: str | None
    importance: Decimal | None
    protected: bool | None
    done: bool | None
    superseded_by: int | None
    project: str | None = None

    def was_rewritten(self, memory: Memory, entity: Known) -> bool:
        """Whether a plain `transact` has made it into another memory than the one that its hash is of."""
        return self.content is not None and (self.entity, self.layer, _canonical(self.content)) != (
            entity.id,
            memory.layer,
            _canonical(str(memory.content)),
        )


class _Plan:
    """One attempt at a call: the facts to write, given what the store holds now."""

    def __init__(
        self, store: factstore.Store, named: Sequence[Entity], erased: set[str], restore: bool
    ) -> None:
        self._store, self._erased, self._restore = store, erased, restore
        [(self._basis,)] = store.call("memory.newest_transaction")
        directory = Directory(store, named)
        # Those with keys first, so that the order of the input decides nothing.
        in_order = sorted(dict.fromkeys(named), key=lambda entity: entity.key is None)
        self._entities = {entity: directory.find_or_plan(entity) for entity in in_order}
        self._facts: list[dict[str, Any]] = []
        self._hash_of_fact: list[str] = []
        self._guarded: set[int] = set()
        self._outcomes: list[tuple[str, Known]] = []
        self._planned: dict[str, Remembered] = {}
        self._names_change = bool(directory.facts.keys() - erased)
        for entity_hash, facts in directory.facts.items():
            self._add(entity_hash, facts)

    def _add(self, owner: str, facts: list[dict[str, Any]]) -> None:
        if owner not in self._erased:
            self._facts += facts
            self._hash_of_fact += [owner] * len(facts)

    def add_memories(self, memories: Sequence[Memory]) -> None:
        entities = [self._entities[memory.entity] for memory in memories]
        # What is said about a project whose folder is known belongs to that one, wherever it was said.
        memories = [
            replace(memory, project=None) if memory.project != USER and is_folder_key(e.key or "") else memory
            for e, memory in zip(entities, memories, strict=True)
        ]
        hashes, stored = self._hashes(entities, memories)
        for hashed, entity, memory in zip(hashes, entities, memories, strict=True):
            self._outcomes.append((hashed, entity))
            if self._erased & {hashed, entity.hash}:
                self._planned[hashed] = Remembered(None, None, "erased")
            elif hashed not in self._planned:
                self._planned[hashed] = self._add_memory(hashed, entity, memory, stored.get(hashed))
        corrected = {old: hashed for hashed, m in zip(hashes, memories, strict=True) for old in m.supersedes}
        if corrected:
            # A summary repeats its originals' sentences, so a correction of one is a correction of it too.
            summaries = self._store.rows(_SUMMARIES, [[old for old in corrected if 0 < old < 2**63]])
            self._supersede({summary: corrected[old] for summary, old in summaries} | corrected)

    def _hashes(
        self, entities: Sequence[Known], memories: Sequence[Memory]
    ) -> tuple[list[str], dict[str, _Stored]]:
        """Each memory's hash, and what is stored under those. Only a copy for a second project has that in its hash."""
        plain = [memory_hash(e.hash, memory) for e, memory in zip(entities, memories, strict=True)]
        copies = [m.project and digest(hashed, m.project) for hashed, m in zip(plain, memories, strict=True)]
        rows = self._store.call("memory.hashed", [*plain, *filter(None, copies)])
        stored = {row[0]: _Stored(*row[1:]) for row in rows}
        if stored and any(copies):
            sql = "select id, project from memory.memories where id = any(%s::bigint[])"
            projects = {row[0]: row[1] for row in self._store.rows(sql, [[s.id for s in stored.values()]])}
            for one in stored.values():
                one.project = projects.get(one.id)
        owners = {hashed: one.project for hashed, one in stored.items() if one.project}
        hashes = []
        for hashed, copy, memory in zip(plain, copies, memories, strict=True):
            owner = owners.setdefault(hashed, memory.project or USER)
            is_taken = USER not in (owner, memory.project) and owner not in keys_of(memory.project or "")
            hashes.append(copy if copy and (is_taken or copy in stored) else hashed)
        return hashes, stored

    def _add_memory(self, hashed: str, entity: Known, memory: Memory, stored: _Stored | None) -> Remembered:
        if stored and stored.layer == "context" and memory.source and not self._restore:
            memory = replace(
                memory, layer="context"
            )  # an import doesn't bring back a rule that was set aside
        if stored and stored.was_rewritten(memory, entity):
            # One that another agent stored while this plan was made only seems so, since its entity is new too.
            guard = factstore.Guard(self._basis, entities=[stored.id])
            self._store.transact([fact(stored.id, "memory/hash", hashed, "retract")], guard=guard)
            stored = None
        if stored is None:
            self._add(hashed, _facts_of(["memory/hash", hashed], entity, memory))
            return Remembered(None, None, "created")

        self._guarded.add(stored.id)
        if stored.content is None:
            if not self._restore:
                return Remembered(stored.id, None, "forgotten")
            self._add(hashed, _facts_of(stored.id, entity, memory))
            return Remembered(stored.id, None, "restored")
        changes = _changes(stored, memory) if self._restore else []
        status: Status = "updated" if changes else "duplicate"
        if stored.superseded_by:
            if not (self._restore and (memory.supersedes or self._is_forgotten(stored.superseded_by))):
                return Remembered(stored.id, None, "superseded", stored.superseded_by)
            changes.append(fact(stored.id, "memory/superseded_by", stored.superseded_by, "retract"))
            status = "restored"
        self._add(hashed, changes)
        return Remembered(stored.id, None, status)

    def _is_forgotten(self, memory: int) -> bool:
        return not self._store.rows('select from "memory/content" where e = %s', [memory])

    def _supersede(self, corrected: dict[int, str]) -> None:
        ids = [old for old in corrected if 0 < old < 2**63]
        sql = "select id, superseded_by from memory.memories where id = any(%s::bigint[])"
        successors = {row[0]: row[1] for row in self._store.rows(sql, [ids])}
        for old, hashed in corrected.items():
            new = self._planned[hashed]
            if new.status in ("erased", "forgotten", "superseded") or old == new.memory_id:
                continue
            if not self._restore and successors.get(old, "gone") is not None:
                continue
            if old not in successors:
                raise MemoryRefused(f"There is no memory {old} to supersede. Take its id from recall.")
            if successors[old] is None:
                self._guarded.add(old)
                self._add(
                    hashed, [fact(old, "memory/superseded_by", new.memory_id or ["memory/hash", hashed])]
                )
                if new.status == "duplicate":
                    self._planned[hashed] = replace(new, status="updated")
            elif successors[old] != new.memory_id:
                raise MemoryRefused(
                    f"Memory {old} is superseded already, by {successors[old]}. If that is wrong too, supersede it."
                )

    def add_links(self, links: Sequence[Link]) -> None:
        planned = {}
        for link in links:
            source, target = self._entities[link.source], self._entities[link.target]
            if not self._erased & {source.hash, target.hash}:
                planned[digest(source.hash, link.relation, target.hash)] = source, link.relation, target
        lookups = [["memory_link/hash", hashed] for hashed in planned]
        for lookup, e in zip(lookups, self._store.resolve(lookups) if lookups else [], strict=True):
            if e is None or self._restore:
                source, relation, target = planned[lookup[1]]
                values = {"from": source.ref, "relation": relation, "to": target.ref}
                self._add(lookup[1], [fact(lookup, f"memory_link/{a}", v) for a, v in values.items()])

    def write(self) -> list[Remembered]:
        found: dict[str, dict[str, Any]] = {}
        if self._facts:
            guard = factstore.Guard(
                self._basis, NAMING_ATTRIBUTES if self._names_change else (), [*self._guarded]
            )
            found = {one["lookup"][1]: one for one in self._store.transact(self._facts, guard=guard).lookups}
        results = []
        for hashed, entity in self._outcomes:
            result = self._planned[hashed]
            if result.status == "created":
                # Another agent may have been first, or an earlier memory of this call.
                status: Status = "created" if found[hashed].pop("created", False) else "duplicate"
                result = Remembered(found[hashed]["e"], None, status)
            if result.status != "erased":
                result = replace(result, entity_id=entity.id or found[entity.hash]["e"])
            results.append(result)
        return results

    def erased_in(self, error: factstore.TransactError) -> set[str]:
        """The hashes that the store refused because they were excised. An entity's comes before what rests on it."""
        refused = [one["index"] for one in error.errors if one.get("code") == "erased"]
        hashes = {self._hash_of_fact[index] for index in refused}
        return hashes & {known.hash for known in self._entities.values()} or hashes


def _importance(memory: Memory) -> Decimal | None:
    return None if memory.importance is None else Decimal(str(round(memory.importance, 4)))


def _facts_of(e: Any, entity: Known, memory: Memory) -> list[dict[str, Any]]:
    values = {
        "memory/entity": entity.ref,
        "memory/project": memory.project,
        "memory/layer": memory.layer,
        "memory/content": memory.content,
        "memory/importance": _importance(memory),
        "memory/thread": memory.thread,
        "memory/occurred_at": memory.occurred_at,
        "memory/source": memory.source,
        "memory/protected": memory.protected or None,
        "memory/done": memory.done or None,
        **memory.facts,
    }
    return [
        fact(e, ident, value)
        for ident, given in values.items()
        for value in (given if isinstance(given, set | frozenset) else [given])
        if value is not None
    ]


def _changes(stored: _Stored, memory: Memory) -> list[dict[str, Any]]:
    values = [
        ("memory/importance", stored.importance, _importance(memory)),
        ("memory/protected", stored.protected, memory.protected or None),
        ("memory/done", stored.done, memory.done),
        ("memory/project", stored.project, USER if memory.project == USER else None),
    ]
    return [fact(stored.id, ident, new) for ident, old, new in values if new is not None and new != old]
