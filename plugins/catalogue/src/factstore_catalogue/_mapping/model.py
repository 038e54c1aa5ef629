"""The mapping format. docs/mappings.md is its manual.

    name = "acme-returns"
    source = "Acme returns portal"
    personal = ["Buyer", "Buyer e-mail"]

    [[attribute]]                       # registered by the first load
    ident = "return/number"
    type = "string"
    unique = "identity"
    doc = "The number of a customer's return."

    [entity.return]                     # the first entity is the record: rows are grouped by its key
    key = "return/number"
    values."return/number" = "RMA"      # a column; how it is read follows from the attribute's type
    values."return/sku" = { entity = "sku" }

    [entity.sku]                        # an entity that is only referred to needs only its key
    key = "sku/code"
    values."sku/code" = "SKU"

Columns are named as in `Table.names`, and compared by `header_key`.
"""

import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, StringConstraints, model_validator

from .._tables import header_key

Name = Annotated[str, StringConstraints(min_length=1)]
Ident = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_]+/[a-z0-9_]+$")]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Condition(_Strict):
    """A test of one cell. Patterns ignore case and may hold *; "" is a blank cell or a missing column."""

    column: Name
    is_: list[str] | None = Field(None, alias="is")
    is_not: list[str] | None = None
    repeats: bool | None = None  # whether a different row of the file has the same value

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if [self.is_, self.is_not, self.repeats].count(None) != 2:
            raise ValueError("give either `is` or `is_not`, or else `repeats`")
        return self


class Skip(Condition):
    """Rows that are left out on purpose, and counted in the report under `reason`."""

    reason: Name


class Total(_Strict):
    """A column that must add up to the file's last total row, or to the number in `stated_in`."""

    column: Name
    stated_in: Name | None = None


class ListSum(_Strict):
    """A further column of a JSON table: the sum of a number that the items of a record's list have."""

    of: Annotated[str, StringConstraints(pattern=r"^[^.]+(\.[^.]+)+$")]  # a dotted path, through any lists
    where: dict[Name, str] = {}  # only items with these values count
    same: list[Name] = []  # it is blank if an item differs from the record in one of these


class Statement(_Strict):
    """The record's attributes that make it a line of a bank's or a payment provider's statement."""

    date: Ident
    amount: Ident
    balance: Ident | None = None  # after the line
    fee: Ident | None = None  # which may move the balance too
    includes_fee: bool | None = None  # whether the amount does, where no invoice or balance shows that
    per: list[Name] = []  # columns, such as a currency, with a balance for each of their values
    currency: Annotated[str, StringConstraints(pattern="^[A-Z]{3}$")] | None = None  # of lines that name none
    is_bank: bool | None = None  # whether its lines pay invoices, where its columns don't show that

    @property
    def idents(self) -> dict[str, str]:
        """The attributes that it names, by their role."""
        roles = {"date": self.date, "amount": self.amount, "balance": self.balance, "fee": self.fee}
        return {role: ident for role, ident in roles.items() if ident is not None}


