"""What `order_balances` and `owed` make of an order's payments, wherever they are recorded."""

import pytest

import factstore
from factstore_payables import owed
from factstore_review import decide, queue
from money_support import book, invoice, line, totals

pytestmark = pytest.mark.factstore_packs("payables", "ecom-ops")

OSIER = "Osier Basket Works"
SUPPLIER = {"supplier/code": "OSIER", "supplier/name": f"{OSIER} Co., Ltd."}
ORDER = {"po/number": "PO-77", "po/pi_number": "PI-5521", "po/supplier": SUPPLIER}
ORDER |= {"po/total": 1000, "core/currency": "EUR"}


def own(amount, day=None):
    values = {"po_payment/key": f"PO-77/{amount}/{day}", "po_payment/amount": amount}
    return values | {"core/part_of": [{"po/number": "PO-77"}]} | ({"po_payment/paid_on": day} if day else {})


def billed(number, total, **values):
    return invoice(number, total, OSIER, order_number="PO-77", **values)


def wire(amount, text="PO-77", day="2026-03-20", **values):
    return line(amount, f"OSIER BASKET WORKS {text}", day, **values)


def advice(amount, day):
    values = {"key": f"{OSIER}/{day}", "amount": amount, "paid_on": day, "reference": "PO-77"}
    values["payee"] = {"trade_party/name": OSIER}
    return {f"trade_payment/{name}": value for name, value in values.items()} | {"core/currency": "EUR"}


FINAL = billed("F-1", 1000)
DEPOSIT = [billed("D-1", 300, issued_on="2026-01-02"), wire(-300, "D-1", "2026-01-10")]
SECOND = [billed("D-2", 200, issued_on="2026-02-02"), wire(-200, "D-2", "2026-02-10")]
# What is recorded; what is then owed on the order and on its invoices; and a part of the order's warning.
CASES = {
    "a wire that came back": (
        [wire(-300, day="2026-01-10"), wire(300, day="2026-01-14"), wire(-300, day="2026-01-16")], 700, 0, ""),
    "an advice and its line with a fee": ([advice(300, "2026-03-19"), wire(-308)], 700, 0, ""),
    "an advice and its line in dollars": ([advice(300, "2026-03-19"), wire(-330, currency="USD")], 700, 0, ""),
    "an advice and a later line": ([advice(300, "2026-01-19"), wire(-308)], 392, 0, ""),
    "the proforma's number": ([wire(-300, "PI-5521")], 700, 0, ""),
    "both numbers": ([wire(-300, "PI-5521 PO-77")], 700, 0, ""),
    "a proforma that names no order": (
        [invoice("PI-5521", 1000, OSIER, "proforma"), wire(-300, "PI-5521")], 700, 700, ""),
    "one wire for two orders": (
        [{"po/number": "PO-78"}, own(100), wire(-800, "PO-77 PO-78")], 900, 0, "PO-77 and PO-78 together"),
    "two deposits' invoices": ([*DEPOSIT, *SECOND, billed("F-1", 1000, prepaid=500)], 500, 500, ""),
    "a deposit's invoice and two shipments": (
        [*DEPOSIT, billed("F-1", 600, prepaid=180), billed("F-2", 400, prepaid=120)], 700, 700, ""),
    "a deposit's invoice and the first shipment": (
        [*DEPOSIT, billed("F-1", 600, prepaid=180)], 520, 420, "the deposit's own invoice"),
    "a shortage that is credited": (
        [FINAL, invoice("C-1", 50, OSIER, "credit_note", preceding_number="F-1"), wire(-950, "F-1")], 0, 0, ""),
    "a deposit only on the order": ([FINAL, own(300, "2026-01-19")], 700, 700, ""),
    "that deposit, deducted": ([billed("F-1", 1000, prepaid=300), own(300, "2026-01-19")], 700, 700, ""),
    "that deposit, undated": ([billed("F-1", 1000, prepaid=300), own(300)], 700, 700, ""),
    "that deposit, and its line with a fee": ([FINAL, own(300, "2026-03-19"), wire(-308, "F-1")], 700, 700, ""),
    "a balance just after the invoice": ([billed("F-1", 1000, prepaid=300), own(700, "2026-03-06")], 0, 0, ""),
    "an undated deposit and the bank's balance": ([FINAL, own(300), wire(-700)], 0, 0, ""),
    "a sum of two transfers": (
        [FINAL, own(500, "2026-03-20"), wire(-200), wire(-300, day="2026-03-21")], 500, 500, ""),
    "an undated half and the bank's": ([FINAL, own(500), wire(-500)], 500, 500, "If they are two payments"),
    "a forwarder's invoice": (
        [own(300, "2026-01-19"), invoice("T-1", 90, "Tern Freight", order_number="PO-77")], 700, 90, "Tern"),
}  # fmt: skip


def balances(store):
    tool = next(one.item for one in factstore.collect("register_tools") if one.item.name == "order_balances")
    return tool.run(factstore.ToolContext(store), tool.arguments(po="PO-77"))


@pytest.mark.parametrize(("things", "on_order", "on_invoices", "warning"), CASES.values(), ids=CASES)
def test_each_payment_counts_once(store, things, on_order, on_invoices, warning):
    book(store, ORDER, *things)
    answer = balances(store)
    told = " ".join(answer["warnings"])
    assert (answer["orders"][0]["owed"], totals(store).get("EUR", 0)) == (on_order, on_invoices)
    assert warning in told if warning else told == ""


def test_an_orders_payment_that_may_repeat_the_banks_waits_for_a_person(store):
    book(store, ORDER, FINAL, own(300, "2026-03-19"), wire(-400, "F-1"))
    [suggestion] = owed(store)["suggestions"]
    assert (totals(store), "recorded on the order" in suggestion["reason"]) == ({"EUR": 600}, True)
    [item] = [one for one in queue(store)["items"] if one["kind"] == "payment"]
    decide(store, item["id"], "accept")
    assert totals(store) == {"EUR": 300}
    assert owed(store, on="2026-03-18")["totals"] == {"EUR": 1000}


def test_a_deposit_with_no_currency_is_reported(store):
    book(store, ORDER, {a: v for a, v in wire(-300).items() if a != "core/currency"})
    answer = balances(store)
    assert (answer["orders"][0]["owed"], "statement.currency" in answer["warnings"][0]) == (None, True)


def test_an_orders_part_of_a_shared_wire_is_not_deducted_again(store):
    other = invoice("F-0", 2000, OSIER, order_number="PO-76", issued_on="2026-02-01")
    book(store, ORDER, other, FINAL, own(300, "2026-03-20"), wire(-900, "PO-76 PO-77"))
    assert totals(store) == {"EUR": 2100}
