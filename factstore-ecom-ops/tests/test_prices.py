"""Which price shipped units have, when their order line's has changed."""

import random
from datetime import date, timedelta
from decimal import Decimal

import pytest

pytestmark = pytest.mark.factstore_packs("factstore-ecom-ops")

LINE = ["po_line/key", "PO-1/1"]
OLD, NEW = Decimal("14.00"), Decimal("15.50")


@pytest.fixture
def prices(ask):
    def run(**arguments):
        rows = ask("landed_cost", limit=1000, **arguments)["lines"]
        return {row["shipment"]: row["parts"][0]["amount"] for row in rows}

    return run


def price(books, name, day, amount, **more):
    return books.says(name, day, (LINE, "po_line/unit_price", amount), **more)


def doubts(answer):
    return [warning for warning in answer["warnings"] if "shipment_line/unit_price" in warning]


@pytest.fixture
def order(books):
    books.po("PO-1", "partly_shipped", currency="CNY")
    books.line("PO-1/1", "MUG", 3000)
    price(books, "po.pdf", "2026-01-10", OLD)
    books.shipment("H1", "departed", etd="2026-03-01T00:00Z")
    books.cargo("H1/PO-1/1", 1800)


@pytest.mark.parametrize("etd", [None, "2020-03-01T00:00Z", "2999-03-01T00:00Z"])
def test_a_rise_written_after_a_departure_is_for_the_rest(books, ask, prices, etd):
    books.po("PO-1", "partly_shipped", currency="CNY")
    books.line("PO-1/1", "MUG", 3000, OLD)
    books.shipment("H1", "departed", etd=etd)
    books.cargo("H1/PO-1/1", 1800)
    books.line("PO-1/1", None, None, NEW)
    assert ask("order_balances")["totals"] == {"CNY": 1800 * OLD + 1200 * NEW}
    books.shipment("H2", "departed")
    books.cargo("H2/PO-1/1", 1200)
    assert prices() == {"H1": OLD, "H2": NEW}


def test_the_row_names_the_document_of_the_price_that_held(order, books, store, ask, prices):
    rise = price(books, "rise.eml", "2026-03-10", NEW)
    books.shipment("H2", "booked")
    books.cargo("H2/PO-1/1", 1200)
    answer = ask("landed_cost")
    rows = {row["shipment"]: (row["price_basis"], row["sources"]["price"]) for row in answer["lines"]}
    assert rows == {"H1": ("at_departure", "po.pdf"), "H2": ("order_line", "rise.eml")}
    assert (prices(), doubts(answer)) == ({"H1": OLD, "H2": NEW}, [])
    before = store.head()
    store.revert(tx=rise)
    assert prices() == {"H1": OLD, "H2": OLD}
    assert prices(as_of=before) == {"H1": OLD, "H2": NEW}


def test_a_rise_from_a_later_day_spares_what_left_before_it(order, books, prices):
    price(books, "notice.eml", "2026-02-01", NEW, valid_from="2026-03-15")
    assert prices() == {"H1": OLD}


def test_an_invoiced_price_has_the_last_word(order, books, ask):
    books.cargo("H1/PO-1/1", None, unit_price="13.80")
    [row] = ask("landed_cost")["lines"]
    assert (row["parts"][0], row["price_basis"]) == (
        {"part": "price", "amount": Decimal("13.80"), "currency": "CNY"},
        "shipment_line",
    )


@pytest.mark.parametrize(("ordered", "amount"), [(3000, "1.40"), (1800, "14.20")])
def test_a_correction_reaches_shipped_units_and_says_so(order, books, ask, prices, ordered, amount):
    books.line("PO-1/1", None, ordered, amount)
    assert prices() == {"H1": Decimal(amount)}
    assert len(doubts(ask("landed_cost"))) == 1


def test_a_retracted_price_never_held(order, books, store, prices):
    store.transact([{"e": LINE, "a": "po_line/unit_price", "v": OLD, "op": "retract"}])
    books.line("PO-1/1", None, None, NEW)
    assert prices() == {"H1": NEW}


def test_a_rise_between_packing_and_sailing_is_in_doubt(order, books, ask):
    books.says(
        "packing.pdf", "2026-02-24", (["shipment_line/key", "H1/PO-1/1"], "shipment_line/quantity", 1800)
    )
    price(books, "rise.eml", "2026-02-26", NEW)
    assert "priced at 15.50, not 14.00" in doubts(ask("landed_cost"))[0]


