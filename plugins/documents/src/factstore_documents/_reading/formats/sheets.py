"""XLSX and XLS: every sheet, a line for each row."""

from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from io import BytesIO

from factstore_formats import Sheet, SpecialCell, WorkbookError, read_workbook

from ..options import MAX_SHEET_CELLS, MAX_TEXT_CHARACTERS, MAX_XML_BYTES
from .extracted import Extracted, Refusal, too_large
from .text import clean

NO_RESULT = "[formula with no stored result]"


def read(content: bytes, kind: str) -> Extracted:
    try:
        sheets = read_workbook(
            BytesIO(content),
            max_bytes=MAX_XML_BYTES,
            max_cells=MAX_SHEET_CELLS,
            max_characters=MAX_TEXT_CHARACTERS,
            hidden=True,
        )
    except WorkbookError as error:
        raise Refusal(error.reason) from None
    lines, length = [], 0
    for line in (line for sheet in sheets for line in _lines(sheet)):
        if (length := length + len(line)) > MAX_TEXT_CHARACTERS:
            raise too_large("characters of text", MAX_TEXT_CHARACTERS)
        lines.append(line)
    return Extracted(kind, clean("\n".join(lines)).lstrip("\n"))


def _lines(sheet: Sheet) -> Iterator[str]:
    yield f"\n[{'Hidden sheet' if sheet.is_hidden else 'Sheet'}: {sheet.name}]"
    rows = [
        {column: text for column, cell in enumerate(row) if cell != "" and (text := _marked(cell, sheet))}
        for row in sheet.rows()
    ]
    first = min((min(row) for row in rows if row), default=0)
    for row in filter(None, rows):
        yield " | ".join(row.get(column, "") for column in range(first, max(row) + 1))


def _marked(cell: object, sheet: Sheet) -> str:
    if not isinstance(cell, SpecialCell):
        return _shown(cell)
    # Statements hold offsets into the text of XLS files, in which an error is a blank.
    if cell.error and sheet.format != "xls":
        return cell.error
    return _shown(cell.value) if cell.has_result else NO_RESULT


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # Excel keeps 15 digits; the rest is binary noise, as in 0.1 + 0.2.
        return (
            str(int(value)) if value.is_integer() and abs(value) < 2**53 else f"{Decimal(f'{value:.15g}'):f}"
        )
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return " ".join(str(value).split())
