"""What an upgrade does once the tables are in this program's format: the built-in packs, then the stored data."""

from packaging.version import Version

from .._packs.install import install
from .._packs.manifest import available_packs
from .._plugins.manager import built_in_plugins, own_pack
from .._postgres.connections import Connection
from .._postgres.format import CLAIMS_FORMAT, current_format, scripts
from .server import Roles


def finish_upgrade(connection: Connection, roles: Roles, version: int) -> None:
    """Call it in the transaction that migrated the store from `version`."""
    if current_format() < CLAIMS_FORMAT:  # the tests make stores of earlier formats with those releases' SQL
        return
    held: dict[str, str] = dict(connection.execute("SELECT name, version FROM fs.pack").fetchall())
    available = available_packs()
    outdated = [
        name
        for name in sorted(filter(None, map(own_pack, built_in_plugins())))
        if name in held
        and name in available
        and Version(available[name].manifest.version) > Version(held[name])
    ]
    if outdated:
        install(connection, roles, outdated)
    if version < CLAIMS_FORMAT:
        for script in scripts("conversions"):
            connection.execute(script)


def count_differing(connection: Connection) -> int:
    """The values that were left as they are, though their claims give others."""
    if connection.execute("SELECT factstore.format()").fetchall()[0][0] < CLAIMS_FORMAT:
        return 0
    return int(connection.execute("SELECT count(*) FROM factstore.unsettled()").fetchall()[0][0])


def describe_differing(store: str, count: int) -> str:
    return (
        "Values that differ from what their sources' claims give, "
        f"as an upgrade, a revert or a widening left them: {count:,}. "
        f"To see them, run: factstore query 'select * from factstore.unsettled()' --store {store}\n"
        f"To let the claims decide, run: factstore verify {store} --repair"
    )
