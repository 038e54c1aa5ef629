"""XLSX and XLS: every sheet, a line for each row."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from io import BytesIO
from zipfile import ZipFile

from factstore_formats import Sheet, SpecialCell, WorkbookError, read_workbook

from ..options import MAX_SHEET_CELLS, MAX_TEXT_CHARACTERS, MAX_XML_BYTES
from . import cell_looks, marks, number_formats
from .cell_looks import Looks, Style
from .extracted import Extracted, Refusal, too_large
from .text import clean

NO_RESULT = "[formula with no stored result]"
_NO_LOOKS = "\n[Formats, strike-outs and comments are damaged, and were not read]"
_PLAIN = Style()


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
    lines, length, notice = [], 0, []
    try:
        looks = cell_looks.of_xls(content) if kind == "xls" else cell_looks.of_xlsx(ZipFile(BytesIO(content)))
    except MemoryError:
        raise
    except Exception:  # xlrd raises all kinds, and the values are still worth having
        looks, notice = {}, [_NO_LOOKS]
    for line in (line for sheet in sheets for line in _lines(sheet, looks.get(sheet.name, Looks()))):
        if (length := length + len(line)) > MAX_TEXT_CHARACTERS:
            raise too_large("characters of text", MAX_TEXT_CHARACTERS)
        lines.append(line)
    return Extracted(kind, clean("\n".join(lines + notice)).lstrip("\n"))


def _lines(sheet: Sheet, looks: Looks) -> Iterator[str]:
    yield f"\n[{'Hidden sheet' if sheet.is_hidden else 'Sheet'}: {sheet.name}]"
    rows: dict[int, dict[int, str]] = defaultdict(dict)
    for row, cells in enumerate(sheet.rows()):
        for column, cell in enumerate(cells, sheet.first_column):
            if cell == "":
                continue
            text = marks.in_one_cell(looks.texts.get((row, column), ""))
            if text := text or _cell(cell, looks.styles.get((row, column), _PLAIN)):
                is_hidden = row in looks.hidden_rows or column in looks.hidden_columns
                rows[row][column] = marks.hidden(text) if is_hidden and marks.STRUCK not in text else text
    for (row, column), boxes in looks.boxes.items():
        rows[row][column] = marks.in_one_cell(" ".join([*boxes, rows[row].get(column, "")]))
    notes = [(at, "comment", text) for at, text in looks.comments.items()]
    notes += [(at, "text box", text) for at, texts in looks.text_boxes.items() for text in texts]
    for (row, column), kind, text in notes:
        rows[row][column] = f"{rows[row].get(column, '')} [{kind}: {marks.in_one_cell(text)}]".lstrip()
    first = min(map(min, rows.values()), default=0)
    for _, texts in sorted(rows.items()):
        yield marks.CELL.join(texts.get(column, "") for column in range(first, max(texts) + 1))


def _cell(cell: object, style: Style) -> str:
    """What the cell shows, and then its exact value if that reads differently."""
    if isinstance(cell, SpecialCell):
        if cell.error or not cell.has_result:
            return cell.error or NO_RESULT
        cell = cell.value
    exact = _exact(cell)
    if style is _PLAIN or not exact:
        return exact
    shown = number_formats.shown(cell, style.number_format)
    return style.applied(exact if shown in (None, exact) else f"{shown} [={exact}]".lstrip())


def _exact(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # Excel keeps 15 digits; the rest is binary noise, as in 0.1 + 0.2.
        return (
            str(int(value)) if value.is_integer() and abs(value) < 2**53 else f"{Decimal(f'{value:.15g}'):f}"
        )
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return marks.in_one_cell(str(value))
