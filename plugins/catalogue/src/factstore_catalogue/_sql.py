"""Reads that are never cut short."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from factstore import QueryError, Store

_ROWS_PER_READ = 100_000
_IDS_PER_READ = 2_000


def rows(store: Store, sql: str, params: Sequence[object] | None = None) -> list[list[Any]]:
    result = store.query(sql, params, max_rows=2**31 - 2, max_bytes=2**29)
    if result.truncated:
        raise QueryError("The catalogue read over 512 MB in one query.")
    return result.rows


def in_shares(store: Store, sql: str, ids: Iterable[int], *further: object) -> Iterator[list[Any]]:
    """The rows of a query whose first parameter is an array of IDs, asked a share at a time."""
    ordered = sorted(ids)
    for start in range(0, len(ordered), _IDS_PER_READ):
        yield from rows(
            store, sql, [f"{{{','.join(map(str, ordered[start : start + _IDS_PER_READ]))}}}", *further]
        )


def values_of(store: Store, ident: str) -> Iterator[list[Any]]:
    """Every [e, v, tx] of a registered attribute, with v as text, a share at a time."""
    [[count]] = rows(store, f'select count(*) from "{ident}"')
    shares = -(-count // _ROWS_PER_READ)
    for share in range(shares):
        yield from rows(store, f'select e, v::text, tx from "{ident}" where mod(e, {shares}) = {share}')
