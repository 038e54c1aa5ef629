"""What scripts written for the peer rely on: the schema `asof`, and `tmp:tx` in `tempids`."""

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from factstore import InstallRefused, QueryError
from factstore._packs.install import install
from releases_support import program_of
from support import PO, SHOP, column, fact, spec, write_pack

STATUS = 'select v from asof."po/status"'


@pytest.fixture
def draft(shop):
    tx = shop.transact([fact(PO, "po/status", "draft")]).tx
    shop.transact([fact(PO, "po/status", "sent")])
    return tx


@pytest.fixture
def own_asof(tmp_path):
    """A pack whose schema has that name, and a view named like an attribute."""
    files = {"1.sql": """CREATE VIEW "po/status" AS SELECT text 'its own' AS v"""}
    return write_pack(tmp_path, "own", files=files, schema={"name": "asof", "migrations": ["1.sql"]})


def warns_of_asof(admin, store):
    return any("schema asof" in found.message for found in admin.doctor(store))


def test_tempids_has_the_transaction_if_the_call_names_it(shop):
    written = shop.transact([fact("tmp:a", "po/number", "PO-1"), fact("tmp:tx", "why/note", "new")])
    assert written.tempids == {"tmp:a": shop.entity(PO).e, "tmp:tx": written.tx}
    facts = [fact(PO, "po/status", "sent"), fact("tmp:tx", "why/note", "sent")]
    assert shop.transact(facts, dry_run=True).tempids == {}
    written = shop.transact(facts)
    assert written.tempids == {"tmp:tx": written.tx}
    assert shop.transact(facts).tempids == shop.transact([fact(PO, "po/status", "held")]).tempids == {}


def test_asof_follows_the_setting(shop, draft, sql_as):
    assert (column(shop, STATUS), column(shop, STATUS, as_of=draft)) == (["sent"], ["draft"])
    reader = sql_as("read-only")
    reader.execute(f"SET factstore.as_of = '{draft}'")
    for sql in (STATUS, "select v from asof.facts where a = 'po/status'"):
        assert reader.execute(sql).fetchall() == [("draft",)]
    assert reader.execute('select max(e) from asof."fs/at"').fetchall() == [(draft,)]


def test_comparing_current_with_asof_gets_a_note(shop, draft):
    both = f'{STATUS} union all select v from current."po/status"'
    assert "both show the past" in shop.query(both, as_of=draft).notes[0]
    assert shop.query(both).notes == shop.query(STATUS, as_of=draft).notes == []


@pytest.mark.factstore_packs("factstore-core")
def test_asof_refuses_known_at(store):
    store.register_attribute(spec("po/status"))
    source = ["document/hash", "a" * 64]
    store.transact([fact("tmp:a", "po/status", "sent")], source=source, issued_at="2026-03-10")
    for sql in (STATUS, f"{STATUS} where v = 'draft'", "select count(*) from asof.facts"):
        with pytest.raises(QueryError, match="cannot answer under known_at"):
            store.query(sql, known_at="2026-03-01")


@pytest.mark.parametrize("installed_in", [4, 5])
def test_a_pack_keeps_its_own_asof(factstore_admin, name, own_asof, tmp_path, installed_in):
    def check():
        with factstore_admin.connect(name) as store:
            store.register_attribute(SHOP)
            assert column(store, STATUS) == ["its own"]
            assert column(store, "select count(*) from pg_views where schemaname = 'asof'") == [1]
        assert warns_of_asof(factstore_admin, name)

    if installed_in == 4:
        with program_of(4):
            factstore_admin.init(name, bare=True)
            with factstore_admin._transaction(name) as (connection, roles):
                install(connection, roles, [own_asof])
        factstore_admin.upgrade(name)
    else:
        factstore_admin.init(name, bare=True)
        factstore_admin.install(name, own_asof)
    check()
    factstore_admin.backup(name, tmp_path / "backup")
    factstore_admin.drop(name)
    factstore_admin.restore(tmp_path / "backup", name)
    check()


def test_a_pack_cannot_take_the_name_from_under_a_users_view(
    shop, draft, sql_as, factstore_admin, store_name, own_asof
):
    sql_as("superuser").execute(f"CREATE VIEW public.mine AS {STATUS}")
    with pytest.raises(InstallRefused, match="depend on"):
        factstore_admin.install(store_name, own_asof)
    assert column(shop, STATUS) == ["sent"]


def test_an_upgrade_leaves_a_users_asof_alone(factstore_admin, factstore_admin_dsn, name):
    with program_of(4):
        factstore_admin.init(name, bare=True)
    with psycopg.connect(make_conninfo(factstore_admin_dsn, dbname=name), autocommit=True) as user:
        user.execute("CREATE SCHEMA asof; CREATE TABLE asof.facts AS SELECT 'mine' AS v")
        factstore_admin.upgrade(name)
        assert user.execute("TABLE asof.facts").fetchall() == [("mine",)]
        assert warns_of_asof(factstore_admin, name)

        user.execute("ALTER SCHEMA asof RENAME TO mine")
        factstore_admin.upgrade(name)
        assert user.execute("TABLE asof.facts").fetchall() == user.execute("TABLE current.facts").fetchall()
        assert not warns_of_asof(factstore_admin, name)
