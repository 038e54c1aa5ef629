"""Makes a new store from a backup: its own format's tables, their rows, then the migrations since."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from psycopg.sql import SQL, Identifier

from .._home import store_folder
from .._model.errors import AdminError
from .._packs.schema import create_schema, grant_use, run_migration
from .._postgres.connections import Connection
from .._postgres.format import current_format, refuse_newer
from . import server, store_files
from .backup import MANIFEST, BackupInfo, columns_of, info_of, member_of
from .kinds import define_kinds, refresh_kinds
from .migrate import bring_up_to_date, create_tables, resize_views
from .upgrade import finish_upgrade

_PACK_MIGRATIONS = """
    SELECT schema, script FROM fs.pack, unnest(migrations, migrated_in) WITH ORDINALITY step (script, tx, place)
    ORDER BY tx, place
"""
_FOREIGN_KEYS = """
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
           format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
"""


def restore(dsn: str, path: Path, store: str) -> BackupInfo:
    with _reading(path), zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read(MANIFEST))
        info = info_of(manifest)
        refuse_newer(f"in {path}", info.format)
        for table in manifest["tables"]:
            with archive.open(member_of(table)) as member:
                if hashlib.file_digest(member, "sha256").hexdigest() != table["sha256"]:  # type: ignore[call-overload]
                    raise zipfile.BadZipFile

        def fill(connection: Connection, roles: server.Roles) -> None:
            with connection.transaction():
                create_tables(connection, roles, info.format)
                _load(connection, archive, [table for table in manifest["tables"] if table["schema"] == "fs"])
                bring_up_to_date(connection, roles, info.format)
                connection.execute("SELECT fs.refold(NULL); ANALYZE fs.span, fs.tx, fs.attribute")
                connection.execute("SELECT fs.count_afresh()")
                resize_views(connection)
                define_kinds(connection)
                _restore_packs(connection, roles, archive, manifest)
                if info.format < current_format():
                    finish_upgrade(connection, roles, info.format)
            refresh_kinds(connection)
            folder = store_folder(server.id_of(store, roles))
            on_failure.callback(store_files.remove, folder)
            original = store_folder(manifest["store_id"]) if "store_id" in manifest else None
            store_files.restore(archive, original, folder)

        with ExitStack() as on_failure:
            server.create(dsn, store, fill)
            on_failure.pop_all()
    return info


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None
    # A flipped bit can make zipfile take a member for encrypted, or packed in an unknown way.
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, KeyError, ValueError, TypeError):
        raise AdminError(
            f"{path} is cut short, damaged, or no factstore backup. Nothing was restored. "
            "Copy it again, or use another backup."
        ) from None


def _load(connection: Connection, archive: zipfile.ZipFile, tables: list[dict[str, Any]]) -> None:
    for table in tables:
        target = Identifier(table["schema"], table["name"])
        # The rows that a migration put in are in the backup too, as are those that a trigger made.
        connection.execute(SQL("TRUNCATE {0}; ALTER TABLE {0} DISABLE TRIGGER USER").format(target))
        statement = SQL("COPY {} ({}) FROM STDIN").format(target, columns_of(table))
        with archive.open(member_of(table)) as member, connection.cursor().copy(statement) as rows:
            while chunk := member.read(1 << 17):
                rows.write(chunk)
        connection.execute(SQL("ALTER TABLE {} ENABLE TRIGGER USER").format(target))


def _restore_packs(
    connection: Connection, roles: server.Roles, archive: zipfile.ZipFile, manifest: dict[str, Any]
) -> None:
    """From the migrations that the store ran, so no pack needs to be installed here."""
    schemas = [name for (name,) in connection.execute("SELECT schema FROM fs.pack WHERE schema IS NOT NULL")]
    for schema in schemas:
        create_schema(connection, roles, schema)
    for schema, script in connection.execute(_PACK_MIGRATIONS).fetchall():
        run_migration(connection, roles, schema, script)
    connection.execute("SET LOCAL search_path = pg_catalog")
    foreign_keys = connection.execute(_FOREIGN_KEYS).fetchall()
    for drop, _ in foreign_keys:
        connection.execute(drop)
    _load(connection, archive, [table for table in manifest["tables"] if table["schema"] != "fs"])
    for _, add in foreign_keys:
        connection.execute(add)
    for sequence, last_value in manifest["sequences"].items():
        connection.execute("SELECT setval(%s, %s)", [sequence, last_value])
    connection.execute(SQL("SET LOCAL ROLE {}").format(roles["owner"]))
    for schema in schemas:
        grant_use(connection, roles, schema)
