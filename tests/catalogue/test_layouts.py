"""Each layout that factstore-ecom-index ships, with the quirks that mislead other tools."""

import json
import re
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

from exports_support import AMAZON_ORDERS, FBA_STOCK, LISTINGS, ORDERS, PRODUCTS, problems, values
from factstore import FactstoreError
from factstore_catalogue import load
from support import column, newest

pytestmark = pytest.mark.factstore_packs("ecom-index", "catalogue")


def total(store, attribute):
    return column(store, f'select sum(v) from "{attribute}"')[0]


def test_continuation_rows_make_one_order(loaded, store):
    report = loaded("o.csv", ORDERS, "#2001,refunded,34.00,2,12.00,MUG-1", "#2001,,,1,10.00,TEA-1")
    assert (report.layout, report.rows_read, report.entities_new) == ("shopify-orders", 2, 5)
    assert values(store, "shopify/order_name", "order/status") == {"#2001": "refunded"}
    assert values(store, "shopify/order_line", "line/amount") == {
        "#2001/MUG-1": "24.00",
        "#2001/TEA-1": "10.00",
    }
    assert total(store, "order/total") == 34
    assert values(store, "fs/ident", "core/authoritative_source")["order/total"] == "Shopify"


def test_a_blank_on_a_first_row_is_not_taken_from_the_order_above(loaded, store):
    assert not loaded(
        "o.csv", ORDERS, ",,$,-,$,", "#1,paid,5.00,1,5.00,", "#2,,7.00,1,3.50,", "#2,,,1,3.50,"
    ).problems
    assert values(store, "shopify/order_name", "order/status") == {"#1": "paid"}
    assert sorted(column(store, 'select v from "shopify/order_line"')) == ["#1", "#2", "#2/2"]
    assert column(store, 'select v from "sku/code"') == []


def test_an_order_from_the_api_and_the_csv_counts_once(loaded, store):
    line = {"id": 77, "sku": "MUG-1", "quantity": 2, "price": "12.00", "variant_id": 9}
    order = {"id": 450, "name": "#7", "created_at": "2026-03-01T10:00:00-05:00", "financial_status": "paid"}
    order |= {"total_price": "24.00", "currency": "USD", "line_items": [line], "email": "ann@example.com"}
    order |= {"customer": {"id": 31, "email": "ann@example.com"}, "fulfillments": [{"line_items": [line]}]}
    assert loaded("o.json", json.dumps({"orders": [order]})).layout == "shopify-orders-json"
    assert loaded("o.csv", f"{ORDERS},Id", "#7,paid,24.00,2,12.00,MUG-1,450").entities_new == 0
    assert (total(store, "line/quantity"), total(store, "order/total")) == (2, 24)
    assert values(store, "shopify/order_name", "order/customer") == {"#7": "31"}


@pytest.mark.parametrize("header", [PRODUCTS, "URL handle,Title,Option1 value,SKU,Price,Barcode"])
def test_blank_skus_match_nothing_and_an_image_is_no_variant(loaded, store, header):
    rows = ["tote,Tote,Blue,,20.00,", "tote,,Red,,21.00,", "tote,,,,,", "mug,Mug,Default Title,MUG-1,12.00,"]
    assert loaded("p.csv", header, *rows, "cap,Cap,Default Title,,9.00,").problems == []
    prices = values(store, "shopify/variant_key", "sku/retail_price")
    assert prices == {"tote/Blue": "20.00", "tote/Red": "21.00", "cap": "9.00"}
    assert values(store, "sku/code", "sku/title") == {"MUG-1": "Mug"}
    assert total(store, "sku/retail_price") == 62


def test_a_rounded_barcode_is_reported_and_is_no_key(loaded, store):
    rows = ["a,A,,A-1,1.00,3.65275E+11", "b,B,,B-1,2.00,3.65275E+11", "c,C,,C-1,3.00,'036000291452"]
    report = loaded("p.csv", PRODUCTS, *rows)
    assert problems(report) == [(2, "Variant Barcode", False), (3, "Variant Barcode", False)]
    assert values(store, "sku/code", "sku/upc") == {"C-1": "036000291452"}
    assert total(store, "sku/retail_price") == 6


def test_amazons_unclosed_quote_swallows_nothing(loaded, store):
    rows = [
        '111-0000001-0000001\t"Sunny mug\tMUG-1\t1\t12.00',
        '111-0000002-0000002\t9" bowl"\tBOWL\t1\t9.00',
    ]
    assert loaded("a.txt", AMAZON_ORDERS, *rows).problems == []
    assert len(column(store, 'select v from "amazon/order_id"')) == 2


