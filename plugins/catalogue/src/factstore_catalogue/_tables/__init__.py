"""Tables as people really save them, read as streams of text cells, and the readers of their values.

    for table in open_tables(path, ReadOptions(day_first=True), is_header=lambda keys: "sku" in keys):
        sku, price = table.column("SKU"), table.column("Price")
        read_sku, read_price = table.readers([(sku, "identifier"), (price, "decimal")])
        for row in table.rows():
            if row.kind is RowKind.RECORD:
                read_sku(row.cells[sku]), read_price(row.cells[price])  # None if blank, or raises BadValue

A TableError stops the file, a BROKEN row spoils one row, and a BadValue one cell. No message names the
file: the caller knows what to call it.
"""

from .cells import Number, Unreadable, header_key, read_boolean, read_identifier, read_text
from .dates import date_readings, in_zone, is_date, is_time, zone_in_header
from .errors import Ambiguous, BadValue, NoHeader, TableError
from .headings import heading_column, under_headings
from .numbers import (
    is_currency_code,
    is_number,
    marks_on,
    number_readings,
    read_currency,
    read_mark,
    side_of,
)
from .opening import SUFFIXES, open_tables
from .options import ReadOptions, column_names
from .rows import Row, RowKind
from .table import Table
from .values import Reader, ValueKind

__all__ = [
    "SUFFIXES",
    "Ambiguous",
    "BadValue",
    "NoHeader",
    "Number",
    "ReadOptions",
    "Reader",
    "Row",
    "RowKind",
    "Table",
    "TableError",
    "Unreadable",
    "ValueKind",
    "column_names",
    "date_readings",
    "header_key",
    "heading_column",
    "in_zone",
    "is_currency_code",
    "is_date",
    "is_number",
    "is_time",
    "marks_on",
    "number_readings",
    "open_tables",
    "read_boolean",
    "read_currency",
    "read_identifier",
    "read_mark",
    "read_text",
    "side_of",
    "under_headings",
    "zone_in_header",
]
