"""Reads attributes as of one transaction, and folds duplicates into their survivors.

Each attribute is read by itself and joined here, so no plan depends on statistics that a recent
load has made stale.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from factstore import Attribute, Entity, FactstoreError, Store


class Held(NamedTuple):
    """A value, and the entity that it was written on: a survivor or one of its duplicates."""

    holder: int
    v: Any


class Snapshot:
    def __init__(self, store: Store, as_of: int | str | None) -> None:
        self._store = store
        self.as_of = store.head(as_of=as_of)
        self._read: dict[str, list[list[Any]]] = {}
        # The view leaves out chains that never end, so these links can be walked without a guard.
        duplicates = {e for (e,) in self.query("select e from core.duplicates")}
        self._links: dict[int, int] = {e: v for e, v, _ in self.rows("core/same_as") if e in duplicates}

    def query(self, sql: str, params: Sequence[Any] | None = None) -> list[list[Any]]:
        return self._store.rows(sql, params, as_of=self.as_of)

    def require_claims(self, action: str) -> None:
        self._store.require_claims(action)

    def names(self, entities: Iterable[int]) -> dict[int, str]:
        return self._store.names(entities, as_of=self.as_of)

    def entity(self, e: int) -> Entity:
        return self._store.entity(e, as_of=self.as_of)

    def attribute(self, ident: str) -> Attribute:
        return self._store.attributes()[ident]

    def registered(self, attributes: Iterable[str]) -> list[str]:
        known = self._store.attributes()
        return [attribute for attribute in attributes if attribute in known]

    def rows(self, attribute: str) -> list[list[Any]]:
        """Every (e, v, tx) of an attribute, as written."""
        if attribute not in self._read:
            self._read[attribute] = self.query(f'select e, v, tx from current."{attribute}"')
        return self._read[attribute]

    def narrow(self, attribute: str, survivors: set[int]) -> None:
        """Read an attribute only for these entities and their duplicates: sales may share it by the million."""
        wanted = survivors | {e for e in self._links if self.survivor(e) in survivors}
        self._read[attribute] = self.query(
            f'select e, v, tx from current."{attribute}" where e = any(%s::bigint[])', [sorted(wanted)]
        )

    def survivor(self, e: int) -> int:
        while e in self._links:
            e = self._links[e]
        return e

    def distance(self, e: int) -> int:
        """How many merges lie between an entity and its survivor."""
        steps = 0
        while e in self._links:
            e, steps = self._links[e], steps + 1
        return steps

    def merge(self, duplicate: int, survivor: int) -> None:
        """Take two survivors for one entity, in this snapshot only."""
        self._links[duplicate] = survivor

    def having(self, *attributes: str) -> set[int]:
        return {self.survivor(e) for attribute in attributes for e, _, _ in self.rows(attribute)}

    def all_held(self, attribute: str) -> dict[int, list[Held]]:
        """By survivor, best first: its own values, then its nearest duplicate's, then the newest."""
        found = defaultdict(list)
        for e, v, _ in sorted(self.rows(attribute), key=lambda row: (self.distance(row[0]), -row[2], row[0])):
            found[self.survivor(e)].append(Held(e, v))
        return dict(found)

    def held(self, attribute: str) -> dict[int, Held]:
        rows = self.rows(attribute)
        if len({e for e, _, _ in rows}) < len(rows):
            raise FactstoreError(
                f"An entity has several values of {attribute}, and this tool needs one. Use query instead."
            )
        return {e: values[0] for e, values in self.all_held(attribute).items()}

    def values(self, attribute: str) -> dict[int, Any]:
        return {e: held.v for e, held in self.held(attribute).items()}

    def refs(self, attribute: str) -> dict[int, int]:
        return {e: self.survivor(held.v) for e, held in self.held(attribute).items()}
