"""One table of a file, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from .cells import header_key
from .errors import TableError, quoted
from .options import ReadOptions
from .rows import Row
from .values import Reader, ValueKind, readers_for

Progress = Callable[[float], object]


@dataclass(kw_only=True)
class Table(ABC):
    """A delimited file, a sheet, or a list of JSON records. It keeps no file open between reads."""

    format: str  # csv, tsv, xlsx, xls, ods, json or jsonl
    options: ReadOptions
    headers: tuple[str, ...]  # as written, without outer spaces; they may be blank or repeat
    name: str = ""  # of the sheet, or the path of the JSON list
    charset: str | None = None  # None for a workbook
    separator: str | None = None
    header_line: int = 0  # 0 for JSON, and for a table with no header
    preamble: tuple[tuple[str, ...], ...] = ()  # the filled cells of each row above the header
    unit: str = "line"  # what Row.line counts: line, row (of a sheet) or record (of a JSON list)
    lists: tuple[str, ...] = ()  # the JSON paths that `explode` takes
    remarks: tuple[str, ...] = ()  # about the rest of its file

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """`header_key` of each header."""
        return tuple(map(header_key, self.headers))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A distinct name for each column: "SKU", then "SKU#2" for a repeat, and "#1" for a blank header."""
        return tuple(
            header + (f"#{seen}" if (seen := self.keys[: index + 1].count(key)) > 1 or not key else "")
            for index, (header, key) in enumerate(zip(self.headers, self.keys, strict=True))
        )

    @property
    def notes(self) -> list[str]:
        """What the user should check about how the file was read."""
        if self.options.charset or self.charset is None or self.charset.startswith("utf"):
            return list(self.remarks)
        return [
            *self.remarks,
            f"The charset {self.charset} is a guess. If letters look wrong, give --charset.",
        ]

    def column(self, name: str) -> int | None:
        """The index of the column with this one of `names`, compared by `header_key`."""
        key = header_key(name)
        return next((index for index, own in enumerate(self.names) if header_key(own) == key), None)

    @abstractmethod
    def rows(self, progress: Progress | None = None) -> Iterator[Row]:
        """Stream every row under the header, from the start at each call.

        `progress` is called now and then with the share read so far, from 0 to 1. May raise TableError.
        """

    def readers(
        self,
        columns: Sequence[tuple[int, ValueKind]],
        *,
        defaults: ReadOptions | None = None,
        usually_day_first: bool | None = None,
    ) -> list[Reader]:
        """A reader for each (column index, kind), in that order. Ask for all of a table's columns at once.

        The decimal mark and the order of day and month come from the user's options, else from the column's
        values, else from the other columns', else from `defaults`, which a mapping may give, as it may a
        time zone. If none settles it, Ambiguous is raised: here, or by the reader when the first doubtful
        value lies thousands of rows down. `usually_day_first` counts only if the dates bear it out.
        """
        return readers_for(self, columns, defaults or ReadOptions(), usually_day_first)

    def unquoted(self) -> "Table":
        """This table with one row per line, whatever quotes it holds. Only tab-separated text is affected."""
        return self

    def explode(self, path: str) -> "Table":
        """This JSON table with a row for each item of the list at `path`, in columns such as `path.sku`.

        Each row repeats its record's own cells and number. A record with no items keeps one row.
        """
        raise TableError(f"The {self.format} table holds no list called {quoted(path)}; only JSON has lists.")
