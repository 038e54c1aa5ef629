"""Columns that add up a list inside each JSON record, such as an order's refunds."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Any

from .._tables import Table
from .._tables.cells import Number, Unreadable
from .._tables.records import Flat, RecordList
from .model import ListSum, Mapping


def with_list_sums(table: Table, mapping: Mapping) -> Table:
    """A table in which no record has the list gets no such column."""
    for header, wanted in mapping.list_sums.items():
        path = next((path for path in table.lists if wanted.of.startswith(f"{path}.")), None)
        if path and isinstance(table, RecordList):
            table = table.with_column(header, partial(_sum, wanted, path))
    return table


def _sum(wanted: ListSum, path: str, record: Flat) -> str:
    if not isinstance(record.get(path), list):
        return ""
    *steps, key = wanted.of.removeprefix(f"{path}.").split(".")
    total = Decimal(0)
    for item in _items(record[path], steps):
        if any(item.get(name) != value for name, value in wanted.where.items()):
            continue
        if any(item.get(name) and item[name] != record.get(name) for name in wanted.same):
            return ""
        try:
            total += Decimal(str(item.get(key)))
        except ArithmeticError:
            return Unreadable(wanted.of, "is not a number in every item")
    return Number(total)


def _items(value: Any, steps: list[str]) -> Iterator[dict[str, Any]]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            yield from _items(item.get(steps[0]), steps[1:]) if steps else [item]
