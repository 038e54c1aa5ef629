"""Word documents and workbooks."""

import struct
from datetime import date, datetime, time

import docx
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from formats_support import compound_file, read_one, refusal, run, saved, with_part, word_with, workbook_of

SHEET = "xl/worksheets/sheet1.xml"


def sheet_with(cells):
    xml = f'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>{cells}'
    return with_part(saved(workbook_of(["x"])), SHEET, lambda _: xml + "</sheetData></worksheet>")


def test_word_keeps_paragraphs_and_tables_in_order_then_adds_headers():
    word = docx.Document()
    word.add_paragraph("Order ").add_run("PO-7").bold = True
    table = word.add_table(3, 3)
    for row, texts in zip(table.rows, ["SKU,Qty,Sum", "MUG-1,,12.00", "Total,,12.00"], strict=True):
        for cell, text in zip(row.cells, texts.split(","), strict=True):
            cell.text = text
    table.cell(2, 0).merge(table.cell(2, 1))
    word.add_paragraph("交期\t5月10日")
    word.sections[0].header.add_paragraph("Lotus Ceramics")
    word.sections[0].footer.add_paragraph("Net 30")
    document = read_one(saved(word), "order.docx")
    assert document.text == (
        "Order PO-7\nSKU\tQty\tSum\nMUG-1\t\t12.00\nTotal\t\t12.00\n交期\t5月10日"
        "\n\n[Footer]\nNet 30\n\n[Header]\nLotus Ceramics"
    )
    assert document.kind == "docx"
    assert "issued_at" in document.needs
    assert read_one(saved(word), "no extension").text == document.text


def test_tracked_changes_are_shown_as_accepted_and_said_to_be():
    content = word_with(
        f"<w:p>{run('Price ')}<w:del><w:r><w:delText>2.40</w:delText></w:r></w:del><w:ins>{run('2.55')}</w:ins></w:p>"
        f"<w:p><w:moveFrom>{run('Net 30')}</w:moveFrom></w:p><w:p><w:moveTo>{run('Net 30')}</w:moveTo></w:p>"
        f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p>{run('Gone')}</w:p></w:tc></w:tr></w:tbl>"
    )
    assert (
        read_one(content, "a.docx").text
        == "[Has tracked changes, shown as if accepted]\nPrice 2.55 [struck out: 2.40]\nNet 30\n[struck out: Gone]"
    )


def test_word_text_that_could_mislead_or_go_missing():
    raised = '<w:vertAlign w:val="superscript"/>'
    box = f"<w:txbxContent><w:p>{run('In a box')}</w:p></w:txbxContent>"
    paragraphs = {
        run("2.40", "<w:strike/>") + run("2.55", '<w:strike w:val="0"/>'): "[struck out: 2.40]2.55",
        run("cost 1.10", "<w:vanish/>"): "[hidden: cost 1.10]",
        run("12") + run("99", raised): "12^99",
        run("10") + run("th", raised) + run(" May"): "10th May",
        f"<w:sdt><w:sdtContent>{run('Chosen')}</w:sdtContent></w:sdt>": "Chosen",
        f"<w:r><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:r>": "In a box",
        "<w:altChunk/>": "[Embedded content, not read]",
    }
    content = word_with("".join(f"<w:p>{xml}</w:p>" for xml in paragraphs))
    assert read_one(content, "a.docx").text.split("\n") == list(paragraphs.values())


def test_cells_are_written_as_people_mean_them():
    workbook = workbook_of(
        ["订单", None, "007", True],
        [],
        [date(2026, 5, 10), datetime.fromisoformat("2026-05-10 09:30"), time(9, 30)],
        [500.0, 0.1 + 0.2, 4006381333931, 1e-7, "two\nlines"],
    )
    expected = (
        "[Sheet: Sheet]\n订单\t\t007\tTRUE\n2026-05-10\t2026-05-10 09:30:00\t09:30:00\n"
        "500\t0.3\t4006381333931\t0.0000001\ttwo lines"
    )
    assert read_one(saved(workbook), "a.xlsx").text == expected
    workbook.epoch = CALENDAR_MAC_1904
    assert read_one(saved(workbook), "a.xlsx").text == expected


