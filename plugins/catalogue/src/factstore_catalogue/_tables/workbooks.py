"""A workbook's sheets as tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from itertools import islice
from pathlib import Path

from factstore_formats import Sheet, SpecialCell, WorkbookError, read_workbook

from .cells import IS_ERROR, Number, Unreadable
from .errors import TableError
from .header import SEARCHED_ROWS, IsHeader, filled, known_header, likely_header, tidy
from .options import ReadOptions
from .rows import Cells, Row, classify
from .table import Progress, Table

# A workbook is held in memory.
MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 30_000_000

_NO_RESULT = "is a formula with no stored result; open the workbook in a spreadsheet and save it again"


@dataclass(kw_only=True)
class SheetTable(Table):
    """The table on one sheet."""

    sheet: Sheet

    def rows(self, progress: Progress | None = None) -> Iterator[Row]:
        return classify(self._under_header(progress), self.headers, self._under_header)

    def _under_header(self, progress: Progress | None = None) -> Iterator[Cells]:
        return islice(_rows(self.sheet, progress), self.header_line, None)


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
    failure = TableError("The workbook is empty. Export it again.")
    for sheet in sheets:
        head = list(islice(_rows(sheet), SEARCHED_ROWS))
        if not any(filled(row.cells) for row in head):
            continue
        place = known_header(head, is_header)
        tables = others if place is None else known
        try:
            place = likely_header(head, "row") if place is None else place
        except TableError as error:
            failure = error
            continue
        tables.append(
            SheetTable(
                sheet=sheet,
                format=sheet.format,
                options=options,
                name=sheet.name,
                headers=tidy(head[place].cells),
                header_line=head[place].line,
                preamble=tuple(filter(None, (filled(row.cells) for row in head[:place]))),
                unit="row",
            )
        )
    if not known and not others:
        raise failure
    return known + others
