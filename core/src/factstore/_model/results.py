"""What the SDK's calls return."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, TypeAlias

from .errors import QueryError
from .values import DECODERS

# An ID, "tmp:name", "tmp:tx" or a lookup such as ["po/number", "PO-7"].
EntityRef: TypeAlias = int | str | Sequence[Any]
# A transaction ID, an instant or a date, or one of them as text.
Point: TypeAlias = int | datetime | date | str


@dataclass(frozen=True, slots=True)
class Attribute:
    """A registered attribute. `facts` holds what else is stated about it, by attribute.

    `role` is the one that its pack's manifest gives it, such as "evidence" or "bookkeeping".
    """

    ident: str
    type: str
    cardinality: str
    unique: str
    doc: str
    replaced_by: str | None
    writable_by: str
    e: int
    facts: Mapping[str, Any] = field(compare=False, repr=False)
    score: float | None = None
    role: str | None = None

    def parse(self, text: str) -> Any:
        """The value that a text from `facts`, `factstore.log` or `factstore.claims` stands for."""
        return DECODERS[self.type](text)


@dataclass(frozen=True, slots=True)
class Fact:
    """One assertion or retraction. An entity that doesn't exist yet appears as the call named it."""

    e: Any
    a: str
    v: Any
    op: str = "assert"


@dataclass(frozen=True, slots=True)
class Guard:
    """Makes `transact` fail if a fact on these attributes or entities was logged after `basis`."""

    basis: int
    attributes: Sequence[str] = ()
    entities: Sequence[int] = ()


@dataclass
class TransactResult:
    """What a call to `transact` did, or would do. `tx` is None if nothing was written.

    In a call with a source, `outranked` lists the facts whose value another claim keeps from being current,
    or that are upcoming. `derived` are those of `facts` that the call did not give, but that follow from its claims.
    """

    tx: int | None
    at: datetime | None
    tempids: dict[str, int]
    lookups: list[dict[str, Any]] = field(init=False)
    facts: list[Fact] = field(init=False)
    unchanged: list[int] = field(init=False)
    dry_run: bool
    errors: list[dict[str, Any]]
    unknown_attributes: list[str]
    outranked: list[int] = field(default_factory=list)
    derived: list[Fact] = field(default_factory=list)

    def _defer(self, **builders: Callable[[], list[Any]]) -> "TransactResult":
        self._builders = builders
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    if not TYPE_CHECKING:
        # A bulk load rarely looks at the long lists, so each is built on first use.
        def __getattr__(self, name: str) -> list[Any]:
            if name not in ("lookups", "facts", "unchanged"):
                raise AttributeError(f"'TransactResult' object has no attribute {name!r}")
            return self.__dict__.setdefault(name, self._builders[name]())


@dataclass
class LoadResult:
    """How many `batches` and `facts` a load was given, how many facts were `unchanged`, and what it wrote."""

    batches: int
    transactions: list[int]
    facts: int
    unchanged: int


@dataclass(frozen=True, slots=True)
class LeftAlone:
    """A value that a revert did not undo, and why."""

    e: int
    a: str
    v: Any
    reason: str


@dataclass(frozen=True)
class RevertResult:
    """`reverted` lists the transactions, and `facts` the changes that undo them. `tx` is the revert's own, or None."""

    tx: int | None
    reverted: list[int]
    facts: list[Fact] = field(repr=False)
    left: list[LeftAlone]
    dry_run: bool


@dataclass(frozen=True)
class MoveResult:
    """How many current and upcoming `values` moved, and how many earlier ones were `left_out` as unfit."""

    tx: int | None
    values: int
    left_out: int
    dry_run: bool


@dataclass(frozen=True)
class ToErase:
    """How many of an entity's logged `facts` an excision would erase, by attribute, and `rows`, by pack's table.

    The first of an excision's has `mentioned_in`: the `e` and `title` of documents that stay and speak of what goes.
    """

    e: int
    facts: dict[str, int]
    rows: dict[str, int]
    mentioned_in: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class QueryResult:
    """A query's answer, as of the transaction `as_of`. `truncated` says that rows were left out."""

    columns: list[str]
    rows: list[list[Any]]
    truncated: bool
    as_of: int
    notes: list[str] = field(default_factory=list)

    def dicts(self) -> list[dict[str, Any]]:
        """The rows, each as a dict by column. Two columns of one name raise QueryError."""
        if repeated := sorted({name for name in self.columns if self.columns.count(name) > 1}):
            raise QueryError(
                f"Several columns are named {repeated[0]}. Give each a name of its own, with AS."
            )
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


@dataclass(frozen=True)
class RegisterResult:
    """What registering did. `notes` says where an existing attribute differs from the spec given for it."""

    tx: int | None
    registered: list[str]
    existing: list[str]
    notes: list[str]


@dataclass(frozen=True, slots=True)
class NearMatch:
    """An attribute that is much like a new one. Similarities run from 0 to 1."""

    ident: str
    doc: str
    name_similarity: float
    doc_similarity: float


@dataclass(frozen=True)
class AttributeUsage:
    """How much an attribute is used, counting the values of those that it replaced, which are in `includes`."""

    ident: str
    type: str
    cardinality: str
    entities: int
    values: int
    includes: list[str]


@dataclass(frozen=True)
class Signature:
    """How many entities have exactly these attributes. `id` holds within one result."""

    id: str
    attributes: list[str]
    entities: int


@dataclass(frozen=True)
class RefLink:
    """How many refs lead from entities of one signature to entities of another."""

    attribute: str
    source: str
    target: str
    count: int


