"""A store with the packs as they were released, whose manifests are in released/."""

from decimal import Decimal
from pathlib import Path

import pytest

import factstore
from factstore_catalogue import load
from factstore_tables import ask

pytestmark = pytest.mark.factstore_packs


@pytest.fixture
def store(store_name, factstore_admin, connect_as):
    # Today's plugin checks attributes that the released pack lacks, so it would refuse to install that.
    manager = factstore.plugin_manager()
    core = manager.unregister(name="factstore-core")
    try:
        factstore_admin.install(store_name, *(Path(__file__).parent / "released").iterdir())
    finally:
        manager.register(core, "factstore-core")
    factstore_admin.install(store_name, "catalogue")
    opened = connect_as("test")
    assert opened.packs()["factstore-core"] == "0.3.0"
    return opened


def call(store, name, **arguments):
    tool = next(found.item for found in factstore.collect("register_tools") if found.item.name == name)
    return tool.run(factstore.ToolContext(store), tool.arguments(**arguments))


def test_the_tools_answer_alike_before_and_after(store, factstore_admin):
    order = {"po/number": "PO-1", "po/status": "ready", "po/etd": "2026-03-01", "core/currency": "CNY"}
    line = {"po_line/key": "PO-1/1", "core/part_of": order, "po_line/sku": {"sku/code": "MUG"}}
    line |= {"po_line/quantity": 3000, "po_line/unit_price": "14.00"}
    shipment = {"shipment/hbl": "H1", "shipment/status": "departed", "shipment/freight_cost": 900}
    cargo = {"shipment_line/key": "H1/PO-1/1", "shipment_line/po_line": line, "shipment_line/quantity": 1800}
    store.put(cargo | {"core/part_of": shipment | {"core/currency": "USD"}})
    store.put({"po_line/key": "PO-1/1", "po_line/unit_price": "15.50"})
    receipt = {"tpl/receipt_no": "R-1", "receipt/po": {"po/number": "PO-1"}}
    counted = {"tpl/receipt_line": "R-1/MUG", "line/sku": {"sku/code": "MUG"}, "line/quantity": 1776}
    store.put(counted | {"core/part_of": receipt})
    store.register_attribute({"ident": "po/remarks", "type": "string", "doc": "Our buyer's own remarks."})
    then = store.put({"po/number": "PO-1", "po/remarks": "Rush"}).tx

    tools = ("in_transit", "landed_cost", "late_orders")
    before = [call(store, name) for name in tools]
    assert (before[0]["totals"]["on_water"], before[0]["differences"][0]["short"]) == (0, 24)
    assert before[1]["lines"][0]["parts"][0]["amount"] == 14
    assert f"factstore install {store.name} ecom-ops" in call(store, "order_balances")["warnings"][-1]

    installed = factstore_admin.install(store.name, "ecom-index")
    assert [(pack.name, bool(pack.tx)) for pack in installed] == [
        (f"factstore-{name}", True) for name in ("core", "ecom-ops", "ecom-index")
    ]
    assert [call(store, name, as_of=then) for name in tools] == before
    order = {"po/number": "PO-1", "po/status": "partly_shipped", "po/remarks": ["Rush", "Blue glaze"]}
    store.put({"po_payment/key": "PO-1/deposit", "po_payment/amount": 12600, "core/part_of": order})
    assert call(store, "order_balances")["totals"] == {"CNY": 1800 * 14 + 1200 * Decimal("15.50") - 12600}
    assert store.rows("select cardinality(remarks) from kinds.purchase_orders") == [[2]]


def test_an_export_loads_before_and_gives_its_refunds_after(store, factstore_admin, tmp_path):
    (path := tmp_path / "orders.csv").write_text(
        "Name,Financial Status,Created at,Total,Refunded Amount,Lineitem quantity,Lineitem price,Lineitem sku\n"
        "#1,partially_refunded,2026-03-01 10:00:00 -0500,30.00,12.00,2,15.00,MUG\n"
    )
    report = load(store, path)
    assert report.ok
    assert f"factstore install {store.name} ecom-index" in " ".join(report.files[0].notes)
    factstore_admin.install(store.name, "ecom-index")
    assert ask(store, "net-sales-by-month").rows[0][3:] == [30, None, 30, None, None, None, 1]
    assert load(store, path).files[0].entities_changed == 1
    assert ask(store, "net-sales-by-month").rows[0][3:] == [30, 12, 18, None, None, None, 0]
