"""The merged cells of an ODS workbook, which calamine doesn't give."""

from typing import IO
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

# The first row and column, and the last, counted from 0.
Corners = tuple[tuple[int, int], tuple[int, int]]


def merged_cells(content: IO[bytes]) -> dict[str, list[Corners]]:
    """By the sheet's name. Of cells that are written once and repeated, only the first is given."""
    from defusedxml.sax import parse

    parse(content, scan := _Scan())
    return scan.sheets


class _Scan(ContentHandler):
    def __init__(self) -> None:
        super().__init__()
        self.sheets: dict[str, list[Corners]] = {}
        self._merged: list[Corners] = []
        self._row = self._next_row = self._column = 0

    def startElement(self, name: str, attrs: AttributesImpl) -> None:  # noqa: N802
        def count(what: str) -> int:
            return int(attrs.get(f"table:number-{what}", "1"))

        if name in ("table:table-cell", "table:covered-table-cell"):
            first = self._row, self._column
            last = self._row + count("rows-spanned") - 1, self._column + count("columns-spanned") - 1
            if last != first:
                self._merged.append((first, last))
            self._column += count("columns-repeated")
        elif name == "table:table-row":
            self._row, self._column = self._next_row, 0
            self._next_row += count("rows-repeated")
        elif name == "table:table":
            self._merged, self._next_row = self.sheets.setdefault(attrs.get("table:name", ""), []), 0
