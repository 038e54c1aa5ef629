"""Large reads, split into chunks so that each stays within a query's time limit."""

from collections.abc import Iterable, Iterator
from typing import Any

from factstore import Store

_ROWS_PER_READ = 100_000
_IDS_PER_READ = 2_000


def in_chunks(store: Store, sql: str, ids: Iterable[int], *further: object) -> Iterator[list[Any]]:
    """The rows of a query whose first parameter is an array of IDs, asked a chunk at a time."""
    ordered = sorted(ids)
    for start in range(0, len(ordered), _IDS_PER_READ):
        yield from store.rows(
            sql, [f"{{{','.join(map(str, ordered[start : start + _IDS_PER_READ]))}}}", *further]
        )


def values_of(store: Store, ident: str) -> Iterator[list[Any]]:
    """Every [e, v, tx] of a registered attribute, with v as text, a chunk at a time."""
    [[count]] = store.rows(f'select count(*) from "{ident}"')
    chunks = -(-count // _ROWS_PER_READ)
    for chunk in range(chunks):
        yield from store.rows(f'select e, v::text, tx from "{ident}" where mod(e, {chunks}) = {chunk}')
