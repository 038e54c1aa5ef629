from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

import factstore
from factstore_documents import record
from statements_support import etd, paper, says, tell_etd
from support import PO, SUPPLIER, column, fact

MAY_1 = date(2026, 5, 1)


@pytest.fixture
def store(store):
    tell_etd(store, 20, 10)
    tell_etd(store, 1, 1)
    return store


def test_every_spelling_of_a_query(store):
    for sql in [
        'select v from "po/etd";',
        'select v from current."po/etd" ; -- "po/nothing"; it\'s a comment',
        'SELECT x.v FROM CURRENT . "po/etd" x /* ; */ where \'; current."po/etd"\' <> $$;$$',
        'with recursive facts as (select v from "po/etd") select * from facts',
        "(select v from \"po/etd\" where v = '2026-05-01') order by 1",
        "select v::date from facts where a = 'po/etd'",
        "select v::date from current.facts where a = 'po/etd'",
    ]:
        assert column(store, sql, known_at="2026-03-05") == [MAY_1], sql
    sql = """select u.v from "po/etd" d join "core/evidence" c on c.e = d.tx join "document/url" u on u.e = c.v
             join "fs/actor" a on a.e = d.tx"""
    assert column(store, sql, known_at="2026-03-05") == [paper(1, "About PO-1: ETD is 1 May 2026.").url]


def test_what_cannot_follow_known_at_is_refused(store, store_name, factstore_admin_dsn):
    with psycopg.connect(make_conninfo(factstore_admin_dsn, dbname=store_name), autocommit=True) as admin:
        admin.execute(
            'create view public.etds as select * from current."po/etd"; grant select on etds to public'
        )
    for sql in [
        "select v from etds",
        "select v from etds where v = '2026-05-01'",  # never current, so the view meets no row
        'select v from history."po/etd"',
        "select * from documents.statements",
        'select * from U&"po\\002fetd"',
    ]:
        with pytest.raises(factstore.QueryError, match="known_at"):
            store.query(sql, known_at="2026-03-05")


def test_plain_facts_count_from_their_evidence_or_else_from_now(store):
    cited = ["document/hash", "a" * 64]
    evidence = [
        fact("tmp:tx", "core/evidence", cited),
        fact(cited, "document/issued_at", "2026-03-10T00:00:00Z"),
    ]
    before = store.transact([fact(PO, "po/etd", "2026-05-05"), *evidence]).tx
    store.transact([fact(PO, "po/etd", "2026-05-30")])
    assert [etd(store, known_at=f"2026-03-{day}") for day in ("09", "10", "21")] == [[1], [5], [10]]
    soon = datetime.now(UTC) + timedelta(minutes=1)
    assert (etd(store, known_at=soon), etd(store, known_at=soon, as_of=before)) == ([30], [10])
    assert etd(store, known_at="2026-03-25", as_of=1) == []


def test_every_type_keeps_its_value(store):
    text = "Rush: no. Sent 2026-03-02T10:00:00+08:00 to S1 for 1,200.50"
    values = {
        "po/rush": (False, "Rush: no"),
        "po/sent_at": (datetime(2026, 3, 2, 2, tzinfo=UTC), "2026-03-02T10:00:00+08:00"),
        "po/total": (Decimal("1200.50"), "1,200.50"),
        "po/supplier": (SUPPLIER, "to S1"),
    }
    [order] = store.resolve([PO])
    record(store, paper(2, text), [says(order, a, v, quote) for a, (v, quote) in values.items()])
    for a in values:
        sql = f'select e, v from "{a}"'
        assert store.query(sql, known_at="2026-03-02").rows == store.query(sql).rows != []
        assert store.query(sql, known_at="2026-03-01").rows == []
    everything = "select e, a, v from facts where a ~ '^(po|supplier)/' order by 1, 2"
    assert store.query(everything, known_at="2026-04-01").rows == store.query(everything).rows
