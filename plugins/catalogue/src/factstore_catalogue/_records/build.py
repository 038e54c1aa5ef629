"""The second pass: each key's rows become a record with its parts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from .._report import Problems
from .cells import Cell
from .recipe import Field, Kind, Lookup, Recipe
from .scan import Rows

_ENTITIES_PER_BATCH = 2500


@dataclass(slots=True, eq=False)
class Thing:
    """An entity as one file has it. A value is None if its cell is blank, and absent if it is unknown.

    A many-valued attribute has a set. A record is `whole` unless one of its rows may have been lost.
    """

    kind: Kind
    lookup: Lookup
    values: dict[str, Any]
    lines: list[int]
    parts: list["Thing"] = field(default_factory=list)
    whole: bool = True
    disputed: tuple[str, ...] = ()


@dataclass
class Batch:
    records: list[Thing] = field(default_factory=list)
    mentions: list[Thing] = field(default_factory=list)  # other entities that these are the first to name
    rows: int = 0


class _BadRow(Exception):
    """Its arguments are the column and the reason."""


class Builder:
    """`earlier` holds the keys that a workbook's other sheets gave, if there are any such sheets.

    `renamed` has the keys that records take in place of their own.
    """

    def __init__(
        self,
        recipe: Recipe,
        problems: Problems,
        lost_rows: bool,
        earlier: set[Lookup] | None,
        renamed: dict[Lookup, Lookup],
    ) -> None:
        self._recipe, self._problems = recipe, problems
        self._lost_rows, self._earlier, self._renamed = lost_rows, earlier, renamed
        self._kinds = recipe.kinds
        self._shared: dict[Lookup, Thing] = {}
        self._mentioned: set[Lookup] = set()
        self._batch = Batch()
        self.repeats = 0  # rows that only gave their record again

    def batches(self, groups: Iterable[Rows]) -> Iterator[Batch]:
        """The records, then the entities that they share, which any row may have had a say in."""
        size = 0
        for rows in groups:
            for record in self._records(rows):
                self._batch.records.append(record)
                size += 1 + len(record.parts)
            self._batch.rows += len(rows)
            if size >= _ENTITIES_PER_BATCH:
                yield self._batch
                self._batch, size = Batch(), 0
        last = self._batch
        for thing in self._settled_shared():
            if size >= _ENTITIES_PER_BATCH:
                yield last
                last, size = Batch(), 0
            last.records.append(thing)
            size += 1
        yield last

    def _records(self, rows: Rows) -> list[Thing]:
        for place in self._recipe.inherited:
            filled = next((cells[place] for _, cells in rows if cells[place] is not None), None)
            for _, cells in rows:
                cells[place] = filled if cells[place] is None else cells[place]
        read = []
        for line, cells in rows:
            try:
                read.append([thing for kind in self._kinds if (thing := self._thing(kind, line, cells))])
            except _BadRow as bad:
                self._problems.reject(line, *bad.args)
        if not read:
            return []
        record, *repeats = [things[0] for things in read]
        if self._is_on_another_sheet(record, rows):
            return []
        if record.kind.numbered:
            records = _numbered([record, *repeats])
        else:
            records = [record]
            for repeat in repeats:
                self.repeats += len(self._kinds) == 1 and repeat.values == record.values
                self._merge(record, repeat)
            record.whole = len(read) == len(rows) and not self._lost_rows
            if record.whole and (blank := _first_missing(record)):
                for line in record.lines:
                    self._problems.reject(line, blank.column, "is blank in every row of this record")
                return []
        for one in records if self._renamed else ():
            one.lookup = self._renamed.get(one.lookup, one.lookup)
        self._add_others(record, [thing for things in read for thing in things[1:]])
        return records

    def _add_others(self, record: Thing, others: list[Thing]) -> None:
        for thing in others:
            if thing.kind.is_part:
                record.parts.append(thing)
            else:
                self._share(thing)
        if len(record.parts) > 1:
            record.parts = _numbered(record.parts)
        elif not record.parts and self._recipe.mapping.explode:
            record.whole = False  # an API leaves out the lists that it wasn't asked for

    def _is_on_another_sheet(self, record: Thing, rows: Rows) -> bool:
        if self._earlier is None:
            return False
        if record.lookup not in self._earlier:
            self._earlier.add(record.lookup)
            return False
        for line, _ in rows:
            self._problems.reject(line, record.kind.key.column, "names a record that an earlier sheet gave")
        return True

    def _thing(self, kind: Kind, line: int, cells: list[Cell]) -> Thing | None:
        if kind.tests and not all(cells[test] for test in kind.tests):
            return None
        if kind.is_part:
            for place in kind.own_places:
                if cells[place] is not None:
                    break
            else:
                return None
        key = kind.key.get(cells)
        if type(key) is list:
            self._refuse_cell(kind.key, line, key)
            return None
        if key is None:
            if kind.is_part or kind.key.required:
                raise _BadRow(kind.key.column, "is blank")
            return None
        values = {}
        for ident, one in kind.fields.items():
            value = one.get(cells)
            if value is None:
                if one.required and kind.numbered:
                    raise _BadRow(one.column, "is blank")
            elif type(value) is list:
                self._refuse_cell(one, line, value)
                continue
            elif one.attribute.many:
                value = {value}
            values[ident] = value
        return Thing(kind, (kind.key.ident, key), values, [line])

    def _refuse_cell(self, one: Field, line: int, bad: list[str]) -> None:
        if not one.lenient:
            raise _BadRow(*bad)
        self._problems.flag(line, *bad)

    def _share(self, thing: Thing) -> None:
        if thing.lookup not in self._mentioned:
            self._mentioned.add(thing.lookup)
            self._batch.mentions.append(Thing(thing.kind, thing.lookup, dict(thing.values), []))
        if thing.kind.fields and (known := self._shared.setdefault(thing.lookup, thing)) is not thing:
            self._merge(known, thing)
            del known.lines[1:]

    def _merge(self, known: Thing, repeat: Thing) -> None:
        """Rows that disagree settle nothing, so that their order doesn't either."""
        known.lines += repeat.lines
        values = known.values
        for ident, value in repeat.values.items():
            if value is None or ident in known.disputed or (held := values.get(ident)) == value:
                continue
            one = repeat.kind.fields[ident]
            if held is None:
                values[ident] = value
            elif one.attribute.many:
                values[ident] = held | value
            elif _comparable(one, held) != _comparable(one, value):
                del values[ident]
                known.disputed += (ident,)
                reason = (
                    f"differs from an earlier row with the same {known.kind.key.column}, so neither counts"
                )
                self._problems.flag(repeat.lines[0], one.column, reason)
        if len(repeat.values) < len(repeat.kind.fields):  # a bad cell is no blank
            for ident in [i for i, value in values.items() if value is None and i not in repeat.values]:
                del values[ident]

    def _settled_shared(self) -> list[Thing]:
        things = [self._shared[lookup] for lookup in sorted(self._shared)]
        claims: dict[Lookup, list[Thing]] = defaultdict(list)
        for thing in things:
            for ident, value in thing.values.items():
                if type(value) is str and thing.kind.fields[ident].attribute.identity:
                    claims[ident, value].append(thing)
        for (ident, _), rivals in claims.items():
            for thing in rivals if len(rivals) > 1 else ():
                thing.values[ident] = None
                reason = f"is also that of another {thing.kind.key.column}, so it identifies neither"
                self._problems.flag(thing.lines[0], thing.kind.fields[ident].column, reason)
        return things


