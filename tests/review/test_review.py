import getpass
from decimal import Decimal
from random import Random

import pytest

from factstore import FactstoreError, TransactError
from factstore_catalogue import load
from factstore_documents import StatementsRefused, record, withdraw
from factstore_review import ReviewError, decide, queue
from money_support import book, invoice, line, saved, totals
from review_support import SHIPMENT, WEIGHT, checked, document, items, misreads, says, the_item, weight
from support import call, column, fact, mcp_client

pytestmark = pytest.mark.factstore_packs("ecom-index", "payables")

VENDORS = "Vendor,Phone numbers,Email\nHexi Ceramics,,\n"


def test_only_current_values_that_nothing_sure_supports_are_items(store):
    says(store, 1, 1900)
    says(store, 2, 1950)
    assert items(store) == []
    misreads(store)
    [item] = items(store)
    assert (item["key"], item["a"], item["v"], item["sources"][0]["passage"]) == (
        SHIPMENT,
        WEIGHT,
        1989,
        "1989 kg",
    )
    confirming = says(store, 5, 1989)
    assert items(store) == []
    store.revert(tx=confirming.tx)
    assert the_item(store) == item["id"]
    says(store, 11, 2000)
    assert items(store) == []


def test_a_correction_outranks_its_document_and_not_a_later_one(store, connect_as):
    says(store, 1, 1900)
    misreads(store)
    done = decide(ann := connect_as("ann"), the_item(store), "correct", "1939")
    assert (weight(store), checked(store)["by"], items(store)) == ([1939], "ann", [])
    assert [weight(store, known_at=day) for day in ("2026-03-09", "2026-03-10")] == [[1900], [1939]]
    says(store, 9, 1910)
    assert [one.status for one in misreads(store).statements] == ["withdrawn"]
    assert (weight(store), items(store)) == ([1939], [])
    later = says(store, 11, 2000)
    assert (weight(store), checked(store)) == ([2000], None)
    store.revert(tx=later.tx)
    assert weight(store) == [1939]
    ann.revert(tx=done["tx"])
    assert (weight(store), checked(store), the_item(store)) == ([1989], None, done["id"])


def test_an_agent_cannot_undo_a_correction(store):
    misreads(store)
    decide(store, the_item(store), "correct", "1939")
    for options in {"weight": 1999}, {"restore": True}:
        with pytest.raises(StatementsRefused, match="a person's correction"):
            misreads(store, **options)
    with pytest.raises(FactstoreError, match="a person's correction"):
        withdraw(store, column(store, "select statement from documents.statements where basis = 'corrected'"))
    assert (weight(store), column(store, "select hbl from kinds.shipments")) == ([1939], ["H-1"])


def test_a_corrected_key_stays_when_the_scan_is_misread_again(store):
    scan = document(10, "", kind="image", page_starts=(0,), scanned_pages=(1,))
    said = [fact(SHIPMENT, a, v, quote=v, page=1) for a, v in (SHIPMENT, (WEIGHT, "1939"))]
    record(store, scan, said)
    for item in items(store):
        decide(store, item["id"], *(["accept"] if item["a"] == WEIGHT else ["correct", "H-7"]))
    assert (record(store, scan, said).tx, items(store)) == (None, [])
    record(store, scan, [fact(SHIPMENT, "shipment/status", "booked", quote="booked", page=1)])
    assert store.rows("select hbl, gross_weight_kg, status from kinds.shipments") == [["H-7", 1939, "booked"]]


def test_a_rejected_merge_does_not_come_back_as_a_duplicate(store, tmp_path):
    store.put({"supplier/code": "HEXI", "supplier/name": "Hexi Ceramics Co., Ltd."})
    load(store, saved(tmp_path, vendors_csv=VENDORS))
    done = decide(store, the_item(store), "reject")
    load(store, tmp_path)
    assert (items(store), column(store, 'select e from "core/same_as"')) == ([], [])
    store.revert(tx=done["tx"])
    assert the_item(store) == done["id"]


def test_a_rejected_value_goes_back_and_stays_away(store):
    says(store, 1, 1900)
    misreads(store)
    decide(store, the_item(store), "reject")
    misreads(store)
    assert (weight(store), items(store), checked(store)) == ([1900], [], None)


def test_reverting_the_document_takes_its_correction_along(store):
    source = misreads(store).document
    decide(store, the_item(store), "correct", "1939")
    store.revert(source=source)
    assert weight(store) == []
    misreads(store)
    assert (weight(store), len(items(store))) == ([1989], 1)


