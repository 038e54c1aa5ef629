import pytest

from factstore_tables import ask

pytestmark = pytest.mark.factstore_packs("factstore-ecom-ops")


def test_open_orders_are_valued_by_currency_and_say_what_has_no_price(store):
    order = {
        "po/number": "PO-1",
        "po/status": "sent",
        "po/supplier": {"supplier/code": "HEXI"},
        "core/currency": "USD",
    }
    lines = [{"po_line/unit_price": "2.50"}, {}, {"po_line/unit_price": 7, "core/currency": "CNY"}]
    store.put(
        {"po_line/key": f"PO-1/{n}", "core/part_of": order, "po_line/quantity": 10} | line
        for n, line in enumerate(lines)
    )
    store.put([{"po/number": "PO-2", "po/status": "received"}, {"po/number": "PO-3"}])
    assert ask(store, "open-orders").rows == [
        ["PO-1", "HEXI", "sent", None, "CNY", 70, 0],
        ["PO-1", "HEXI", "sent", None, "USD", 25, 1],
        ["PO-3", None, None, None, None, None, 0],
    ]
