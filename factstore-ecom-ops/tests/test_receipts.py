"""What warehouse receipts take out of transit."""

import random
from datetime import date, timedelta

import pytest

import factstore

# Receipts' attributes are the index pack's.
pytestmark = pytest.mark.factstore_packs("factstore-ecom-index")
if "factstore-ecom-index" not in dict(factstore.plugin_manager().list_name_plugin()):
    pytest.skip("factstore-ecom-index is not installed", allow_module_level=True)


@pytest.fixture
def receive(store):
    def run(number, units, day=None, po="PO-1", sku="MUG", **more):
        receipt = {"tpl/receipt_no": number, **({"receipt/po": {"po/number": po}} if po else {})}
        receipt |= {f"receipt/{attribute}": v for attribute, v in more.items()}
        line = {"tpl/receipt_line": f"{number}/{sku}", "core/part_of": receipt, "line/sku": {"sku/code": sku}}
        return store.put(line | {"line/quantity": units} | ({"line/moved_on": day} if day else {})).tx

    return run


@pytest.fixture
def transit(ask):
    """Units at the factory and on the water, each shipment's units short, and the warnings as one text."""

    def run(**arguments):
        answer = ask("in_transit", **arguments)
        gaps = {row["shipment"]: row["short"] - row["excess"] for row in answer["differences"]}
        totals = answer["totals"]
        return (totals["at_factory"], totals["total"] - totals["at_factory"], gaps), " ".join(
            answer["warnings"]
        )

    return run


@pytest.fixture
def order(books):
    books.po("PO-1", "partly_shipped")
    books.line("PO-1/1", "MUG", 3000)
    books.shipment(
        "H1", "departed", etd="2026-03-01T00:00Z", eta="2026-04-01T00:00Z", container_no="CSQU3054383"
    )
    books.cargo("H1/PO-1/1", 1800)


@pytest.mark.parametrize(
    "link",
    [
        {},
        {"day": None},
        {"po": None},
        {"po": "PO 1"},
        {"po": None, "day": None, "shipment": {"shipment/hbl": "H1"}},
        {"po": None, "day": None, "container_no": "csqu 305438-3"},
    ],
)
def test_a_short_receipt_ends_the_transit_and_is_reported(order, store, receive, transit, link):
    before = store.head()
    tx = receive("R-1", 1776, **{"day": "2026-04-03"} | link)
    found, told = transit()
    assert found == (1200, 0, {"H1": 24})
    assert "1776 were received: 24 short" in told
    assert transit(as_of=before)[0] == (1200, 1800, {})
    store.revert(tx=tx)
    assert transit()[0] == (1200, 1800, {})


@pytest.mark.factstore_packs("factstore-ecom-ops")
def test_a_count_on_the_line_needs_no_index_pack(order, books, transit):
    books.cargo("H1/PO-1/1", None, received_quantity=1776)
    assert transit()[0] == (1200, 0, {"H1": 24})


def test_a_count_and_its_receipt_are_the_same_goods(order, books, receive, transit):
    books.cargo("H1/PO-1/1", None, received_quantity=1776)
    receive("R-1", 1776)
    assert transit()[0] == (1200, 0, {"H1": 24})


def test_samples_end_nothing_and_later_receipts_add_up(order, receive, transit):
    receive("R-1", 20, "2026-04-02")
    assert transit()[0] == (1200, 1780, {})
    receive("R-2", 1756, "2026-04-03")
    assert transit()[0] == (1200, 0, {"H1": 24})
    receive("R-3", 24, "2026-04-09")
    assert transit() == ((1200, 0, {}), "")


def test_goods_far_from_port_are_not_taken_for_a_better_fit(order, books, receive, transit):
    books.shipment("H2", "departed", etd="2026-03-30T00:00Z", eta="2026-05-01T00:00Z")
    books.cargo("H2/PO-1/1", 1200)
    receive("R-1", 1200, "2026-04-02")
    assert transit()[0] == (0, 1200, {"H1": 600})


def test_a_receipt_that_may_be_a_return_is_only_told(order, receive, transit):
    receive("R-1", 300, "2026-04-02", po=None)
    found, told = transit()
    assert (found, "not taken off H1" in told) == ((1200, 1800, {}), True)


def test_a_receipt_with_no_shipment_on_record_leaves_the_factory(books, receive, transit):
    books.po("PO-1", "partly_shipped")
    books.line("PO-1/1", "MUG", 3000)
    receive("R-1", 1776)
    assert transit()[0] == (1224, 0, {})
    books.po("PO-1", "shipped")
    assert transit()[0] == (0, 0, {None: 1224})


def test_merged_receipts_and_skus_count_once(order, books, receive, transit):
    receive("R-1", 1776, sku="mug")
    receive("R1", 1776)
    books.merge("sku/code", "mug", "MUG")
    books.merge("tpl/receipt_no", "R1", "R-1")
    assert transit()[0] == (1200, 0, {"H1": 24})


@pytest.mark.parametrize("seed", range(3))
def test_receipts_that_name_only_an_order_agree_with_a_model_that_knows_their_shipment(
    books, receive, transit, seed
):
    rng, receipts, at_factory, on_water, gaps = random.Random(seed), [], 0, 0, {}
    for po in (f"PO-{n}" for n in range(8)):
        sku, eta = rng.choice(["MUG", "CUP"]), date(2026, 2, 1)
        lots = [rng.choice([600, 620, 1200, 1800]) for _ in range(rng.randint(1, 4))]
        rest, landed = rng.choice([0, 500, 1200]), rng.randint(0, len(lots))
        books.po(po, "partly_shipped")
        books.line(f"{po}/1", sku, sum(lots) + rest)
        at_factory, on_water = at_factory + rest, on_water + sum(lots[landed:])
        for place, units in enumerate(lots):
            hbl, eta = f"H{place}{po}", eta + timedelta(rng.randint(15, 30))
            books.shipment(hbl, "departed", etd=f"{eta - timedelta(35)}T00:00Z", eta=f"{eta}T00:00Z")
            books.cargo(f"{hbl}/{po}/1", units)
            if place < landed:
                gaps[hbl] = rng.choice([0, 0, 20, 24, -12])
                first = rng.choice([units - gaps[hbl], units // 3])
                for part, count in enumerate(filter(None, (first, units - gaps[hbl] - first))):
                    receipts.append(
                        (f"R{part}{hbl}", count, eta + timedelta(2 * part + rng.randrange(2)), po, sku)
                    )
    rng.shuffle(receipts)
    for receipt in receipts:
        receive(*receipt)
    assert transit()[0] == (at_factory, on_water, {hbl: gap for hbl, gap in gaps.items() if gap})
