"""What a workbook's cell shows can be quoted, and so can its exact value."""

from factstore_documents import record
from formats_support import read_one, saved, workbook_of
from statements_support import says
from support import PO


def test_a_rounded_amount_and_a_formatted_code(store):
    workbook = workbook_of(["Sum", 2812.345], ["Lot", 81])
    workbook.active["B1"].number_format, workbook.active["B2"].number_format = "#,##0.00", '"LOT-"0000'
    document = read_one(saved(workbook), "a.xlsx", issued_at="2026-02-09")
    statements = [
        says(PO, "po/total", "2812.35", "Sum 2,812.35"),
        says(["po/number", "PO-2"], "po/total", "2812.345", "Sum 2812.345"),
        says(PO, "po/tag", "LOT-0081", "Lot LOT-0081"),
    ]
    assert [one.basis for one in record(store, document, statements).statements] == ["quoted"] * 3
