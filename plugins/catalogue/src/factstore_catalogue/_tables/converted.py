"""Files in a format that a plugin turns into rows, such as a bank's OFX."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from factstore import collect
from factstore_formats import TooCostly, detect_charset, run_isolated

from .errors import TableError
from .options import ReadOptions
from .rows import Row
from .splitting import open_text
from .table import Progress, Table

_MAX_BYTES = 100_000_000

Convert = Callable[[str], Mapping[str, Any]]


@dataclass(kw_only=True)
class ConvertedTable(Table):
    cells: Sequence[Sequence[str]]

    def rows(self, progress: Progress | None = None) -> Iterator[Row]:
        return (Row(number, list(cells)) for number, cells in enumerate(self.cells, 1))


class Formats:
    """The formats of all plugins, or only of those whose pack is among `packs`."""

    def __init__(self, packs: Mapping[str, str] | None = None) -> None:
        found = collect("catalogue_formats")
        self._formats = [one.item for one in found if packs is None or one.pack in (None, *packs)]

    def for_text(self, start: str) -> Convert | None:
        return next((convert for recognises, convert in self._formats if recognises(start)), None)

    def include(self, path: Path) -> bool:
        try:
            if not (self._formats and path.is_file()):
                return False
            with path.open("rb") as file:
                start = file.read(4_096)
        except OSError:
            return False
        return self.for_text(start.decode(detect_charset(start), "replace").lstrip("\ufeff")) is not None


def open_converted(path: Path, charset: str, convert: Convert, *, is_guess: bool) -> Table:
    if (size := path.stat().st_size) > _MAX_BYTES:
        raise TableError(f"The file is over {_MAX_BYTES // 10**6} MB. Export a shorter period.")
    with open_text(path, charset) as file:
        text = file.read()
    try:
        found = run_isolated(convert, text, size=size)
    except TooCostly as error:
        raise TableError(f"It {error.reason}") from None
    except ValueError as error:
        raise TableError(str(error)) from None
    return ConvertedTable(
        format=found["format"],
        options=ReadOptions(None if is_guess or charset.startswith("utf") else charset, decimal_comma=False),
        headers=tuple(found["headers"]),
        charset=charset,
        unit="record",
        remarks=tuple(found["notes"]),
        faults=tuple(found["problems"]),
        cells=found["rows"],
    )
