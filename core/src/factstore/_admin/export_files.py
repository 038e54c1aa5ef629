"""Writes an export's rows as JSON Lines, CSV or Parquet."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._model.errors import AdminError
from .._model.json import plain
from ..files import write_csv

Batches = Iterable[Sequence[Sequence[Any]]]

_PARQUET_DIGITS = 38  # the most that DuckDB, Spark and the warehouses read exactly


class Typed(NamedTuple):
    """A column. `type` is an attribute's, and a decimal's values need that many `digits` and places."""

    name: str
    type: str
    is_array: bool = False
    digits: int = 0
    scale: int = 0


Writer = Callable[[Path, Sequence[Typed], Batches], None]


def write_as_jsonl(path: Path, columns: Sequence[Typed], batches: Batches) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), default=plain).encode
    names = [column.name for column in columns]
    with path.open("w", encoding="ascii") as file:
        for rows in batches:
            file.writelines(f"{encode(dict(zip(names, row, strict=True)))}\n" for row in rows)


def write_as_csv(path: Path, columns: Sequence[Typed], batches: Batches) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        write_csv(file, [[column.name for column in columns]])
        for rows in batches:
            write_csv(file, rows)


def write_as_parquet(path: Path, columns: Sequence[Typed], batches: Batches) -> None:
    """A column of decimals that are too long for Parquet's readers is written as text."""
    try:
        import pyarrow
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise AdminError(
            "Parquet needs pyarrow. Run `pip install pyarrow`, or choose jsonl or csv."
        ) from None

    types = {
        "ref": pyarrow.int64(),
        "boolean": pyarrow.bool_(),
        "date": pyarrow.date32(),
        "instant": pyarrow.timestamp("us", "UTC"),
    }

    def type_of(column: Typed) -> Any:
        fits = column.type == "decimal" and column.digits <= _PARQUET_DIGITS
        one = (
            pyarrow.decimal128(_PARQUET_DIGITS, column.scale)
            if fits
            else types.get(column.type, pyarrow.string())
        )
        return pyarrow.list_(one) if column.is_array else one

    schema = pyarrow.schema([(column.name, type_of(column)) for column in columns])
    with ParquetWriter(path, schema, compression="zstd") as out:
        for rows in batches:
            values = zip(columns, zip(*rows, strict=True), strict=True)
            arrays = [plain(held) if column.digits > _PARQUET_DIGITS else held for column, held in values]
            out.write_batch(pyarrow.record_batch(arrays, schema=schema))


WRITERS: dict[str, Writer] = {"jsonl": write_as_jsonl, "csv": write_as_csv, "parquet": write_as_parquet}
