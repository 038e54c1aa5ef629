"""`put`: entities given as dicts, turned into the facts that make them so."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .._model.errors import Conflict, QueryError, TransactError
from .._model.results import Attribute, Entity, Guard, TransactResult
from .._model.values import DECODERS, BadValue, encoder, show
from .._postgres.session import Session
from .._reading.arguments import settled_transaction_at
from .._reading.duplicates import merged_into
from .._reading.reader import Reader
from .._sdk.retry import retry_on_conflict
from .._vocabulary.catalog import Vocabulary
from .call import listed
from .transact import check, combined, refused, refusing_bad_values, transact

_DEEPEST = 20


@dataclass
class _Replacement:
    """An entity's attribute that is to have these values and no others. `place` is its dict's, in the input."""

    place: int
    e: Any
    attribute: Attribute
    values: list[Any]


class _Plan:
    """The facts for some dicts. `places` has, for each fact, the position of the outermost dict that gave it."""

    def __init__(self, vocabulary: Vocabulary, entities: list[Any]) -> None:
        self._vocabulary = vocabulary
        self.facts: list[dict[str, Any]] = []
        self.places: list[int] = []
        self.problems: list[dict[str, Any]] = []
        self.replacements: list[_Replacement] = []
        for place, entity in enumerate(entities):
            try:
                self._add(place, entity, 0)
            except BadValue as problem:
                self.problems.append({"index": place, "message": f"{problem}."})

    def _add(self, place: int, entity: object, depth: int) -> Any:
        """Returns how facts name the entity."""
        if isinstance(entity, Entity):
            entity = {"e": entity.e, **entity}
        if not isinstance(entity, Mapping):
            raise BadValue(f'expected a dict such as {{"po/number": "PO-7"}}, got {show(entity)}')
        if depth > _DEEPEST:
            raise BadValue(f"dicts nest over {_DEEPEST} deep. Name the inner ones by lookup")
        given = {ident: v for ident, v in entity.items() if ident != "e"}
        e = entity["e"] if "e" in entity else self._lookup(place, given, depth)
        for ident, value in given.items():
            if ident not in self._vocabulary.attributes:
                self._state(place, e, ident, "")  # the write reports it, with the nearest names
                continue
            attribute = self._vocabulary.attributes[ident]
            values = [self._value(place, attribute, one, depth) for one in _each_of(attribute, value)]
            for one in values:
                self._state(place, e, ident, one)
            if attribute.cardinality == "many" or not values:
                self.replacements.append(_Replacement(place, e, attribute, values))
        return e

    def _lookup(self, place: int, given: dict[Any, Any], depth: int) -> list[Any]:
        for ident, value in given.items():
            attribute = self._vocabulary.attributes.get(ident)
            if attribute and attribute.unique == "identity" and (keys := _each_of(attribute, value)):
                return [ident, self._value(place, attribute, keys[0], depth)]
        for ident in given:
            self._vocabulary.named(ident)
        raise BadValue(
            'nothing says which entity this is. Give it an identity attribute, or "e": an ID, a lookup or "tmp:name"'
        )

    def _value(self, place: int, attribute: Attribute, value: object, depth: int) -> Any:
        is_nested = attribute.type == "ref" and isinstance(value, Mapping)
        return self._add(place, value, depth + 1) if is_nested else value

    def _state(self, place: int, e: object, ident: object, v: object, **op: str) -> None:
        self.facts.append({"e": e, "a": ident, "v": v, **op})
        self.places.append(place)

    def retract_the_rest(self, reader: Reader) -> None:
        """Adds a retraction of each value that the dicts leave out. Its duplicates' values count as an entity's own."""
        found = reader.resolve(replacement.e for replacement in self.replacements)
        by_attribute = defaultdict(list)
        for e, replacement in zip(found, self.replacements, strict=True):
            if e:
                by_attribute[replacement.attribute].append((e, replacement))
            elif isinstance(replacement.e, int):
                self.problems.append(
                    {"index": replacement.place, "message": f"there is no entity {replacement.e}."}
                )
        duplicates = merged_into(reader, self._vocabulary, set(filter(None, found)))
        for attribute, replacements in by_attribute.items():
            wanted = [v for _, replacement in replacements for v in replacement.values]
            stored = iter(
                reader.resolve(wanted) if attribute.type == "ref" else _as_stored(attribute, wanted)
            )
            kept: dict[int, set[Any]] = defaultdict(set)
            places = {}
            for e, replacement in replacements:
                values = {next(stored) for _ in replacement.values}
                for holder in (e, *(duplicates[e] if attribute.role != "same_as" else ())):
                    kept[holder] |= values
                    places[holder] = replacement.place
            for e, held in reader.values(kept, attribute.ident).items():
                for v in held:
                    if v not in kept[e]:
                        self._state(places[e], e, attribute.ident, v, op="retract")


def _each_of(attribute: Attribute, value: Any) -> list[Any]:
    if value is None:
        return []
    if attribute.cardinality == "one" or not isinstance(value, list | tuple | set | frozenset):
        return [value]
    first = next(iter(value), None)
    is_lookup = attribute.type == "ref" and isinstance(first, str) and not first.startswith("tmp:")
    return [value] if is_lookup else [one for one in value if one is not None]


def _as_stored(attribute: Attribute, values: Iterable[object]) -> list[Any]:
    encode, decode = encoder(attribute.type, attribute.unique), DECODERS[attribute.type]
    return [decode(encode(value)) for value in values]


def put(
    session: Session, entities: Any, dry_run: bool, guard: Guard | None, source: object, issued_at: object
) -> TransactResult:
    """`Store.put`. It is planned again if a value that it replaces changes before the write."""
    with refusing_bad_values():
        is_one = isinstance(entities, str | bytes | Mapping | Entity) or not isinstance(entities, Iterable)
        given = listed([entities] if is_one else entities)

    def attempt() -> TransactResult | Conflict:
        plan = _Plan(session.vocabulary(), given)
        reader = Reader(session, settled_transaction_at(session, None) if plan.replacements else None)
        try:
            plan.retract_the_rest(reader)
        except (BadValue, QueryError) as problem:
            problems = check(session, plan.facts) or [{"index": None, "message": str(problem)}]
            raise TransactError(problems)._about_entities(plan.places) from None
        if plan.problems:
            raise TransactError(plan.problems)._about_entities(range(len(given)))
        try:
            result = transact(
                session, plan.facts, dry_run, combined(guard, reader._guard()), source, issued_at
            )
        except Conflict as conflict:
            if guard and transact(session, [], True, guard).errors:
                return conflict  # the caller's own, which no retry mends
            raise
        except TransactError as error:
            raise error._about_entities(plan.places) from None
        unchanged = set(result.unchanged)
        changed = {place for index, place in enumerate(plan.places) if index not in unchanged}
        result.unchanged = [] if result.errors else sorted(set(range(len(given))) - changed)
        result.outranked = sorted({plan.places[index] for index in result.outranked})
        result.errors = TransactError(result.errors)._about_entities(plan.places).errors
        return result

    try:
        outcome = retry_on_conflict(attempt)
    except TransactError as error:
        return refused(error, dry_run)
    if isinstance(outcome, Conflict):
        raise outcome
    return outcome
