"""Columns, alone or in pairs, that tell each record from the others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from .._headers import names_a_line_number, names_its_own_id
from .._tables import Row
from .columns import Column

_MOST_KEYS = 3
_MOST_PAIRED = 8


@dataclass
class Key:
    columns: tuple[Column, ...]
    holds: bool = True
    _seen: set[int] = field(default_factory=set)

    def see(self, row: Row) -> bool:
        """Whether the key still holds with this row. Only hashes are kept, so that a large file fits."""
        if self.holds:
            parts = tuple(row.cells[column.index].strip() for column in self.columns)
            self.holds = all(parts) and hash(parts) not in self._seen
            self._seen.add(hash(parts))
            if not self.holds:
                self._seen.clear()
        return self.holds


def can_name(column: Column) -> bool:
    """Whether the column could be part of a key."""
    is_short = all(len(value) <= 200 for value in column.values)
    is_line_number = column.type == "decimal" and names_a_line_number(column.words)
    is_label = column.type in ("identifier", "text", "date", "instant") or bool(is_line_number)
    return is_label and is_short and not column.personal


def by_promise(columns: Sequence[Column]) -> list[Column]:
    """The columns that could be part of a key: identifiers first, from the left."""
    order = ("identifier", "decimal", "date", "instant", "text")
    return sorted(filter(can_name, columns), key=lambda column: order.index(column.type))


def candidate_keys(columns: Sequence[Column], rows: Sequence[Row]) -> list[Key]:
    """The best keys first. They have seen `rows`, and can be shown the rest of the file."""
    parts = [column for column in by_promise(columns) if not column.bad]
    codes = [column for column in parts if column.type == "identifier"]
    # Where the first code repeats, as an order's number does on its lines, a later one may be unique by chance.
    leading = [
        column
        for column in codes
        if column is codes[0] or names_its_own_id(column.words) or re.search(r"_line_id$", column.words)
    ]
    pairs = [pair for pair in combinations(parts[:_MOST_PAIRED], 2) if pair[0].type != "text"]
    tried = [
        *((column,) for column in leading),
        *(
            pair
            for pair in pairs
            if codes and pair[0] is codes[0] and pair[1].type in ("identifier", "decimal")
        ),
        *((column,) for column in codes),
        *pairs,
        *((column,) for column in parts if column.type != "decimal"),
    ]
    found: list[Key] = []
    for candidate in tried if rows else ():
        indexes = {column.index for column in candidate}
        is_redundant = any({column.index for column in key.columns} <= indexes for key in found)
        if len(found) < _MOST_KEYS and not is_redundant and all(map((key := Key(candidate)).see, rows)):
            found.append(key)
    return found
