"""The exports that stand, and which of them must be opened again for their e-mail addresses."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from factstore import Store

from .._files import Allows, find_again
from .._mapping import Entity, Layout, Mapping, open_for, recognise
from .._tables import TableError
from .._writing import Export, Exports

_ENTITIES_PER_QUESTION = 500

_SOURCES = """
    select source, array_agg(e) from factstore.claims(%s, %s::bigint[])
    where kind in ('stated', 'named') and source is not null group by source
"""


class ExportFiles:
    """Opens the files of the store's exports.

    `loaded` has this run's files by hash, which are open already. `missing` gathers those sought in vain.
    """

    def __init__(
        self,
        store: Store,
        own: Sequence[Mapping],
        from_packs: Sequence[Mapping],
        loaded: dict[str, list[Layout]],
        allows: Allows = lambda path: True,
    ) -> None:
        self.newest_first = [export for export in Exports(store).newest_first if export.stands]
        self.mappings = [*own, *from_packs]
        self.missing: set[Export] = set()
        self._own, self._from_packs, self._loaded, self._allows = own, from_packs, loaded, allows
        self._opened = dict(loaded)

    def is_of_this_run(self, export: Export) -> bool:
        return export.hash in self._loaded

    def has_late_arrival(self, exports: Sequence[Export]) -> bool:
        """Whether one of this run's is older than one that was loaded before."""
        ours = list(map(self.is_of_this_run, exports))
        return ours != sorted(ours, reverse=True)

    def having(self, fits: Callable[[Entity], bool]) -> list[Export]:
        names = {mapping.name for mapping in self.mappings if any(map(fits, mapping.entity.values()))}
        return [export for export in self.newest_first if export.layouts & names]

    def open(self, export: Export) -> list[Layout]:
        if export.hash not in self._opened:
            self._opened[export.hash] = self._open_again(export)
            if not self._opened[export.hash]:
                self.missing.add(export)
        return self._opened[export.hash]

    def _open_again(self, export: Export) -> list[Layout]:
        try:
            path = find_again(export.url, export.hash, self._allows)
            tables = open_for(path, self.mappings) if path else []
            found = (recognise(table, self._own) or recognise(table, self._from_packs) for table in tables)
            return list(filter(None, found))
        except (OSError, TableError):
            return []


class Unseen:
    """The `wanted` entities that are not yet among those `seen`, and the exports that name them.

    An entity has a claim from every export that lists it, so the store is asked about as few as will do.
    """

    def __init__(
        self, store: Store, key: str, wanted: Callable[[], Iterable[int]], seen: Collection[int]
    ) -> None:
        self._store, self._key, self._wanted, self._seen = store, key, wanted, seen
        self._named: dict[int | None, list[int]] = defaultdict(list)

    @cached_property
    def _unasked(self) -> list[int]:
        """The newest come last, and are asked about first, as the newest exports are."""
        return sorted(e for e in self._wanted() if e not in self._seen)

    def are_in(self, export: Export) -> bool:
        while all(e in self._seen for e in self._named.pop(export.e, ())):
            asked: list[int] = []
            while self._unasked and len(asked) < _ENTITIES_PER_QUESTION:
                if (e := self._unasked.pop()) not in self._seen:
                    asked.append(e)
            if not asked:
                return False
            for source, entities in self._store.rows(_SOURCES, [self._key, asked]):
                self._named[source] += entities
        return True
