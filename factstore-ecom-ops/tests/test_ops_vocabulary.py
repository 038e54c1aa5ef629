import pytest

import factstore

pytestmark = pytest.mark.factstore_packs("factstore-ecom-ops")

VOCABULARY = {
    ("string", "identity"): """
        supplier/code sku/code sku/upc factory/item_code tpl/item_code po/number po_line/key qc/report_no
        shipment/booking_no shipment/hbl shipment_line/key customs/entry_no shopify/variant_id
        amazon/asin amazon/fnsku amazon/seller_sku po_payment/key po_charge/key""",
    ("string", "none"): """
        supplier/name supplier/name_cn supplier/address supplier/port supplier/currency supplier/payment_terms
        supplier/incoterm supplier/contact_name sku/title sku/family sku/hs_code po/status po/pi_number
        qc/result qc/inspector shipment/container_no shipment/mode shipment/status shipment/origin
        shipment/destination shipment/vessel po/payment_terms po/incoterm po/delay_reason
        shipment/delay_reason po_charge/description supplier/remarks po/remarks qc/remarks shipment/remarks""",
    ("ref", "none"): """
        sku/supplier po/supplier po_line/sku qc/po shipment_line/po_line customs/shipment
        listing/sku listing/asin""",
    ("decimal", "none"): """
        sku/retail_price po_line/quantity po_line/unit_price qc/sample_size shipment/freight_cost
        shipment_line/quantity shipment_line/cartons customs/entered_value customs/duty customs/fees
        po/total po_payment/amount po_charge/amount qc/critical_defects qc/major_defects qc/minor_defects
        shipment/billed_duty shipment/billed_fees shipment/gross_weight_kg shipment/net_weight_kg
        shipment/volume_cbm shipment_line/gross_weight_kg shipment_line/volume_cbm shipment_line/unit_price
        shipment_line/received_quantity""",
    (
        "date",
        "none",
    ): "sku/launched_on po/placed_on po/etd qc/inspected_on customs/filed_on po_payment/paid_on",
    ("instant", "none"): "shipment/etd shipment/eta shipment/delivered_at",
}


@pytest.mark.factstore_packs("factstore-core")
def test_attributes_match_the_vocabulary(store, store_name, factstore_admin):
    before = store.attributes()
    factstore_admin.install(store_name, "factstore-ecom-ops")
    added = [attribute for ident, attribute in store.attributes().items() if ident not in before]
    assert {a.ident: (a.type, a.unique) for a in added} == {
        ident: spec for spec, idents in VOCABULARY.items() for ident in idents.split()
    }
    assert all((a.cardinality == "many") == a.ident.endswith("/remarks") for a in added)


def test_a_second_install_writes_nothing(store, store_name, factstore_admin):
    before = store.head()
    assert {done.tx for done in factstore_admin.install(store_name, "factstore-ecom-ops")} == {None}
    assert store.head() == before


def test_search_finds_the_etd(store):
    assert {a.ident for a in store.search_attributes("departure date", limit=2)} == {"po/etd", "shipment/etd"}


def test_a_second_name_for_the_etd_is_a_near_match(store):
    with pytest.raises(factstore.RegistrationRefused, match="po/etd"):
        store.register_attribute({"ident": "po/ship_date", "type": "date", "doc": "When the order ships."})
