from datetime import UTC, date, datetime

import pytest

pytestmark = pytest.mark.factstore_packs("factstore-ecom-ops")


def places(answer):
    """By SKU: at the factory, on the water, at the port, unlocated."""
    return {r["sku"]: (r["at_factory"], r["on_water"], r["at_port"], r["unlocated"]) for r in answer["skus"]}


def warned(answer):
    return "\n".join(answer["warnings"])


@pytest.fixture(autouse=True)
def order(books):
    books.po("PO-1", "ready", supplier="NBHX", etd="2026-03-01")
    books.line("PO-1/1", "MUG", 1000)
    books.shipment("H1", "departed", eta="2026-04-02T00:00:00Z")


def test_partial_shipments_at_every_stage(books, ask):
    books.cargo("H1/PO-1/1", 300)
    for hbl, status, units in (("H2", "booked", 50), ("H3", "arrived", 200), ("H4", "delivered", 100)):
        books.shipment(hbl, status)
        books.cargo(f"{hbl}/PO-1/1", units)
    answer = ask("in_transit")
    assert answer["totals"] == {
        "at_factory": 400,
        "on_water": 300,
        "at_port": 200,
        "unlocated": 0,
        "total": 900,
    }
    [row] = answer["skus"]
    assert row["orders"] == [
        {
            "po": "PO-1",
            "po_line": "PO-1/1",
            "supplier": "NBHX",
            "status": "ready",
            "etd": date(2026, 3, 1),
            "units": 400,
            "booked": 50,
        }
    ]
    assert [(s["shipment"], s["status"], s["eta"], s["units"]) for s in row["shipments"]] == [
        ("H1", "departed", datetime(2026, 4, 2, tzinfo=UTC), 300),
        ("H2", "booked", None, 50),
        ("H3", "arrived", None, 200),
    ]
    assert answer["warnings"] == []


@pytest.mark.parametrize(
    ("status", "expected", "warning"),
    [
        ("draft", (0, 300, 0, 0), "700 units are left out"),
        ("shipped", (0, 300, 0, 700), "PO-1 is marked shipped"),
        ("received", (0, 300, 0, 0), "marked received, yet H1 is departed"),
    ],
)
def test_the_orders_status_decides_about_the_rest(books, ask, status, expected, warning):
    books.cargo("H1/PO-1/1", 300)
    books.po("PO-1", status)
    answer = ask("in_transit")
    assert places(answer) == {"MUG": expected}
    assert warning in warned(answer)


def test_a_received_order_is_closed_even_if_short(books, ask):
    books.cargo("H1/PO-1/1", 980)
    books.shipment("H1", "delivered")
    books.po("PO-1", "received")
    answer = ask("in_transit")
    assert (answer["skus"], answer["warnings"]) == ([], [])


def test_a_delivery_time_beats_a_stale_status(books, ask):
    books.cargo("H1/PO-1/1", 300)
    books.shipment("H1", delivered_at="2026-04-05T10:00:00Z")
    answer = ask("in_transit")
    assert places(answer) == {"MUG": (700, 0, 0, 0)}
    assert "counts as delivered" in warned(answer)


def test_over_shipment_takes_nothing_from_another_order(books, ask):
    books.cargo("H1/PO-1/1", 1100)
    books.po("PO-2", "sent")
    books.line("PO-2/1", "MUG", 500)
    answer = ask("in_transit")
    assert places(answer) == {"MUG": (500, 1100, 0, 0)}
    assert answer["warnings"] == ["PO-1/1 is over-shipped: 1000 ordered, 1100 in shipments."]


def test_what_is_missing_is_never_zero(books, ask):
    books.cargo("H1/PO-1/1", None)
    books.line("PO-1/2", "CUP", None)
    books.line("PO-1/3", None, 7)
    books.line("PO-1/4", "JUG", 90)
    books.cargo("H2/PO-1/4", 40)
    books.line("PO-2/1", "BOWL", 30)
    books.cargo("H1/samples", 5)
    books.po("PO-3", "sent")
    books.shipment("H3", "departed")
    answer = ask("in_transit")
    assert places(answer) == {
        "MUG": (0, 0, 0, 1000),
        "JUG": (50, 0, 0, 40),
        "BOWL": (0, 0, 0, 30),
        None: (7, 5, 0, 0),
    }
    for gap in (
        "H1/PO-1/1 has no quantity",
        "PO-1/2 has no quantity",
        "PO-1/3 has no SKU",
        "H2 has no status",
        "PO-2 has no status",
        "H1/samples has no order line",
        "PO-3 has no lines",
        "H3 has no lines",
    ):
        assert gap in warned(answer)


def test_other_wholes_do_not_multiply_a_line(books, ask):
    books.cargo("H1/PO-1/1", 300)
    books.write("po_line/key", "PO-1/1", {"core/part_of": ["shipment/hbl", "H1"]})
    books.write("shipment_line/key", "H1/PO-1/1", {"core/part_of": ["po/number", "PO-1"]})
    answer = ask("in_transit")
    assert (places(answer), answer["warnings"]) == ({"MUG": (700, 300, 0, 0)}, [])


