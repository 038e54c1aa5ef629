"""Making and dropping stores. Others may be using the server, so nothing here counts its roles or databases."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

import factstore
from factstore import Admin, AdminError, ConnectionFailed, FactstoreError
from factstore._admin import server
from support import PO, SHOP, column, fact, spec, wait_until, write_pack


def test_init_twice_is_refused_and_drop_leaves_nothing(factstore_admin, name, traces):
    assert factstore_admin.init(name, bare=True) == []
    with factstore.connect(factstore_admin.actor(name, "alice").dsn) as store:
        store.register_attribute(SHOP)
        before = traces()
        assert name in before
        with pytest.raises(AdminError, match="exists already"):
            factstore_admin.init(name, bare=True)
        assert traces() == before
        assert "po/etd" in store.attributes()
        [listed] = [found for found in factstore_admin.stores() if found.name == name]
        assert listed.format >= 1
        assert listed.bytes > 1_000_000

        factstore_admin.drop(name)
        assert traces() == set()
        with pytest.raises(ConnectionFailed, match="its store is gone"):
            store.query("select 1")
    with pytest.raises(AdminError, match=f"There is no store {name}"):
        factstore_admin.drop(name)


def test_of_two_racing_inits_one_wins(factstore_admin, name, traces):
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(factstore_admin.init, name, bare=True) for _ in range(2)]
    [error] = [run.exception() for run in runs if run.exception()]
    assert "exists already" in str(error)
    factstore_admin.drop(name)
    assert traces() == set()


def test_a_database_that_is_no_store_is_left_alone(factstore_admin, factstore_admin_dsn, superuser, name):
    superuser.execute(f'CREATE DATABASE "{name}" TEMPLATE template0')
    dsn = make_conninfo(factstore_admin_dsn, dbname=name)
    with psycopg.connect(dsn, autocommit=True) as other:
        other.execute("CREATE TABLE payroll AS SELECT 7 AS n")
        admin = factstore_admin
        for action in (admin.init, admin.drop, admin.upgrade, admin.packs, admin.connect):
            with pytest.raises(AdminError, match="not a store"):
                action(name)
        with pytest.raises(ConnectionFailed, match="not a store"):
            factstore.connect(dsn)
        assert name not in [store.name for store in admin.stores()]
        assert other.execute("SELECT n, to_regnamespace('fs') FROM payroll").fetchall() == [(7, None)]


def test_bad_names_are_refused(factstore_admin):
    for bad in ("", "a b", 'a"b', "a\n", "../a", "-a", "a" * 64, "仓库", None):
        for action in (factstore_admin.init, factstore_admin.drop):
            with pytest.raises(AdminError, match="cannot name a store"):
                action(bad)


@pytest.mark.parametrize(
    ("step", "failure"),
    [
        ("server._create_database", OSError),
        ("server._lock_down", KeyboardInterrupt),
        ("install", AdminError),
    ],
)
def test_a_failed_init_leaves_nothing(factstore_admin, name, traces, monkeypatch, step, failure):
    def fail(*_):
        assert traces()
        raise failure

    monkeypatch.setattr(f"factstore._admin.admin.{step}", fail)
    with pytest.raises(failure):
        factstore_admin.init(name)
    assert traces() == set()


def test_the_next_init_clears_up_after_one_that_was_cut_off(
    factstore_admin, factstore_admin_dsn, superuser, name, traces
):
    def hang_up(connection, roles):
        ours = "FROM pg_stat_activity WHERE application_name = %s"
        superuser.execute(f"SELECT pg_terminate_backend(pid) {ours}", [roles.prefix])
        wait_until(lambda: not superuser.execute(f"SELECT {ours}", [roles.prefix]).rowcount)

    with pytest.raises(AdminError):
        server.create(factstore_admin_dsn, name, hang_up)
    factstore_admin.init(name, bare=True)
    factstore_admin.drop(name)
    assert traces() == set()


def test_a_wrong_admin_dsn_gets_advice_about_the_admin(factstore_admin_dsn, admin_with, name, traces):
    for bad in ("", " ", "hunter2"):
        with pytest.raises(ConnectionFailed, match="admin DSN is not a connection string") as caught:
            Admin(bad)
        assert "hunter2" not in str(caught.value)
    with pytest.raises(ConnectionFailed, match=r"as the admin: .*does not exist.*FACTSTORE_ADMIN_DSN"):
        Admin(make_conninfo(factstore_admin_dsn, dbname=name)).stores()
    for options in ("", "CREATEDB", "CREATEROLE"):
        with pytest.raises(AdminError, match="needs CREATEDB and CREATEROLE"):
            Admin(admin_with(options)).init(name, bare=True)
        assert traces() == set()


def test_the_life_cycle_under_an_admin_that_is_no_superuser(admin_with, name, traces, tmp_path):
    admin, stranger = (Admin(admin_with("CREATEDB CREATEROLE")) for _ in range(2))
    admin.init(name, bare=True)
    admin.install(name, write_pack(tmp_path, "acme-wine", attributes=[spec("wine/grape")]))
    before, after = admin.upgrade(name)
    assert [store.format for store in admin.stores() if store.name == name] == [before] == [after]
    with admin.connect(name) as owner:
        owner.register_attribute(SHOP)

    assert factstore.StoreInfo(name, None, None) in stranger.stores()
    with pytest.raises(AdminError, match="the role that created the store"):
        stranger.drop(name)
    with pytest.raises(FactstoreError, match="permission denied"):
        stranger.actor(name, "mallory")

    with (
        factstore.connect(admin.actor(name, "alice").dsn) as writer,
        factstore.connect(admin.credential(name, "alice", kind="excise").dsn) as eraser,
    ):
        first = writer.transact([fact(PO, "po/status", "draft"), fact(PO, "wine/grape", "Gamay")]).tx
        writer.transact([fact(PO, "po/status", "sent")])
        assert column(writer, 'select v from "po/status"', as_of=first) == ["draft"]
        assert writer.stats().entities == 1
        eraser.excise(PO, ["po/status"])
        assert column(writer, 'select v from history."po/status"') == []
        admin.drop(name)  # with both still connected
    assert traces() == set()


def test_queries_stay_harmless_where_init_could_not_revoke_functions(admin_with, name, superuser):
    admin = Admin(admin_with("CREATEDB CREATEROLE"))
    admin.init(name, bare=True)
    dsn = admin.actor(name, "alice").dsn
    with factstore.connect(dsn) as store, psycopg.connect(dsn, autocommit=True) as writer:
        store.register_attribute(SHOP)
        locks = (
            "SELECT FROM pg_locks JOIN pg_database d ON d.oid = database "
            "WHERE locktype = 'advisory' AND datname = %s"
        )
        assert column(store, "select pg_try_advisory_lock(42)") == [True]
        assert superuser.execute(locks, [name]).rowcount == 0
        with pytest.raises(factstore.QueryError, match="division by zero"):
            store.query("select 1 / (pg_try_advisory_lock(43)::int - 1)")
        assert superuser.execute(locks, [name]).rowcount == 0

        login, pid = conninfo_to_dict(dsn)["user"], writer.info.backend_pid
        for attempt in (
            f"select pg_terminate_backend({pid})",
            f"select pg_cancel_backend({pid})",
            f"select set_config('role', 'none', true), pg_terminate_backend({pid})",
            f"select set_config('role', '{login}', true), pg_terminate_backend({pid})",
        ):
            with pytest.raises(factstore.QueryError, match=r"permission denied|cannot set parameter"):
                store.query(attempt)
        assert writer.execute("SELECT 1").fetchall() == [(1,)]
        assert store.transact([fact(PO, "po/status", "sent")]).tx
