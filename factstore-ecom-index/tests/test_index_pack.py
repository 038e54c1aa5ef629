from decimal import Decimal

import pytest

import factstore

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
        fba_stock/sellable fba_stock/in_warehouse fba_stock/total""",
    ("ref", "one", "none"): """
        order/customer line/sku line/listing fba_stock/listing outbound/order quickbooks/payee""",
    ("ref", "many", "none"): "receipt/po",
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


def test_units_sold_add_up_across_channels(store):
    shopify = ["shopify/order_line", "#1042/MUG-1"]
    amazon = ["amazon/order_line", "113-1234567-1234567/MUG-1-FBA"]
    listing = ["amazon/seller_sku", "MUG-1-FBA"]
    facts = [
        (shopify, "line/sku", ["sku/code", "MUG-1"]),
        (shopify, "line/quantity", 2),
        (shopify, "line/amount", "24.00"),
        (amazon, "line/amount", "39.00"),
        (["tpl/receipt_line", "R-1/MUG"], "line/quantity", 500),
        (amazon, "line/listing", listing),
        (amazon, "line/quantity", 3),
        (listing, "listing/sku", ["sku/code", "MUG-1"]),
    ]
    store.transact([{"e": e, "a": a, "v": v} for e, a, v in facts])
    sold = store.query("""
        select code.v as sku, sum(q.v) as units
        from "line/quantity" q
        join "line/amount" using (e)
        left join "line/sku" own using (e)
        left join "line/listing" listing using (e)
        left join "listing/sku" listed on listed.e = listing.v
        left join "sku/code" code on code.e = core.survivor(coalesce(own.v, listed.v))
        group by 1
    """)
    assert sold.rows == [["MUG-1", Decimal(5)]]


def test_the_supply_tools_know_a_supplier_by_its_vendor_name(store):
    order = {"po/supplier": ["quickbooks/vendor", "Hexin Ceramics"], "po/status": "sent"}
    store.transact([{"e": ["po/number", "PO-1"], "a": a, "v": v} for a, v in order.items()])
    tool = next(
        found.item for found in factstore.collect("register_tools") if found.item.name == "in_transit"
    )
    tool.run(factstore.ToolContext(store), tool.arguments(supplier="Hexin Ceramics"))
    with pytest.raises(factstore.FactstoreError, match="Did you mean Hexin Ceramics"):
        tool.run(factstore.ToolContext(store), tool.arguments(supplier="Hexin Ceramic"))
