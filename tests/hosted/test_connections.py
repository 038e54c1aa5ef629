"""Idle connections are given back, and slow queries leave room for other calls."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx2
import psycopg
import pytest
from psycopg.conninfo import make_conninfo

import factstore
from factstore._postgres import pool
from factstore_catalogue._writing import lock
from support import PO, column, fact, wait_until

pytestmark = pytest.mark.factstore_packs()


@pytest.fixture
def backends(superuser, store_name):
    def find(condition="true"):
        sql = f"SELECT pid FROM pg_stat_activity WHERE datname = %s AND usename ~ '^fs_' AND {condition}"
        return {pid for (pid,) in superuser.execute(sql, [store_name])}

    return find


@pytest.fixture
def held_up(shop, factstore_admin_dsn, store_name):
    """While its transaction is open, a query of the table `slow` waits."""
    with psycopg.connect(make_conninfo(factstore_admin_dsn, dbname=store_name)) as connection:
        connection.execute("CREATE TABLE public.slow (); GRANT SELECT ON public.slow TO PUBLIC")
        connection.commit()
        connection.execute("LOCK public.slow")
        yield connection


def test_an_idle_store_holds_no_connection_and_works_again(request, monkeypatch, backends):
    monkeypatch.setattr(pool, "_IDLE_SECONDS", 0.05)
    shop = request.getfixturevalue("shop")
    for status in ("draft", "sent"):
        shop.transact([fact(PO, "po/status", status)])
        # One that is in use for longer stays open.
        assert column(shop, 'select v from "po/status", pg_sleep(0.2)') == [status]
        wait_until(lambda: not backends())


def test_a_busy_store_keeps_its_connection(shop):
    assert len({column(shop, "select pg_backend_pid()")[0] for _ in range(5)}) == 1


@pytest.mark.factstore_packs("catalogue")
def test_a_load_renews_its_turn_between_batches(store, monkeypatch):
    monkeypatch.setattr(lock, "_RENEW_SECONDS", 0.01)
    with closing(lock.LoadLock(store, lambda: None)) as turn:
        turn.acquire()
        first = store.rows("select renewed_at from catalogue.turn")
        wait_until(lambda: store.rows("select renewed_at from catalogue.turn") > first)
    assert store.rows("select * from catalogue.turn") == []


def test_slow_queries_leave_connections_for_writes(held_up, factstore_admin, store_name, backends):
    owner = factstore_admin.actor(store_name, "server", kind="owner").dsn
    with closing(factstore.TokenStores(owner)) as stores, ThreadPoolExecutor(40) as threads:
        slow, other = (stores.store_for(factstore_admin.token(store_name, name).token) for name in "ab")
        queries = [threads.submit(slow.query, "table slow") for _ in range(40)]
        wait_until(lambda: len(backends("wait_event_type = 'Lock'")) >= 24)
        assert other.transact([fact(PO, "po/status", "sent")]).tx
        assert not any(query.done() for query in queries)
        held_up.rollback()
        assert [query.result().rows for query in queries] == [[]] * 40


def test_one_tokens_slow_queries_hold_up_nobody_else(held_up, serve, factstore_admin, store_name, backends):
    url = serve()
    slow, other = (factstore_admin.token(store_name, name).token for name in "ab")

    def call(token, tool, **arguments):
        headers = {"Accept": "application/json, text/event-stream", "Authorization": f"Bearer {token}"}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        body["params"] = {"name": tool, "arguments": arguments}
        return not http.post(url, headers=headers, json=body).json()["result"].get("isError")

    with ExitStack() as stack:
        http = stack.enter_context(httpx2.Client(trust_env=False, timeout=60))
        threads = stack.enter_context(ThreadPoolExecutor(50))
        stack.callback(held_up.rollback)
        queries = [threads.submit(call, slow, "query", sql="table slow") for _ in range(50)]
        wait_until(lambda: len(backends("wait_event_type = 'Lock'")) >= 8)
        assert http.get(url.replace("/mcp", "/health")).json() == {"ok": True}
        assert call(other, "transact", facts=[fact(PO, "po/status", "sent")])
        assert call(other, "query", sql="select 1")
        assert not any(query.done() for query in queries)
        assert len(backends("wait_event_type = 'Lock'")) == 8
        held_up.rollback()
        assert all(query.result() for query in queries)
