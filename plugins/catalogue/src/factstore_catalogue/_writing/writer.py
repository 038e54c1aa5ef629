"""Writes one table's batches, each as one transaction with the file as its source."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from factstore import Conflict, FactstoreError, QueryError, Store, TransactError, TransactResult

from .._mapping import Link
from .._records import Batch, Lookup, Recipe, Thing
from .._report import FileReport, Problems
from .adoption import Adoption
from .exports import Citation, Exports, Fact, later_reading
from .lock import LoadLock
from .plan import Plan
from .refusals import Refusals
from .rehearsal import Rehearsal
from .stored import count_with_foreign_parts, fixed_values

_AS_STATED = {"e": "tmp:tx", "a": "core/confidence", "v": 1}


class DocumentErased(Exception):
    """The file's own document was excised, so it cannot be loaded again."""


class Writer:
    """Writes a table's batches and counts what they change. Without a lock, it makes a dry run.

    `rehearsed` gathers the entities that a dry run's files would create, so that each counts once.
    """

    def __init__(
        self,
        store: Store,
        lock: LoadLock | None,
        recipe: Recipe,
        citation: Citation,
        links: Iterable[Link],
        report: FileReport,
        problems: Problems,
        rehearsed: set[Lookup],
    ) -> None:
        self._store, self._lock, self._recipe = store, lock, recipe
        self._report = report
        self._attributes = store.attributes()
        self._adoption = Adoption(store, links)
        self._refusals = Refusals(problems)
        self._rehearsal = None if lock else Rehearsal(self._attributes, problems)
        self._rehearsed = rehearsed
        self._shared_keys = {kind.key.ident for kind in recipe.shared}
        self._part_keys = {kind.key.ident for kind in recipe.parts}
        self._counted: set[Lookup] = set()  # shared entities, which several batches may touch
        self._adopted: dict[Lookup, int] = {}
        self._last_were_new = False
        self.with_foreign_parts = 0
        exports = Exports(store)
        export, self._about_export = citation.describe(store, exports, recipe)
        report.exported_at = dated = export.exported_at
        self.is_tied = bool(exports.tied_with(export))
        self.also_read_as_of = later_reading(store, export)
        self._sourcing: dict[str, Any] = {
            "source": ("document/hash", citation.hash),
            # With no date of its own, the reading follows its document's, which --exported-at can still correct.
            "issued_at": dated if dated and dated <= datetime.now(UTC) else None,
            "series": recipe.mapping.name,
        }

    def plan_ahead(self, batch: Batch) -> Plan | None:
        """The plan for a batch of new records, made while the one before is being written.

        None if that one could have a bearing on it, or the store has any of them.
        """
        record = self._recipe.record
        if not (
            self._lock and self._last_were_new and self._adoption.stands_alone(record, self._shared_keys)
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
        return self._plan(batch, [], {})

    def write_planned(self, plans: Iterable[Plan], on_written: Callable[[], object]) -> None:
        """Writes what `plan_ahead` gave, up to the first that is refused. That one needs `write`."""
        sent: deque[Plan] = deque()
        failures: list[Exception] = []

        def batches() -> Iterator[list[Fact]]:
            try:
                for plan in plans:
                    if self._lock:
                        self._lock.acquire()
                    sent.append(plan)
                    yield [*plan.facts, _AS_STATED, *self._about_export]
            except Exception as error:
                failures.append(error)  # or a refusal of the batch before would hide it

        def finish(result: TransactResult) -> None:
            self._count(sent.popleft(), result)
            on_written()

        try:
            self._store.load(batches(), on_written=finish, **self._sourcing)
        except TransactError:
            pass
        except FactstoreError as error:
            if error.batch is not None:  # its last line counts batches, which mean nothing to the user
                error.args = (str(error).rpartition("\n")[0],)
            raise
        if failures:
            raise failures[0]

    def write(self, batch: Batch) -> None:
        if self._rehearsal:
            self._count_new(self._rehearsal.take_out_unregistered(batch))
        elif self._lock:
            self._lock.acquire()
            self._adopted = {}
        adopters = self._read(batch)
        while True:
            plan = self._plan(batch, adopters, self._adopted)
            result = self._send(plan)
            if isinstance(result, TransactResult):
                break
            # The keys come first. One that is refused there will be again as a lookup, and reported then.
            if unfit := [adopters[error["index"]] for error in result if error["index"] < len(adopters)]:
                adopters = [thing for thing in adopters if thing not in unfit]
                for thing in unfit:
                    self._adopted.pop(thing.lookup, None)
            else:
                self._refusals.take_out(batch, plan, result)
        self._count(plan, result)

    def _read(self, batch: Batch) -> list[Thing]:
        """Compares the batch with the store. Returns the things whose key goes on an entity that the store has."""
        named = [*batch.records, *filter(self._adoption.may_adopt, batch.mentions)]
        ids = self._resolve(named)
        parts = [part for r in batch.records if r.lookup in ids for part in r.parts if _needs_a_look(part)]
        ids |= self._resolve(parts) if parts else {}
        unknown = {
            t.lookup: t for t in (*named, *parts) if t.lookup not in ids and self._adoption.may_adopt(t)
        }
        found = self._adoption.find(list(unknown.values()), self._adopted.values()) if unknown else {}
        self._adopted |= found
        ids |= found
        self._last_were_new = not any(record.lookup in ids for record in batch.records)
        if fixed := fixed_values(self._store, (*batch.records, *parts), ids):
            self._refusals.take_out_namesakes(batch, fixed)
        self.with_foreign_parts += count_with_foreign_parts(
            self._store,
            [ids[record.lookup] for record in batch.records if record.parts and record.lookup in ids],
            self._part_keys & self._attributes.keys(),
            self._adopted.values(),
        )
        return [unknown[lookup] for lookup in found]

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

    def _plan(self, batch: Batch, adopters: list[Thing], adopted: dict[Lookup, int]) -> Plan:
        plan = Plan(self._recipe, self._attributes, adopted)
        for thing in adopters:
            plan.add_key(thing)
        for record in batch.records:
            plan.add_record(record)
        return plan

    def _send(self, plan: Plan) -> TransactResult | list[dict[str, Any]]:
        """The result, or the errors in the plan's facts."""
        facts = [*plan.facts, _AS_STATED, *(self._about_export if self._lock else ())]
        try:
            result = self._store.transact(facts, dry_run=self._lock is None, **self._sourcing)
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
        self._count_new([lookup for lookup in created if lookup[0] != "document/hash"])
        unchanged, stated = set(result.unchanged), len(plan.facts)
        if not self._last_were_new or self._adopted:
            changed = {plan.owner(index)[1].lookup for index in range(stated) if index not in unchanged}
            if self._rehearsal:
                changed |= self._rehearsal.changed & {plan.owner(index)[1].lookup for index in range(stated)}
            report.entities_changed += self._count_once(changed.difference(created))
        report.entities_removed += sum(f.a in self._part_keys and f.op == "retract" for f in result.derived)
        report.outdated += len({plan.owner(index)[0] for index in result.outranked})
        report.erased = len(self._refusals.erased)
        if result.tx:
            self._about_export = []

    def _count_new(self, lookups: list[Any]) -> None:
        if self._rehearsal:
            lookups = [lookup for lookup in lookups if lookup not in self._rehearsed]
            self._rehearsed.update(lookups)
        self._report.entities_new += self._count_once(lookups)

    def _count_once(self, lookups: Iterable[Any]) -> int:
        fresh = [lookup for lookup in dict.fromkeys(lookups) if lookup not in self._counted]
        self._counted.update(lookup for lookup in fresh if lookup[0] in self._shared_keys)
        return len(fresh)


def _needs_a_look(part: Thing) -> bool:
    """Whether a part has a fixed value, or another identity by which some importer may have written it."""
    return any(one.attribute.identity or one.fixed for one in part.kind.fields.values())
