"""What each column holds, judged from its header and a sample of its cells."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .._headers import names_a_code, names_a_credit, names_a_debit, names_a_time, names_an_amount, words_of
from .._tables import BadValue, Row, date_readings, number_readings, read_boolean, read_identifier, read_text

ColumnType = Literal["empty", "boolean", "identifier", "decimal", "date", "instant", "text"]

_JUDGED_VALUES = 1_000
_IS_CODE = re.compile(r"(?=.*\d)[\w#./:+-]{1,64}|[A-Z]+[-_][A-Z_-]+").fullmatch
_IS_PENDING = re.compile(
    "pending|processing|unposted|offen|vorgemerkt|ausstehend|en attente|pendiente|reserv(?:ert|erat|ed)|未入账|处理中",
    re.IGNORECASE,
).fullmatch
_NO_AMOUNT = re.compile(r"0\d+|\d{10,}").fullmatch


class Overlap(NamedTuple):
    """Of the `tried` values of a column, `found` are values of an identity attribute in the store."""

    attribute: str
    found: int
    tried: int


@dataclass(eq=False)
class Column:
    index: int
    name: str
    values: Counter[str]  # the filled cells
    type: ColumnType = "empty"
    bad: int = 0  # cells that are not of the type
    first_bad: str | None = None  # where, and why
    personal: str | None = None  # why it seems to be
    masked: bool = False  # only a part of its cells is personal, and a draft keeps the rest
    blanks: list[str] = field(default_factory=list)  # words that stand where a date is still to come
    overlaps: list[Overlap] = field(default_factory=list)

    @property
    def words(self) -> str:
        return words_of(self.name)

    @property
    def is_kept(self) -> bool:
        return bool(self.values) and (self.masked or not self.personal)

    def some(self, count: int) -> list[str]:
        """At most so many distinct values, from all over the sample."""
        return list(self.values)[:: max(1, -(-len(self.values) // count))]


def describe(index: int, name: str, sample: Sequence[Row], unit: str) -> Column:
    column = Column(index, name, Counter(row.cells[index] for row in sample if row.cells[index].strip()))
    if not column.values:
        return column
    column.type = _type_of(column)
    reasons = {cell: reason for cell in column.values if (reason := _fault(_CHECKS[column.type], cell))}
    if column.type in ("date", "instant"):
        column.blanks = sorted({cell.strip() for cell in reasons if _IS_PENDING(cell.strip())})
        reasons = {cell: reason for cell, reason in reasons.items() if cell.strip() not in column.blanks}
    if reasons:
        first = next(row for row in sample if row.cells[index] in reasons)
        column.bad = sum(column.values[cell] for cell in reasons)
        column.first_bad = f"{unit} {first.line} {reasons[first.cells[index]]}"
    return column


def _any_date(cell: str) -> object:
    return date_readings(cell, counts=True)


_CHECKS: dict[ColumnType, Callable[[str], object]] = {
    "boolean": read_boolean,
    "identifier": read_identifier,
    "decimal": number_readings,
    "date": _any_date,
    "instant": _any_date,
    "text": read_text,
}


def _fault(check: Callable[[str], object], cell: str) -> str | None:
    try:
        check(cell)
    except BadValue as error:
        return error.reason
    return None


def _type_of(column: Column) -> ColumnType:
    cells = [cell for cell in column.some(_JUDGED_VALUES) if not _fault(read_text, cell)]
    cells = [cell for cell in cells if not _IS_PENDING(cell.strip())] or cells
    texts, words = [read_text(cell) or "" for cell in cells], column.words

    def fitting(check: Callable[[str], object], *, is_expected: object) -> list[str]:
        """The cells of a type, if it is the column's. A header that promises the type excuses more others."""
        good = [cell for cell in cells if not _fault(check, cell)]
        weight, total = (sum(map(column.values.__getitem__, part)) for part in (good, cells))
        return good if weight > total * (0.5 if is_expected else 0.9) and any(map(check, good)) else []

    if texts and not any(_fault(read_boolean, text) or text.isdigit() for text in texts):
        # N alone may be north, and NO Norway.
        is_code = set(texts) in ({"N"}, {"NO"})
        return (
            "boolean" if not is_code and any(len(text) > 1 or text in "YN是否" for text in texts) else "text"
        )
    is_time = names_a_time(words) and not names_an_amount(words)
    may_be_dates = is_time or not all(text.isdigit() for text in texts)
    dates = fitting(_any_date if is_time else date_readings, is_expected=is_time) if may_be_dates else []
    if dates:
        readings = (written for cell in dates for written in date_readings(cell, counts=True) or ())
        return "instant" if any(written and written.has_time for written in readings) else "date"
    is_amount = names_an_amount(words) or (
        (names_a_debit(words) or names_a_credit(words)) and not names_a_code(words)
    )
    is_amount = is_amount and not re.search(r"_(?:id|code|key)$", words)
    if not is_amount and (names_a_code(words) or any(_NO_AMOUNT(text) or text[:1] == "'" for text in texts)):
        return "identifier" if all(len(text) <= 100 for text in texts) else "text"
    if fitting(number_readings, is_expected=is_amount):
        return "decimal"
    return "identifier" if texts and all(map(_IS_CODE, texts)) else "text"
