"""Fits rows and warnings into one result, and counts what doesn't fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from factstore.replies import first_that_fit

from ._snapshot import Snapshot
from ._sources import name_sources

# Together they stay under replies.REPLY_CHARACTERS, where the server would cut the result.
_ROW_CHARACTERS = 30_000
_WARNING_CHARACTERS = 7_000


@dataclass
class Row:
    data: dict[str, Any]
    warnings: list[str]


def page(
    snapshot: Snapshot, key: str, rows: Sequence[Row], warnings: Iterable[str], offset: int, limit: int
) -> dict[str, Any]:
    name_sources(snapshot, asked := [row.data for row in rows[offset : offset + limit]])
    shown = first_that_fit(asked, _ROW_CHARACTERS)
    end = offset + len(shown)
    # If only some warnings fit, those about the rows on show matter most.
    every_warning = dict.fromkeys([*_of(rows[offset:end]), *warnings, *_of(rows)])
    told = first_that_fit(every_warning, _WARNING_CHARACTERS)
    return {
        key: shown,
        "omitted": len(rows[end:]),
        "warnings": told,
        "omitted_warnings": len(every_warning) - len(told),
    }


def _of(rows: Sequence[Row]) -> list[str]:
    return [warning for row in rows for warning in row.warnings]
