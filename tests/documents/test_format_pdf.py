"""PDFs and image files."""

import io
import random
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from fpdf import FPDF
from PIL import Image

from factstore_documents import UnreadableDocument
from factstore_documents._reading.formats import page_image
from formats_support import at, factur_x, raw_pdf, read_one, refusal, saved, stream, times, ubl


def pdf_of(*pages):
    pdf = FPDF()
    pdf.set_font("helvetica")
    for text in pages:
        pdf.add_page()
        pdf.multi_cell(0, text=text)
    return pdf


def read_pdf(pdf, **options):
    return read_one(bytes(pdf.output()), "invoice.pdf", **options)


def line(text):
    return f"BT/F 12 Tf 50 800 Td({text})Tj ET "


def shown(content, page=1):
    return Image.open(io.BytesIO(page_image(content, page).data))


def test_text_comes_by_page():
    document = read_pdf(pdf_of("Invoice INV-7\nCafé mugs", "", "Total 41,50"))
    assert (document.kind, document.text) == ("pdf", "Invoice INV-7\nCafé mugs\n\n\n\nTotal 41,50")
    assert document.page_starts == (0, 25, 27)


def test_the_day_the_file_was_saved_is_not_its_issue_date():
    document = read_pdf(pdf_of("Dated 3/4/26"))
    assert document.issued_at is None
    assert "issued_at" in document.needs
    given = read_pdf(pdf_of("Dated 3/4/26"), issued_at="2026-04-03")
    assert (times([given]), given.needs, given.text) == (["2026-04-03 00:00:00"], None, document.text)


def test_a_code_broken_at_its_hyphen_keeps_it():
    assert "MUG-" in read_pdf(pdf_of("Item MUG-\nBLUE")).text


@pytest.mark.parametrize(
    ("xml", "heading", "amount", "is_credit"),
    [
        (ubl(), "UBL", "PayableAmount: 41.50 (currencyID=EUR)", False),
        (ubl("CreditNote"), "UBL", "PayableAmount: 41.50", True),
        (factur_x(), "Factur-X", "GrandTotalAmount: 41.50", False),
        (factur_x(381), "Factur-X", "GrandTotalAmount: 41.50", True),
    ],
)
def test_embedded_invoice_data_follows_the_pages_and_dates_the_file(xml, heading, amount, is_credit):
    pdf = pdf_of("Invoice")
    pdf.embed_file(bytes=xml.encode(), basename="data.xml")
    document = read_pdf(pdf, issued_at="2020-01-01")
    assert document.text.startswith(f"Invoice\n\n[Embedded {heading} data: data.xml]\n")
    assert amount in document.text
    assert ("[A credit note" in document.text) == is_credit
    assert times([document]) == ["2026-03-15 00:00:00"]


def test_embedded_invoices_of_two_dates_settle_none():
    pdf = pdf_of("Statement")
    for day in ("2026-03-15", "2026-03-16"):
        pdf.embed_file(bytes=ubl(issued=day).encode(), basename=f"{day}.xml")
    assert "issued_at" in read_pdf(pdf).needs