@dataclass(frozen=True)
class Stats:
    """What the store holds, as of `tx`."""

    tx: int
    entities: int
    attributes: list[AttributeUsage]
    signatures: list[Signature]
    refs: list[RefLink]
    omitted_signatures: int
    omitted_entities: int


@dataclass(frozen=True)
class Column:
    """A kind's column, and the attribute whose values it has."""

    name: str
    attribute: str
    type: str
    is_array: bool
    doc: str


@dataclass(frozen=True)
class Kind:
    """A kind of thing, whose `count` entities are the rows of `kinds.NAME`.

    `origin` is "pack", "namespace" or "shape", and `title` the name that a person confirmed, if any.
    An entity is of the kind if it has all of `needs`, or where that is empty, one of `keys`.
    People know it by the first key that it has.
    """

    name: str
    origin: str
    title: str | None
    doc: str | None
    keys: list[str]
    needs: list[str]
    columns: list[Column]
    count: int

    def includes(self, attributes: Collection[str]) -> bool:
        """Whether an entity with these attributes is of this kind."""
        if self.needs:
            return all(ident in attributes for ident in self.needs)
        return any(ident in attributes for ident in self.keys)


@dataclass(frozen=True)
class Transaction:
    """Who wrote, and when. `omitted_facts` counts those that a limit left out of `facts`."""

    tx: int
    actor: int
    actor_name: str
    at: datetime
    facts: list[Fact]
    omitted_facts: int = 0


@dataclass(frozen=True)
class Changes:
    """A page of the feed. Pass `cursor` as the next `since`; `more` says that there is one now."""

    transactions: list[Transaction]
    cursor: int
    more: bool


@dataclass(frozen=True, slots=True)
class Claim:
    """A source's word, recorded in `tx`, that an entity has a value."""

    e: int
    a: str
    v: Any
    source: int
    counts_from: datetime
    valid_from: datetime | None
    tx: int


@dataclass(frozen=True)
class Value:
    """A value and why it is there: `tx_facts` are the facts about its transaction. Plugins fill `notes`.

    `claims` are the highest of the standing sources that give it. `duplicate` is the merged entity that has it, if any.
    """

    a: str
    v: Any
    op: str
    tx: int
    actor: int
    actor_name: str
    at: datetime
    tx_facts: list[Fact]
    notes: dict[str, Any] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    duplicate: int | None = None

    def further_claims(self, attribute: Attribute) -> list[Claim]:
        """The claims worth showing beside it: those that its transaction's evidence and its notes don't repeat.

        Every source that speaks of an entity claims its key. So a key gets one, and only if no cited source does.
        """
        cited = {fact.v for fact in self.tx_facts if fact.a == "core/evidence"}
        sources = {claim.source for claim in self.claims}
        if sources == cited:
            return []
        notes = (item for note in self.notes.values() if isinstance(note, list) for item in note)
        noted = [note.get("document") for note in notes if isinstance(note, dict) and "v" not in note]
        further = [claim for claim in self.claims if claim.source not in noted]
        if attribute.unique == "identity":
            return [] if sources & cited else further[:1]
        return further


@dataclass(frozen=True)
class Referrers:
    """`count` entities refer to this one through attribute `a`; `entities` holds the first of them.

    With `duplicate`, they refer to that entity, which is merged into this one.
    """

    a: str
    count: int
    entities: list[int]
    duplicate: int | None = None


@dataclass(frozen=True)
class Entity:
    """One entity, as of a transaction.

    `related` describes the other entities that appear: all values of those that transactions cite,
    and the identities of the rest. `omitted` counts, by attribute, the values that a limit left out.

    `duplicates` are merged into this one. Their values are among `values` where it has none of its own or
    takes many, and otherwise `shadowed`. `upcoming` claims are valid from a later time.

    It also reads like a dict of its values: `entity["po/etd"]`.
    """

    e: int
    as_of: int
    values: list[Value]
    referrers: list[Referrers]
    related: dict[int, dict[str, Any]]
    omitted: dict[str, int]
    upcoming: list[Claim] = field(default_factory=list)
    duplicates: list[int] = field(default_factory=list)
    shadowed: list[Value] = field(default_factory=list)
    # What the store's vocabulary says. Without annotations they are no fields, and stay out of its JSON.
    _many = frozenset[str]()
    _same_as = ""

    def __getitem__(self, ident: str) -> Any:
        """Its value of an attribute, or the list of them if that takes many. With none, it raises KeyError."""
        held = self._held(ident)
        if not held:
            raise KeyError(ident)
        if ident not in self._many:
            return held[0]
        if ident in self.omitted:
            raise QueryError(
                f"The entity has more values of {ident} than were read. Read it with limit=None."
            )
        return sorted(set(held))

    def __contains__(self, ident: str) -> bool:
        return bool(self._held(ident))

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> list[str]:
        """The attributes that it has a value of. So `dict(entity)` has them all."""
        return [ident for ident in dict.fromkeys(value.a for value in self.values) if ident in self]

    def get(self, ident: str, default: Any = None) -> Any:
        return self[ident] if ident in self else default  # noqa: SIM401

    def _held(self, ident: str) -> list[Any]:
        """Its own values first, then the nearest duplicate's. With history, each value's last entry decides."""
        entries = [value for value in self.values + self.shadowed if value.a == ident]
        entries.sort(
            key=lambda value: (
                [None, *self.duplicates].index(value.duplicate),
                value.tx,
                value.op == "assert",
            )
        )
        last = {
            (value.duplicate, value.v): value
            for value in entries
            if not (value.duplicate and ident == self._same_as)
        }
        return [value.v for value in last.values() if value.op == "assert"]
