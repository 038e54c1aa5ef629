"""Kinds' stored rows are derived: they catch up, hold up no writer, and give way to the log."""

import psycopg
import pytest

from factstore import QueryError
from support import PO, SUPPLIER, column, fact, spec, wait_until


def stored_table(connection, kind):
    [(number,)] = connection.execute("select (spec).number from fs.kind_view where name = %s", [kind])
    return f"fs.kind_{number}"


def test_they_catch_up_after_a_large_write_even_if_the_writer_has_left(shop, connect_as, sql_as):
    with connect_as("loader") as loader:
        loader.put({"po/number": f"PO-{n}", "po/total": n} for n in range(3000))
    superuser = sql_as("superuser")
    wait_until(lambda: superuser.execute("select factstore.kinds_are_stored(null)").fetchone()[0])
    assert superuser.execute("select count(*) from fs_stored.po").fetchone() == (3000,)

    shop.transact([fact(["po/number", "PO-7"], "po/total", -1)])
    explain = "explain (analyze, buffers, format json) select * from kinds.po where number = 'PO-7'"
    tool = sql_as("read-only")
    plans = [tool.execute(explain).fetchone()[0][0]["Plan"] for _ in range(2)]
    assert (plans[1]["Actual Rows"], plans[1]["Shared Hit Blocks"] < 100) == (1, True)


def test_writers_and_readers_go_on_while_a_refresh_is_stuck(shop, sql_as):
    stuck = sql_as("superuser")
    with stuck.transaction():
        stuck.execute("lock fs.kinds_lock")
        shop.put({"po/number": f"PO-{n}", "po/total": 1} for n in range(2000))
        assert sql_as("read-only").execute("select sum(total) from kinds.po").fetchone() == (2000,)


def test_a_writer_adds_a_column_and_leaves_the_stored_rows_to_the_background(shop, sql_as, monkeypatch):
    monkeypatch.setattr(shop._session, "catch_up_later", lambda: None)
    shop.put([{"po/number": "PO-1"}, {"supplier/code": "S1"}])
    for e in shop.resolve([PO, SUPPLIER]):
        shop.transact([fact(e, "why/note", "by ID")])
    shop.register_attribute(spec("po/barcode", unique="identity"))
    tool = sql_as("read-only")
    assert tool.execute("select p.note, s.note from kinds.po p, kinds.supplier s").fetchall() == [
        ("by ID", "by ID")
    ]
    assert sql_as("superuser").execute("select sum(total) from fs.kind_progress").fetchone() == (0,)


def test_a_kind_that_an_open_transaction_holds_still_has_the_rows_of_a_new_key(
    shop, sql_as, factstore_admin, tmp_path
):
    shop.put({"po/number": "PO-1"}, source=["file/hash", "f"])
    shop.kinds()
    count = "select count(*) from kinds.po"
    with (tool := sql_as("read-only")).transaction():
        tool.execute(count)
        shop.register_attribute(spec("po/barcode", unique="identity"))
        shop.put({"po/barcode": "4711"})
        assert tool.execute(count).fetchone() == (2,)
        assert (
            column(shop, count)
            == column(shop, count, known_at="2100-01-01")
            == [shop.kinds()["po"].count]
            == [2]
        )
        with pytest.raises(QueryError, match="cannot get its new columns, because an open transaction"):
            shop.query("select barcode from kinds.po")
        factstore_admin.export(shop.name, tmp_path / "out")
        assert '"barcode":"4711"' in (tmp_path / "out" / "kinds" / "po.jsonl").read_text()
    assert column(shop, "select barcode from kinds.po order by 1") == ["4711", None]


def test_an_open_transaction_holds_up_a_new_type_and_no_reader_gets_a_wrong_answer(
    shop, sql_as, factstore_admin
):
    shop.put({"po/number": "PO-1", "po/status": "sent"})
    assert column(shop, "select status from kinds.po") == ["sent"]
    tool = sql_as("read-only")
    with tool.transaction():
        tool.execute("table kinds.po")
        shop.transact([fact(["fs/ident", "po/status"], "fs/cardinality", "many")])
        shop.transact([fact(PO, "po/status", "late")])
        with pytest.raises(QueryError, match="an open transaction has read it"):
            shop.query("select status from kinds.po")
        with pytest.raises(psycopg.Error, match="refresh_kinds"):
            sql_as("read-only").execute("table kinds.po")
        assert any("kinds.po cannot" in found.message for found in factstore_admin.doctor(shop.name))
    assert column(shop, "select status from kinds.po") == [["late", "sent"]]


def test_an_older_snapshot_keeps_its_rows_when_the_table_is_filled_or_made_again(shop, sql_as):
    shop.put({"po/number": "PO-1", "po/status": "sent"})
    shop.kinds()
    tool = sql_as("read-only")
    with tool.transaction():
        tool.execute("set transaction isolation level repeatable read; select 1")
        shop.transact([fact(["fs/ident", "po/status"], "fs/cardinality", "many")])
        shop.put([{"po/number": "PO-1", "po/status": ["paid"], "po/total": 3}, {"po/number": "PO-2"}])
        assert shop.kinds()["po"].count == 2
        assert tool.execute("select number, status, total from kinds.po").fetchall() == [
            ("PO-1", ["sent"], None)
        ]


@pytest.mark.parametrize("damage", ["update {} set e = e + 1000", "delete from {}"])
def test_verify_finds_and_repairs_them(shop, sql_as, factstore_admin, damage):
    shop.put({"po/number": "PO-1", "po/total": "1.50"})
    right = shop.query("table kinds.po").rows
    superuser = sql_as("superuser")
    superuser.execute(damage.format(stored_table(superuser, "po")))
    assert [fault.what for fault in factstore_admin.verify(shop.name).faults] == ["wrong rows in kinds.po"]
    factstore_admin.verify(shop.name, repair=True)
    assert factstore_admin.verify(shop.name).ok
    assert shop.query("table kinds.po").rows == right


@pytest.mark.factstore_packs("ecom-ops")
@pytest.mark.parametrize("is_unmerged", [False, True])
def test_excision_reaches_them_also_in_a_survivors_row(store, connect_as, sql_as, is_unmerged):
    duplicate = {"supplier/code": "S2", "supplier/name": "Secret Works"}
    store.put(
        [
            duplicate | {"core/same_as": SUPPLIER},
            *({"supplier/code": f"T{n}", "supplier/name": "x"} for n in range(150)),
        ]
    )
    assert column(store, "select name from kinds.suppliers where code = 'S1'") == ["Secret Works"]
    superuser = sql_as("superuser")
    if is_unmerged:  # in plain SQL, so that the stored rows stay behind
        [survivor] = store.resolve([SUPPLIER])
        superuser.execute(
            """select factstore.write(null, false, '{supplier/code,core/same_as}', '{l,i}', '{1,0}', %s,
                                      '{1}', '{2}', '{2}', '{f}')""",
            [["S2", str(survivor)]],
        )
    connect_as("eraser", "excise").excise(["supplier/code", "S2"])
    table = stored_table(superuser, "suppliers")
    left = f"select t::text from {table} t union all select s::text from pg_stats s where schemaname = 'fs'"
    assert [text for (text,) in superuser.execute(left) if "Secret" in text] == []
    assert column(store, "select name from kinds.suppliers where code in ('S1', 'S2')") == [None]
