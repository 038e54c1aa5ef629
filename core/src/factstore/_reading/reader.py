"""Reads at one fixed transaction, keeping note of what was read."""

from collections.abc import Iterable, Sequence
from typing import Any

from .._model import limits
from .._model.errors import QueryError
from .._model.results import Attribute, EntityRef, Guard, QueryResult
from .._model.values import BadValue, encode_id, plain_array, show, text_array
from .._postgres.session import Session
from .._vocabulary.catalog import UnknownAttribute, Vocabulary
from .arguments import transaction_at
from .query import Parameters, all_rows, bind, run_query_on


class Reader:
    """Reads the store as of one transaction, the newest at its first read.

    The kernel gives one to validators and excision hooks, and guards the write on whatever they
    read through it.
    """

    def __init__(self, session: Session, as_of: int | None = None) -> None:
        self._session = session
        self._as_of = as_of
        self._attributes: set[str] = set()
        self._entities: set[int] = set()

    @property
    def as_of(self) -> int:
        if self._as_of is None:
            self._as_of = transaction_at(self._session, None)
        return self._as_of

    def resolve(self, references: Iterable[EntityRef]) -> list[int | None]:
        """The ID that each reference names, or None. Temporary IDs name nothing yet."""
        given = list(references)
        try:
            try:
                return self._resolve(self._session.cached_vocabulary(), given)
            except BadValue:
                return self._resolve(self._session.vocabulary(), given)
        except BadValue as problem:
            raise QueryError(f"Cannot find the entity: {problem}.") from None

    def _resolve(self, vocabulary: Vocabulary, given: list[Any]) -> list[int | None]:
        found: list[int | None] = [None] * len(given)
        places, idents, keys = [], [], []
        for place, reference in enumerate(given):
            if isinstance(reference, int):
                found[place] = reference if int(encode_id(reference)) <= self.as_of else None
            elif not (isinstance(reference, str) and reference.startswith("tmp:")):
                attribute, key = vocabulary.lookup(reference)
                places.append(place)
                idents.append(attribute.ident)
                keys.append(key)
        if places:
            parameters = [text_array(idents), text_array(keys), self.as_of]
            holders = self._session.value("SELECT factstore.resolve(%s, %s, %s)", parameters)
            for place, ident, entities in zip(places, idents, holders, strict=True):
                if len(entities) > 1:
                    raise QueryError(
                        f"{show(given[place])} named several entities then: {entities}. Use an ID."
                    )
                if entities:
                    found[place] = entities[0]
                else:
                    self._attributes.add(ident)
        self._entities.update(e for e in found if e is not None)
        return found

    def values(self, entities: Iterable[int], attribute: str) -> dict[int, list[Any]]:
        """An attribute's values, for each of these entities that has any."""
        wanted = set(entities)
        if not wanted:
            return {}
        vocabulary = self._session.cached_vocabulary()
        try:
            if attribute not in vocabulary.attributes:
                (vocabulary := self._session.vocabulary()).named(attribute)
        except UnknownAttribute as problem:
            raise QueryError(f"Cannot read an {problem}.") from None
        self._entities |= wanted
        found: dict[int, list[Any]] = {}
        for e, number, text, *_ in facts_about(
            self._session, wanted, [vocabulary.numbers[attribute]], self.as_of
        ):
            found.setdefault(e, []).append(vocabulary.decode(number, text)[1])
        return found

    def query(self, sql: str, params: Parameters = None, *, reads: Sequence[str]) -> QueryResult:
        """Like `Store.query`, but never truncated. `reads` lists the attributes that the SQL reads."""
        self._attributes.update(reads)
        statement = bind(self._session, sql, params)
        bounds = limits.LARGEST_ID, limits.ALL_ROWS_BYTES
        return all_rows(run_query_on(self._session, statement, str(self.as_of), *bounds))

    def _guard(self) -> Guard | None:
        if not (self._attributes or self._entities):
            return None
        return Guard(self.as_of, sorted(self._attributes), sorted(self._entities))


def facts_about(
    session: Session,
    entities: Iterable[int],
    numbers: Iterable[int] | None,
    as_of: int,
    history: bool = False,
    most: int | None = None,
) -> list[list[Any]]:
    """Rows of entity, attribute number, text, tx, op, and the count of the entity's rows for that attribute."""
    wanted = None if numbers is None else plain_array(numbers)
    rows: list[list[Any]] = session.value(
        "SELECT factstore.facts_about(%s, %s, %s, %s, %s)",
        [plain_array(entities), wanted, as_of, history, most],
    )
    return rows


def former_holders(session: Session, attribute: Attribute, key: str) -> list[int]:
    """The entities with no key to which a source would bring this one back, newest first."""
    return [e for (e,) in session.read("SELECT factstore.former_holders(%s, %s)", [attribute.ident, key])]
