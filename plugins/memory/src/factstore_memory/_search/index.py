"""The inverted index that a process searches.

Memories are facts, and anything may change them: `transact`, a revert, an excision, a restore. So nothing
tells the index of a change. Before each use it reads the log from where it left off.
"""

import gc
import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import factstore
from factstore_formats import without_garbage_collection

from .._model import PACK, MemoryRefused
from .._scope import USER, has_projects, implied_project
from .entries import (
    Changes,
    Entry,
    catch_up_saved_entries,
    changes_since,
    entries_of,
    id_array,
    save_entries,
    saved_entries,
)
from .postings import Postings, strike
from .terms import terms_of

if TYPE_CHECKING:
    from .._meaning.filling import Meaning

DAY = 86_400
_SHORT_THREAD = 200  # quicker to run through than to bisect


class Named(NamedTuple):
    """An entity. The terms of its name count as terms of each memory about it.

    `project` is that of a memory about it that names none.
    """

    name: str
    kind: str
    key: str | None
    terms: frozenset[str]
    project: str


NOBODY = Named("", "other", None, frozenset(), USER)


class Index:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.may_write = True
        self.meaning: Meaning | None = None
        self._clear()

    def _clear(self) -> None:
        if self.meaning:
            self.meaning.stop()
        self.meaning = None
        self.tx = 0
        self._tx_at: datetime | None = None
        self.entries: dict[int, Entry] = {}
        self.entities: dict[int, Named] = {}
        self.total_length = 0
        self.by_term = Postings()
        self._project_named_by: dict[int, str] = {}
        self.projects: set[str] = set()
        # Each of these gives the IDs of memories; those of a thread or an entity are in order of time.
        self.by_day: dict[int, list[int]] = defaultdict(list)
        self.by_thread: dict[str | None, list[int]] = defaultdict(list)
        self.by_entity: dict[int | None, list[int]] = defaultdict(list)
        self.summary_of: dict[int, int] = {}
        self.entities_by_term: dict[str, set[int]] = defaultdict(set)

    def entity_of(self, entry: Entry) -> Named:
        return self.entities.get(entry.entity or 0, NOBODY)

    def project_of(self, entry: Entry) -> str:
        return (
            self._project_named_by.get(entry.memory) or self.entities.get(entry.entity or 0, NOBODY).project
        )

    def moment(self, memory: int) -> tuple[float, int]:
        return self.entries[memory].at, memory

    def neighbours(self, entry: Entry, reach: int) -> Iterator[tuple[int, Entry]]:
        """The memories around one in its thread, each with its distance: -1 is the one before."""
        if entry.thread is not None:
            thread = self.by_thread[entry.thread]
            if len(thread) < _SHORT_THREAD:
                place = thread.index(entry.memory)
            else:
                place = bisect_left(thread, (entry.at, entry.memory), key=self.moment)
            for other in range(max(0, place - reach), min(len(thread), place + reach + 1)):
                if other != place:
                    yield other - place, self.entries[thread[other]]

    def catch_up(self, store: factstore.Store) -> None:
        try:
            changes = changes_since(store, self.tx) if self.tx else None
            if changes is None or changes.since_at != self._tx_at:
                with without_garbage_collection():
                    changes = self._load(store)
                    _count_objects_as_old()
            else:
                self.by_term.sort_some()
            self._apply(store, changes)
        except BaseException:
            self._clear()  # it may be half changed
            raise

    def _load(self, store: factstore.Store) -> Changes:
        if PACK not in store.packs():
            raise MemoryRefused(f"This store has no memory yet. Run: factstore install {store.name} memory")
        self._clear()
        self.tx, entries = saved_entries(store)
        changes = changes_since(store, self.tx)
        for e, *naming in store.call("memory.read_entities", None):
            self._name(e, *naming)
        self._add(entries)
        self._read_projects(store, None)
        return changes

    def _read_projects(self, store: factstore.Store, memories: list[int] | None) -> None:
        """From the facts, as earlier releases may save entries too, and know of no projects."""
        for memory in memories or ():
            self._project_named_by.pop(memory, None)
        if memories != [] and has_projects(store):
            for project, its_own in store.call("memory.read_projects", memories and id_array(memories)):
                self._project_named_by.update(dict.fromkeys(its_own, project))
                self.projects.add(project)

    def _apply(self, store: factstore.Store, changes: Changes) -> None:
        if changes.entities:
            self._rename(changes.entities, store.call("memory.read_entities", id_array(changes.entities)))
        fresh = entries_of(store, changes.memories or [])
        self._remove(changes.memories or [])
        self._add(fresh)
        self._read_projects(store, changes.memories or [])
        if self.meaning and changes.memories:
            self.meaning.follow(changes.memories, [entry.memory for entry in fresh])
        since, self.tx, self._tx_at = self.tx, changes.head, changes.head_at
        if (
            not self.may_write
            or changes.saved_until == changes.head
            or not (self.entries or changes.memories)
        ):
            return
        try:
            if changes.saved_until == since:
                save_entries(store, since, changes, fresh)
            else:
                catch_up_saved_entries(store)
        except factstore.PermissionDenied:
            self.may_write = False

    def _name(self, e: int, name: str, kind: str, key: str | None) -> None:
        self.entities[e] = Named(name, kind, key, frozenset(terms_of(name)), implied_project(name, kind, key))
        self.projects.add(self.entities[e].project)
        for term in self.entities[e].terms:
            self.entities_by_term[term].add(e)

    def _rename(self, changed: list[int], rows: list[tuple[Any, ...]]) -> None:
        affected = [self.entries[memory] for e in changed for memory in self.by_entity.get(e, ())]
        self._remove([entry.memory for entry in affected])
        for e in changed:
            for term in self.entities.pop(e, NOBODY).terms:
                self.entities_by_term[term].discard(e)
                if not self.entities_by_term[term]:
                    del self.entities_by_term[term]
        for e, *naming in rows:
            self._name(e, *naming)
        self._add(affected)

    def _add(self, entries: Collection[Entry]) -> None:
        by_entity: dict[int | None, list[int]] = defaultdict(list)
        by_thread: dict[str | None, list[int]] = defaultdict(list)
        in_order = sorted(sorted(entries, key=attrgetter("memory")), key=attrgetter("at"))
        # Column by column, since a loop over 100,000 entries would delay a process's first recall.
        memories, entities, threads, terms = (
            list(map(attrgetter(name), in_order)) for name in ("memory", "entity", "thread", "terms")
        )
        names = {e: f" {' '.join(self.entities.get(e or 0, NOBODY).terms)} \n " for e in set(entities)}
        self.entries.update(zip(memories, in_order, strict=True))
        self.by_term.add(memories, terms, list(map(names.__getitem__, entities)))
        self.total_length += sum(map(str.count, terms, repeat(" "))) + len(terms) - terms.count("")
        start = 0
        while start < len(in_order):
            day = int(in_order[start].at // DAY)
            end = bisect_left(in_order, (day + 1) * DAY, start + 1, key=attrgetter("at"))
            self.by_day[day] += memories[start:end]
            start = end
        for memory, entity, thread in zip(memories, entities, threads, strict=True):
            by_entity[entity].append(memory)
            by_thread[thread].append(memory)
        for summary in filter(attrgetter("summarizes"), in_order):
            self.summary_of.update(dict.fromkeys(summary.summarizes or (), summary.memory))
        by_thread.pop(None, None)
        self._extend(self.by_entity, by_entity)
        self._extend(self.by_thread, by_thread)

    def _extend(self, timelines: dict[Any, list[int]], additions: dict[Any, list[int]]) -> None:
        for key, added in additions.items():
            timeline = timelines[key]
            is_in_order = not timeline or self.moment(timeline[-1]) < self.moment(added[0])
            timeline += added
            if not is_in_order:
                timeline.sort(key=self.moment)

    def _remove(self, memories: Collection[int]) -> None:
        gone = [self.entries.pop(memory) for memory in memories if memory in self.entries]
        ids = {entry.memory for entry in gone}
        terms: set[str] = set()
        for entry in gone:
            own_terms = entry.terms.split()
            self.total_length -= len(own_terms)
            terms.update(own_terms, self.entity_of(entry).terms)
            for original in entry.summarizes or ():
                self.summary_of.pop(original, None)
        self.by_term.remove(ids, terms)
        strike(ids, self.by_day, {int(entry.at // DAY) for entry in gone})
        strike(ids, self.by_thread, {entry.thread for entry in gone})
        strike(ids, self.by_entity, {entry.entity for entry in gone})


def _count_objects_as_old() -> None:
    """Or the garbage collector would look through a whole new index, twice, as soon as it runs again."""
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()


_indexes: WeakKeyDictionary[factstore.Store, Index] = WeakKeyDictionary()
_creating = threading.Lock()


@contextmanager
def current_index(store: factstore.Store) -> Iterator[Index]:
    """The store's index, caught up with the log, for one thread at a time."""
    with _creating:
        index = _indexes.get(store) or _indexes.setdefault(store, Index())
    with index.lock:
        index.catch_up(store)
        yield index
