"""Keys that a reader may have misread."""

import pytest

from factstore import FactstoreError
from factstore_documents import record
from factstore_review import decide
from review_support import document, items, the_item
from support import column, fact

pytestmark = pytest.mark.factstore_packs("ecom-ops", "documents")

ORDERS = "select number, status, etd::text from kinds.purchase_orders order by 1"
LINES = """select l.key, o.number, l.quantity from kinds.po_lines l
           cross join unnest(l.part_of) whole join kinds.purchase_orders o on o.e = whole order by 1"""


def scanned(store, number, day=10, etd="2026-04-05"):
    scan = document(day, "", kind="image", page_starts=(0,), scanned_pages=(1,))
    order, line = ["po/number", number], ["po_line/key", f"{number}/1"]
    said = [(order, "po/etd", etd), (line, "core/part_of", order), (line, "po_line/quantity", "40")]
    return record(store, scan, [fact(*one, quote=str(one[2]), page=1) for one in said])


def mailed(store, number, spelled, day=1):
    said = fact(["po/number", number], "po/status", "confirmed", quote="confirmed")
    return record(store, document(day, f"Order {spelled} is confirmed"), [said])


def test_a_key_is_an_item_until_a_source_spells_it(store):
    scanned(store, "PO-7")
    [*values, first] = items(store)
    assert (first["kind"], first["v"], first["sources"][0]["page"]) == ("key", "PO-7", 1)
    assert {one["kind"] for one in values} == {"value"}
    scanned(store, "PO-7", day=11)
    assert the_item(store, "key") == first["id"]
    spelled = mailed(store, "PO-7", "PO-7")
    assert items(store, "key") == []
    store.revert(tx=spelled.tx)
    decide(store, the_item(store, "key"), "accept")
    scanned(store, "PO-7", day=12)
    assert items(store, "key") == []


def test_a_key_that_was_there_and_a_code_for_a_named_thing_are_no_items(store):
    store.put({"po/number": "PO-7", "po/status": "sent"})
    scanned(store, "PO-7")
    said = fact(["supplier/code", "ZQ"], "supplier/name", "Zinnia Quartz", quote="Zinnia Quartz")
    record(store, document(2, "From Zinnia Quartz"), [said])
    assert items(store, "key") == []


def test_a_key_that_the_text_lacks_is_shown_beside_the_words(store):
    mailed(store, "PO-1024", "10 42")
    [item] = items(store)
    assert (item["v"], item["sources"][0]["passage"]) == ("PO-1024", "confirmed")
    decide(store, item["id"], "correct", "PO-1042")
    assert (store.rows(ORDERS), items(store)) == ([["PO-1042", "confirmed", None]], [])
    assert (mailed(store, "PO-1024", "10 42").tx, mailed(store, "PO-1042", "10 42").tx) == (None, None)


@pytest.mark.parametrize("status", [None, "confirmed"])
def test_a_correction_takes_the_values_and_the_lines_to_the_right_order(store, status):
    if status:
        mailed(store, "PO-1", "PO-1")
    scanned(store, "PO-7")
    before = store.rows(ORDERS), store.rows(LINES), [one["id"] for one in items(store)]
    done = decide(store, the_item(store, "key"), "correct", "PO-1")
    assert (scanned(store, "PO-7").tx, scanned(store, "PO-1").tx, items(store, "key")) == (None, None, [])
    assert (store.rows(ORDERS), store.rows(LINES)) == (
        [["PO-1", status, "2026-04-05"]],
        [["PO-1/1", "PO-1", 40]],
    )
    assert column(store, 'select v from "po/number"', known_at="2026-03-10") == ["PO-1"]
    assert column(store, 'select v from "po/etd"', known_at="2026-03-09") == []
    assert len(items(store, "value")) == 3
    store.revert(tx=done["tx"])
    assert (store.rows(ORDERS), store.rows(LINES), [one["id"] for one in items(store)]) == before


