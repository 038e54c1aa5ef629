"""The sheets of XLSX, XLSB, XLS and ODS workbooks, read by calamine within limits."""

import pickle
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO, StringIO
from itertools import chain, islice, repeat
from typing import IO, TYPE_CHECKING
from zipfile import ZipFile

from defusedxml import DefusedXmlException

from factstore import FactstoreError

from ._isolation import TooCostly, run_isolated
from ._ods import Corners, merged_cells
from ._xlsx import SheetScan, SpecialCell, SpecialCells

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from python_calamine import CalamineSheet

_MAIN_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_OTHER_BYTES = 100_000_000  # what a file may hold beside its cells, such as pictures


class WorkbookError(FactstoreError):
    """A workbook can't be read. `reason` gives the cause and the fix, and reads on from a name: "is encrypted..."."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"The workbook {reason}")
        self.reason = reason


@dataclass(frozen=True)
class Sheet:
    """One worksheet, held in memory. `format` is its workbook's: xlsx, xlsb, xls or ods."""

    name: str
    format: str
    is_hidden: bool
    height: int
    _batches: list[bytes] = field(repr=False)  # of pickled rows, which take a fraction of the room
    first_column: int = 0  # the one that each row starts with, counted from 0
    # Of each merged cell: the first and last row, and the first and last column, as in rows().
    merged: tuple[tuple[int, int, int, int], ...] = ()

    def rows(self) -> Iterator[list[object]]:
        """Each row from the sheet's first, from the first used column to the last.

        A cell is a str (empty if blank), number, bool, date, time, datetime, timedelta or SpecialCell.
        """
        return chain.from_iterable(map(pickle.loads, self._batches))


def _sheet(
    stored: "CalamineSheet", special: SpecialCells, ranges: list[Corners], format: str, is_hidden: bool
) -> Sheet:
    height = 1 + max([stored.end[0] if stored.end else -1, *special])
    rows = islice(_rows(stored, special), height)
    batches = [pickle.dumps(batch) for batch in iter(lambda: list(islice(rows, 100)), [])]
    used = [*(column for row in special.values() for column in row), *(stored.start or ())[1:]]
    left = min(used, default=0)
    merged = tuple((top, bottom, a - left, b - left) for (top, a), (bottom, b) in ranges)
    return Sheet(stored.name, format, is_hidden, height, batches, first_column=left, merged=merged)


def _rows(stored: "CalamineSheet", special: SpecialCells) -> Iterator[list[object]]:
    """The stored rows with their special cells, and then empty ones without end."""
    start, end = stored.start, stored.end
    columns = [column for row in special.values() for column in row]
    columns += [start[1], end[1]] if start and end else []
    left, right = min(columns, default=0), max(columns, default=0)
    before: list[object] = [""] * (start[1] - left if start else 0)
    for row, values in enumerate(chain(stored.iter_rows() if start else (), repeat([]))):
        cells = [*before, *values]
        cells += [""] * (right + 1 - left - len(cells))
        for column, cell in special.get(row, {}).items():
            cell.value, cells[column - left] = cells[column - left], cell
        yield cells


def read_workbook(
    file: IO[bytes],
    *,
    max_bytes: int,
    max_cells: int,
    max_characters: int | None = None,
    hidden: bool = False,
) -> list[Sheet]:
    """The worksheets, with the `hidden` ones if asked. The content tells the format. Raises WorkbookError.

    calamine allocates the rectangle around a sheet's values, and copies a shared string into each cell that uses it,
    so a small file could fill the memory. The limits are on the unpacked XML, those rectangles and those copies,
    and it is read in a worker.
    """
    if len(content := file.read(max_bytes + _OTHER_BYTES + 1)) > max_bytes + _OTHER_BYTES:
        raise _too_large(max_bytes + _OTHER_BYTES, "bytes")
    try:
        return run_isolated(_read, content, max_bytes, max_cells, max_characters, hidden, size=len(content))
    except TooCostly as error:
        raise WorkbookError(error.reason) from None


