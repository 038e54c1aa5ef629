"""Cells that are merged down over several rows, of which only the first holds the value."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from .._headers import names_a_code, names_a_document, names_a_place, names_a_rate, words_of
from .dates import is_date
from .numbers import is_number
from .rows import Cells

# The first and last row, and the first and last column, counted from 0.
Range = tuple[int, int, int, int]


def filled_down(rows: Iterable[Cells], ranges: Sequence[Range], headers: Sequence[str]) -> Iterator[Cells]:
    """Gives each row of a merged cell its value. An amount stays on the first, so that a sum counts it once."""
    starting: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for top, bottom, left, _ in ranges:
        if bottom > top and 0 <= left < len(headers):
            starting[top + 1].append((left, bottom + 1))
    tests = (names_a_code, names_a_document, names_a_place, names_a_rate)
    holds_for_each = [any(test(words) for test in tests) for words in map(words_of, headers)]
    spanning: dict[int, tuple[str, int]] = {}  # by column: the value and its last line
    for row in rows:
        spanning = {column: span for column, span in spanning.items() if row.line <= span[1]}
        if spanning and any(row.cells):  # or it is only the lower half of a tall row
            for column, (value, _) in spanning.items():
                row.cells[column] = value
        for column, last in starting.get(row.line, ()):
            value = row.cells[column]
            if holds_for_each[column] or is_date(value) or not is_number(value):
                spanning[column] = value, last
        yield row


def with_tall_cells(head: Sequence[Cells], ranges: Sequence[Range]) -> list[Cells]:
    """The first rows with each merged cell on all of its own, so that a header of two rows looks whole."""
    rows = [Cells(row.line, list(row.cells)) for row in head]
    for top, bottom, left, _ in ranges:
        for row in rows[top + 1 : bottom + 1]:
            if 0 <= left < len(row.cells) and any(row.cells):
                row.cells[left] = rows[top].cells[left]
    return rows


def whole_header(head: Sequence[Cells], place: int, ranges: Sequence[Range]) -> tuple[list[str], int]:
    """The names and the last place of a header, which has two rows if some of its cells are merged over both."""
    spans = [one for one in ranges if one[0] <= place <= one[1] and one[0] < one[1] < len(head)]
    top = min((one[0] for one in spans), default=place)
    bottom = max((one[1] for one in spans), default=place)
    if top == bottom:
        return head[place].cells, place
    rows = [list(row.cells) for row in head[top : bottom + 1]]
    for first, _, left, right in ranges:
        for column in range(left + 1, min(right + 1, len(rows[0]))) if top <= first < bottom else ():
            rows[first - top][column] = rows[first - top][left]
    return [" ".join(filter(None, column)) for column in zip(*rows, strict=True)], bottom
