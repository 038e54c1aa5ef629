"""What speed rests on: round trips, and plans that read few rows."""

import re

import psycopg
import pytest

import factstore
from support import PO, SUPPLIER, column, fact, newest

SELECTIVE = [
    """select t.v from "po/number" n join "po/total" t using (e) where n.v = 'PO-7'""",
    """select h.v from "po/number" n join history."po/status" h using (e) where n.v = 'PO-7'""",
    """select name.v from "po/number" n join "po/supplier" s using (e) join "supplier/name" name on name.e = s.v
       where n.v = 'PO-7'""",
    """select e from "why/note" where v = 'note 7'""",
    """select e from "po/etd" where v = '2007-01-01'""",
    """select e from "po/sent_at" where v = '2007-01-01T00:00Z'""",
    """select e from "po/total" where v between 7 and 9""",
    "select a, v from facts where e = 100",
    """select count(*) from "po/number" n join factstore.log l using (tx) where n.v = 'PO-7'""",
]


def order(n):
    values = {"po/total": n, "po/status": "sent", "po/supplier": ["supplier/code", f"S{n % 9}"]}
    values |= {
        "why/note": f"note {n}",
        "po/etd": f"{2000 + n}-01-01",
        "po/sent_at": f"{2000 + n}-01-01T00:00Z",
    }
    return [fact(["po/number", f"PO-{n}"], a, v) for a, v in values.items()]


def pages_read(store, sql, as_of):
    for _ in range(2):  # the first also fills the connection's caches
        [[[explained]]] = store.query(f"explain (analyze, buffers, format json) {sql}", as_of=as_of).rows
    return explained["Plan"]["Shared Hit Blocks"] + explained["Plan"]["Shared Read Blocks"]


def test_selective_questions_read_few_pages_with_no_analyze_by_hand(shop, connect_as):
    with connect_as("loader") as loader:
        loader.load(
            [f for n in range(first, first + 1000) for f in order(n)] for first in range(0, 6000, 1000)
        )
        loader.transact(fact(["po/number", f"PO-{n}"], "po/status", "paid") for n in range(6000))
    for as_of in (None, newest(shop) - 1):
        assert pages_read(shop, 'select sum(v) from "po/total"', as_of) > 200
        assert [sql for sql in SELECTIVE if pages_read(shop, sql, as_of) > 60] == []


def expected_totals(store):
    [[[explained]]] = store.query('explain (format json) select e from "po/total"').rows
    return explained["Plan"]["Plan Rows"]


def test_the_planner_knows_of_a_very_large_write_once_it_returns_also_after_a_revert(shop, sql_as):
    written = shop.transact([f for n in range(3000) for f in order(n)])
    assert expected_totals(shop) > 2000
    undone = shop.revert(tx=written.tx)
    sql_as("superuser").execute("analyze fs.live")  # as autovacuum would
    assert expected_totals(shop) < 100
    shop.revert(tx=undone.tx)
    assert expected_totals(shop) > 2000


def test_a_join_through_a_ref_to_a_few_entities_is_estimated_well_as_they_grow(shop, sql_as):
    def estimates():
        sql = 'explain (format json) select from "po/supplier" r join "supplier/code" c on c.e = r.v'
        plans = [shop.query(sql, as_of=as_of).rows[0][0] for as_of in (None, newest(shop))]
        return [
            plan[0]["Plan"]["Plan Rows"] for plan in (*plans, sql_as("read-only").execute(sql).fetchone()[0])
        ]

    def write(numbers, suppliers):
        refs = [
            fact(["po/number", f"PO-{n}"], "po/supplier", ["supplier/code", f"S{n % suppliers}"])
            for n in numbers
        ]
        shop.transact(refs)

    write(range(12_000), 150)
    assert all(2_000 < rows < 50_000 for rows in estimates()), estimates()
    write(range(12_000, 50_000), 15_000)
    # Before 18, Postgres counts a partitioned table's entities after its filter, and expects ten times the rows.
    most = 200_000 if sql_as("read-only").info.server_version >= 180000 else 1_000_000
    assert all(10_000 < rows < most for rows in estimates()), estimates()


def test_planning_a_revert_goes_over_its_facts_only_a_few_times(shop, sql_as):
    written = shop.transact([f for n in range(3000) for f in order(n)])
    connection, plans = sql_as("superuser"), []
    connection.execute("load 'auto_explain'")
    for setting in (
        "min_duration = 0",
        "nested_statements = on",
        "analyze = on",
        "timing = off",
        "level = notice",
    ):
        connection.execute(f"set auto_explain.log_{setting}")
    connection.add_notice_handler(lambda notice: plans.append(notice.message_primary))
    connection.execute("select count(*) from factstore.revert_plan(%s::bigint[])", [[written.tx]])
    steps = re.findall(r"actual rows=([\d.]+) loops=(\d+)", "\n".join(plans))
    assert 20_000 < max(float(rows) * int(loops) for rows, loops in steps) < 100_000


def test_statistics_that_a_vacuum_holds_up_stay_due(shop, sql_as):
    vacuum = sql_as("superuser")
    with vacuum.transaction():
        vacuum.execute("lock fs.live in share update exclusive mode")
        written = shop.transact([f for n in range(3000) for f in order(n)])
        assert vacuum.execute("select tx from fs.counted").fetchall() == [(written.tx,)]
    sql_as("writer").execute("select factstore.catch_up(true)")
    assert expected_totals(shop) > 2000