class Value(_Strict):
    """Where one attribute's value comes from. A plain string is short for `{ column = "..." }`."""

    column: Name | None = None
    first: list[Name] = []  # the first of these columns that is filled
    join: list[Name] = []  # the filled ones, with `separator` between; blank if the first is
    multiply: list[Name] = []
    sum: list[Name] = []  # these columns, over all the rows of the record
    constant: Name | None = None
    entity: Name | None = None  # a ref to another entity of the same row
    fingerprint: list[Name] = []  # a key made of the entity's other attributes, and of columns
    debit: Name | None = None  # with `credit`: what came in, less what went out
    credit: Name | None = None

    stated_in: Name | None = None  # a column that, where it is filled, gives the `sum` itself
    sign: Name | None = None  # a column that says debit or credit
    minus: list[str] = []  # its marks, beside the usual ones
    plus: list[str] = []
    time: Name | None = None  # columns that make an instant of the date in `column`
    zone: Name | None = None
    mask: bool = False  # personal data in the text gives way to a placeholder
    separator: str = "/"
    blank: list[str] = []  # texts that stand for no value
    when: list[Condition] = []
    read_as: Literal["identifier", "barcode", "currency", "time", "lowercase"] | None = None
    required: bool = False  # a blank rejects the row
    lenient: bool = False  # a bad cell is reported and left out, and the rest of its row loads
    fixed: bool = False  # if the store has another value, this is a different record under the same key

    @model_validator(mode="before")
    @classmethod
    def _from_column_name(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        origins = (self.column, self.first, self.join, self.multiply, self.constant, self.entity)
        if sum(map(bool, (*origins, self.sum, self.fingerprint, self.debit))) != 1:
            raise ValueError(
                "give exactly one of column, first, join, multiply, sum, constant, entity, fingerprint and debit"
            )
        needs = {"debit": "credit", "credit": "debit", "sign": "column", "time": "column", "zone": "time"}
        for given, needed in (needs | {"minus": "sign", "plus": "sign", "stated_in": "sum"}).items():
            if getattr(self, given) and not getattr(self, needed):
                raise ValueError(f"`{given}` needs `{needed}`")
        return self

    @property
    def columns(self) -> list[str]:
        named: tuple[str | None, ...] = (
            self.column,
            self.debit,
            self.credit,
            self.sign,
            self.time,
            self.zone,
        )
        named += (*self.sum, self.stated_in)
        return list(filter(None, named)) or self.first or self.join or self.multiply


class Email(_Strict):
    """An e-mail column, compared in memory and never stored.

    Alone, it makes the entity an account. With `ref` and `to`, the entity gets a `ref` to the account
    that has the same address, among those whose key is `to`.
    """

    column: Name
    ref: Ident | None = None
    to: Ident | None = None

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if (self.ref is None) != (self.to is None):
            raise ValueError("give both `ref` and `to`, or neither")
        return self


class Entity(_Strict):
    """One kind of entity that a row yields."""

    key: Ident  # the identity attribute, among `values`, that names it
    values: dict[Ident, Value]
    numbered: bool = False  # each row is an entity of its own, and a repeated key gets /2, /3
    part_of: Name | None = None  # the record, which it points at with core/part_of. Parts are numbered.
    partial: bool = False  # a file may hold only some of a record's parts, so absent ones are not removed
    when: list[Condition] = []
    email: Email | None = None
    alike: list[Ident] = []  # if most of these differ from the stored record's, the key names two records

    @model_validator(mode="after")
    def _has_its_key(self) -> Self:
        if self.key not in self.values or not (self.values[self.key].columns or self.fingerprint):
            raise ValueError(f"`values` must say which column holds the key, {self.key}")
        if self.values[self.key].mask:
            raise ValueError("a key cannot be masked; make it a fingerprint")
        if any(value.fingerprint for ident, value in self.values.items() if ident != self.key):
            raise ValueError("only the key can be a fingerprint")
        if self.key in self.fingerprint:
            raise ValueError("a fingerprint cannot be made of itself")
        if unknown := [ident for ident in self.alike if ident not in self.values]:
            raise ValueError(f"`alike` names {unknown[0]}, which is not among `values`")
        return self

    @property
    def fingerprint(self) -> list[str]:
        return self.values[self.key].fingerprint


class Match(_Strict):
    """Two attributes whose values are compared. Of several in `from`, the first that an entity has counts."""

    from_: list[Ident] = Field(alias="from", min_length=1)
    to: Ident
    compare: Literal["code", "barcode"] = "code"
    suffixes: list[Name] = []  # words that may follow a code, or lead it, without making it another


class Link(_Strict):
    """Points each entity that has `of` at the one entity that matches it, whichever files they came in."""

    of: Ident
    ref: Ident  # core/same_as says that the two are one thing
    match: list[Match] = Field(min_length=1)
    through: list[Ident] = []  # entities that share a value of one of these share the link
    known_by: Ident | None = None  # only entities with this attribute are targets, and they get no link
    review_unmatched: bool = True


class Label(_Strict):
    """Gives an identity to the first, by `of`, among the entities that claim the same value in `from`."""

    attribute: Ident
    from_: Ident = Field(alias="from")
    of: Ident


class Mapping(_Strict):
    """How to recognise one layout, and what its rows say."""

    name: Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_.-]{0,99}$")]
    source: Name  # the system of record, for core/authoritative_source
    doc: str = ""
    pack: Name | None = None  # that registers its attributes
    draft: bool = False  # its attributes are its own, whatever a store has under such names

    # A file has the layout if it has each column that a value reads, but for the optional ones.
    optional: list[Name] = []
    needs: list[Name] = []  # further columns that it must have
    unless: list[Name] = []  # columns that rule it out
    aliases: dict[Name, list[Name]] = {}
    personal: list[Name] = []  # never read into a value; * is a wildcard

    columns: list[Name] = []  # their names, if the file has no header
    preamble: list[Name] = []  # labels above the header, whose values serve as columns
    heading: Name | None = None  # a column that is filled on a row of its own, for the rows below it
    inherit: list[Name] = []  # columns that are filled on only one row of a record
    explode: Name | None = None  # the JSON list that gives a record's rows
    list_sums: dict[Name, ListSum] = {}
    quotes: bool = True  # false for tab-separated text in which a quote is only a character
    day_first: bool | None = None  # these three apply where the file and the user leave it open
    decimal_comma: bool | None = None
    timezone: Name | None = None
    usually_day_first: bool | None = None  # applies only if the file's dates bear it out

    exported_at: list[Name] = []  # the export's date is the latest time in these columns
    skip: list[Skip] = []
    total: list[Total] = []
    statement: Statement | None = None

    attribute: list[dict[str, Any]] = []  # as for register_attribute
    entity: dict[Name, Entity] = Field(min_length=1)
    link: list[Link] = []
    label: list[Label] = []

    _text: str = PrivateAttr("")

    @classmethod
    def from_toml(cls, text: str) -> Self:
        mapping = cls.model_validate(tomllib.loads(text))
        mapping._text = text
        return mapping

    @property
    def text(self) -> str:
        return self._text

    @property
    def record(self) -> Entity:
        return next(iter(self.entity.values()))

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if problems := [*self._problems(), *self._record_problems()]:
            raise ValueError("; ".join(problems))
        return self

    def _problems(self) -> Iterator[str]:
        record = next(iter(self.entity))
        for name, entity in self.entity.items():
            if entity.part_of is not None and (name == record or entity.part_of != record):
                yield f"entity.{name}: only the first entity, {record}, can have parts"
            if entity.part_of is not None and self.entity[record].numbered:
                yield f"entity.{record} is numbered, so it cannot have parts"
            if entity.numbered and name != record and entity.part_of is None:
                yield f"entity.{name}: only the first entity and its parts can be numbered"
            if entity.when and name == record:
                yield f"entity.{name} comes from every row. Leave rows out with [[skip]]"
            if entity.email and self.is_numbered(name):
                yield f"entity.{name} is numbered, so it cannot have an email"
            for ident, value in entity.values.items():
                where = f"entity.{name}.values.{ident}"
                if value.entity and (value.entity not in self.entity or self.is_numbered(value.entity)):
                    yield f"{where}: there is no entity {value.entity} to refer to, or it is numbered"
                if value.sum and (name != record or entity.numbered):
                    yield f"{where}: only the first entity can have a sum, and not if it is numbered"
                yield from (
                    f"{where}: {c} is listed as personal" for c in value.columns if self.is_personal(c)
                )
        if not all(isinstance(spec.get("ident"), str) for spec in self.attribute):
            yield "each [[attribute]] needs an ident"

    def _record_problems(self) -> Iterator[str]:
        if any(entity.fingerprint or entity.alike for entity in list(self.entity.values())[1:]):
            yield "only the first entity can have a fingerprint or `alike`"
        for role, ident in self.statement.idents.items() if self.statement else ():
            if ident not in self.record.values:
                yield f"statement.{role}: {ident} is not among the first entity's values"

    def is_numbered(self, name: str) -> bool:
        return self.entity[name].numbered or self.entity[name].part_of is not None

    def is_personal(self, column: str) -> bool:
        key = header_key(column)
        emails = [entity.email.column for entity in self.entity.values() if entity.email]
        return any(
            fnmatchcase(key, header_key(pattern).replace("[", "[[]")) for pattern in (*self.personal, *emails)
        )

    @property
    def required_columns(self) -> list[str]:
        read = [
            c for entity in self.entity.values() for value in entity.values.values() for c in value.columns
        ]
        read += [name for name in self.record.fingerprint if name not in self.record.values]
        optional = set(map(header_key, self.optional))
        return [c for c in dict.fromkeys([*read, *self.needs]) if header_key(c) not in optional]
