"""Nothing undoes a person's verdict unseen, and other commands know of verdicts."""

import pytest

from factstore import FactstoreError
from factstore_catalogue import load
from factstore_documents import record, withdraw
from factstore_review import ReviewError, decide
from money_support import saved
from review_support import SHIPMENT, WEIGHT, checked, document, items, misreads, says, the_item, weight
from support import column, fact, spec

pytestmark = pytest.mark.factstore_packs("ecom-index", "payables")

LISTINGS = "item-name,seller-sku,quantity,asin1,product-id,product-id-type\nMug,{},,B0SHOP0001,B0SHOP0001,1\n"
PRODUCTS = "Handle,Title,Variant SKU,Variant Price\nmug,Mug,MUG-1,18\n"

UNDOINGS = {
    "withdraw": lambda store, read: store.transact(
        [fact(SHIPMENT, WEIGHT, 1989, op="withdraw", source=read.document)]
    ),
    "retract": lambda store, read: store.transact([fact(SHIPMENT, WEIGHT, 1989, op="retract")]),
    "overwrite": lambda store, read: store.transact([fact(SHIPMENT, WEIGHT, 5)]),
    "same source": lambda store, read: store.transact([fact(SHIPMENT, WEIGHT, 5)], source=read.document),
    "revert": lambda store, read: store.revert(tx=read.tx),
}


def test_an_agent_cannot_withdraw_an_accepted_value(store, connect_as):
    statement = misreads(store).statements[0].statement
    done = decide(ann := connect_as("ann"), the_item(store, "value"), "accept")
    with pytest.raises(FactstoreError, match=f"ann has checked.*revert --tx {done['tx']} "):
        withdraw(store, [statement])
    assert weight(store) == [1989]
    ann.revert(tx=done["tx"])
    withdraw(store, [statement])
    assert weight(store) == []


@pytest.mark.parametrize("verdict", ["accept", "reject"])
@pytest.mark.parametrize("undoing", UNDOINGS)
def test_any_other_undoing_comes_up_for_review(store, connect_as, undoing, verdict):
    says(store, 1, 1900)
    read = misreads(store)
    decide(ann := connect_as("ann"), the_item(store), "accept")
    tx = UNDOINGS[undoing](store, read).tx
    [item], changed = items(store), weight(store)
    assert (item["kind"], [item["v"]]) == ("change", changed or [None])
    assert "ann checked the value 1989" in item["reason"]
    assert f"in transaction {tx}," in item["reason"]
    done = decide(ann, item["id"], verdict)
    assert (weight(store), items(store)) == ([1989] if verdict == "reject" else changed, [])
    ann.revert(tx=done["tx"])
    assert (weight(store), [one["kind"] for one in items(store)]) == (changed, ["change"])
    decide(ann, the_item(store), "correct", "2000")
    assert (weight(store), items(store)) == ([2000], [])


def test_a_restored_value_is_checked_and_guarded_again(store):
    says(store, 1, 1900)
    read = misreads(store)
    decide(store, the_item(store), "correct", "1939")
    for options in {"source": read.document, "issued_at": "2026-03-10T12:00Z"}, {}:
        store.transact([fact(SHIPMENT, WEIGHT, 1989)], **options)
        decide(store, the_item(store), "reject")
        assert (weight(store), checked(store)["verdict"], items(store)) == ([1939], "corrected", [])


def test_a_rejected_value_that_is_written_again_comes_up(store):
    says(store, 1, 1900)
    misreads(store)
    decide(store, the_item(store), "reject")
    store.transact([fact(SHIPMENT, WEIGHT, 1989)])
    assert "ruled this value out" in items(store)[0]["reason"]
    decide(store, the_item(store), "reject")
    assert (weight(store), items(store)) == ([1900], [])


def test_a_later_source_is_no_change_whether_it_comes_or_goes(store):
    says(store, 1, 1900)
    misreads(store)
    decide(store, the_item(store), "accept")
    later = says(store, 11, 2000)
    store.transact([fact(SHIPMENT, WEIGHT, 2001)])
    assert items(store) == []
    store.revert(tx=store.head())
    store.revert(tx=later.tx)
    assert (weight(store), items(store)) == ([1989], [])
    said = fact(SHIPMENT, WEIGHT, 2100, quote="2100 kg from 2026-04-01", valid_from="2026-04-01")
    record(store, document(12, "H-1 weighs 2100 kg from 2026-04-01"), [said])
    assert (weight(store), items(store)) == ([2100], [])


