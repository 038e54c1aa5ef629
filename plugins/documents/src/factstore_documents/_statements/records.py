"""Records, the short form of statements: an entity named once, with its values and the quotes that they share."""

from collections.abc import Iterator, Mapping
from typing import Any

from factstore import Attribute

from .given import Quotes

_SHARED = ("confidence", "page", "valid_from")
_NOT_ATTRIBUTES = ("e", "quote", "message", *_SHARED)


class BadRecord(Exception):
    pass


def statements_of(record: object, attributes: Mapping[str, Attribute]) -> list[dict[str, Any]]:
    """The first key in a record names its entity, unless `e` does. A ref's value may be a record too."""
    if not isinstance(record, Mapping):
        raise BadRecord('expected an object such as {"po/number": "PO-7", "po/status": "sent"}.')
    statements: list[dict[str, Any]] = []
    e = _add(record, {"quote": Quotes()}, attributes, statements)
    if not statements and isinstance(e, list):  # it says only that the entity exists
        statements.append({"e": e, "a": e[0], "v": e[1], **_shared_by(record, {"quote": Quotes()})})
    return statements


def _shared_by(record: Mapping[str, Any], outer: dict[str, Any]) -> dict[str, Any]:
    shared = outer | {key: record[key] for key in _SHARED if record.get(key) is not None}
    if quote := record.get("quote"):
        shared["quote"] = Quotes(quote if isinstance(quote, list) else [quote])
    return shared


def _add(
    record: Mapping[str, Any],
    outer: dict[str, Any],
    attributes: Mapping[str, Attribute],
    statements: list[dict[str, Any]],
) -> Any:
    """Returns how statements name the record's entity."""
    shared = _shared_by(record, outer)
    values = [
        (
            ident,
            _add(v, shared, attributes, statements)
            if isinstance(v, Mapping) and _is_ref(attributes, ident)
            else v,
        )
        for ident, given in record.items()
        if ident not in _NOT_ATTRIBUTES
        for v in _each(attributes.get(ident), given)
    ]
    e = record.get("e")
    if e is None:
        key = next(
            (one for one in values if one[0] in attributes and attributes[one[0]].unique == "identity"), None
        )
        if key is None:
            unknown = [ident for ident, _ in values if ident not in attributes]
            raise BadRecord(
                f"{str(unknown[0])[:70]!r} is not an attribute. Find one with overview or search_attributes."
                if unknown
                else 'it has no key. Give an identity attribute, or e: an ID, a lookup or "tmp:name".'
            )
        values.remove(key)
        e = list(key)
    statements += [{"e": e, "a": ident, "v": v, **shared} for ident, v in values]
    return e


def _is_ref(attributes: Mapping[str, Attribute], ident: str) -> bool:
    return ident in attributes and attributes[ident].type == "ref"


def _each(attribute: Attribute | None, given: Any) -> Iterator[Any]:
    """A list is several values, unless it is a lookup. A null says nothing."""
    if attribute and attribute.cardinality == "many" and isinstance(given, list):
        first = given[0] if given else None
        if not (attribute.type == "ref" and isinstance(first, str) and not first.startswith("tmp:")):
            yield from given
            return
    if given is not None:
        yield given