@pytest.mark.anyio
async def test_agents_see_what_is_checked_and_can_check_nothing(store, store_name, cli, agent_environment):
    says(store, 1, 1900)
    misreads(store)
    [item] = cli("review", "--json", "--store", store_name).json["items"]
    assert "Leave out --kind" in cli("review", "--kind", "values", "--store", store_name).out
    assert "factstore revert --tx" in cli("review", "accept", item["id"], "--store", store_name).out
    assert cli("review", "--store", store_name).lines == ["Nothing awaits review."]
    assert (
        f"checked: accepted by {getpass.getuser()}, "
        in cli("entity", "shipment/hbl=H-1", "--store", store_name).out
    )
    misreads(store, day=12)
    assert items(store) == []
    async with mcp_client(agent_environment) as client:
        [value] = (await call(client, "why", ref=SHIPMENT, attribute=WEIGHT))["values"]
        assert (value["checked"]["by"], value["checked"]["verdict"]) == (getpass.getuser(), "accepted")
        forged = [fact("tmp:tx", "verdict/item", "value-0"), fact(SHIPMENT, WEIGHT, 1)]
        assert "only by a person's verdict" in str(await call(client, "transact", facts=forged, fails=True))
        assert not [tool for tool in (await client.list_tools()).tools if "review" in tool.name]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["correct", "1,9x"], "decimal"),
        (["correct", "1989.0"], "accept the item"),
        (["correct", " "], "Give the right"),
        (["correct", "-5"], "at least"),
    ],
)
def test_a_bad_correction_writes_nothing(store, store_name, cli, arguments, message):
    misreads(store)
    id = the_item(store)
    assert message in cli("review", arguments[0], id, arguments[1], "--store", store_name, code=1).err
    assert (weight(store), the_item(store)) == ([1989], id)


def test_an_item_that_is_out_of_date_takes_no_verdict(store):
    misreads(store)
    id = the_item(store)
    says(store, 11, 2000)
    with pytest.raises(ReviewError, match="has no item"):
        decide(store, id, "accept")


@pytest.mark.parametrize("verdict", ["accept", "reject", "correct"])
def test_a_tie_is_settled_until_a_later_source(store, verdict):
    for one in 1900, 1950:
        says(store, 5, one)
    [item], [current] = items(store), weight(store)
    assert sorted(one["passage"] for one in item["sources"]) == ["1900 kg", "1950 kg"]
    decide(store, item["id"], verdict, "1925" if verdict == "correct" else None)
    says(store, 4, 1800)
    says(store, 5, 1900)
    wanted = {"accept": current, "reject": 3850 - current, "correct": 1925}[verdict]
    assert (weight(store), items(store)) == ([wanted], [])
    says(store, 6, 2000)
    assert weight(store) == [2000]


def test_exports_and_scripts_tie_too(store, tmp_path):
    rows = "Handle,Title,Variant SKU,Variant Price\nmug,Mug,MUG-1,{}\n"
    load(store, saved(tmp_path, a_csv=rows.format(18), b_csv=rows.format(19)), exported_at="2026-03-31")
    assert [(item["entity"], len(item["sources"])) for item in items(store, "tie")] == [("MUG-1", 2)]
    decide(store, the_item(store), "accept")
    says(store, 5, 1900)
    store.transact([fact(SHIPMENT, WEIGHT, 1950)], source=["document/hash", "0" * 64], issued_at="2026-03-05")
    assert [item["a"] for item in items(store)] == [WEIGHT]


@pytest.mark.parametrize("source", [None, ["document/hash", "0" * 64]])
def test_a_guess_that_was_written_with_transact(store, source):
    options = {"source": source, "issued_at": "2026-03-05"} if source else {}
    guess = [fact(SHIPMENT, WEIGHT, 1989), fact(SHIPMENT, "shipment/status", "booked")]
    store.transact([*guess, fact("tmp:tx", "core/confidence", "0.6")], **options)
    first, second = items(store)
    decide(store, first["id"], "correct", "1939")
    decide(store, second["id"], "reject")
    assert (weight(store), column(store, 'select v from "shipment/status"'), items(store)) == ([1939], [], [])


