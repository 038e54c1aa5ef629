"""Records, the short form of statements: an entity named once, with its values and the quotes that they share."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from factstore import Attribute, QueryError, Store

from .support import Quotes

_SHARED = ("confidence", "page", "valid_from")
_NOT_ATTRIBUTES = ("e", "quote", "message", *_SHARED)


class BadRecord(Exception):
    pass


class Records:
    """Turns records into statements. A ref's value may be a record too, which shares the outer one's quotes."""

    def __init__(self, store: Store) -> None:
        self._store, self.attributes = store, store.attributes()

    def statements_of(self, record: object) -> list[dict[str, Any]]:
        if not isinstance(record, Mapping):
            raise BadRecord('expected an object such as {"po/number": "PO-7", "po/status": "sent"}.')
        statements: list[dict[str, Any]] = []
        e = self._add(record, {"quote": Quotes()}, statements)
        if not statements and isinstance(e, list) and len(e) == 2:  # it says only that the entity exists
            statements.append({"e": e, "a": e[0], "v": e[1], **_shared_by(record, {"quote": Quotes()})})
        return statements

    def _add(self, record: Mapping[str, Any], outer: dict[str, Any], statements: list[dict[str, Any]]) -> Any:
        """Returns how statements name the record's entity."""
        shared, values = _shared_by(record, outer), []
        for ident in (key for key in record if key not in _NOT_ATTRIBUTES):
            attribute = self.attributes.get(ident)
            for v in _each(attribute, record[ident]):
                is_nested = attribute and attribute.type == "ref" and isinstance(v, Mapping)
                values.append([ident, self._add(v, shared, statements) if is_nested else v])
        e = record.get("e")
        if e is None:
            values.remove(e := self._key_among(values))
        statements += [{"e": e, "a": ident, "v": v, **shared} for ident, v in values]
        return e

    def _key_among(self, values: list[list[Any]]) -> list[Any]:
        """Of several, the one that the store has, as when a booked shipment gets its bill of lading."""
        unknown = [ident for ident, _ in values if ident not in self.attributes]
        keys = [
            one for one in values if one[0] not in unknown and self.attributes[one[0]].unique == "identity"
        ]
        if unknown and not keys:
            raise BadRecord(
                f"{unknown[0][:70]!r} is not an attribute. Find one with overview or search_attributes."
            )
        if not keys:
            raise BadRecord('it has no key. Give an identity attribute, or e: an ID, a lookup or "tmp:name".')
        with suppress(QueryError):  # a bad key is reported with its statements
            found = self._store.resolve(keys) if keys[1:] else [None]
            return next((key for key, e in zip(keys, found, strict=True) if e), keys[0])
        return keys[0]


def _shared_by(record: Mapping[str, Any], outer: dict[str, Any]) -> dict[str, Any]:
    shared = outer | {key: record[key] for key in _SHARED if record.get(key) is not None}
    if quote := record.get("quote"):
        shared["quote"] = Quotes(quote if isinstance(quote, list) else [quote])
    return shared


def _each(attribute: Attribute | None, given: Any) -> Iterator[Any]:
    """A list is several values, unless it is a lookup. A null says nothing."""
    if attribute and attribute.cardinality == "many" and isinstance(given, list):
        first = given[0] if given else None
        if not (attribute.type == "ref" and isinstance(first, str) and not first.startswith("tmp:")):
            yield from given
            return
    if given is not None:
        yield given
