"""Subtotals that have the shape of records, as in "North, All, 65". Only arithmetic shows that they are none."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import islice

from .numbers import is_number
from .sums import readings

# A cell without its word for a total, or None if it has no such word.
Bare = Callable[[str], str | None]

_MOST_ROWS_BELOW = 10_000


def rolled_columns(cells: Sequence[str], record: Sequence[str], bare: Bare) -> list[int]:
    """Where a row has a total's word and the record doesn't. Empty if their other labels differ."""
    texts = [cell.strip() for cell in record]
    rolled = []
    for column, cell in enumerate(cells):
        if not (text := cell.strip()) or text == texts[column] or is_number(text):
            continue
        if bare(text) not in ("", *texts):
            return []
        rolled.append(column)
    return rolled


def summed_rows_below(cells: Sequence[str], below: Iterable[Sequence[str]], bare: Bare) -> int:
    """How many records a row heads, if each of its numbers is their sum. Otherwise 0."""
    numbers = [column for column, cell in enumerate(cells) if is_number(cell)]
    worded = [column for column, cell in enumerate(cells) if bare(cell.strip()) is not None]
    group = []
    for row in islice(below, _MOST_ROWS_BELOW):
        if not (rolled := rolled_columns(cells, row, bare)) or not any(row):
            break
        if all(bare(row[column].strip()) is None for column in worded):
            group.append(row)
        elif all(bare(row[column].strip()) is not None for column in rolled):
            break  # the next total of its rank. Those of a lower one are passed over.

    def is_sum(column: int, style: int) -> bool:
        stated, *parts = (readings(row[column])[style] for row in (cells, *group))
        return (
            None not in parts
            and (bool(stated) or bool(varying))
            and stated == sum(filter(None, parts), Decimal())
        )

    varying = [c for c in numbers if any(row[c] != cells[c] for row in group)]  # not a year that all share
    checked = varying or numbers
    return len(group) if checked and any(all(is_sum(c, s) for c in checked) for s in (0, 1)) else 0
