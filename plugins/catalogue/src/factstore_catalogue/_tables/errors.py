"""What can go wrong: with a whole file, or with one cell."""

from factstore import FactstoreError


class TableError(FactstoreError):
    """The file cannot be read. The message gives the cause and the fix, but not the file's name."""


class Ambiguous(TableError):
    """The file can be read in two ways. The message names the line, the value and the option to give."""


class NoHeader(TableError):
    """The table's first row holds values, so its columns have no names."""


class BadValue(ValueError):
    """A cell is not what its column should hold.

    `reason` leaves the cell's text out, for columns that may be personal.
    """

    def __init__(self, cell: str, reason: str) -> None:
        super().__init__(f"{quoted(cell)} {reason}" if cell else f"the cell {reason}")
        self.reason = reason


def quoted(text: str, limit: int = 60) -> str:
    return repr(text[:limit] + "…" if len(text) > limit else str(text))
