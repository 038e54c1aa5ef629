"""A mapping made ready for one table and one store: each value becomes a function of a row's cells."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property, lru_cache, reduce
from operator import itemgetter
from typing import cast

from .._mapping import Entity, Layout, MappingError, Value
from .._tables import ValueKind
from .attributes import AttributeKind
from .cells import Cell, Getter, Slots
from .combined import EXACT, credit_less_debit, instant, signed, sum_of_rows
from .fingerprints import fingerprint

Lookup = tuple[str, str]

ACCOUNT = "catalogue/account"


@dataclass(frozen=True)
class Field:
    ident: str
    attribute: AttributeKind
    column: str | None
    get: Getter
    places: tuple[int, ...]
    required: bool
    lenient: bool
    fixed: bool


@dataclass
class Kind:
    """One of the mapping's entities. `fields` leaves out the key, and values whose columns the table lacks."""

    key: Field
    numbered: bool
    is_part: bool
    partial: bool
    tests: list[int]
    fields: dict[str, Field] = field(default_factory=dict)
    own_places: list[int] = field(default_factory=list)  # a row with all of these blank has no such part

    @cached_property
    def fixed(self) -> list[str]:
        return [ident for ident, one in self.fields.items() if one.fixed]


class Recipe:
    """`mask` puts placeholders for a text's personal data. `account` keeps the records apart from other accounts'."""

    def __init__(
        self,
        layout: Layout,
        attributes: Mapping[str, AttributeKind],
        mask: Callable[[str], str],
        account: str | None = None,
    ) -> None:
        self.layout, self.mapping, self.account = layout, layout.mapping, account
        self._attributes, self._mask = attributes, lru_cache(2048)(mask)
        self._slots = slots = Slots(layout)
        # For each sum over a record's rows: the place that is to hold it, and how to work it out.
        self.sums: list[tuple[int, Callable[[list[list[Cell]]], Cell]]] = []

        entities = self.mapping.entity
        self._kinds = {name: self._kind(name, entity) for name, entity in entities.items()}
        for name, entity in entities.items():
            fields = (self._field(entity, ident) for ident in entity.values if ident != entity.key)
            self._kinds[name].fields = {one.ident: one for one in fields if one}
        self.record, *others = self._kinds.values()
        if account:
            named = Field(ACCOUNT, attributes[ACCOUNT], None, lambda _: account, (), *[False] * 3)
            self.record.fields[ACCOUNT] = named
        if self.mapping.record.fingerprint:
            self.record.key = self._fingerprint()
        present = [kind for kind in others if kind.key.places]
        self.parts = [kind for kind in present if kind.is_part]
        self.shared = [kind for kind in present if not kind.is_part]

        self.skips = [(slots.test(skip), skip.reason) for skip in self.mapping.skip]
        self.dates = [slots.value(column, self._date_kind(column)) for column in self.mapping.exported_at]
        self.totals = [
            (
                slots.name(total.column),
                slots.value(total.column, "decimal"),
                slots.value(total.stated_in, "decimal") if total.stated_in else None,
            )
            for total in self.mapping.total
        ]
        self.balance_per = self._check_statement()
        self.inherited = [place for column in self.mapping.inherit for place in slots.of_column(column)]
        self._find_own_places()
        self.read_row = slots.row_reader()
        self.marks = slots.marks

    def _check_statement(self) -> list[int]:
        """Returns the places of its `per` columns."""
        if (statement := self.mapping.statement) is None:
            return []
        for role, ident in statement.idents.items():
            types = ("date", "instant") if role == "date" else ("decimal",)
            if self._attributes[ident].type not in types or self._attributes[ident].many:
                raise self._fault(ident, f"a statement's {role} must be a single {' or '.join(types)}")
        return [self._slots.value(column, "text") for column in statement.per]

    def _fingerprint(self) -> Field:
        entity, fields, statement = self.mapping.record, self.record.fields, self.mapping.statement
        parts: dict[str, tuple[Getter, str]] = {}
        for name in entity.fingerprint:
            if name not in entity.values:
                parts[name] = itemgetter(self._slots.value(name, "identifier")), "string"
            elif one := self._field(entity, name, masking=False):
                parts[name] = one.get, "time" if entity.values[name].read_as == "time" else one.attribute.type
            else:
                parts[name] = _nothing, "string"
        get = fingerprint(parts, statement, self.account)
        first = entity.fingerprint[0]
        return replace(self.record.key, get=get, column=fields[first].column if first in fields else first)

    def _find_own_places(self) -> None:
        common = {*self.record.key.places, *self.inherited}
        for kind in self.parts:
            places = {place for one in (kind.key, *kind.fields.values()) for place in one.places}
            kind.own_places = sorted(places - common or places)

    @property
    def kinds(self) -> list[Kind]:
        return [self.record, *self.parts, *self.shared]

    @property
    def covers(self) -> set[str]:
        """What the table speaks of, as catalogue/covers has it. A part's key stands for the set of parts."""
        pairs = [(kind.key.ident, ident) for kind in self.kinds for ident in kind.fields]
        pairs += [(kind.key.ident, kind.key.ident) for kind in self.parts if not kind.partial]
        return {" ".join(pair) for pair in pairs}

    def _kind(self, name: str, entity: Entity) -> Kind:
        key = self._attributes[entity.key]
        if not key.identity or key.type == "ref":
            raise self._fault(entity.key, 'a key must be an attribute with unique = "identity"')
        if key.type != "string" and self.mapping.is_numbered(name):
            raise self._fault(entity.key, "the key of a numbered entity must be a string")
        if key.type != "string" and (entity.fingerprint or (self.account and entity is self.mapping.record)):
            raise self._fault(entity.key, "a fingerprint, or a key within an account, must be a string")
        column = next(iter(entity.values[entity.key].columns), None)
        absent = Field(entity.key, key, column, _nothing, (), *[False] * 3)
        explode = self.mapping.explode
        has_no_items = entity.part_of and explode and not self._has_columns_under(explode)
        found = absent if has_no_items or entity.fingerprint else self._field(entity, entity.key) or absent
        if account := self.account if entity is self.mapping.record or entity.part_of else None:
            found = replace(found, get=_changed(found.get, lambda text: f"{account}/{text}"))
        return Kind(
            key=found,
            numbered=self.mapping.is_numbered(name),
            is_part=entity.part_of is not None,
            partial=entity.partial,
            tests=[self._slots.test(condition) for condition in entity.when],
        )

    def _has_columns_under(self, path: str) -> bool:
        return any(header.startswith(f"{path}.") for header in self.layout.table.headers)

    def _check(self, value: Value, ident: str) -> None:
        attribute = self._attributes[ident]
        if (attribute.type == "ref") != (value.entity is not None):
            raise self._fault(ident, "refs, and only refs, take their value from { entity = ... }")
        if value.multiply and attribute.type != "decimal":
            raise self._fault(ident, "only a decimal can be multiplied")
        if (value.join or value.constant) and attribute.type not in (
            "string",
            "decimal" if value.constant else "",
        ):
            raise self._fault(ident, "join gives a string, and constant a string or a decimal")
        if value.fixed and (attribute.many or attribute.type not in ("string", "date")):
            raise self._fault(ident, "only a single string or date can be fixed")
        for option, type_ in {
            "debit": "decimal",
            "sign": "decimal",
            "sum": "decimal",
            "time": "instant",
            "mask": "string",
        }.items():
            if getattr(value, option) and attribute.type != type_:
                raise self._fault(ident, f"`{option}` is only for an attribute of type {type_}")

    def _field(self, entity: Entity, ident: str, *, masking: bool = True) -> Field | None:
        value, attribute = entity.values[ident], self._attributes[ident]
        self._check(value, ident)
        lenient = value.lenient
        if value.sum:
            return self._sum(value, ident)
        if value.entity:
            target = self._kinds[value.entity]
            get, places, column = _referring(target), target.key.places, target.key.column
            lenient = lenient or target.key.lenient
        elif value.constant:
            get, places, column = (lambda _: value.constant), (), None
        elif (
            combine := credit_less_debit if value.debit else signed if value.sign else value.time and instant
        ):
            if self.layout.index(value.columns[0]) is None and not value.debit:
                return None
            (get, places), column = combine(value, self._slots), self._slots.name(value.columns[0])
        else:
            present = [column for column in value.columns if self.layout.index(column) is not None]
            places = tuple(self._place(entity, ident, column) for column in value.columns) if present else ()
            get = _getter(value, places) if places else _nothing
            column = self._slots.name(present[0]) if present else None
        if not places and not value.constant:
            return None
        if value.read_as == "lowercase":
            get = _changed(get, str.lower)
        if value.mask and masking:
            get = _changed(get, self._mask)
        if tests := [self._slots.test(condition) for condition in value.when]:
            get = _only_when(tests, get)
        return Field(ident, attribute, column, get, places, value.required, lenient, value.fixed)

    def _sum(self, value: Value, ident: str) -> Field | None:
        present = [column for column in value.columns if self.layout.index(column) is not None]
        if not present:
            return None
        self.sums.append((place := self._slots.spare(), sum_of_rows(value, self._slots)))
        column, options = self._slots.name(present[0]), (value.required, value.lenient, value.fixed)
        return Field(ident, self._attributes[ident], column, itemgetter(place), (place,), *options)

    def _place(self, entity: Entity, ident: str, column: str) -> int:
        value, attribute = entity.values[ident], self._attributes[ident]
        kind: str = attribute.type
        if kind == "string":
            kind = "identifier" if attribute.identity or value.read_as else "text"
            if value.read_as in ("currency", "time") or ident == "core/currency":
                kind = "time" if value.read_as == "time" else "currency"
            # A date in a key must not depend on how the file spells it.
            if value.join and self._type_read(column) == "date":
                kind = "date"
        barcode = value.read_as == "barcode"
        return self._slots.value(column, cast("ValueKind", kind), barcode=barcode, blank=value.blank)

    def _type_read(self, column: str) -> str | None:
        entities = self.mapping.entity.values()
        idents = (
            ident
            for entity in entities
            for ident, value in entity.values.items()
            if value.column == column and value.read_as != "time"
        )
        return next((self._attributes[ident].type for ident in idents), None)

    def _date_kind(self, column: str) -> ValueKind:
        has_time_beside = any(
            value.time and value.column == column for value in self.mapping.record.values.values()
        )
        return "date" if self._type_read(column) == "date" or has_time_beside else "instant"

    def _fault(self, ident: str, rule: str) -> MappingError:
        return MappingError(f"The mapping {self.mapping.name} cannot give {ident}: {rule}.")


def _nothing(cells: list[Cell]) -> None:
    return None


def _changed(get: Getter, change: Callable[[str], str]) -> Getter:
    return lambda cells: change(text) if type(text := get(cells)) is str else text


def _only_when(tests: list[int], get: Getter) -> Getter:
    return lambda cells: get(cells) if all(cells[test] for test in tests) else None


def _referring(target: Kind) -> Getter:
    ident, get = target.key.ident, target.key.get

    def refer(cells: list[Cell]) -> Cell:
        key = get(cells)
        return (ident, key) if type(key) is str else key

    return _only_when(target.tests, refer) if target.tests else refer


def _getter(value: Value, places: tuple[int, ...]) -> Getter:
    if len(places) == 1:
        return itemgetter(places[0])
    pick = itemgetter(*places)
    if value.first:
        return lambda cells: next((cell for cell in pick(cells) if cell is not None), None)

    def combine(cells: list[Cell]) -> Cell:
        picked = pick(cells)
        for cell in picked:
            if type(cell) is list:
                return cell
        if value.join:
            return picked[0] and value.separator.join(filter(None, picked))
        return None if None in picked else format(reduce(EXACT.multiply, map(Decimal, picked)), "f")

    return combine
