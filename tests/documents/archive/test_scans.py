"""Which pages may take an unchecked reading, and OCR."""

import io

import pytest
from fpdf import FPDF
from PIL import Image, ImageDraw, ImageFont

from factstore_documents import StatementsRefused, open_document, record, search
from factstore_documents._reading import ocr
from formats_support import read_one, saved
from mail_support import save
from statements_support import says
from support import PO

ROWS = [
    ["Invoice for PO-1"],
    ["Item", "Pieces", "Amount"],
    ["Glacier mugs", "140", "308.00"],
    ["Total", "152", "341.50"],
]
PAGE_OF_TEXT = "Invoice for PO-1, with a total of 341.50. " * 10
INVENTED = says(PO, "po/total", "999.00", "Total 999.00", page=1)


def scan(degrees):
    picture, font = Image.new("RGB", (1100, 500), "white"), ImageFont.load_default(28)
    for row, cells in enumerate(ROWS):
        for column, text in enumerate(cells):
            ImageDraw.Draw(picture).text((60 + 420 * column, 120 + 55 * row), text, "black", font)
    return picture.rotate(degrees, Image.BICUBIC, expand=True, fillcolor="white")


def pdf_with(text, width, height, picture=None):
    pdf = FPDF()
    pdf.add_page()
    if width:
        pdf.image(picture or Image.new("RGB", (20, 20), "ivory"), 0, 0, width, height)
    pdf.set_font("helvetica")
    pdf.multi_cell(0, text=text)
    return bytes(pdf.output())


@pytest.mark.parametrize(
    ("text", "width", "height", "is_scanned"),
    [
        pytest.param(PAGE_OF_TEXT, 40, 20, False, id="a logo"),
        pytest.param(PAGE_OF_TEXT, 210, 297, False, id="stationery"),
        pytest.param("", 0, 0, False, id="blank"),
        pytest.param("", 210, 297, True, id="a scan"),
        pytest.param("Fax of 2 March 2026, page 1 of 1", 210, 297, True, id="a fax"),
        pytest.param("Sent by fax. " * 17, 210, 297, True, id="a fax with a footer"),
        pytest.param("The invoice is pasted above.", 150, 100, True, id="a smaller pasted picture"),
        pytest.param(PAGE_OF_TEXT, 210, 40, False, id="a banner"),
        pytest.param(PAGE_OF_TEXT, 200, 150, True, id="a pasted table"),
    ],
)
def test_only_a_page_that_lacks_its_text_takes_an_unchecked_reading(store, text, width, height, is_scanned):
    document = read_one(pdf_with(text, width, height), "a.pdf", issued_at="2026-03-01")
    if is_scanned:
        result = record(store, document, [INVENTED])
        assert (result.statements[0].basis, result.notes[-1]) == ("unchecked", ocr.ADVICE)
    else:
        with pytest.raises(StatementsRefused, match="not in the document"):
            record(store, document, [INVENTED])


def test_a_value_from_a_tilted_scan_is_checked_and_found(store, tmp_path, monkeypatch, source, cli):
    monkeypatch.delenv("FACTSTORE_OCR")
    path = save(tmp_path / "scan.pdf", pdf_with("Fax 1/1", 200, 110, io.BytesIO(saved(scan(4), "png"))))
    document = open_document(path, issued_at="2026-03-01")
    assert document.text.startswith("Fax 1/1\n\n[Page 1, read by OCR]\n")
    assert document.text.endswith("\n".join(map("\t".join, ROWS)))
    for wrong in (INVENTED, says(PO, "po/total", "314.50", "Total 152 341.50")):
        with pytest.raises(StatementsRefused):
            record(store, document, [wrong])
    said = [
        says(PO, "po/total", "341.50", "Total 152 341.50"),
        says(PO, "po/status", "paid", "Paid", page=1, confidence=0.6),
    ]
    assert [one.basis for one in record(store, document, said).statements] == ["ocr", "unchecked"]
    assert (source(store, "po/total")["passage"], source(store, "po/total")["page"]) == (
        "Total\t152\t341.50",
        1,
    )

    monkeypatch.setattr(ocr, "isolated", None)  # so only the cache has the text
    assert open_document(path, issued_at="2026-03-01") == document
    monkeypatch.setenv("FACTSTORE_OCR", "0")
    record(store, open_document(path), [])
    assert [one["page"] for one in search(store, "glacier")] == [1]
    assert "extra ocr" in cli("documents", path, "--show", document.hash).err


def test_a_page_on_its_side_is_turned(monkeypatch):
    monkeypatch.delenv("FACTSTORE_OCR")
    assert read_one(saved(scan(90), "png"), "a.png").text.endswith("\n".join(map("\t".join, ROWS)))