def test_a_moved_value_keeps_its_documents_date_and_its_verdicts(store):
    mailed(store, "PO-1", "PO-1")
    source = scanned(store, "PO-7").document
    ids = {one["a"]: one["id"] for one in items(store)}
    decide(store, ids["po/etd"], "correct", "2026-04-06")
    decide(store, ids["po_line/quantity"], "reject")
    decide(store, ids["po/number"], "correct", "PO-1")
    assert scanned(store, "PO-7").tx is None
    assert (store.rows(ORDERS), store.rows(LINES)) == (
        [["PO-1", "confirmed", "2026-04-06"]],
        [["PO-1/1", "PO-1", None]],
    )
    later = scanned(store, "PO-1", day=11, etd="2026-05-01")
    assert store.rows(ORDERS) == [["PO-1", "confirmed", "2026-05-01"]]
    store.revert(tx=later.tx)
    store.revert(source=source)
    assert (store.rows(ORDERS), items(store)) == ([["PO-1", "confirmed", None]], [])


def test_a_correction_leaves_other_documents_their_key(store):
    scanned(store, "PO-7")
    scanned(store, "PO-7", day=11, etd="2026-05-01")
    decide(store, the_item(store, "key"), "correct", "PO-1")
    assert store.rows(ORDERS) == [["PO-1", None, "2026-04-05"], ["PO-7", None, "2026-05-01"]]
    assert [one[:2] for one in store.rows(LINES)] == [["PO-1/1", "PO-1"], ["PO-7/1", "PO-7"]]
    assert [one["v"] for one in items(store, "key")] == ["PO-7"]


def test_a_rejected_key_takes_its_entities_away_for_good(store):
    scanned(store, "PO-7")
    decide(store, the_item(store, "key"), "reject")
    scanned(store, "PO-7")
    assert (store.rows(ORDERS), column(store, "select e from kinds.po_lines"), items(store)) == ([], [], [])


def test_a_key_that_is_stated_too_is_one_item_and_can_be_moved(store):
    mailed(store, "PO-1", "PO-1")
    scan, order = document(10, "", kind="image", page_starts=(0,), scanned_pages=(1,)), ["po/number", "PO-7"]
    said = [fact(order, a, v, quote=v, page=1) for a, v in (order, ("po/etd", "2026-04-05"))]
    record(store, scan, said)
    [item] = [one for one in items(store) if one["a"] == "po/number"]
    decide(store, item["id"], "correct", "PO-1")
    assert (record(store, scan, said).tx, store.rows(ORDERS)) == (None, [["PO-1", "confirmed", "2026-04-05"]])


def test_a_document_cannot_come_to_give_two_values(store):
    scan = document(10, "", kind="image", page_starts=(0,), scanned_pages=(1,))
    dates = {"PO-7": "2026-04-05", "PO-1": "2026-05-01"}
    record(store, scan, [fact(["po/number", key], "po/etd", v, quote=v, page=1) for key, v in dates.items()])
    [item], head = [one for one in items(store, "key") if one["v"] == "PO-7"], store.rows(ORDERS)
    with pytest.raises(FactstoreError, match="another po/etd"):
        decide(store, item["id"], "correct", "PO-1")
    assert store.rows(ORDERS) == head


def test_erasing_the_right_entity_reaches_what_the_misread_one_had(store, connect_as):
    mailed(store, "PO-1", "PO-1")
    scanned(store, "PO-7")
    decide(store, the_item(store, "key"), "correct", "PO-1")
    connect_as("eraser", kind="excise").excise(["po/number", "PO-1"])
    assert column(store, "select a from history.facts where v = '2026-04-05'") == []


def test_erasing_the_right_entity_leaves_one_that_really_has_the_misread_key(store, connect_as):
    scanned(store, "PO-7")
    scanned(store, "PO-7", day=11, etd="2026-05-01")
    decide(store, the_item(store, "key"), "correct", "PO-1")
    connect_as("eraser", kind="excise").excise(["po/number", "PO-1"])
    assert store.rows(ORDERS) == [["PO-7", None, "2026-05-01"]]


@pytest.mark.parametrize("is_moved", [False, True])
def test_the_misread_key_is_free_for_an_order_that_really_has_it(store, is_moved):
    mailed(store, "PO-1" if is_moved else "PO-2", "PO-1" if is_moved else "PO-2")
    scanned(store, "PO-7")
    decide(store, the_item(store, "key"), "correct", "PO-1")
    mailed(store, "PO-7", "PO-7", day=2)
    assert scanned(store, "PO-7").tx is None
    assert [row for row in store.rows(ORDERS) if row[0] != "PO-2"] == [
        ["PO-1", "confirmed" if is_moved else None, "2026-04-05"],
        ["PO-7", "confirmed", None],
    ]
    assert {one["kind"] for one in items(store)} == {"value"}
