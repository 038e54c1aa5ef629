"""Refunds, discounts, shipping and tax, from each of Shopify's layouts of orders."""

import json

import pytest

from exports_support import ORDERS, problems, values
from factstore_tables import ask

pytestmark = pytest.mark.factstore_packs("ecom-index", "catalogue")

TRANSPORTER = (
    "Name,Financial Status,Processed At,Lineitem quantity,Lineitem price,Lineitem sku,Total Tax,Tax 1 Price,"
    "Tax 2 Price,Transaction amount,Transaction kind,Transaction status,Shipping line price,"
    "Discount amount,Discount type"
)


def amounts(store, name):
    parts = ("refunded", "discount", "shipping", "tax")
    return [values(store, "shopify/order_name", f"order/{part}_amount").get(name) for part in parts]


def order(name, *transactions, **more):
    refunds = [{"transactions": [{"kind": "refund", "status": "success"} | one]} for one in transactions]
    return {
        "id": int(name[1:]),
        "name": name,
        "created_at": "2026-03-01T10:00:00-05:00",
        "financial_status": "partially_refunded" if refunds else "paid",
        "currency": "USD",
        "total_price": "40.00",
        "total_discounts": "3.00",
        "total_tax": "2.00",
        "line_items": [{"sku": sku, "quantity": 1, "price": "18.00"} for sku in ("MUG", "CUP")],
        "shipping_lines": [{"price": "4.00"}, {"price": "1.00"}],
        "refunds": refunds,
    } | more


def test_the_csv_gives_them_once_for_each_order(loaded, store):
    header = (
        f"{ORDERS},Created at,Cancelled at,Refunded Amount,Discount Amount,Shipping,Taxes,Shipping Method"
    )
    rows = [
        "#1,partially_refunded,40.00,1,18.00,MUG,2026-03-01T10:00Z,,10.00,3.00,5.00,2.00,Ground",
        "#1,,,1,18.00,CUP,2026-03-01T10:00Z,,,,,,",
        "#2,paid,18.00,1,18.00,MUG,2026-03-02T10:00Z,,0.00,0.00,0.00,0.00,",
        "#3,refunded,18.00,1,18.00,MUG,2026-03-02T10:00Z,2026-03-03T10:00Z,18.00,0.00,0.00,0.00,",
    ]
    assert loaded("o.csv", header, *rows).problems == []
    store.put({"amazon/order_id": "113-1", "order/placed_at": "2026-03-05T00:00Z"})
    assert amounts(store, "#1") == ["10.00", "3.00", "5.00", "2.00"]
    assert ask(store, "net-sales-by-month").rows == [["2026-03", None, 2, 58, 10, 48, 3, 5, 2, 0]]


def test_json_adds_up_the_refunds_that_were_paid_in_the_shops_currency(loaded, store):
    unpaid = [{"amount": "9.00", "status": "failure"}, {"amount": "9.00", "kind": "void"}]
    orders = [
        order("#1", {"amount": "6.00", "currency": "USD"}, {"amount": 4.5}, *unpaid),
        order("#2", shipping_lines=[]),
        order("#3", {"amount": "900", "currency": "JPY"}),
        order("#4", {"amount": "some"}),
    ]
    report = loaded("o.json", json.dumps({"orders": orders}))
    assert {problem[1:] for problem in problems(report)} == {("refunded", False)}
    assert amounts(store, "#1") == ["10.50", "3.00", "5.00", "2.00"]
    assert amounts(store, "#2") == ["0", "3.00", "0", "2.00"]
    assert amounts(store, "#3")[0] is amounts(store, "#4")[0] is None
    assert ask(store, "net-sales-by-month").rows[0][-1] == 2


def test_transporter_adds_them_up_over_an_orders_rows(loaded, store):
    rows = [
        "#1,paid,2026-03-01T10:00Z,1,18.00,MUG,,1.00,0.25,40.00,sale,success,,3.00,fixed_amount",
        "#1,,,1,18.00,CUP,,1.00,,5.00,refund,success,,,",
        "#1,,,,,,,,,5.00,\uff52\uff45\uff46\uff55\uff4e\uff44,success,4.00,,",
        "#1,,,,,,,,,7.00,refund,failure,,,",
        "#2,paid,2026-03-01T10:00Z,1,18.00,MUG,3.00,1.00,,,,,,10,percentage",
        "#2,,,1,18.00,CUP,,1.00,,,,,,,",
    ]
    assert loaded("t.csv", TRANSPORTER, *rows).problems == []
    assert amounts(store, "#1") == ["10.00", "3.00", "4.00", "2.25"]
    assert amounts(store, "#2") == [None, None, None, "3.00"]


def test_no_sum_is_given_where_a_row_may_be_lost(loaded, store):
    rows = ["#1,paid,2026-03-01T10:00Z,1,18.00,MUG,,1.00,,,,,,,", ",,,1,18.00,CUP,,1.00,,,,,,,"]
    assert len(loaded("t.csv", TRANSPORTER, *rows).problems) == 1
    assert amounts(store, "#1") == [None] * 4