def test_other_embedded_files_are_named_and_cost_no_page():
    pdf = pdf_of("Invoice")
    files = {"a.xml": ubl()[:-9], "b.xml": '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "c.csv": "1,2"}
    for name, content in files.items():
        pdf.embed_file(bytes=content.encode(), basename=name)
    assert read_pdf(pdf).text.split("\n\n") == [
        "Invoice",
        *(f"[Embedded file, not read: {n}]" for n in files),
    ]


def test_scans_and_logos_get_a_page_image_but_icons_do_not():
    pdf = pdf_of()
    for text, width, height in (("", 210, 297), ("Invoice 1042, total 41.50", 30, 10), ("Phone", 4, 4)):
        pdf.add_page()
        pdf.image(Image.new("RGB", (20, 20), "red"), 0, 0, width, height)
        pdf.text(50, 50, text)
    content = bytes(pdf.output())
    document = read_one(content, "scan.pdf")
    assert (document.scanned_pages, document.picture_pages) == ((1,), (2,))
    logo_page = shown(content, 2)
    assert max(logo_page.size) == 1600
    assert (logo_page.getpixel((20, 20)), logo_page.getpixel((900, 900))) == ((255, 0, 0), (255, 255, 255))


@pytest.mark.parametrize(
    "content",
    [
        raw_pdf(line("Page 1") + "".join(f"{x * 5} 400 3 8 re f " for x in range(80))),
        raw_pdf(line("Total 41.50"), page="/Annots[<</Subtype/Stamp/Rect[0 0 99 99]/Name/Draft>>]"),
    ],
    ids=["letters drawn as shapes", "a stamp"],
)
def test_other_pages_that_show_more_than_their_text(content):
    assert read_one(content, "a.pdf").scanned_pages == (1,)


def test_lone_surrogates_are_replaced_and_pairs_are_kept():
    glyphs = stream("begincmap 2 beginbfchar <23> <D83D> <24> <D83DDCE6> endbfchar endcmap")
    content = raw_pdf(line("Call # today, box $ ships"), font="/ToUnicode 6 0 R", objects=[glyphs])
    assert read_one(content, "a.pdf").text == "Call \ufffd today, box 📦 ships"


def test_filled_fields_and_notes_are_read():
    content = raw_pdf(
        line("Order form"),
        catalog="/AcroForm<</Fields[6 0 R]>>",
        page="/Annots[7 0 R<</Subtype/FreeText/Rect[0 0 9 9]/Contents(Now 600)>>"
        "<</Subtype/FreeText/F 2/Rect[0 0 9 9]/Contents(Hidden)>>]",
        objects=[
            "<</FT/Tx/T(Quantity)/V(500)/Kids[7 0 R]>>",
            "<</Subtype/Widget/Parent 6 0 R/Rect[0 0 99 20]>>",
        ],
    )
    assert (
        read_one(content, "a.pdf").text == "Order form\n[Form field Quantity] 500\n[Note on the page] Now 600"
    )


def test_only_a_password_to_open_stops_reading():
    locked, restricted = pdf_of("Total 41.50"), pdf_of("Total 41.50")
    locked.set_encryption(owner_password="owner", user_password="user")
    restricted.set_encryption(owner_password="owner")
    assert "is encrypted" in refusal(bytes(locked.output()), "a.pdf")
    assert read_pdf(restricted).text == "Total 41.50"


@pytest.mark.parametrize("content", [b"", b"%PDF-1.7\n", bytes(pdf_of("Total").output())[:200], bytes(500)])
def test_a_broken_pdf_is_named(content):
    assert "damaged or incomplete PDF" in refusal(content, "a.pdf")


def test_content_decides_what_is_a_pdf():
    assert read_one(b"\r\n\r\n" + raw_pdf(line("Total")), "download.bin").text == "Total"
    assert read_one("Every PDF starts with %PDF-1.7").kind == "text"


def test_too_many_pages_are_refused():
    kids = b"[" + b"3 0 R " * 2001 + b"]/Count 2001"
    assert "more than 2,000 pages" in refusal(raw_pdf("").replace(b"[3 0 R]/Count 1", kids), "a.pdf")


def test_threads_read_the_same_text():
    contents = [raw_pdf(line(f"Order {number}")) for number in range(24)]
    with ThreadPoolExecutor(4) as pool:
        assert [found.text for found in pool.map(read_one, contents)] == [f"Order {n}" for n in range(24)]


@pytest.mark.parametrize(
    ("kind", "mode", "colour", "grey"),
    [
        ("PNG", "RGBA", (0, 0, 0, 0), 255),
        ("PNG", "I;16", 128 * 256, 128),
        ("JPEG", "CMYK", (0, 0, 0, 255), 0),
        ("GIF", "L", 128, 128),
        ("TIFF", "1", 1, 255),
        ("WEBP", "RGB", "white", 255),
        ("BMP", "RGB", "black", 0),
    ],
)
def test_an_image_is_one_scanned_page(kind, mode, colour, grey):
    content = saved(Image.new(mode, (40, 20), colour), kind)
    document = read_one(content, "photo")
    assert (document.kind, document.text, document.scanned_pages) == ("image", "", (1,))
    assert "issued_at" in document.needs
    assert shown(content).getpixel((5, 5)) == (grey,) * 3


def test_a_fax_has_several_pages():
    first, second = (Image.new("L", (40, 20), grey) for grey in (0, 200))
    content = saved(first, "TIFF", save_all=True, append_images=[second])
    assert read_one(content, "fax.tif").scanned_pages == (1, 2)
    assert shown(content, 2).getpixel((0, 0)) == (200, 200, 200)
    with pytest.raises(UnreadableDocument, match="from 1 to 2"):
        page_image(content, 3)


def test_a_photo_is_turned_upright_and_made_small():
    exif = Image.Exif()
    exif[0x0112] = 6  # the camera was on its side
    content = saved(
        Image.frombytes("RGB", (1700, 400), random.Random(1).randbytes(2_040_000)), "JPEG", exif=exif
    )
    image = page_image(content, 1)
    width, height = Image.open(io.BytesIO(image.data)).size
    assert width < height <= 1600
    assert len(image.data) <= 700_000


def test_broken_and_huge_images_are_named():
    png = saved(Image.new("L", (40, 20)), "PNG")
    assert "damaged or incomplete image" in refusal(png[:45], "a.png")
    for side in (9_000, 60_000):
        header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
        huge = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
        assert "80,000,000 pixels" in refusal(huge, "a.png")


@pytest.mark.parametrize(
    ("drawing", "text"),
    [
        pytest.param(at(50, "Total") + at(200, "1") + at(300, "278.61"), "Total\t1\t278.61", id="cells"),
        pytest.param(at(50, "Sum due") + at(200, "1 278,61"), "Sum due\t1 278,61", id="a space in a cell"),
        pytest.param(at(50, "1") + at(60, "278.61"), "1\t278.61", id="cells that nearly touch"),
        pytest.param(at(50, "1") + at(58.4, "278,61"), "1 278,61", id="a space that is not typed"),
        pytest.param(at(50, "1") + at(58.4, "278") + "57 795 m 57 812 l S", "1\t278", id="a border"),
        pytest.param(at(50, "Total 1 ") + at(200, "278.61"), "Total 1\t278.61", id="a space before the gap"),
        pytest.param(at(300, "278.61") + at(50, "1"), "1\t278.61", id="drawn from the right"),
        pytest.param(at(50, "Total 1      278.61"), "Total 1\t278.61", id="padded with spaces"),
        pytest.param("BT/F 10 Tf 50 800 Td[(1)-3000(278)-280(610)]TJ ET", "1\t278 610", id="one string"),
        pytest.param("BT/F 1 Tf 10 0 0 10 50 800 Tm(1 278)Tj 9 0 Td(5)Tj ET", "1 278\t5", id="scaled"),
        pytest.param("0 1 -1 0 900 0 cm " + at(50, "1 278") + at(200, "5"), "1 278\t5", id="turned"),
        pytest.param("BT/F 10 Tf 40 Tc 50 800 Td(12)Tj ET", "1\t2", id="spaced characters"),
        pytest.param("8 Tw " + at(50, "we owe 1 278,61 in all"), "we owe 1 278,61 in all", id="justified"),
    ],
)
def test_a_gap_between_columns_is_a_tab(drawing, text):
    assert read_one(raw_pdf(drawing), "a.pdf").text == text


def test_a_cell_of_one_character_stays_in_its_row():
    rows = [["Item", "Count", "Sum"], ["Bowl", "2", "180.00"], ["Plate", "36", "95.40"]]
    drawing = "".join(
        at(50 + 110 * x, cell, 800 - 12 * y) for y, row in enumerate(rows) for x, cell in enumerate(row)
    )
    assert read_one(raw_pdf(drawing), "a.pdf").text == "\n".join(map("\t".join, rows))
