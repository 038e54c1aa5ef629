"""Reads on a real streaming replica."""

import shutil
import subprocess
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

import factstore
from factstore_local import LocalPostgres
from support import PO, SHOP, column, fact, spec, wait_until

WHERE_AND_WHAT = 'select pg_is_in_recovery(), v from "po/total"'


@pytest.fixture
def servers(tmp_path):
    """The primary's admin DSN, the replica's, and the replica."""
    primary, replica = (LocalPostgres(tmp_path / name, settings={"fsync": "off"}) for name in "ab")
    try:
        dsn, host = primary.start(), conninfo_to_dict(replica.start())["host"]
        primary.stop()
        replica.stop()
        source, data = (Path(server.status()["data"]) for server in (primary, replica))
        shutil.rmtree(data)
        subprocess.run(["cp", "-a", source, data], check=True)  # keeps the owner
        (data / "standby.signal").touch()
        primary.start()
        LocalPostgres(tmp_path / "b", settings={"fsync": "off", "primary_conninfo": dsn}).start()
        yield dsn, make_conninfo(dsn, host=host), replica
    finally:
        replica.destroy()
        primary.destroy()


def test_a_replica_serves_reads_but_never_an_old_answer(servers, monkeypatch):
    dsn, replica_dsn, replica = servers
    (admin := factstore.Admin(dsn)).init("acme", bare=True)
    credential = admin.actor("acme", "agent").dsn
    monkeypatch.setenv("FACTSTORE_DSN", credential)
    monkeypatch.setenv("FACTSTORE_READ_DSN", make_conninfo(host=conninfo_to_dict(replica_dsn)["host"]))
    wait_until(lambda: "The replica is up to date." in [finding.message for finding in admin.doctor()])
    with factstore.connect() as store, psycopg.connect(replica_dsn, autocommit=True) as control:
        store.register_attribute(SHOP)
        for n in range(30):
            store.transact([fact(PO, "po/total", n)])
            assert column(store, 'select v from "po/total"') == [n]
        wait_until(lambda: store.query(WHERE_AND_WHAT).rows == [[True, 29]])

        control.execute("SELECT pg_wal_replay_pause()")
        wait_until(
            lambda: control.execute("SELECT pg_get_wal_replay_pause_state()").fetchone() == ("paused",)
        )
        with factstore.connect(credential, read_dsn="") as elsewhere:
            elsewhere.register_attribute(spec("wine/grape"))
            tx = elsewhere.transact([fact(PO, "po/total", 30), fact(PO, "wine/grape", "Gamay")]).tx
        assert store.query(WHERE_AND_WHAT).rows == [[False, 30]]
        assert store.entity(PO).as_of == store.changes(tx - 1).cursor == tx
        control.execute("SELECT pg_wal_replay_resume()")
        wait_until(lambda: store.query(WHERE_AND_WHAT).rows == [[True, 30]])
        assert "Gamay" in [value.v for value in store.entity(PO).values]

        in_kinds = "select pg_is_in_recovery(), total, grape from kinds.po"
        wait_until(lambda: store.query(in_kinds).rows == [[True, 30, "Gamay"]])
        store.transact([fact(PO, "po/total", "30.5")])  # the stored row is now behind
        with psycopg.connect(credential, host=conninfo_to_dict(replica_dsn)["host"], autocommit=True) as tool:
            wait_until(lambda: tool.execute('select v > 30 from "po/total"').fetchone() == (True,))
            assert tool.execute(in_kinds).fetchall() == [(True, 30.5, "Gamay")]
        store.transact([fact(PO, "po/total", 30)])

        replica.stop()
        monkeypatch.setattr("factstore_local._server.Server.resume", lambda server: None)
        assert store.query(WHERE_AND_WHAT).rows == [[False, 30]]


def test_another_server_is_never_taken_for_a_replica(factstore_admin, store_name, caplog):
    credential = factstore_admin.actor(store_name, "agent").dsn
    with pytest.raises(factstore.ConnectionFailed, match="another store"):
        factstore.connect(credential, read_dsn=make_conninfo(credential, dbname="other"))
    with factstore.connect(credential, read_dsn=credential) as store:
        assert column(store, "select 1") == [1]
    assert "not a standby" in caplog.text
