from datetime import UTC, date, datetime

import pytest

from factstore_documents import Document, record

pytestmark = pytest.mark.factstore_packs("factstore-ecom-ops")


def promise(books, number, *days):
    """Gives an order one ETD in March after another, and returns the transactions."""
    return [books.po(number, etd=date(2026, 3, day)) for day in days]


def retract(books, number, day):
    fact = {"e": ["po/number", number], "a": "po/etd", "v": date(2026, 3, day), "op": "retract"}
    books.store.transact([fact])


def slips(answer):
    return [(row["po"], row["days_slipped"], row["slips"]) for row in answer["orders"]]


def test_how_far_and_how_often_worst_first(books, ask):
    written = promise(books, "PO-1", 1, 8, 5, 12)
    promise(books, "PO-2", 1, 31)
    promise(books, "PO-3", 10, 20, 9)
    promise(books, "PO-4", 10, 3)
    promise(books, "PO-5", 10)
    books.po("PO-6", "sent")
    answer = ask("late_orders")
    assert slips(answer) == [("PO-2", 30, 1), ("PO-1", 11, 2), ("PO-3", -1, 1)]
    assert answer["totals"] == {"checked": 5, "slipped": 3}
    row = answer["orders"][1]
    assert (row["first_etd"], row["etd"]) == (date(2026, 3, 1), date(2026, 3, 12))
    assert [(step["etd"].day, step["tx"]) for step in row["history"]] == list(
        zip((1, 8, 5, 12), written, strict=True)
    )
    assert answer["warnings"] == ["PO-6 has no ETD, so it was not checked."]
    assert slips(ask("late_orders", po="PO-4")) == [("PO-4", -7, 0)]
    assert slips(ask("late_orders", as_of=written[1])) == [("PO-1", 7, 1)]


def test_retracting_and_asserting_again(books, ask):
    for number, again in (("PO-1", 1), ("PO-2", 4)):
        promise(books, number, 1)
        retract(books, number, 1)
        promise(books, number, again)
    promise(books, "PO-3", 1, 9)
    retract(books, "PO-3", 9)
    answer = ask("late_orders")
    assert slips(answer) == [("PO-2", 3, 1), ("PO-3", None, 1)]
    assert answer["warnings"] == ["PO-3 has no ETD now: 2026-03-09 was retracted."]


def test_a_duplicates_history_comes_before_the_survivors(books, ask):
    promise(books, "OLD", 1, 10)
    promise(books, "PO-1", 10, 20)
    books.merge("po/number", "OLD", "PO-1")
    assert slips(ask("late_orders")) == [("PO-1", 19, 2)]


def test_a_stale_date_on_a_duplicate_is_no_move(books, ask):
    promise(books, "PO-1", 1, 10)
    promise(books, "OLD", 1)
    promise(books, "PO-1", 12)
    books.merge("po/number", "OLD", "PO-1")
    answer = ask("late_orders")
    assert slips(answer) == [("PO-1", 11, 2)]
    assert "a duplicate of it has 2026-03-01" in answer["warnings"][0]


def test_filters(books, ask):
    for number, status, supplier, sku in (("PO-1", "received", "A", "MUG"), ("PO-2", "ready", "B", "CUP")):
        books.po(number, status, supplier=supplier)
        books.line(f"{number}/1", sku, 10)
        books.line(f"{number}/2", "LID", 10)
        promise(books, number, 1, 3)
    assert slips(ask("late_orders", open_only=True)) == [("PO-2", 2, 1)]
    assert slips(ask("late_orders", supplier="A")) == [("PO-1", 2, 1)]
    assert slips(ask("late_orders", sku="CUP")) == [("PO-2", 2, 1)]
    assert len(slips(ask("late_orders", sku="LID"))) == 2


def test_a_superseded_order_is_left_out(books, ask):
    promise(books, "PO-1", 1, 3)
    promise(books, "PO-1B", 20)
    books.supersede("po/number", "PO-1", "PO-1B")
    answer = ask("late_orders")
    assert slips(answer) == []
    assert "PO-1 is superseded" in answer["warnings"][0]


