import threading
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

from factstore import QueryError
from factstore._model import limits as _limits
from factstore._reading import query as query_module
from support import PO, SUPPLIER, column, fact, wait_until


def test_as_of_takes_an_id_an_instant_or_a_date(shop):
    first = shop.transact([fact(PO, "po/status", "sent")])
    second = shop.transact([fact(PO, "po/status", "ready")])
    sql = 'select v from "po/status"'
    for point, tx, expected in [
        (None, second.tx, ["ready"]),
        (first.tx, first.tx, ["sent"]),
        (str(first.tx), first.tx, ["sent"]),
        (first.at, first.tx, ["sent"]),
        ((second.at - timedelta(microseconds=1)).isoformat(), first.tx, ["sent"]),
        (second.at.date(), second.tx, ["ready"]),
        ("2020-01-01", 0, []),
        (date.max, second.tx, ["ready"]),
    ]:
        assert (column(shop, sql, as_of=point), shop.query(sql, as_of=point).as_of) == (expected, tx)


def test_as_of_holds_for_every_view(shop):
    first = shop.transact([fact(PO, "po/status", "sent")])
    shop.transact([fact(PO, "po/status", "ready")])
    for view in (
        'current."po/status"',
        'history."po/status"',
        "facts",
        "history.facts",
        '"fs/at"',
        'history."fs/actor"',
        "factstore.log",
        "factstore.transactions",
    ):
        assert column(shop, f"select max(tx) from {view}", as_of=first.tx) == [first.tx]


@pytest.mark.parametrize(
    "point", [10**9, 2**70, -1, True, "yesterday", "2026-02-30", "2026-03-15T10:00:00", 1.5]
)
def test_a_bad_as_of_is_an_error(shop, point):
    with pytest.raises(QueryError):
        shop.query("select 1", as_of=point)


def test_plain_sql_clients_read_the_same_views(shop, sql_as):
    first = shop.transact([fact(PO, "po/status", "sent")])
    shop.transact([fact(PO, "po/status", "ready")])
    connection = sql_as("read-only")
    for point, expected in [
        ("", "ready"),
        (first.tx, "sent"),
        (first.at, "sent"),
        ("2999-01-01", "ready"),
    ] * 3:
        connection.execute("select set_config('factstore.as_of', %s, false)", [str(point)])
        assert connection.execute('select v from "po/status"', prepare=True).fetchall() == [(expected,)]


def test_rows_hold_native_values(shop):
    result = shop.query("""
        select 1 as n, 1.50 as n, null as "x y", '' , true, date '2026-01-02', timestamptz '2026-01-02 08:00+08',
               array[1, 2], '{"a": [1]}'::jsonb, interval '1 day', 'infinity'::date; -- a comment
    """)
    assert result.columns[:3] == ["n", "n", "x y"]
    assert result.rows == [
        [
            1,
            Decimal("1.50"),
            None,
            "",
            True,
            date(2026, 1, 2),
            datetime(2026, 1, 2, tzinfo=UTC),
            [1, 2],
            {"a": [1]},
            timedelta(1),
            "infinity",
        ]
    ]
    assert shop.query("select null").rows == [[None]]
    assert shop.query("select").rows == [[]]
    assert shop.query("select 1 as n where false").columns == ["n"]


def test_percent_is_a_character_unless_there_are_params(shop):
    assert column(shop, "select '100%s {sql}' like '100%'") == [True]
    assert shop.query("select %s, '5%%', 3-%s", ["'; drop view facts; --", -1]).rows == [
        ["'; drop view facts; --", "5%", 4]
    ]
    assert column(shop, "select %(day)s", {"day": date(2026, 1, 2)}) == [date(2026, 1, 2)]
    for params in ([], [1, 2], {"a": 1}, [object()], "x", ["a\0"], ["\ud800"]):
        with pytest.raises(QueryError):
            shop.query("select %s", params)


def test_results_are_capped_and_say_so(shop):
    assert not shop.query("select generate_series(1, 1000)").truncated
    result = shop.query("select generate_series(1, 6000000000)")
    assert (len(result.rows), result.truncated) == (1000, True)
    result = shop.query("select repeat('x', 1000) from generate_series(1, 100)", max_bytes=5000)
    assert (len(result.rows), result.truncated) == (4, True)
    with pytest.raises(QueryError, match="first row alone"):
        shop.query("select repeat('x', 1000)", max_bytes=10)


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("select v from po/status", "double quotes"),
        ('select v from "po/stauts"', "Did you mean po/status"),
        ('select status from "po/status"', "e, v and tx"),
        ("select 1; select 2", "one statement"),
        ('delete from "po/status"', "transact"),
        ('with gone as (delete from "po/status" returning 1) select * from gone', "read"),
        ("commit", "only reads"),
        ("set role none", "only reads"),
        ("select * from fs.log_block", "views"),
        ("select 1/0", "division by zero"),
        ("selct 1", "at: selct 1"),
        ("", "one SQL statement"),
        ("-- nothing", "."),
        ("select '\0'", "NUL"),
    ],
)
def test_a_failed_query_says_what_to_do(shop, sql, advice):
    with pytest.raises(QueryError, match=advice):
        shop.query(sql)
    assert column(shop, "select 1") == [1]