def test_identical_rows_are_two_lines_and_load_once(loaded, store):
    rows = ["111-0000001-0000001\tMug\tMUG-1\t2\t24.00"] * 2
    loaded("a.txt", AMAZON_ORDERS, *rows)
    assert (total(store, "line/quantity"), total(store, "line/amount")) == (4, 48)
    before = newest(store)
    assert loaded("a.txt", AMAZON_ORDERS, *rows).entities_new == 0
    assert newest(store) == before


def test_other_shops_orders_that_amazon_shipped_are_left_out(loaded, store):
    rows = ["S01-0000001-0000001\tMug\tM\t1\t\tNon-Amazon", "111-0000002-0000002\tMug\tM\t0\t\tAmazon.com"]
    report = loaded("a.txt", f"{AMAZON_ORDERS}\tsales-channel", *rows)
    assert list(report.skipped.values()) == [1]
    assert values(store, "amazon/order_line", "line/quantity") == {"111-0000002-0000002/M": "0"}


def test_listings_with_chinese_headers_two_of_them_alike(write, store):
    header = "商品名称\t商品编码\t卖家 SKU\t数量\t商品编码类型\t不适用项目\t不适用项目\tASIN1\t商品编码"
    rows = [
        "杯子\t0815AAA\tMUG-1\t\t3\t\t\tB000000001\t036000291452",
        "碗\t0815BBB\tBOWL\t4\t1\t\t\tB000000002\tB2",
    ]
    [report] = load(store, write("l.txt", header, *rows, charset="gb18030")).files
    assert (report.layout, report.charset, report.problems) == ("amazon-listings", "gb18030", [])
    assert values(store, "amazon/seller_sku", "listing/barcode") == {"MUG-1": "036000291452"}
    assert values(store, "amazon/seller_sku", "listing/quantity") == {"BOWL": "4"}


def test_stock_that_listings_share_counts_once(loaded, store):
    loaded("l.txt", LISTINGS, "Mug\tM-2\t\tB000000001\t\t")
    loaded("i.txt", FBA_STOCK, "M-2\tX000000001\tB000000001\t40", "M-1\tX000000001\tB000000001\t40")
    assert total(store, "fba_stock/sellable") == 40
    assert values(store, "amazon/seller_sku", "amazon/fnsku") == {"M-1": "X000000001"}


@pytest.mark.parametrize(("stated", "flagged"), [(30, []), (31, [(None, "Shipped", False)])])
def test_a_shipments_preamble_names_it_and_checks_it(loaded, store, stated, flagged):
    preamble = ["Shipment ID\tFBA15ABC1234", "Name\tSpring", f"Total Units\t{stated}", ""]
    header = "Merchant SKU\tTitle\tASIN\tFNSKU\texternal-id \tShipped"
    rows = [
        'M-1\t"Mug, 12"""\tB000000001\tX000000001\tUPC: 036000291452\t10',
        "B-1\tBowl\tB000000002\tX2\t--\t20",
    ]
    assert problems(loaded("s.tsv", *preamble, header, *rows)) == flagged
    assert values(store, "amazon/fba_line", "line/quantity") == {
        "FBA15ABC1234/M-1": "10",
        "FBA15ABC1234/B-1": "20",
    }
    assert values(store, "amazon/seller_sku", "listing/barcode") == {"M-1": "036000291452"}


BY_VENDOR = [
    "Larkspur Tableware",
    "Transaction List by Vendor",
    "March 2026",
    "",
    ",Date,Transaction type,Num,Memo,Amount",
    "Total Packaging,,,,checked,",
    ',03/14/2026,Bill,88,call Ann,"1,500.00"',
    ",03/20/2026,Bill Payment (Check),,,-400.00",
    'Total for Total Packaging,,,,,"$1,100.00"',
]


@pytest.mark.parametrize(("stated", "flagged"), [("1,100.00", []), ("1,900.00", [(10, "Amount", False)])])
def test_quickbooks_signs_stay_and_a_total_is_a_check(loaded, store, stated, flagged):
    report = loaded(
        "q.csv", *BY_VENDOR, f'TOTAL,,,,,"${stated}"', "", '"Monday, April 6, 2026 09:00 AM GMT-7"'
    )
    assert (report.rows_read, problems(report), report.personal_columns) == (2, flagged, ["Memo"])
    assert sorted(column(store, 'select v from "quickbooks/amount"')) == [Decimal(-400), Decimal(1500)]
    assert column(store, 'select v from "quickbooks/vendor"') == ["Total Packaging"]


def test_both_transaction_lists_count_once_and_the_ledger_is_refused(loaded, store):
    loaded("vendor.csv", *BY_VENDOR)
    rows = ["03/14/2026,Bill,88,Total Packaging,1500.00", "03/15/2026,Invoice,1,Ann Example,9.00"]
    report = loaded("date.csv", "Date,Transaction type,Num,Name,Amount", *rows)
    assert (report.entities_new, report.skipped) == (0, {"not with a vendor": 1})
    ledger = loaded("ledger.csv", "Date,Transaction type,Num,Name,Amount,Balance", f"{rows[0]},1500.00")
    assert ledger.error.startswith("Unknown layout")


