"""Merged cells in a drafted workbook, and web pages that stand in for one."""

import zipfile

import openpyxl
import pytest

from exports_support import count_and_sum, values
from factstore_catalogue import load

pytestmark = pytest.mark.factstore_packs("catalogue")


def test_merged_cells_hold_for_each_row_but_an_amount_counts_once(store, tmp_path, draft):
    book = openpyxl.Workbook()
    for row in (
        ["Order", "SKU", "Due", "Freight"],
        ["O-1", "A-1", "2026-06-01", 30],
        [None, "B-1"],
        ["O-2", "A-1", "2026-07-01", 5],
    ):
        book.active.append(row)
    for cells in ("A2:A3", "C2:C3", "D2:D3"):
        book.active.merge_cells(cells)
    book.save(path := tmp_path / "plan.xlsx")
    assert load(store, path, mappings=draft(path)).ok
    due = values(store, "plan_export/key", "plan_export/due")
    assert due == {"O-1/A-1": "2026-06-01", "O-1/B-1": "2026-06-01", "O-2/A-1": "2026-07-01"}
    assert count_and_sum(store, "plan_export/freight") == (2, "35")


def test_a_web_page_named_xls_is_a_table(drafted, store):
    rows = (
        "<tr><th>Lot</th><th>Qty</th></tr><tr><td>L-1</td><td>4</td></tr><tr><td>L&amp;2</td><td>6</td></tr>"
    )
    drafted("lots.xls", f"<html><body><table>{rows}</table></body></html>")
    assert values(store, "lots_export/lot", "lots_export/qty") == {"L-1": "4", "L&2": "6"}


def test_merged_cells_in_ods_hold_for_each_row(store, tmp_path, draft):
    def cell(text, rows=1):
        span = f'table:number-rows-spanned="{rows}"'
        return (
            f'<table:table-cell office:value-type="string" {span}><text:p>{text}</text:p></table:table-cell>'
        )

    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    lines = (
        cell("Order") + cell("SKU") + cell("Qty"),
        cell("O-1", rows=2) + cell("A-1") + cell("4"),
        "<table:covered-table-cell/>" + cell("B-1") + cell("6"),
        cell("O-2") + cell("A-1") + cell("1"),
    )
    rows = f'<table:table-row table:number-rows-repeated="3">{margin}</table:table-row>'
    rows += "".join(f"<table:table-row>{margin}{line}</table:table-row>" for line in lines)
    with zipfile.ZipFile(path := tmp_path / "lots.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml", f'<office:body><table:table table:name="A">{rows}</table:table></office:body>'
        )
    assert load(store, path, mappings=draft(path)).ok
    assert values(store, "lots_export/key", "lots_export/qty") == {
        "O-1/A-1": "4",
        "O-1/B-1": "6",
        "O-2/A-1": "1",
    }


def test_a_header_of_two_rows_is_found_though_neither_is_full(store, tmp_path, draft):
    book = openpyxl.Workbook()
    for row in (
        ["SKU", "Name", "Qty"],
        [None, None, "Due", "Sent"],
        ["A-1", "Mug", 4, 3],
        ["B-1", "Pot", 6, 5],
    ):
        book.active.append(row)
    for cells in ("A1:A2", "B1:B2", "C1:D1"):
        book.active.merge_cells(cells)
    book.save(path := tmp_path / "plan.xlsx")
    assert load(store, path, mappings=draft(path)).ok
    assert values(store, "plan_export/sku", "plan_export/qty_sent") == {"A-1": "3", "B-1": "5"}
