"""Reads the cells that a mapping uses into a plain list, which is all that is kept of a row."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any

from .._mapping import Condition, Layout
from .._tables import (
    BadValue,
    Reader,
    ReadOptions,
    RowKind,
    ValueKind,
    marks_on,
    number_readings,
    read_currency,
    read_text,
)

# A cell as text that the store takes, a boolean, None if it is blank, or a Bad.
Cell = Any
# [column, reason, the reason without the cell's text]. A list, as that is quick to spool and to spot.
Bad = list[str]
Getter = Callable[[list[Cell]], Cell]

_CELLS_REMEMBERED = 2048
_SIGNS_JUDGED = 2000
_BARCODE_LABEL = re.compile(r"^(?:UPC|EAN|JAN|GTIN|ISBN) ?: *(?=.)", re.IGNORECASE)


class Slots:
    """Hands out a place in the list for each way in which a column is read."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._names = [*layout.table.names, *layout.mapping.preamble]
        self._places: dict[Hashable, int] = {}
        self._values: dict[int, tuple[int, ValueKind, bool, frozenset[str]]] = {}
        self._readers: list[tuple[int, Callable[[str], Cell]]] = []
        self._repeated: dict[int, set[str]] = {}
        # For each column of numbers, once its rows are read: the currencies and the DR or CR written with them.
        self.marks: dict[int, set[tuple[str | None, str | None]]] = defaultdict(set)

    @property
    def timezone(self) -> str | None:
        """For times that name none."""
        # --timezone refuses these two, but in a saved mapping they keep their meaning.
        saved = self._layout.mapping.timezone
        return self._layout.table.options.timezone or {"EST": "Etc/GMT+5", "MST": "Etc/GMT+7"}.get(
            saved or "", saved
        )

    def name(self, column: str) -> str:
        """The column as the file spells it."""
        index = self._layout.index(column)
        return column if index is None else self._names[index]

    def value(self, column: str, kind: ValueKind, *, barcode: bool = False, blank: Sequence[str] = ()) -> int:
        index = self._layout.index(column)
        if index is None:
            return self._place(None, 0, lambda cell: None)
        wanted = index, kind, barcode, frozenset(text.casefold() for text in blank)
        place = self._place(wanted, index, read_text)  # until `row_reader` has the real one
        self._values[place] = wanted
        return place

    def is_mostly_negative(self, column: str) -> bool:
        """Whether a column of debits or credits writes them with a minus. The others in it are reversals."""
        index, negatives, positives = self._layout.index(column), 0, 0
        for row in islice(self._layout.table.rows(), _SIGNS_JUDGED):
            with suppress(BadValue):
                if index is not None and index < len(row.cells) and row.kind is RowKind.RECORD:
                    number = next(filter(None, number_readings(row.cells[index]) or ()), 0)
                    negatives, positives = negatives + (number < 0), positives + (number > 0)
        return negatives >= max(positives, 1)

    def _repeats(self, condition: Condition) -> int:
        index = self._layout.index(condition.column)
        if index is None or index >= len(self._layout.table.headers):
            return self._place(repr(condition), 0, lambda cell: not condition.repeats)
        if index not in self._repeated:
            records = (row.cells for row in self._layout.table.rows() if row.kind is RowKind.RECORD)
            counts = Counter(
                value for value, _ in {(cells[index].strip(), hash(tuple(cells))) for cells in records}
            )
            self._repeated[index] = {value for value, count in counts.items() if value and count > 1}
        repeated = self._repeated[index]
        return self._place(
            repr(condition), index, lambda cell: (cell.strip() in repeated) == condition.repeats
        )

    def test(self, condition: Condition) -> int:
        if condition.repeats is not None:
            return self._repeats(condition)
        patterns = condition.is_not if condition.is_ is None else condition.is_
        choices = [re.escape(_narrow(pattern)).replace(r"\*", ".*") for pattern in patterns or ()]
        fits = re.compile("|".join(choices) if choices else "(?!)", re.IGNORECASE | re.DOTALL).fullmatch
        index = self._layout.index(condition.column)

        def holds(cell: str) -> bool:
            return bool(fits("" if index is None else _narrow(cell))) == (condition.is_ is not None)

        return self._place(repr(condition), index or 0, holds)

    def spare(self) -> int:
        """A place that no column fills."""
        return self._place(object(), 0, lambda cell: None)

    def of_column(self, column: str) -> list[int]:
        index = self._layout.index(column)
        return [place for place, wanted in self._values.items() if wanted[0] == index]

    def _place(self, identity: Hashable, index: int, read: Callable[[str], Cell]) -> int:
        if identity not in self._places:
            self._places[identity] = len(self._readers)
            self._readers.append((index, read))
        return self._places[identity]

    def row_reader(self) -> Callable[[Sequence[str]], list[Cell]]:
        """Call it once every place is handed out. It and its result may raise Ambiguous."""
        table, mapping = self._layout.table, self._layout.mapping
        defaults = ReadOptions(None, mapping.day_first, mapping.decimal_comma, self.timezone)
        own = {place: wanted[:2] for place, wanted in self._values.items() if wanted[0] < len(table.headers)}
        made = table.readers(
            list(own.values()), defaults=defaults, usually_day_first=mapping.usually_day_first
        )
        typed = dict(zip(own, made, strict=True))
        for place, (index, kind, barcode, blank) in self._values.items():
            read = typed.get(place) or _preamble_reader(kind)
            read = _noting_marks(read, self.marks[index]) if kind == "decimal" else read
            self._readers[place] = index, _plain(read, self._names[index], barcode, blank)
        readers = [(index, lru_cache(_CELLS_REMEMBERED, typed=True)(read)) for index, read in self._readers]
        return lambda cells: [read(cells[index]) for index, read in readers]


def _noting_marks(read: Reader, marks: set[tuple[str | None, str | None]]) -> Reader:
    def noting(cell: str) -> Cell:
        if number := read(cell):
            marks.add(marks_on(cell))
        return number

    return noting


def _plain(read: Reader, column: str, barcode: bool, blank: frozenset[str]) -> Callable[[str], Cell]:
    def plain(cell: str) -> Cell:
        if blank and cell.strip().casefold() in blank:
            return None
        try:
            value = read(cell)
        except BadValue as problem:
            discreetly = f"the cell {problem.reason}"
            return [column, discreetly if "@" in cell else str(problem), discreetly]
        if isinstance(value, str):
            return _bare_barcode(value) if barcode else str(value)
        if isinstance(value, Decimal):
            return format(value, "f")
        return value.isoformat() if isinstance(value, date) else value

    return plain


def _bare_barcode(text: str) -> str:
    digits = _BARCODE_LABEL.sub("", text)
    # No barcode has 11 digits: it is a UPC whose leading zero a spreadsheet dropped.
    return f"0{digits}" if len(digits) == 11 and digits.isdecimal() else str(digits)


def _preamble_reader(kind: ValueKind) -> Reader:
    """One value shows no style of numbers or dates, so only those that need none are read."""

    def read(cell: str) -> str | None:
        text = read_text(cell)
        if text is None or kind in ("text", "identifier"):
            return text
        if kind == "currency":
            return read_currency(cell)
        if kind == "decimal" and re.fullmatch(r"-?\d+|\d{1,3}([,. ]\d{3})+", text):
            return re.sub(r"[,. ]", "", text)
        if kind == "date" and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return text
        raise BadValue(text, "is above the header, where only text, whole numbers and ISO dates are read")

    return read


def _narrow(text: str) -> str:
    """With full-width letters as ordinary ones, for comparing."""
    return unicodedata.normalize("NFKC", text).strip()