def test_an_amount_under_an_unknown_header_is_an_error(loaded, store):
    before = newest(store)
    report = loaded("q.csv", "Date,Transaction type,Num,Name,Betrag", "03/14/2026,Bill,88,Acme,5.00")
    assert "header row: Date, Transaction type, Num, Name, Betrag" in report.error
    assert "also needs: Amount" in report.error
    assert newest(store) == before


def test_a_formula_with_no_stored_result_is_reported(tmp_path, store):
    book = openpyxl.Workbook()
    for row in (ORDERS.split(","), ["#1", "paid", "=2*3", 2, 3, "A"], ["#2", "paid", 5, 1, 5, "A"]):
        book.active.append(row)
    book.save(tmp_path / "o.xlsx")
    [report] = load(store, tmp_path / "o.xlsx").files
    assert problems(report) == [(2, "Total", True)]
    assert "formula" in report.problems[0].reason
    assert values(store, "shopify/order_name", "order/total") == {"#2": "5"}


def test_warehouse_lines_reach_their_order_and_purchase_order(loaded, store):
    loaded("o.csv", ORDERS, "#2001,paid,24.00,2,12.00,MUG-1")
    header = "Order - Number,Order - Status,Date - Shipped Date,Item - SKU,Item - Qty,Ship To - Name"
    rows = ["2001,shipped,3/14/2026,MUG-1,2,Ann Example", "2002,cancelled,,MUG-1,1,Bo Sample"]
    assert loaded("out.csv", header, *rows).personal_columns == ["Ship To - Name"]
    loaded("in.csv", "Receipt #,PO #,Date received,SKU,Qty", "R-1,PO-7,2026-03-01,MUG-1,480")
    assert values(store, "tpl/outbound_order", "outbound/order") == {"2001": "#2001"}
    assert values(store, "tpl/receipt_no", "receipt/po") == {"R-1": "PO-7"}
    assert len(set(column(store, 'select v from "line/sku"'))) == 1


def test_the_manuals_mapping_loads_its_file(write, store):
    page = (Path(__file__).parents[2] / "docs/mappings.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    assert load(store, write("r.csv", blocks["csv"]), mappings=write("r.toml", blocks["toml"])).ok
    assert values(store, "return_line/key", "line/quantity") == {"R-1/MUG-1": "2", "R-1/TEA-1": "1"}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["[entity"], "not valid TOML"),
        (
            ["persnal = []", "[entity.a]", 'key = "sku/code"', 'values."sku/code" = "A"'],
            "persnal: unknown key",
        ),
        (
            ['personal = ["A"]', "[entity.a]", 'key = "sku/code"', 'values."sku/code" = "A"'],
            "listed as personal",
        ),
    ],
)
def test_a_faulty_mapping_is_refused_with_its_cause(write, store, lines, cause):
    with pytest.raises(FactstoreError, match=cause):
        load(
            store,
            write("a.csv", "A,B", "x,1"),
            mappings=write("m.toml", 'name = "m"', 'source = "s"', *lines),
        )


def test_variants_that_share_a_sku_keep_their_stock_and_price(loaded, store):
    header = "Handle,Title,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price"
    report = loaded(
        "p.csv", header, "cap,Cap,Red,CAP-1,3,9.00", "cap,,Blue,CAP-1,5,9.50", "cap,,Tan,CAP-2,1,8.00"
    )
    assert report.problems == []
    assert values(store, "shopify/variant_key", "shopify/stock") == {
        "cap/Red/CAP-1": "3",
        "cap/Blue/CAP-1": "5",
    }
    assert values(store, "sku/code", "shopify/stock") == {"CAP-2": "1"}
    assert total(store, "sku/retail_price") == Decimal("26.50")


def test_a_currency_in_lower_case_and_a_header_in_american_spelling(loaded, store):
    row = "#9,PAID,5.00,1,5.00,CAP-1,eur,2026-05-02 10:00:00 +0000"
    assert loaded("o.csv", f"{ORDERS},Currency,Canceled at", row).problems == []
    stated = ("core/currency", "order/status", "order/cancelled_at")
    assert [values(store, "shopify/order_name", one)["#9"][:10] for one in stated] == [
        "EUR",
        "paid",
        "2026-05-02",
    ]


def test_a_built_in_layout_takes_no_account(loaded):
    assert "its own store" in loaded("o.csv", ORDERS, "#9,paid,5.00,1,5.00,CAP-1", account="uk").error