def _first_missing(record: Thing) -> Field | None:
    for ident, value in record.values.items():
        if value is None and record.kind.fields[ident].required:
            return record.kind.fields[ident]
    return None


def _comparable(one: Field, value: Any) -> Any:
    if one.attribute.many:
        return sorted(value)
    if one.attribute.type == "decimal":
        return Decimal(value)
    return datetime.fromisoformat(value) if one.attribute.type == "instant" else value


def _numbered(things: list[Thing]) -> list[Thing]:
    """Repeats of a key get /2, /3 in the order of their values, never of their rows."""
    taken = {thing.lookup for thing in things}
    if len(taken) == len(things):
        return things

    def content(thing: Thing) -> list[Any]:
        values = [(one, thing.values.get(ident)) for ident, one in thing.kind.fields.items()]
        return [thing.lookup, *([] if value is None else [_comparable(one, value)] for one, value in values)]

    numbers: dict[Lookup, int] = {}
    ordered = sorted(things, key=content)
    for thing in ordered:
        ident, key = first = thing.lookup
        if first not in numbers:
            numbers[first] = 1
            continue
        while thing.lookup in taken:
            numbers[first] += 1
            thing.lookup = ident, f"{key}/{numbers[first]}"
        taken.add(thing.lookup)
    return ordered
