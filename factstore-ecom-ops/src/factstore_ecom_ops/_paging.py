"""Fits rows and warnings into one result, and counts what doesn't fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from factstore.replies import first_that_fit, size_of, to_json

from ._snapshot import Snapshot
from ._sources import name_sources

# Together they stay under replies.REPLY_CHARACTERS, where the server would cut the result.
_ROW_CHARACTERS = 30_000
_WARNING_CHARACTERS = 7_000


@dataclass
class Row:
    """Several rows may share one `whole`, which is listed once beside them."""

    data: dict[str, Any]
    warnings: list[str]
    whole: dict[str, Any] | None = None


def page(
    snapshot: Snapshot,
    key: str,
    rows: Sequence[Row],
    warnings: Iterable[str],
    offset: int,
    limit: int,
    *,
    wholes: str | None = None,
    beside: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """`wholes` is the key for those of the rows on show. What is `beside` them takes from their room."""
    asked = rows[offset : offset + limit]
    name_sources(snapshot, [row.data for row in asked])
    firsts = {id(row.whole): row for row in reversed(asked)}
    items = [(row.data, row.whole if firsts[id(row.whole)] is row else None) for row in asked]
    fitting = first_that_fit(items, _ROW_CHARACTERS - size_of(to_json(beside)))
    shown = [data for data, _ in fitting]
    end = offset + len(shown)
    # If only some warnings fit, those about the rows on show matter most.
    every_warning = dict.fromkeys([*_of(rows[offset:end]), *warnings, *_of(rows)])
    told = first_that_fit(every_warning, _WARNING_CHARACTERS)
    return {
        key: shown,
        **({wholes: [whole for _, whole in fitting if whole]} if wholes else {}),
        **(beside or {}),
        "omitted": len(rows[end:]),
        "warnings": told,
        "omitted_warnings": len(every_warning) - len(told),
    }


def _of(rows: Sequence[Row]) -> list[str]:
    return [warning for row in rows for warning in row.warnings]
