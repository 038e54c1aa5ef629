"""A store as one file. docs/backup.md describes the format, and restore.py reads it."""

import hashlib
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from psycopg.sql import SQL, Composed, Identifier

from .._home import STORE_ID, store_folder
from .._model.errors import AdminError
from .._postgres.connections import Connection
from ..files import atomic_write
from . import store_files

MANIFEST = "factstore-backup.json"

# The kernel's other tables are derived from these, or hold the server's logins.
_TRUTH = ["store", "tx", "attribute", "erased_identity", "pack", "pack_table", "required_check"]
_TRUTH += ["log", "log_block"]  # in format 1, and since
_TRUTH += ["reading", "confirmed", "claim", "unlisted_part", "due"]
_TRUTH += ["kind"]
_TABLES = """
    SELECT n.nspname, c.relname, ARRAY(
        SELECT attname::text FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum)
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE (n.nspname = 'fs' AND c.relname = ANY (%s))
       OR (n.nspname, c.relname) IN (SELECT schema, name FROM fs.pack_table WHERE kind <> 'cache')
    ORDER BY 1, 2
"""
_SEQUENCES = """
    SELECT format('%I.%I', schemaname, sequencename), last_value FROM pg_sequences
    WHERE schemaname IN (SELECT schema FROM fs.pack) AND last_value IS NOT NULL
"""
_CHUNK = 1 << 20


@dataclass(frozen=True)
class BackupInfo:
    """What a backup holds: the store of that name and format, up to the transaction `tx`.

    `archive` is "included", "left out", or "none" if the machine that made it had no files for the store.
    """

    store: str
    format: int
    tx: int
    made_at: datetime
    facts: int
    archive: str = "none"


def info_of(manifest: dict[str, Any]) -> BackupInfo:
    rows = {member_of(table): table["rows"] for table in manifest["tables"]}
    facts = manifest["facts"] if manifest["format"] > 1 else rows["fs/log.tsv"]
    made_at = datetime.fromisoformat(manifest["made_at"])
    return BackupInfo(
        manifest["store"], manifest["format"], manifest["tx"], made_at, facts, manifest.get("archive", "none")
    )


def member_of(table: dict[str, Any]) -> str:
    return f"{table['schema']}/{table['name']}.tsv"


def columns_of(table: dict[str, Any]) -> Composed:
    return SQL(", ").join(map(Identifier, table["columns"]))


@contextmanager
def written_whole(target: Path) -> Iterator[Path]:
    """`atomic_write`, with a failure explained."""
    try:
        with atomic_write(target) as draft:
            yield draft
    except OSError as error:
        raise AdminError(
            f"Cannot write {target}: {error.strerror or error}. Nothing was left there."
        ) from None


def write_backup(connection: Connection, path: Path, with_files: bool) -> BackupInfo:
    """From one snapshot, so writers carry on. A store in an earlier format can be backed up before its upgrade."""
    with (
        written_whole(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
        connection.transaction(),
    ):
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        connection.execute("SET LOCAL extra_float_digits = 3")
        [(version, tx, now)] = connection.execute("SELECT factstore.format(), max(id), now() FROM fs.tx")
        [(facts,)] = connection.execute("SELECT count(*) FROM factstore.log")
        tables = [
            _write_table(connection, archive, {"schema": schema, "name": name, "columns": columns})
            for schema, name, columns in connection.execute(_TABLES, [_TRUTH]).fetchall()
        ]
        [(store_id,)] = connection.execute(STORE_ID)
        if with_files:
            files = "included" if store_files.add_to_backup(store_folder(store_id), archive) else "none"
        else:
            files = "left out" if any(store_files.files_in(store_folder(store_id))) else "none"
        manifest = {
            "store": connection.info.dbname,
            "format": version,
            "tx": tx,
            "facts": facts,
            "made_at": now.isoformat(),
            "store_id": store_id,
            "archive": files,
            "tables": tables,
            "sequences": dict(connection.execute(_SEQUENCES).fetchall()),
        }
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return info_of(manifest)


def _write_table(connection: Connection, archive: zipfile.ZipFile, table: dict[str, Any]) -> dict[str, Any]:
    source = Identifier(table["schema"], table["name"])
    statement = SQL("COPY (SELECT {} FROM {}) TO STDOUT").format(columns_of(table), source)
    digest, pending, cursor = hashlib.sha256(), bytearray(), connection.cursor()
    with archive.open(member_of(table), "w", force_zip64=True) as member, cursor.copy(statement) as rows:
        for row in rows:
            pending += row
            if len(pending) > _CHUNK:
                digest.update(pending)
                member.write(pending)
                pending.clear()
        digest.update(pending)
        member.write(pending)
    return table | {"rows": cursor.rowcount, "sha256": digest.hexdigest()}
