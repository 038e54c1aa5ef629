"""A pass over an XLSX sheet's XML for what calamine doesn't tell: errors, formulas, number formats and size."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO
from xml.parsers import expat

from defusedxml import DefusedXmlException

_REFERENCE = re.compile(r"([A-Z]{1,3})(\d{1,7})", re.IGNORECASE).fullmatch
_IS_CONSTANT = re.compile(r'-?\d+(?:\.\d+)?|"[^"]*"').fullmatch
_FORMULA_OR_ERROR = re.compile(rb"""[<:]f[\s>/]|t=["']e["']""").search
_FILLED_COLUMNS = re.compile(rb'<c r="([A-Z]+)\d+"[^>/]*><(?!/)').findall
_FILLED_ROW = re.compile(rb'(?s:.*)<c r="[A-Z]+(\d+)"[^>/]*><(?!/)').match  # the last


@dataclass(slots=True)
class SpecialCell:
    """A cell whose stored value alone would mislead."""

    value: object = ""  # as stored: blank for an error or a missing result
    error: str | None = None  # such as #DIV/0!
    formula: str | None = None  # without its "="; only one that has no result, or is a constant such as 12.50
    has_result: bool = True
    padded: str | None = None  # a number with the zeros that a format such as 00000 shows


SpecialCells = dict[int, dict[int, SpecialCell]]  # by row and column, counted from 0


class SheetScan:
    """One sheet's special cells, the extent of its values, and the characters that its shared strings come to.

    `widths` has the digits that each zero-padding style shows. Without `string_lengths`, no characters are counted,
    and stretches of ordinary cells are passed over quickly.
    """

    def __init__(self, part: IO[bytes], widths: dict[str, int], string_lengths: list[int] | None) -> None:
        self.special: SpecialCells = {}
        self.columns: set[int] = set()
        self.height = self.characters = 0
        self._widths, self._string_lengths = widths, string_lengths
        self._row = self._column = -1
        self._cell: dict[str, str] = {}  # the open cell's attributes
        self._texts: dict[str, str] = {}  # and its children's text, by tag
        self._inside = ""
        parser = expat.ParserCreate()
        parser.StartDoctypeDeclHandler = _refuse_doctype
        parser.buffer_text = True
        was_whole = True
        for chunk in _chunks(part):
            is_whole = chunk.endswith(b"</row>")
            is_skipped = (
                was_whole and is_whole and not widths and string_lengths is None and self._skip(chunk)
            )
            was_whole = is_whole
            parser.StartElementHandler = None if is_skipped else self._start
            parser.EndElementHandler = None if is_skipped else self._end
            parser.CharacterDataHandler = None if is_skipped else self._characters
            parser.Parse(chunk)
        parser.Parse(b"", True)

    def _skip(self, rows: bytes) -> bool:
        """Measures these rows in one sweep, if they are all ordinary and written the usual way."""
        is_usual = rows.count(b"<c ") == rows.count(b'<c r="') and b"<c>" not in rows
        if not is_usual or _FORMULA_OR_ERROR(rows) or not (last := _FILLED_ROW(rows)):
            return False
        self.columns.update(_column_number(letters.decode()) for letters in set(_FILLED_COLUMNS(rows)))
        self._row = int(last[1]) - 1
        self.height = max(self.height, self._row + 1)
        return True

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._inside = name = tag.rpartition(":")[2]
        if name == "row":
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
        elif name == "c":
            self._cell, self._texts, self._column = attributes, {}, self._column + 1
            if "r" in attributes:
                if not (found := _REFERENCE(attributes["r"])):
                    raise ValueError("no cell has this reference")
                self._row, self._column = int(found[2]) - 1, _column_number(found[1])
        else:
            self._texts[name] = ""

    def _characters(self, text: str) -> None:
        if self._inside in ("v", "f"):
            self._texts[self._inside] += text

    def _end(self, tag: str) -> None:
        self._inside = ""
        if tag.rpartition(":")[2] != "c" or not self._texts:
            return
        self.columns.add(self._column)
        self.height = max(self.height, self._row + 1)
        kind, stored, formula = self._cell.get("t", "n"), self._texts.get("v", ""), self._texts.get("f")
        if kind == "s" and stored and self._string_lengths is not None:
            self.characters += self._string_lengths[int(stored)]
        has_result = bool(stored or "is" in self._texts or (kind == "str" and "v" in self._texts))
        width = self._widths.get(self._cell.get("s", ""), 0)
        error = stored if kind == "e" else None
        formula = formula if formula is not None and (not has_result or _IS_CONSTANT(formula)) else None
        padded = stored.zfill(width) if kind == "n" and len(stored) < width and stored.isdigit() else None
        if (error, formula, padded) != (None, None, None):
            cell = SpecialCell("", error, formula, has_result or formula is None, padded)
            self.special.setdefault(self._row, {})[self._column] = cell


def _refuse_doctype(*_: object) -> None:
    raise DefusedXmlException("a DOCTYPE's entities could expand without limit")


def _chunks(part: IO[bytes]) -> Iterator[bytes]:
    """The XML in pieces that end with a row, unless one is too long for that."""
    rest = b""
    while more := part.read(1 << 17):
        rows, end, rest = (rest + more).rpartition(b"</row>")
        chunk, rest = (rows + end, rest) if end else (rest, b"")
        yield chunk
    yield rest


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1
