"""Which mapping fits a table, and where that table has the mapping's columns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from factstore.files import holds_personal_data

from .._tables import NoHeader, ReadOptions, Table, TableError, header_key, is_date, open_tables
from .model import Mapping

_HEADERS_SHOWN = 100


@dataclass(frozen=True)
class Layout:
    """A table as one mapping sees it. Its preamble's values count as columns after the table's own."""

    mapping: Mapping
    table: Table

    def index(self, column: str) -> int | None:
        if column in self.mapping.preamble:
            stated = self._stated(column) is not None
            return len(self.table.headers) + self.mapping.preamble.index(column) if stated else None
        spellings = _spellings(self.mapping, column)
        places = chain(map(self.table.column, spellings), map(self._spelled_otherwise, spellings))
        return next((place for place in places if place is not None), None)

    def _spelled_otherwise(self, column: str) -> int | None:
        """British and American headers differ in a double l: Cancelled, Canceled; Fulfilment, Fulfillment."""
        key = header_key(column).replace("ll", "l")
        places = (place for place, own in enumerate(self.table.keys) if own.replace("ll", "l") == key)
        return next(places, None) if len(key) > 5 else None

    def _stated(self, label: str) -> str | None:
        keys = set(map(header_key, _spellings(self.mapping, label)))
        rows = (
            row for row in self.table.preamble if len(row) > 1 and header_key(row[0].rstrip(": ")) in keys
        )
        return next((row[1] for row in rows), None)

    @property
    def preamble(self) -> list[str]:
        return [self._stated(label) or "" for label in self.mapping.preamble]

    @property
    def missing(self) -> list[str]:
        wanted = self.mapping.required_columns
        if (path := self.mapping.explode) and not any(h.startswith(f"{path}.") for h in self.table.headers):
            wanted = [column for column in wanted if not column.startswith(f"{path}.")]  # no record has items
        return [column for column in wanted if self.index(column) is None]

    @property
    def lacking(self) -> list[str]:
        """The optional columns that the table lacks."""
        return [column for column in self.mapping.optional if self.index(column) is None]

    @property
    def ruled_out(self) -> bool:
        if self.mapping.explode and not self.table.format.startswith("json"):
            return True
        return any(self.index(column) is not None for column in self.mapping.unless)

    @property
    def personal_columns(self) -> list[str]:
        aliased = {self.index(column) for column in self.mapping.aliases if self.mapping.is_personal(column)}
        names = enumerate(self.table.names)
        return [name for place, name in names if place in aliased or self.mapping.is_personal(name)]


def _spellings(mapping: Mapping, column: str) -> list[str]:
    return [column, *mapping.aliases.get(column, ())]


def open_for(path: Path, mappings: Sequence[Mapping], options: ReadOptions | None = None) -> list[Table]:
    """A file's tables, with the header sought where some mapping would have it."""
    wanted = [
        [
            {
                header_key(name.rpartition("#")[0] if name[-1].isdigit() and "#" in name else name)
                for name in names
            }
            for column in mapping.required_columns
            if column not in mapping.preamble and (names := _spellings(mapping, column))
        ]
        for mapping in mappings
    ]

    def is_header(keys: Sequence[str]) -> bool:
        return any(all(not names.isdisjoint(keys) for names in columns) for columns in wanted if columns)

    try:
        return open_tables(path, options, is_header=is_header)
    except NoHeader:
        for mapping in (mapping for mapping in mappings if mapping.columns):
            with suppress(TableError):
                tables = open_tables(path, replace(options or ReadOptions(), columns=tuple(mapping.columns)))
                if _has_dates_in_place(mapping, tables[0]):
                    return tables
        raise


def _has_dates_in_place(mapping: Mapping, table: Table) -> bool:
    """With no header, only its cells can tell one layout from another of the same width."""
    dated = {spec["ident"] for spec in mapping.attribute if spec.get("type") in ("date", "instant")}
    places = [
        table.column(value.column or "") for ident, value in mapping.record.values.items() if ident in dated
    ]
    rows = list(islice(table.rows(), 20))
    cells = [
        row.cells[place] for row in rows for place in places if place is not None and row.cells[place].strip()
    ]
    return 2 * sum(is_date(cell) or cell.isdigit() for cell in cells) >= len(cells)


def _layouts(table: Table, mappings: Sequence[Mapping]) -> list[Layout]:
    layouts = []
    for mapping in mappings:
        seen = table.explode(mapping.explode) if mapping.explode and mapping.explode in table.lists else table
        if not (layout := Layout(mapping, seen)).ruled_out:
            layouts.append(layout)
    return layouts


def recognise(table: Table, mappings: Sequence[Mapping]) -> Layout | None:
    """Of the mappings that fit, the one that asks for the most columns."""
    fitting = [layout for layout in _layouts(table, mappings) if not layout.missing]
    best = max(fitting, key=lambda layout: len(layout.mapping.required_columns), default=None)
    if best is None or best.mapping.quotes:
        return best
    return Layout(best.mapping, best.table.unquoted())


def explain_unknown(table: Table, mappings: Sequence[Mapping]) -> str:
    """Quotes the header row, and says what the nearest mapping lacks."""
    # A file without a header row has a record in its place.
    shown = [
        "***" if holds_personal_data(header) else header[:60] for header in table.headers[:_HEADERS_SHOWN]
    ]
    told = f"Unknown layout, with the header row: {', '.join(shown)}."

    def likeness(layout: Layout) -> float:
        return 1 - len(layout.missing) / max(1, len(layout.mapping.required_columns))

    nearest = max(_layouts(table, mappings), key=likeness, default=None)
    if nearest and not nearest.missing:
        told += (
            f" It has more columns than {nearest.mapping.name} knows, which may change what the rows mean."
        )
    elif nearest and likeness(nearest) >= 0.5:
        told += f" The nearest, {nearest.mapping.name}, also needs: {', '.join(nearest.missing)}."
    return f"{told} `factstore profile FILE` drafts a mapping for it."
