"""One pass over a table: its columns, its keys and the rows that are not records."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from .._tables import (
    Ambiguous,
    BadValue,
    Row,
    RowKind,
    Table,
    ValueKind,
    date_readings,
    heading_column,
    under_headings,
    zone_in_header,
)
from .columns import Column, describe
from .keys import Key, candidate_keys
from .personal import mark_personal

SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 1_000_000
_BROKEN_SHOWN = 3


@dataclass
class Survey:
    table: Table
    exploded: str | None  # the JSON list that gives the rows. Keys then name its parents.
    heading: str | None = None  # the column that has the names of groups, on rows of their own
    counts: Counter[RowKind] = field(default_factory=Counter)
    broken: list[str] = field(default_factory=list)  # the first few
    columns: list[Column] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)  # what an option must settle before a load
    sample: list[Row] = field(default_factory=list)  # the records that `columns` describe; keys hold for all
    zoneless: list[Column] = field(default_factory=list)  # times that name no zone

    @property
    def sampled(self) -> int:
        return len(self.sample)

    def is_of_item(self, column: Column) -> bool:
        return self.exploded is not None and column.name.startswith(f"{self.exploded}.")


def take_survey(
    table: Table, exploded: str | None, namespace: str, progress: Callable[[float], object] | None = None
) -> Survey:
    survey = Survey(table, exploded)
    records = _records(survey, progress)
    sample = list(islice(records, min(SAMPLE_ROWS, _SAMPLE_CELLS // max(1, len(table.headers)))))
    survey.sample = sample
    described = (describe(index, name, sample, table.unit) for index, name in enumerate(table.names))
    survey.columns = [column for column in described if column.values or table.headers[column.index]]
    mark_personal(survey.columns, namespace)

    own = [column for column in survey.columns if not survey.is_of_item(column)]
    keys = candidate_keys(own, list({row.line: row for row in sample}.values()) if exploded else sample)
    line = sample[-1].line if sample else 0
    for row in records:
        for key in keys if row.line != line or not exploded else ():
            key.see(row)
        line = row.line
    survey.keys = [key for key in keys if key.holds]
    _find_questions(survey)
    return survey


def _records(survey: Survey, progress: Callable[[float], object] | None) -> Iterator[Row]:
    table = survey.table
    rows = table.rows(progress)
    if not survey.exploded and (found := heading_column(table.rows())):
        column, is_blank = found
        survey.heading = table.names[column]
        every = set(range(len(table.headers)))
        rows = under_headings(
            rows, column, every, lambda: survey.counts.update([RowKind.NOTE]), fills=is_blank
        )
    for row in rows:
        survey.counts[row.kind] += 1
        if row.kind is RowKind.RECORD:
            yield row
        elif row.kind is RowKind.BROKEN and len(survey.broken) < _BROKEN_SHOWN:
            survey.broken.append(f"{survey.table.unit} {row.line} {row.problem}")


def _find_questions(survey: Survey) -> None:
    """Ask for the readers that a load would, and note what they cannot settle."""
    usable = [column for column in survey.columns if not column.personal]
    numbers = [column for column in usable if column.type == "decimal"]
    dates = [column for column in usable if column.type in ("date", "instant")]
    survey.questions = list(filter(None, (_doubt(survey, numbers, "decimal"), _doubt(survey, dates, "date"))))
    for column in dates:
        is_told = survey.table.options.timezone or zone_in_header(column.name, None)
        if column.type == "instant" and not is_told and _lacks_zone(column):
            survey.zoneless.append(column)


def _doubt(survey: Survey, columns: Sequence[Column], kind: ValueKind) -> str | None:
    try:
        if columns:
            survey.table.readers([(column.index, kind) for column in columns])
    except Ambiguous as error:
        return str(error)
    return None


def _lacks_zone(column: Column) -> bool:
    lacking = 0
    for cell in (cells := column.some(200)):
        with suppress(BadValue):
            lacking += any(one and not one.at.tzinfo for one in date_readings(cell, counts=True) or ())
    return 10 * lacking > len(cells)
