"""A batch as claims: its values, its blanks, and which records it lists all the parts of."""

from bisect import bisect_right
from collections.abc import Container
from typing import Any

from .._records import Lookup, Recipe, Thing
from .exports import Fact

_PART_OF = "core/part_of"


class Plan:
    """The facts to write for a batch. `adopted` has the entities that get a key in the same transaction."""

    def __init__(self, recipe: Recipe, registered: Container[str], adopted: dict[Lookup, int]) -> None:
        self._record_kind, self._adopted = recipe.record, adopted
        self._listed_keys = sorted(
            {k.key.ident for k in recipe.parts if not k.partial and k.key.ident in registered}
        )
        self.facts: list[Fact] = []
        self._starts: list[int] = []
        self._owners: list[tuple[Thing, Thing]] = []

    def owner(self, index: int) -> tuple[Thing, Thing]:
        """The record that a fact came from, and the thing: that record or a part of it."""
        return self._owners[bisect_right(self._starts, index) - 1]

    def add_key(self, thing: Thing) -> None:
        self._begin(thing, thing)
        self.facts.append({"e": self._adopted[thing.lookup], "a": thing.lookup[0], "v": thing.lookup[1]})

    def add_record(self, record: Thing) -> None:
        e = self._state(record, record)
        if record.whole and record.kind is self._record_kind:
            self.facts += [{"e": e, "a": key, "op": "all_parts"} for key in self._listed_keys]
        for part in record.parts:
            self.facts.append({"e": self._state(record, part), "a": _PART_OF, "v": e})

    def _begin(self, record: Thing, thing: Thing) -> int:
        self._starts.append(start := len(self.facts))
        self._owners.append((record, thing))
        return start

    def _state(self, record: Thing, thing: Thing) -> Any:
        """Returns the thing's entity. A record that may have lost a row leaves no blanks."""
        start = self._begin(record, thing)
        facts, adopted = self.facts, self._adopted
        e = adopted.get(thing.lookup, thing.lookup)
        for ident, value in thing.values.items():
            if type(value) is str:
                facts.append({"e": e, "a": ident, "v": value})
            elif value is not None:
                for one in sorted(value) if type(value) is set else (value,):
                    facts.append({"e": e, "a": ident, "v": adopted.get(one, one)})
            elif record.whole and not thing.kind.fields[ident].attribute.many:
                facts.append({"e": e, "a": ident, "op": "blank"})
        if thing is record and len(facts) == start:
            facts.append({"e": e, "a": thing.lookup[0], "v": thing.lookup[1]})
        return e
