"""The log and current state as files for other tools, from one snapshot. docs/scaling.md describes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from .._model.errors import AdminError
from .._model.json import to_json
from .._postgres.connections import Connection
from .._postgres.format import CLAIMS_FORMAT
from .._reading.kinds import over_attributes
from .._reading.tokens import quoted
from .backup import written_whole
from .export_files import WRITERS, Typed, Writer, write_as_csv
from .kinds import list_kinds, refresh_kinds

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
_TYPES = dict.fromkeys(("e", "tx", "actor", "source"), "ref")
_TYPES |= dict.fromkeys(("at", "issued_at", "read_at", "valid_from"), "instant")
_HELD_UP = "SELECT name FROM fs.kind_view WHERE obstacle IS NOT NULL"
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class ExportInfo:
    """What an export holds: the log after `since`, the state at `tx`, and the entities `excised` in between.

    `rows` counts those of each file, and `kinds` those of each file in the folder of that name.
    """

    format: str
    since: int
    tx: int
    rows: dict[str, int]
    excised: list[int]
    kinds: dict[str, int] = field(default_factory=dict)


def export(connection: Connection, folder: Path, file_format: str, since: int, current: bool) -> ExportInfo:
    if file_format not in WRITERS:
        raise AdminError(f"An export's format is one of {', '.join(WRITERS)}.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AdminError(f"{folder} exists, and is not an empty folder. Name a new one.")
    if current:
        refresh_kinds(connection)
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
                rows[name] = _write(connection, sql, {"since": since}, WRITERS[file_format], path)
        kinds = _write_kinds(connection, draft / "kinds", file_format) if current else {}
        [(tx, excised)] = connection.execute(
            'SELECT max(id), ARRAY(SELECT DISTINCT v FROM current."fs/excised_entity" WHERE tx > %s) FROM fs.tx',
            [since],
        )
        info = ExportInfo(file_format, since, tx, rows, sorted(excised), kinds)
        (draft / "export.json").write_text(to_json(info, indent=1))
    return info


def _write(
    connection: Connection,
    sql: str,
    parameters: dict[str, int] | None,
    write: Writer,
    path: Path,
    columns: Sequence[Typed] = (),
) -> int:
    with connection.cursor("export") as cursor:
        cursor.execute(sql, parameters)
        typed = columns or [Typed(c.name, _TYPES.get(c.name, "string")) for c in cursor.description or ()]
        batches = iter(lambda: cursor.fetchmany(_ROWS_AT_ONCE), [])
        write(path, typed, map(_with_numbers, batches) if write is write_as_csv and not columns else batches)
        return cursor.rownumber or 0


def _with_numbers(rows: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
    """In CSV, a negative amount must not be marked as a formula."""
    return [(*row[:3], Decimal(row[3]), *row[4:]) if row[2] == "decimal" and row[3] else row for row in rows]


def _write_kinds(connection: Connection, folder: Path, file_format: str) -> dict[str, int]:
    """A file for each kind that has rows."""
    rows = {}
    kinds, vocabulary = list_kinds(connection, as_wanted=True)
    held_up = {name for (name,) in connection.execute(_HELD_UP)} if kinds else set()
    for kind in kinds:
        relation = f"kinds.{quoted(kind.name)}"
        if kind.name in held_up:
            connection.execute("SET LOCAL search_path = pg_catalog, current")
            relation = f"({over_attributes(kind, vocabulary.with_role('same_as'))}) derived"
        if connection.execute(f"SELECT FROM {relation} LIMIT 1").rowcount:
            folder.mkdir(exist_ok=True)
            columns = [Typed("e", "ref"), *(Typed(c.name, c.type, c.is_array) for c in kind.columns)]
            if file_format == "parquet":
                columns = [_with_digits(connection, relation, column) for column in columns]
            sql = f"SELECT {', '.join(quoted(column.name) for column in columns)} FROM {relation} ORDER BY e"
            path = folder / f"{kind.name}.{file_format}"
            rows[kind.name] = _write(connection, sql, None, WRITERS[file_format], path, columns)
    return rows


def _with_digits(connection: Connection, relation: str, column: Typed) -> Typed:
    if column.type != "decimal":
        return column
    values = f"unnest({quoted(column.name)})" if column.is_array else quoted(column.name)
    [(whole, scale)] = connection.execute(
        f"SELECT length(trunc(max(abs(v)))::text), max(scale(v)) FROM (SELECT {values} AS v FROM {relation}) every"
    )
    return column._replace(digits=(whole or 0) + (scale or 0), scale=scale or 0)
