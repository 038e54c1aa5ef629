"""Sums of a table's columns, to tell a total from a record by arithmetic."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from .errors import BadValue
from .numbers import number_readings

_Rows = Iterable[tuple[int, list[str], str | None]]

_EARLIER_GROUPS = 200  # how far back a total of several groups may reach


class _Tally(NamedTuple):
    """The records so far, and for each column and decimal mark their sum and the cells that were no number."""

    rows: int
    sums: dict[tuple[int, int], Decimal]
    unread: dict[tuple[int, int], int]


class Match(NamedTuple):
    """How a row's numbers compare with the sums of the `rows` records above it."""

    summed: int  # those that are the sum, and not zero
    differing: int  # those that are neither the sum nor, as a balance is, the value above
    rows: int


class Sums:
    """A second reader, which follows the first only when a row may be a total. Most tables never need it."""

    def __init__(self, again: Callable[[], _Rows]) -> None:
        self._again = again
        self._aside: dict[int, bool] = {}  # the lines that are no records, and whether each ends a group
        self._start(())

    def _start(self, columns: Collection[int]) -> None:
        self._columns = set(columns)
        self._reader: Iterator[tuple[int, list[str], str | None]] = iter(self._again() if columns else ())
        self._next = next(self._reader, None)
        self._line = self._count = 0
        self._sums: dict[tuple[int, int], Decimal] = defaultdict(Decimal)
        self._unread: dict[tuple[int, int], int] = defaultdict(int)
        self._last: dict[tuple[int, int], Decimal] = {}
        self._group_starts: deque[_Tally] = deque(maxlen=_EARLIER_GROUPS)

    def set_aside(self, line: int, *, ends_group: bool) -> None:
        self._aside[line] = ends_group

    def compare(self, line: int, numbers: Mapping[int, str]) -> Match | None:
        """The best match of a row's cells, by column. None if no sum is known, as under a broken row."""
        if line <= self._line or not numbers.keys() <= self._columns:
            self._start(self._columns | numbers.keys())
        self._advance(line)
        starts = (_Tally(0, {}, {}), *self._group_starts)
        matches = [self._match(start, style, numbers) for start in starts for style in (0, 1)]
        return max(filter(None, matches), key=lambda m: (m.summed, -m.differing, m.rows), default=None)

    def _match(self, start: _Tally, style: int, numbers: Mapping[int, str]) -> Match | None:
        summed = differing = known = 0
        for column, cell in numbers.items():
            slot, stated = (column, style), readings(cell)[style]
            if stated is not None and self._unread[slot] == start.unread.get(slot, 0):
                known += 1
                is_sum = abs(stated) == abs(self._sums[slot] - start.sums.get(slot, 0))
                summed += is_sum and (stated != 0 or len(numbers) == 1)
                differing += not is_sum and stated != self._last.get(slot)
        return (
            Match(summed, differing, self._count - start.rows) if known and self._count > start.rows else None
        )

    def _advance(self, until: int) -> None:
        while self._next and self._next[0] < until:
            self._line, cells, problem = self._next
            if self._line not in self._aside:
                self._add(cells, is_broken=problem is not None)
            elif self._aside[self._line]:
                self._group_starts.append(_Tally(self._count, dict(self._sums), dict(self._unread)))
            self._next = next(self._reader, None)

    def _add(self, cells: list[str], *, is_broken: bool) -> None:
        self._count += 1
        for column in self._columns:
            for style, number in enumerate((None, None) if is_broken else readings(cells[column])):
                if number is None:
                    self._unread[column, style] += 1
                else:
                    self._sums[column, style] += number
                    self._last[column, style] = number


def readings(cell: str) -> tuple[Decimal | None, Decimal | None]:
    try:
        return number_readings(cell) or (Decimal(0), Decimal(0))
    except BadValue:
        return None, None
