"""`Admin`, with the calls that create, extend, upgrade and drop stores."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from packaging.version import Version
from psycopg.conninfo import make_conninfo

from .._home import store_folder
from .._model.errors import AdminError, ConnectionFailed
from .._packs.install import Installed, install, record_checks
from .._packs.manifest import available_packs
from .._plugins.calling import collect
from .._postgres.connections import Connection
from .._postgres.format import current_format
from .._postgres.session import offer_upgrade
from .._sdk.store import Store, connect
from . import credentials, doctor, server, store_files
from .access import Access
from .doctor import Finding
from .kinds import refresh_kinds
from .migrate import create_asof, migrate, resize_views
from .upgrade import finish_upgrade
from .upkeep import Upkeep

_FIRST_PACK = "factstore-core"


@dataclass(frozen=True)
class StoreInfo:
    """A store on the server. `format` and `bytes` are None if this admin cannot open it."""

    name: str
    format: int | None
    bytes: int | None

    @property
    def is_outdated(self) -> bool:
        """Whether `upgrade` would bring it to a newer format."""
        return self.format is not None and self.format < current_format()


@dataclass(frozen=True)
class PackStatus:
    """The version of a pack that this environment has, and the version that a store has."""

    name: str
    available: str | None
    installed: str | None
    upgradable: bool
    doc: str


class Admin(Access, Upkeep):
    """Creates stores and credentials on one server.

    `dsn` names a superuser, or a role with CREATEDB and CREATEROLE. The default is
    FACTSTORE_ADMIN_DSN, else the local Postgres, which is set up on first use.
    """

    def init(self, store: str, *, bare: bool = False) -> list[Installed]:
        """Create a store, with factstore-core and the built-in plugins' packs unless `bare`.

        A failure leaves nothing behind."""
        installed: list[Installed] = []

        def fill(connection: Connection, roles: server.Roles) -> None:
            with connection.transaction():
                migrate(connection, roles, 0)
                if not bare:
                    usual = [name for name, pack in available_packs().items() if pack.manifest.in_new_stores]
                    installed.extend(install(connection, roles, [_FIRST_PACK, *usual]))

        server.check_name(store)
        server.create(self._dsn(), store, fill)
        return installed

    def install(self, store: str, *packs: str | os.PathLike[str]) -> list[Installed]:
        """Install packs, by name or directory, with their dependencies: all, or none and InstallRefused."""
        with server.inside(self._dsn(), store) as (connection, _, version):
            if version < current_format():
                offer_upgrade(connection, store)
        with self._transaction(store) as (connection, roles):
            installed = install(connection, roles, packs)
        self._refresh_kinds(store)
        collect("after_install", store=store)
        return installed

    def _refresh_kinds(self, store: str) -> None:
        with server.inside(self._dsn(), store) as (connection, _, _):
            refresh_kinds(connection)

    def packs(self, store: str | None = None) -> list[PackStatus]:
        """The packs that are available here or installed in the store."""
        held = {}
        if store is not None:
            with self._transaction(store) as (connection, _):
                held = dict(connection.execute("SELECT name, manifest FROM fs.pack").fetchall())
        here = {name: pack.stored for name, pack in available_packs().items()}
        statuses = []
        for name, manifest in sorted((held | here).items()):
            available, installed = (versions.get(name, {}).get("version") for versions in (here, held))
            upgradable = bool(available and installed and Version(available) > Version(installed))
            statuses.append(PackStatus(name, available, installed, upgradable, manifest["doc"]))
        return statuses

    def connect(self, store: str) -> Store:
        """The store with an owner's rights, writing as the actor `admin`."""
        with server.admin_connection(dsn := self._dsn()) as connection:
            server.roles_of(connection, store)
        return connect(make_conninfo(dsn, dbname=store))

    def stores(self) -> list[StoreInfo]:
        """The stores on the server."""
        with server.admin_connection(dsn := self._dsn()) as connection:
            rows = connection.execute(
                """SELECT datname, pg_has_role(datdba, 'USAGE')
                   FROM pg_database WHERE pg_get_userbyid(datdba) ~ %s
                   AND datname !~ '^fs_[0-9a-f]{12}_new$' ORDER BY datname""",
                [server.OWNER_PATTERN],
            ).fetchall()
        return [_inspect(dsn, name) if is_ours else StoreInfo(name, None, None) for name, is_ours in rows]

    def doctor(self, store: str | None = None) -> list[Finding]:
        """Check this machine, the credentials in the environment, the server, and one store or all.

        With only a credential in the environment, and no store named, no admin is needed.
        """
        findings = list(doctor.check_machine())
        for variable in filter(os.environ.get, ("FACTSTORE_DSN", "FACTSTORE_EXCISE_DSN")):
            findings += doctor.attempted(variable, partial(doctor.check_credential, variable))

        def check_store(dsn: str, name: str) -> Iterator[Finding]:
            yield from doctor.check_store(dsn, name)
            yield from doctor.check_with_plugins(make_conninfo(dsn, dbname=name))

        def as_admin() -> Iterator[Finding]:
            yield from doctor.check_server(dsn := self._dsn())
            for name in [store] if store else [found.name for found in self.stores() if found.format]:
                yield from doctor.attempted(f"store {name}", partial(check_store, dsn, name))

        if store or self._named or not os.environ.get("FACTSTORE_DSN"):
            findings += doctor.attempted("Postgres", as_admin)
        elif all(finding.level != "problem" for finding in findings):
            findings += doctor.check_with_plugins(os.environ["FACTSTORE_DSN"])
        return findings

    def upgrade(self, store: str) -> tuple[int, int]:
        """Bring a store to this program's format, and its built-in packs to their versions here.

        Returns its format before and after. No current value changes: see `differing_values`.
        """
        with server.inside(self._dsn(), store) as (connection, roles, version), connection.transaction():
            # Another program may upgrade the store while this one waits for the lock.
            before = migrate(connection, roles, version) if version < current_format() else version
            finish_upgrade(connection, roles, before)
            record_checks(connection)
            resize_views(connection)
            create_asof(connection)
        self._refresh_kinds(store)
        return version, current_format()

    def drop(self, store: str) -> None:
        """Delete a store, its credentials, and its archive on this machine, for good."""
        store_files.remove(store_folder(server.drop(self._dsn(), store)))
        shutil.rmtree(credentials.saved_folder(self._named, store), ignore_errors=True)


def _inspect(dsn: str, store: str) -> StoreInfo:
    """Each store is asked apart, so that one being dropped meanwhile can't fail the whole list."""
    try:
        with server.admin_connection(dsn, dbname=store) as connection:
            [row] = connection.execute("SELECT factstore.format(), pg_database_size(current_database())")
            return StoreInfo(store, *row)
    except (AdminError, ConnectionFailed):
        return StoreInfo(store, None, None)