def test_a_formula_gives_its_stored_result_or_says_it_has_none():
    content = sheet_with(
        '<row r="1"><c r="A1"><f>6*7</f><v>42</v></c><c r="B1" t="str"><f>"a"</f><v>a</v></c>'
        '<c r="C1" t="str"><f>""</f><v/></c><c r="D1" t="e"><f>1/0</f><v>#DIV/0!</v></c>'
        '<c r="E1"><f>A1</f><v/></c></row>'
    )
    assert (
        read_one(content, "a.xlsx").text
        == "[Sheet: Sheet]\n42\ta\t\t#DIV/0!\t[formula with no stored result]"
    )


def test_hidden_sheets_are_read_and_marked():
    workbook = workbook_of(["2.55"])
    for name, state in (("Old", "hidden"), ("Cost", "veryHidden")):
        workbook.create_sheet(name).sheet_state = state
    workbook["Old"]["C3"] = "2.40"
    text = read_one(saved(workbook), "a.xlsx").text
    assert text == "[Sheet: Sheet]\n2.55\n\n[Hidden sheet: Old]\n2.40\n\n[Hidden sheet: Cost]"


def test_an_old_workbook_is_read():
    def record(kind, layout="", *values):
        return struct.pack(f"<HH{layout}", kind, struct.calcsize("<" + layout), *values)

    book, sheet = (record(0x809, "HH12x", 0x600, kind) for kind in (5, 16))
    index = record(0x85, "IHBB6s", len(book) + 22, 0, 6, 0, b"Prices")
    cells = record(0x204, "4HB5s", 0, 0, 0, 5, 0, b"MUG-1") + record(0x203, "3Hd", 0, 1, 0, 2.4)
    document = read_one(
        compound_file("Workbook", book + index + record(10) + sheet + cells + record(10)), "a.xls"
    )
    assert (document.kind, document.text) == ("xls", "[Sheet: Prices]\nMUG-1\t2.4")


@pytest.mark.parametrize(
    ("stream", "name", "reason"),
    [
        ("EncryptedPackage", "a.xlsx", "is encrypted"),
        ("WordDocument", "a.doc", "Save it as DOCX"),
        ("PowerPoint Document", "a.ppt", "Save it as PPTX"),
    ],
)
def test_office_files_that_cannot_be_read_say_what_to_do(stream, name, reason):
    assert reason in refusal(compound_file(stream), name)


def test_damaged_office_files_are_named():
    workbook = saved(workbook_of(["x"]))
    assert "damaged" in refusal(workbook[:-40], "a.xlsx")
    assert "damaged" in refusal(with_part(workbook, SHEET, lambda xml: xml[:-20]), "a.xlsx")
    assert "damaged" in refusal(word_with("<w:p>"), "a.docx")
    assert "damaged" in refusal(b"", "a.docx")


def test_small_files_that_would_fill_the_memory_are_refused():
    corners = '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    assert "stray cells" in refusal(sheet_with(corners), "a.xlsx")
    repeats = sheet_with('<row><c t="s"><v>0</v></c></row>' * 1000)
    repeats = with_part(
        repeats, "xl/sharedStrings.xml", lambda _: f"<sst><si><t>{'x' * 30_000}</t></si></sst>"
    )
    assert "20,000,000 characters" in refusal(repeats, "a.xlsx")
    entities = with_part(saved(workbook_of(["x"])), SHEET, lambda xml: '<!DOCTYPE a [<!ENTITY e "x">]>' + xml)
    assert "entities" in refusal(entities, "a.xlsx")
    padding = " " * (31 << 20)
    assert "bytes of XML" in refusal(sheet_with(padding), "a.xlsx")
    assert "bytes of XML" in refusal(word_with(padding), "a.docx")


def test_a_package_that_unpacks_too_far_is_refused_unopened():
    content = bytearray(saved(workbook_of(["x"])))
    struct.pack_into(
        "<I", content, content.rindex(b"PK\1\2") + 24, 300 << 20
    )  # the last part's declared size
    assert "bytes when unpacked" in refusal(bytes(content), "a.xlsx")
