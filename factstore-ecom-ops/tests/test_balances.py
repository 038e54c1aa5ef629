from datetime import date
from decimal import Decimal

import pytest

pytestmark = pytest.mark.factstore_packs("factstore-ecom-ops")


@pytest.fixture(autouse=True)
def _order(books):
    books.po("PO-1", "in_production", currency="CNY", supplier="HEXI", payment_terms="30% deposit")
    books.line("PO-1/1", "MUG", 3000, "14.00")
    books.item("payment", "PO-1/deposit", 12600, paid_on="2026-01-15")


@pytest.fixture
def balance(ask):
    """PO-1's value, what is paid and what is owed, and then the warnings as one text."""

    def run(**arguments):
        answer = ask("order_balances", po="PO-1", **arguments)
        [row] = answer["orders"]
        return (row["value"], row["paid"], row["owed"]), " ".join(answer["warnings"])

    return run


def booked(invoiced, paid, number="PO-1"):
    amounts = {"invoiced": Decimal(invoiced), "paid": Decimal(paid), "currency": "CNY"}
    return amounts | {"order_number": number, "invoices": ["PI-1"], "entities": []}


def test_an_order_is_owed_less_its_payments_until_it_is_settled(books, store, ask, balance):
    assert balance() == ((42000, 12600, 29400), "")
    before = books.item("charge", "PO-1/mould", 3500)
    paid = books.item("payment", "PO-1/balance", 32900)
    assert (ask("order_balances")["orders"], balance()) == ([], ((45500, 45500, 0), ""))
    assert balance(as_of=before)[0] == (45500, 12600, 32900)
    store.revert(tx=paid)
    assert ask("order_balances")["totals"] == {"CNY": 32900}


def test_a_stated_total_wins_unless_a_price_has_changed_since(books, balance):
    books.po("PO-1", total=42000)
    books.line("PO-1/1", None, None, "15.50")
    amounts, told = balance()
    assert (amounts[0], "from before a price changed" in told) == (46500, True)
    books.po("PO-1", total=46000)
    amounts, told = balance()
    assert (amounts[0], "its lines and charges give 46500.00" in told) == (46000, True)


def test_a_payment_in_another_currency_takes_the_rate_of_its_day(books, ask, balance):
    books.item("payment", "PO-1/balance", 1000, currency="USD", paid_on="2026-03-02")
    amounts, told = balance()
    assert (amounts, "No rate between USD and CNY" in told) == ((42000, None, None), True)
    assert ask("order_balances")["not_in_totals"] == 1
    books.rate("USD/CNY/2026-03-01", 7)
    books.rate("USD/CNY/2026-04-01", 8)
    assert balance() == ((42000, 19600, 22400), "")


def test_a_cancelled_order_costs_what_left_and_its_deposit_pays_no_other(books, ask, balance):
    books.po("PO-1", "cancelled")
    books.po("PO-2", "sent", currency="CNY", total=500)
    books.po("PO-3", "draft", currency="CNY", total=900)
    answer = ask("order_balances")
    assert (answer["totals"], answer["overpaid"]) == ({"CNY": 500}, {"CNY": 12600})
    books.shipment("H1", "departed")
    books.cargo("H1/PO-1/1", 1000)
    assert balance()[0] == (14000, 12600, 1400)
    assert ask("in_transit", po="PO-1")["totals"]["total"] == 1000


def test_a_reissue_keeps_the_deposit(books, balance):
    books.po("PO-1R", "sent", currency="CNY", total=50000)
    books.supersede("po/number", "PO-1", "PO-1R")
    assert balance()[0] == (50000, 12600, 37400)


def test_merged_orders_and_suppliers_count_once(books, ask, balance):
    books.po("PO1", "sent", currency="CNY", supplier="HEXI-2")
    books.line("PO1/1", "MUG", 3000, "14.00")
    books.item("payment", "PO1/deposit", 12600, paid_on="2026-01-15")
    books.po("PO-2", "sent", currency="CNY", supplier="HEXI-2", total=100)
    books.merge("po/number", "PO1", "PO-1")
    books.merge("supplier/code", "HEXI-2", "HEXI")
    amounts, told = balance()
    assert (amounts, "PO1/deposit repeats PO-1/deposit" in told) == ((42000, 12600, 29400), True)
    answer = ask("order_balances", supplier="HEXI-2")
    assert (answer["totals"], {row["supplier"] for row in answer["orders"]}) == ({"CNY": 29500}, {"HEXI"})


def test_a_deposit_that_payables_has_too_counts_once(payables, balance):
    payables.orders = [booked(42000, 12600)]
    assert balance() == ((42000, 12600, 29400), "")
    payables.orders = [booked(43000, 20000)]
    amounts, told = balance()
    assert amounts == (42000, 20000, 22000)
    assert "They may overlap" in told
    assert "43000.00 is invoiced" in told


@pytest.mark.parametrize(
    ("payments", "paid", "warning"),
    [
        ([(29400, "on", "2026-04-02")], 42000, ""),
        ([(12600, "on", "2026-01-17"), (20000, "on", "2026-04-02")], 32600, ""),
        ([(12625, "on", "2026-01-17")], 12600, ""),
        ([(12600, "by", "2026-03-30"), (29400, "on", "2026-04-02")], 42000, ""),
        ([(5000, "by", "2025-12-01")], 17600, ""),
        ([(6300, "on", "2026-01-15"), (6300, "on", "2026-01-16")], 12600, ""),
        ([(5000, "on", "2026-01-16"), (1000, "on", "2026-04-02")], 13600, "may overlap"),
        ([(12600, "on", "2026-04-02")], 25200, "Both count"),
    ],
)
def test_payments_that_only_payables_has_are_added(payables, balance, payments, paid, warning):
    listed = [{"amount": Decimal(amount), word: date.fromisoformat(day)} for amount, word, day in payments]
    payables.orders = [booked(42000, sum(one["amount"] for one in listed)) | {"payments": listed}]
    amounts, told = balance()
    assert (amounts, warning in told, bool(told)) == ((42000, paid, 42000 - paid), True, bool(warning))


def test_invoices_stand_in_for_an_unknown_value(books, ask, payables):
    books.po("PO-2")
    assert ask("order_balances", po="PO-2")["orders"][0]["owed"] is None
    payables.orders = [booked(900, 300, "PO-2")]
    [row] = ask("order_balances", po="PO-2")["orders"]
    assert (row["owed"], row["currency"], row["value_from"]) == (600, "CNY", "invoices")


def test_what_was_paid_by_a_day_can_be_asked_in_sql(books, store):
    payment = ["po_payment/key", "PO-1/balance"]
    books.says("advice.pdf", "2026-03-02", (payment, "po_payment/amount", 100))
    books.says("corrected.pdf", "2026-03-09", (payment, "po_payment/amount", 110))
    sql = "select sum(amount) from kinds.po_payments where key = 'PO-1/balance'"
    assert store.query(sql).rows == [[110]]
    assert store.query('select sum(v) from "po_payment/amount"', known_at="2026-03-05").rows == [[100]]
