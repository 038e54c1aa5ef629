"""A shipment's total, its conversion into one currency, and duty that is billed again."""

from decimal import Decimal

import pytest

pytestmark = pytest.mark.factstore_packs("factstore-ecom-ops")


@pytest.fixture(autouse=True)
def _shipment(books):
    books.po("PO-1", "shipped", currency="CNY")
    books.line("PO-1/1", "MUG", 1800, "14.00")
    books.line("PO-1/2", "CUP", 700, "4.00")
    books.shipment(
        "H1",
        "departed",
        etd="2026-03-05T00:00Z",
        freight_cost=1000,
        currency="USD",
        container_no="CSQU3054383",
    )
    books.cargo("H1/PO-1/1", 1800, 75, gross_weight_kg=900)
    books.cargo("H1/PO-1/2", 700, 25, gross_weight_kg=100)


def total(answer):
    return answer["shipments"][0].get("converted", {}).get("total")


def told(answer, words):
    return sum(words in warning for warning in answer["warnings"])


def passed_on(amount, part="duty", reference=None, order_number=None, invoice="F-1"):
    row = {"e": 1, "passes_on": part, "amount": Decimal(amount), "currency": "USD", "issuer": "Forwarder"}
    return row | {"reference": reference, "invoice": invoice, "order_number": order_number}


def test_a_total_in_one_currency_needs_a_rate_and_shows_it(books, store, ask):
    before = books.entry("E1", "H1", duty=400, fees=50)
    books.rate("USD/CNY/2026-03-01", 7)
    books.rate("USD/CNY/2026-03-06", 8)
    answer = ask("landed_cost", sku="MUG")
    [whole], [mug] = answer["shipments"], answer["lines"]
    assert (whole["by_currency"], whole["total"]) == ({"CNY": 28000, "USD": 1450}, None)
    assert whole["converted"] == {"total": 5450, "currency": "USD"}
    assert (whole["rates"], answer["warnings"]) == ([{"key": "USD/CNY/2026-03-01", "rate": 7}], [])
    assert mug["converted"]["total"] == 2 + Decimal("0.4167") + Decimal("0.225")
    assert total(ask("landed_cost", currency="cny")) == 28000 + 7 * 1450
    for lacking in (ask("landed_cost", as_of=before), ask("landed_cost", currency="EUR")):
        assert total(lacking) is None
        assert told(lacking, "No rate between CNY and") == 1


@pytest.mark.parametrize("day", ["2025-01-01", "2026-06-01"])
def test_a_rate_from_another_time_is_used_with_a_warning(books, ask, day):
    books.entry("E1", "H1", duty=400, fees=50)
    books.rate(f"CNY/USD/{day}", "0.125")
    answer = ask("landed_cost")
    assert (total(answer), told(answer, "stands in for that of 2026-03-05")) == (4950, 1)


def test_a_missing_part_leaves_no_total(books, ask):
    books.rate("USD/CNY/2026-03-01", 7)
    answer = ask("landed_cost")
    assert (total(answer), answer["shipments"][0]["missing"]) == (None, ["duty", "fees"])


def test_freight_may_go_by_weight_and_a_mould_is_listed_apart(books, ask):
    books.item("charge", "PO-1/mould", 3500, description="Mould")
    answer = ask("landed_cost", sku="MUG", freight_by="weight")
    assert answer["lines"][0]["parts"][1]["amount"] == Decimal("0.5")
    [whole] = answer["shipments"]
    assert whole["one_off"] == [{"po": "PO-1", "description": "Mould", "amount": 3500, "currency": "CNY"}]
    assert whole["by_currency"]["CNY"] == 28000


def test_duty_that_is_billed_again_counts_once(books, ask):
    books.rate("USD/CNY/2026-03-01", 7)
    books.shipment("H1", billed_duty=400, billed_fees=50)
    assert total(ask("landed_cost")) == 5450
    books.entry("ABC-1234567-8", "H1", duty=400, fees=50)
    assert (total(answer := ask("landed_cost")), answer["warnings"]) == (5450, [])
    books.entry("ABC12345678", "H1", duty=400, fees=None)
    assert (total(answer := ask("landed_cost")), told(answer, "count once")) == (5450, 1)
    books.shipment("H1", billed_duty=420)
    assert (total(answer := ask("landed_cost")), told(answer, "billed again as 420.00 USD")) == (5450, 1)


def test_invoices_stand_in_until_there_is_a_customs_entry(books, ask, payables):
    books.rate("USD/CNY/2026-03-01", 7)
    books.shipment("H1", billed_duty=400)
    payables.passed_on += [
        passed_on(450, reference="h 1"),
        passed_on(-50, reference="H1", invoice="CN-1"),
        passed_on(50, "fees", order_number="PO-1"),
        passed_on(900, "import_tax", reference="H1"),
    ]
    answer = ask("landed_cost")
    assert (total(answer), answer["warnings"]) == (5450, [])
    assert answer["lines"][0]["sources"]["duty"] == "Invoice F-1; Invoice CN-1"
    books.entry("E1", "H1", duty=400, fees=50)
    assert (total(answer := ask("landed_cost")), answer["warnings"]) == (5450, [])


def test_an_invoice_that_fits_no_one_shipment_is_left_out(books, ask, payables):
    books.shipment("H2", "departed", container_no="CSQU3054383")
    payables.passed_on += [passed_on(400, reference="CSQU3054383"), passed_on(9, "fees")]
    answer = ask("landed_cost", shipment="H1")
    assert answer["shipments"][0]["missing"] == ["duty", "fees"]
    assert (told(answer, "duty for H1 or H2"), told(answer, "fees for no known shipment")) == (1, 1)
