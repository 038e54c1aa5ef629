"""The part of `Admin` that looks after a store's data."""

import os
from contextlib import closing
from pathlib import Path

from psycopg.conninfo import make_conninfo

from .._model.errors import AdminError
from .._model.results import Point
from .._plugins.calling import collect
from .._reading.changes import last_before
from .._sdk.store import Store, as_it_is
from . import server
from .backup import BackupInfo, write_backup
from .base import AdminBase
from .compact import compact
from .export import ExportInfo, export
from .restore import restore
from .upgrade import count_differing, describe_differing
from .verify import Verification, verify

Pathlike = str | os.PathLike[str]


class Upkeep(AdminBase):
    """Backs up, restores, verifies, compacts and exports stores."""

    def backup(
        self, store: str, file: Pathlike, *, overwrite: bool = False, archive: bool = False
    ) -> BackupInfo:
        """Write the store to one file, as it is at one moment. Writers carry on. It holds no credential.

        `archive` adds this machine's copies of the documents, which have personal data in them.
        """
        if os.path.lexists(file) and not (overwrite and Path(file).is_file()):
            raise AdminError(f"{file} exists. Name a new file, or replace a backup with --overwrite.")
        with server.inside(self._dsn(), store) as (connection, _, _):
            if archive:
                with closing(self._as_owner(store)) as opened:
                    collect("drop_erased", store=opened)
            return write_backup(connection, Path(file), archive)

    def restore(self, file: Pathlike, store: str) -> BackupInfo:
        """Create a store from a backup, in this program's format. A failure leaves nothing behind.

        A backup holds its packs' SQL, which this runs, so restore only those that you trust.
        """
        return restore(self._dsn(), Path(file), server.check_name(store))

    def verify(self, store: str, *, repair: bool = False) -> Verification:
        """Check that all derived state equals the fold of the log. Writers wait only for a `repair`."""
        with self._current(store) as connection, closing(self._as_owner(store)) as opened:
            return verify(connection, opened, repair)

    def differing_values(self, store: str) -> int:
        """How many values an upgrade or a revert left other than their claims give. A `repair` changes them."""
        with self._current(store) as connection:
            return count_differing(connection)

    def differing_values_advice(self, store: str) -> str | None:
        """For a person: how many `differing_values` there are and what to do, or None if there are none."""
        return describe_differing(store, count) if (count := self.differing_values(store)) else None

    def compact(self, store: str) -> tuple[int, int]:
        """Rewrite the tables, which drops what excision left in their pages. Returns the size before and after.

        Readers and writers wait for each table in turn.
        """
        with self._current(store) as connection:
            return compact(connection)

    def export(
        self, store: str, folder: Pathlike, *, format: str = "jsonl", since: Point = 0, current: bool = True
    ) -> ExportInfo:
        """Write the log after `since`, and the current state, to a new folder as jsonl, csv or parquet."""
        with self._current(store) as connection, closing(self._as_owner(store)) as opened:
            return export(connection, Path(folder), format, last_before(opened._session, since), current)

    def _as_owner(self, store: str) -> Store:
        return as_it_is(make_conninfo(self._dsn(), dbname=store))
