"""Headings: rows that hold only the name of the group of records below them."""

import re
from collections.abc import Callable, Iterable, Iterator, Set
from itertools import islice

from .dates import is_date
from .numbers import is_number
from .rows import Row, RowKind

_SAMPLE_ROWS = 200
_HAS_DIGIT = re.compile(r"\d").search


def _filled(row: Row) -> list[int]:
    return [index for index, cell in enumerate(row.cells) if cell.strip()]


def heading_column(rows: Iterable[Row]) -> tuple[int, bool] | None:
    """The column of a table that starts with a heading, and whether the records leave that column blank.

    A heading is told from a sparse record by standing where the records have nothing, or only codes.
    """
    records = [row for row in islice(rows, _SAMPLE_ROWS) if row.kind is RowKind.RECORD]
    if not records or len(first := _filled(records[0])) != 1:
        return None
    [column] = first
    headings = [row.cells[column] for row in records if _filled(row) == first]
    others = [row.cells[column].strip() for row in records if len(_filled(row)) > 1]
    if not others or any(is_number(text) or is_date(text) for text in headings):
        return None
    if not any(others):
        return column, True
    are_codes = all(map(_HAS_DIGIT, filter(None, others))) and not any(map(_HAS_DIGIT, headings))
    return (column, False) if are_codes else None


def under_headings(
    rows: Iterable[Row], column: int, used: Set[int | None], on_heading: Callable[[], object], *, fills: bool
) -> Iterator[Row]:
    """Leaves the headings out. It `fills` each row's column from the one above it, as far as that group's total."""
    heading = ""
    for row in rows:
        filled = _filled(row)
        stands_alone = column in filled and used.isdisjoint(set(filled) - {column})
        if stands_alone and row.kind is not RowKind.BROKEN:
            heading = row.cells[column]
            on_heading()
            continue
        if row.kind is RowKind.TOTAL:
            heading = ""
        elif fills and row.kind is RowKind.RECORD and column not in filled:
            row = row._replace(cells=[*row.cells[:column], heading, *row.cells[column + 1 :]])
        yield row