def test_a_reverted_date_is_no_move(books, ask):
    *_, typo = promise(books, "PO-1", 1, 3, 30)
    books.store.revert(tx=typo)
    assert slips(ask("late_orders")) == [("PO-1", 2, 1)]


@pytest.mark.factstore_packs("factstore-ecom-ops", "factstore-documents")
def test_documents_count_in_the_order_that_they_were_issued(store, ask):
    for sent, etd in ((20, "2026-05-10"), (1, "2026-05-01"), (10, "2026-05-04")):
        mail = Document(f"{sent:064}", f"mid:{sent}", datetime(2026, 3, sent, tzinfo=UTC), f"PO-1: ETD {etd}")
        record(store, mail, [{"e": ["po/number", "PO-1"], "a": "po/etd", "v": etd, "quote": etd}])
    answer = ask("late_orders")
    assert slips(answer) == [("PO-1", 9, 2)]
    assert [step["since"].day for step in answer["orders"][0]["history"]] == [1, 10, 20]


def claim(store, day, etd=None, *, series=None, **more):
    """A source of that day in March gives PO-1 an ETD on that day in May."""
    fact = {"e": ["po/number", "PO-1"], "a": "po/etd", **more} | ({"v": date(2026, 5, etd)} if etd else {})
    source = ["document/hash", f"{day:a>64}"]
    store.transact([fact], source=source, issued_at=date(2026, 3, day), series=series)


def history(ask):
    [row] = ask("late_orders", po="PO-1")["orders"]
    return [(step["since"].day, step["etd"].day) for step in row["history"]]


@pytest.mark.factstore_packs("factstore-ecom-ops", "factstore-documents")
def test_exports_and_documents_make_one_history(store, ask):
    claim(store, 20, 12, series="orders")
    mail = Document("1" * 64, "mid:1", datetime(2026, 3, 10, tzinfo=UTC), "PO-1: ETD 2026-05-04")
    record(
        store, mail, [{"e": ["po/number", "PO-1"], "a": "po/etd", "v": "2026-05-04", "quote": "2026-05-04"}]
    )
    claim(store, 1, 1, series="orders")
    claim(store, 25, 12, series="orders")
    claim(store, 26, 30, valid_from="2999-01-01")
    assert history(ask) == [(1, 1), (10, 4), (20, 12)]
    assert slips(ask("late_orders")) == [("PO-1", 11, 2)]
    store.revert(source=["document/hash", f"{20:a>64}"])
    assert history(ask) == [(1, 1), (10, 4), (25, 12)]


def test_a_blank_or_a_retraction_ends_only_its_own_date(store, books, ask):
    """The duplicate's date shows when the order's own has ended."""
    other = {"e": ["po/number", "OLD"], "a": "po/etd", "v": "2026-05-28"}
    store.transact([other], source=["document/hash", "b" * 64], issued_at="2026-03-02")
    claim(store, 1, 1, series="orders")
    claim(store, 3, 1)
    books.merge("po/number", "OLD", "PO-1")
    claim(store, 4, op="blank", series="orders")
    claim(store, 5, 9, op="retract")
    assert history(ask) == [(1, 1)]
    claim(store, 6, 7, series="orders")
    claim(store, 7, op="blank", series="another")
    claim(store, 8, op="blank", series="orders")
    assert history(ask) == [(1, 1), (6, 7), (8, 28)]


def test_a_delay_has_its_reason_and_a_cancelled_order_is_not_late(books, ask):
    for number, status in (("PO-1", "partly_shipped"), ("PO-2", "cancelled")):
        books.po(number, status, etd="2026-03-01")
        books.po(number, etd="2026-03-20", delay_reason="Kiln repairs")
    rows = ask("late_orders", open_only=True)["orders"]
    assert [(row["po"], row["delay_reason"]) for row in rows] == [("PO-1", "Kiln repairs")]
    assert len(ask("late_orders")["orders"]) == 1
