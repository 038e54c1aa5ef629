"""The log and current state as files for other tools, from one snapshot. docs/export.md describes them."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from .._model.errors import AdminError
from .._model.json import plain, to_json
from .._postgres.connections import Connection
from .._postgres.format import CLAIMS_FORMAT
from ..files import write_csv
from .backup import written_whole

Batches = Iterable[Sequence[Sequence[Any]]]

_VALUE = "t.type::text AS type, CASE t.type WHEN 'instant' THEN to_json(f.v::timestamptz) #>> '{}' ELSE f.v END AS v"
_TABLES = {
    "transactions": """
        SELECT x.tx, x.at, x.actor, name.v AS actor_name FROM factstore.transactions x
        LEFT JOIN current."fs/name" name ON name.e = x.actor WHERE x.tx > %(since)s ORDER BY x.tx""",
    "log": f"""
        SELECT f.e, f.a, {_VALUE}, f.tx, f.op FROM factstore.log f JOIN fs.attribute t ON t.ident = f.a
        WHERE f.tx > %(since)s ORDER BY f.tx, f.op DESC""",
    "current": f"""
        SELECT f.e, f.a, {_VALUE}, f.tx FROM fs.named_span f JOIN fs.attribute t ON t.ident = f.a
        WHERE f.ended IS NULL""",
}
# What the log can't show: each source's claims, whether or not they changed a value, and withdrawals.
_CLAIMS = f"""
    SELECT f.e, t.ident AS a, {_VALUE}, f.tx, f.kind::text, coalesce(f.withdraws, r.source) AS source, r.series,
           r.issued_at, r.read_at, f.valid_from
    FROM (SELECT array_agg(tx) AS share FROM (
              SELECT tx FROM fs.confirmed WHERE tx > %(since)s UNION SELECT tx FROM fs.claim WHERE tx > %(since)s) made
          GROUP BY tx / 20000 ORDER BY min(tx)) shares,
         fs.made_claims(fs.pairs_in(share), (SELECT min(tx) FROM unnest(share) tx) - 1, 9223372036854775807) f
    JOIN fs.attribute t ON t.id = f.a LEFT JOIN fs.reading r ON r.tx = f.tx
    WHERE f.tx = ANY (share) AND NOT f.is_direct AND coalesce(f.withdraws, r.source) IS NOT NULL"""
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class ExportInfo:
    """What an export holds: the log after `since`, the state at `tx`, and the entities `excised` in between."""

    format: str
    since: int
    tx: int
    rows: dict[str, int]
    excised: list[int]


def export(connection: Connection, folder: Path, file_format: str, since: int, current: bool) -> ExportInfo:
    if file_format not in _WRITERS:
        raise AdminError(f"An export's format is one of {', '.join(_WRITERS)}.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AdminError(f"{folder} exists, and is not an empty folder. Name a new one.")
    with written_whole(folder) as draft, connection.transaction():
        draft.mkdir()
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        rows = {}
        [(version,)] = connection.execute("SELECT factstore.format()")
        has_sources = (
            version >= CLAIMS_FORMAT and connection.execute("SELECT FROM fs.reading LIMIT 1").rowcount
        )
        for name, sql in (_TABLES | {"claims": _CLAIMS} if has_sources else _TABLES).items():
            if current or name != "current":
                path = draft / f"{name}.{file_format}"
                rows[name] = _write(connection, sql, since, _WRITERS[file_format], path)
        [(tx, excised)] = connection.execute(
            'SELECT max(id), ARRAY(SELECT DISTINCT v FROM current."fs/excised_entity" WHERE tx > %s) FROM fs.tx',
            [since],
        )
        info = ExportInfo(file_format, since, tx, rows, sorted(excised))
        (draft / "export.json").write_text(to_json(info, indent=1))
    return info


def _write(
    connection: Connection,
    sql: str,
    since: int,
    write: Callable[[Path, list[str], Batches], None],
    path: Path,
) -> int:
    with connection.cursor("export") as cursor:
        cursor.execute(sql, {"since": since})
        columns = [column.name for column in cursor.description or ()]
        write(path, columns, iter(lambda: cursor.fetchmany(_ROWS_AT_ONCE), []))
        return cursor.rownumber or 0


def _write_jsonl(path: Path, columns: list[str], batches: Batches) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), default=plain).encode
    with path.open("w", encoding="ascii") as file:
        for rows in batches:
            file.writelines(f"{encode(dict(zip(columns, row, strict=True)))}\n" for row in rows)


def _write_csv(path: Path, columns: list[str], batches: Batches) -> None:
    def with_numbers(row: Sequence[Any]) -> Sequence[Any]:
        return (*row[:3], Decimal(row[3]), *row[4:]) if row[2] == "decimal" and row[3] else row

    with path.open("w", encoding="utf-8-sig", newline="") as file:
        write_csv(file, [columns])
        for rows in batches:
            write_csv(file, map(with_numbers, rows))


def _write_parquet(path: Path, columns: list[str], batches: Batches) -> None:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise AdminError(
            "Parquet needs pyarrow. Run `pip install pyarrow`, or choose jsonl or csv."
        ) from None

    types = dict.fromkeys(("e", "tx", "actor", "source"), pyarrow.int64())
    types |= dict.fromkeys(("at", "issued_at", "read_at", "valid_from"), pyarrow.timestamp("us", "UTC"))
    schema = pyarrow.schema([(name, types.get(name, pyarrow.string())) for name in columns])
    with ParquetWriter(path, schema, compression="zstd") as out:
        for rows in batches:
            out.write_batch(pyarrow.record_batch(list(zip(*rows, strict=True)), schema=schema))


_WRITERS = {"jsonl": _write_jsonl, "csv": _write_csv, "parquet": _write_parquet}