def test_a_line_in_two_wholes_is_unlocated(books, ask):
    books.cargo("H1/PO-1/1", 300)
    books.write("shipment_line/key", "H1/PO-1/1", {"core/part_of": ["shipment/hbl", "H2"]})
    books.write("po_line/key", "PO-1/1", {"core/part_of": ["po/number", "PO-2"]})
    answer = ask("in_transit")
    assert places(answer) == {"MUG": (0, 0, 0, 1000)}
    assert "more than one shipment (H1, H2)" in warned(answer)
    assert "more than one purchase order (PO-1, PO-2)" in warned(answer)


def test_duplicates_of_every_kind(books, ask):
    books.po("OLD", "draft", supplier="HEXIN")
    books.line("OLD/1", "mug", 900)
    books.line("OLD/2", "mug", 60)
    books.shipment("B1", "booked", etd="2026-03-05T00:00:00Z")
    books.cargo("B1/OLD/1", 300)
    books.merge("sku/code", "mug", "MUG")
    books.merge("supplier/code", "HEXIN", "NBHX")
    books.merge("po/number", "OLD", "PO-1")
    books.merge("po_line/key", "OLD/1", "PO-1/1")
    books.merge("shipment/hbl", "B1", "H1")
    answer = ask("in_transit", sku="mug", supplier="HEXIN", po="OLD")
    assert places(answer) == {"MUG": (760, 300, 0, 0)}
    [shipment] = answer["skus"][0]["shipments"]
    assert (shipment["shipment"], shipment["etd"].day, shipment["eta"].day) == ("H1", 5, 2)


def test_the_nearest_duplicate_wins_along_a_chain(books, ask):
    books.line("PO-1/9", "MUG", 900)
    books.merge("po_line/key", "PO-1/9", "PO-1/1")
    books.merge("po_line/key", "PO-1/1", "PO-1/0")
    assert places(ask("in_transit")) == {"MUG": (1000, 0, 0, 0)}


def test_lines_repeated_under_merged_wholes_count_once(books, ask):
    books.cargo("H1/PO-1/1", 300)
    books.line("OLD/1", "MUG", 1000)
    books.cargo("B1/OLD/1", 300)
    books.merge("po/number", "OLD", "PO-1")
    books.merge("shipment/hbl", "B1", "H1")
    answer = ask("in_transit")
    assert places(answer) == {"MUG": (700, 300, 0, 0)}
    assert "OLD/1 repeats PO-1/1" in warned(answer)
    assert "B1/OLD/1 repeats H1/PO-1/1" in warned(answer)


def test_alike_lines_of_one_order_both_count(books, ask):
    books.line("PO-1/2", "MUG", 1000)
    assert places(ask("in_transit")) == {"MUG": (2000, 0, 0, 0)}


def test_differing_lines_under_merged_orders_both_count(books, ask):
    books.line("OLD/1", "MUG", 400)
    books.merge("po/number", "OLD", "PO-1")
    answer = ask("in_transit")
    assert places(answer) == {"MUG": (1400, 0, 0, 0)}
    assert "OLD/1 may repeat PO-1/1" in warned(answer)


def test_reissues_replace_what_they_supersede(books, ask):
    books.po("PO-1B", "confirmed")
    books.line("PO-1B/1", "MUG", 1200)
    books.supersede("po/number", "PO-1", "PO-1B")
    books.cargo("H1/PO-1B/1", 300)
    books.shipment("H1B", "departed")
    books.cargo("H1B/PO-1B/1", 320)
    books.supersede("shipment/hbl", "H1", "H1B")
    answer = ask("in_transit")
    assert places(answer) == {"MUG": (880, 320, 0, 0)}
    assert "PO-1/1 is superseded" in warned(answer)
    assert "H1/PO-1B/1 is left out" in warned(answer)


def test_as_of_sees_neither_later_facts_nor_later_merges(books, ask):
    then = books.line("PO-1/2", "mug", 10)
    books.merge("sku/code", "mug", "MUG")
    now = books.cargo("H1/PO-1/1", 300)
    earlier, latest = ask("in_transit", as_of=then), ask("in_transit")
    assert (earlier["as_of"], places(earlier)) == (then, {"MUG": (1000, 0, 0, 0), "mug": (10, 0, 0, 0)})
    assert (latest["as_of"], places(latest)) == (now, {"MUG": (710, 300, 0, 0)})
    assert ask("in_transit", as_of="2001-01-01")["skus"] == []


@pytest.mark.parametrize(
    ("other_key", "quantity", "units", "warning"),
    [("BK1", 40, 40, "count once"), ("BK1", 30, 70, "both count"), ("PALLET2", 40, 80, "")],
)
def test_a_packing_line_keyed_by_the_booking_and_the_bill_counts_once(
    books, ask, other_key, quantity, units, warning
):
    books.po("PO-1", "shipped", currency="USD")
    books.line("PO-1/1", "MUG", 100)
    books.shipment("H1", "departed", booking_no="BK1")
    books.cargo("H1/PO-1/1", 40)
    again = {
        "core/part_of": ["shipment/booking_no", "BK1"],
        "shipment_line/po_line": ["po_line/key", "PO-1/1"],
        "shipment_line/quantity": quantity,
    }
    books.write("shipment_line/key", f"{other_key}/PO-1/1", again)
    answer = ask("in_transit")
    assert answer["skus"][0]["shipments"][0]["units"] == units
    assert [warning in text for text in answer["warnings"] if "repeat" in text] == [True] * bool(warning)
