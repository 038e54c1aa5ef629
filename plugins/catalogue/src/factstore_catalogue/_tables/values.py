"""Readers for a table's columns, with each choice of style made once."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, tzinfo
from decimal import Decimal
from functools import lru_cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Literal

from .cells import read_boolean, read_identifier, read_text
from .dates import IS_COUNT, Written, date_readings, in_zone, read_time, zone_in_header
from .errors import Ambiguous, BadValue, quoted
from .numbers import number_readings, read_currency, read_mark
from .options import ReadOptions, zone_named
from .rows import Row, RowKind
from .styles import DAY_ORDER, DECIMAL_MARK, Styles

if TYPE_CHECKING:
    from .table import Table

ValueKind = Literal["text", "identifier", "boolean", "decimal", "date", "time", "instant", "currency", "mark"]

# Gives None for a blank cell, and raises BadValue. An instant always has a zone.
Reader = Callable[[str], str | bool | Decimal | date | datetime | None]

HEAD_ROWS = 2_000

_STYLELESS: dict[str, Reader] = {
    "text": read_text,
    "identifier": read_identifier,
    "boolean": read_boolean,
    "time": read_time,
    "currency": read_currency,
    "mark": read_mark,
}
_ISO_INSTANT = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?) ?(Z|[+-]\d\d:?[0-5]\d)").fullmatch
_GIVE_ZONE = "--timezone, such as --timezone America/Chicago"

# Columns repeat their values. Typed, because Number("1.250") and "1.250" are equal but may read differently.
_remember = lru_cache(maxsize=2_048, typed=True)


def readers_for(
    table: "Table", columns: Sequence[tuple[int, ValueKind]], defaults: ReadOptions, usual_order: bool | None
) -> list[Reader]:
    head = list(islice((row for row in table.rows() if row.kind is RowKind.RECORD), HEAD_ROWS))
    numbers = Styles(
        table,
        DECIMAL_MARK,
        {column: number_readings for column, kind in columns if kind == "decimal"},
        head=head,
        given=table.options.decimal_comma,
        default=defaults.decimal_comma,
    )
    dates = Styles(
        table,
        DAY_ORDER,
        {
            column: _remember(partial(date_readings, counts=_holds_counts(head, column)))
            for column, kind in columns
            if kind in ("date", "instant")
        },
        head=head,
        given=table.options.day_first,
        default=defaults.day_first,
        usual=None if usual_order is None else partial(_if_closer, usual_order),
    )
    zone_name = table.options.timezone or defaults.timezone
    zone = zone_named(zone_name) if zone_name else None

    def reader(column: int, kind: ValueKind) -> Reader:
        if kind == "decimal":
            return _remember(partial(numbers.read, column))
        if kind == "date":
            return _remember(partial(_read_date, partial(dates.read, column)))
        if kind == "instant":
            own_zone = zone_in_header(table.headers[column], zone)
            _require_zone(table, column, head, partial(dates.read, column), own_zone)
            return partial(_read_instant, partial(dates.read, column), own_zone)
        if kind == "identifier" and _passed_through_floats(head, column):
            return _read_without_point
        return _STYLELESS[kind]

    return [reader(column, kind) for column, kind in columns]


def _if_closer(day_first: bool, readings: Iterable[tuple[Written, Written]]) -> bool | None:
    """The order of an earlier file, if it also keeps these dates closer together than the other would."""
    days = [{written.at.toordinal() for written in order} for order in zip(*readings, strict=True)]
    spans = [max(order) - min(order) for order in days]
    return day_first if spans and spans[day_first] < spans[not day_first] else None


def _holds_counts(head: Sequence[Row], column: int) -> bool:
    """Whether the dates are written as numbers. Among written dates, a number is a cell out of place."""
    cells = [cell for row in head if (cell := row.cells[column].strip())]
    return 2 * sum(IS_COUNT(cell) is not None for cell in cells) > len(cells)


def _passed_through_floats(head: Sequence[Row], column: int) -> bool:
    """Whether every ID that is a number reads like 1001.0, as data-frame libraries write them."""
    cells = (row.cells[column].strip() for row in head)
    numbers = [cell for cell in cells if cell.replace(".", "").isdigit()]
    return all(cell.endswith(".0") for cell in numbers) and any(len(cell) > 4 for cell in numbers)


def _read_without_point(cell: str) -> str | None:
    text = read_identifier(cell)
    return text[:-2] if text and text.endswith(".0") and text[:-2].isdigit() else text


def _iso_instant(cell: str) -> datetime | None:
    """The usual spelling, at a tenth of the general reader's cost."""
    if found := _ISO_INSTANT(cell):
        try:
            return datetime.fromisoformat(found[1] + found[2])
        except ValueError:
            return None
    return None


def _read_date(read: Callable[[str], Written | None], cell: str) -> date | None:
    if at := _iso_instant(cell):
        return at.date()
    written = read(cell)
    return written and written.at.date()


def _read_instant(read: Callable[[str], Written | None], zone: tzinfo | None, cell: str) -> datetime | None:
    if at := _iso_instant(cell):
        return at
    if (written := read(cell)) is None:
        return None
    if (at := in_zone(written, zone)) is None:
        raise BadValue(cell.strip(), f"{_lack(written)}; give {_GIVE_ZONE}")
    return at


def _lack(written: Written) -> str:
    return f"does not say which zone {written.zone} is" if written.zone else "names no time zone"


def _require_zone(
    table: "Table",
    column: int,
    head: Sequence[Row],
    read: Callable[[str], Written | None],
    zone: tzinfo | None,
) -> None:
    """Stop before anything is loaded if the column, not just a stray cell, needs a zone."""
    times = []
    for row in head:
        with suppress(BadValue):
            if written := read(row.cells[column]):
                times.append((row, written))
    lacking = [(row, written) for row, written in times if in_zone(written, zone) is None]
    if lacking and 10 * len(lacking) > len(times):
        row, written = lacking[0]
        raise Ambiguous(
            f"{quoted(row.cells[column].strip())} on {table.unit} {row.line}, column "
            f"{quoted(table.names[column])}, {_lack(written)}. Give {_GIVE_ZONE}."
        )