def test_a_line_in_another_currency_than_its_order_keeps_its_price(books, prices):
    books.po("PO-1", "sent", currency="USD")
    books.line("PO-1/1", "MUG", 3000, OLD, currency="CNY")
    books.shipment("H1", "departed")
    books.cargo("H1/PO-1/1", 1800)
    books.line("PO-1/1", None, None, NEW)
    assert prices() == {"H1": OLD}


def test_an_old_price_never_takes_a_new_currency(order, books, ask):
    books.says("usd.eml", "2026-03-10", (LINE, "po_line/unit_price", "2.10"), (LINE, "core/currency", "USD"))
    answer = ask("landed_cost")
    assert answer["lines"][0]["parts"] == [{"part": "price", "amount": Decimal("2.10"), "currency": "USD"}]
    assert any("changed its price and its currency" in warning for warning in answer["warnings"])


def test_a_merged_lines_other_price_is_told(order, books, ask):
    books.line("PO-1B/1", "MUG", 3000, NEW, currency="CNY")
    books.merge("po/number", "PO-1", "PO-1B")
    assert "a duplicate of PO-1B/1 has 14.00" in doubts(ask("landed_cost"))[0]


@pytest.mark.parametrize("seed", range(3))
def test_prices_agree_with_a_naive_model_in_any_order_of_reading(books, store, ask, prices, seed):
    rng, start = random.Random(seed), date(2026, 1, 1)
    documents, agreed, sailed = [], {}, {}
    for po in (f"PO-{n}" for n in range(6)):
        line, (first, *days) = ["po_line/key", f"{po}/1"], sorted(rng.sample(range(200), 7))
        books.po(po, "partly_shipped", currency="CNY")
        books.line(f"{po}/1", "MUG", 5000)
        rng.shuffle(days)
        for n in (first, *days[:3]):
            day, amount = start + timedelta(n), Decimal(rng.randrange(1000, 1900, 100)) / 100
            agreed[name := f"{po}-price-{n}"] = po, day, amount, n == first
            documents.append((name, day, (line, "po_line/unit_price", amount)))
        for n in days[3:]:
            day, hbl, units = start + timedelta(n), f"H{po}-{n}", rng.randrange(100, 1000)
            sailed[hbl] = po, day, units
            shipment, cargo = ["shipment/hbl", hbl], ["shipment_line/key", f"{hbl}/{po}/1"]
            left = (shipment, "shipment/status", "departed"), (shipment, "shipment/etd", f"{day}T00:00Z")
            packed = {
                "core/part_of": shipment,
                "shipment_line/po_line": line,
                "shipment_line/quantity": units,
            }
            documents.append((f"{hbl}-left", day + timedelta(rng.randrange(9)), *left))
            documents.append((f"{hbl}-packed", day, *((cargo, a, v) for a, v in packed.items())))
    rng.shuffle(documents)
    written = {document[0]: books.says(*document) for document in documents}

    def check(standing, **when):
        def on(po, day):
            return max((since, amount) for of, since, amount, _ in standing if of == po and since < day)[1]

        assert prices(**when) == {hbl: on(po, day) for hbl, (po, day, _) in sailed.items()}
        for row in ask("order_balances", **when)["orders"]:
            lots = [(units, day) for po, day, units in sailed.values() if po == row["po"]]
            lots.append((5000 - sum(units for units, _ in lots), date.max))
            assert row["value"] == sum(units * on(row["po"], day) for units, day in lots)

    before, mistaken = store.head(), rng.sample([name for name in agreed if not agreed[name][3]], 5)
    for name in mistaken:
        store.revert(tx=written[name])
    check([claim for name, claim in agreed.items() if name not in mistaken])
    check(agreed.values(), as_of=before)


def test_a_shipment_that_was_left_at_booked_is_in_doubt_until_it_shows_up(books, ask, prices):
    books.po("PO-1", "partly_shipped", currency="CNY")
    books.line("PO-1/1", "MUG", 3000)
    price(books, "po.pdf", "2026-01-10", OLD)
    price(books, "rise.eml", "2026-03-10", NEW)
    assert "left in no recorded shipment" in ask("order_balances")["warnings"][0]
    books.shipment("H1", "booked", etd="2026-03-01T00:00Z")
    books.cargo("H1/PO-1/1", 1800)
    assert (prices(), len(doubts(ask("landed_cost")))) == ({"H1": NEW}, 1)
    books.cargo("H1/PO-1/1", None, received_quantity=1800)
    assert (prices(), doubts(ask("landed_cost"))) == ({"H1": OLD}, [])
