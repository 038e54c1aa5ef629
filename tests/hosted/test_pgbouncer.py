"""Data calls and admin commands through a real PgBouncer."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

import factstore
import factstore_documents
from claims_support import export
from factstore import Admin, AdminError, QueryError
from factstore_memory import Entity, Memory, recall, remember_all
from statements_support import etd, tell_etd
from support import PO, column, fact, wait_until

pytestmark = pytest.mark.factstore_packs("ecom-ops", "documents", "memory")

LEFT_BEHIND = """
    SET factstore.as_of = '1'; SET factstore.checked = '1'; SET factstore.known_at = '2000-01-01T00:00Z';
    SET search_path = history; SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'SQL, DMY';
    SET IntervalStyle = 'sql_standard'; SET extra_float_digits = -10; SET standard_conforming_strings = off
"""
SESSION = """
    SELECT current_user, (SELECT count(*) FROM pg_prepared_statements),
           (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
           ARRAY(SELECT name || setting FROM pg_settings WHERE name !~ 'application_name|^plpgsql' ORDER BY 1),
           concat(current_setting('factstore.as_of', true), current_setting('factstore.known_at', true))
"""


def plain(dsn, sql):
    with psycopg.connect(dsn, autocommit=True, prepare_threshold=None) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture(params=[0, 100], ids=["no prepared statements", "prepared statements"])
def through(request, pgbouncer):
    """With one server connection for each login, so that its clients are sure to share it."""
    return pgbouncer(max_prepared_statements=request.param)


@pytest.fixture
def dsn(through, factstore_admin, store_name):
    return through(factstore_admin.actor(store_name, "ann").dsn)


@pytest.fixture
def pooled(dsn):
    """A store on whose server connection another client has since left its settings."""
    with factstore.connect(dsn) as store:
        plain(dsn, LEFT_BEHIND)
        yield store
        assert plain(dsn, "SHOW factstore.as_of") == [("1",)]


def test_writes_and_reads_ignore_what_another_client_left(pooled, store):
    first = pooled.transact([fact(PO, "po/status", "draft"), fact(PO, "po/etd", "2026-03-04")])
    second = pooled.put({"po/number": "PO-1", "po/status": "sent"})
    assert second.at.utcoffset() == timedelta(0)
    assert column(pooled, 'select v from "po/status"') == ["sent"]
    assert column(pooled, 'select v from "po/status"', as_of=first.tx) == ["draft"]
    assert pooled.rows("select number, status, etd from kinds.purchase_orders") == [
        ["PO-1", "sent", date(2026, 3, 4)]
    ]
    forms = r"select timestamptz '2026-03-04 10:00', interval '1 day 2 hours', 1 / float8 '3', 'a\b', %s"
    assert pooled.rows(forms, ["c\\'d"]) == [
        [datetime(2026, 3, 4, 10, tzinfo=UTC), timedelta(hours=26), 1 / 3, "a\\b", "c\\'d"]
    ]
    assert pooled.head() == second.tx
    assert pooled.entity(PO, history=True) == store.entity(PO, history=True)
    assert pooled.changes(first.tx - 1) == store.changes(first.tx - 1)
    assert pooled.stats() == store.stats()
    assert pooled.kinds()["purchase_orders"].count == 1

    with pytest.raises(QueryError, match="division by zero"):
        pooled.query("select 1 / 0")
    with pytest.raises(factstore.PermissionDenied):
        pooled.excise(PO)
    assert pooled.revert(tx=second.tx).reverted == [second.tx]
    assert pooled.entity(PO)["po/status"] == "draft"


def test_claims_and_known_at(pooled):
    for day, status in (("2026-03-10", "sent"), ("2026-03-01", "draft")):
        export(pooled, day, day, fact(PO, "po/status", status))
    assert column(pooled, 'select v from "po/status"') == ["sent"]
    for sql in ('select v from "po/status"', "select status from kinds.purchase_orders"):
        assert column(pooled, sql, known_at="2026-03-05") == ["draft"]


def test_documents_and_memory(pooled, store):
    tell_etd(pooled, 9, 20)
    tell_etd(pooled, 2, 10)
    assert (etd(pooled), etd(pooled, known_at="2026-03-05")) == ([20], [10])
    assert factstore_documents.disagreements(pooled) == factstore_documents.disagreements(store)
    remember_all(pooled, [Memory(Entity("shop", "project"), "caveat", "Never deploy on Mondays")])
    assert [one["content"] for one in recall(pooled, "deploy")["memories"]] == ["Never deploy on Mondays"]


def test_excision(pooled, through, factstore_admin, store_name):
    written = pooled.transact([fact(PO, "po/status", "sent")])
    with factstore.connect(
        dsn := through(factstore_admin.actor(store_name, "eve", kind="excise").dsn)
    ) as eraser:
        plain(dsn, LEFT_BEHIND)
        assert eraser.preview_excision(PO)[0].facts == {"po/number": 1, "po/status": 1}
        eraser.excise(PO)
    assert pooled.rows('select * from history."po/status"', as_of=written.tx) == []
    assert factstore_admin.verify(store_name).ok


def test_a_load_is_followed_by_its_upkeep(pooled, factstore_admin, factstore_admin_dsn, store_name):
    batches = [[fact(["po/number", f"P{b}-{n}"], "po/status", "sent") for n in range(600)] for b in range(2)]
    assert pooled.load(batches).facts == 1200
    inside = make_conninfo(factstore_admin_dsn, dbname=store_name)
    done = """SELECT 1 FROM fs.kind_progress p, fs.value_count c
              WHERE p.total = 1200 AND c.a = fs.number_of('po/status') AND c.held = 1200"""
    wait_until(lambda: plain(inside, done))
    assert factstore_admin.verify(store_name).ok


def test_our_calls_leave_nothing_for_the_next_client(dsn):
    before = plain(dsn, SESSION)
    with factstore.connect(dsn) as store:
        for n in range(8):  # psycopg would prepare a statement at its sixth use
            tx = store.transact([fact(PO, "po/pi_number", f"PI-{n}")]).tx
            store.entity(PO)
        store.query("select set_config('search_path', 'history', false)", as_of=tx)
        with pytest.raises(QueryError):
            store.query("select set_config('factstore.as_of', '1', false), 1 / (random() * 0)::int")
        assert plain(dsn, SESSION) == before


@pytest.mark.parametrize("prepared", [0, 100])
def test_many_clients_share_a_few_connections(pgbouncer, prepared, factstore_admin, store_name, store):
    through = pgbouncer(default_pool_size=3, server_round_robin=1, max_prepared_statements=prepared)
    dsn = through(factstore_admin.actor(store_name, "ann").dsn)

    def work(client):
        with factstore.connect(dsn) as own:
            for n in range(8):
                order = ["po/number", f"P{client}-{n}"]
                own.transact([fact(order, "po/status", "sent")])
                assert own.entity(order)["po/status"] == "sent"
                assert column(own, 'select count(*) from "po/number" where v = %s', order[1:]) == [1]

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(work, range(6)))
    assert column(store, 'select count(*) from "po/status"') == [48]


def test_tokens_work_until_they_are_revoked(through, factstore_admin, store_name):
    owner = through(factstore_admin.actor(store_name, "server", kind="owner").dsn)
    token = factstore_admin.token(store_name, "bo").token
    with closing(factstore.TokenStores(owner)) as stores:
        assert stores.store_for(token).transact([fact(PO, "po/status", "sent")]).tx
        factstore_admin.revoke(store_name, "bo")
        assert stores.store_for(token) is None


@pytest.mark.parametrize("in_turn", [0, 1])
def test_admin_commands_ask_for_a_direct_connection(pgbouncer, in_turn, factstore_admin_dsn, store_name):
    dsn = pgbouncer(default_pool_size=3, server_round_robin=in_turn)(factstore_admin_dsn)
    with psycopg.connect(dsn) as a, psycopg.connect(dsn) as b, psycopg.connect(dsn) as c:
        before = [one.execute(SESSION).fetchall() for one in (a, b, c)]
    admin = Admin(dsn)
    for command in (lambda: admin.init("pooled"), lambda: admin.actor(store_name, "ann"), admin.stores):
        with pytest.raises(AdminError, match=r"pooler in transaction mode.*direct connection"):
            command()
    with psycopg.connect(dsn) as a, psycopg.connect(dsn) as b, psycopg.connect(dsn) as c:
        assert [one.execute(SESSION).fetchall() for one in (a, b, c)] == before


def test_admin_commands_work_in_session_mode(pgbouncer, factstore_admin_dsn, store_name, tmp_path):
    admin = Admin(pgbouncer(pool_mode="session", default_pool_size=10)(factstore_admin_dsn))
    with factstore.connect(admin.actor(store_name, "ann").dsn) as store:
        store.transact([fact(PO, "po/status", "sent")])
    admin.backup(store_name, tmp_path / "backup")
    admin.restore(tmp_path / "backup", copy := f"{store_name}_copy")
    try:
        assert admin.verify(copy).ok
        with admin.connect(copy) as store:
            assert store.entity(PO)["po/status"] == "sent"
    finally:
        admin.drop(copy)


def test_doctor_notices_a_pooler(pgbouncer, factstore_admin, factstore_admin_dsn, store_name, monkeypatch):
    def about_poolers(admin):
        return [(one.level, one.subject) for one in admin.doctor(store_name) if "pooler" in one.message]

    through, dsn = pgbouncer(), factstore_admin.actor(store_name, "ann").dsn
    monkeypatch.setenv("FACTSTORE_DSN", dsn)
    assert about_poolers(factstore_admin) == []
    monkeypatch.setenv("FACTSTORE_DSN", through(dsn))
    assert about_poolers(Admin(through(factstore_admin_dsn))) == [
        ("ok", "FACTSTORE_DSN"),
        ("problem", "Postgres"),
    ]


def test_a_call_sends_nothing_after_its_end_that_would_keep_the_server_connection(dsn, tmp_path):
    with factstore.connect(dsn) as store, (tmp_path / "trace").open("w") as trace:
        with store._session._pool.connection() as connection:
            connection.pgconn.trace(trace.fileno())
        store.head()
        connection.pgconn.untrace()
    sent = re.findall(r"\tF\t\d+\t(\w+)", (tmp_path / "trace").read_text())
    assert sent[-1] in ("Query", "Sync")