@pytest.fixture
def without_background_work(monkeypatch):
    """It could catch up first, and leave a query nothing to write."""
    monkeypatch.setattr("factstore._postgres.session.Session.catch_up_later", lambda session: None)


@pytest.mark.parametrize(
    "sql",
    [
        "select set_config('role', session_user, true)",
        "select set_config('role', 'none', true)",
        "select set_config('transaction_read_only', 'off', true)",
        "select factstore.write(null, false, '{}', '{}', '{}', '{}', '{}', '{}', '{}', '{}')",
        "select factstore.catch_up(true)",
        "lock table fs.writer_lock",
        'select * from "po/status" for update',
        "select pg_advisory_lock(1)",
        "select pg_terminate_backend(pid) from pg_stat_activity "
        "where datname = current_database() and pid <> pg_backend_pid()",
        "do $$ begin loop begin perform pg_sleep(1); exception when query_canceled then end; end loop; end $$",
    ],
)
def test_a_query_can_do_nothing_but_read(without_background_work, shop, sql):
    shop.transact([fact(PO, "po/status", "draft")])  # something to catch up with
    with pytest.raises(QueryError):
        shop.query(sql)
    assert shop.transact([fact(PO, "po/status", "sent")]).tx


def test_a_query_leaves_no_setting_behind(shop):
    first = shop.transact([fact(PO, "po/status", "sent")])
    shop.transact([fact(PO, "po/status", "ready")])
    shop.query(
        f"select set_config('factstore.as_of', '{first.tx}', false), set_config('TimeZone', 'Asia/Tokyo', false)"
    )
    shop.query("select 1", as_of=first.tx)
    assert shop.query("select v, current_setting('TimeZone') from \"po/status\"").rows == [["ready", "UTC"]]


def test_the_time_limit_holds_while_writers_carry_on(shop, sql_as, monkeypatch):
    monkeypatch.setattr(_limits, "QUERY_SECONDS", 1.5)
    watcher, failures = sql_as("superuser"), []

    def sleep():
        with pytest.raises(QueryError, match="time limit") as caught:
            shop.query(
                "select set_config('statement_timeout', '0', true), pg_sleep(n) from unnest(array[0, 600]) n"
            )
        failures.append(caught.value)

    sleeper = threading.Thread(target=sleep)
    sleeper.start()
    sleeping = "select from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()"
    wait_until(lambda: failures or watcher.execute(sleeping).rowcount)
    assert shop.transact([fact(PO, "po/status", "sent")]).tx
    sleeper.join()
    assert failures
    assert not watcher.execute(sleeping).rowcount


def test_the_client_gives_up_if_the_server_does_not(shop, monkeypatch):
    monkeypatch.setattr(query_module, "_GRACE_SECONDS", 0.3 - _limits.QUERY_SECONDS)
    with pytest.raises(QueryError, match="time limit"):
        shop.query("select pg_sleep(5)")
    monkeypatch.undo()
    assert column(shop, "select 1") == [1]


def test_known_at_needs_a_provider_and_never_gives_todays_answer(shop, plugin):
    shop.transact([fact(PO, "po/status", "sent")])
    with pytest.raises(QueryError, match="No plugin provides known_at"):
        shop.query('select v from "po/status"', known_at="2026-03-15")

    def rewrite(sql, known_at):
        stamped = f"select v || ' {known_at:%d %H:%M}' as v from factstore.log where a = 'po/status'"
        return f'with "po/status" as ({stamped}) {sql}'

    plugin(rewrite_for_known_at=rewrite)
    assert column(shop, 'select v from "po/status"', known_at="2026-03-15") == ["sent 15 23:59"]
    for view in ('current."po/status"', '"po/etd"', "facts", 'history."po/status"'):
        with pytest.raises(QueryError, match="cannot answer under known_at"):
            shop.query(f"select v from {view}", known_at="2026-03-15")
    with pytest.raises(QueryError, match="use as_of"):
        shop.query("select 1", known_at=5)


def test_selective_reads_use_indexes_and_skip_the_history(shop, sql_as):
    for status in ("sent", "ready"):
        shop.transact(
            new
            for n in range(3000)
            for new in (
                fact(["po/number", f"PO-{n}"], "po/status", status),
                fact(["po/number", f"PO-{n}"], "po/total", n),
            )
        )
    shop.transact([fact(PO, "po/supplier", SUPPLIER)])
    sql_as("superuser").execute("analyze fs.span, fs.attribute")
    for sql in (
        'select s.v from "po/number" n join "po/status" s using (e) where n.v = \'PO-7\'',
        'select e from "po/total" where v between 5 and 7',
        'select e from "po/supplier"',
        "select * from facts where e = 500",
        "select * from facts where a = 'po/supplier'",
    ):
        plan = column(shop, f"explain analyze {sql}")
        assert not [line for line in plan if "Seq Scan on live" in line], plan
        assert all("never executed" in line for line in plan if " on ended" in line), plan