def test_links_stay_as_a_person_left_them(store, tmp_path):
    listings = "item-name,seller-sku,quantity,asin1,product-id,product-id-type\n" + "".join(
        f"Mug,{code},,B0SHOP000{n},B0SHOP000{n},1\n"
        for n, code in enumerate(["MUG-1-FBA", "MUG-11", "CUP-7-FBA", "XYZ"])
    )
    products = "Handle,Title,Variant SKU,Variant Price\nmug,Mug,MUG-1,18\ncup,Cup,CUP-7,9\n"
    load(store, saved(tmp_path, a_csv=listings, b_csv=products))
    assert all(item["sources"] for item in items(store, "link"))
    ids = {item["entity"]: item["id"] for item in items(store, "link")}
    says(store, 1, 1900)
    with pytest.raises(ReviewError, match="That names H-1"):
        decide(store, ids["XYZ"], "correct", "H-1")
    for name, verdict, value in (
        ("MUG-1-FBA", "reject", None),
        ("MUG-11", "accept", None),
        ("CUP-7-FBA", "correct", "MUG-1"),
        ("XYZ", "reject", None),
    ):
        decide(store, ids.pop(name), verdict, value)
    load(store, tmp_path)
    sql = """select l.v, s.v from "listing/sku" link join "amazon/seller_sku" l using (e)
             join "sku/code" s on s.e = link.v"""
    assert (sorted(store.rows(sql)), ids, items(store, "link")) == (
        [["CUP-7-FBA", "MUG-1"], ["MUG-11", "MUG-1"]],
        {},
        [],
    )


@pytest.mark.parametrize(("verdict", "left", "parties"), [("accept", 20, 2), ("reject", 170, 3)])
def test_payments_and_duplicates(store, verdict, left, parties):
    book(store, invoice("R-1", "150"), invoice("R-2", "20", "Birkholz Druck"), line("-150", "TRANSFER"))
    assert [item["kind"] for item in items(store)] == ["payment", "duplicate"]
    verdicts = [decide(store, item["id"], verdict)["tx"] for item in items(store)]
    assert (totals(store), column(store, "select count(*) from kinds.parties"), items(store)) == (
        {"EUR": left},
        [parties],
        [],
    )
    for tx in verdicts:
        store.revert(tx=tx)
    assert len(items(store)) == 2


def test_a_plugin_adds_items_and_one_that_fails_is_named(store, plugin):
    e = store.put({"po/number": "PO-1", "po/total": 5}).lookups[0]["e"]

    def review_items(store):
        about = {
            "kind": "small",
            "identity": e,
            "e": e,
            "a": "po/total",
            "v": Decimal(5),
            "reason": "Small.",
            "weight": 1,
        }
        return [
            about | {"verdicts": ["accept"], "decide": lambda verdict, value, stamp: store.transact(stamp).tx}
        ]

    plugin(review_items=review_items)
    with pytest.raises(ReviewError, match="It takes: accept"):
        decide(store, the_item(store), "reject")
    decide(store, the_item(store), "accept")
    plugin("broken", review_items=lambda store: 1 / 0)
    assert (queue(store)["items"], "broken failed" in queue(store)["notes"][0]) == ([], True)


def test_erasing_an_entity_erases_what_vouches_for_its_values(store, connect_as):
    misreads(store)
    decide(store, the_item(store), "correct", "1939")
    connect_as("eraser", kind="excise").excise(SHIPMENT)
    assert column(store, "select a from history.facts where a = 'verdict/checked' or v = '1939'") == []
    with pytest.raises(TransactError):
        store.transact([fact("tmp:tx", "verdict/checked", "x")])


@pytest.mark.parametrize("seed", range(3))
def test_random_readings_verdicts_and_reverts_follow_a_naive_model(store, seed):
    """Each day has one document. Odd days' are scans. The latest that gives a value decides."""
    chance, said, verdicts = Random(seed), {}, {}
    for _ in range(20):
        found = items(store)
        if found and chance.random() < 0.6:
            verdict, day = chance.choice(["accept", "correct", "reject"]), found[0]["v"] // 100
            tx = decide(store, found[0]["id"], verdict, day * 100 + 1 if verdict == "correct" else None)["tx"]
            verdicts[day], said[day] = tx, {"accept": said[day], "correct": day * 100 + 1}.get(verdict)
        elif verdicts and chance.random() < 0.3:
            store.revert(tx=verdicts.pop(day := chance.choice(sorted(verdicts))))
            said[day] = day * 100
        else:
            day = chance.choice([1, 2, 3, 4, 5, 7, 9])
            misreads(store, day * 100, day) if day % 2 else says(store, day, day * 100)
            said.setdefault(day, day * 100)
        latest = max((day for day, value in said.items() if value), default=0)
        assert weight(store) == ([said[latest]] if latest else [])
        assert len(items(store)) == (latest % 2 and latest not in verdicts)
