"""Writes one table's batches, each as one transaction that cites the file."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from factstore import Conflict, FactstoreError, Guard, QueryError, Store, TransactError, TransactResult

from .._mapping import Link
from .._records import Batch, Lookup, Recipe, Thing
from .._report import FileReport, Problems
from .adoption import Adoption
from .exports import Citation, Exports, Fact
from .plan import Plan
from .refusals import Refusals, take_out_unregistered
from .stored import StoredRecord, read_stored
from .turn import Turn

_MOST_TRIES = 20


class DocumentErased(Exception):
    pass


class Writer:
    """Without a turn, it is a dry run."""

    def __init__(
        self,
        store: Store,
        turn: Turn | None,
        recipe: Recipe,
        citation: Citation,
        links: Iterable[Link],
        report: FileReport,
        problems: Problems,
    ) -> None:
        self._store, self._turn, self._recipe = store, turn, recipe
        self._citation, self._report = citation, report
        self._attributes = store.attributes()
        self._adoption = Adoption(store, links)
        self._refusals = Refusals(problems)
        self._shared_keys = {kind.key.ident for kind in recipe.shared}
        self._counted: set[Lookup] = set()  # shared entities, which several batches may touch
        self._adopted: dict[Lookup, int] = {}
        self._basis = 0
        self._last_were_new = False
        self.with_foreign_parts = 0
        self._read_exports()

    def _read_exports(self) -> None:
        self._basis = self._store.query("select").as_of
        self._exports = Exports(self._store)
        self._export, self._about_export = self._citation.describe(self._store, self._exports, self._recipe)
        self._report.exported_at = self._export.exported_at

    def plan_ahead(self, batch: Batch) -> Plan | None:
        """The plan for a batch of new records, made while the one before is being written.

        None if that one could have a bearing on it, or the store has any of them.
        """
        record = self._recipe.record
        if not (
            self._turn and self._last_were_new and self._adoption.stands_alone(record, self._shared_keys)
        ):
            return None
        is_plain = all(thing.kind is record for thing in batch.records)
        if not is_plain or any(map(self._adoption.may_adopt, batch.mentions)):
            return None
        try:
            is_known = any(self._store.resolve(thing.lookup for thing in batch.records))
            if is_known or self._adoption.find(batch.records, ()):
                return None
        except QueryError:
            return None
        plan = Plan(self._export, self._attributes, self._recipe.parts, {})
        for thing in batch.records:
            plan.add_new(thing)
        return plan

    def write_planned(self, plans: Iterable[Plan], on_written: Callable[[], object]) -> None:
        """Writes what `plan_ahead` gave, up to the first that is refused. That one needs `write`."""
        sent: deque[Plan] = deque()
        failures: list[Exception] = []

        def batches() -> Iterator[list[Fact]]:
            try:
                for plan in plans:
                    if self._turn:
                        self._turn.take()
                    sent.append(plan)
                    yield plan.facts + self._citation.facts + self._about_export
            except Exception as error:
                failures.append(error)  # or a refusal of the batch before would hide it

        def finish(result: TransactResult) -> None:
            self._count(plan := sent.popleft(), result)
            self._finish(plan, result)
            on_written()

        try:
            self._store.load(batches(), guard=Guard(self._basis), on_written=finish)
        except TransactError:
            pass
        except FactstoreError as error:
            if error.batch is not None:  # its last line counts batches, which mean nothing to the user
                error.args = (str(error).rpartition("\n")[0],)
            raise
        if failures:
            raise failures[0]

    def write(self, batch: Batch) -> None:
        if self._turn is None:
            self._report.entities_new += self._count_once(take_out_unregistered(batch, self._attributes))
        for _ in range(_MOST_TRIES):
            try:
                return self._try(batch)
            except Conflict:
                self._read_exports()
        raise FactstoreError("Other writers kept changing these records. Run the load again to finish it.")

    def _try(self, batch: Batch) -> None:
        if self._turn:
            self._turn.take()
            self._adopted = {}
        stored, adopters = self._read(batch)
        self._last_were_new = not stored
        read = [e for record in stored.values() for e in (record.e, *record.parts)]
        guard = Guard(self._basis, ["catalogue/layout", "document/issued_at"] if read else [], read)
        while True:
            plan = self._plan(batch, stored, adopters)
            result = self._send(plan, guard)
            if isinstance(result, TransactResult):
                break
            # The keys come first. One that is refused there will be again as a lookup, and reported then.
            if unfit := [adopters[error["index"]] for error in result if error["index"] < len(adopters)]:
                adopters = [thing for thing in adopters if thing not in unfit]
                for thing in unfit:
                    self._adopted.pop(thing.lookup, None)
                    stored.pop(thing.lookup, None)
            else:
                self._refusals.take_out(batch, plan, result)
        self._count(plan, result)
        if self._turn:
            self._finish(plan, result)

    def _read(self, batch: Batch) -> tuple[dict[Lookup, StoredRecord], list[Thing]]:
        """The records that the store has, and the things whose key goes on an entity that it has."""
        named = [*batch.records, *filter(self._adoption.may_adopt, batch.mentions)]
        ids = self._resolve(named)
        named += (
            parts := [part for r in batch.records if r.lookup in ids for part in r.parts if _is_named(part)]
        )
        ids |= self._resolve(parts)
        unknown = {t.lookup: t for t in named if t.lookup not in ids and self._adoption.may_adopt(t)}
        found = self._adoption.find(list(unknown.values()), self._adopted.values()) if unknown else {}
        self._adopted |= found
        stored = read_stored(self._store, self._exports, batch.records, ids | found, bool(self._recipe.parts))
        self._refusals.take_out_namesakes(batch, stored)
        return stored, [unknown[lookup] for lookup in found]

    def _resolve(self, things: list[Thing]) -> dict[Lookup, int]:
        lookups = [thing.lookup for thing in things]
        try:
            ids = self._store.resolve(lookups)
        except QueryError:  # one is no key at all, which the write will say of its row
            faulty = {
                error["index"] for error in self._store.check({"e": k, "a": k[0], "v": k[1]} for k in lookups)
            }
            lookups = [lookup for index, lookup in enumerate(lookups) if index not in faulty]
            ids = self._store.resolve(lookups)
        return {
            lookup: e
            for lookup, given in zip(lookups, ids, strict=True)
            if (e := given or self._adopted.get(lookup))
        }

    def _plan(self, batch: Batch, stored: dict[Lookup, StoredRecord], adopters: list[Thing]) -> Plan:
        plan = Plan(self._export, self._attributes, self._recipe.parts, self._adopted)
        for thing in adopters:
            plan.add_key(thing)
        for record in batch.records:
            if known := stored.get(record.lookup):
                plan.add_stored(record, known)
            else:
                plan.add_new(record)
        return plan

    def _send(self, plan: Plan, guard: Guard) -> TransactResult | list[dict[str, Any]]:
        """The result, or the errors in the plan's facts."""
        facts = plan.facts + self._citation.facts + (self._about_export if self._turn else [])
        try:
            result = self._store.transact(
                facts, dry_run=self._turn is None, guard=guard if self._turn else None
            )
            errors = result.errors
        except Conflict:
            raise
        except TransactError as refusal:
            errors = refusal.errors
        for error in errors:
            if error["index"] is None or error["index"] >= len(plan.facts):
                raise DocumentErased if error.get("code") == "erased" else FactstoreError(error["message"])
        return sorted(errors, key=lambda error: error["index"]) or result

    def _count(self, plan: Plan, result: TransactResult) -> None:
        report = self._report
        created = [tuple(found["lookup"]) for found in result.lookups if found["created"]]
        report.entities_new += self._count_once(lookup for lookup in created if lookup[0] != "document/hash")
        unchanged = set(result.unchanged)
        changed = {lookup for lookup, indexes in plan.existing if not unchanged.issuperset(indexes)}
        report.entities_changed += self._count_once(changed)
        report.entities_removed += plan.removed
        report.outdated += plan.outdated
        self.with_foreign_parts += plan.with_foreign_parts
        report.erased = len(self._refusals.erased)

    def _count_once(self, lookups: Iterable[Any]) -> int:
        fresh = [lookup for lookup in dict.fromkeys(lookups) if lookup not in self._counted]
        self._counted.update(lookup for lookup in fresh if lookup[0] in self._shared_keys)
        return len(fresh)

    def _finish(self, plan: Plan, result: TransactResult) -> None:
        self._basis = result.tx or self._basis
        if self._about_export:
            self._read_exports()
        if plan.to_note:
            export, layout = self._export, self._recipe.mapping.name
            self._store.call("catalogue.note_seen", plan.to_note, export.e, layout, export.exported_at)


def _is_named(part: Thing) -> bool:
    """Whether a part has an identity besides its key, by which another importer may have written it."""
    return any(one.attribute.identity for one in part.kind.fields.values())
