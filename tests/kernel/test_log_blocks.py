"""The log is stored in blocks, and nothing that reads or erases it can tell."""

from itertools import pairwise

from support import PO, column, everything_in, fact, newest

AWKWARD = ["NULL", "", " ", "{a,b}", 'say "hi"', "back\\slash\\N", "two\nlines\ttab", "釉"]
LONG = 300_000


def blocks_of(connection, tx):
    sql = "select asserted, cardinality(e), octet_length(v_string::text) from fs.log_block where tx = %s"
    return connection.execute(sql, [tx]).fetchall()


def notes(letter, count=12):
    return [fact(["po/number", f"PO-{n}"], "why/note", f"{n:02}".ljust(LONG, letter)) for n in range(count)]


def test_a_bulk_write_adds_one_block_and_a_replacement_two(shop, sql_as):
    written = [
        shop.transact(fact(["po/number", f"PO-{n}"], "po/status", status) for n in range(2000)).tx
        for status in ("draft", "sent")
    ]
    sizes = [sorted(block[:2] for block in blocks_of(sql_as("superuser"), tx)) for tx in written]
    assert sizes == [[(True, 4000)], [(False, 2000), (True, 2000)]]


def test_a_large_transaction_is_one_transaction_in_small_blocks(shop, sql_as, factstore_admin):
    before = newest(shop)
    shop.transact(notes("a"))
    replaced = shop.transact(notes("b"))
    blocks = blocks_of(sql_as("superuser"), replaced.tx)
    assert sum(facts for _, facts, _ in blocks) == 24
    assert max(size for *_, size in blocks) < 2**20
    assert [(t.at, len(t.facts)) for t in shop.changes(before).transactions][1:] == [(replaced.at, 24)]
    assert column(shop, 'select right(v, 1) from "why/note"') == ["b"] * 12
    shop.revert(tx=replaced.tx)
    assert column(shop, 'select right(v, 1) from "why/note"') == ["a"] * 12
    assert factstore_admin.verify(shop.name).ok


def test_erasing_from_a_block_leaves_the_rest_of_it_as_it_was(shop, connect_as, factstore_admin):
    values = {"po/total": "1.50", "po/rush": False, "po/etd": "2026-05-01", "po/sent_at": "2026-05-01T09:00Z"}
    orders = [["po/number", f"PO-{n}"] for n in range(500)]
    for status in ("draft", "sent"):
        shop.transact(
            fact(order, a, v)
            for order in orders
            for a, v in (values | {"po/status": status, "po/supplier": PO}).items()
        )
    wholly, partly = shop.resolve(orders[7:9])
    sql = "select * from factstore.log where a not like 'fs/%' order by tx, e, a, op"
    before = shop.query(sql, max_rows=10**5).rows
    eraser = connect_as("eraser", "excise")
    eraser.excise(wholly)
    eraser.excise(partly, ["po/status"])
    kept = [row for row in before if row[0] != wholly and row[:2] != [partly, "po/status"]]
    assert len(kept) == len(before) - 12
    assert shop.query(sql, max_rows=10**5).rows == kept
    assert factstore_admin.verify(shop.name).ok


def test_text_that_looks_like_an_array_stays_text_in_was(shop):
    for held, text in pairwise([None, *AWKWARD, "sent"]):
        assert shop.transact([fact(PO, "po/status", text, was=held)]).tx


def test_text_that_looks_like_an_array_survives_a_backup(shop, factstore_admin, name, tmp_path):
    shop.transact([*(fact(PO, "po/tag", text) for text in AWKWARD), *notes("a", 5)])
    assert sorted(column(shop, "select v from factstore.log where a = 'po/tag'")) == sorted(AWKWARD)
    info = factstore_admin.backup(shop.name, tmp_path / "backup")
    assert [info.facts] == column(shop, "select count(*) from factstore.log")
    assert factstore_admin.restore(tmp_path / "backup", name) == info
    with factstore_admin.connect(name) as restored:
        assert everything_in(restored) == everything_in(shop)
