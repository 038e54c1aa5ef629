"""The first pass: reads the rows, checks their totals, finds the export's date, and sorts them by key."""

import marshal
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from itertools import groupby
from operator import itemgetter

from .._report import FileReport, Problems
from .._tables import Row, RowKind, TableError, under_headings
from .balances import Balances
from .cells import Cell
from .marks import check_marks
from .recipe import Recipe

# Each row's line, and its cells.
Rows = list[tuple[int, list[Cell]]]


class Scan:
    """Close it when done: it holds a temporary file, which has no name and so outlives no crash."""

    def __init__(self, recipe: Recipe, report: FileReport, problems: Problems) -> None:
        self._recipe, self._report, self._problems = recipe, report, problems
        self._spool = sqlite3.connect("")
        self._sums = [_Sum(column, problems) for column, _, _ in recipe.totals]
        self._balances = Balances(recipe, problems)
        self.latest: datetime | None = None
        self.rows = 0
        self.lost_rows = False  # whether a row that was rejected could belong to any record

    def close(self) -> None:
        self._spool.close()

    def read(self, progress: Callable[[float], object]) -> None:
        with _needing_space():
            self._spool.executescript("PRAGMA journal_mode = OFF; CREATE TABLE row (key BLOB, cells BLOB)")
            self.rows = self._spool.executemany(
                "INSERT INTO row VALUES (?, ?)", self._keyed(progress)
            ).rowcount
        check_marks(self._recipe)
        self._balances.check()

    def groups(self) -> Iterator[Rows]:
        with _needing_space():
            rows = self._spool.execute("SELECT key, cells FROM row ORDER BY key, rowid")
            for _, group in groupby(rows, itemgetter(0)):
                yield [marshal.loads(cells) for _, cells in group]

    def _keyed(self, progress: Callable[[float], object]) -> Iterator[tuple[bytes, bytes]]:
        recipe, key_of = self._recipe, self._recipe.record.key.get
        last_dates: list[Cell] = []
        cells: list[Cell] = []
        for line, cells in self._records(progress):
            for total, (_, place, _) in zip(self._sums, recipe.totals, strict=True):
                total.add(cells[place])
            self._balances.add(line, cells)
            if recipe.skips and (reason := next((why for test, why in recipe.skips if cells[test]), None)):
                self._skip(reason)
            elif type(key := key_of(cells)) is not str:
                self._lose(
                    line, *(key or (recipe.record.key.column, "is blank, and the record has no other key"))
                )
            else:
                if (dates := [cells[place] for place in recipe.dates]) != last_dates:
                    self._note_dates(last_dates := dates)
                yield key.encode(errors="surrogatepass"), marshal.dumps((line, cells))
        for total, (_, _, stated_in) in zip(self._sums, recipe.totals, strict=True):
            if stated_in is not None and cells:
                total.check(None, cells[stated_in])

    def _records(self, progress: Callable[[float], object]) -> Iterator[tuple[int, list[Cell]]]:
        recipe, layout = self._recipe, self._recipe.layout
        preamble, read_row = layout.preamble, recipe.read_row
        rows = layout.table.rows(progress)
        if recipe.mapping.heading and (heading := layout.index(recipe.mapping.heading)) is not None:
            used = {layout.index(column) for column in recipe.mapping.required_columns}
            # A draft's headings may stand in the column of its key, and are then no record's key.
            key = recipe.mapping.record.values[recipe.mapping.record.key]
            is_key = recipe.mapping.draft and list(map(layout.index, key.columns)) == [heading]
            rows = under_headings(rows, heading, used, lambda: self._skip("headings"), fills=not is_key)
        for row in rows:
            line, cells, kind, problem = row
            if kind is RowKind.RECORD:
                self._report.rows_read += 1
                yield line, read_row(cells + preamble if preamble else cells)
            elif kind is RowKind.BROKEN:
                self._report.rows_read += 1
                self._lose(line, None, f"the row {problem}")
                self._balances.give_up()
                for total in self._sums:
                    total.give_up()
            elif kind is not RowKind.EMPTY:
                self._set_aside(row)

    def _set_aside(self, row: Row) -> None:
        recipe = self._recipe
        self._skip(f"{row.kind.value}s")
        if row.kind is RowKind.BALANCE:
            self._balances.add_stated(row)
        elif row.kind is RowKind.TOTAL:
            for total, (_, place, _) in zip(self._sums, recipe.totals, strict=True):
                total.check(row.line, recipe.read_row(row.cells + recipe.layout.preamble)[place])
            if row.problem and not recipe.totals:
                self._problems.flag(row.line, None, f"the row {row.problem}")

    def _skip(self, reason: str) -> None:
        self._report.skipped[reason] = self._report.skipped.get(reason, 0) + 1

    def _lose(self, line: int, column: str | None, reason: str, discreetly: str | None = None) -> None:
        self.lost_rows = True
        self._problems.reject(line, column, reason, discreetly)

    def _note_dates(self, dates: list[Cell]) -> None:
        for text in dates:
            if type(text) is str:
                moment = datetime.fromisoformat(text)
                moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
                if self.latest is None or moment > self.latest:
                    self.latest = moment


class _Sum:
    """A column's running sums. A total may be of everything so far, or of the rows since the last one."""

    def __init__(self, column: str, problems: Problems) -> None:
        self._column, self._problems = column, problems
        self._all = self._group = Decimal(0)
        self._is_known = True

    def add(self, cell: Cell) -> None:
        if type(cell) is str:
            self._all += Decimal(cell)
            self._group += Decimal(cell)
        elif cell is not None:
            self.give_up()

    def give_up(self) -> None:
        self._is_known = False

    def check(self, line: int | None, stated: Cell) -> None:
        if self._is_known and type(stated) is str and Decimal(stated) not in (self._all, self._group):
            found = self._group or self._all
            reason = f"the file's total is {stated}, but its rows add up to {found}; export it again"
            self._problems.flag(line, self._column, reason)
        self._group = Decimal(0)


@contextmanager
def _needing_space() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise TableError(
            f"Its rows could not be sorted: {error}. Set TMPDIR to a folder with room."
        ) from None
