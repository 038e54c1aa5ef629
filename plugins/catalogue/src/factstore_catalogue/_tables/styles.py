"""Settling, once for each column, a question that single cells leave open."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from .errors import Ambiguous, BadValue, quoted
from .rows import Row, RowKind

if TYPE_CHECKING:
    from .table import Table

T = TypeVar("T")

# A few cells in the other style are slips, and are refused one by one. More mean that the column is mixed.
_CLEAR_MAJORITY = 0.9


class Question(NamedTuple):
    """Two styles, and the option that picks each. A style is known by its place: 0 or 1."""

    styles: tuple[str, str]
    options: tuple[str, str]

    @property
    def advice(self) -> str:
        return f"Give {self.options[0]} or {self.options[1]}."


DECIMAL_MARK = Question(
    ("with a decimal point", "with a decimal comma"), ("--decimal-point", "--decimal-comma")
)
DAY_ORDER = Question(("month first", "day first"), ("--month-first", "--day-first"))


@dataclass
class _Evidence:
    votes: list[int] = field(default_factory=lambda: [0, 0])  # cells that only this style can read
    witnesses: dict[int, tuple[int, str]] = field(default_factory=dict)  # the first of each: line and cell
    doubt: tuple[int, str] | None = None  # the first cell that the two read differently

    @property
    def verdict(self) -> int | None:
        most = max(self.votes)
        return self.votes.index(most) if most and most >= _CLEAR_MAJORITY * sum(self.votes) else None


class Styles(Generic[T]):
    """The answer to one question for some columns. The rows past `head` are read only if it leaves a doubt."""

    def __init__(
        self,
        table: "Table",
        question: Question,
        readings: Mapping[int, Callable[[str], tuple[T | None, T | None] | None]],
        *,
        head: Iterable[Row],
        given: bool | None,
        default: bool | None,
        usual: Callable[[Iterable[tuple[T, T]]], bool | None] | None = None,
    ) -> None:
        """`usual` is the last resort. It is given both readings of each of a column's cells."""
        self._usual = usual
        self._table, self._question, self._readings, self._default = table, question, readings, default
        self._chosen = dict.fromkeys(readings, None if given is None else int(given))
        if given is None:
            self._evidence = self._gather(head)
            self._has_seen_all = False
            for column in readings:
                if self._evidence[column].doubt or any(self._evidence[column].votes):
                    self._settle(column)

    def read(self, column: int, cell: str) -> T | None:
        if (both := self._readings[column](cell)) is None:
            return None
        if (style := self._chosen[column]) is None:
            if both[0] == both[1]:
                return both[0]
            style = self._settle(column)
        if (value := both[style]) is None:
            styles = self._question.styles
            raise BadValue(
                cell.strip(), f"is written {styles[1 - style]}, but the column is read {styles[style]}"
            )
        return value

    def _gather(self, rows: Iterable[Row]) -> dict[int, _Evidence]:
        found = {column: _Evidence() for column in self._readings}
        for line, cells, kind, _ in rows:
            for column, evidence in found.items() if kind is RowKind.RECORD else ():
                with suppress(BadValue):
                    if (both := self._readings[column](cells[column])) is None or both[0] == both[1]:
                        continue
                    if None in both:
                        style = int(both[0] is None)
                        evidence.votes[style] += 1
                        evidence.witnesses.setdefault(style, (line, cells[column].strip()))
                    elif evidence.doubt is None:
                        evidence.doubt = line, cells[column].strip()
        return found

    def _settle(self, column: int) -> int:
        if self._evidence[column].verdict is None and not self._has_seen_all:
            self._evidence, self._has_seen_all = self._gather(self._table.rows()), True
        evidence = self._evidence[column]
        style = evidence.verdict
        if style is None and not any(evidence.votes):
            others = {other.verdict for other in self._evidence.values() if any(other.votes)}
            style = others.pop() if len(others) == 1 else self._default
            if style is None and self._usual:
                style = self._usual(self._both_readings(column))
        if style is None:
            raise Ambiguous(self._describe(column, evidence))
        self._chosen[column] = int(style)
        return int(style)

    def _both_readings(self, column: int) -> set[tuple[T, T]]:
        found = set()
        for cell in {row.cells[column] for row in self._table.rows() if row.kind is RowKind.RECORD}:
            with suppress(BadValue):
                one, other = self._readings[column](cell) or (None, None)
                if one is not None and other is not None:
                    found.add((one, other))
        return found

    def _describe(self, column: int, evidence: _Evidence) -> str:
        name, unit, styles = quoted(self._table.names[column]), self._table.unit, self._question.styles
        if evidence.witnesses:
            both = " but ".join(
                f"{quoted(cell)} on {unit} {line} is written {styles[style]}"
                for style, (line, cell) in evidence.witnesses.items()
            )
            return f"Column {name} mixes two styles: {both}. {self._question.advice}"
        where = f"{quoted(evidence.doubt[1])} on {unit} {evidence.doubt[0]}" if evidence.doubt else "A value"
        return (
            f"{where}, column {name}, can be read {styles[0]} or {styles[1]}, and no other value settles it. "
            f"{self._question.advice}"
        )