def test_strings_are_counted_from_the_index_until_one_is_too_long_for_it(shop, sql_as):
    shop.transact([f for n in range(2000) for f in order(n)])
    shop.stats()
    sql_as("superuser").execute("vacuum analyze fs.span")
    sql = 'select left(v, 4), count(*) from "po/status" group by 1 order by 1'
    assert "Index Only Scan" in str(column(shop, f"explain {sql}"))
    shop.transact([fact(PO, "po/status", "long".ljust(2049))])
    assert shop.query(sql).rows == [["long", 1], ["sent", 1999]]
    shop.transact([fact(PO, "po/status", "paid".ljust(2048))])
    assert shop.query(sql).rows == [["paid", 1], ["sent", 1999]]


def test_a_write_reads_few_rows_on_a_connection_that_began_on_an_empty_store(shop, sql_as):
    def write(number):
        """The rows that it reads of each table."""
        call = """select factstore.write(null, false, '{po/number,po/status}', '{c,c}', '{1,1}', %s,
                                         '{1,2}', '{2,2}', %s, '{t,t}')"""
        reads = "select relname, seq_tup_read + coalesce(idx_tup_fetch, 0) from pg_stat_xact_user_tables"
        with connection.transaction():
            before = dict(connection.execute(reads))
            connection.execute(call, [["PO-1", f"NEW-{number}"], [str(number)] * 2])
            return {table: rows - before[table] for table, rows in connection.execute(reads)}

    connection = sql_as("writer")
    for number in range(8):
        write(number)
    shop.transact([f for n in range(2000) for f in order(n)])
    read = write(8)
    assert 0 < read["live"] < 30
    assert read["ended"] == read["log_block"] == 0


def test_a_large_write_to_old_entities_passes_over_the_index_once(shop, sql_as):
    def restate(value):
        """How often the index on entities is searched, and how many rows it leads to."""
        call = """select factstore.write(null, false, '{po/number,po/status}', %s::"char"[], %s, %s, %s, %s, %s, %s)"""
        keys = [f"PO-{n}" for n in range(300)]
        columns = [["c"] * 300, [1] * 300, keys, list(range(1, 301)), [2] * 300, [value] * 300, [True] * 300]
        reads = """select pg_stat_get_xact_numscans(i), pg_stat_get_xact_tuples_fetched(i)
                   from (select 'fs.live_e_a_idx'::regclass) index (i)"""
        with connection.transaction():
            before = connection.execute(reads).fetchone()
            connection.execute(call, columns)
            return [
                now - then for now, then in zip(connection.execute(reads).fetchone(), before, strict=True)
            ]

    connection = sql_as("superuser")
    for value in "abc":  # so the plan is made on a store that is nearly empty
        restate(value)
    shop.transact([f for n in range(2000) for f in order(n)])
    searches, rows = restate("paid")
    assert rows == 300
    assert searches < 50 if connection.info.server_version >= 170000 else searches == 300
    assert column(shop, """select count(*) from "po/status" where v = 'paid'""") == [300]


def test_a_write_and_a_query_each_take_one_round_trip(shop, monkeypatch):
    def work():
        shop.transact([fact(PO, "po/status", "sent"), fact(PO, "po/supplier", SUPPLIER)])
        shop.query("select * from facts", max_rows=1)

    work()
    sent, wait = [], psycopg.Connection.wait
    monkeypatch.setattr(
        psycopg.Connection, "wait", lambda *given, **more: sent.append(1) or wait(*given, **more)
    )
    work()
    assert len(sent) == 2


def test_a_long_string_stays_visible_after_its_attribute_becomes_an_identity(
    shop, factstore_admin, name, tmp_path
):
    first = shop.transact([fact(PO, "why/note", "x" * 5000)]).tx
    shop.transact([fact(PO, "why/note", "short")])
    shop.transact([fact(["fs/ident", "why/note"], "fs/unique", "identity")])
    factstore_admin.backup(shop.name, tmp_path / "backup")
    factstore_admin.restore(tmp_path / "backup", name)
    with factstore_admin.connect(name) as restored:
        for store in (shop, restored):
            assert column(store, 'select length(v) from "why/note"', as_of=first) == [5000]


def test_asking_a_cut_result_for_its_columns_runs_nothing_as_the_login(shop):
    sql = "explain analyze select 1 / (current_user <> session_user)::int from generate_series(1, 3)"
    result = shop.query(sql, max_rows=1)
    assert (result.columns, result.truncated) == (["QUERY PLAN"], True)
    with pytest.raises(factstore.QueryError, match="division by zero"):
        shop.query(sql.replace("<>", "="), max_rows=1)


def test_no_probe_by_value_reads_a_whole_index_because_it_was_planned_on_an_empty_table(shop, sql_as):
    shop.transact([f for n in range(2000) for f in order(n)])
    connection, plans = sql_as("superuser"), []
    connection.execute("vacuum analyze")
    connection.execute("load 'auto_explain'")
    for setting in ("min_duration = 0", "nested_statements = on", "level = notice"):
        connection.execute(f"set auto_explain.log_{setting}")
    connection.add_notice_handler(lambda notice: plans.append(notice.message_primary))
    connection.execute(
        "select factstore.resolve('{po/number}', '{PO-7}', 100000), factstore.former_holders('po/number', 'PO-7')"
    )
    indexes = set(re.findall(r"Scan using ((?:ended|claim)_\w+)", "\n".join(plans)))
    assert {"ended_a_v_string_idx", "claim_a_v_string_idx"} <= indexes
    assert not [index for index in indexes if "_e_a_" in index]
