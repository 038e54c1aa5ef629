"""The tables of a web page, which many systems save under the name of a workbook."""

from html.parser import HTMLParser
from pathlib import Path

from .errors import TableError
from .header import MAX_COLUMNS
from .merged import Range
from .splitting import is_undecoded, open_text

MAX_HTML_BYTES = 100_000_000
_MAX_CELLS = 10_000_000
_BREAKS = {"br", "p", "div", "li"}


def read_page(path: Path, charset: str) -> tuple[list[list[str]], list[Range]]:
    """The rows of all its tables, one under the other as a spreadsheet shows them, and the merged cells."""
    if path.stat().st_size > MAX_HTML_BYTES:
        raise TableError(f"The web page is over {MAX_HTML_BYTES // 10**6} MB. Export it as CSV.")
    with open_text(path, charset) as file:
        text = file.read()
    if is_undecoded(text):
        raise TableError(f"The file has bytes that are not {charset}. If it is in another, give --charset.")
    page = _Page()
    page.feed(text)
    page.close()
    if not any(map(any, page.rows)):
        raise TableError("This is a web page or XML with no table. Export the report as CSV or XLSX.")
    if page.open_tables > 0:
        raise TableError("The web page ends inside a table, so it seems to be cut off. Export it again.")
    width = max(map(len, page.rows))
    if width * len(page.rows) > _MAX_CELLS:
        raise TableError(f"The web page's tables span over {_MAX_CELLS:,} cells. Export it as CSV.")
    return [
        [" ".join(cell.split()) for cell in row] + [""] * (width - len(row)) for row in page.rows
    ], page.merged


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self.merged: list[Range] = []
        self.open_tables = 0
        self._cells = 0
        self._cell: int | None = None  # the open one's column
        self._is_code = False
        self._taken: dict[int, int] = {}  # for a column under a tall cell, that cell's last row

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_code = tag in ("script", "style")
        if tag == "table":
            self.open_tables += 1
            self._cell, self._taken = None, {}
        elif tag == "tr" and self.open_tables:
            self._cell = None
            self.rows.append([])
        elif tag in ("td", "th") and self.open_tables:
            given = dict(attrs)
            self._open_cell(_span(given.get("rowspan")), _span(given.get("colspan")))
        elif tag in _BREAKS:
            self.handle_data(" ")

    def _open_cell(self, height: int, width: int) -> None:
        if not self.rows:
            self.rows.append([])
        row, top = self.rows[-1], len(self.rows) - 1
        left = len(row)
        while self._taken.get(left, -1) >= top:
            left += 1
        self._cells += left + width - len(row)
        if left + width > MAX_COLUMNS or self._cells > _MAX_CELLS:
            raise TableError("The web page's tables have too many cells or columns. Export it as CSV.")
        row += [""] * (left + width - len(row))
        self._cell = left
        if height * width > 1:
            self.merged.append((top, top + height - 1, left, left + width - 1))
            self._taken |= dict.fromkeys(range(left, left + width), top + height - 1)

    def handle_endtag(self, tag: str) -> None:
        self._is_code = False
        if tag in ("td", "th", "tr", "table"):
            self._cell = None
        self.open_tables -= tag == "table" and self.open_tables > 0

    def handle_data(self, data: str) -> None:
        if self._cell is not None and not self._is_code:
            self.rows[-1][self._cell] += data


def _span(given: str | None) -> int:
    text = (given or "").strip()
    return max(1, int(text)) if text.isdecimal() and len(text) < 8 else 1
