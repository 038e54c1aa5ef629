"""A workbook's sheets as tables, and a web page that stands in for one."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path

from factstore_formats import Sheet, SpecialCell, WorkbookError, read_workbook

from .cells import IS_ERROR, Number, Unreadable
from .errors import NoHeader, TableError
from .header import SEARCHED_ROWS, IsHeader, filled, first_record, known_header, likely_header, tidy
from .html import read_page
from .merged import Range, filled_down, whole_header, with_tall_cells
from .options import ReadOptions
from .rows import Cells, Row, classify
from .table import Progress, Table

# A workbook is held in memory.
MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 30_000_000

_NO_RESULT = "is a formula with no stored result; open the workbook in a spreadsheet and save it again"

Grid = Callable[[Progress | None], Iterator[Cells]]


@dataclass(kw_only=True)
class SheetTable(Table):
    """The table on one sheet."""

    grid: Grid
    merged: Sequence[Range]
    skipped_rows: int

    def rows(self, progress: Progress | None = None) -> Iterator[Row]:
        return classify(self._under_header(progress), self.headers, self._under_header)

    def _under_header(self, progress: Progress | None = None) -> Iterator[Cells]:
        rows: Iterator[Cells] = islice(self.grid(progress), self.skipped_rows, None)
        if self.options.columns:
            rows = (Cells(line, cells[: len(self.headers)]) for line, cells, _ in rows)
        return filled_down(rows, self.merged, self.headers) if self.merged else rows


def _rows(sheet: Sheet, progress: Progress | None = None) -> Iterator[Cells]:
    for line, values in enumerate(sheet.rows(), 1):
        yield Cells(line, [value if type(value) is str else _text(value) for value in values])
        if progress and (line % 2_000 == 0 or line == sheet.height):
            progress(line / sheet.height)


def _special_text(cell: SpecialCell) -> str:
    if cell.error is not None:
        return Unreadable(cell.error or "#N/A", IS_ERROR)
    formula = cell.formula or ""
    # QuickBooks writes each amount as a formula such as =12.50, and stores 0 as its result.
    if re.fullmatch(r"-?\d+(?:\.\d+)?", formula) and not cell.value:
        return Number(formula)
    if re.fullmatch(r'"[^"]*"', formula):
        return formula[1:-1]
    return cell.padded or _text(cell.value) if cell.has_result else Unreadable(f"={formula}", _NO_RESULT)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        # A spreadsheet keeps 15 digits. Beyond them, the E notation marks a number as no use for a key.
        return Number(f"{value:.14E}" if abs(value) >= 1e15 else f"{Decimal(f'{value:.15g}'):f}")
    if isinstance(value, SpecialCell):
        return _special_text(value)
    return value.isoformat() if isinstance(value, datetime | date | time) else str(value)


def open_workbook(path: Path, options: ReadOptions, is_header: IsHeader | None) -> list[Table]:
    """A table for each visible sheet that has one. Those with a known header come first."""
    try:
        with path.open("rb") as file:
            sheets = read_workbook(file, max_bytes=MAX_UNPACKED_BYTES, max_cells=MAX_CELLS)
    except WorkbookError as error:
        raise TableError(str(error)) from None
    known: list[Table] = []
    others: list[Table] = []
    failures: dict[str, TableError] = {}
    for sheet in sheets:
        try:
            found = _table(partial(_rows, sheet), sheet.merged, sheet.format, options, is_header)
        except TableError as error:
            failures[sheet.name] = error
            continue
        if found:
            (known if found[1] else others).append(replace(found[0], name=sheet.name))
    if not (tables := known + others):
        raise next(iter(failures.values()), TableError("The workbook is empty. Export it again."))
    tables[0].remarks = tuple(
        f"The sheet {name} was left out. {'It has no header.' if isinstance(error, NoHeader) else error}"
        for name, error in failures.items()
    )
    return tables


def open_page(path: Path, charset: str, options: ReadOptions, is_header: IsHeader | None) -> Table:
    rows, merged = read_page(path, charset)

    def grid(progress: Progress | None) -> Iterator[Cells]:
        return (Cells(line, list(cells)) for line, cells in enumerate(rows, 1))

    if not (found := _table(grid, merged, "html", options, is_header)):
        raise TableError(f"The first {SEARCHED_ROWS} rows of the web page are empty. Export it again.")
    return replace(found[0], charset=charset)


def _table(
    grid: Grid, merged: Sequence[Range], format: str, options: ReadOptions, is_header: IsHeader | None
) -> tuple[SheetTable, bool] | None:
    """The table, and whether its header is a known one. None if there are no cells."""
    head = list(islice(grid(None), SEARCHED_ROWS))
    if not any(filled(row.cells) for row in head):
        return None
    known = None if options.columns else known_header(head, is_header)
    headers: Sequence[str]
    if options.columns:
        place = start = first_record(head, options.columns, "row")
        headers = options.columns
    else:
        place = likely_header(with_tall_cells(head, merged), "row") if known is None else known
        headers, last = whole_header(head, place, merged)
        headers, start = headers if known is None else head[place].cells, last + 1
    table = SheetTable(
        grid=grid,
        merged=merged,
        skipped_rows=start,
        format=format,
        options=options,
        headers=tidy(headers),
        header_line=0 if options.columns else head[place].line,
        preamble=tuple(filter(None, (filled(row.cells) for row in head[:place]))),
        unit="row",
    )
    return table, known is not None