def _read(
    content: bytes, max_bytes: int, max_cells: int, max_characters: int | None, hidden: bool
) -> list[Sheet]:
    from python_calamine import PasswordError

    file, start = BytesIO(content), content[: 1 << 20]
    try:
        package = _Package(ZipFile(file), max_bytes, max_characters) if start.startswith(b"PK") else None
        return list(_sheets(file, package, max_cells, hidden))
    except (WorkbookError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except DefusedXmlException:
        reason = "declares XML entities, which are never expanded. Open it and save it again."
    except BaseException as error:  # calamine's panics are not Exceptions
        reason = "is damaged or cut off. Get a new copy, or open it and save it again."
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in start:
            reason = "is encrypted. Open it with its password and save a copy without one."
    raise WorkbookError(reason)


def _sheets(file: IO[bytes], package: "_Package | None", max_cells: int, hidden: bool) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    format, cells = package.format if package else "xls", 0
    file.seek(0)
    with CalamineWorkbook.from_filelike(file) as workbook:  # given a path, it would trust the extension
        listed = [about for about in workbook.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        errors = [] if package else _xls_errors(file)
        ods_ranges = package.ods_ranges() if package and format == "ods" else {}
        for place, about in enumerate(listed):
            if (is_hidden := about.visible != SheetVisibleEnum.Visible) and not hidden:
                continue
            special = errors[place] if errors else {}
            if package and format == "xlsx":
                scan = package.scan(about.name)
                special, left, right = (
                    scan.special,
                    min(scan.columns, default=0),
                    max(scan.columns, default=0),
                )
                _check_extent(about.name, scan.height, left, right, cells, max_cells)
            stored = workbook.get_sheet_by_name(about.name)
            (_, left), (bottom, right) = stored.start or (0, 0), stored.end or (0, 0)
            cells = _check_extent(about.name, bottom + 1, left, right, cells, max_cells)
            ranges = ods_ranges.get(about.name) or stored.merged_cell_ranges or []
            yield _sheet(stored, special, ranges, format, is_hidden)


def _check_extent(sheet: str, height: int, left: int, right: int, earlier: int, limit: int) -> int:
    """The cells that this sheet and the earlier ones span."""
    if (cells := earlier + height * (right + 1 - left)) > limit:
        raise WorkbookError(
            f"is too large: it spans more than {limit:,} cells, and sheet {sheet!r} reaches to "
            f"{_column_name(right)}{height}. Delete stray cells far from the data, split it, or save it as CSV."
        )
    return cells


def _column_name(column: int) -> str:
    return (_column_name(column // 26 - 1) if column > 25 else "") + chr(ord("A") + column % 26)


def _xls_errors(file: IO[bytes]) -> list[SpecialCells]:
    """Each worksheet's error cells, for which calamine gives a blank."""
    import xlrd

    file.seek(0)
    book = xlrd.open_workbook(
        file_contents=file.read(), logfile=StringIO(), ragged_rows=True, ignore_workbook_corruption=True
    )
    sheets: list[SpecialCells] = [{} for _ in book.sheets()]
    for sheet, found in zip(book.sheets(), sheets, strict=True):
        for row in range(sheet.nrows):
            for column, kind in enumerate(sheet.row_types(row)):
                if kind == xlrd.XL_CELL_ERROR:
                    error = xlrd.error_text_from_code.get(sheet.cell_value(row, column), "#N/A")
                    found.setdefault(row, {})[column] = SpecialCell(error=error)
    return sheets


class _Package:
    """The zip archive of a workbook, whose size is checked before anything is unpacked."""

    def __init__(self, archive: ZipFile, max_bytes: int, max_characters: int | None) -> None:
        self._archive, self._max_bytes, self._max_characters = archive, max_bytes, max_characters
        self._parts = {part.filename.lower(): part for part in archive.infolist()}
        self.format = next((format for part, format in _MAIN_PARTS.items() if part in self._parts), "")
        if not self.format:
            raise WorkbookError("is a zip archive or a document instead. If it holds exports, unpack it.")
        self._paths = dict(self._sheet_paths()) if self.format == "xlsx" else {}
        self._check_size(*([*self._paths.values(), "xl/sharedstrings.xml"] if self._paths else self._parts))
        self._widths = self._padding_styles()
        self._characters, self._string_lengths = 0, None
        if max_characters is not None:
            strings = self._find("xl/sharedstrings.xml", "{*}si")
            self._string_lengths = [sum(map(len, string.itertext())) for string in strings]

    def scan(self, sheet: str) -> SheetScan:
        with self._archive.open(self._parts[self._paths[sheet]]) as part:
            scan = SheetScan(part, self._widths, self._string_lengths)
        self._characters += scan.characters
        if self._max_characters is not None and self._characters > self._max_characters:
            raise _too_large(self._max_characters, "characters of text")
        return scan

    def ods_ranges(self) -> dict[str, list[Corners]]:
        with self._archive.open(self._parts["content.xml"]) as part:
            return merged_cells(part)

    def _check_size(self, *paths: str) -> None:
        if sum(self._parts[path].file_size for path in paths if path in self._parts) > self._max_bytes:
            raise _too_large(self._max_bytes, "bytes of XML")

    def _find(self, path: str, query: str) -> "list[Element]":
        from defusedxml.ElementTree import fromstring

        self._check_size(path)
        return fromstring(self._archive.read(self._parts[path])).findall(query) if path in self._parts else []

    def _sheet_paths(self) -> Iterator[tuple[str, str]]:
        """Each sheet's name, and the lower-case path of its part."""
        links = self._find("xl/_rels/workbook.xml.rels", "*")
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        for sheet in self._find("xl/workbook.xml", "{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.items() if key.rpartition("}")[2] == "id"), None)
            if link in targets:
                path = posixpath.normpath(targets[link]).lower().replace("/xl/xl/", "/xl/")
                yield sheet.get("name", ""), path.lstrip("/")

    def _padding_styles(self) -> dict[str, int]:
        """The styles such as 00000, which show the leading zeros of a code that is stored as a number."""
        widths = {
            entry.get("numFmtId"): len(code)
            for entry in self._find("xl/styles.xml", "{*}numFmts/{*}numFmt")
            if re.fullmatch("00+", code := entry.get("formatCode", ""))
        }
        styles = self._find("xl/styles.xml", "{*}cellXfs/{*}xf") if widths else []
        return {
            str(n): widths[key] for n, style in enumerate(styles) if (key := style.get("numFmtId")) in widths
        }


def _too_large(limit: int, what: str) -> WorkbookError:
    return WorkbookError(f"is too large: it has more than {limit:,} {what}. Split it, or save it as CSV.")