def test_the_catalogue_leaves_out_what_a_person_left_unlinked(store, tmp_path):
    folder = saved(tmp_path, a_csv=LISTINGS.format("MUG-11"), b_csv=PRODUCTS)
    assert len(load(store, folder).review) == 1
    done = decide(store, the_item(store), "reject")
    assert (load(store, folder).review, load(store, folder, dry_run=True).review) == ([], [])
    store.revert(tx=done["tx"])
    assert len(load(store, folder).review) == 1


def test_changes_says_what_each_verdict_was_about(store, store_name, cli, tmp_path):
    says(store, 1, 1900)
    misreads(store)
    load(store, saved(tmp_path, a_csv=LISTINGS.format("MUG-11"), b_csv=PRODUCTS))
    start = store.head()
    decide(store, the_item(store, "link"), "reject")
    store.revert(tx=decide(store, the_item(store), "accept")["tx"])
    lines = [line.strip() for line in cli("changes", "--since", str(start), "--store", store_name).lines]
    assert [line for line in lines if line.startswith("Verdict")] == [
        "Verdict: Rejected listing/sku of MUG-11",
        f"Verdict: Accepted {WEIGHT} of H-1",
        f"Verdict taken back: Accepted {WEIGHT} of H-1",
    ]


def test_a_merge_by_verdict_has_the_checks_and_the_notes_of_merge(store, tmp_path):
    hexi = {"supplier/code": "HEXI", "supplier/name": "Hexi Ceramics Co., Ltd."}
    store.put(
        [hexi, {"supplier/code": "ZQ", "supplier/name": "Zinnia"}, {"po/number": "PO-1", "po/status": "sent"}]
    )
    load(store, saved(tmp_path, vendors_csv="Vendor,Phone numbers,Email\nHexi Ceramics,,\n"))
    [item] = items(store)
    store.transact([fact(item["e"], "core/not_same_as", ["supplier/code", "ZQ"])])
    for key, refusal in ("PO-1", "different kinds of thing"), ("ZQ", "recorded as different"):
        with pytest.raises(ReviewError, match=refusal):
            decide(store, item["id"], "correct", key)
    decide(store, item["id"], "accept")
    store.put({"supplier/code": "ZQ2", "supplier/name": "Zinnia Ltd"})
    [note] = decide(store, the_item(store, "duplicate"), "accept")["notes"][1:]
    assert "supplier/name: Zinnia Ltd is kept, and Zinnia is shadowed" in note
    assert column(store, "select count(*) from kinds.suppliers") == [2]


def test_a_check_follows_its_value_to_a_new_attribute(store, connect_as):
    store.register_attribute([spec("crate/key", unique="identity"), spec("crate/mass", type="decimal")])
    crate = ["crate/key", "C-1"]
    store.transact([fact(crate, "crate/mass", 7), fact("tmp:tx", "core/confidence", "0.5")])
    decide(store, the_item(store), "accept")
    store.register_attribute(spec("crate/kilos", type="decimal", distinct_from=["crate/mass"]))
    connect_as("owner", kind="owner").move_attribute("crate/mass", "crate/kilos")
    assert ([one.a for one in store.entity(crate).values if "checked" in one.notes], items(store)) == (
        ["crate/kilos"],
        [],
    )
    store.transact([fact(crate, "crate/kilos", 8)])
    assert [(one["kind"], one["a"]) for one in items(store)] == [("change", "crate/kilos")]


def test_a_merge_is_no_change_and_keeps_the_check(store):
    says(store, 1, 1900)
    misreads(store)
    decide(store, the_item(store), "correct", "1939")
    store.transact([fact(SHIPMENT, "core/same_as", survivor := ["shipment/hbl", "OTHER-9"])])
    [value] = [one for one in store.entity(survivor).values if one.a == WEIGHT]
    assert (value.v, value.notes["checked"]["verdict"], items(store)) == (1939, "corrected", [])
