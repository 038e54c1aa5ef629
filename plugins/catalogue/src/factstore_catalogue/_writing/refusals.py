"""Takes out of a batch what the store refused, and reports it, so that the rest can be sent again."""

from collections import defaultdict
from typing import Any

from .._records import Batch, Field, Lookup, Thing
from .._report import Problems
from .plan import Plan


class Refusals:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self.erased: dict[Lookup, Thing] = {}  # each with the thing that met it
        self._suspected: dict[Thing, list[Lookup]] = defaultdict(list)

    def take_out(self, batch: Batch, plan: Plan, errors: list[dict[str, Any]]) -> None:
        by_thing: dict[tuple[Thing, Thing], list[tuple[dict[str, Any], dict[str, Any]]]] = defaultdict(list)
        for error in errors:
            by_thing[plan.owner(error["index"])].append((plan.facts[error["index"]], error))
        dropped: set[Thing] = set()
        for (record, thing), refused in by_thing.items():  # a record comes before its parts
            if record not in dropped and not self._keeps(record, thing, refused):
                dropped.add(thing)
                record.whole = False
        batch.records = [record for record in batch.records if record not in dropped]
        for record, _ in by_thing:
            record.parts = [part for part in record.parts if part not in dropped]

    def take_out_namesakes(self, batch: Batch, fixed: dict[tuple[Lookup, str], str]) -> None:
        """Two shops both have an order #1001, and one must not overwrite the other."""
        batch.records = [record for record in batch.records if not self._is_namesake(record, fixed)]
        for record in batch.records:
            kept = [part for part in record.parts if not self._is_namesake(part, fixed)]
            record.whole &= len(kept) == len(record.parts)
            record.parts = kept

    def _is_namesake(self, thing: Thing, fixed: dict[tuple[Lookup, str], str]) -> bool:
        for ident in thing.kind.fixed:
            if fixed.get((thing.lookup, ident)) not in (None, thing.values.get(ident)):
                reason = (
                    f"the store has another {ident} for this {thing.lookup[0]}, so these may be two records "
                    "with one key. Export both in one file, or keep different accounts in different stores"
                )
                self._reject(thing, thing.kind.fields[ident].column, reason)
                return True
        return False

    def _reject(self, thing: Thing, column: str | None, reason: str) -> None:
        for line in dict.fromkeys(thing.lines):
            self._problems.reject(line, column, reason)

    def _keeps(
        self, record: Thing, thing: Thing, refused: list[tuple[dict[str, Any], dict[str, Any]]]
    ) -> bool:
        """Whether the thing can do without the refused values, which it then loses."""
        erased = [fact for fact, error in refused if error.get("code") == "erased"]
        if erased:
            return self._keeps_without_erased(thing, erased)
        blamed = [(_field_for(thing, fact, error["message"]), error["message"]) for fact, error in refused]
        for one, message in blamed:
            if not one.lenient or one.ident not in thing.values:
                self._reject(thing, one.column, message)
                return False
        for one, message in blamed:
            thing.values.pop(one.ident, None)
            self._problems.flag(thing.lines[0], one.column, message)
        return True

    def _keeps_without_erased(self, thing: Thing, facts: list[dict[str, Any]]) -> bool:
        # A refused ref may be its target's doing: an erased customer's order still loads.
        # If it was the thing's own key after all, the next try says so.
        if all(type(fact.get("v")) is tuple and fact["a"] in thing.values for fact in facts):
            for fact in facts:
                value = thing.values.pop(fact["a"], None)
                if type(value) is set and (others := value - {fact["v"]}):
                    thing.values[fact["a"]] = others
                self.erased.setdefault(fact["v"], thing)
                self._suspected[thing].append(fact["v"])
            return True
        for target in self._suspected.pop(thing, ()):
            if self.erased.get(target) is thing:
                del self.erased[target]
        self.erased[thing.lookup] = thing
        return False


def _field_for(thing: Thing, fact: dict[str, Any], message: str) -> Field:
    """A refused key is reported on every fact that uses it."""
    kind = thing.kind
    if fact["a"] not in kind.fields or (kind.key.ident in message and fact["a"] not in message):
        return kind.key
    return kind.fields[fact["a"]]
