from decimal import Decimal

import pytest

import factstore
from factstore_tables import ask

pytestmark = pytest.mark.factstore_packs("factstore-ecom-index")

VOCABULARY = {
    ("string", "one", "identity"): """
        shopify/order_id shopify/order_name shopify/customer_id shopify/line_item_id shopify/order_line
        amazon/order_id amazon/order_line amazon/fba_shipment_id amazon/fba_line
        tpl/receipt_no tpl/receipt_line tpl/outbound_line quickbooks/vendor
        shopify/handle shopify/variant_key amazon/fba_stock tpl/outbound_order quickbooks/transaction""",
    ("string", "one", "none"): """
        order/status listing/barcode listing/fnsku tpl/client_sku quickbooks/type quickbooks/num""",
    ("instant", "one", "none"): "order/placed_at order/cancelled_at",
    ("date", "one", "none"): "line/moved_on quickbooks/date",
    ("decimal", "one", "none"): """
        order/total line/quantity line/amount shopify/stock listing/quantity quickbooks/amount
        fba_stock/sellable fba_stock/in_warehouse fba_stock/total
        order/refunded_amount order/discount_amount order/shipping_amount order/tax_amount""",
    ("ref", "one", "none"): """
        order/customer line/sku line/listing fba_stock/listing outbound/order quickbooks/payee""",
    ("ref", "many", "none"): "receipt/po receipt/shipment",
    ("string", "many", "none"): "receipt/container_no",
}


@pytest.mark.factstore_packs("factstore-ecom-ops")
def test_attributes_match_the_vocabulary(store, store_name, factstore_admin):
    before = store.attributes()
    factstore_admin.install(store_name, "factstore-ecom-index")
    added = {i: (a.type, a.cardinality, a.unique) for i, a in store.attributes().items() if i not in before}
    assert added == {ident: spec for spec, idents in VOCABULARY.items() for ident in idents.split()}


def test_it_brings_its_dependencies(store):
    assert set(store.packs()) == {"factstore-core", "factstore-ecom-ops", "factstore-ecom-index"}


def test_a_second_install_writes_nothing(store, store_name, factstore_admin):
    before = store.head()
    assert {done.tx for done in factstore_admin.install(store_name, "factstore-ecom-index")} == {None}
    assert store.head() == before


def test_a_quantity_may_be_zero_but_not_negative(store):
    line = {"e": ["amazon/order_line", "113-1234567-1234567/MUG-1-FBA"], "a": "line/quantity"}
    assert store.transact([line | {"v": 0}]).tx
    with pytest.raises(factstore.TransactError, match="at least 0"):
        store.transact([line | {"v": -1}])


def test_a_receipt_points_at_purchase_orders(store):
    receipt = {"e": ["tpl/receipt_no", "R-1"], "a": "receipt/po"}
    store.transact([receipt | {"v": ["po/number", number]} for number in ("PO-1", "PO-2")])
    assert store.query('select count(*) from "receipt/po"').rows == [[2]]
    with pytest.raises(factstore.TransactError, match="an entity with po/number"):
        store.transact([receipt | {"v": ["shopify/order_name", "#1042"]}])


def test_a_supplier_may_be_known_only_to_quickbooks(store):
    fact = {"e": ["po/number", "PO-1"], "a": "po/supplier", "v": ["quickbooks/vendor", "Hexin Ceramics"]}
    assert store.transact([fact]).tx


def test_the_questions_add_up_sales_across_channels(store):
    def order(key, placed_at, **more):
        return (
            key
            | {"order/placed_at": placed_at, "core/currency": "USD"}
            | {f"order/{a}": v for a, v in more.items()}
        )

    def line(key, whole, quantity, amount, product):
        return key | {"core/part_of": whole, "line/quantity": quantity, "line/amount": amount} | product

    mug = {"line/sku": {"sku/code": "MUG-1"}}
    listed = {"line/listing": {"amazon/seller_sku": "MUG-1-FBA", "listing/sku": {"sku/code": "MUG-1"}}}
    shopify = order({"shopify/order_name": "#1"}, "2026-03-01T02:00Z", total="30.00")
    amazon = order({"amazon/order_id": "113-1"}, "2026-03-10T02:00Z", status="Shipped")
    cancelled = order(
        {"shopify/order_name": "#2"}, "2026-03-02T02:00Z", total="9", cancelled_at="2026-03-03T00:00Z"
    )
    store.put(
        [
            line({"shopify/order_line": "#1/MUG-1"}, shopify, 2, "24.00", mug),
            line({"shopify/order_line": "#1/GIFT"}, shopify, 1, "1.00", {}),
            line({"shopify/order_line": "#2/MUG-1"}, cancelled, 7, "9.00", mug),
            line({"amazon/order_line": "113-1/A"}, amazon, 3, "39.00", listed),
            line({"amazon/order_line": "113-1/B"}, amazon, 1, "13.00", listed),
            {"tpl/receipt_line": "R-1/MUG", "line/quantity": 500, **mug},
        ]
    )
    assert ask(store, "best-sellers").rows == [["MUG-1", None, 6], [None, None, 1]]
    assert ask(store, "best-sellers", {"since": "2026-03-05"}).rows == [["MUG-1", None, 4]]
    assert ask(store, "sales-by-month").rows == [["2026-03", "USD", 2, Decimal("82.00")]]
    in_chicago = ask(store, "sales-by-month", {"zone": "America/Chicago"})
    assert in_chicago.rows == [["2026-02", "USD", 1, 30], ["2026-03", "USD", 1, 52]]


def test_the_supply_tools_know_a_supplier_by_its_vendor_name(store):
    order = {"po/supplier": ["quickbooks/vendor", "Hexin Ceramics"], "po/status": "sent"}
    store.transact([{"e": ["po/number", "PO-1"], "a": a, "v": v} for a, v in order.items()])
    tool = next(
        found.item for found in factstore.collect("register_tools") if found.item.name == "in_transit"
    )
    tool.run(factstore.ToolContext(store), tool.arguments(supplier="Hexin Ceramics"))
    with pytest.raises(factstore.FactstoreError, match="Did you mean Hexin Ceramics"):
        tool.run(factstore.ToolContext(store), tool.arguments(supplier="Hexin Ceramic"))
