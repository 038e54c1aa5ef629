"""Records as values that can be compared, from a file and from the store."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from factstore import Store

from .._records import Thing

_KEYS_PER_READ = 5_000


def values_of(record: Thing, idents: Sequence[str]) -> tuple[Any, ...]:
    """In the types that a query gives them."""

    def typed(ident: str) -> Any:
        if type(value := record.values.get(ident)) is not str:
            return value
        type_ = record.kind.fields[ident].attribute.type
        if type_ in ("date", "instant"):
            return (
                datetime.fromisoformat(value) if type_ == "instant" else datetime.fromisoformat(value).date()
            )
        return Decimal(value) if type_ == "decimal" else value

    return tuple(map(typed, idents))


def select(store: Store, key: str, idents: Sequence[str | None]) -> str:
    """A query for records' keys, as `k.v`, and values. An attribute that the store lacks gives NULL."""
    registered = store.attributes()
    columns = [f'(select v from "{i}" where e = k.e limit 1)' if i in registered else "null" for i in idents]
    return f'select k.v::text, {", ".join(columns)} from "{key}" k'


def stored_values(
    store: Store, key: str, idents: Sequence[str], keys: Sequence[str]
) -> dict[str, tuple[Any, ...]]:
    sql = f"{select(store, key, idents)} where k.v = any(%s)"
    chunks = (list(keys[start : start + _KEYS_PER_READ]) for start in range(0, len(keys), _KEYS_PER_READ))
    return {row[0]: tuple(row[1:]) for chunk in chunks for row in store.rows(sql, [chunk])}
