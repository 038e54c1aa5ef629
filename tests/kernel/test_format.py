"""Format versions, tried with a made-up next migration."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from importlib.resources import files

import pytest

import factstore
from factstore import AdminError, FormatMismatch
from factstore._admin import server
from factstore._postgres import format as _format
from support import PO, SHOP, column, fact, spec, wait_until

migration = import_module("factstore._admin.migrate")

NOW = _format.current_format()
NEXT = """
    CREATE TABLE fs.next_format AS SELECT count(*) AS transactions FROM fs.tx;
    GRANT SELECT ON fs.next_format TO :"readers";
"""


@contextmanager
def newer_program(*steps):
    real = _format.scripts

    def scripts(folder):
        return real(folder) + (steps if folder == "migrations" else ())

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_format, "scripts", scripts)
        patch.setattr(migration, "scripts", scripts)
        patch.setattr(_format, "_OLDEST_USABLE", NOW + 1)
        yield


def test_migrations_are_numbered_without_gaps():
    names = sorted(file.name for file in (files("factstore") / "sql" / "migrations").iterdir())
    assert [int(name[:4]) for name in names] == list(range(1, NOW + 1))


def test_upgrade_keeps_facts_and_credentials_and_equals_creating(
    factstore_admin, store_name, shop, schema_of
):
    first = shop.transact([fact(PO, "po/status", "draft")]).tx
    shop.transact([fact(PO, "po/status", "sent")])
    log = shop.changes()
    dsn = factstore_admin.actor(store_name, "test").dsn
    assert factstore_admin.upgrade(store_name) == (NOW, NOW)

    with newer_program(NEXT):
        for action in (lambda: factstore.connect(dsn), lambda: factstore_admin.actor(store_name, "bob")):
            with pytest.raises(FormatMismatch, match=f"Run: factstore upgrade {store_name}"):
                action()
        assert factstore_admin.upgrade(store_name) == (NOW, NOW + 1)
        assert factstore_admin.upgrade(store_name) == (NOW + 1, NOW + 1)
        with factstore.connect(dsn) as store:
            assert store.changes() == log
            assert column(store, 'select v from "po/status"', as_of=first) == ["draft"]
            assert store.transact([fact(PO, "po/status", "paid", was="sent")]).tx

        fresh = f"test_{secrets.token_hex(6)}"
        factstore_admin.init(fresh, bare=True)
        try:
            with factstore_admin.connect(fresh) as store:
                store.register_attribute(SHOP)
            assert schema_of(fresh) == schema_of(store_name)
        finally:
            factstore_admin.drop(fresh)


def test_a_failed_upgrade_changes_nothing(factstore_admin, store_name, shop, schema_of):
    before = schema_of(store_name)
    with newer_program(NEXT, "SELECT 1 / 0"), pytest.raises(AdminError, match="division by zero"):
        factstore_admin.upgrade(store_name)
    assert schema_of(store_name) == before
    assert factstore_admin.upgrade(store_name) == (NOW, NOW)
    assert shop.transact([fact(PO, "po/status", "sent")]).tx


def test_an_upgrade_that_a_reader_holds_up_says_so(factstore_admin, store_name, shop, sql_as, monkeypatch):
    monkeypatch.setattr(migration, "_LOCK_MILLISECONDS", (50, 50))
    reader = sql_as("read-only")
    with reader.transaction(), newer_program(NEXT):
        reader.execute('SELECT * FROM "po/status"')
        with pytest.raises(AdminError, match="End long queries and open transactions"):
            factstore_admin.upgrade(store_name)


def test_an_upgrade_gives_way_to_a_reader_that_needs_more_views(factstore_admin, store_name, shop, sql_as):
    reader, watcher = sql_as("read-only"), sql_as("superuser")
    waiting = "select from pg_stat_activity where wait_event_type = 'Lock' and datname = current_database()"
    with newer_program(NEXT), ThreadPoolExecutor(1) as background:
        with reader.transaction():
            reader.execute('SELECT FROM "why/note"')
            upgrading = background.submit(factstore_admin.upgrade, store_name)
            wait_until(lambda: watcher.execute(waiting).rowcount)
            reader.execute("SELECT FROM factstore.log, facts LIMIT 1")
        assert upgrading.result() == (NOW, NOW + 1)


def test_a_newer_store_is_refused(factstore_admin, factstore_admin_dsn, store_name, shop):
    dsn = factstore_admin.actor(store_name, "test").dsn
    shop.transact([fact(PO, "po/status", "draft")])
    with server.inside(factstore_admin_dsn, store_name) as (late, roles, version):
        with newer_program(NEXT):
            factstore_admin.upgrade(store_name)
        # An upgrade that read the format just before must not set it back.
        with pytest.raises(FormatMismatch), late.transaction():
            migration.migrate(late, roles, version)

    for action in (
        lambda: factstore.connect(dsn),
        lambda: shop.transact([fact(PO, "po/status", "sent")]),  # opened before the upgrade
        lambda: shop.register_attribute(spec("wine/grape")),
        lambda: factstore_admin.upgrade(store_name),
        lambda: factstore_admin.actor(store_name, "bob"),
        lambda: factstore_admin.install(store_name, "core"),
    ):
        with pytest.raises(FormatMismatch, match=f"has format {NOW + 1}.*Install a newer factstore"):
            action()
    assert [found.format for found in factstore_admin.stores() if found.name == store_name] == [NOW + 1]
