"""A dry run registers nothing, so it must itself judge the values of a mapping's new attributes."""

from collections.abc import Collection, Iterable
from typing import Any

from .._personal import Rules
from .._records import Batch, Field, Lookup, Thing
from .._report import Problems

_LONGEST_KEY = 512


class Rehearsal:
    def __init__(self, registered: Collection[str], problems: Problems) -> None:
        self._registered, self._problems, self._rules = registered, problems, Rules()
        self.changed: set[Lookup] = set()  # the things in the latest batch with a value for a new attribute

    def take_out_unregistered(self, batch: Batch) -> list[Lookup]:
        """Leaves what the store can judge. Returns the entities that were taken out and would be new."""
        new: list[Lookup] = []
        self.changed = set()

        def can_judge(thing: Thing) -> bool:
            if not self._passes(thing):
                return False
            kept = {
                ident: value for ident, value in thing.values.items() if self._is_registered(ident, value)
            }
            if any(value is not None and ident not in kept for ident, value in thing.values.items()):
                self.changed.add(thing.lookup)
            thing.values = kept
            if thing.lookup[0] not in self._registered:
                new.extend(one.lookup for one in (thing, *filter(self._passes, thing.parts)))
                return False
            thing.parts = list(filter(can_judge, thing.parts))
            return True

        batch.records = list(filter(can_judge, batch.records))
        batch.mentions = list(filter(can_judge, batch.mentions))
        return new

    def _is_registered(self, ident: str, value: Any) -> bool:
        return ident in self._registered and all(
            v[0] in self._registered for v in _each(value) if type(v) is tuple
        )

    def _passes(self, thing: Thing) -> bool:
        """Reports what the load would refuse."""
        fields = [(thing.kind.fields[ident], value) for ident, value in thing.values.items()]
        for one, value in [(thing.kind.key, thing.lookup[1]), *fields]:
            if one.ident in self._registered or not (reason := self._objection(one, value)):
                continue
            if not one.lenient or one is thing.kind.key:
                for line in dict.fromkeys(thing.lines):
                    self._problems.reject(line, one.column, reason)
                return False
            del thing.values[one.ident]
            for line in thing.lines[:1]:
                self._problems.flag(line, one.column, reason)
        return True

    def _objection(self, one: Field, value: Any) -> str | None:
        texts = [text for text in _each(value) if type(text) is str]
        if one.attribute.identity and any(len(text) > _LONGEST_KEY for text in texts):
            return (
                f"The value for {one.ident} is over {_LONGEST_KEY} characters, which is too long for a key."
            )
        rule = texts and self._rules.against(
            one.ident, one.attribute.type, texts, is_key=one.attribute.identity
        )
        return f"The value for {one.ident} holds {rule.what}, which is personal data." if rule else None


def _each(value: Any) -> Iterable[Any]:
    return value if type(value) is set else [value]
